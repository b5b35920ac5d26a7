"""Repeats a call to the catalog until it gets through."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

from ssisdb.catalog.connection import Unreachable

FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 1.0

_log = logging.getLogger("ssisdb.agent")
_T = TypeVar("_T")


class Abandoned(Exception):
    """The agent is exiting, and waits for the catalog no longer."""


class Link:
    def __init__(self) -> None:
        self.closed = threading.Event()
        self.outages = 0
        self._up = True

    def call(self, attempt: Callable[[], _T]) -> _T:
        pause = FIRST_PAUSE_SECONDS
        while True:
            try:
                result = attempt()
            except Unreachable as error:
                if self.closed.is_set():
                    raise Abandoned from error
                if self._up:
                    self._up = False
                    self.outages += 1
                    _log.warning("catalog unreachable", extra={"cause": str(error)})
                self.closed.wait(pause)
                pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
            else:
                if not self._up:
                    self._up = True
                    _log.info("catalog reached")
                return result
