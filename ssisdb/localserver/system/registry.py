"""The table of system objects and of the built-in functions that read the session or the catalog.

Columns and parameters are declared in a few words of T-SQL, which are parsed at first use to keep start-up short.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from ssisdb.localserver.environment import ArgumentType
from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.interpreter.frame import Frame, MemoryTable, current
from ssisdb.localserver.output import Argument, Row
from ssisdb.localserver.records import INFORMATION_SCHEMA, SYS
from ssisdb.localserver.schema import IN_MEMORY, Parameter, Routine, SchemaObject, TableColumn
from ssisdb.localserver.tsql.syntax.nodes import ObjectName
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.functions.call import check_count
from ssisdb.localserver.values.operation import Operand, Operation
from ssisdb.localserver.values.types import Column, SqlType, Value

if TYPE_CHECKING:
    from ssisdb.localserver.interpreter.calls import Returned

F = TypeVar("F", bound=Callable[..., Any])

# A row by column name, in stored form. Columns that it leaves out have their declared default.
Record = Mapping[str, Any]

_TYPE = re.compile(r"(\w+)(?:\(([\w, ]+)\))?")
_COLUMN = re.compile(r"(\w+) (\w+(?:\([\w,]+\))?)(?:=('[^']*'|-?\d+))?")
_SCHEMAS = {"sys": SYS, "information_schema": INFORMATION_SCHEMA}
_UNQUALIFIED = ("sys", "sp_", "xp_", "fn_")
_REFUSED_PROCEDURES = (
    *("xp_", "sp_oa", "sp_cursor", "sp_xml_", "sp_addlinked", "sp_send_dbmail", "sp_bind", "sp_unbind", "sp_cdc_"),
    *("sp_help", "sp_who", "sp_lock", "sp_spaceused", "sp_depends", "sp_configure", "sp_msforeach", "sp_sequence_"),
    *("sp_addlogin", "sp_adduser", "sp_addtype", "sp_droptype", "sp_grant", "sp_revoke", "sp_password", "sp_change_"),
    *("sp_server_info", "sp_databases"),
    *("sp_table_priv", "sp_column_priv", "sp_tableoption", "sp_procoption", "sp_renamedb", "sp_dbcmptlevel"),
    *("sp_readerrorlog", "sp_db_", "sp_autostats"),
    *("sp_fulltext", "sp_attach", "sp_detach", "sp_execute_external", "sp_serveroption", "sp_setapprole", "sp_trace_"),
)

_OBJECTS: dict[tuple[int, str], Callable[[int], SchemaObject]] = {}
_FUNCTIONS: dict[str, Callable[[Sequence[Operand]], Operation | None]] = {}
_ids = itertools.count(-100, -1)


@cache
def type_of(written: str) -> SqlType:
    match = _TYPE.fullmatch(written)
    assert match, written
    arguments = tuple(t.MAX if each == "max" else int(each) for each in match[2].split(",")) if match[2] else ()
    found = t.system_type(match[1], arguments)
    assert found, written
    return found


@cache
def columns_of(written: str) -> tuple[tuple[Column, ...], tuple[Value, ...]]:
    """The columns and defaults of `name type[=default], ...`."""
    found = _COLUMN.findall(written)
    defaults = (None if not text else text[1:-1] if text[0] == "'" else int(text) for _, _, text in found)
    return tuple(Column(name, type_of(of)) for name, of, _ in found), tuple(defaults)


def rows_of(written: str, records: Iterable[Record]) -> list[Row]:
    columns, defaults = columns_of(written)
    names = [column.name for column in columns]
    return [tuple(map(record.get, names, defaults)) for record in records]


def under_old_names(record: Record, **old_names: str) -> dict[str, Any]:
    """The record with the columns of a view of SQL Server 2000 added. Each keyword's value names the newer column."""
    return {**record, **{old: record[new] for old, new in old_names.items()}}


def _table_columns(written: str) -> tuple[TableColumn, ...]:
    return tuple(TableColumn(id=id, name=c.name, type=c.type) for id, c in enumerate(columns_of(written)[0], 1))


def _register(schema: int, name: str, build: Callable[[int, int], SchemaObject]) -> None:
    _OBJECTS[schema, fold(name)] = cache(partial(build, next(_ids)))


def find(database: int, name: ObjectName) -> SchemaObject | None:
    folded, schema = fold(name.name), fold(name.schema or "dbo")
    if schema == "dbo" and folded.startswith(_UNQUALIFIED) and not folded.startswith("system_"):
        schema = "sys"
    build = _OBJECTS.get((_SCHEMAS.get(schema, 0), folded))
    return build(database) if build else None


def all_objects(database: int) -> list[SchemaObject]:
    return [build(database) for build in _OBJECTS.values()]


def refuse_if_known(name: ObjectName) -> None:
    """SQL Server has many more system objects; to say that one does not exist would be false."""
    if fold(name.schema or "") in _SCHEMAS or fold(name.name).startswith(_REFUSED_PROCEDURES):
        raise NotSupported(f"The system object {name}")


