import pytest

from tests.support.flows import Flow
from tests.support.flows_database import command, destination, dimension, run_on

COLUMNS = {"code": "WSTR,5", "phone": "WSTR,5", "city": "WSTR,5", "born": "I4"}
TYPES = {"code": "key", "phone": "changing", "city": "historical", "born": "fixed"}
SETTINGS = {"CurrentRowWhere": "[ended] IS NULL", "EnableInferredMember": True, "InferredMemberIndicator": "inferred"}


@pytest.fixture
def customers(database):
    database.execute(
        "CREATE TABLE dim (id int IDENTITY, code nvarchar(5), phone nvarchar(5), city nvarchar(5), born int, "
        "inferred bit, ended int)"
    )
    rows = [f"('{code}', NULL, 'Oslo', 1990, {int(code == 'i')}, NULL)" for code in "ufchbi"]
    database.execute(f"INSERT dim VALUES {', '.join(rows)}, ('n', NULL, 'Oslo', 1990, 0, 1)")
    return database


def outputs(flow, rows, **settings):
    sql = "SELECT [code], [phone], [city], [born], [inferred] FROM [dbo].[dim]"
    return dimension(flow, flow.rows(COLUMNS, rows), sql, TYPES, **SETTINGS, **settings)


@pytest.mark.parametrize(("history", "changing"), [(False, "c"), (True, "cb")])
def test_each_row_takes_the_first_output_that_applies(customers, history, changing):
    rows = [
        ("U", None, "Oslo", 1990),
        ("n", None, "Oslo", 1990),
        ("f", "1", "Rome", 1991),
        ("c", "1", "Oslo", 1990),
        ("h", None, "oslo", 1990),
        ("b", "1", "Rome", 1990),
        ("i", "1", "Rome", 1991),
    ]
    flow = Flow()
    routes = outputs(flow, rows, FailOnFixedAttributeChange=False, UpdateChangingAttributeHistory=history)
    for name, output in routes.items():
        flow.collect(output, name, ["code"])
    ran = run_on(customers, flow)
    assert ["".join(code for (code,) in ran.rows(name)) for name in routes] == ["U", "n", "f", changing, "hb", "i"]


@pytest.mark.parametrize(
    ("row", "settings", "cause"),
    [
        (("f", None, "Oslo", 1991), {}, 'column "born", value 1991: a fixed attribute'),
        (("x", None, "Oslo", 1990), {"FailOnLookupFailure": True}, "no such key"),
        ((None, None, "Oslo", 1990), {}, "cannot be NULL"),
    ],
)
def test_failures_name_the_column(customers, row, settings, cause):
    flow = Flow()
    outputs(flow, [row], **settings)
    assert cause in run_on(customers, flow).failure


@pytest.mark.parametrize("batch_rows", [None, 2])
def test_a_key_that_repeats_sees_what_its_earlier_rows_wrote(customers, batch_rows):
    flow = Flow(batch_rows=batch_rows)
    changes = [("x", "1"), ("u", None), ("x", "2"), ("u", "3"), ("X", "2"), ("u", None), ("y", "4")]
    routes = outputs(flow, [(code, phone, "Oslo", 1990) for code, phone in changes])
    destination(flow, routes["new"], "dim", AccessMode=0)
    command(flow, routes["changing"], "UPDATE dim SET phone = ? WHERE code = ?", ["phone", "code"])
    flow.collect(routes["unchanged"], columns=["code"])
    assert run_on(customers, flow).rows() == [("u",), ("X",)]
    assert customers.rows("SELECT code, phone FROM dim WHERE code > 't' ORDER BY id") == [
        ("u", None),
        ("x", "2"),
        ("y", "4"),
    ]
