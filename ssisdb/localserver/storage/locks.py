"""Locks on databases and on applications' own resources, granted in order of arrival, with deadlock detection."""

import threading
from collections.abc import Hashable, Iterator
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
    holds: int = 0
    wanted: "tuple[_Resource, str] | None" = None
    victim: bool = False
    woken: threading.Event = field(default_factory=threading.Event)


class _Resource:
    __slots__ = ("holds", "queue")

    def __init__(self) -> None:
        self.holds: list[tuple[Locker, str]] = []
        self.queue: list[Locker] = []

    def blockers(self, locker: Locker, mode: str) -> Iterator[Locker]:
        """Those who hold it in another's way, then those who asked first. A holder does not queue."""
        allowed, is_holder = COMPATIBLE[mode], False
        for holder, held in self.holds:
            if holder is locker:
                is_holder = True
            elif held not in allowed:
                yield holder
        for earlier in () if is_holder else self.queue:
            if earlier is locker:
                return
            if earlier.wanted and earlier.wanted[1] not in allowed:
                yield earlier

    def give(self, locker: Locker, mode: str) -> None:
        self.holds.append((locker, mode))
        locker.holds += 1

    def serve_queue(self) -> None:
        """Hand the lock over, so that only those who get it wake up."""
        for locker in list(self.queue):
            assert locker.wanted
            mode = locker.wanted[1]
            if not locker.victim and not any(self.blockers(locker, mode)):
                self.queue.remove(locker)
                self.give(locker, mode)
                locker.wanted = None
                locker.woken.set()
                if mode == EXCLUSIVE:
                    return


class Locks:
    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._resources: dict[Hashable, _Resource] = {}

    def acquire(self, locker: Locker, key: Hashable, mode: str = EXCLUSIVE, seconds: float | None = None) -> bool:
        """Take one more hold on `key`, and tell whether that meant waiting."""
        with self._mutex:
            resource = self._resources.get(key)
            if resource is None or not any(resource.blockers(locker, mode)):
                (resource or self._resources.setdefault(key, _Resource())).give(locker, mode)
                return False
            if seconds == 0:
                raise LockTimeout
            if locker.cancelled.is_set():
                raise Cancelled
            locker.woken.clear()
            locker.wanted = resource, mode
            resource.queue.append(locker)
            # Only a new wait can close a cycle, and only if somebody can be waiting for this session.
            while locker.holds and not locker.victim and (cycle := _cycle(locker)):
                victim = min(cycle, key=lambda member: member.priority)
                victim.victim = True
                victim.woken.set()
        locker.woken.wait(seconds)
        with self._mutex:
            if locker.wanted is None:
                return True
            failure = Deadlock if locker.victim else Cancelled if locker.woken.is_set() else LockTimeout
            locker.wanted, locker.victim = None, False
            resource.queue.remove(locker)
            self._pass_on(key, resource)
        raise failure

    def release(self, locker: Locker, key: Hashable, mode: str = EXCLUSIVE) -> None:
        with self._mutex:
            resource = self._resources[key]
            resource.holds.remove((locker, mode))
            locker.holds -= 1
            self._pass_on(key, resource)

    def _pass_on(self, key: Hashable, resource: _Resource) -> None:
        if resource.queue:
            resource.serve_queue()
        elif not resource.holds:
            del self._resources[key]

    def is_free(self, locker: Locker, key: Hashable, mode: str) -> bool:
        with self._mutex:
            return key not in self._resources or not any(self._resources[key].blockers(locker, mode))

    def blocker(self, locker: Locker) -> int:
        """The id of a session that `locker` is waiting for, or 0."""
        with self._mutex:
            return next((each.id for each in _awaited(locker)), 0)

    def cancel(self, locker: Locker) -> None:
        with self._mutex:
            locker.cancelled.set()
            locker.woken.set()


def _awaited(locker: Locker) -> Iterator[Locker]:
    """A victim is about to give up, so it waits for nobody."""
    if locker.wanted and not locker.victim:
        resource, mode = locker.wanted
        yield from resource.blockers(locker, mode)


def _cycle(start: Locker) -> list[Locker] | None:
    seen, paths = {start}, [[start]]
    while paths:
        path = paths.pop()
        for blocker in _awaited(path[-1]):
            if blocker is start:
                return path
            if blocker not in seen:
                seen.add(blocker)
                paths.append([*path, blocker])
    return None