def view(name: str, columns: str, schema: int = SYS, by: str = "") -> Callable[[F], F]:
    """For a function of the frame and a database's id that gives records.

    `by` names the columns, besides object_id, that hold the id or the name of an entry of `listing.objects`.
    """

    def register(records: F) -> F:
        def build(id: int, database: int) -> SchemaObject:
            return MemoryTable(
                id=id,
                name=name,
                schema=schema,
                home=database,
                searched_by=("object_id", *by.split()),
                storage=f"view{-id}_{database}",
                columns=_table_columns(columns),
                rows=lambda frame: rows_of(columns, records(frame, database)),
            )

        _register(schema, name, build)
        return records

    return register


def empty_view(name: str, columns: str, schema: int = SYS) -> None:
    """For a kind of object that the local server never has."""
    view(name, columns, schema)(lambda frame, database: ())


@dataclass(frozen=True, kw_only=True, eq=False)
class SystemFunction(Routine):
    rows: Callable[..., Iterable[Row]] = field(repr=False)

    def caller(self, arguments: Sequence[ArgumentType]) -> Callable[..., Iterable[Row]]:
        if len(arguments) != len(self.parameters):
            raise CompileError(313, f"The function sys.{self.name} takes {len(self.parameters)} argument(s).", state=3)
        given = [
            (at, converter(of, self.parameters[at].type)) for at, of in enumerate(arguments) if isinstance(of, SqlType)
        ]

        def call(*values: Value) -> Iterable[Row]:
            complete: list[Value] = [None] * len(arguments)
            for (at, convert), value in zip(given, values, strict=True):
                complete[at] = convert(value) if convert else value
            return self.rows(current(), *complete)

        return call


def table_function(name: str, parameters: Sequence[str], columns: str) -> Callable[[F], F]:
    """For a function of the frame and the arguments that gives records. `parameters` holds types."""

    def register(records: F) -> F:
        def build(id: int, _: int) -> SchemaObject:
            return SystemFunction(
                id=id,
                name=name,
                schema=SYS,
                database=IN_MEMORY,
                text="",
                kind="TF",
                parameters=tuple(Parameter(name=f"@p{at}", type=type_of(of)) for at, of in enumerate(parameters, 1)),
                columns=_table_columns(columns),
                rows=lambda *arguments: rows_of(columns, records(*arguments)),
            )

        _register(SYS, name, build)
        return records

    return register


@dataclass(frozen=True, kw_only=True, eq=False)
class SystemProcedure(Routine):
    run: Callable[[Frame, Sequence[Argument]], "Returned"] = field(repr=False)


def raw_procedure(name: str) -> Callable[[F], F]:
    """For a function of the caller's frame and the arguments as they came."""

    def register(run: F) -> F:
        def build(id: int, _: int) -> SchemaObject:
            return SystemProcedure(id=id, name=name, schema=SYS, database=IN_MEMORY, text="", kind="P", run=run)

        _register(SYS, name, build)
        return run

    return register


def procedure(name: str, parameters: str = "") -> Callable[[F], F]:
    """For a function of the caller's frame and the values of `parameters`, which are written as for sp_executesql.

    It may return a status, or a dict of its OUTPUT parameters' values. `data.send` sends a result set.
    """

    def register(body: F) -> F:
        def run(frame: Frame, arguments: Sequence[Argument]) -> "Returned":
            from ssisdb.localserver.interpreter import calls

            return calls.call_python(frame, name, parameters, body, arguments)

        raw_procedure(name)(run)
        return body

    return register


def sql_procedure(name: str, text: str) -> None:
    """One written in T-SQL: `text` is all that follows the name. It runs in its caller's database."""

    def build(id: int, _: int) -> SchemaObject:
        return Routine(
            id=id, name=name, schema=SYS, database=IN_MEMORY, text=f"CREATE PROCEDURE {name} {text}", kind="P"
        )

    _register(SYS, name, build)


def function(name: str, operands: Sequence[Operand]) -> Operation | None:
    bind = _FUNCTIONS.get(name)
    return bind(operands) if bind else None


def binds(name: str) -> Callable[[F], F]:
    """For a function of the operands that gives an `Operation`, or None to leave the call to the pure built-ins."""

    def register(bind: F) -> F:
        _FUNCTIONS[name] = bind
        return bind

    return register


def scalar(names: str, returns: str, *parameters: str, volatile: bool = False) -> Callable[[F], F]:
    """For a function of the frame and the converted arguments. A type that ends in ? is an optional parameter's."""

    def register(body: F) -> F:
        def bind(name: str, operands: Sequence[Operand]) -> Operation:
            check_count(name, len(operands), sum(not each.endswith("?") for each in parameters), len(parameters))
            pairs = zip(operands, parameters, strict=False)
            converters = [_argument_converter(operand.type, type_of(of.rstrip("?"))) for operand, of in pairs]

            def run(*values: Value) -> Any:
                converted = (
                    change(value) if change else value for change, value in zip(converters, values, strict=True)
                )
                result = body(current(), *converted)
                return int(result) if isinstance(result, bool) else result

            return Operation(type_of(returns), run, not volatile)

        for name in names.split():
            _FUNCTIONS[name] = partial(bind, name)
        return body

    return register


def _argument_converter(given: SqlType, wanted: SqlType) -> Callable[[Any], Any] | None:
    return converter(given, wanted, explicit=wanted.kind in t.BINARIES)
