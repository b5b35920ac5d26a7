"""The Execute SQL Task."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ssisdb.connections.batches import split_batches
from ssisdb.connections.database import Database
from ssisdb.connections.link import ConnectError, ConnectionFailure, DatabaseError, Field, Parameter, Reply, Rows
from ssisdb.connections.manager import DATABASE_KINDS, ConnectionManager
from ssisdb.connections.statement import Statement, parse_statement
from ssisdb.connections.text_files import read_text
from ssisdb.datatypes.types import DataType, Kind, VariableType
from ssisdb.dtsx.details import (
    Direction,
    ParameterBinding,
    ResultSetType,
    SqlBindings,
    SqlSourceType,
    TypeConversionMode,
)
from ssisdb.dtsx.model import Executable
from ssisdb.errors import SettingNeeded, SsisError, Unsupported
from ssisdb.runtime.task import Task, TaskContext
from ssisdb.runtime.tasks.sql_parameters import BAD_BINDING, Provider, in_order, parameter_for, provider_of
from ssisdb.runtime.tasks.sql_results import Receiver, check_results, writable

QUERY_FAILED = 0xC002F210
NO_CONNECTION = 0xC00291EC
_SHOWN_CHARACTERS = 60
_SECRET_WORD = re.compile("password|pwd|secret|identified", re.IGNORECASE)
_KEPT_ROWS = {ResultSetType.NONE: 0, ResultSetType.SINGLE_ROW: 1}

_Bound = list[tuple[ParameterBinding, Parameter]]


@dataclass(frozen=True, slots=True)
class _Step:
    statement: Statement
    line: int
    repeat: int


class ExecuteSqlTask(Task):
    def __init__(self, definition: Executable) -> None:
        super().__init__(definition)
        self._bindings = definition.details if isinstance(definition.details, SqlBindings) else SqlBindings()
        self._parsed: tuple[str, list[_Step]] = ("", [])
        self._ordered: dict[Provider, list[ParameterBinding]] = {}

    def check(self, context: TaskContext) -> Iterator[SsisError]:
        properties = context.properties
        manager = context.connection(properties.text("Connection"))
        manager.require(*DATABASE_KINDS, "EXCEL")
        for binding in self._in_order(provider_of(manager)):
            slot = context.variables.find(binding.variable)
            if binding.direction is not Direction.INPUT:
                writable(slot)
                if manager.kind == "EXCEL" or _through_odbc_driver(manager):
                    yield Unsupported("An output parameter to a database other than SQL Server")
        check_results(properties.choice("ResultSetType", ResultSetType.NONE), self._bindings.results, context.variables)
        source, text = _source(context)
        if source is SqlSourceType.FILE_CONNECTION:
            context.connection(text).require("FILE", "FLATFILE")
        elif source is SqlSourceType.VARIABLE:
            if context.variables.find(text).type is not VariableType.STRING:
                yield SsisError(f'The variable "{text}" holds the SQL, so it must be a String.', 0xC00291E8)
        elif not text.strip() and "SqlStatementSource" not in self.definition.expressions:
            yield SsisError("No SQL statement is specified.", 0xC00291E7)
        elif manager.kind == "EXCEL":
            from ssisdb.connections.excel_sql import check

            for step in self._steps(text):
                yield from check(manager, context.paths, step.statement.text)

    def execute(self, context: TaskContext) -> None:
        properties = context.properties
        reference = properties.text("Connection")
        manager = context.connection(reference)
        provider, sql = provider_of(manager), self._sql(context)
        kind = properties.choice("ResultSetType", ResultSetType.NONE)
        converts = properties.choice("TypeConversionMode", TypeConversionMode.ALLOWED) is TypeConversionMode.ALLOWED
        receiver = Receiver(context.variables, provider, converts)
        if manager.kind == "EXCEL":
            reply = self._on_workbook(context, manager, sql)
        else:
            try:
                with context.database(reference) as database:
                    database.timeout = properties.integer("TimeOut")
                    reply = self._on_database(context, database, provider, sql, _KEPT_ROWS.get(kind), receiver)
            except ConnectError as error:
                raise SsisError(f"Failed to acquire connection. {error}", NO_CONNECTION) from None
        context.execution_value = reply.rows_affected
        receiver.store_result(kind, self._bindings.results, reply.first)

    def _on_database(
        self,
        context: TaskContext,
        database: Database,
        provider: Provider,
        sql: str,
        keep: int | None,
        receiver: Receiver,
    ) -> Reply:
        if context.properties.flag("IsStoredProcedure") and provider in (Provider.ADO, Provider.ADO_NET):
            bound = self._bind(context, provider, named=provider is Provider.ADO_NET)
            returned = [binding for binding, _ in bound if binding.direction is Direction.RETURN_VALUE]
            bound = [pair for pair in bound if pair[0] not in returned]
            try:
                reply = database.call(sql.strip().rstrip(";"), [parameter for _, parameter in bound], keep)
            except (DatabaseError, ConnectionFailure) as error:
                raise _failed(sql, error, "") from None
            received = [(binding, reply.return_value, DataType(Kind.I4)) for binding in returned]
            _store_outputs(context, receiver, received + _outputs(bound, reply))
        else:
            reply = self._run_batches(context, database, provider, self._steps(sql), keep, receiver)
        if not database.shared and database.link.in_transaction:
            raise SsisError(
                "The SQL left a transaction open, so its work is rolled back. To commit it in a later task, set "
                "RetainSameConnection on the connection manager.",
                QUERY_FAILED,
            )
        return reply

    def _run_batches(
        self,
        context: TaskContext,
        database: Database,
        provider: Provider,
        steps: Sequence[_Step],
        keep: int | None,
        receiver: Receiver,
    ) -> Reply:
        markers = max((step.statement.markers for step in steps), default=0)
        bound = self._bind(context, provider, named=provider is Provider.ADO_NET and not markers)
        if bound and not bound[0][1].name and markers != len(bound):
            raise SsisError(f"The SQL has {markers} parameter markers (?), but {len(bound)} are bound.", BAD_BINDING)
        whole, received = Reply(), []
        with database.use(writes=False):  # Another task's SQL must not come between the batches.
            for step in steps:
                own = _bound_in(step.statement, bound)
                for _ in range(step.repeat):
                    try:
                        reply = database.execute(step.statement, [pair[1] for pair in own], 0 if whole.first else keep)
                    except (DatabaseError, ConnectionFailure) as error:
                        place = f" (the batch at line {step.line})" if len(steps) > 1 else ""
                        raise _failed(step.statement.text, error, place) from None
                    whole.first = whole.first or reply.first
                    if reply.rows_affected >= 0:
                        whole.rows_affected = reply.rows_affected
                    received += _outputs(own, reply)
        _store_outputs(context, receiver, received)
        return whole

    def _on_workbook(self, context: TaskContext, manager: ConnectionManager, sql: str) -> Reply:
        from ssisdb.connections.excel_sql import execute

        bound, reply = self._bind(context, Provider.OLE_DB, named=False), Reply()
        for step in self._steps(sql):
            found = execute(
                manager,
                context.paths,
                step.statement.text,
                [pair[1].value for pair in _bound_in(step.statement, bound)],
            )
            if found is not None and reply.first is None:
                fields = [Field(name, type) for name, type in zip(found.names, found.types, strict=True)]
                reply.first = Rows(fields, [tuple(row) for row in found.rows])
        return reply

    def _in_order(self, provider: Provider) -> list[ParameterBinding]:
        if provider not in self._ordered:
            self._ordered[provider] = in_order(self._bindings.parameters, provider)
        return self._ordered[provider]

    def _bind(self, context: TaskContext, provider: Provider, *, named: bool) -> _Bound:
        bound = []
        for binding in self._in_order(provider):
            name = "@" + binding.name.strip().lstrip("@:") if named else ""
            if name and not re.fullmatch(r"@[\w$#]+", name):
                raise SsisError(f"{binding.name!r} cannot be the name of a parameter.", BAD_BINDING)
            slot = context.variables.find(binding.variable)
            bound.append((binding, parameter_for(binding, slot, provider, name, context.locale_id)))
        return bound

    def _sql(self, context: TaskContext) -> str:
        source, text = _source(context)
        if source is SqlSourceType.VARIABLE:
            text = str(context.variables.find(text).get())
        elif source is SqlSourceType.FILE_CONNECTION:
            text = read_text(context.connection(text).path())
        if not text.strip():
            raise SsisError("The SQL statement is empty.", QUERY_FAILED)
        return text

    def _steps(self, sql: str) -> list[_Step]:
        if self._parsed[0] != sql:
            steps = [_Step(parse_statement(batch.text), batch.line, batch.repeat) for batch in split_batches(sql)]
            self._parsed = sql, steps
        return self._parsed[1]


def _source(context: TaskContext) -> tuple[SqlSourceType, str]:
    properties = context.properties
    return properties.choice("SqlStatementSourceType", SqlSourceType.DIRECT_INPUT), properties.text(
        "SqlStatementSource"
    )


def _through_odbc_driver(manager: ConnectionManager) -> bool:
    try:
        return manager.target().odbc and "dsn" not in manager.target().options
    except SettingNeeded:
        return False


def _bound_in(statement: Statement, bound: _Bound) -> _Bound:
    """A batch without parameters is sent bare, so that its #temp tables and settings last for the next."""
    if bound and bound[0][1].name:
        words = statement.words
        return [pair for pair in bound if pair[1].name.lower() in words or pair[1].name[1:].lower() in words]
    return bound[: statement.markers]


def _outputs(bound: _Bound, reply: Reply) -> list[tuple[ParameterBinding, object, DataType]]:
    wanted = [(binding, parameter) for binding, parameter in bound if parameter.output]
    if len(wanted) != len(reply.outputs):
        raise SsisError(f"{len(wanted)} output parameters are bound, but {len(reply.outputs)} came back.", QUERY_FAILED)
    return [(binding, value, parameter.type) for (binding, parameter), value in zip(wanted, reply.outputs, strict=True)]


def _store_outputs(
    context: TaskContext, receiver: Receiver, received: Sequence[tuple[ParameterBinding, object, DataType]]
) -> None:
    if received:
        receiver.store([(context.variables.find(binding.variable), value, type) for binding, value, type in received])


def _failed(sql: str, error: SsisError, place: str) -> SsisError:
    start = " ".join(sql[: 4 * _SHOWN_CHARACTERS].split())
    # Only the start is shown, as SSIS does, and none of it from where a secret may follow.
    shown = _SECRET_WORD.split(start)[0][:_SHOWN_CHARACTERS]
    shown += "..." if len(shown) < len(start) else ""
    return SsisError(f'Executing the query "{shown}"{place} failed with the following error: "{error}"', QUERY_FAILED)
