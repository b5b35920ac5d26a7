"""An execution's executables as bars on one time axis."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ssisdb.catalog.named_queries import Record

_OUTCOMES = ("succeeded", "failed", "completed", "canceled")


@dataclass(frozen=True)
class Bar:
    path: str
    name: str
    depth: int
    outcome: str
    seconds: float
    left: float  # percent of the axis
    width: float


def timeline(finished: Sequence[Record], running: Sequence[Record], now: datetime) -> list[Bar]:
    """Each container is followed by what ran in it, in the order of starting."""
    runs = [(row.execution_path, row.start_time, row.end_time, _OUTCOMES[row.execution_result]) for row in finished]
    runs += [(row.execution_path, row.start_time, now, "running") for row in running]
    if not runs:
        return []
    first, last = min(run[1] for run in runs), max(run[2] for run in runs)
    percent = 100 / max((last - first).total_seconds(), 0.001)
    starts = defaultdict(list)
    for path, start, _, _ in runs:
        starts[path].append(start)

    def place(path: str, start: datetime) -> list[tuple[datetime, str]]:
        above = (path[: mark.start()] for mark in re.finditer(r"[\\\[.]", path))
        # An event handler runs many times under one path.
        began = ((max((time for time in starts.get(name, ()) if time <= start), default=None), name) for name in above)
        return [*((time, container) for time, container in began if time), (start, path)]

    bars = []
    for path, start, end, outcome in sorted(runs, key=lambda run: place(run[0], run[1])):
        *containers, _ = place(path, start)
        name = path.removeprefix(containers[-1][1] if containers else "").lstrip("\\.").replace("]\\", "] ")
        seconds, left = (end - start).total_seconds(), (start - first).total_seconds() * percent
        bars.append(Bar(path, name, len(containers), outcome, seconds, min(left, 99.6), max(seconds * percent, 0.4)))
    return bars
