"""A connection to the catalog's database that reads every reply to its end, so that no error is missed."""

import re
import struct
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any, Self

from pytds import tds_base, tds_types

from ssisdb.catalog.broken_text import mend_long_text, mend_short_text
from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.link import ConnectError
from ssisdb.connections.login import log_in
from ssisdb.errors import SsisError

DEFAULT_DATABASE = "SSISDB"

Row = tuple[Any, ...]

_ROW_TOKENS = (tds_base.TDS_ROW_TOKEN, tds_base.TDS_NBC_ROW_TOKEN)
_DONE_TOKENS = (tds_base.TDS_DONE_TOKEN, tds_base.TDS_DONEINPROC_TOKEN, tds_base.TDS_DONEPROC_TOKEN)
_NUMBER_IN_TEXT = re.compile(r"Error (27\d{3}): ")
_NO_SUCH_OBJECT = (208, 2812)
_OF_THE_CATALOG = re.compile(r"'(catalog|ssis_queue)\.")
_FATAL_SEVERITY = 20
# Deadlock victim, lock timeout, full log, and a database that is starting, failing over, moving or throttled.
_PASSING_ERRORS = frozenset({1205, 1222, 9002, 921, 922, 976, 983, 3906, 6005, 10928, 40197, 40501, 40613, 49918})


class CatalogError(SsisError):
    """The server refused a call. `number` is the catalog's 27xxx number even where the server raises it as 50000."""

    def __init__(self, message: str, number: int = 0) -> None:
        super().__init__(message)
        self.number = number


class Unreachable(CatalogError):
    """The call may or may not have run, and may well succeed later."""


@dataclass(frozen=True, slots=True)
class Columns:
    names: tuple[str, ...]
    types: tuple[str, ...]  # by the names that pytds has for them: IntN, DateTimeN...
    scales: tuple[int | None, ...]  # pytds drops a decimal's trailing zeros


@dataclass(frozen=True, slots=True)
class RowCount:
    rows: int


@dataclass(frozen=True, slots=True)
class ServerMessage:
    number: int
    severity: int
    state: int
    text: str
    procedure: str
    line: int

    @property
    def is_error(self) -> bool:
        return self.severity > 10


Item = Columns | Row | RowCount | ServerMessage


@dataclass(frozen=True, slots=True)
class Reply:
    results: list[list[Row]]
    outputs: dict[str, Any]  # by parameter name, without the @


class Connection:
    """For one thread at a time. After a fault of the network it connects again on the next call."""

    def __init__(self, options: ConnectionString, timeout: float | None = None) -> None:
        self._options = options
        self._timeout = timeout
        self._tds: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def open(self) -> Self:
        if self._tds is None:
            try:
                self._tds = log_in(self._options, self._timeout)
            except ConnectError as error:
                raise Unreachable(str(error), error.number) from None
            mend_short_text(self._tds.main_session)
        return self

    def close(self) -> None:
        tds, self._tds = self._tds, None
        if tds is not None:
            with suppress(OSError):
                tds.close()

    def call(self, procedure: str, /, **arguments: object) -> Reply:
        """Call by RPC, so that no value is ever part of SQL text. Mark an OUTPUT parameter with `output(type)`."""
        results = _collect(self._exchange(procedure, arguments))
        returned = self._tds.main_session.output_params.values()
        return Reply(results, {parameter.column_name.lstrip("@"): parameter.value for parameter in returned})

    def execute(self, sql: str, /, **values: object) -> list[list[Row]]:
        """Run one batch, in which `@name` stands for each value, and return its result sets."""
        return _collect(self.stream(sql, **values))

    def rows(self, sql: str, /, **values: object) -> list[Row]:
        return self.execute(sql, **values)[0]

    def stream(self, sql: str, /, **values: object) -> Iterator[Item]:
        """Yield all that the server answers, as it arrives. Its errors are yielded too, not raised."""
        return self._exchange(None, values, sql)

    def _exchange(self, procedure: str | None, values: Mapping[str, object], sql: str = "") -> Iterator[Item]:
        session = self.open()._tds.main_session
        parameters = [_parameter(session, name, value) for name, value in values.items()]
        finished = False
        try:
            if procedure:
                session.submit_rpc(procedure, parameters)
            elif parameters:
                declarations = ", ".join(f"{each.name} {each.type.get_declaration()}" for each in parameters)
                head = [session.make_param("", sql), session.make_param("", declarations)]
                session.submit_rpc(tds_base.SP_EXECUTESQL, head + parameters)
            else:
                session.submit_plain_query(sql)
            yield from _read(session)
            finished = True
        except (OSError, struct.error, tds_base.Error) as error:
            reason = str(error).rstrip(".") or "it did not answer in time"
            raise Unreachable(f"The connection to {self._options.address} was lost: {reason}.") from None
        finally:
            if not finished:
                self.close()


