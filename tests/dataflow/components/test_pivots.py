import pytest

from ssisdb.errors import signed
from tests.support.flows import FAIL, IGNORE, REDIRECT, Flow

SALES = [("a", 2020, 1), ("a", 2021, 2), ("b", 2021, 3), ("b", 2021, 4), ("b", 1999, 5), ("c", None, 6), ("a", 2020, 7)]


def pivoted(batch_rows, on_error, pass_unmatched=False):
    flow = Flow(batch_rows=batch_rows)
    sales = flow.rows({"shop": "WSTR,1", "year": "I4", "sold": "I4"}, SALES)
    component = flow.component("Pivot", PassThroughUnmatchedPivotKeys=pass_unmatched)
    input, output = component.input(sales, on_error=on_error), component.output()
    for usage, name in enumerate(sales.columns, 1):
        input.column(name, PivotUsage=usage)
    output.column("shop", "WSTR,1", SourceColumn=sales["shop"], PivotKeyValue="")
    for year in ("2020", "2021"):
        output.column(year, "I4", SourceColumn=sales["sold"], PivotKeyValue=year)
    flow.collect(output)
    flow.collect(component.error_output(input), "bad", ["sold", "ErrorCode"])
    return flow.run()


@pytest.mark.parametrize("batch_rows", [1, 3, 100])
def test_a_row_starts_whenever_the_set_key_changes(batch_rows):
    repeated, unknown = signed(0xC02020CF), signed(0xC0202090)
    result = pivoted(batch_rows, REDIRECT)
    assert result.rows() == [("a", 1, 2), ("b", None, 3), ("a", 7, None)]
    assert result.rows("bad") == [(4, repeated), (5, unknown), (6, unknown)]
    with_unmatched = [("a", 1, 2), ("b", None, 3), ("c", None, None), ("a", 7, None)]
    assert pivoted(batch_rows, REDIRECT, pass_unmatched=True).rows() == with_unmatched
    assert pivoted(batch_rows, IGNORE).rows() == with_unmatched
    assert 'Row 4, column "year", value 2021' in pivoted(batch_rows, FAIL).failure


@pytest.mark.parametrize("batch_rows", [1, 100])
def test_unpivot_skips_nulls_but_loses_no_input_row(batch_rows):
    flow = Flow(batch_rows=batch_rows)
    rows = [("a", 1, "x", 2), ("b", None, None, 3), ("c", None, None, None), ("d", None, "y", None)]
    wide = flow.rows({"shop": "WSTR,1", "sold20": "I4", "note20": "WSTR,1", "sold21": "I4"}, rows)
    component = flow.component("UnPivot")
    input, output = component.input(wide), component.output()
    for name, type in {"shop": "WSTR,1", "year": "I2", "sold": "I4", "note": "WSTR,1"}.items():
        output.column(name, type, PivotKey=name == "year")
    for name in wide.columns:
        input.column(name, DestinationColumn=output[name[:4]], PivotKeyValue=name[4:] and f"20{name[4:]}")
    flow.collect(output)
    assert flow.run().rows() == [
        ("a", 2020, 1, "x"),
        ("a", 2021, 2, None),
        ("b", 2021, 3, None),
        ("c", None, None, None),
        ("d", 2020, None, "y"),
    ]
