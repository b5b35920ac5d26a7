"""Export Column and Import Column."""

from tests.support.flows import FAIL, REDIRECT, Flow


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