class Client:
    """Any thread may call, and gets a connection of its own."""

    def __init__(self, connection_string: str, timeout: float | None = None) -> None:
        self._options = catalog_options(connection_string)
        self._timeout = timeout
        self._lock = threading.Lock()
        self._connections: dict[threading.Thread, Connection] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _connection(self) -> Connection:
        thread = threading.current_thread()
        with self._lock:
            if thread not in self._connections:
                for ended in [other for other in self._connections if not other.is_alive()]:
                    self._connections.pop(ended).close()
                self._connections[thread] = Connection(self._options, self._timeout)
            return self._connections[thread]

    def close(self) -> None:
        with self._lock:
            while self._connections:
                self._connections.popitem()[1].close()


def catalog_options(connection_string: str) -> ConnectionString:
    options = ConnectionString(connection_string)
    return options.updated({"Database": options.get("database") or DEFAULT_DATABASE})


def connect(connection_string: str, timeout: float | None = None) -> Connection:
    """Connect to the database that the string names, or else to SSISDB."""
    return Connection(catalog_options(connection_string), timeout).open()


def output(sql_type: str) -> object:
    return tds_base.output(param_type=sql_type)


def typed(value: object, sql_type: str) -> object:
    """Send a value as this type. Text is otherwise nvarchar(max), which sql_variant refuses, and None is text."""
    return tds_base.Param(type=tds_types.sql_type_by_declaration(sql_type), value=value)


def _parameter(session: Any, name: str, value: object) -> Any:
    try:
        return session.make_param(f"@{name}", typed(value, "varbinary(max)") if isinstance(value, bytes) else value)
    except tds_base.DataError:  # Its text quotes the value.
        raise CatalogError(f"The {type(value).__name__} in @{name} cannot be sent to the server.") from None


def _portable(value: object) -> object:
    """pytds's own time zones can be neither copied nor pickled."""
    if isinstance(value, datetime) and (offset := value.utcoffset()) is not None:
        return value.replace(tzinfo=timezone(offset))
    return value


def _read(session: Any) -> Iterator[Item]:
    # pytds's cursor raises only if a DONE token carries the error flag, and then drops the rest of the reply.
    session.begin_response()
    session.return_value_index = 0
    session.raise_db_exception = lambda: None
    while True:
        token = session.get_token_id()
        session.process_token(token)
        if token in _ROW_TOKENS:
            yield tuple(map(_portable, session.row))
        elif token == tds_base.TDS7_RESULT_TOKEN:
            columns = session.res_info.columns
            for column in columns:
                mend_long_text(column)
            yield Columns(
                tuple(column.column_name for column in columns),
                tuple(type(column.serializer).__name__.removesuffix("Serializer") for column in columns),
                tuple(column.serializer.scale for column in columns),
            )
        elif token in _DONE_TOKENS:
            if session.done_flags & tds_base.TDS_DONE_COUNT:
                yield RowCount(session.rows_affected)
            if not session.done_flags & tds_base.TDS_DONE_MORE_RESULTS:
                return
        elif session.messages:
            got = session.messages.pop()
            yield ServerMessage(
                got["msgno"], got["severity"], got["state"], got["message"], got["proc_name"], got["line_number"]
            )


def _collect(items: Iterator[Item]) -> list[list[Row]]:
    results: list[list[Row]] = []
    for item in checked(items):
        if isinstance(item, tuple):
            results[-1].append(item)
        elif isinstance(item, Columns):
            results.append([])
    return results


def checked(items: Iterator[Item]) -> Iterator[Item]:
    """Pass a reply on, and raise its errors as one when it has ended."""
    errors = []
    for item in items:
        if isinstance(item, ServerMessage) and item.is_error:
            errors.append(item)
        else:
            yield item
    if errors:
        first = errors[0]
        in_text = _NUMBER_IN_TEXT.match(first.text)
        passing = first.number in _PASSING_ERRORS or first.severity >= _FATAL_SEVERITY
        text = " ".join(error.text for error in errors)
        if first.number in _NO_SUCH_OBJECT and _OF_THE_CATALOG.search(first.text):
            text += " If this database has no catalog yet, run `ssisdb install`."
        raise (Unreachable if passing else CatalogError)(text, int(in_text[1]) if in_text else first.number)
