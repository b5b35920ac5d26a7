"""The sink that turns what a package reports into rows for the catalog, with the texts that clients parse."""

import json
import math
import re
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from ssisdb.catalog import levels
from ssisdb.catalog.codes import MessageType
from ssisdb.catalog.values import data_type_of, value_text
from ssisdb.catalog.work import Batch, Logging
from ssisdb.errors import signed
from ssisdb.runtime.events import (
    ContextItem,
    Counters,
    Event,
    EventName,
    Finished,
    Phase,
    Report,
    RowsSent,
    Sink,
    Source,
)

BATCH_ROWS = 1000  # Well under the 5,000 row locks at which SQL Server locks a whole table.
MASK = "********"
PATH_TOTALS_INTERVAL = timedelta(seconds=2)

_MESSAGE_TYPES = {
    EventName.PRE_VALIDATE: MessageType.PRE_VALIDATE,
    EventName.POST_VALIDATE: MessageType.POST_VALIDATE,
    EventName.PRE_EXECUTE: MessageType.PRE_EXECUTE,
    EventName.POST_EXECUTE: MessageType.POST_EXECUTE,
    EventName.ERROR: MessageType.ERROR,
    EventName.WARNING: MessageType.WARNING,
    EventName.INFORMATION: MessageType.INFORMATION,
    EventName.PROGRESS: MessageType.PROGRESS,
    EventName.TASK_FAILED: MessageType.TASK_FAILED,
    EventName.STATUS_CHANGED: MessageType.STATUS_CHANGE,
    EventName.QUERY_CANCEL: MessageType.QUERY_CANCEL,
    EventName.VARIABLE_CHANGED: MessageType.VARIABLE_CHANGED,
    EventName.CUSTOM: MessageType.CUSTOM,
    EventName.DIAGNOSTIC: MessageType.DIAGNOSTIC,
}
# The prefix of an error is known; the other wordings are unconfirmed.
_PREFIXES = {EventName.ERROR: "Error: ", EventName.WARNING: "Warning: ", EventName.INFORMATION: "Information: "}
_FIXED_TEXTS = {
    EventName.PRE_VALIDATE: "Validation has started.",
    EventName.POST_VALIDATE: "Validation is complete.",
    EventName.TASK_FAILED: "Task failed.",
}
_SOURCE_TYPES = {"Package": 30, "Sequence": 50, "ForLoop": 50, "ForEachLoop": 50, "EventHandler": 50, "Pipeline": 60}
_TASK_SOURCE = 40
_CONTEXT_TYPES = {
    "Component": 20,
    "Sequence": 30,
    "ForLoop": 40,
    "ForEachLoop": 50,
    "Package": 60,
    "Variable": 70,
    "Connection": 80,
}
_TASK_CONTEXT = 10
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_LARGEST_INT = 2**31 - 1

_Row = dict[str, object]


