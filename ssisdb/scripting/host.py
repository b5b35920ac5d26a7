"""The Mono processes of an execution, and the conversations with them."""

import os
import signal
import socket
import struct
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from ssisdb.cancellation import Cancellation
from ssisdb.datatypes.moments import offset_minutes
from ssisdb.errors import SsisError, signed
from ssisdb.runtime.task import TaskContext
from ssisdb.scripting.codec import decode, encode
from ssisdb.scripting.objects import ScriptObject
from ssisdb.scripting.toolchain import HOST, Toolchain

SCRIPT_FAILED = 0x00000001
_START_POLL_SECONDS = 0.1
_EXIT_SECONDS = 5
_LAST_WORDS_BYTES = 1500

Answer = Callable[[str, Sequence[Any]], object]


class Host:
    """One Mono process. Each channel to it has a thread there."""

    def __init__(self, toolchain: Toolchain, now: datetime) -> None:
        self._resources = ExitStack()
        self._lock = threading.Lock()
        self._idle: list[Channel] = []
        self.busy = 0
        self.objects: WeakSet[ScriptObject] = WeakSet()
        self.released: deque[int] = deque()
        folder = Path(self._resources.enter_context(tempfile.TemporaryDirectory()))
        address = str(folder / "socket")
        self._listener = self._resources.enter_context(socket.socket(socket.AF_UNIX))
        self._listener.bind(address)
        self._listener.listen()
        self._listener.settimeout(_START_POLL_SECONDS)
        self._output = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = subprocess.Popen(
            [toolchain.mono, toolchain.folder / HOST, address],
            env={**toolchain.environment(), "TZ": _zone(now, folder)},
            stdin=subprocess.PIPE,
            stdout=self._output,
            stderr=self._output,
            bufsize=0,
            start_new_session=True,
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @contextmanager
    def channel(self) -> Iterator["Channel"]:
        with self._lock:
            channel = self._idle.pop() if self._idle else self._connect()
            self.busy += 1
        try:
            yield channel
        finally:
            with self._lock:
                self.busy -= 1
                if channel.ready:
                    self._idle.append(channel)
                else:
                    channel.close()
                    # Its script may still be running. If others need this process, it ends with the execution.
                    if not self.busy and not self.objects:
                        self._kill()

    def _connect(self) -> "Channel":
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            self._process.stdin.write(b"+")
        while self.alive:
            with suppress(TimeoutError):
                return Channel(self, self._listener.accept()[0])
        raise self.failure()

    def failure(self) -> SsisError:
        """Say why the process no longer answers."""
        try:
            code = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return SsisError("The script's thread ended before the script did.")
        how = f"was ended by {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
        output = os.pread(self._output.fileno(), _LAST_WORDS_BYTES, 0).decode(errors="replace").strip()
        return SsisError(f"The script's process {how}. {output}".strip())

    def _kill(self) -> None:
        # Only the host: a program that a script started may go on, as it does under SSIS.
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self._kill()
        for channel in self._idle:
            channel.close()
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._resources.close()

    def inspect(self, request: str, value: ScriptObject) -> Any:
        with self.channel() as channel:
            return channel.call(request, [value.reference(self)], _no_answer, Cancellation())


class Channel:
    def __init__(self, host: Host, connection: socket.socket) -> None:
        self.host = host
        self.ready = True  # False while a request is open, and for good if it was cut short
        self._socket = connection
        self._socket.settimeout(None)
        self._reader = connection.makefile("rb")

    def call(self, request: str, arguments: Sequence[object], answer: Answer, cancellation: Cancellation) -> Any:
        """Send a request, and answer the script's questions until it is done."""
        released = []
        with suppress(IndexError):
            while True:
                released.append(self.host.released.popleft())
        message = encode([request, arguments, released])
        with cancellation.interrupting(lambda: self._socket.shutdown(socket.SHUT_RDWR)):
            self.ready = False
            while True:
                try:
                    self._socket.sendall(message)
                    name, *values = decode(self._read, self._adopt)
                except (OSError, EOFError):
                    cancellation.check()
                    raise self.host.failure() from None
                if name in ("done", "failed"):
                    break
                try:
                    message = encode([answer(name, values)])
                except SsisError as error:
                    message = encode([str(error), signed(error.code)])
        self.ready = not cancellation.requested
        if name == "failed":
            raise SsisError(f"The script threw {_tidy(values[0])}", SCRIPT_FAILED)
        return values[0]

    def _read(self, count: int) -> bytes:
        data = self._reader.read(count)
        if len(data) < count:
            raise EOFError
        return data

    def _adopt(self, number: int, type_name: str) -> ScriptObject:
        value = ScriptObject(self.host, number, type_name)
        self.host.objects.add(value)
        return value

    def close(self) -> None:
        self._reader.close()
        self._socket.close()


class Hosts:
    """A running script has a process to itself, so that a crash fails it alone.

    The exception is scripts that may use Object variables: they share one process, where the objects live.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._started: list[Host] = []
        self._idle: list[Host] = []
        self._shared: Host | None = None

    @contextmanager
    def channel(self, toolchain: Toolchain, context: TaskContext, *, shares_objects: bool) -> Iterator[Channel]:
        with self._lock:
            host = self._shared if shares_objects else self._idle.pop() if self._idle else None
            if host is None or not host.alive:
                if host is not None and not host.busy:
                    self._started.remove(host)
                    host.close()
                host = Host(toolchain, context.now())
                self._started.append(host)
            if shares_objects:
                self._shared = host
        try:
            with host.channel() as channel:
                yield channel
        finally:
            if not shares_objects:
                with self._lock:
                    self._idle.append(host)

    def close(self) -> None:
        for host in self._started:
            host.close()


_executions: WeakKeyDictionary[ExitStack, Hosts] = WeakKeyDictionary()
_executions_lock = threading.Lock()


def hosts_of(context: TaskContext) -> Hosts:
    with _executions_lock:
        if context.resources not in _executions:
            _executions[context.resources] = Hosts()
            context.resources.callback(_executions[context.resources].close)
        return _executions[context.resources]


def _zone(now: datetime, folder: Path) -> str:
    """Name the execution's time zone. Mono knows only zone files, so a bare offset is written as one."""
    name = getattr(now.tzinfo, "key", None)
    if name and Path("/usr/share/zoneinfo", name).exists():
        return str(name)
    counts = struct.pack(">6i", 0, 0, 0, 1, 1, 4)  # one transition, to one type, with a name of four bytes
    data = struct.pack(">iBiBB", -(2**31), 0, 60 * offset_minutes(now), 0, 0) + b"LMT\0"
    (folder / "zone").write_bytes(b"TZif" + bytes(16) + counts + data)
    return str(folder / "zone")


def _no_answer(name: str, values: Sequence[Any]) -> object:
    raise SsisError("An object cannot use Dts or files after its script has ended.")


def _tidy(exception: str) -> str:
    """Keep the type, the message and the script's own frames."""
    hidden = ("  at Ssisdb.", "  at (wrapper ", "  at System.Reflection.", "  at Microsoft.SqlServer.Dts.")
    lines = (line.partition(" [0x")[0] for line in exception.splitlines() if not line.startswith(hidden))
    return "\n".join(lines)
