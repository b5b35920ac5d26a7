"""A worker's sink, which sends a running package's rows to the agent in batches."""

import threading
from collections.abc import Callable

from ssisdb.cancellation import Cancellation
from ssisdb.catalog.reports import CatalogSink
from ssisdb.catalog.work import Batch, Execution, Validation
from ssisdb.runtime.events import Report

FLUSH_SECONDS = 0.15
MOST_WAITING = 500  # reports, which is about one batch


class Reporter(CatalogSink):
    def __init__(self, work: Execution | Validation, send: Callable[[Batch], None], cancellation: Cancellation) -> None:
        super().__init__(work.logging, work.offset, work.secrets)
        self._send = send
        self._cancellation = cancellation
        self._sending = threading.Lock()
        self._done = threading.Event()
        self._flusher = threading.Thread(target=self._flush_regularly, daemon=True)
        self._flusher.start()

    def write(self, report: Report) -> None:
        super().write(report)
        # A package that reports faster than the catalog stores is held up here, unless it is trying to stop.
        if self.waiting >= MOST_WAITING and not self._cancellation.requested:
            self._flush()

    def finish(self) -> Batch:
        """Send all but the last batch, which goes with the status."""
        self._done.set()
        self._flusher.join()
        batch = self.take()
        while self.waiting:
            self._send(batch)
            batch = self.take()
        return batch

    def _flush_regularly(self) -> None:
        first = True
        while not self._done.wait(FLUSH_SECONDS):
            self._flush(even_if_empty=first)  # The first write tells the catalog the process id.
            first = False

    def _flush(self, *, even_if_empty: bool = False) -> None:
        with self._sending:
            if (batch := self.take()) or even_if_empty:
                self._send(batch)
