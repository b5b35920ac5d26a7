"""The integers and counted strings of which TDS messages are made."""

from ssisdb.localserver.tds.errors import Incomplete
from ssisdb.localserver.values import text


class Reader:
    __slots__ = ("data", "position")

    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def at_end(self) -> bool:
        return self.position >= len(self.data)

    def take(self, size: int) -> bytes:
        start = self.position
        self.position = end = start + size
        if end > len(self.data):
            raise Incomplete
        return self.data[start:end]

    def byte(self) -> int:
        if self.position >= len(self.data):
            raise Incomplete
        self.position += 1
        return self.data[self.position - 1]

    def integer(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def short_text(self) -> str:
        """B_VARCHAR"""
        length = self.byte()
        return text.decode_utf16(self.take(2 * length)) if length else ""

    def long_text(self) -> str:
        """US_VARCHAR"""
        return text.decode_utf16(self.take(2 * self.integer(2)))


def short_text(value: str) -> bytes:
    data = text.encode_utf16(value)[: 2 * 255]
    return bytes([len(data) // 2]) + data


def long_text(value: str) -> bytes:
    data = text.encode_utf16(value)
    return (len(data) // 2).to_bytes(2, "little") + data
