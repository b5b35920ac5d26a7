"""Holds blocks of rows in order, on disk once they are many."""

import io
import tempfile
from collections.abc import Iterator, Sequence

import polars as pl

from ssisdb.connections.link import Block, Field

_MEMORY_BYTES = 16 << 20


class BlockSpool:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        self._entries: list[tuple[int, Sequence[Field], list[int]]] = []

    def add(self, block: Block) -> None:
        columns = [*block.columns, *block.unreadable.values()]
        buffer = io.BytesIO()
        pl.DataFrame({str(at): column for at, column in enumerate(columns)}).write_ipc(buffer, compression="lz4")
        self._entries.append((self._file.write(buffer.getbuffer()), block.fields, list(block.unreadable)))

    def __iter__(self) -> Iterator[Block]:
        self._file.seek(0)
        for size, fields, unreadable in self._entries:
            columns = pl.read_ipc(self._file.read(size)).get_columns()
            yield Block(fields, columns[: len(fields)], dict(zip(unreadable, columns[len(fields) :], strict=True)))

    def close(self) -> None:
        self._file.close()
