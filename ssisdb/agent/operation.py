"""One claimed operation, from handing it to a worker to storing its final status."""

import logging
import threading
from collections.abc import Callable

from ssisdb.agent.link import Abandoned, Link
from ssisdb.agent.outbox import Outbox
from ssisdb.agent.pool import WorkerPool, WorkerProcess
from ssisdb.agent.protocol import Ended, Start
from ssisdb.catalog.codes import Status
from ssisdb.catalog.queue import Queue
from ssisdb.catalog.work import Batch, Execution, Validation, Work
from ssisdb.errors import SsisError

RETRY_SECONDS = 2.0

_log = logging.getLogger("ssisdb.agent")


class Operation:
    def __init__(self, work: Work, queue: Queue, link: Link) -> None:
        self.work = work
        self._queue = queue
        self._link = link
        self._lock = threading.Lock()
        self._worker: WorkerProcess | None = None
        self._stopping = False
        self._stop_reason: str | None = None
        self._written = 0
        self._process_id: int | None = None

    def run(self, pool: WorkerPool, project: Callable[[int], bytes]) -> Status:
        outbox = Outbox()
        try:
            work = self.work
            ispac = self._link.call(lambda: project(work.version)) if isinstance(work, Execution | Validation) else b""
            with self._lock:
                if self._stopping:
                    outbox.put(Ended(Status.CANCELED))
                else:
                    self._worker = pool.start(Start(work, ispac), outbox)
                    self._process_id = self._worker.pid
        except (SsisError, OSError) as error:
            outbox.put(Ended(Status.FAILED, reason=f"The operation could not be started: {error}"))
        while isinstance(message := outbox.get(), Batch):
            self._write(message)
        with self._lock:
            worker, self._worker = self._worker, None
        try:
            return self._end(message)
        finally:
            if worker:
                pool.release(worker, reusable=message.reusable)

    def stop(self, reason: str | None = None) -> None:
        with self._lock:
            if not self._stopping:
                self._stopping, self._stop_reason = True, reason
                if self._worker:
                    self._worker.stop(self.work.id)

    def limit_memory(self, megabytes: int) -> None:
        worker = self._worker
        if worker and worker.memory_bytes() > megabytes << 20:
            reason = f"The worker was ended because it used more than worker_memory_mb, {megabytes} MB."
            worker.kill(Ended(Status.ENDED_UNEXPECTEDLY, reason=reason), self.work.id)

    def _end(self, ended: Ended) -> Status:
        status, reason = ended.status, ended.reason
        try:
            if described := ended.described:
                self._link.call(lambda: self._queue.finish_deployment(self.work.id, described))
                return status
            if (passed := ended.passed) is not None:
                status = self._link.call(lambda: self._queue.record_validation(self.work.id, passed))
        except SsisError as error:
            status, reason = Status.FAILED, str(error)
        self._write(ended.batch, status, self._stop_reason if status is Status.CANCELED else reason)
        return status

    def _write(self, batch: Batch, status: Status | None = None, reason: str | None = None) -> None:
        self._written += 1
        process_id = self._process_id if self._written == 1 else None

        def attempt() -> bool:
            return self._queue.write(self.work.id, self._written, batch, status, reason=reason, process_id=process_id)

        refusals = 0
        while True:
            try:
                if not self._link.call(attempt):
                    self.stop()
                return
            except SsisError as error:
                refusals += 1
                _log.error("write refused", extra={"operation": self.work.id, "cause": str(error)})
                if refusals >= 3:
                    # Rows that the server will never take must not keep the status from it.
                    batch = Batch()
                if self._link.closed.wait(RETRY_SECONDS):
                    raise Abandoned from error
