"""Cuts requests into TDS packets, and joins the packets of a response."""

import struct
import time
from collections.abc import Callable, Iterable
from typing import Any

from ssisdb.connections.tls import HEADER, Transport

BATCH, RPC, ATTENTION, BULK = 1, 3, 6, 7
_LAST, _RESET = 1, 8
TICK_SECONDS = 0.1  # how soon a wait notices a request to stop
_ACKNOWLEDGE_SECONDS = 10
_SEND_BYTES = 1 << 17
_DONE_BYTES, _DONE, _DONE_ATTENTION = 13, 0xFD, 0x20


class Reader:
    """Reads TDS's primitive values from bytes."""

    def __init__(self, data: bytes = b"") -> None:
        self.data = data
        self.position = 0

    def fill(self, size: int) -> None:
        """Have at least `size` bytes unread."""
        raise ConnectionError("The server's answer ends too soon")

    def take(self, size: int) -> bytes:
        if self.position + size > len(self.data):
            self.fill(size)
        start = self.position
        self.position = start + size
        return self.data[start : start + size]

    def byte(self) -> int:
        if self.position >= len(self.data):
            self.fill(1)
        self.position += 1
        return self.data[self.position - 1]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def unpack(self, layout: struct.Struct) -> tuple[Any, ...]:
        return layout.unpack(self.take(layout.size))

    def text(self, length_size: int = 1) -> str:
        return self.take(2 * self.number(length_size)).decode("utf-16-le", "replace")


class Stream(Reader):
    def __init__(self, transport: Transport, packet_size: int, waiting: Callable[[float], None]) -> None:
        """`waiting` is told now and then how many seconds the server has been silent, and may raise."""
        super().__init__()
        self.transport = transport
        self.ended = True  # the response has arrived in full
        self.sending = False  # a request is only partly sent
        self._room = packet_size - HEADER.size
        self._waiting = waiting
        transport.settimeout(TICK_SECONDS)

    @property
    def exhausted(self) -> bool:
        return self.ended and self.position >= len(self.data)

    def send(self, kind: int, parts: Iterable[bytes | memoryview], *, reset: bool = False) -> None:
        self.sending = True
        status, number, room = _RESET if reset else 0, 1, self._room
        held, outgoing = b"", bytearray()
        for part in parts:
            data = memoryview(held + part if held else part)
            full = max(len(data) - 1, 0) // room * room  # The last packet must not be empty.
            for start in range(0, full, room):
                header = HEADER.pack(kind, status, HEADER.size + room, 0, number & 0xFF)
                outgoing += self.transport.sealed(header + data[start : start + room])
                status, number = 0, number + 1
                if len(outgoing) >= _SEND_BYTES:
                    self._write(outgoing)
                    outgoing = bytearray()
            held = bytes(data[full:])
        header = HEADER.pack(kind, status | _LAST, HEADER.size + len(held), 0, number & 0xFF)
        self._write(outgoing + self.transport.sealed(header + held))
        self.data, self.position, self.ended, self.sending = b"", 0, False, False

    def _write(self, data: bytearray) -> None:
        view, since = memoryview(data), time.monotonic()
        while view:
            try:
                view = view[self.transport.socket.send(view) :]
            except TimeoutError as error:
                if error.errno:  # The system gave up on the server; this is not our tick.
                    raise
                self._waiting(time.monotonic() - since)

    def fill(self, size: int) -> None:
        self.gather(size)
        if len(self.data) < size:
            super().fill(size)

    def gather(self, size: int, seconds: float | None = None) -> None:
        """Read until `size` bytes are unread, the response ends, or `seconds` have passed and something came."""
        parts: list[bytes | memoryview] = [self.data[self.position :]]
        have = before = len(parts[0])
        start = heard = time.monotonic()
        while have < size and not self.ended:
            try:
                packet, self.ended = self.transport.read_packet()
            except TimeoutError as error:
                if error.errno:
                    raise
                self._waiting(time.monotonic() - heard)
            else:
                parts.append(packet)
                have += len(packet)
                heard = time.monotonic()
                if not self.ended:  # A server that is never silent must be stoppable too.
                    self._waiting(0)
            if seconds is not None and have > before and time.monotonic() - start > seconds:
                break
        self.data, self.position = b"".join(parts), 0

    def cancel(self) -> None:
        """Stop the request, and drop everything up to the server's acknowledgement."""
        self.transport.sendall(HEADER.pack(ATTENTION, _LAST, HEADER.size, 0, 1))
        deadline, tail = time.monotonic() + _ACKNOWLEDGE_SECONDS, b""
        while time.monotonic() < deadline:
            try:
                packet, last = self.transport.read_packet()
            except TimeoutError:
                continue
            tail = (tail + packet[-_DONE_BYTES:])[-_DONE_BYTES:]
            if last and len(tail) == _DONE_BYTES and tail[0] == _DONE and tail[1] & _DONE_ATTENTION:
                self.data, self.position, self.ended = b"", 0, True
                return
        raise TimeoutError("The server did not acknowledge the request to stop")
