"""Hashes, checksums, compression and random bytes."""

import hashlib
import os
import struct
import threading
import time
import zlib
from collections.abc import Iterable
from typing import Any
from uuid import uuid4

from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.values import collation, decimals, guid, temporal, text, variant
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions.to_binary import to_bytes
from ssisdb.localserver.values.functions.call import Binder, Call
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.types import MAX_VALUE_BYTES, Kind, SqlType, check_size

_ALGORITHMS = {"MD5": "md5", "SHA": "sha1", "SHA1": "sha1", "SHA2_256": "sha256", "SHA2_512": "sha512"}
_GZIP = 16 + zlib.MAX_WBITS
_GZIP_HEADER = bytes.fromhex("1f8b0800000000000400")
_WORD = 0xFFFFFFFF
_NULL_CHECKSUM = 0x7FFFFFFF


def _hashbytes(call: Call) -> Operation:
    call.expect(2)
    for index, kinds in enumerate((t.STRINGS, t.STRINGS | t.BINARIES)):
        if call.types[index].kind not in kinds:
            raise call.invalid(index)

    def run(algorithm: str, value: Any) -> bytes | None:
        algorithm = algorithm.rstrip(" ").upper()
        if algorithm in ("MD2", "MD4"):
            raise NotSupported(f"HASHBYTES with {algorithm}")
        if algorithm not in _ALGORITHMS:
            return None
        return hashlib.new(_ALGORITHMS[algorithm], to_bytes(value, call.types[1]), usedforsecurity=False).digest()

    return call.strict(t.varbinary(t.MAX_BYTES), run)


def _fold(words: Iterable[int]) -> int:
    total = 0
    for word in words:
        total = (total << 4 & _WORD | total >> 28) ^ word & _WORD
    return total


def _halves(number: int) -> int:
    return (number >> 32 ^ number) & _WORD


def _word(value: Any, of: SqlType, binary: bool) -> int:
    """SQL Server's own word, except for decimals and, under a linguistic collation, text: those it does not publish."""
    kind = of.kind
    if value is None:
        return _NULL_CHECKSUM
    if kind is Kind.SQL_VARIANT:
        base, inner = variant.unpack(value)
        return _word(inner, base, binary)
    if kind in t.STRINGS:
        value = value.rstrip(" ")
        if not binary and t.sensitivity(of.collation) != "bin":
            return _fold(collation.text_key(t.sensitivity(of.collation))(value))
        return _fold(map(text.to_unit, value) if kind in t.UNICODE else memoryview(to_bytes(value, of)).cast("b"))
    if kind in t.DECIMALS:
        return zlib.crc32(str(abs(decimals.unpack(value))).rstrip("0").encode())
    if kind in t.FLOATS:
        return _halves(int.from_bytes(to_bytes(value, of))) if value else 0
    if kind in t.EXACT_NUMBERS or kind in t.OLD_DATETIMES:
        return _halves(int.from_bytes(to_bytes(value, of)))
    if kind in t.TEMPORALS:
        ticks, offset = temporal.local(value, of)
        days, rest = divmod(ticks - offset * temporal.MINUTE - temporal.EPOCH, temporal.DAY)
        return days ^ _halves(rest)
    return _fold(guid.to_bytes(value) if kind is Kind.UNIQUEIDENTIFIER else value.rstrip(b"\0"))


def _checksum(call: Call) -> Operation:
    call.expect(1, 1024)
    binary = call.name == "binary_checksum"
    counted = [index for index, of in enumerate(call.types) if of.is_comparable and of.kind is not Kind.NULL]
    if not counted or (not binary and len(counted) < len(call.types)):
        raise call.invalid(min(set(range(len(call.types))) - set(counted)))

    def run(*values: Any) -> int:
        total = _fold(_word(values[index], call.types[index], binary) for index in counted)
        return total - 2**32 if total >= 2**31 else total

    return Operation(t.INT, run)


def _compress(call: Call) -> Operation:
    call.expect(1)
    call.require(0, t.STRINGS | t.BINARIES)

    def run(value: Any) -> bytes:
        data = to_bytes(value, call.types[0])
        return _GZIP_HEADER + zlib.compress(data, wbits=_GZIP)[len(_GZIP_HEADER) :] if data else b""

    return call.strict(t.VARBINARY_MAX, run)


def _decompress(call: Call) -> Operation:
    call.expect(1)
    call.require(0, t.BINARIES)

    def run(data: bytes) -> bytes | None:
        stream = zlib.decompressobj(_GZIP)
        try:
            result = stream.decompress(data, MAX_VALUE_BYTES + 1)
        except zlib.error:
            raise SqlError(9826, "Uncompressed or corrupted data passed as argument to DECOMPRESS builtin.") from None
        check_size(len(result), t.VARBINARY_MAX)
        return result if stream.eof or not data else None

    return call.strict(t.VARBINARY_MAX, run)


def _newid(call: Call) -> Operation:
    call.expect(0)
    return Operation(t.UNIQUEIDENTIFIER, lambda: guid.from_uuid(uuid4()), deterministic=False)


class _Sequence:
    """Rising identifiers. The stored form leads with the clock, so that they rise across restarts too."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last = 0

    def next(self) -> bytes:
        with self._lock:
            self._last = max(self._last + 1, time.time_ns())
            return struct.pack(">Q", self._last) + os.urandom(8)


_sequence = _Sequence()


def _newsequentialid(call: Call) -> Operation:
    call.expect(0)
    return Operation(t.UNIQUEIDENTIFIER, _sequence.next, deterministic=False)


def _crypt_gen_random(call: Call) -> Operation:
    call.expect(1, 2)
    result = t.varbinary(t.MAX_BYTES)
    random = call.strict(result, lambda size, _=b"": os.urandom(size) if 1 <= size <= t.MAX_BYTES else None, t.INT)
    return Operation(result, random.run, deterministic=False)


BINDERS: dict[str, Binder] = {
    "BINARY_CHECKSUM": _checksum,
    "CHECKSUM": _checksum,
    "COMPRESS": _compress,
    "CRYPT_GEN_RANDOM": _crypt_gen_random,
    "DECOMPRESS": _decompress,
    "HASHBYTES": _hashbytes,
    "NEWID": _newid,
    "NEWSEQUENTIALID": _newsequentialid,
}
