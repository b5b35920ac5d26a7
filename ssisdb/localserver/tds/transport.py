"""A client's socket, with TLS or without."""

import select
import socket
import ssl
from collections.abc import Callable

from ssisdb.localserver.tds.errors import Disconnected

_RECEIVE_BYTES = 65536


class Transport:
    """TLS runs on memory buffers, because TDS 7 shakes hands inside packets and may drop TLS after the login."""

    def __init__(self, client: socket.socket) -> None:
        self.socket = client
        self._tls: ssl.SSLObject | None = None
        self._incoming = ssl.MemoryBIO()
        self._outgoing = ssl.MemoryBIO()
        self._buffer = b""
        self._position = 0

    def read(self, size: int) -> bytes:
        while len(self._buffer) - self._position < size:
            self._buffer = self._buffer[self._position :] + self._receive_plain()
            self._position = 0
        self._position += size
        return self._buffer[self._position - size : self._position]

    def write(self, data: bytes) -> None:
        if self._tls:
            self._tls.write(data)
            data = self._outgoing.read()
        try:
            self.socket.sendall(data)
        except OSError as error:
            raise Disconnected from error

    def has_input(self) -> bool:
        """Whether the client has sent more, or has hung up. It reads nothing, so another thread may ask."""
        if self._position < len(self._buffer) or self._incoming.pending:
            return True
        poll = select.poll()
        poll.register(self.socket, select.POLLIN)
        return bool(poll.poll(0))

    def start_tls(self, context: ssl.SSLContext, receive: Callable[[], bytes], send: Callable[[bytes], None]) -> None:
        """Shake hands through the two functions."""
        tls = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        while not self._tls:
            self._incoming.write(receive())
            try:
                tls.do_handshake()
                finished = True
            except ssl.SSLWantReadError:
                finished = False
            except ssl.SSLError as error:
                raise Disconnected from error
            if self._outgoing.pending:
                send(self._outgoing.read())
            if finished:
                self._tls = tls

    @property
    def is_encrypted(self) -> bool:
        return self._tls is not None

    def stop_tls(self) -> None:
        self._tls = None

    def receive_raw(self) -> bytes:
        try:
            data = self.socket.recv(_RECEIVE_BYTES)
        except OSError as error:
            raise Disconnected from error
        if not data:
            raise Disconnected
        return data

    def _receive_plain(self) -> bytes:
        if not self._tls:
            return self.receive_raw()
        while True:
            if not self._incoming.pending:
                self._incoming.write(self.receive_raw())
            try:
                data = self._tls.read(_RECEIVE_BYTES)
            except ssl.SSLWantReadError:
                continue
            except ssl.SSLError as error:
                raise Disconnected from error
            if not data:
                raise Disconnected
            return data
