"""Tables as packages remember them, and made-up rows for them."""

import re
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytds

_SQL_TYPES = {
    "BOOL": "bit",
    "UI1": "tinyint",
    "I2": "smallint",
    "I4": "int",
    "I8": "bigint",
    "R4": "real",
    "R8": "float",
    "CY": "money",
    "NUMERIC": "numeric({precision}, {scale})",
    "STR": "varchar({length})",
    "WSTR": "nvarchar({length})",
    "TEXT": "varchar(max)",
    "NTEXT": "nvarchar(max)",
    "BYTES": "varbinary({length})",
    "IMAGE": "varbinary(max)",
    "GUID": "uniqueidentifier",
    "DBDATE": "date",
    "DBTIMESTAMP": "datetime",
    "DBTIMESTAMP2": "datetime2({scale})",
    "DBTIMESTAMPOFFSET": "datetimeoffset({scale})",
}
_OPENS_A_TABLE = {"OLEDBSource": ("0",), "OLEDBDestination": ("0", "3")}


def components(package, *kinds):
    flows = (task.details for task in package.root.walk() if task.kind == "Pipeline")
    return [component for flow in flows for component in flow.components if component.kind in kinds]


def saved_columns(component):
    """The names and types that the designer last saw on the server."""
    return {column.name: column.type for column in (component.inputs or component.outputs)[0].external_columns}


def saved_tables(project, names):
    """The columns of each (database, table). A destination's view of a table wins over a source's."""
    tables = {}
    for kind, modes in _OPENS_A_TABLE.items():
        for package in (project.packages[name] for name in names):
            for component in components(package, kind):
                if component.properties["AccessMode"] in modes:
                    [reference] = component.connections.values()
                    [saved] = (c for c in (*package.connections, *project.connections) if reference in (c.id, c.name))
                    database = re.search("Initial Catalog=([^;]+)", saved.properties["ConnectionString"])[1]
                    table = re.sub(r"[][]", "", component.properties["OpenRowset"])
                    tables.setdefault((database, table), {}).update(saved_columns(component))
    return tables


def sql_type(type):
    if isinstance(type, str):
        return type
    return _SQL_TYPES[type.kind.name].format(length=type.length, precision=type.precision, scale=type.scale)


def create_table(table, columns, identity):
    schema = table.partition(".")[0]
    lines = [
        f"[{name}] {sql_type(type)} {'IDENTITY' if name == identity else 'NULL'}" for name, type in columns.items()
    ]
    return (
        f"IF SCHEMA_ID('{schema}') IS NULL EXEC('CREATE SCHEMA {schema}')",
        f"CREATE TABLE {table} ({', '.join(lines)})",
    )


def sample(type, n):
    """A value that differs with n, as far as the type has room."""
    moment = datetime(2020, 1, 13, 14, 15, 16) + timedelta(days=n, seconds=n)
    match type.kind.name:
        case "BOOL":
            return n % 2 == 0
        case "UI1" | "I2" | "I4" | "I8":
            return n % 250 + 1
        case "R4" | "R8":
            return n % 9 + 0.25
        case "CY":
            return n + Decimal("0.1234")
        case "NUMERIC":
            return n % 9 + (Decimal(1).scaleb(-type.scale) if type.scale else Decimal(0))
        case "STR" | "TEXT":
            return f"é{n}'s"[: type.length or None]
        case "WSTR" | "NTEXT":
            return f"ë{n} €"[: type.length or None]
        case "BYTES" | "IMAGE":
            return pytds.Binary(bytes([0, n % 256, 255]))
        case "GUID":
            return UUID(int=0xABCDEF << 100 | n)
        case "DBDATE":
            return date(2020, 1, 13) + timedelta(days=n)
        case "DBTIMESTAMP":
            return moment
        case "DBTIMESTAMP2":
            return moment.replace(microsecond=123456)
        case "DBTIMESTAMPOFFSET":
            return moment.replace(microsecond=123456, tzinfo=UTC).astimezone(timezone(timedelta(hours=-5)))


def sample_rows(columns, count, **given):
    """Each value differs from its neighbours, and the last row is NULL. `given` has whole columns, by name."""
    return [
        tuple(
            given[name][row] if name in given else None if row == count - 1 else sample(type, 7 * row + at)
            for at, (name, type) in enumerate(columns.items())
        )
        for row in range(count)
    ]


def records(columns, rows):
    return [dict(zip(columns, row, strict=True)) for row in rows]


def pick(records, names):
    return [tuple(record[name] for name in names) for record in records]
