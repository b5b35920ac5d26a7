"""Reads a flat file: skips what comes before the data, then gives its rows a block at a time."""

import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from ssisdb.dataflow.batch import BATCH_BYTES
from ssisdb.dataflow.flatfile.decoding import utf8_blocks
from ssisdb.dataflow.flatfile.delimited import DelimitedSplitter
from ssisdb.dataflow.flatfile.fixed import FixedSplitter
from ssisdb.dataflow.flatfile.header import are_declared, check_names, check_separator
from ssisdb.dataflow.flatfile.layout import Format, Layout
from ssisdb.dataflow.flatfile.rows import Rows, Splitter, ending, whole_rows_end
from ssisdb.errors import SsisError

MAX_ROW_BYTES = 64 << 20
_TITLE_ROWS, _TITLE_BYTES = 20, 1 << 16  # how far below its place a names row is looked for
_NO_HEADER = "The end of the data file was reached while reading header rows: the file is empty, or was cut short."


def splitter_for(layout: Layout) -> Splitter:
    return DelimitedSplitter(layout) if layout.format is Format.DELIMITED else FixedSplitter(layout)


class Reader:
    def __init__(
        self,
        file: BinaryIO,
        layout: Layout,
        splitter: Splitter,
        warn: Callable[[str], object],
        block_bytes: int = BATCH_BYTES,
    ) -> None:
        self._layout = layout
        self._splitter = splitter
        self._warn = warn
        self._blocks = utf8_blocks(file, layout.code_page, block_bytes)
        self._data = b""
        self._coming: bytes | None = None
        self._final = False

    def __iter__(self) -> Iterator[Rows]:
        self._fill()
        for _ in range(self._layout.header_rows):
            if not self._skip_header_row():
                self._warn(_NO_HEADER)
                return
        if self._layout.names_row:
            self._take_names()
        for _ in range(self._layout.data_rows_to_skip):
            if not self._skip_data_row():
                return
        if not self._layout.names_row and self._layout.format is Format.DELIMITED and len(self._layout.columns) > 1:
            check_separator(self._next_rows(), self._layout)
        while True:
            rows, taken = self._splitter.split(self._data, self._final)
            self._data = self._data[taken:]
            if rows is not None:
                yield rows
            if self._final:
                return
            self._fill()

    def _fill(self) -> None:
        if len(self._data) > MAX_ROW_BYTES:
            start = self._data[:60].decode(errors="ignore")
            raise SsisError(
                f"A row is longer than {MAX_ROW_BYTES >> 20} MB. It begins {start!r}; "
                "a text qualifier may not be closed, or the row delimiter may be wrong."
            )
        # Looking a block ahead shows which is the last, so a small file is split in one go.
        self._data += next(self._blocks, b"") if self._coming is None else self._coming
        self._coming = next(self._blocks, None)
        self._final = self._coming is None

    def _skip_header_row(self) -> bool:
        delimiter = self._layout.header_delimiter
        # Here the whole delimiter must match: one such as ",\r\n" is chosen to skip several lines at once.
        start = delimiter.rstrip("\r\n")
        pattern = re.escape(start.encode()) + (b"(?:%s)" % ending("\n") if start != delimiter else b"")
        while True:
            whole = len(self._data) if self._final else whole_rows_end(self._data, delimiter)
            if found := re.compile(pattern).search(self._data, 0, whole):
                self._data = self._data[found.end() :]
                return True
            if self._final:
                if self._data.strip().count(b"\n"):
                    raise SsisError(f"The header row delimiter {delimiter!r} is not in the file.")
                return False
            self._fill()

    def _skip_data_row(self) -> bool:
        """Here a blank line counts, for it may be the very row that the package means to skip."""
        layout = self._layout
        if layout.format is not Format.FIXED_WIDTH:
            while not (self._final or whole_rows_end(self._data, layout.row_delimiter)):
                self._fill()
            found = re.search(ending(layout.row_delimiter), self._data)
            if found and not (layout.qualifier and layout.qualifier.encode() in self._data[: found.start()]):
                self._data = self._data[found.end() :]
                return True
        return self._take_row() is not None

    def _take_row(self) -> list[str] | None:
        while (found := self._splitter.first_row(self._data, self._final)) is None:
            if self._final:
                return None
            self._fill()
        self._data = self._data[found[1] :]
        return found[0]

    def _take_names(self) -> None:
        layout, start = self._layout, self._data
        if (names := self._take_row()) is None:
            self._warn(_NO_HEADER)
        elif not are_declared(names, layout):
            ended = bool(self._data or re.search(ending(layout.row_delimiter), start))
            if warning := check_names(names, list(self._next_rows()), layout, ended):
                self._warn(warning)

    def _next_rows(self) -> Iterator[list[str]]:
        """Look at a few rows without taking them."""
        whole = self._final and len(self._data) <= _TITLE_BYTES
        data = self._data[:_TITLE_BYTES]
        data = data if whole else data[: whole_rows_end(data, "\n")]
        for _ in range(_TITLE_ROWS):
            if not data or (found := self._splitter.first_row(data, whole)) is None:
                return
            yield found[0]
            data = data[found[1] :]
