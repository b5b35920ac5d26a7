"""Sort, Merge and Merge Join, against plain Python, in memory and spilled."""

import os
import random
import tempfile

import pytest

from ssisdb import spool
from ssisdb.datatypes.collation import collation_key
from ssisdb.datatypes.moments import ticks_of
from tests.support.flows import Flow
from tests.support.flows_transforms import merge, merge_join, multicast, sort
from tests.support.sample_values import TYPES, exactly, sample_values

COLUMNS = {"word": "WSTR,9", "n": "I4", "id": "I4"}
FULL, LEFT, INNER = range(3)


@pytest.fixture(params=[(7, 600), (40, 3000), (None, None)], ids=["tiny", "spilled", "in memory"])
def flow(request, monkeypatch):
    batch_rows, memory_bytes = request.param
    monkeypatch.setattr(spool, "MEMORY_BYTES", memory_bytes or spool.MEMORY_BYTES)
    return Flow(batch_rows=batch_rows)


def some_rows(count, seed, words=("a", "A", "b", "B", "_", "é", "co-op", "cop", None)):
    source = random.Random(seed)
    return [(source.choice(words), source.choice([None, 1, 2, 3]), seed * 1000 + id) for id in range(count)]


def ordered(rows, flags=0):
    """By word, then by n descending; NULL is lowest."""
    return sorted(rows, key=lambda r: (r[0] is not None, collation_key(r[0] or "", flags), -(r[1] or 0)))


def test_sort_is_stable_and_follows_windows(flow):
    rows = some_rows(150, 1)
    flow.collect(sort(flow, flow.rows(COLUMNS, rows), ["word", "-n"]))
    assert flow.run().rows() == ordered(rows)


def test_long_keys_are_sorted_and_merged_by_their_last_letters(flow):
    rows = some_rows(60, 3, ["x" * 200 + end for end in ("a", "B", "_", "é", "")])
    sorted_rows = sort(flow, flow.rows(COLUMNS | {"word": "WSTR,300"}, rows), ["word", "-n"])
    flow.collect(merge(flow, *multicast(flow, sorted_rows)))
    assert [row[:2] for row in flow.run().rows()] == [row[:2] for row in ordered(rows * 2)]


def test_sort_keeps_the_first_row_of_each_key_under_its_flags(flow):
    rows = some_rows(150, 2)
    flow.collect(sort(flow, flow.rows(COLUMNS, rows), ["word", "-n"], flags=1, distinct=True))
    firsts = {(word and word.lower(), n): (word, n, id) for word, n, id in reversed(rows)}
    assert flow.run().rows() == ordered(firsts.values(), flags=1)


def test_every_type_passes_a_spilled_sort_unchanged(monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 5000)
    flow, columns = Flow(batch_rows=20), {f"c{at}": type for at, type in enumerate(TYPES.values())}
    rows = list(zip(*(sample_values(type, 50) for type in columns.values()), strict=True))
    at = list(TYPES).index("DBTIMESTAMPOFFSET,7")
    flow.collect(sort(flow, flow.rows(columns, rows), [f"c{at}"]))
    rows.sort(key=lambda row: (row[at] is not None, row[at] and ticks_of(row[at])))
    assert [list(map(exactly, row)) for row in flow.run().rows()] == [list(map(exactly, row)) for row in rows]


def sides(flow, left, right):
    return [flow.rows(COLUMNS, rows, sorted_by=["word", "-n"]) for rows in (left, right)]


@pytest.mark.parametrize("counts", [(60, 90), (0, 20), (20, 0)])
def test_merge_interleaves(flow, counts):
    first, second = ordered(some_rows(counts[0], 1)), ordered(some_rows(counts[1], 2))
    flow.collect(merge(flow, *sides(flow, first, second)))
    assert flow.run().rows() == ordered(first + second)


@pytest.mark.parametrize(("keys", "nulls_equal", "right_count"), [(1, True, 40), (2, False, 40), (2, True, 0)])
@pytest.mark.parametrize("join_type", [FULL, LEFT, INNER])
def test_merge_join_gives_every_pairing_in_key_order(flow, join_type, keys, nulls_equal, right_count):
    left, right = ordered(some_rows(50, 1)), ordered(some_rows(right_count, 2, ["a", "B", "c", "cop", None]))
    flow.collect(merge_join(flow, *sides(flow, left, right), join_type, keys, nulls_equal))
    pairs = [(a, b) for a in left for b in right if a[:keys] == b[:keys] and (nulls_equal or None not in a[:keys])]
    expected = [a + b for a, b in pairs]
    if join_type != INNER:
        expected += [a + (None,) * 3 for a in left if all(a != paired for paired, _ in pairs)]
    if join_type == FULL:
        expected += [(None,) * 3 + b for b in right if all(b != paired for _, paired in pairs)]
    rows = flow.run().rows()
    assert sorted(rows, key=repr) == sorted(expected, key=repr)
    found = [(*(row if row[2] else row[3:])[:keys], None) for row in rows]
    assert found == ordered(found)


@pytest.mark.parametrize("batch_rows", [2, 9])
def test_input_that_only_claims_to_be_sorted_fails(batch_rows):
    flow = Flow(batch_rows=batch_rows)
    by_code_point = [(word, 1, 1) for word in "ABab"]
    flow.collect(merge_join(flow, *sides(flow, [], by_code_point), INNER))
    assert '"Right" is not sorted by "word": row 3 has "a" after "B"' in flow.run().failure


def test_input_that_is_not_marked_as_sorted_is_refused():
    flow = Flow()
    flow.collect(merge_join(flow, flow.rows(COLUMNS, []), flow.rows(COLUMNS, [], sorted_by=["word"]), INNER))
    assert '"Left" is not marked as sorted' in flow.run().failure


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_sort_without_room_to_spill_says_what_to_do(monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 600)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: open("/dev/full", "w+b"))  # noqa: SIM115
    flow = Flow(batch_rows=7)
    flow.collect(sort(flow, flow.rows(COLUMNS, some_rows(150, 1)), ["word"]))
    assert "Set TMPDIR to a folder with more room" in flow.run().failure
