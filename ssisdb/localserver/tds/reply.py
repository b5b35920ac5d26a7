"""The tokens of a reply: the `Output` of a session that a TDS client drives."""

import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, count, islice, repeat

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.output import Command, ReturnValue, Row, TransactionChange
from ssisdb.localserver.tds import type_codes
from ssisdb.localserver.tds.encoding import ColumnEncoder, column_encoder, type_info
from ssisdb.localserver.tds.fields import long_text, short_text
from ssisdb.localserver.tds.packets import PacketWriter
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Column, Kind

_SEND_BYTES = 64 * 1024
_FIRST_BATCH_ROWS = 8
_MAX_BATCH_ROWS = 1024
_MAX_MESSAGE_CHARACTERS = 8000

_RETURN_STATUS, _COLUMNS, _ERROR, _INFO, _RETURN_VALUE, _LOGIN_ACK, _CHANGE = 0x79, 0x81, 0xAA, 0xAB, 0xAC, 0xAD, 0xE3
_ROW = b"\xd1"
_DONE, _DONE_PROCEDURE, _DONE_IN_PROCEDURE = 0xFD, 0xFE, 0xFF
_MORE, _FAILED, _COUNTED, _ATTENTION = 0x01, 0x02, 0x10, 0x20
_DATABASE, _LANGUAGE, _PACKET_SIZE, _COLLATION, _RESET = 1, 2, 4, 7, 18
_TIMESTAMP_USER_TYPE = 0x50

_DONE_TOKEN = struct.Struct("<BHHQ")
_transaction_numbers = count(1)


@lru_cache(maxsize=512)
def _describe(columns: tuple[Column, ...]) -> tuple[bytes, list[ColumnEncoder]]:
    parts = [struct.pack("<BH", _COLUMNS, len(columns))]
    for column in columns:
        kind = column.type.kind
        writable = not (column.identity or column.computed or kind is Kind.TIMESTAMP)
        flags = column.nullable | writable << 3 | column.identity << 4 | column.computed << 5
        parts.append(struct.pack("<IH", _TIMESTAMP_USER_TYPE if kind is Kind.TIMESTAMP else 0, flags))
        parts.append(type_info(column.type))
        if kind in t.OLD_LOBS:
            parts.append(b"\x01" + long_text(""))  # the table's name
        parts.append(short_text(column.name))
    return b"".join(parts), [column_encoder(column.type) for column in columns]


