"""Shows a running package on the console: a line for each executable that ends, and what runs now."""

import re
import threading
import time
from collections import Counter
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ssisdb.cli.terminal import printable
from ssisdb.dtsx.model import Result
from ssisdb.errors import counted
from ssisdb.runtime.events import Event, EventName, Finished, Report, RowsSent, Sink

SHOWN_ITERATIONS = 3  # Later ones appear only if they fail.

_ITERATION = re.compile(r"\[(\d+)\]")
_MARKS = {
    Result.SUCCESS: ("ok", "green"),
    Result.COMPLETION: ("done", "green"),
    Result.FAILURE: ("failed", "red"),
    Result.CANCELED: ("stopped", "yellow"),
}
_STYLES = {
    EventName.ERROR: ("error", "red"),
    EventName.WARNING: ("warning", "yellow"),
    EventName.INFORMATION: ("info", "dim"),
}
_ROWS_WRITTEN = re.compile(r'"(.*)" wrote (\d+) rows\.')
_PIPELINE = "SSIS.Pipeline"


class Progress(Sink):
    """A sink for a direct run. A run through the catalog calls `started`, `message` and `ended` from its rows."""

    def __init__(self) -> None:
        self._console = Console(highlight=False, soft_wrap=True)
        self._lock = threading.Lock()
        self._running: dict[str, Counter[str]] = {}  # rows so far, by execution path and data flow path
        self._counts: Counter[str] = Counter()
        self._began = time.monotonic()
        self._live = Live(console=self._console, get_renderable=self._now, transient=True)

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def wants(self, name: EventName) -> bool:
        return name in _STYLES or name is EventName.PRE_EXECUTE

    def write(self, report: Report) -> None:
        path = report.source.execution_path
        if isinstance(report, Finished):
            self.ended(path, report.result, (report.end - report.start).total_seconds())
        elif isinstance(report, RowsSent):
            with self._lock:
                self._running.setdefault(path, Counter())[report.to_component] += report.rows
        elif isinstance(report, Event) and report.name is EventName.PRE_EXECUTE:
            self.started(path)
        elif isinstance(report, Event):
            self.message(report.name, path, report.text, report.subcomponent)

    def started(self, path: str) -> None:
        with self._lock:
            self._running[path] = Counter()

    def message(self, name: EventName, path: str, text: str, subcomponent: str) -> None:
        written = _ROWS_WRITTEN.search(text) if subcomponent == _PIPELINE else None
        with self._lock:
            self._counts[name] += 1
            self._counts["rows"] += int(written[2]) if written else 0
        if name is EventName.INFORMATION and (_is_late(path) or (subcomponent == _PIPELINE and not written)):
            return
        self._line(*_STYLES[name], f"{path}: {text}")

    def ended(self, path: str, result: Result, seconds: float) -> None:
        with self._lock:
            self._running.pop(path, None)
        if result is Result.FAILURE or not _is_late(path):
            self._line(*_MARKS[result], f"{path}  {seconds:.2f} s")

    def summary(self, what: str, outcome: str, succeeded: bool) -> None:
        counts = self._counts
        figures = [
            (counts["rows"], "row", " written"),
            (counts[EventName.ERROR], "error", ""),
            (counts[EventName.WARNING], "warning", ""),
        ]
        details = "".join(f", {counted(n, noun)}{tail}" for n, noun, tail in figures if n)
        verdict = (outcome, "bold green" if succeeded else "bold red")
        self._console.print(Text.assemble(f"{what} ", verdict, f" in {time.monotonic() - self._began:.2f} s{details}."))

    def _line(self, word: str, style: str, text: str) -> None:
        self._console.print(Text.assemble((f"{word:<8}", style), printable(text).replace("\n", "\n" + " " * 8)))

    def _now(self) -> Text:
        with self._lock:
            running = {path: dict(rows) for path, rows in self._running.items()}
        lines = []
        for path, rows in running.items():
            if not any(other.startswith((f"{path}\\", f"{path}[")) for other in running):
                lines.append(f"running {path}" + "".join(f"  {name}: {count:,}" for name, count in rows.items()))
        return Text(printable("\n".join(lines)), "cyan", overflow="ellipsis", no_wrap=True)


def _is_late(path: str) -> bool:
    return any(int(number) > SHOWN_ITERATIONS for number in _ITERATION.findall(path))
