"""The agent's side of its worker processes: starting, reusing and killing them."""

import dataclasses
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

from ssisdb.agent.outbox import Outbox
from ssisdb.agent.protocol import Cancel, Ended, Start
from ssisdb.catalog.codes import Status
from ssisdb.runtime.environment import package_environment
from ssisdb.settings import Settings

# How long a package has to stop by itself. With the heartbeat's delay, a stop then takes under 3 seconds.
STOP_SECONDS = 1.5


class WorkerProcess:
    def __init__(self, settings: Settings) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ssisdb.agent.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=package_environment(),
            start_new_session=True,  # Its children share its group; Ctrl-C reaches neither.
        )
        self.pid = self._process.pid
        self.alive = True
        self._lock = threading.Lock()
        self._sending = threading.Lock()
        self._current: tuple[int, Outbox] | None = None
        self._killed_as: Ended | None = None
        self._send(dataclasses.replace(settings, server=None, data=settings.data.absolute()))
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def start(self, order: Start, outbox: Outbox) -> bool:
        """False if the process had died while idle, and so got nothing."""
        with self._lock:
            if not self.alive or self._killed_as:
                return False
            self._current = (order.work.id, outbox)
        self._send(order)
        return True

    def stop(self, operation_id: int) -> None:
        timer = threading.Timer(STOP_SECONDS, self.kill, (Ended(Status.CANCELED), operation_id))
        timer.daemon = True
        timer.start()
        threading.Thread(target=self._send, args=(Cancel(operation_id),), daemon=True).start()

    def kill(self, outcome: Ended, operation_id: int | None = None) -> None:
        """End the process and its children; given an operation, only if that is still what it runs."""
        with self._lock:
            if self.alive and (operation_id is None or (self._current and self._current[0] == operation_id)):
                self._killed_as = self._killed_as or outcome
                self._kill_group()

    def close(self) -> None:
        self.kill(Ended(Status.ENDED_UNEXPECTEDLY, reason="The agent shut down."))
        self._reader.join()

    def memory_bytes(self) -> int:
        try:
            process = psutil.Process(self.pid)
            return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
        except psutil.Error:
            return 0

    def _kill_group(self) -> None:
        with suppress(OSError, psutil.Error):
            if sys.platform == "win32":
                for member in (*psutil.Process(self.pid).children(recursive=True), psutil.Process(self.pid)):
                    member.kill()
            else:
                os.killpg(self.pid, signal.SIGKILL)

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with self._sending, suppress(OSError, ValueError):  # The reader reports a dead worker.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _read(self) -> None:
        assert self._process.stdout and self._process.stdin
        try:
            while True:
                message = pickle.load(self._process.stdout)
                with self._lock:
                    assert self._current
                    outbox = self._current[1]
                    outbox.put(message)
                    if isinstance(message, Ended):
                        self._current = None
                        continue
                outbox.keep_pace()
        except (EOFError, pickle.UnpicklingError):
            pass
        except OSError as error:
            self.kill(Ended(Status.ENDED_UNEXPECTEDLY, reason=f"The agent could not keep the messages: {error}."))
        finally:
            with self._lock:
                self.alive = False
                self._kill_group()  # Before the wait, while the group's id cannot be another's.
                code = self._process.wait()
                if self._current:
                    self._current[1].put(dataclasses.replace(self._killed_as or _death(self.pid, code), reusable=False))
            self._process.stdout.close()
            with self._sending, suppress(OSError):
                self._process.stdin.close()


def _death(pid: int, code: int) -> Ended:
    how = f"was ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
    hint = " The system does that when memory runs out." if code == -9 else ""
    return Ended(Status.ENDED_UNEXPECTEDLY, reason=f"The worker process {pid} {how}.{hint}")


class WorkerPool:
    """Keeps `settings.workers` processes warm, and starts more when asked for more."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._idle = [WorkerProcess(settings) for _ in range(settings.workers)]
        self._busy: set[WorkerProcess] = set()
        self._closed = False

    def start(self, order: Start, outbox: Outbox) -> WorkerProcess:
        while True:
            with self._lock:
                if self._closed:
                    raise OSError("the agent is shutting down")
                worker = self._idle.pop() if self._idle else WorkerProcess(self._settings)
                self._busy.add(worker)
            if worker.start(order, outbox):
                return worker
            self.release(worker, reusable=False)

    def release(self, worker: WorkerProcess, *, reusable: bool) -> None:
        with self._lock:
            self._busy.discard(worker)
            if len(self._idle) + len(self._busy) < self._settings.workers and not self._closed:
                if reusable:
                    self._idle.append(worker)
                    return
                with suppress(OSError):  # The next start tries again, and reports it.
                    self._idle.insert(0, WorkerProcess(self._settings))
        worker.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers = [*self._idle, *self._busy]
            self._idle.clear()
        for worker in workers:
            worker.close()
