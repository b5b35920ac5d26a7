"""The socket under a TDS connection, encrypted and verified as the connection string says.

pytds cannot trust a certificate unseen, use the system's authorities or match a wildcard, so it is given this socket.
"""

import socket
import ssl
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.errors import SsisError

HEADER = struct.Struct(">BBHHBx")  # type, status, length, session, packet number
_PRELOGIN = 0x12
_RECEIVE_BYTES = 1 << 17


class Transport:
    """Has the methods of a socket that pytds calls."""

    def __init__(self, connected: socket.socket) -> None:
        self.socket = connected
        self._tls: ssl.SSLObject | None = None
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._unread = memoryview(b"")

    @property
    def encrypted(self) -> bool:
        return self._tls is not None

    def gettimeout(self) -> float | None:
        return self.socket.gettimeout()

    def settimeout(self, seconds: float | None) -> None:
        self.socket.settimeout(seconds)

    def is_connected(self) -> bool:
        return self.socket.fileno() >= 0

    def close(self) -> None:
        self.socket.close()

    def sendall(self, packet: bytes | bytearray, flags: int = 0) -> None:
        self.socket.sendall(self.sealed(packet))

    def sealed(self, packet: bytes | bytearray) -> bytes | bytearray:
        """Return what to send for one TDS packet, which SQL Server wants in a TLS record of its own."""
        if not self._tls:
            return packet
        self._tls.write(packet)
        return self._outgoing.read()

    def recv(self, size: int, flags: int = 0) -> bytes:
        return bytes(self._take(size))

    def recv_into(self, buffer: bytearray | memoryview, size: int = 0, flags: int = 0) -> int:
        data = self._take(size or len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def read_packet(self) -> tuple[memoryview, bool]:
        """Return the next packet's content, and whether it ends its message. After a timeout, call it again."""
        self._gather(HEADER.size)
        _, status, length, _, _ = HEADER.unpack_from(self._unread)
        if length < HEADER.size:
            raise ConnectionError("The server does not speak TDS")
        self._gather(length)
        return self._take(length)[HEADER.size :], bool(status & 1)

    def _gather(self, size: int) -> None:
        while len(self._unread) < size:
            more = self._receive()
            if not more:
                raise ConnectionResetError("The server closed the connection")
            self._unread = memoryview(b"".join((self._unread, more)) if self._unread else more)

    def _read_any(self) -> memoryview:
        self._gather(1)
        return self._take(len(self._unread))

    def _take(self, size: int) -> memoryview:
        if not self._unread:
            self._unread = memoryview(self._receive())
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def _receive(self) -> bytes:
        if not self._tls:
            return self.socket.recv(_RECEIVE_BYTES)
        while True:
            if self._incoming.pending or self._tls.pending():
                with suppress(ssl.SSLWantReadError):
                    return self._tls.read(1 << 14)
            received = self.socket.recv(_RECEIVE_BYTES)
            if not received:
                return b""
            self._incoming.write(received)

    def encrypt(self, options: ConnectionString, host: str, *, strict: bool) -> None:
        """Shake hands: inside PRELOGIN packets, or before any under Encrypt=Strict (TDS 8)."""
        pinned = options.get("servercertificate")
        name = options.get("hostnameincertificate") or host
        context = _context(verifies_authority(options) and not pinned, strict, ssl.get_default_verify_paths())
        tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=name)
        try:
            if strict:
                self._shake_hands(tls, self.socket.sendall, self._read_any)
            else:
                self._shake_hands(tls, self._send_prelogin, lambda: self.read_packet()[0])
        except ssl.SSLCertVerificationError as error:
            raise SsisError(
                f"The certificate of {name} was refused: {error.verify_message.rstrip('.')}. Name its authority in "
                "SSL_CERT_FILE, its own file in ServerCertificate=, or the name that it holds in "
                "HostNameInCertificate=; or skip the check with TrustServerCertificate=yes."
            ) from None
        if pinned and tls.getpeercert(binary_form=True) != _certificate(Path(pinned)):
            raise SsisError(f"The certificate of {name} is not the one in {pinned}.")
        self._tls = tls

    def _shake_hands(
        self, tls: ssl.SSLObject, send: Callable[[bytes], None], receive: Callable[[], memoryview]
    ) -> None:
        done = False
        while not done:
            with suppress(ssl.SSLWantReadError):
                tls.do_handshake()
                done = True
            if self._outgoing.pending:
                send(self._outgoing.read())
            if not done:
                self._incoming.write(receive())

    def _send_prelogin(self, data: bytes) -> None:
        self.socket.sendall(HEADER.pack(_PRELOGIN, 1, HEADER.size + len(data), 0, 0) + data)


def encryption_required(options: ConnectionString) -> bool:
    """With Encrypt=no a connection is still encrypted if the server can, but nothing is verified."""
    mode = options.get("encrypt", "").lower()
    return mode in ("strict", "mandatory") or (mode != "optional" and options.flag("encrypt", True))


def verifies_authority(options: ConnectionString) -> bool:
    strict = options.get("encrypt", "").lower() == "strict"
    return strict or (encryption_required(options) and not options.flag("trustservercertificate"))


def endpoint_context(verify: bool) -> ssl.SSLContext:
    """For a mail or FTP server."""
    return _endpoint_context(verify, ssl.get_default_verify_paths())


@cache
def _endpoint_context(verify: bool, authorities: object) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


@cache
def _context(verify: bool, strict: bool, authorities: object) -> ssl.SSLContext:
    """Loading the system's authorities takes tens of milliseconds, so it is done once for each place they are in."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if verify:
        context.load_default_certs()
    else:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if strict:
        context.set_alpn_protocols(["tds/8.0"])
    else:
        context.maximum_version = ssl.TLSVersion.TLSv1_2  # TDS 7 has no framing for TLS 1.3's late messages.
    return context


def _certificate(file: Path) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    try:
        return x509.load_pem_x509_certificate(file.read_bytes()).public_bytes(Encoding.DER)
    except (OSError, ValueError) as error:
        raise SsisError(f"ServerCertificate must name a PEM certificate, and {file} is not one.") from error
