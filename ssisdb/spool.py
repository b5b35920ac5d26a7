"""A queue of frames that moves to disk when it outgrows its share of memory."""

import os
import tempfile
from collections import deque
from collections.abc import Iterator
from typing import IO, Literal, NamedTuple, cast

import polars as pl

from ssisdb.cancellation import Cancellation
from ssisdb.errors import SsisError

# What a blocking component holds before it spills. Its peak is a few times this, while it sorts or groups.
MEMORY_BYTES = 48 << 20
# What may wait in memory for its turn on a connection.
_WAITING_BYTES = 16 << 20

_STRING_VIEW_BYTES = 16


def size_of(frame: pl.DataFrame) -> int:
    views = sum(type(dtype) in (pl.String, pl.Binary) for dtype in frame.dtypes)
    return int(frame.estimated_size()) + views * frame.height * _STRING_VIEW_BYTES


class Spilled(NamedTuple):
    place: int
    length: int
    plain_arrow: bool  # 128-bit integers are Polars' own


class SpillFile:
    """A temporary file without a name, so that not even a crash leaves rows behind. Using it notices a stop.

    Compressing takes three times as long, which does not tell where the rows wait for a server.
    """

    def __init__(
        self, cancellation: Cancellation, compression: Literal["uncompressed", "lz4"] = "uncompressed"
    ) -> None:
        self._compression = compression
        self._cancellation = cancellation
        self._file: IO[bytes] | None = None

    def write(self, frame: pl.DataFrame) -> Spilled:
        self._cancellation.check()
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="ssisdb-")  # noqa: SIM115
            place = self._file.seek(0, os.SEEK_END)
            # Plain strings are smaller than views.
            frame.write_ipc_stream(self._file, compression=self._compression, compat_level=pl.CompatLevel.oldest())
        except OSError as error:
            raise SsisError(
                f"Rows cannot be spilled to {tempfile.gettempdir()}: {error.strerror or error}. "
                "Set TMPDIR to a folder with more room.",
                0xC004704A,
            ) from None
        return Spilled(place, self._file.seek(0, os.SEEK_END) - place, pl.Int128 not in set(map(type, frame.dtypes)))

    def read(self, spilled: Spilled) -> pl.DataFrame:
        assert self._file is not None
        self._cancellation.check()
        self._file.seek(spilled.place)
        data = self._file.read(spilled.length)
        if not spilled.plain_arrow:
            return pl.read_ipc_stream(data)
        # Polars' reader would copy the bytes again and check every string. Only a flow that spills pays for the import.
        import pyarrow.ipc

        return cast(pl.DataFrame, pl.from_arrow(pyarrow.ipc.open_stream(data).read_all(), rechunk=False))

    def close(self) -> None:
        if self._file is not None:
            self._file.close()


class Spool:
    def __init__(self, file: SpillFile, memory_bytes: int = 0) -> None:
        self._file = file
        self._room = memory_bytes
        self._entries: deque[tuple[pl.DataFrame | Spilled, int]] = deque()  # each with the memory that it takes

    def __bool__(self) -> bool:
        return bool(self._entries)

    def push(self, frame: pl.DataFrame) -> None:
        if self._room and (size := size_of(frame)) < self._room:
            self._room -= size
            self._entries.append((frame, size))
        else:
            self._entries.append((self._file.write(frame), 0))

    def pop(self) -> pl.DataFrame:
        entry, size = self._entries.popleft()
        self._room += size
        return self._file.read(entry) if isinstance(entry, Spilled) else entry

    def drain(self) -> Iterator[pl.DataFrame]:
        while self:
            yield self.pop()


class WaitingSpool(Spool):
    """Rows that wait for their turn on a connection, with a file of their own."""

    def __init__(self, cancellation: Cancellation) -> None:
        super().__init__(SpillFile(cancellation, "lz4"), _WAITING_BYTES)

    def close(self) -> None:
        self._file.close()
