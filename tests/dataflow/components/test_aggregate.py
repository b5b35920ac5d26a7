import random
import tempfile
from collections import defaultdict
from decimal import Decimal

import pytest

from ssisdb import spool
from ssisdb.datatypes.moments import ticks_of
from ssisdb.dtsx.model import Result
from ssisdb.runtime.events import RowsSent
from tests.support.flows import Flow
from tests.support.flows_transforms import aggregate
from tests.support.running import Stopper
from tests.support.sample_values import TYPES, exactly, sample_values

MEASURES = [
    ("count all", None, "UI8"),
    ("count", "n", "UI8"),
    ("distinct", "n", "UI4"),
    ("sum", "n", "I8"),
    ("average", "n", "R8"),
    ("minimum", "n"),
    ("maximum", "n"),
]


def summary(values):
    known = [value for value in values if value is not None]
    rest = (sum(known), sum(known) / len(known), min(known), max(known)) if known else (None,) * 4
    return len(values), len(known), len(set(known)), *rest


def aggregated(columns, rows, measures, batch_rows=None, flags=0):
    flow = Flow(batch_rows=batch_rows)
    flow.collect(aggregate(flow, flow.rows(columns, rows), measures, flags))
    return flow.run()


@pytest.mark.parametrize(("batch_rows", "memory_bytes"), [(50, 2000), (7, 10**8), (None, 10**8)])
@pytest.mark.parametrize("grouped", [True, False])
def test_results_are_those_of_plain_python(monkeypatch, batch_rows, memory_bytes, grouped):
    monkeypatch.setattr(spool, "MEMORY_BYTES", memory_bytes)
    source = random.Random(1)
    numbers = [None] * 200 + [2**31 - 1] * 50 + list(range(400))
    rows = [(source.choice([None, *map(str, range(150))]), source.choice(numbers)) for _ in range(500)]
    groups = defaultdict(list)
    for word, n in rows:
        groups[(word,) if grouped else ()].append(n)
    result = aggregated({"word": "WSTR,3", "n": "I4"}, rows, [("group", "word")] * grouped + MEASURES, batch_rows)
    assert sorted(result.rows(), key=repr) == sorted((key + summary(ns) for key, ns in groups.items()), key=repr)


def test_no_rows_give_one_row_unless_grouped():
    assert aggregated({"n": "I4"}, [], MEASURES).rows() == [summary([])]
    assert aggregated({"n": "I4"}, [], [("group", "n"), *MEASURES]).rows() == []


def test_case_counts_unless_the_flags_say_otherwise():
    rows, measures = [("b",), ("A",), ("a",), ("b",)], [("group", "word"), ("count all", None, "UI8")]
    assert aggregated({"word": "WSTR,1"}, rows, measures).rows() == [("b", 2), ("A", 1), ("a", 1)]
    assert aggregated({"word": "WSTR,1"}, rows, measures, 2, flags=1).rows() == [("b", 2), ("A", 2)]
    assert aggregated({"word": "WSTR,1"}, rows, measures[:1], 2).rows() == [("b",), ("A",), ("a",)]


def test_money_and_decimals_are_exact():
    big = Decimal("1234567890123456789012345678.0000000001")
    rows = [(Decimal("0.01"), big), (Decimal("0.01"), big), (Decimal(0), big.copy_negate())]
    measures = [("sum", "price"), ("average", "price"), ("sum", "big"), ("average", "price", "R8")]
    result = aggregated({"price": "CY", "big": "NUMERIC,38,10"}, rows, measures, 2)
    assert result.rows() == [(Decimal("0.02"), Decimal("0.0067"), big, pytest.approx(0.02 / 3))]


@pytest.mark.parametrize(("type", "value"), [("I8", 2**62), ("NUMERIC,38,0", Decimal(2**126)), ("R8", 1e308)])
def test_an_overflowing_sum_fails(type, value):
    assert '"sum n" overflows' in aggregated({"n": type}, [(value,)] * 4, [("sum", "n")]).failure


@pytest.mark.parametrize("name", ["DBTIMESTAMPOFFSET,7", "DBTIME2,7", "DBDATE"])
def test_extremes_of_dates_keep_every_digit(name):
    values = sample_values(TYPES[name], 12)
    [row] = aggregated({"t": TYPES[name]}, [(v,) for v in values], [("minimum", "t"), ("maximum", "t")], 5).rows()
    known = [value for value in values if value is not None]
    assert list(map(exactly, row)) == [exactly(pick(known, key=ticks_of)) for pick in (min, max)]


def test_strings_have_no_maximum():
    assert 'Maximum does not apply to "word"' in aggregated({"word": "WSTR,1"}, [], [("maximum", "word")]).failure


def test_a_stop_ends_the_work_on_spilled_rows(monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 2000)
    stopper = Stopper(lambda reports: type(reports[-1]) is RowsSent and reports[-1].from_component == "Aggregate")
    flow = Flow(batch_rows=100)
    flow.collect(aggregate(flow, flow.rows({"n": "I4"}, [(n,) for n in range(2000)]), [("group", "n")]))
    result = flow.run(sink=stopper, cancellation=stopper.cancellation)
    sent = [report.rows for report in result.reports if type(report) is RowsSent and report.to_component != "Aggregate"]
    assert result.results["Flow"] is Result.CANCELED and 0 < sum(sent) < 200


def test_a_folder_that_cannot_take_spilled_rows_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 2000)
    flow = Flow(batch_rows=100)
    flow.collect(aggregate(flow, flow.rows({"n": "I4"}, [(n,) for n in range(2000)]), [("group", "n")]))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    assert "Set TMPDIR" in flow.run().failure