class Reply:
    """Writes the replies of one connection, one after another."""

    def __init__(self, packets: PacketWriter, server_name: str) -> None:
        self._packets = packets
        self._server_name = short_text(server_name)
        self._buffer = bytearray()
        self._encoders: list[ColumnEncoder] = []  # of the open result set
        self._failed = False  # since the last DONE
        self._ending = -1  # the buffer's length when a token that may end the reply was last written
        self._transaction = b""

    def columns(self, columns: Sequence[Column]) -> None:
        token, self._encoders = _describe(tuple(columns))
        self._buffer += token

    def rows(self, rows: Iterable[Row]) -> int:
        remaining = iter(rows)
        total, wanted = 0, _FIRST_BATCH_ROWS
        while True:
            batch: list[Row] = []
            try:
                batch.extend(islice(remaining, wanted))
            finally:
                size = self._write_rows(batch)  # the rows before an error are sent too
            total += len(batch)
            if len(batch) < wanted:
                return total
            wanted = max(1, min(_MAX_BATCH_ROWS, 4 * wanted, wanted * _SEND_BYTES // size))

    def _write_rows(self, batch: list[Row]) -> int:
        if not batch:
            return 0
        cells = [encode(values) for encode, values in zip(self._encoders, zip(*batch, strict=True), strict=True)]
        data = b"".join(chain.from_iterable(zip(repeat(_ROW), *cells)))
        self._buffer += data
        self._send_if_full()
        return len(data)

    def done(self, command: Command = Command.OTHER, count: int | None = None, *, nested: bool = False) -> None:
        if nested and count is None and not self._failed and not self._encoders:
            return  # it would tell the client nothing
        self._done(_DONE_IN_PROCEDURE if nested else _DONE, command, count)

    def _done(self, token: int, command: Command, count: int | None) -> None:
        self._send_if_full()
        status = _MORE | (_FAILED if self._failed else 0) | (0 if count is None else _COUNTED)
        self._buffer += _DONE_TOKEN.pack(token, status, command, count or 0)
        self._failed, self._encoders = False, []
        self._ending = -1 if token == _DONE_IN_PROCEDURE else len(self._buffer)

    def procedure_done(self, status: int | None, values: Sequence[ReturnValue] = ()) -> None:
        if self._encoders:
            self.done(Command.SELECT, nested=True)
        if status is not None:
            self._buffer += struct.pack("<Bi", _RETURN_STATUS, status)
        for value in values:
            self._buffer += struct.pack("<BH", _RETURN_VALUE, value.position) + short_text(value.name)
            self._buffer += struct.pack("<BIH", 1, 0, 1) + type_info(value.type)
            self._buffer += column_encoder(value.type)([value.value])[0]
        self._done(_DONE_PROCEDURE, Command.EXECUTE, None)

    def message(self, error: SqlError) -> None:
        is_error = error.severity > 10
        self._failed |= is_error
        severity = 0 if error.severity == 10 else error.severity
        body = struct.pack("<iBB", error.number, error.state % 256, severity)
        body += long_text(error.message[:_MAX_MESSAGE_CHARACTERS]) + self._server_name + short_text(error.procedure)
        self._token(_ERROR if is_error else _INFO, body + struct.pack("<i", error.line))
        self._send_if_full()

    def database_changed(self, new: str, old: str) -> None:
        self._change(_DATABASE, short_text(new), short_text(old))

    def transaction_changed(self, change: TransactionChange) -> None:
        if change is TransactionChange.BEGAN:
            self._transaction = struct.pack("<BQ", 8, next(_transaction_numbers))
            self._change(change, self._transaction)
        elif self._transaction:
            self._change(change, old=self._transaction)
            self._transaction = b""

    def flush(self) -> None:
        self._packets.send(self._buffer, last=False, short=True)
        self._ending = -1

    def logged_in(self, database: str, tds_version: int, product_version: bytes, packet_size: int) -> None:
        self.database_changed(database, "master")
        self.message(SqlError(5701, f"Changed database context to '{database}'.", severity=0, state=2, line=1))
        self._change(_COLLATION, b"\x05" + type_codes.collation_bytes(t.DEFAULT_COLLATION))
        self._change(_LANGUAGE, short_text("us_english"))
        self.message(SqlError(5703, "Changed language setting to us_english.", severity=0, line=1))
        # Drivers choose their dialect by this name.
        self._token(
            _LOGIN_ACK, b"\x01" + tds_version.to_bytes(4) + short_text("Microsoft SQL Server") + product_version
        )
        self._change(_PACKET_SIZE, short_text(str(packet_size)), short_text(str(self._packets.packet_size)))

    def abandoned(self) -> None:
        self._failed = True

    def was_reset(self) -> None:
        self._change(_RESET)

    def finish(self, *, procedure: bool = False) -> None:
        """End the reply, with the DONE that was written last if nothing has followed it."""
        if self._ending != len(self._buffer):
            self._done(_DONE_PROCEDURE if procedure else _DONE, Command.OTHER, None)
        self._buffer[1 - _DONE_TOKEN.size] &= ~_MORE
        self._ending = -1
        self._packets.send(self._buffer, last=True)

    def acknowledge_attention(self) -> None:
        self._buffer += _DONE_TOKEN.pack(_DONE, _ATTENTION, 0, 0)
        self._failed, self._encoders, self._ending = False, [], -1
        self._packets.send(self._buffer, last=True)

    def _change(self, kind: int, new: bytes = b"\0", old: bytes = b"\0") -> None:
        self._token(_CHANGE, bytes([kind]) + new + old)

    def _token(self, token: int, body: bytes) -> None:
        self._buffer += struct.pack("<BH", token, len(body)) + body

    def _send_if_full(self) -> None:
        if len(self._buffer) >= _SEND_BYTES:
            self._packets.send(self._buffer, last=False)
            self._ending = -1
