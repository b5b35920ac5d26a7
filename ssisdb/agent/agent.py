"""The agent: claims work while it has free workers, and keeps its lease."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache

from ssisdb.agent.link import Abandoned, Link
from ssisdb.agent.metrics import Metrics
from ssisdb.agent.operation import Operation
from ssisdb.agent.pool import STOP_SECONDS, WorkerPool
from ssisdb.catalog.queue import Queue
from ssisdb.catalog.work import Execution, Work
from ssisdb.errors import SsisError
from ssisdb.jobs.runner import JobRunner
from ssisdb.settings import Settings

BUSY_HEARTBEAT_SECONDS = 0.5  # Stop requests arrive with it.
IDLE_HEARTBEAT_SECONDS = 1.0
FULL_LOOK_SECONDS = 0.25  # With no worker free, how often to look for a child execution or a deployment.
MEMORY_LOOK_SECONDS = 0.25
CLEAN_UP_SECONDS = 3600.0
CACHED_PROJECTS = 16
MOST_OPERATIONS = 1024  # Nested executions take the count beyond `workers`.

_log = logging.getLogger("ssisdb.agent")


class Agent:
    def __init__(self, connection_string: str, settings: Settings, name: str | None = None) -> None:
        self._settings = settings
        self._name = name
        self._queue = Queue(connection_string, lease_seconds=settings.lease_seconds)
        self._jobs = JobRunner(connection_string, settings, self._queue.session_id, lambda: self._accepting)
        self._link = Link()
        self._metrics = Metrics()
        self._changed = threading.Condition()
        self._claiming = threading.Lock()
        self._operations: dict[int, Operation] = {}
        self._accepting = True
        self._last_heartbeat = time.monotonic()
        self._threads = ThreadPoolExecutor(MOST_OPERATIONS, "operation")
        # A catalog that was restored during an outage may use a version number again.
        self._projects = lru_cache(CACHED_PROJECTS)(lambda version, outages: self._queue.project(version))
        self.metrics_port: int | None = None

    def start(self) -> None:
        """Join the catalog and begin to take work. Raises if the catalog cannot be used."""
        settings = self._settings
        if settings.metrics_port is not None:
            self.metrics_port = self._metrics.serve(settings.metrics_host, settings.metrics_port, self._healthy)
        registration = self._queue.register(settings.workers, self._name)
        self._jobs.start()
        self._pool = WorkerPool(settings)
        for service in (self._claim_work, self._keep_lease, self._watch_memory, self._clean_up):
            threading.Thread(target=self._repeat, args=(service,), name=service.__name__, daemon=True).start()
        _log.info("started", extra={"agent": registration.worker_agent_id, "workers": settings.workers})

    def stop(self, impatient: Callable[[], bool] = lambda: False) -> None:
        """Let what runs finish within the grace period, or until `impatient()`; cancel the rest."""
        self._accepting = False
        deadline = time.monotonic() + self._settings.grace_seconds
        _log.info("stopping", extra={"running": len(self._operations)})
        # A claim that is under way must get its work onto the books first.
        if self._claiming.acquire(timeout=STOP_SECONDS):
            self._claiming.release()
        self._jobs.stop(lambda: time.monotonic() < deadline and not impatient())
        while not self._await_idle(0.1) and time.monotonic() < deadline and not impatient():
            pass
        for operation in self._held():
            operation.stop("The agent was shut down, and the execution did not finish within its grace period.")
        self._await_idle(STOP_SECONDS * 3)
        self._link.closed.set()
        self._pool.close()
        farewell = threading.Thread(target=self._leave, daemon=True)
        farewell.start()
        farewell.join(STOP_SECONDS * 2)
        self._threads.shutdown(wait=False)
        _log.info("stopped")

    def _leave(self) -> None:
        with suppress(SsisError):  # The lease runs out by itself.
            self._queue.leave()

    def _await_idle(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._operations, seconds)

    def _held(self) -> list[Operation]:
        with self._changed:
            return list(self._operations.values())

    def _healthy(self) -> bool:
        return time.monotonic() - self._last_heartbeat < self._settings.lease_seconds

    def _repeat(self, service: Callable[[], float]) -> None:
        """Call a service, which returns how long to pause, until the agent exits. No fault ends it."""
        pause = 0.0
        while not self._link.closed.wait(pause):
            try:
                pause = service()
            except Abandoned:
                return
            except SsisError as error:
                _log.error("call refused", extra={"service": service.__name__.strip("_"), "cause": str(error)})
                pause = self._settings.poll_seconds
            except Exception:
                _log.exception("fault", extra={"service": service.__name__.strip("_")})
                pause = self._settings.poll_seconds

    def _free_slots(self) -> int:
        return max(self._settings.workers - len(self._operations), 0) if self._accepting else 0

    def _claim_work(self) -> float:
        with self._claiming:
            slots = self._free_slots()
            # A draining agent still takes what its running packages wait for.
            wanted = self._accepting or self._operations
            claimed = self._link.call(lambda: self._queue.claim(slots)) if wanted else []
            for work in claimed:
                self._begin(work)
        if len(claimed) < slots:
            while self._accepting and not self._link.call(lambda: self._queue.wait(self._settings.poll_seconds)):
                pass
        else:
            with self._changed:
                self._changed.wait_for(self._free_slots, FULL_LOOK_SECONDS)
        return 0

    def _begin(self, work: Work) -> None:
        operation = Operation(work, self._queue, self._link)
        with self._changed:
            self._operations[work.id] = operation
            self._metrics.running.set(len(self._operations))
        self._threads.submit(self._see_through, operation)

    def _see_through(self, operation: Operation) -> None:
        work, began = operation.work, time.monotonic()
        package = f"/{work.package_name}" if isinstance(work, Execution) else ""
        about = {"operation": work.id, "target": f"{work.folder_name}/{work.project_name}{package}"}
        _log.info(f"{type(work).__name__.lower()} started", extra=about)
        try:
            status = operation.run(self._pool, lambda version: self._projects(version, self._link.outages))
            seconds = time.monotonic() - began
            if isinstance(work, Execution):
                self._metrics.outcomes.labels(status.name.lower()).inc()
                self._metrics.durations.observe(seconds)
            ending = {"status": status.label, "seconds": round(seconds, 3)}
            _log.info(f"{type(work).__name__.lower()} ended", extra=about | ending)
        except Abandoned:
            _log.error("outcome not stored", extra=about)
        except Exception:
            _log.exception("fault", extra=about)
        finally:
            with self._changed:
                del self._operations[work.id]
                self._metrics.running.set(len(self._operations))
                self._changed.notify_all()

    def _keep_lease(self) -> float:
        held = self._held()
        ids = [operation.work.id for operation in held]
        beat = self._link.call(lambda: self._queue.heartbeat(ids, accepting=self._accepting))
        self._last_heartbeat = time.monotonic()
        self._metrics.queue_depth.set(beat.queue_depth)
        self._metrics.queue_age.set(beat.queue_age_seconds)
        if beat.expired:
            _log.warning("ended the runs of a silent agent", extra={"runs": beat.expired})
        for operation in self._held():
            if operation.work.id in beat.stop | beat.lost:
                operation.stop()
        return min(BUSY_HEARTBEAT_SECONDS if held else IDLE_HEARTBEAT_SECONDS, self._settings.lease_seconds / 4)

    def _watch_memory(self) -> float:
        limit = self._settings.worker_memory_mb
        if limit is None:
            return threading.TIMEOUT_MAX
        for operation in self._held():
            operation.limit_memory(limit)
        return MEMORY_LOOK_SECONDS

    def _clean_up(self) -> float:
        more = self._link.call(self._queue.clean_up)
        return 0.05 if more else CLEAN_UP_SECONDS
