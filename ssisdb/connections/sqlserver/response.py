"""Reads the tokens of a response (MS-TDS 2.2.7)."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from ssisdb.connections.link import DatabaseError, Field
from ssisdb.connections.sqlserver.stream import Reader, Stream
from ssisdb.connections.sqlserver.values import read_bytes, read_value
from ssisdb.connections.sqlserver.wire_types import WireType, read_type

_DONE = struct.Struct("<HHQ")
_COLUMN = struct.Struct("<IH")
_MESSAGE = struct.Struct("<iBB")
_COUNTED = 0x10
_ROWVERSION = 80
_INTEGRITY = frozenset({233, 515, 547, 548, 550, 2601, 2627})
_OF_DATA = frozenset({220, 232, 241, 242, 244, 245, 248, 295, 296, 517, 1946, 2628, 8114, 8115, 8134, 8152, 8169, 3609})
_FIRST_USER_ERROR = 50_000  # as a trigger raises
_FIRST_XML_ERROR, _LAST_XML_ERROR = 9400, 9499
_MAX_MESSAGES = 20


class Token(IntEnum):
    RETURN_STATUS = 0x79
    COLUMNS = 0x81
    TABLE_NAMES = 0xA4
    COLUMN_INFO = 0xA5
    ORDER = 0xA9
    ERROR = 0xAA
    INFO = 0xAB
    RETURN_VALUE = 0xAC
    ROW = 0xD1
    SPARSE_ROW = 0xD2  # NBCROW
    ENVIRONMENT = 0xE3
    DONE = 0xFD  # DONEPROC and DONEINPROC follow it, and are read alike.


@dataclass(frozen=True, slots=True)
class Declared:
    """The `native` part of a field."""

    type: WireType
    flags: int


def declared(field: Field) -> Declared:
    assert isinstance(field.native, Declared)
    return field.native


@dataclass(slots=True)
class Environment:
    """What the server tells of the session as it changes."""

    database: str
    collation: bytes
    transaction: bytes = bytes(8)
    tells_transactions: bool = False

    def change(self, reader: Reader) -> None:
        kind = reader.byte()
        if kind == 1:
            self.database = reader.text()
        elif kind == 7:
            self.collation = reader.take(reader.byte()) or self.collation
        elif kind == 8:
            self.transaction, self.tells_transactions = reader.take(reader.byte()), True
        elif kind in (9, 10, 17):
            self.transaction = bytes(8)


class Response:
    """Iterating yields COLUMNS, INFO and each row's token; the caller then reads or skips that row."""

    def __init__(self, stream: Stream, environment: Environment) -> None:
        self._stream = stream
        self._environment = environment
        self.fields: Sequence[Field] = ()
        self.types: Sequence[WireType] = ()
        self.results = 0
        self.rows_affected = -1
        self._outputs: list[tuple[int, object]] = []
        self.return_value: int | None = None
        self.info = ""
        self.failed = False
        self._errors: list[tuple[int, int, str]] = []

    def __iter__(self) -> Iterator[int]:
        stream = self._stream
        while not stream.exhausted:
            token = stream.byte()
            if token >= Token.DONE:
                status, _, count = stream.unpack(_DONE)
                if status & _COUNTED:
                    self.rows_affected = count
            elif token in (Token.ROW, Token.SPARSE_ROW):
                yield token
            elif token == Token.COLUMNS:
                if (count := stream.number(2)) != 0xFFFF:
                    self.fields = [self._read_column() for _ in range(count)]
                    self.types = [declared(field).type for field in self.fields]
                    self.results += 1
                    yield token
            elif token == Token.RETURN_STATUS:
                self.return_value = int.from_bytes(stream.take(4), "little", signed=True)
            elif token == Token.RETURN_VALUE:
                ordinal = stream.number(2)
                stream.text()
                stream.take(1 + _COLUMN.size)
                self._outputs.append((ordinal, read_value(stream, read_type(stream))))
            elif token in (Token.ERROR, Token.INFO):
                self._read_message(Reader(stream.take(stream.number(2))), token)
                if token == Token.INFO:
                    yield token
            elif token == Token.ENVIRONMENT:
                self._environment.change(Reader(stream.take(stream.number(2))))
            elif token in (Token.ORDER, Token.TABLE_NAMES, Token.COLUMN_INFO):
                stream.take(stream.number(2))
            else:
                raise ConnectionError(f"The server sent the unknown token 0x{token:02X}")

    @property
    def outputs(self) -> list[object]:
        """In the order of their parameters, though long values are sent last."""
        return [value for _, value in sorted(self._outputs, key=lambda output: output[0])]

    def read_row(self, token: int) -> tuple[object, ...]:
        stream, nulls = self._stream, self._nulls(token)
        return tuple([None if nulls >> at & 1 else read_value(stream, type) for at, type in enumerate(self.types)])

    def skip_row(self, token: int) -> None:
        nulls = self._nulls(token)
        for at, type in enumerate(self.types):
            if not nulls >> at & 1:
                read_bytes(self._stream, type.framing, type.size)

    def take_error(self) -> DatabaseError | None:
        """Return the errors since the last call as one."""
        if not self._errors:
            return None
        errors, self._errors = self._errors, []
        number = errors[0][0]
        return DatabaseError(
            " ".join(text for _, _, text in errors),
            number,
            severity=max(severity for _, severity, _ in errors),
            integrity=number in _INTEGRITY,
            of_data=number in _OF_DATA or number >= _FIRST_USER_ERROR or _FIRST_XML_ERROR <= number <= _LAST_XML_ERROR,
        )

    def _nulls(self, token: int) -> int:
        return self._stream.number((len(self.types) + 7) // 8) if token == Token.SPARSE_ROW else 0

    def _read_column(self) -> Field:
        user_type, flags = self._stream.unpack(_COLUMN)
        type = read_type(self._stream)
        generated = bool(flags & 0x20) or user_type == _ROWVERSION
        name, nullable, identity = self._stream.text(), bool(flags & 0x01), bool(flags & 0x10)
        return Field(name, type.data_type, nullable, identity, generated, Declared(type, flags))

    def _read_message(self, reader: Reader, token: int) -> None:
        number, _, severity = reader.unpack(_MESSAGE)
        text = reader.text(2)
        if token == Token.INFO:
            self.info = text
        elif len(self._errors) < _MAX_MESSAGES:
            self.failed = True
            self._errors.append((number, severity, text))
