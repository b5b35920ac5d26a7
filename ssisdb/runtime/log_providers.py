"""Writes a package's events to the logs that it names: text, XML, sysssislog, or the agent's own."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from uuid import UUID
from xml.sax.saxutils import escape

from ssisdb.connections.link import Parameter
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.datatypes.variables import value_text
from ssisdb.dtsx.model import LogProvider
from ssisdb.errors import Canceled, SsisError, Unsupported, signed
from ssisdb.runtime.events import EventName
from ssisdb.runtime.node import Node
from ssisdb.runtime.system_variables import whole_seconds

_ENABLED, _DISABLED = 1, 2  # LoggingMode; 0 is the parent's
# These are logged again for each container that they climb through.
_CLIMBING = (EventName.ERROR, EventName.WARNING, EventName.INFORMATION)
_LONGEST_MESSAGE = 2048

_CREATE_TABLE = """
IF OBJECT_ID(N'dbo.sysssislog') IS NULL
    CREATE TABLE dbo.sysssislog (
        id int IDENTITY PRIMARY KEY, event sysname NOT NULL, computer nvarchar(128) NOT NULL,
        operator nvarchar(128) NOT NULL, source nvarchar(1024) NOT NULL, sourceid uniqueidentifier NOT NULL,
        executionid uniqueidentifier NOT NULL, starttime datetime NOT NULL, endtime datetime NOT NULL,
        datacode int NOT NULL, databytes image NULL, message nvarchar(2048) NOT NULL)
"""
# SSIS logs through this procedure, and teams alter it.
_CALL_OR_INSERT = """
IF OBJECT_ID(N'dbo.sp_ssis_addlogentry') IS NOT NULL
    EXEC dbo.sp_ssis_addlogentry @event, @computer, @operator, @source, @sourceid, @executionid, @starttime, @endtime,
        @datacode, 0x, @message
ELSE
    INSERT dbo.sysssislog (event, computer, operator, source, sourceid, executionid, starttime, endtime, datacode,
        databytes, message)
    VALUES (@event, @computer, @operator, @source, @sourceid, @executionid, @starttime, @endtime,
        @datacode, 0x, @message)
