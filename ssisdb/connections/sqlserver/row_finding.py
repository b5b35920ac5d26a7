"""Finds the rows in a stretch of TDS, and their values, without visiting them one by one.

A row's length shows only once it is read. So every byte that could start a row is read as one, all at once and a column
at a time; the true rows are then those that follow on from the first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssisdb.connections.sqlserver.response import Token
from ssisdb.connections.sqlserver.values import NULL_CHUNKS, UNKNOWN_LENGTH
from ssisdb.connections.sqlserver.wire_types import Framing, WireType

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]
PADDING = 512  # past the end, so that a short value can be read at any position


class Memory:
    """Bytes in which a number of any width can be read at any position."""

    def __init__(self, *parts: bytes | memoryview) -> None:
        self.data = b"".join([*parts, bytes(PADDING)])
        self.size = len(self.data) - PADDING
        self.bytes = np.frombuffer(self.data, np.uint8)

    def read(self, layout: str, positions: Numbers) -> NDArray[Any]:
        type = np.dtype(layout)
        overlapping = np.ndarray(len(self.data) - type.itemsize + 1, type, self.data, strides=(1,))
        return overlapping[positions]

    def length(self, layout: str, positions: Numbers) -> Numbers:
        return self.read(layout, positions).astype(np.int64)


@dataclass(slots=True)
class Values:
    """Where one column's values lie. For chunks, from the first chunk's length to the terminator's end."""

    starts: Numbers
    ends: Numbers
    null: Mask

    def __getitem__(self, rows: Numbers) -> "Values":
        return Values(self.starts[rows], self.ends[rows], self.null[rows])


def find_rows(memory: Memory, types: Sequence[WireType]) -> tuple[list[Values], int]:
    """Return the values of the whole rows at the start of the memory, and the position after them."""
    size = memory.size
    rows = np.flatnonzero(memory.bytes[:size] - np.uint8(Token.ROW) < 2)
    sparse = memory.bytes[rows] == Token.SPARSE_ROW
    at = rows + 1 + sparse * ((len(types) + 7) // 8)
    found: list[Values] = []
    for number, type in enumerate(types):
        at = np.minimum(at, size + 1)  # Any position past the end marks a row that is false or incomplete.
        values = _step(memory, type, at)
        if sparse.any():
            absent = sparse & (memory.bytes[np.minimum(rows + 1 + number // 8, size)] & (1 << number % 8) != 0)
            values = Values(
                np.where(absent, at, values.starts), np.where(absent, at, values.ends), values.null | absent
            )
        found.append(values)
        at = values.ends
        possible = at <= size
        if np.count_nonzero(possible) < 0.7 * len(rows):
            kept = np.flatnonzero(possible)
            rows, sparse, at, found = rows[kept], sparse[kept], at[kept], [values[kept] for values in found]
    whole = np.flatnonzero(at <= size)
    true = whole[_chain(rows[whole], at[whole])]
    return [values[true] for values in found], int(at[true[-1]]) if len(true) else 0


def _step(memory: Memory, type: WireType, at: Numbers) -> Values:
    beyond = memory.size + 1
    if type.framing is Framing.FIXED:
        return Values(at, at + type.size, np.zeros(len(at), np.bool_))
    if type.framing is Framing.BYTE:
        length = memory.bytes[at]
        null = length == 0
        valid = length <= 17 if type.precision else (length == type.size) | null
        return Values(at + 1, np.where(valid, at + 1 + length, beyond), null)
    if type.framing is Framing.SHORT:
        count = memory.length("<u2", at)
        null = count == 0xFFFF
        count[null] = 0
        return Values(at + 2, np.where(count <= 8000, at + 2 + count, beyond), null)
    if type.framing is Framing.LONG:
        count = memory.length("<u4", at)
        return Values(at + 4, at + 4 + count, count == 0)
    if type.framing is Framing.TEXT_POINTER:
        pointer = memory.length("u1", at)
        null = pointer == 0
        starts = np.where(null, at + 1, at + 1 + pointer + 12)
        return Values(starts, np.where(null, starts, starts + memory.length("<u4", at + 1 + pointer + 8)), null)
    total = memory.read("<u8", at)
    null = total == NULL_CHUNKS
    valid = (total < 2**31) | (total >= UNKNOWN_LENGTH)
    ends = np.where(valid, at + 8, beyond)
    unfinished = np.flatnonzero(~null & (ends < beyond))
    while len(unfinished):
        count = memory.length("<u4", ends[unfinished])
        ends[unfinished] += 4 + count
        unfinished = unfinished[(count > 0) & (ends[unfinished] < beyond)]
    return Values(at + 8, ends, null)


def _chain(starts: Numbers, ends: Numbers) -> Numbers:
    """Follow rows from position 0. Most are followed by the next candidate, so this loops only over the exceptions."""
    if not len(starts) or starts[0] != 0:
        return np.zeros(0, np.int64)
    breaks = np.append(np.flatnonzero(ends[:-1] != starts[1:]), len(starts) - 1)
    landings = np.minimum(np.searchsorted(starts, ends[breaks]), len(starts) - 1)
    following = np.where(starts[landings] == ends[breaks], np.searchsorted(breaks, landings), -1).tolist()
    visited, run = [], 0
    while run >= 0:
        visited.append(run)
        run = following[run]
    edges = np.zeros(len(starts) + 1, np.int8)
    edges[0] = 1
    edges[landings[visited[:-1]]] += 1
    edges[breaks[visited] + 1] -= 1
    return np.flatnonzero(np.cumsum(edges, dtype=np.int8))


def chunks_of(memory: Memory, values: Values) -> tuple[Numbers, Numbers, Numbers]:
    """Return the start and the end of every chunk, in order, and each value's whole length."""
    lengths = np.zeros(len(values.starts), np.int64)
    starts, ends = [lengths[:0]], [lengths[:0]]
    rows = np.flatnonzero(~values.null)
    at = values.starts[rows]
    while len(rows):
        count = memory.length("<u4", at)
        more = count > 0
        rows, at, count = rows[more], at[more] + 4, count[more]
        starts.append(at)
        at = at + count
        ends.append(at)
        lengths[rows] += count
    return np.sort(np.concatenate(starts)), np.sort(np.concatenate(ends)), lengths
