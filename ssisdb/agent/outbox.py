"""What a worker has reported and the catalog has yet to store."""

import pickle
import tempfile
import threading
import time

from ssisdb.agent.protocol import Ended
from ssisdb.catalog.work import Batch

IN_MEMORY_BYTES = 4 << 20
STALLED_SECONDS = 2.0  # A write that takes longer is an outage, which no package waits for.


class Outbox:
    """A queue that overflows to disk, so that an absent catalog neither holds a package up nor fills memory."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._changed = threading.Condition()
        self._read = self._written = 0
        self._ended: Ended | None = None
        self._taken_at = time.monotonic()

    def put(self, message: Batch | Ended) -> None:
        with self._changed:
            if isinstance(message, Ended):
                self._ended = message
            else:
                self._file.seek(self._written)
                pickle.dump(message, self._file)
                self._written = self._file.tell()
            self._changed.notify_all()

    def keep_pace(self) -> None:
        """Wait while the catalog works off what is here. A backlog would hide recent messages, and delay a stop."""
        with self._changed:
            while self._read < self._written and (left := self._taken_at + STALLED_SECONDS - time.monotonic()) > 0:
                self._changed.wait(left)

    def get(self) -> Batch | Ended:
        with self._changed:
            self._changed.wait_for(lambda: self._read < self._written or self._ended)
            if self._read == self._written:
                assert self._ended
                self._file.close()
                return self._ended
            self._file.seek(self._read)
            batch: Batch = pickle.load(self._file)
            self._read = self._file.tell()
            if self._read == self._written:
                self._read = self._written = 0
            self._taken_at = time.monotonic()
            self._changed.notify_all()
            return batch