"""
_KINDS = {str: Kind.WSTR, int: Kind.I4, datetime: Kind.DBTIMESTAMP, UUID: Kind.GUID}


class _Entry(NamedTuple):
    event: str
    computer: str
    operator: str
    source: str
    sourceid: str
    executionid: str
    starttime: datetime
    endtime: datetime
    datacode: int
    databytes: str
    message: str


class _Log(ABC):
    @abstractmethod
    def write(self, entry: _Entry) -> None: ...


class _TextLog(_Log):
    def __init__(self, root: Node, connection: str) -> None:
        self._file = root.connection(connection).path()
        if not self._file.exists() or not self._file.stat().st_size:
            self._append("#Fields: " + ",".join(_Entry._fields))

    def write(self, entry: _Entry) -> None:
        self._append(",".join(map(value_text, entry)))

    def _append(self, line: str) -> None:
        with self._file.open("ab") as stream:
            stream.write(f"{line}\r\n".encode(errors="replace"))


class _XmlLog(_Log):
    """The file is well-formed after every entry."""

    _END = b"</dtslogs>"

    def __init__(self, root: Node, connection: str) -> None:
        self._file: Path = root.connection(connection).path()
        if not self._file.exists() or not self._file.stat().st_size:
            self._file.write_bytes(b'<?xml version="1.0"?>\r\n<dtslogs>\r\n' + self._END)

    def write(self, entry: _Entry) -> None:
        texts = ("".join(c for c in value_text(value) if c >= " " or c in "\t\r\n") for value in entry)
        fields = "".join(f"<{name}>{escape(text)}</{name}>" for name, text in zip(entry._fields, texts, strict=True))
        with self._file.open("r+b") as stream:
            start = stream.seek(max(stream.seek(0, 2) - 64, 0))
            end = stream.read().rfind(self._END)
            if end < 0:
                raise SsisError(f"{self._file} is not an XML log in UTF-8. Move it away, and a new one is started.")
            stream.seek(start + end)
            stream.write(f"<record>{fields}</record>\r\n".encode(errors="replace") + self._END)
            stream.truncate()


class _TableLog(_Log):
    """Outside any transaction, so that a rollback leaves its own story."""

    def __init__(self, root: Node, connection: str) -> None:
        self._pool, self._manager = root.run.pool, root.connection(connection)
        with self._pool.borrow(self._manager) as database:
            database.execute(_CREATE_TABLE)

    def write(self, entry: _Entry) -> None:
        values = entry._asdict() | {
            "sourceid": UUID(entry.sourceid) if entry.sourceid else UUID(int=0),
            "executionid": UUID(entry.executionid),
            "message": entry.message.encode("utf-16-le", "replace")[: _LONGEST_MESSAGE * 2].decode(
                "utf-16-le", "ignore"
            ),
        }
        del values["databytes"]
        parameters = [Parameter(DataType(_KINDS[type(value)]), value, f"@{name}") for name, value in values.items()]
        with self._pool.borrow(self._manager) as database:
            database.execute(_CALL_OR_INSERT, parameters)


class _EventLog(_Log):
    def __init__(self, root: Node, connection: str) -> None:
        self._package = root.package.definition.file_name

    def write(self, entry: _Entry) -> None:
        level = {"OnError": logging.ERROR, "OnWarning": logging.WARNING}.get(entry.event, logging.INFO)
        about = {"package": self._package, "source": entry.source, "text": entry.message}
        logging.getLogger("ssisdb.eventlog").log(level, entry.event, extra=about)


PROVIDERS: dict[str, Callable[[Node, str], _Log]] = {
    "Text": _TextLog,
    "XML": _XmlLog,
    "SQLServer": _TableLog,
    "EventLog": _EventLog,
}


def _selected(root: Node) -> list[LogProvider]:
    """A provider that no executable selects is never opened."""

    def ids(node: Node) -> Iterator[str]:
        if node.settable.saved.integer("LoggingMode") == _ENABLED:
            yield from node.definition.log_providers
        for inner in (*node.children.values(), *node.handlers.values()):
            yield from ids(inner)

    providers = root.package.definition.log_providers
    wanted = set(ids(root)) if providers else set()
    return [provider for provider in providers if provider.id in wanted]


def _connection(root: Node, provider: LogProvider) -> str:
    if provider.kind not in PROVIDERS:
        raise Unsupported(f"The log provider {provider.kind}")
    return root.package.log_settings[provider.name].current().text("ConfigString")


def log_problems(root: Node) -> Iterator[SsisError]:
    for provider in _selected(root):
        try:
            connection = _connection(root, provider)
            if provider.kind != "EventLog":
                yield from root.connection(connection).check()
        except SsisError as error:
            yield error


def open_logs(root: Node) -> "Logs | None":
    opened = {}
    for provider in _selected(root):
        try:
            connection = _connection(root, provider)
            opened[provider.id] = PROVIDERS[provider.kind](root, connection)
        except (SsisError, OSError) as error:
            raise SsisError(f'The log provider "{provider.name}" cannot be opened: {error}', 0xC0014010) from error
    caller = root.package.caller
    return Logs(root, opened) if opened or (caller and caller.package.logs) else None


class Logs:
    def __init__(self, root: Node, opened: dict[str, _Log]) -> None:
        self._root = root
        self._opened = opened
        self._lock = threading.Lock()
        self._mark("PackageStart", "Beginning of package execution.", 0)

    def close(self, result: int) -> None:
        self._mark("PackageEnd", "End of package execution.", int(result))

    def write(self, source: Node, event: str, text: str, code: int) -> None:
        node: Node | None = source
        while node:
            self._log(node, node, event, text, code)
            node = node.parent if event in _CLIMBING else None
        # A child's entries also go to its parent's logs.
        caller = self._root.package.caller
        while caller:
            if logs := caller.package.logs:
                logs._log(caller, source, event, text, code)
            caller = caller.package.caller

    def _log(self, by: Node, source: Node, event: str, text: str, code: int) -> None:
        node: Node | None = by
        while node and not node.settable.saved.integer("LoggingMode"):
            node = node.parent
        if node and node.settable.saved.integer("LoggingMode") != _DISABLED and event in node.definition.logged_events:
            entry = self._entry(event, source, signed(code), text)
            for provider in node.definition.log_providers:
                self._write(provider, entry)

    def _mark(self, event: str, message: str, code: int) -> None:
        for provider in list(self._opened):
            self._write(provider, self._entry(event, self._root, code, message))

    def _entry(self, event: str, source: Node, code: int, message: str) -> _Entry:
        system, own = self._root.system, source.definition
        who = (str(system["MachineName"].stored), str(system["UserName"].stored))
        time = whole_seconds(source.now())
        return _Entry(event, *who, own.name, own.id, source.run.guid, time, time, code, "0x", message)

    def _write(self, provider: str, entry: _Entry) -> None:
        if log := self._opened.get(provider):
            try:
                with nullcontext() if isinstance(log, _TableLog) else self._lock:
                    log.write(entry)
            except Canceled:
                pass
            except (SsisError, OSError) as error:
                # It is dropped first, because this error would be logged to it too.
                if self._opened.pop(provider, None):
                    self._root.error(f"A log provider failed, and logs no more: {error}", 0xC0014010)
