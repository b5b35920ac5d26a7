"""What scripts read of dtexec: its layout of a package's events, and its exit codes."""

import threading
import time
from datetime import datetime
from enum import IntEnum

from ssisdb.catalog.codes import MessageType
from ssisdb.catalog.records import Message
from ssisdb.cli.terminal import printable
from ssisdb.errors import SsisError
from ssisdb.runtime.events import Event, EventName, Report, RowsSent, Sink

# The level of /Reporting that shows each; V shows every event.
_LEVELS = {
    EventName.ERROR: "E",
    EventName.WARNING: "W",
    EventName.INFORMATION: "I",
    EventName.CUSTOM: "C",
    EventName.PROGRESS: "P",
}
_TITLES = {EventName.INFORMATION: "Info"}
# The catalog's own messages belong to no event.
_OF_CATALOG: dict[int, str] = {MessageType.ERROR: EventName.ERROR, MessageType.WARNING: EventName.WARNING}


class ExitCode(IntEnum):
    SUCCESS = 0
    FAILURE = 1
    CANCELED = 3
    NOT_FOUND = 4
    NOT_LOADED = 5
    BAD_COMMAND = 6


class NotRun(SsisError):
    def __init__(self, message: str, exit_code: ExitCode) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class Reporter(Sink):
    def __init__(self, levels: str, unreported: frozenset[str]) -> None:
        self._levels = levels
        self._unreported = unreported
        self._lock = threading.Lock()
        self._started = datetime.now()
        self._began = time.monotonic()

    def wants(self, name: EventName) -> bool:
        return (self._levels == "V" or _LEVELS.get(name, "V") in self._levels) and name.lower() not in self._unreported

    def write(self, report: Report) -> None:
        if isinstance(report, Event):
            source = f"{report.source.name} {report.subcomponent}".strip()
            self._event(report.name, report.time, report.code, source, report.text)
        elif isinstance(report, RowsSent) and ("D" in self._levels or self._levels == "V"):
            text = f'Component "{report.to_component}" will receive {report.rows} rows on path "{report.path_name}".'
            self._block("DataFlow", report.time, 0, report.source.name, text)

    def message(self, message: Message) -> None:
        name = message.event_name or _OF_CATALOG.get(message.message_type)
        if name and name in tuple(EventName) and self.wants(EventName(name)):
            code, source = (message.message_code or 0) & 0xFFFF_FFFF, message.message_source_name or "catalog"
            self._event(EventName(name), message.message_time, code, source, message.message or "")

    def summary(self, what: str, exit_code: ExitCode) -> None:
        print(f"DTExec: The package {what} returned DTSER_{exit_code.name} ({exit_code:d}).")
        print(f"Started:  {self._started:%H:%M:%S}")
        print(f"Finished: {datetime.now():%H:%M:%S}")
        print(f"Elapsed:  {time.monotonic() - self._began:.3f} seconds")

    def _event(self, name: EventName, moment: datetime, code: int, source: str, text: str) -> None:
        self._block(_TITLES.get(name, name.removeprefix("On")), moment, code, source, text)

    def _block(self, title: str, moment: datetime, code: int, source: str, text: str) -> None:
        details = [f"Code: 0x{code:08X}" if code else "", f"Source: {source}", f"Description: {text}" if text else ""]
        lines = [f"{title}: {moment:%Y-%m-%d %H:%M:%S}.{moment.microsecond // 10_000:02}", *filter(None, details)]
        with self._lock:
            print(printable("\n".join(lines)).replace("\n", "\n   ") + f"\nEnd {title}", flush=True)
