"""The format of our raw files. Users keep these, so every later release must read what this one writes.

A file is the signature, then blocks, each after its length as eight little-endian bytes. The first block is JSON: the
format version, and each column's name and type. Every other block is an Arrow IPC stream of one batch, whose columns
are in that order and in the form that `datatypes.columns` gives them. A length of zero ends the file.
"""

import io
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

import polars as pl

from ssisdb.datatypes.names import describe
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import SsisError, Unsupported

Schema = Sequence[tuple[str, DataType]]

_SIGNATURE = b"ssisdb raw file\n"
_VERSION = 1
_END = bytes(8)


class RawReader:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file = file
        self._name = name
        self._size = os.fstat(file.fileno()).st_size
        if file.read(len(_SIGNATURE)) != _SIGNATURE:
            raise Unsupported(
                "A raw file written by SSIS",
                f"{name} is not a raw file that ssisdb wrote, and SSIS's own format is not published. "
                "Run the package that writes it here.",
            )
        try:
            header = json.loads(self._block())
            if header["version"] > _VERSION:
                raise SsisError(f"{name} was written by a later release of ssisdb.")
            self.schema: Schema = [
                (column.pop("name"), DataType(Kind(column.pop("kind")), **column)) for column in header["columns"]
            ]
        except (ValueError, KeyError, TypeError):
            raise self._damaged() from None

    def __iter__(self) -> Iterator[pl.DataFrame]:
        while block := self._block():
            try:
                yield pl.read_ipc_stream(io.BytesIO(block))
            except pl.exceptions.PolarsError:
                raise self._damaged() from None

    def _block(self) -> bytes:
        prefix = self._file.read(len(_END))
        length = int.from_bytes(prefix, "little")
        if len(prefix) < len(_END) or length > self._size - self._file.tell():
            raise self._damaged()
        return self._file.read(length)

    def _damaged(self) -> SsisError:
        return SsisError(f"The raw file {self._name} is incomplete or damaged.", 0xC0202073)


class RawWriter:
    """Until `commit`, a new file has no end, so what a failed flow left is not taken for all its rows."""

    def __init__(self, path: Path, schema: Schema, *, append: bool) -> None:
        self._file: BinaryIO = path.open("r+b" if append else "wb")
        self._old_end: int | None = None
        try:
            if append:
                self._seek_end(schema, str(path))
            else:
                columns = [{"name": name, **asdict(type)} for name, type in schema]
                self._file.write(_SIGNATURE)
                self._block(json.dumps({"version": _VERSION, "columns": columns}).encode())
        except BaseException:
            self._file.close()
            raise

    def write(self, batch: pl.DataFrame) -> None:
        buffer = io.BytesIO()
        # The oldest level writes plain strings: views would carry the whole of a buffer that a filter left behind.
        batch.write_ipc_stream(buffer, compat_level=pl.CompatLevel.oldest())
        self._block(buffer.getvalue())

    def commit(self) -> None:
        with self._file:
            self._file.write(_END)

    def close(self) -> None:
        """Without a commit, put a file that was being appended to back as it was."""
        if not self._file.closed:
            with self._file:
                if self._old_end is not None:
                    self._file.truncate(self._file.seek(self._old_end))
                    self._file.write(_END)

    def _seek_end(self, schema: Schema, name: str) -> None:
        same_columns(RawReader(self._file, name).schema, schema, name)
        end = self._file.seek(-len(_END), os.SEEK_END)
        if self._file.read() != _END:
            raise SsisError(f"The raw file {name} is incomplete, so nothing can be appended to it.", 0xC0202073)
        self._old_end = self._file.seek(end)

    def _block(self, data: bytes) -> None:
        self._file.write(len(data).to_bytes(len(_END), "little"))
        self._file.write(data)


def same_columns(saved: Schema, written: Schema, name: str) -> None:
    if list(saved) != list(written):
        old, new = (", ".join(f"{column} ({describe(type)})" for column, type in side) for side in (saved, written))
        raise SsisError(f"The raw file {name} has the columns {old}, but the input has {new}.", 0xC0202071)
