"""A worker process: runs one operation at a time, and ends with its agent."""

import dataclasses
import faulthandler
import importlib
import logging
import os
import pickle
import queue
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

import psutil

from ssisdb.agent.logs import configure_logging
from ssisdb.agent.operations import perform
from ssisdb.agent.protocol import Cancel, Ended, Start
from ssisdb.agent.reporter import Reporter
from ssisdb.cancellation import Cancellation
from ssisdb.catalog.codes import Status
from ssisdb.catalog.work import Batch, Execution, Validation
from ssisdb.errors import SsisError
from ssisdb.runtime.events import Sink
from ssisdb.runtime.tasks.registry import TASKS
from ssisdb.settings import Settings

RETIRE_ABOVE_BYTES = 600 << 20  # Allocators keep what a large flow used; a new process gives it back.

_log = logging.getLogger("ssisdb.worker")


class Worker:
    def __init__(self, orders: BinaryIO, replies: BinaryIO) -> None:
        self._orders = orders
        self._replies = replies
        self._settings: Settings = pickle.load(orders)
        self._starts: queue.SimpleQueue[tuple[Start, Cancellation]] = queue.SimpleQueue()

    def serve(self) -> NoReturn:
        threading.Thread(target=self._listen, daemon=True).start()
        for kind in ("ExecuteSQLTask", "Pipeline"):
            if self._starts.empty():
                importlib.import_module(TASKS[kind].implementation.partition(":")[0])
        while True:
            self._run(*self._starts.get())

    def _listen(self) -> None:
        current, cancellation = 0, Cancellation()
        try:
            while True:
                order = pickle.load(self._orders)
                if isinstance(order, Start):
                    current, cancellation = order.work.id, Cancellation()
                    self._starts.put((order, cancellation))
                elif isinstance(order, Cancel) and order.operation_id == current:
                    # Interrupting a driver may block, and this thread must go on watching the agent.
                    threading.Thread(target=cancellation.request, daemon=True).start()
        finally:
            _die()

    def _send(self, message: Batch | Ended) -> None:
        pickle.dump(message, self._replies)
        self._replies.flush()

    def _run(self, start: Start, cancellation: Cancellation) -> None:
        work = start.work
        if not isinstance(work, Execution | Validation):
            self._send(self._perform(start, Sink(), cancellation))
            return
        reporter = Reporter(work, self._send, cancellation)
        ended = self._perform(start, reporter, cancellation)
        self._send(dataclasses.replace(ended, batch=reporter.finish()))

    def _perform(self, start: Start, sink: Sink, cancellation: Cancellation) -> Ended:
        try:
            ended = perform(start.work, start.ispac, self._settings, sink, cancellation)
        except (SsisError, OSError) as error:
            ended = Ended(Status.FAILED, reason=str(error))
        except Exception as error:
            # Its text may quote a value, so only its type is passed on.
            _log.error("fault", extra={"operation": start.work.id}, exc_info=error)
            reason = f"The worker met a fault of its own ({type(error).__name__}). The agent's log says where."
            return Ended(Status.ENDED_UNEXPECTEDLY, reason=reason, reusable=False)
        return dataclasses.replace(ended, reusable=psutil.Process().memory_info().rss < RETIRE_ABOVE_BYTES)


def _die() -> NoReturn:
    """The agent is gone, so nobody could record what this process and its children went on to do."""
    if sys.platform == "win32":
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    else:
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def main() -> None:
    # Whatever a library prints must not land among the replies.
    orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    configure_logging()
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # Linux then kills a worker rather than the agent.
    with suppress(EOFError, BrokenPipeError):
        Worker(orders, replies).serve()


if __name__ == "__main__":
    main()
