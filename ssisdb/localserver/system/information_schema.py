"""The INFORMATION_SCHEMA views."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ssisdb.localserver.ddl.table_builder import columns_read
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import INFORMATION_SCHEMA, Principal, Schema
from ssisdb.localserver.schema import Check, ForeignKey, Index, Routine, Table, UserType, View
from ssisdb.localserver.system import listing, registry
from ssisdb.localserver.system.listing import Listed
from ssisdb.localserver.system.registry import Record
from ssisdb.localserver.tsql.batch_parser import parse_condition
from ssisdb.localserver.values import metadata
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import Kind, SqlType

view = partial(registry.view, schema=INFORMATION_SCHEMA)

_CONSTRAINT_TYPES = {"PK": "PRIMARY KEY", "UQ": "UNIQUE", "F": "FOREIGN KEY", "C": "CHECK"}
_LONGEST = {Kind.TEXT: (2**31 - 1, 2**31 - 1), Kind.IMAGE: (2**31 - 1, 2**31 - 1), Kind.NTEXT: (2**30 - 1, 2**31 - 2)}


def _three_parts(prefix: str) -> str:
    return f"{prefix}_CATALOG sysname, {prefix}_SCHEMA sysname, {prefix}_NAME sysname"


_TABLE, _CONSTRAINT, _SPECIFIC = map(_three_parts, ("TABLE", "CONSTRAINT", "SPECIFIC"))
_LENGTHS = "DATA_TYPE sysname, CHARACTER_MAXIMUM_LENGTH int, CHARACTER_OCTET_LENGTH int"
_NUMBERS = "NUMERIC_PRECISION tinyint, NUMERIC_PRECISION_RADIX smallint, NUMERIC_SCALE int, DATETIME_PRECISION smallint"
_CHARACTER_SET, _COLLATION = _three_parts("CHARACTER_SET"), _three_parts("COLLATION")
_COLUMN = f"""{_TABLE}, COLUMN_NAME sysname, ORDINAL_POSITION int, COLUMN_DEFAULT nvarchar(4000),
    IS_NULLABLE varchar(3), {_LENGTHS}, {_NUMBERS}, {_CHARACTER_SET}, {_COLLATION}, {_three_parts("DOMAIN")}"""
_ROUTINE_TYPE = f"""{_LENGTHS}, {_COLLATION}, {_CHARACTER_SET}, {_NUMBERS}, INTERVAL_TYPE nvarchar(30),
    INTERVAL_PRECISION smallint"""


def _named(frame: Frame, database: int, schema: int, **names: str) -> dict[str, Any]:
    """PREFIX_CATALOG, PREFIX_SCHEMA and PREFIX_NAME for each keyword."""
    context = frame.context
    place = {"CATALOG": context.record(database).name, "SCHEMA": context.catalog(database).name_of(Schema, schema)}
    return {
        f"{prefix}_{part}": value for prefix, name in names.items() for part, value in (place | {"NAME": name}).items()
    }


def _facets(of: SqlType) -> dict[str, Any]:
    facets: dict[str, Any] = {"DATA_TYPE": of.name}
    if of.length or of.kind is Kind.SQL_VARIANT:
        lengths = _LONGEST.get(of.kind) or (of.length, of.length and metadata.max_length(of))
        facets["CHARACTER_MAXIMUM_LENGTH"], facets["CHARACTER_OCTET_LENGTH"] = lengths
    if of.kind in t.TEXTS:
        facets |= {"CHARACTER_SET_NAME": "UNICODE" if of.kind in t.UNICODE else "iso_1", "COLLATION_NAME": of.collation}
    elif of.kind in t.FLOATS:
        facets |= {"NUMERIC_PRECISION": metadata.precision(of), "NUMERIC_PRECISION_RADIX": 2}
    elif of.kind in t.EXACT_NUMBERS and of.kind is not Kind.BIT:
        facets |= {"NUMERIC_PRECISION": metadata.precision(of), "NUMERIC_PRECISION_RADIX": 10}
        facets["NUMERIC_SCALE"] = metadata.scale(of)
    elif of.kind in t.TEMPORALS:
        facets["DATETIME_PRECISION"] = metadata.scale(of)
    return facets


def _alias(frame: Frame, database: int, id: int, prefix: str) -> dict[str, Any]:
    found = frame.context.catalog(database).get(UserType, id)
    return _named(frame, database, found.schema, **{prefix: found.name}) if found else {}


@view(
    "SCHEMATA",
    f"CATALOG_NAME sysname, SCHEMA_NAME sysname, SCHEMA_OWNER sysname, {_three_parts('DEFAULT_CHARACTER_SET')}",
)
def _schemas(frame: Frame, database: int) -> Iterator[Record]:
    catalog = frame.context.catalog(database)
    for schema in catalog.all(Schema):
        yield {
            "CATALOG_NAME": frame.context.record(database).name,
            "SCHEMA_NAME": schema.name,
            "SCHEMA_OWNER": catalog.name_of(Principal, schema.owner),
            "DEFAULT_CHARACTER_SET_NAME": "iso_1",
        }


@view("TABLES", f"{_TABLE}, TABLE_TYPE varchar(10)", by="TABLE_NAME")
def _tables(frame: Frame, database: int) -> Iterator[Record]:
    for found in listing.objects(frame, database, "U", "V"):
        kind = "VIEW" if found.kind == "V" else "BASE TABLE"
        yield _named(frame, database, found.schema, TABLE=found.name) | {"TABLE_TYPE": kind}


@view("VIEWS", f"{_TABLE}, VIEW_DEFINITION nvarchar(4000), CHECK_OPTION varchar(7), IS_UPDATABLE varchar(2)='NO'")
def _views(frame: Frame, database: int) -> Iterator[Record]:
    for found in listing.objects(frame, database, "V"):
        checked = isinstance(found.item, View) and found.item.check_option
        details = {"VIEW_DEFINITION": _definition(frame, found), "CHECK_OPTION": "CASCADE" if checked else "NONE"}
        yield _named(frame, database, found.schema, TABLE=found.name) | details


def _definition(frame: Frame, found: Listed) -> str | None:
    text = listing.definition(frame, found)
    return text and text[:4000]


def _columns(kinds: tuple[str, ...], frame: Frame, database: int) -> Iterator[Record]:
    for found in listing.objects(frame, database, *kinds):
        table = _named(frame, database, found.schema, TABLE=found.name)
        for position, column in enumerate(found.columns, 1):
            yield {
                **table,
                **_facets(column.type),
                **_alias(frame, database, column.alias_type, "DOMAIN"),
                "COLUMN_NAME": column.name,
                "ORDINAL_POSITION": position,
                "COLUMN_DEFAULT": column.default and _definition(frame, Listed(found.item, column.default)),
                "IS_NULLABLE": "YES" if column.nullable else "NO",
            }


view("COLUMNS", _COLUMN, by="TABLE_NAME")(partial(_columns, ("U", "V")))
view("ROUTINE_COLUMNS", _COLUMN)(partial(_columns, ("IF", "TF")))


def _constraints(frame: Frame, database: int, *kinds: str) -> Iterator[tuple[Listed, Table, dict[str, Any]]]:
    for found in listing.objects(frame, database, *kinds):
        assert isinstance(found.item, Table)
        table = Listed(found.item).name
        yield found, found.item, _named(frame, database, found.schema, CONSTRAINT=found.name, TABLE=table)


@view(
    "TABLE_CONSTRAINTS",
    f"""{_CONSTRAINT}, {_TABLE}, CONSTRAINT_TYPE varchar(11), IS_DEFERRABLE varchar(2)='NO',
    INITIALLY_DEFERRED varchar(2)='NO'""",
)
@view("CONSTRAINT_TABLE_USAGE", f"{_TABLE}, {_CONSTRAINT}")
def _table_constraints(frame: Frame, database: int) -> Iterator[Record]:
    for found, _, names in _constraints(frame, database, *_CONSTRAINT_TYPES):
        yield names | {"CONSTRAINT_TYPE": _CONSTRAINT_TYPES[found.kind]}


@view("KEY_COLUMN_USAGE", f"{_CONSTRAINT}, {_TABLE}, COLUMN_NAME sysname, ORDINAL_POSITION int")
def _key_columns(frame: Frame, database: int) -> Iterator[Record]:
    for found, table, names in _constraints(frame, database, "PK", "UQ", "F"):
        assert isinstance(found.constraint, Index | ForeignKey)
        for position, id in enumerate(found.constraint.columns, 1):
            yield names | {"COLUMN_NAME": table.column_by_id(id).name, "ORDINAL_POSITION": position}


@view("CONSTRAINT_COLUMN_USAGE", f"{_TABLE}, COLUMN_NAME sysname, {_CONSTRAINT}")
def _constraint_columns(frame: Frame, database: int) -> Iterator[Record]:
    yield from _key_columns(frame, database)
    for found, table, names in _constraints(frame, database, "C"):
        assert isinstance(found.constraint, Check)
        read = columns_read(parse_condition(found.constraint.text))
        yield from (names | {"COLUMN_NAME": column.name} for column in table.columns if fold(column.name) in read)


@view("CHECK_CONSTRAINTS", f"{_CONSTRAINT}, CHECK_CLAUSE nvarchar(4000)")
def _checks(frame: Frame, database: int) -> Iterator[Record]:
    for found, _, names in _constraints(frame, database, "C"):
        yield names | {"CHECK_CLAUSE": _definition(frame, found)}


@view(
    "REFERENTIAL_CONSTRAINTS",
    f"""{_CONSTRAINT}, {_three_parts("UNIQUE_CONSTRAINT")}, MATCH_OPTION varchar(7)='SIMPLE', UPDATE_RULE varchar(11),
    DELETE_RULE varchar(11)""",
)
def _references(frame: Frame, database: int) -> Iterator[Record]:
    for found, table, names in _constraints(frame, database, "F"):
        key = found.constraint
        assert isinstance(key, ForeignKey)
        parent = frame.context.catalog(database).table(key.parent)
        unique = _named(
            frame, database, parent.schema, UNIQUE_CONSTRAINT=listing.referenced_index(frame, table, key).name
        )
        yield names | unique | {"UPDATE_RULE": key.on_update, "DELETE_RULE": key.on_delete}


def _routines_of(frame: Frame, database: int) -> Iterator[tuple[Routine, dict[str, Any]]]:
    for found in listing.objects(frame, database, "P", "FN", "IF", "TF"):
        assert isinstance(found.item, Routine)
        yield found.item, _named(frame, database, found.schema, SPECIFIC=found.name, ROUTINE=found.name)


@view(
    "ROUTINES",
    f"""{_SPECIFIC}, {_three_parts("ROUTINE")}, ROUTINE_TYPE nvarchar(20), {_three_parts("MODULE")},
    {_three_parts("UDT")}, {_ROUTINE_TYPE}, {_three_parts("TYPE_UDT")}, {_three_parts("SCOPE")},
    MAXIMUM_CARDINALITY bigint, DTD_IDENTIFIER sysname, ROUTINE_BODY nvarchar(30)='SQL',
    ROUTINE_DEFINITION nvarchar(4000),
    EXTERNAL_NAME sysname, EXTERNAL_LANGUAGE nvarchar(30), PARAMETER_STYLE nvarchar(30), IS_DETERMINISTIC nvarchar(10),
    SQL_DATA_ACCESS nvarchar(30), IS_NULL_CALL nvarchar(10), SQL_PATH sysname, SCHEMA_LEVEL_ROUTINE nvarchar(10)='YES',
    MAX_DYNAMIC_RESULT_SETS smallint, IS_USER_DEFINED_CAST nvarchar(10)='NO', IS_IMPLICITLY_INVOCABLE nvarchar(10)='NO',
    CREATED datetime, LAST_ALTERED datetime""",
)
def _routines(frame: Frame, database: int) -> Iterator[Record]:
    for routine, names in _routines_of(frame, database):
        is_procedure = routine.kind == "P"
        yield {
            **names,
            **(_facets(routine.returns) if routine.returns else {"DATA_TYPE": None if is_procedure else "TABLE"}),
            "ROUTINE_TYPE": "PROCEDURE" if is_procedure else "FUNCTION",
            "ROUTINE_DEFINITION": _definition(frame, Listed(routine)),
            "IS_DETERMINISTIC": "YES" if routine.schema_bound and routine.returns else "NO",
            "SQL_DATA_ACCESS": "MODIFIES" if is_procedure else "READS",
            "IS_NULL_CALL": None if is_procedure else "NO",
            "MAX_DYNAMIC_RESULT_SETS": -1 if is_procedure else 0,
            "CREATED": routine.created,
            "LAST_ALTERED": routine.modified,
        }


@view(
    "PARAMETERS",
    f"""{_SPECIFIC}, ORDINAL_POSITION int, PARAMETER_MODE nvarchar(10), IS_RESULT nvarchar(10)='NO',
    AS_LOCATOR nvarchar(10)='NO', PARAMETER_NAME sysname='', {_ROUTINE_TYPE}, {_three_parts("USER_DEFINED_TYPE")},
    {_three_parts("SCOPE")}""",
)
def _parameters(frame: Frame, database: int) -> Iterator[Record]:
    for routine, names in _routines_of(frame, database):
        if routine.returns:
            yield (
                names | _facets(routine.returns) | {"ORDINAL_POSITION": 0, "PARAMETER_MODE": "OUT", "IS_RESULT": "YES"}
            )
        for position, parameter in enumerate(routine.parameters, 1):
            yield {
                **names,
                **({"DATA_TYPE": "table type"} if parameter.table_type else _facets(parameter.type)),
                **_alias(frame, database, parameter.alias_type, "USER_DEFINED_TYPE"),
                "ORDINAL_POSITION": position,
                "PARAMETER_MODE": "INOUT" if parameter.output else "IN",
                "PARAMETER_NAME": parameter.name,
            }
