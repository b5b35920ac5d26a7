from decimal import Decimal

from ssisdb.errors import signed
from tests.support import packages
from tests.support.flows import FAIL, IGNORE, REDIRECT, Flow
from tests.support.flows_transforms import derive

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
