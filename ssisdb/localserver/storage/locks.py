"""Locks on databases and on applications' own resources, granted in order of arrival, with deadlock detection."""

import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, field

EXCLUSIVE = "Exclusive"
COMPATIBLE = {
    "IntentShared": {"IntentShared", "Shared", "Update", "IntentExclusive"},
    "Shared": {"IntentShared", "Shared", "Update"},
    "Update": {"IntentShared", "Shared"},
    "IntentExclusive": {"IntentShared", "IntentExclusive"},
    EXCLUSIVE: set(),
}


class Cancelled(Exception):
    """The client sent an attention, or the session was killed."""


class Deadlock(Exception):
    pass


class LockTimeout(Exception):
    pass


@dataclass(eq=False)
class Locker:
    """A session, as the lock table knows it."""

    id: int
    cancelled: threading.Event = field(default_factory=threading.Event)
    priority: int = 0
    wanted: tuple[Hashable, str] | None = None
    victim: bool = False


class Locks:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held: dict[Hashable, list[tuple[Locker, str]]] = {}
        self._waiting: list[Locker] = []

    def acquire(self, locker: Locker, resource: Hashable, mode: str = EXCLUSIVE, seconds: float | None = None) -> bool:
        """Take one more hold on `resource`, and tell whether that meant waiting."""
        with self._changed:
            waits = bool((resource in self._held or self._waiting) and self._blockers(locker, resource, mode))
            if waits:
                self._wait(locker, resource, mode, seconds)
            self._held.setdefault(resource, []).append((locker, mode))
            return waits

    def _wait(self, locker: Locker, resource: Hashable, mode: str, seconds: float | None) -> None:
        deadline = None if seconds is None else time.monotonic() + seconds
        locker.wanted = resource, mode
        self._waiting.append(locker)
        try:
            while self._blockers(locker, resource, mode):
                left = None if deadline is None else deadline - time.monotonic()
                if left is not None and left <= 0:
                    raise LockTimeout
                if locker.cancelled.is_set():
                    raise Cancelled
                cycle = self._cycle([locker])
                if cycle and not any(member.victim for member in cycle):
                    min(cycle, key=lambda member: member.priority).victim = True
                    self._changed.notify_all()
                if locker.victim:
                    raise Deadlock
                self._changed.wait(left)
        finally:
            locker.wanted, locker.victim = None, False
            self._waiting.remove(locker)
            self._changed.notify_all()

    def _blockers(self, locker: Locker, resource: Hashable, mode: str) -> list[Locker]:
        holds = self._held.get(resource, ())
        blockers = [holder for holder, held in holds if holder is not locker and held not in COMPATIBLE[mode]]
        if all(holder is not locker for holder, _ in holds):
            for earlier in self._waiting:
                if earlier is locker:
                    break
                if earlier.wanted and earlier.wanted[0] == resource and earlier.wanted[1] not in COMPATIBLE[mode]:
                    blockers.append(earlier)
        return blockers

    def _cycle(self, path: list[Locker]) -> list[Locker] | None:
        seen = set(path)
        paths = [path]
        while paths:
            path = paths.pop()
            last = path[-1]
            for blocker in self._blockers(last, *last.wanted) if last.wanted else ():
                if blocker is path[0]:
                    return path
                if blocker not in seen:
                    seen.add(blocker)
                    paths.append([*path, blocker])
        return None

    def release(self, locker: Locker, resource: Hashable, mode: str = EXCLUSIVE) -> None:
        with self._changed:
            holds = self._held[resource]
            holds.remove((locker, mode))
            if not holds:
                del self._held[resource]
            if self._waiting:
                self._changed.notify_all()

    def is_free(self, locker: Locker, resource: Hashable, mode: str) -> bool:
        with self._changed:
            return not self._blockers(locker, resource, mode)

    def blocker(self, locker: Locker) -> int:
        """The id of a session that `locker` is waiting for, or 0."""
        with self._changed:
            blockers = self._blockers(locker, *locker.wanted) if locker.wanted else []
            return blockers[0].id if blockers else 0

    def cancel(self, locker: Locker) -> None:
        locker.cancelled.set()
        with self._changed:
            self._changed.notify_all()
