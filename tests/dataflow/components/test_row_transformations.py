"""The transformations that work row by row."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from ssisdb.errors import signed
from tests.support import packages
from tests.support.flows import FAIL, IGNORE, REDIRECT, Flow
from tests.support.flows_transforms import derive, split

PEOPLE = {"id": "I4", "name": "WSTR,5"}


def test_derived_columns_all_see_the_input_row():
    flow = Flow()
    people = flow.rows(PEOPLE, [(1, "Ann"), (2, None)])
    added = {"label": ("WSTR,20", "{name} + @suffix"), "half": ("NUMERIC,5,1", "{id} / 2.0"), "n": ("I2", "7")}
    flow.collect(derive(flow, people, added, replace={"name": "UPPER({name})"}))
    rows = flow.run(packages.variable("suffix", "!")).rows()
    assert rows == [(1, "ANN", "Ann!", Decimal("0.5"), 7), (2, None, None, Decimal("1.0"), 7)]


def troubled(disposition):
    flow = Flow(batch_rows=2)
    people = flow.rows(PEOPLE, [(1, "Ann"), (2, "Bo"), (0, "Cy"), (5, "Diana")])
    output = derive(flow, people, {"q": ("I4", "10 / {id}")}, {"name": '{name} + "!"'}, disposition, disposition)
    flow.collect(output)
    flow.collect(output.errors, "bad")
    return flow.run()


def test_a_derived_column_failure_names_component_row_column_and_value():
    assert all(part in troubled(FAIL).failure for part in ("Derive", "Row 3", '"q"', "Division by zero", "id is 0"))


def test_ignored_errors_give_null_and_ignored_truncations_cut():
    assert troubled(IGNORE).rows()[2:] == [(0, "Cy!", None), (5, "Diana", 2)]


def test_redirected_rows_keep_their_input_values():
    result = troubled(REDIRECT)
    assert result.rows() == [(1, "Ann!", 10), (2, "Bo!", 5)]
    assert [row[:3] for row in result.rows("bad")] == [(0, "Cy", signed(0xC0049030)), (5, "Diana", -1071628257)]


def test_a_type_error_fails_validation_even_without_rows():
    flow = Flow()
    flow.collect(derive(flow, flow.rows(PEOPLE, []), {"x": ("I4", "{id} + {name}")}))
    assert 'The expression of "x": The operator + cannot be applied to DT_I4 and DT_WSTR' in flow.run().failure


def split_rows(disposition):
    flow = Flow(batch_rows=3)
    numbers = flow.rows({"n": "I4"}, [(0,), (1,), (50,), (None,), (-1,)])
    outputs = split(flow, numbers, {"zero": "{n} == 0", "small": "10 / {n} > 0", "null": "ISNULL({n})"}, disposition)
    for name, output in outputs.items():
        flow.collect(output, name)
    return flow.run()


def test_the_first_true_condition_takes_the_row_and_an_ignored_null_is_false():
    result = split_rows(IGNORE)
    taken = [result.rows(name) for name in ("zero", "small", "null", "default", "errors")]
    assert taken == [[(0,)], [(1,)], [(None,)], [(50,), (-1,)], []]


def test_a_null_condition_is_an_error():
    assert all(part in split_rows(FAIL).failure for part in ("Row 4", '"zero"', "n is NULL"))
    redirected = split_rows(REDIRECT)
    assert (redirected.rows("errors"), redirected.rows("null")) == ([(None, -1071607764, 0)], [])


def test_data_conversion_redirects_each_kind_of_problem_with_its_code():
    flow = Flow()
    texts = flow.rows({"n": "WSTR,9", "d": "WSTR,9"}, [(n, "20200131") for n in ("1,5", None, "x", "999", "00012")])
    component = flow.component("DataConvert", localeId=1031)
    input = component.input(texts, ["n", "d"])
    output = component.output(synchronous=input)
    for name, type, source in (("number", "NUMERIC,3,1", "n"), ("short", "STR,4,1252", "n"), ("day", "DBDATE", "d")):
        settings = {"on_error": REDIRECT, "on_truncation": REDIRECT, "FastParse": name == "day"}
        output.column(name, type, SourceInputColumnLineageID=texts[source], **settings)
    flow.collect(output, columns=["number", "short", "day"])
    flow.collect(component.error_output(input), "bad", ["n", "ErrorCode"])
    result = flow.run()
    assert result.rows() == [(Decimal("1.5"), "1,5", date(2020, 1, 31)), (None, None, date(2020, 1, 31))]
    assert result.rows("bad") == [("x", -1071607681), ("999", -1071607678), ("00012", -1071607680)]


def test_copy_column_and_audit():
    flow = Flow("Load")
    people = flow.rows(PEOPLE, [(1, "Ann")])
    copy = flow.component("CopyMap")
    copied = copy.output(synchronous=copy.input(people, ["name"]))
    saved = copied.column("copy", "WSTR,5", CopyColumnId=people["name"]).element.find("properties/property")
    saved.set("name", "copyColumnId")  # The builder would take this spelling for an attribute.
    audit = flow.component("Lineage")
    output = audit.output(synchronous=audit.input(copied))
    types = ["GUID", "GUID", "WSTR,64", "GUID", "DATE", "WSTR,64", "WSTR,64", "WSTR,64", "GUID"]
    for item, type in enumerate(types):
        output.column(f"item{item}", type, LineageItemSelected=item)
    flow.collect(output, columns=["copy", "item2", "item7", "item4"])
    [(*names, started)] = flow.run().rows()
    assert names == ["Ann", "Package", "Load"]
    assert abs((datetime.now() - started).total_seconds()) < 300


def mapped(text, flags, **settings):
    flow = Flow()
    source = flow.rows({"s": "WSTR,9"}, [(text,), (None,)])
    component = flow.component("CharacterMap", **settings)
    input = component.input(source)
    input.column("s", writable=True, MapFlags=flags)
    output = component.output(synchronous=input)
    output.column("lower", "WSTR,9", MapFlags=256, InputColumnLineageID=source["s"])
    flow.collect(output)
    return flow.run()


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("straße", 0x200, "STRAßE"),
        ("iı", 0x1000200, "İI"),
        ("ａガ", 0x400000, "aｶﾞ"),
        ("a ｶﾞ", 0x800000, "ａ\u3000ガ"),
        ("あア", 0x100000, "ああ"),
        ("あア", 0x200000, "アア"),
        ("\u1234", 0x800, "\u3412"),
    ],
)
def test_character_map_in_place_and_into_a_copy(text, flags, expected):
    assert mapped(text, flags, localeId=1055).rows() == [(expected, text), (None, None)]


def test_mapping_between_kinds_of_chinese_is_refused_by_name():
    assert "Traditional Chinese" in mapped("a", 0x2000000).failure


def sampled(kind, value, seed, batch_rows):
    flow = Flow(batch_rows=batch_rows)
    numbers = flow.rows({"n": "I4"}, [(n,) for n in range(1000)])
    component = flow.component(kind, SamplingValue=value, SamplingSeed=seed)
    input = component.input(numbers, ["n"])
    for name in ("chosen", "others"):
        output = component.output(synchronous=input if kind == "PctSampling" else None, Selected=name == "chosen")
        if kind == "RowSampling":
            output.column("n", "I4", InputColumnLineageID=numbers["n"])
        flow.collect(output, name)
    result = flow.run()
    assert sorted(result.rows("chosen") + result.rows("others")) == [(n,) for n in range(1000)]
    return result.rows("chosen")


@pytest.mark.parametrize(
    ("kind", "value", "sizes"), [("PctSampling", 30, range(240, 360)), ("RowSampling", 300, [300])]
)
def test_a_seed_fixes_the_sample_whatever_the_batches(kind, value, sizes):
    sample = sampled(kind, value, 7, 70)
    assert len(sample) in sizes
    assert sample == sampled(kind, value, 7, 999) != sampled(kind, value, 8, 70)
    assert sampled(kind, value, 0, 999) != sampled(kind, value, 0, 999)


def test_a_sample_larger_than_the_input_is_all_of_it():
    assert len(sampled("RowSampling", 5000, 1, 400)) == 1000


def exported(folder, rows, on_error=FAIL, **options):
    flow = Flow()
    source = flow.rows({"path": "WSTR,50", "text": "NTEXT"}, rows)
    component = flow.component("Extractor")
    input = component.input(source)
    data = input.column("text", FileDataColumnID=0)
    input.column("path", FileDataColumnID=f"#{{{data.id}}}", WriteBOM=True, on_error=on_error, **options)
    flow.collect(component.error_output(input), "bad", ["path"])
    component.output(synchronous=input)
    return flow.run(paths={r"C:\Out": str(folder)})


def test_export_column_overwrites_only_when_told_to(tmp_path):
    rows = [(r"C:\Out\a.txt", "é"), (r"C:\Out\a.txt", "b"), (r"C:\Out\null.txt", None), (r"C:\Out\z.txt", "z")]
    assert "Row 2" in exported(tmp_path, rows).failure
    assert [file.name for file in tmp_path.iterdir()] == ["a.txt"]
    assert exported(tmp_path, rows, REDIRECT).rows("bad") == [(r"C:\Out\a.txt",)] * 2
    assert exported(tmp_path, rows, AllowAppend=True).succeeded
    assert (tmp_path / "a.txt").read_bytes() == "\ufeffééb".encode("utf-16-le")
    assert exported(tmp_path, rows, ForceTruncate=True).succeeded
    assert (tmp_path / "a.txt").read_text("utf-16") == "b"


def test_import_column_reads_files_and_redirects_the_missing(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"caf\xe9")
    flow = Flow()
    source = flow.rows({"path": "WSTR,50"}, [(r"C:\In\A.TXT",), (r"C:\In\gone.txt",), (None,)])
    component = flow.component("Inserter")
    input = component.input(source)
    output = component.output(synchronous=input)
    input.column("path", FileDataColumnID=output.column("text", "TEXT,1252"), on_error=REDIRECT)
    flow.collect(output, columns=["text"])
    flow.collect(component.error_output(input), "bad", ["path"])
    result = flow.run(paths={r"C:\In": str(tmp_path)})
    assert (result.rows(), result.rows("bad")) == ([("café",), (None,)], [(r"C:\In\gone.txt",)])
