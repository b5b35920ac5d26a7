"""Builders of the database components, as the designer saves them. Their connection manager is named "db"."""

from tests.support import packages
from tests.support.flows import FAIL

SAVED = r"Data Source=OLD\SQL;Integrated Security=SSPI"


def run_on(database, flow, *parts, manager=None, **options):
    return flow.run(
        packages.oledb("db", SAVED) if manager is None else manager, *parts, servers=servers(database), **options
    )


def servers(database):
    return {r"OLD\SQL": database.connection_string}


def source(flow, columns, *, table=None, sql=None, kind="OLEDBSource", each=(), **properties):
    """The output's `errors` is its error output."""
    table_property = {"OLEDBSource": "OpenRowset", "SSISODBCSrc": "TableName"}.get(kind, "TableOrViewName")
    mode = 0 if table else 1 if kind == "SSISODBCSrc" else 2
    properties = {"AccessMode": mode, table_property: table, "SqlCommand": sql, **properties}
    component = flow.component(kind, "Source", connection="db", **properties)
    output = component.output()
    for name, type in columns.items():
        output.column(name, type, external=True, **{"on_error": FAIL, "on_truncation": FAIL, **dict(each)})
    output.errors = component.error_output(columns=columns)
    return output


def destination(flow, rows, table, *, columns=None, on_error=FAIL, kind="OLEDBDestination", **properties):
    """A fast load, unless AccessMode says otherwise. Returns the error output."""
    defaults = {
        "OLEDBDestination": {
            "AccessMode": 3,
            "OpenRowset": table,
            "FastLoadOptions": "TABLOCK,CHECK_CONSTRAINTS",
            "FastLoadMaxInsertCommitSize": 2147483647,
        },
        "ADONETDestination": {"TableOrViewName": table},
        "SSISODBCDst": {"TableName": table},
        "SQLServerDestination": {"BulkInsertTableName": table},
    }
    component = flow.component(kind, "Destination", connection="db", **{**defaults[kind], **properties})
    input = component.input(rows, on_error=on_error)
    for name in columns or rows.columns:
        input.column(name, external=True)
    return component.error_output(input)


def command(flow, rows, sql, columns, *, on_error=FAIL, outputs=(), names=None, types=()):
    """`columns` feed the markers in order. The output's `errors` is the error output."""
    component = flow.component("OLEDBCommand", "Command", connection="db", SqlCommand=sql)
    input = component.input(rows, on_error=on_error)
    if names:
        input.external("@RETURN_VALUE", "I4", DBParamInfoFlags=18)
    for number, name in enumerate(columns):
        external = input.external(
            names[number] if names else f"Param_{number}",
            dict(types).get(name, rows[name].type),
            DBParamInfoFlags=67 if name in outputs else 65,
        )
        input.column(name, writable=name in outputs, externalMetadataColumnId=external)
    output = component.output(synchronous=input)
    output.errors = component.error_output(input)
    return output


def lookup(flow, rows, sql, on, copy, *, on_error=FAIL, connection="db", query=None, **properties):
    """`on` maps input columns to the reference's, and `copy` gives the reference's columns with their types.

    The match output has `unmatched` and `errors`.
    """
    tests = " and ".join(f"[refTable].[{name}] = ?" for name in on.values())
    component = flow.component(
        "Lookup",
        connection=connection,
        SqlCommand=sql,
        SqlCommandParam=query or f"select * from ({sql}) [refTable]\nwhere {tests}",
        ParameterMap="".join(f"{rows[name].reference};" for name in on),
        **properties,
    )
    input = component.input(rows)
    for name, reference in on.items():
        input.column(name, JoinToReferenceColumn=reference, CopyFromReferenceColumn="")
    output = component.output("Lookup Match Output", synchronous=input, on_error=on_error)
    for name, type in copy.items():
        output.column(name, type, CopyFromReferenceColumn=name, on_truncation=FAIL)
    output.unmatched = component.output("Lookup No Match Output", synchronous=input)
    output.errors = component.error_output(input)
    return output


def dimension(flow, rows, sql, column_types, **properties):
    """A Slowly Changing Dimension; returns its outputs by name."""
    component = flow.component("SCD", connection="db", SqlCommand=sql, **properties)
    input = component.input(rows)
    for name, type in column_types.items():
        input.column(name, external=True, ColumnType=("other", "key", "changing", "historical", "fixed").index(type))
    names = ("unchanged", "new", "fixed", "changing", "historical", "inferred")
    return {name: component.output(name, synchronous=input) for name in names}
