"""Messages as runs of packets."""

import struct
from collections.abc import Callable, Iterator
from enum import IntEnum

from ssisdb.localserver.tds.errors import Abandoned, Disconnected, Malformed
from ssisdb.localserver.tds.transport import Transport

DEFAULT_PACKET_SIZE = 4096
MIN_PACKET_SIZE = 512
MAX_PACKET_SIZE = 32767

_HEADER = struct.Struct(">BBHHBx")  # type, status, length, session id, packet number
_END_OF_MESSAGE = 0x01
_IGNORE = 0x02
_RESET = 0x08
_RESET_KEEPING_TRANSACTION = 0x10


class MessageType(IntEnum):
    BATCH = 1
    RPC = 3
    REPLY = 4
    ATTENTION = 6
    BULK_LOAD = 7
    TRANSACTION = 14
    LOGIN = 16
    PRELOGIN = 18


class Message:
    """A client's message, of which only the first packet has been read."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self.type, self._status, self._first = self._packet()
        self.resets = bool(self._status & (_RESET | _RESET_KEEPING_TRANSACTION))
        self.keeps_transaction = bool(self._status & _RESET_KEEPING_TRANSACTION)
        self.interrupted = False  # by an attention, which is still to be answered

    def _packet(self) -> tuple[int, int, bytes]:
        kind, status, length, _, _ = _HEADER.unpack(self._transport.read(_HEADER.size))
        if not _HEADER.size <= length <= MAX_PACKET_SIZE + _HEADER.size:
            raise Disconnected
        return kind, status, self._transport.read(length - _HEADER.size)

    @property
    def complete(self) -> bool:
        return bool(self._status & _END_OF_MESSAGE)

    def _next(self) -> bytes:
        kind, self._status, payload = self._packet()
        if kind == MessageType.ATTENTION:
            self.interrupted = True
            self._status = _END_OF_MESSAGE | _IGNORE
        elif kind != self.type:
            raise Disconnected
        return payload

    def chunks(self) -> Iterator[bytes]:
        payload = self._first
        while not self._status & _IGNORE:
            yield payload
            if self.complete:
                return
            payload = self._next()
        raise Abandoned

    def read(self, limit: int) -> bytes:
        if self._status & (_END_OF_MESSAGE | _IGNORE) == _END_OF_MESSAGE:
            return self._first
        data = bytearray()
        for chunk in self.chunks():
            data += chunk
            if len(data) > limit:
                raise Malformed(f"The request is longer than the limit of {limit:,} bytes.")
        return bytes(data)

    def discard_rest(self) -> None:
        """A client reads no reply until it has sent all."""
        while not self.complete:
            self._next()


class PacketWriter:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self.packet_size = DEFAULT_PACKET_SIZE
        self.session_id = 0
        self.before_sending: Callable[[], None] = lambda: None
        self._number = 0

    def send(self, data: bytearray, *, last: bool, short: bool = False, kind: int = MessageType.REPLY) -> None:
        """Send and remove the whole packets of `data`; with `last` or `short`, the remainder too."""
        room = self.packet_size - _HEADER.size
        end = len(data) if last or short else (len(data) - 1) // room * room
        parts: list[bytes | bytearray] = []
        for start in range(0, end, room):
            payload = data[start : start + room]
            self._number = (self._number + 1) % 256
            status = _END_OF_MESSAGE if last and start + room >= end else 0
            parts += _HEADER.pack(kind, status, len(payload) + _HEADER.size, self.session_id, self._number), payload
        del data[:end]
        if last:
            self._number = 0
        if parts:
            self.before_sending()
            self._transport.write(b"".join(parts))
