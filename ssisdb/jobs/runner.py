"""The part of an agent that fires schedules and runs job steps. All that it knows of a job is in the catalog."""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from typing import TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

from ssisdb.cancellation import Cancellation
from ssisdb.catalog.codes import Status
from ssisdb.catalog.connection import CatalogError, Unreachable
from ssisdb.connections.paths import PathMap
from ssisdb.errors import Canceled, SsisError
from ssisdb.jobs import ssis_step
from ssisdb.jobs.command import parse_step
from ssisdb.jobs.plan import advance
from ssisdb.jobs.queue import JobQueue, Poll, Turn
from ssisdb.jobs.records import Outcome
from ssisdb.jobs.step import Step, StepResult
from ssisdb.jobs.tsql_step import run_tsql_step
from ssisdb.settings import Settings

SHORTEST_POLL_SECONDS = 0.04
RETRY_SECONDS = 0.5
STOP_SECONDS = 5.0
MOST_STEPS = 1024

_log = logging.getLogger("ssisdb.jobs")
_T = TypeVar("_T")


class JobRunner:
    def __init__(
        self, connection_string: str, settings: Settings, session_id: UUID, accepting: Callable[[], bool]
    ) -> None:
        """`session_id` is the agent's, whose lease covers the steps that it runs."""
        self._settings = settings
        self._accepting = accepting
        self._queue = JobQueue(connection_string, session_id)
        self._threads = ThreadPoolExecutor(MOST_STEPS, "job-step")
        self._turns: dict[Turn, Cancellation] = {}
        self._changed = threading.Condition()
        self._polling = threading.Lock()
        self._wake = threading.Event()
        self._closed = threading.Event()
        self._last_turn = -math.inf
        self._offset_minutes: int | None = None

    def start(self) -> None:
        self._join()
        threading.Thread(target=self._keep_polling, name="jobs", daemon=True).start()

    def stop(self, patient: Callable[[], bool]) -> None:
        """Call once `accepting()` is false. Lets running steps finish while `patient()`, and cancels the rest."""
        # A poll that is under way must get its turns onto the books first.
        if self._polling.acquire(timeout=STOP_SECONDS):
            self._polling.release()
        while not self._await_idle(0.1) and patient():
            pass
        for cancellation in self._held().values():
            cancellation.request()
        self._await_idle(STOP_SECONDS)
        self._closed.set()
        self._wake.set()
        self._threads.shutdown(wait=False)

    def _join(self) -> None:
        offset_minutes = self._own_offset()
        self._queue.join(self._settings.timezone, offset_minutes)
        self._offset_minutes = offset_minutes

    def _own_offset(self) -> int | None:
        offset = datetime.now(ZoneInfo(self._settings.timezone)).utcoffset() if self._settings.timezone else None
        return None if offset is None else offset // timedelta(minutes=1)

    def _await_idle(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._turns, seconds)

    def _held(self) -> dict[Turn, Cancellation]:
        with self._changed:
            return dict(self._turns)

    def _keep_polling(self) -> None:
        while not self._closed.is_set():
            self._wake.clear()
            try:
                pause = self._poll()
            except Unreachable:
                pause = RETRY_SECONDS  # The agent logs the outage.
            except SsisError as error:
                _log.error("call refused", extra={"service": "jobs", "cause": str(error)})
                pause = self._settings.poll_seconds
            except Exception:
                _log.exception("fault", extra={"service": "jobs"})
                pause = self._settings.poll_seconds
            self._wake.wait(pause)

    def _poll(self) -> float:
        if self._own_offset() != self._offset_minutes:
            self._join()
        with self._polling:
            poll = self._queue.poll(self._accepting())
            answered = time.monotonic()
            self._take_turns(poll)
        fired = False
        for plan in poll.plans:
            now = poll.now + timedelta(seconds=time.monotonic() - answered)
            moved = advance(plan, now, poll.zone_name)
            self._queue.advance(plan, poll.zone_name, moved)
            fired = fired or moved.fires is not None
        if fired:
            return 0
        # Occurrences are whole seconds, so the next look comes just after the server's next one.
        next_second = 1.01 - (poll.now.microsecond / 1e6 + time.monotonic() - answered) % 1
        # Sooner after a step has begun or ended: a quick package is concluded quickly, and a long one costs little.
        return min(next_second, SHORTEST_POLL_SECONDS + (answered - self._last_turn) / 10)

    def _take_turns(self, poll: Poll) -> None:
        for turn, cancellation in self._held().items():
            # The poll reads what is not committed too, so a loss is confirmed before it ends a step.
            if poll.turns.get(turn) or (turn not in poll.turns and self._queue.read_step(turn) is None):
                cancellation.request()
        for turn in poll.turns.keys() - self._held().keys():
            with self._changed:
                self._turns[turn] = cancellation = Cancellation()
                self._last_turn = time.monotonic()
            if poll.turns[turn]:
                cancellation.request()
            self._threads.submit(self._see_through, turn, cancellation)

    def _see_through(self, turn: Turn, cancellation: Cancellation) -> None:
        """A turn leaves the books only once the catalog has ended it, so it cannot be run a second time."""
        try:
            step = self._insist(lambda: self._queue.read_step(turn))
            result = step and self._attempt(turn, step, cancellation)
            if step and result:
                self._insist(lambda: self._queue.end_turn(turn, result))
                about = {"job": step.job_name, "step": step.step_name, "outcome": result.outcome.label}
                _log.log(
                    logging.WARNING if result.outcome is Outcome.FAILED else logging.INFO, "step ended", extra=about
                )
        except Canceled:
            _log.error("outcome not stored", extra={"job": turn.job_id})
            return
        except Exception:
            _log.exception("fault", extra={"job": turn.job_id})
            return
        with self._changed:
            del self._turns[turn]
            self._last_turn = time.monotonic()
            self._changed.notify_all()
        self._wake.set()

    def _attempt(self, turn: Turn, step: Step, cancellation: Cancellation) -> StepResult | None:
        """None means that the turn has ended without an outcome."""
        try:
            if step.execution_id is not None:
                return self._conclude(turn, step)
            _log.info("step started", extra={"job": step.job_name, "step": step.step_name})
            if step.subsystem == "TSQL":
                return run_tsql_step(step, self._settings, cancellation)
            return self._start_package(turn, step)
        except SsisError as error:
            return StepResult(Outcome.FAILED, f"The step failed. {error}")
        except Canceled:
            raise
        except Exception as error:
            _log.exception("fault", extra={"job": step.job_name})
            return StepResult(Outcome.FAILED, f"The step failed by a fault of ssisdb ({type(error).__name__}).")

    def _start_package(self, turn: Turn, step: Step) -> StepResult | None:
        run = parse_step(step.expanded(step.command))
        waits = run.synchronized is not False
        with step.output_file(PathMap(self._settings.paths)):
            pass  # If it cannot be written, the package must not have run.
        execution_id = self._insist(lambda: self._queue.start_execution(turn, run, hand_back=waits), Unreachable)
        if execution_id is None:
            return StepResult(Outcome.CANCELED, "The step was stopped before it started its package.")
        return None if waits else ssis_step.started(execution_id)

    def _conclude(self, turn: Turn, step: Step | None) -> StepResult | None:
        # The end that the poll saw may have been rolled back since.
        while step and step.execution_status and not Status(step.execution_status).ended:
            self._pause()
            step = self._insist(lambda: self._queue.read_step(turn))
        return ssis_step.concluded(step, PathMap(self._settings.paths)) if step else None

    def _insist(self, call: Callable[[], _T], despite: type[CatalogError] = CatalogError) -> _T:
        """Repeat a call until it gets through, or the agent exits."""
        while True:
            try:
                return call()
            except despite as error:
                if not isinstance(error, Unreachable):
                    _log.error("call refused", extra={"service": "jobs", "cause": str(error)})
                    self._pause(self._settings.poll_seconds)
                self._pause()

    def _pause(self, seconds: float = RETRY_SECONDS) -> None:
        if self._closed.wait(seconds):
            raise Canceled