class CatalogSink(Sink):
    """Collects from any thread. The runtime has blanked `secrets` in events; here they are in execution values."""

    def __init__(self, logging: Logging, offset: timedelta, secrets: Iterable[str] = ()) -> None:
        self._profile = logging.profile
        with_context = logging.events >> levels.CONTEXT_SHIFT
        self._with_context = {name for name in EventName if with_context & levels.EVENT_BITS[name]}
        self._wanted = {name for name in EventName if logging.events & levels.EVENT_BITS[name]} | self._with_context
        self._zone = timezone(offset)
        self._secrets = sorted({secret for secret in secrets if secret}, key=len, reverse=True)
        self._reports: deque[tuple[Report, int]] = deque()
        self._taking = threading.Lock()
        self._starts: dict[tuple[str, str], datetime] = {}
        self._totals: Counter[str] = Counter()
        self._phases = 0
        self._keeps_path_totals = logging.path_totals
        self._unreported: dict[Source, dict[str, RowsSent]] = {}  # summed by path

    def wants(self, name: EventName) -> bool:
        return name in self._wanted

    def wants_context(self, name: EventName) -> bool:
        return name in self._with_context

    def write(self, report: Report) -> None:
        self._reports.append((report, threading.get_native_id() & _LARGEST_INT))

    @property
    def waiting(self) -> int:
        return len(self._reports)

    def take(self) -> Batch:
        """Return the oldest rows that wait. Call it until the batch is empty, which is false."""
        rows: dict[str, list[_Row]] = defaultdict(list)
        with self._taking:
            while self._reports and sum(map(len, rows.values())) < BATCH_ROWS:
                self._add(rows, *self._reports.popleft())
        return Batch({name: to_json(some) for name, some in rows.items() if some})

    def _add(self, rows: dict[str, list[_Row]], report: Report, thread: int) -> None:
        match report:
            case Event():
                number = len(rows["messages"]) + 1
                rows["messages"].append(self._message(number, report))
                rows["events"].append(_event(number, report, thread))
                rows["context"] += [row for item in report.context for row in self._context(number, item)]
            case Finished() if self._profile & levels.EXECUTABLE_STATISTICS:
                rows["statistics"].append(self._statistic(len(rows["statistics"]), report))
                rows["path_totals"] += self._path_totals(report.source)
            case Phase() if self._profile & levels.COMPONENT_PHASES:
                self._phases += 1
                rows["phases"].append(self._phase(self._phases, report))
            case RowsSent() if self._profile & levels.DATA_STATISTICS:
                rows["rows_sent"].append(self._rows_sent(len(rows["rows_sent"]), report))
            case RowsSent() if self._keeps_path_totals:
                if report.time - self._add_to_path(report) >= PATH_TOTALS_INTERVAL:
                    rows["path_totals"] += self._path_totals(report.source)
            case Counters():
                self._totals.update(report.values)
                rows["counters"] = [{"name": name, "value": value} for name, value in self._totals.items()]

    def _time(self, time: datetime) -> str:
        return time.astimezone(self._zone).isoformat()

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text

    def _message(self, number: int, event: Event) -> _Row:
        return {
            "n": number,
            "message_time": self._time(event.time),
            "message_type": _MESSAGE_TYPES[event.name],
            "source_type": _SOURCE_TYPES.get(event.source.kind, _TASK_SOURCE),
            "message": f"{event.source.name}:{self._text(event)}",
        }

    def _text(self, event: Event) -> str:
        run = event.source.id, event.source.execution_path
        if event.name is EventName.PRE_EXECUTE:
            if EventName.POST_EXECUTE in self._wanted:
                self._starts[run] = event.time
            return f"Start, {_clock(event.time.astimezone(self._zone))}."
        if event.name is EventName.POST_EXECUTE:
            elapsed = event.time - self._starts.pop(run, event.time)
            return f"Finished, {_clock(event.time.astimezone(self._zone))}, Elapsed time: {_elapsed(elapsed)}."
        return _PREFIXES.get(event.name, "") + (event.text or _FIXED_TEXTS.get(event.name, ""))

    def _context(self, number: int, item: ContextItem) -> list[_Row]:
        common = {
            "n": number,
            "depth": item.depth,
            "package_path": item.package_path,
            "context_type": _CONTEXT_TYPES.get(item.kind, _TASK_CONTEXT),
            "source_name": item.name,
            "source_id": item.id,
        }
        return [{**common, "name": name, "value": value[:4000]} for name, value in item.values.items()]

    def _statistic(self, number: int, finished: Finished) -> _Row:
        source, value = finished.source, finished.value
        row: _Row = {
            "n": number,
            "package_name": source.package_name,
            "name": source.name,
            "guid": source.id,
            "package_path": source.package_path,
            "execution_path": source.execution_path,
            "start_time": self._time(finished.start),
            "end_time": self._time(finished.end),
            "duration": min((finished.end - finished.start) // timedelta(milliseconds=1), _LARGEST_INT),
            "result": int(finished.result),
        }
        if isinstance(value, int | Decimal | datetime | str) or (isinstance(value, float) and math.isfinite(value)):
            text = self._masked(value) if isinstance(value, str) else value_text(value)
            row |= {"value": text[:4000], "value_type": data_type_of(value).value}
        return row

    def _phase(self, number: int, phase: Phase) -> _Row:
        return {
            "n": number,
            "package_name": phase.source.package_name,
            "task_name": phase.source.name,
            "component": phase.component,
            "phase": phase.phase,
            "start_time": self._time(phase.start),
            "end_time": self._time(phase.end),
            "execution_path": phase.source.execution_path,
        }

    def _add_to_path(self, report: RowsSent) -> datetime:
        """Return the time of the oldest batch of this data flow that is not stored yet."""
        paths = self._unreported.setdefault(report.source, {})
        before = paths.get(report.path_id_string)
        paths[report.path_id_string] = replace(before, rows=before.rows + report.rows) if before else report
        return next(iter(paths.values())).time

    def _path_totals(self, source: Source) -> list[_Row]:
        return [self._rows_sent(0, total) for total in self._unreported.pop(source, {}).values()]

    def _rows_sent(self, number: int, sent: RowsSent) -> _Row:
        return {
            "n": number,
            "package_name": sent.source.package_name,
            "task_name": sent.source.name,
            "path_id": sent.path_id_string,
            "path_name": sent.path_name,
            "source_name": sent.from_component,
            "destination_name": sent.to_component,
            "rows_sent": sent.rows,
            "created_time": self._time(sent.time),
            "execution_path": sent.source.execution_path,
        }


def to_json(rows: object) -> str:
    """NUL and halves of surrogate pairs, which some servers refuse in JSON, become U+FFFD."""
    text = json.dumps(rows, ensure_ascii=False, separators=(",", ":"))
    if "\\u0000" in text:
        text = re.sub(r"\\(u0000|.)", lambda escape: "\0" if escape[1] == "u0000" else escape[0], text)
    return _UNSTORABLE.sub("\ufffd", text)


def _event(number: int, event: Event, thread: int) -> _Row:
    source = event.source
    row: _Row = {
        "n": number,
        "execution_path": source.execution_path,
        "package_name": source.package_name,
        "event_name": event.name.value,
        "source_name": source.name,
        "source_id": source.id,
        "package_path": source.package_path,
        "thread_id": thread,
    }
    if event.subcomponent:
        row["subcomponent"] = event.subcomponent
    if event.code:
        row["code"] = signed(event.code)
    return row


def _clock(time: datetime) -> str:
    return f"{time.hour % 12 or 12}:{time.minute:02}:{time.second:02} {'AM' if time.hour < 12 else 'PM'}"


def _elapsed(elapsed: timedelta) -> str:
    minutes, milliseconds = divmod(max(elapsed // timedelta(milliseconds=1), 0), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
