from datetime import date, datetime
from decimal import Decimal

import pytest

from ssisdb.settings import Settings
from tests.support.flows import REDIRECT, Flow
from tests.support.packages import variable

TABLES = {
    "Order": {"Order_Id": "UI8", "number": "I4", "Customer": "WSTR,20", "Placed": "DBDATE"},
    "Line": {"Order_Id": "UI8", "price": "DECIMAL,2", "text": "WSTR,20"},
}
ORDERS = """<Orders>
  <Order number="7"><Line price="1.50">Nut</Line><Line price="2">Bolt &amp; nut</Line>
    <Customer>Zoë</Customer><Placed>2024-02-01</Placed></Order>
  <Order number="8"><Customer/><Line price="3"/></Order>
</Orders>"""


def load(tables=TABLES, *parts, on_error=None, settings=None, **properties):
    flow = Flow(batch_rows=2)
    source = flow.component("XmlSourceAdapter", "Read", **properties)
    for table, columns in tables.items():
        output = source.output(table, RowsetID=table)
        for name, type in columns.items():
            output.column(name, type, external=True, on_error=on_error)
        flow.collect(output, table)
        errors = source.error_output(None, dict.fromkeys(columns, "NTEXT"), f"{table} Error Output", RowsetID=table)
        flow.collect(errors, f"Bad{table}")
    return flow.run(*parts, settings=settings)


def load_text(text, tables=TABLES, **options):
    return load(tables, variable("xml", text), AccessMode=2, XMLDataVariable="User::xml", **options)


@pytest.mark.parametrize(
    "data",
    [
        ORDERS.encode(),
        ORDERS.replace("\n", "\r\n").encode("utf-8-sig"),
        ('<?xml version="1.0" encoding="utf-16"?>' + ORDERS).encode("utf-16"),
        ('<?xml version="1.0" encoding="windows-1252"?>' + ORDERS).encode("cp1252"),
        ORDERS.replace("<Orders>", '<Orders xmlns="urn:shop">').encode(),
        ORDERS.replace("Zoë", "Z<!-- c -->o<![CDATA[ë]]>").replace("2024-02-01", "\n 2024-02-01+01:00\n").encode(),
    ],
)
def test_each_element_is_a_table_joined_by_ids(tmp_path, data):
    (tmp_path / "in.xml").write_bytes(data)
    result = load(AccessMode=0, XMLData=str(tmp_path / "in.xml"))
    assert result.rows("Order") == [(1, 7, "Zoë", date(2024, 2, 1)), (4, 8, None, None)]
    assert result.rows("Line") == [(1, Decimal("1.5"), "Nut"), (1, 2, "Bolt & nut"), (4, 3, None)]


def test_text_in_a_variable_is_read_whatever_encoding_it_declares():
    assert load_text('<?xml version="1.0" encoding="utf-16"?>' + ORDERS).rows("Order")[0][2] == "Zoë"


def test_bad_values_go_to_their_own_table_s_error_output_as_text():
    text = ORDERS.replace('"1.50"', '"1,500"').replace("2024-02-01", "01/02/2024")
    assert """<Line> number 1, column "price", value '1,500'""" in load_text(text).failure
    result = load_text(text, on_error=REDIRECT)
    assert [row[:3] for row in result.rows("BadLine")] == [("1", "1,500", "Nut")]
    assert [row[3] for row in result.rows("BadOrder")] == ["01/02/2024"]


def test_schema_spellings():
    columns = {"b": "BOOL", "t": "DBTIMESTAMP", "x": "IMAGE", "r": "R8"}
    text = '<a><r0 b="1" t="2024-07-01T10:00:00.1234567Z" x="AQI=" r="1E3"/></a>'
    result = load_text(text, {"r0": columns}, settings=Settings(timezone="Europe/Berlin"))
    assert result.rows("r0") == [(True, datetime(2024, 7, 1, 12, 0, 0, 123000), b"\1\2", 1000.0)]


def test_the_schema_says_which_binary_is_hexadecimal(tmp_path):
    schema = tmp_path / "a.xsd"
    schema.write_text(
        '<schema xmlns="http://www.w3.org/2001/XMLSchema"><attribute name="x" type="hexBinary"/></schema>'
    )
    result = load_text('<a><r x="ABCD"/></a>', {"r": {"x": "IMAGE"}}, XMLSchemaDefinition=str(schema))
    assert result.rows("r") == [(b"\xab\xcd",)]


@pytest.mark.parametrize(
    "text, cause",
    [
        (ORDERS[:-9], "line 5: the XML cannot be read"),
        (ORDERS.replace("<Placed>", "<Customer>Al</Customer><Placed>"), "it occurs again"),
        (ORDERS.replace("Placed", "placed"), "has placed where the schema has Placed"),
        (ORDERS.lower(), "case-sensitive"),
        ('<!DOCTYPE Orders [<!ENTITY z "Zoë">]>' + ORDERS.replace("Zoë", "&z;"), "declares XML entities"),
    ],
)
def test_what_would_lose_data_is_refused(text, cause):
    assert cause in load_text(text).failure
