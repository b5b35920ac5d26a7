"""From a new socket to a login request: PRELOGIN, TLS and LOGIN7."""

import socket
import ssl
import struct
from dataclasses import dataclass, field
from enum import IntEnum

from ssisdb.localserver.errors import NotSupported
from ssisdb.localserver.tds.certificate import Contexts
from ssisdb.localserver.tds.errors import Disconnected, Malformed
from ssisdb.localserver.tds.fields import Reader
from ssisdb.localserver.tds.packets import (
    DEFAULT_PACKET_SIZE,
    MAX_PACKET_SIZE,
    MIN_PACKET_SIZE,
    Message,
    MessageType,
    PacketWriter,
)
from ssisdb.localserver.tds.transport import Transport
from ssisdb.localserver.values import text
from ssisdb.localserver.values.options import check_language

PRODUCT_VERSION = struct.pack(">BBH", 16, 0, 1000)
MAX_LOGIN_BYTES = 128 * 1024

_TDS_7_3, _TDS_7_4, _TDS_8 = 0x730A0003, 0x74000004, 0x08000000
_TLS_HANDSHAKE = b"\x16"
_VERSION, _ENCRYPTION, _INSTANCE, _THREAD, _MARS, _LAST_OPTION = 0, 1, 2, 3, 4, 0xFF
_LOGIN_HEADER_BYTES = 94
_INTEGRATED_SECURITY = 0x80
_UNSCRAMBLED = bytes(((code ^ 0xA5) << 4 | (code ^ 0xA5) >> 4) & 0xFF for code in range(256))


class Encryption(IntEnum):
    LOGIN_ONLY = 0
    ON = 1
    NOT_SUPPORTED = 2


@dataclass(frozen=True, slots=True)
class Login:
    user: str
    password: str = field(repr=False)
    database: str
    host: str
    application: str
    process_id: int
    tds_version: int
    packet_size: int


def shake_hands(transport: Transport, packets: PacketWriter, contexts: Contexts) -> Login:
    """The client chooses how much is encrypted: all from the first byte (TDS 8), all after PRELOGIN, or less."""
    strict = transport.socket.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE
    if strict:
        transport.start_tls(contexts.strict, transport.receive_raw, transport.write)
    asked = _asked_encryption(_read(transport, MessageType.PRELOGIN))
    encryption = Encryption.NOT_SUPPORTED if strict else asked
    packets.send(_prelogin_reply(encryption), last=True)
    if encryption is not Encryption.NOT_SUPPORTED:
        _start_tls_in_packets(transport, packets, contexts.wrapped)
    data = _read(transport, MessageType.LOGIN)
    if encryption is Encryption.LOGIN_ONLY:
        transport.stop_tls()
    return _read_login(data)


def _read(transport: Transport, expected: MessageType) -> bytes:
    message = Message(transport)
    if message.type != expected:
        raise Disconnected
    return message.read(MAX_LOGIN_BYTES)


def _start_tls_in_packets(transport: Transport, packets: PacketWriter, context: ssl.SSLContext) -> None:
    transport.start_tls(
        context,
        lambda: _read(transport, MessageType.PRELOGIN),
        lambda data: packets.send(bytearray(data), last=True, kind=MessageType.PRELOGIN),
    )


def _asked_encryption(data: bytes) -> Encryption:
    reader = Reader(data)
    while (option := reader.byte()) != _LAST_OPTION:
        offset, _ = struct.unpack(">HH", reader.take(4))
        if option == _ENCRYPTION:
            asked = Reader(data, offset).byte() & 0x03
            return Encryption.ON if asked & 1 else Encryption(asked)
    return Encryption.NOT_SUPPORTED


def _prelogin_reply(encryption: Encryption) -> bytearray:
    options = {
        _VERSION: PRODUCT_VERSION + bytes(2),
        _ENCRYPTION: bytes([encryption]),
        _INSTANCE: b"\0",
        _THREAD: b"",
        _MARS: b"\0",
    }
    table, values = bytearray(), b""
    for option, value in options.items():
        table += struct.pack(">BHH", option, 5 * len(options) + 1 + len(values), len(value))
        values += value
    return table + bytes([_LAST_OPTION]) + values


def _read_login(data: bytes) -> Login:
    version = Reader(data, 4).integer(4)
    if version < _TDS_7_3 and version != _TDS_8:
        raise NotSupported("A TDS version before 7.3")
    if len(data) < _LOGIN_HEADER_BYTES:
        raise Malformed("The login is too short.")
    packet_size, _, process_id = struct.unpack_from("<III", data, 8)

    def field_at(position: int) -> bytes:
        offset, length = struct.unpack_from("<HH", data, position)
        return Reader(data, offset).take(2 * length) if length else b""

    if data[25] & _INTEGRATED_SECURITY:
        raise NotSupported("Integrated security")
    if field_at(86):
        raise NotSupported("Changing the password while logging in")
    check_language(text.decode_utf16(field_at(64)) or "us_english")
    return Login(
        user=text.decode_utf16(field_at(40)),
        password=text.decode_utf16(field_at(44).translate(_UNSCRAMBLED)),
        database=text.decode_utf16(field_at(68)),
        host=text.decode_utf16(field_at(36)),
        application=text.decode_utf16(field_at(48)),
        process_id=process_id,
        tds_version=_TDS_7_4 if version == _TDS_8 else min(version, _TDS_7_4),
        packet_size=min(max(packet_size or DEFAULT_PACKET_SIZE, MIN_PACKET_SIZE), MAX_PACKET_SIZE),
    )
