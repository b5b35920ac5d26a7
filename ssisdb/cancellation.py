"""Carries a request to stop to whatever an execution is waiting on."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ssisdb.errors import Canceled


class Cancellation:
    def __init__(self) -> None:
        self._requested = threading.Event()
        self._lock = threading.RLock()
        self._interrupts: list[Callable[[], object]] = []

    @property
    def requested(self) -> bool:
        return self._requested.is_set()

    def request(self) -> None:
        # Under the lock, so that no block ends and frees what its interrupt is still using, such as an ODBC handle.
        with self._lock:
            self._requested.set()
            for interrupt in list(self._interrupts):
                # What it interrupts may have just ended; the others must still be reached.
                with suppress(Exception):
                    interrupt()

    def check(self) -> None:
        if self._requested.is_set():
            raise Canceled

    def sleep(self, seconds: float) -> None:
        if self._requested.wait(seconds):
            raise Canceled

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Have `interrupt` called, from another thread, if a stop is requested during the block."""
        with self._lock:
            self.check()
            self._interrupts.append(interrupt)
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)
