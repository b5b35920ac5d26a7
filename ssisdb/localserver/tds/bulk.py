"""The columns and rows of a bulk load, read as its packets arrive."""

from collections.abc import Iterator

from ssisdb.localserver.output import Row
from ssisdb.localserver.tds.decoding import CUT_SHORT, ValueReader, read_type
from ssisdb.localserver.tds.errors import Malformed
from ssisdb.localserver.tds.fields import Reader
from ssisdb.localserver.tds.requests import MAX_COLUMNS
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Column

_COLUMNS, _ROW, _SPARSE_ROW, _DONE = 0x81, 0xD1, 0xD2, 0xFD
_READ_AHEAD_BYTES = 128 * 1024


class BulkLoad:
    def __init__(self, chunks: Iterator[bytes], max_row_bytes: int) -> None:
        self._chunks = chunks
        self._max_row_bytes = max_row_bytes
        self._data = b""
        self._position = 0
        self._readers: list[ValueReader] = []
        self.columns: list[Column] = []
        while self._read_more():
            try:
                self._read_columns()
            except CUT_SHORT:
                continue
            return
        raise Malformed("The bulk load ends before its columns do.")

    def _read_more(self) -> bool:
        """At least doubles what is unread, so that a huge row is not parsed again for every packet."""
        unread = self._data[self._position :]
        if len(unread) > self._max_row_bytes:
            raise Malformed(f"A row is longer than the limit of {self._max_row_bytes:,} bytes.")
        parts, size = [unread], 0
        for chunk in self._chunks:
            parts.append(chunk)
            size += len(chunk)
            if size >= max(_READ_AHEAD_BYTES, len(unread)):
                break
        self._data, self._position = b"".join(parts), 0
        return size > 0

    def _read_columns(self) -> None:
        reader = Reader(self._data)
        if reader.byte() != _COLUMNS or not 1 <= (count := reader.integer(2)) <= MAX_COLUMNS:
            raise Malformed("The bulk load does not start with its columns.")
        self.columns, self._readers = [], []
        for _ in range(count):
            flags = reader.integer(6) >> 32
            of, read = read_type(reader, bulk=True)
            if of.kind in t.OLD_LOBS:
                reader.long_text()  # the table's name
            self.columns.append(Column(reader.short_text(), of, nullable=bool(flags & 1)))
            self._readers.append(read)
        self._position = reader.position

    def rows(self) -> Iterator[Row]:
        while True:
            yield from self._buffered_rows()
            if self._data[self._position : self._position + 1] == bytes([_DONE]):
                for _ in self._chunks:  # the last packet can still say that the load is abandoned
                    pass
                return
            if not self._read_more():
                if self._data:
                    raise Malformed("The bulk load ends in the middle of a row.")
                return

    def _buffered_rows(self) -> list[Row]:
        data, position, readers = self._data, self._position, self._readers
        rows: list[Row] = []
        try:
            while (token := data[position]) != _DONE:
                position += 1
                if token == _ROW:
                    row = []
                    for read in readers:
                        value, position = read(data, position)
                        row.append(value)
                elif token == _SPARSE_ROW:
                    row, position = self._sparse_row(position)
                else:
                    raise Malformed(f"The bulk load has the token 0x{token:02X} where a row should start.")
                rows.append(row)
                self._position = position
        except CUT_SHORT:
            pass
        return rows

    def _sparse_row(self, position: int) -> tuple[list[t.Value], int]:
        """NBCROW: a bitmap of the NULLs, then the other values."""
        reader = Reader(self._data, position)
        nulls = reader.integer((len(self._readers) + 7) // 8)
        row: list[t.Value] = [None] * len(self._readers)
        for index, read in enumerate(self._readers):
            if not nulls >> index & 1:
                row[index], reader.position = read(self._data, reader.position)
        return row, reader.position
