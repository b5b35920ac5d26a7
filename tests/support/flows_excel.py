"""Flows that read and write a workbook, and a small table for them. Their connection manager is named "book"."""

from datetime import datetime

from tests.support.flows import Flow
from tests.support.packages import connection

PEOPLE = {"id": "R8", "name": "WSTR,255", "born": "DATE"}
ROWS = [(1.0, "Zoë", datetime(2001, 2, 3)), (2.0, "bob", datetime(1999, 12, 31, 23, 59))]
CREATE = "CREATE TABLE `Excel Destination` (\n`id` Double,\n`name` VarChar(255),\n[born] DateTime)"


def excel(path, header="YES"):
    text = f'Provider=Microsoft.ACE.OLEDB.12.0;Data Source={path};Extended Properties="Excel 12.0 XML;HDR={header}";'
    return connection("book", "EXCEL", text)


def load(path, columns=PEOPLE, *parts, header="YES", on_error=None, kind="ExcelSource", **properties):
    flow = Flow(batch_rows=2)
    source = flow.component(kind, "Read", connection="book", **(properties or {"OpenRowset": "Sheet1$"}))
    output = source.output()
    for name, type in columns.items():
        output.column(name, type, external=True, on_error=on_error, on_truncation=on_error)
    flow.collect(output)
    flow.collect(source.error_output(columns=columns), "bad")
    return flow.run(excel(path, header), *parts)


def writing(columns, rows, table, external=None):
    flow = Flow(batch_rows=2)
    destination = flow.component("ExcelDestination", "Write", connection="book", AccessMode=0, OpenRowset=table)
    input = destination.input(flow.rows(columns, rows))
    for name, type in {**columns, **(external or {})}.items():
        input.column(name, external=(name, type))
    return flow
