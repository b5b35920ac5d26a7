"""Seeded values of every DT_ type, with the extremes and NULL among them."""

import random
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

from ssisdb.datatypes.families import (
    BINARIES,
    DECIMALS,
    FLOATS,
    INTEGERS,
    TEXTS,
    TIMES,
    digits,
    fraction_digits,
    unscaled_range,
)
from ssisdb.datatypes.moments import FIRST_TICK, LAST_TICK, TICKS_PER_DAY, datetime_at, ticks_of, time_at
from ssisdb.datatypes.names import parse_type
from ssisdb.datatypes.numbers import EXACT, to_single
from ssisdb.datatypes.types import Kind

TYPES = {
    name: parse_type(f"DT_{name}")
    for name in [
        "BOOL",
        "I1",
        "I2",
        "I4",
        "I8",
        "UI1",
        "UI4",
        "UI8",
        "R4",
        "R8",
        "CY",
        "DECIMAL,3",
        "NUMERIC,9,2",
        "NUMERIC,18,0",
        "NUMERIC,38,10",
        "NUMERIC,38,37",
        "WSTR,4",
        "WSTR,60",
        "STR,6,1252",
        "STR,6,65001",
        "STR,8,932",
        "NTEXT",
        "TEXT,1252",
        "BYTES,8",
        "IMAGE",
        "GUID",
        "DATE",
        "DBDATE",
        "DBTIME",
        "DBTIME2,7",
        "DBTIMESTAMP",
        "DBTIMESTAMP2,2",
        "DBTIMESTAMP2,7",
        "DBTIMESTAMPOFFSET,7",
        "FILETIME",
    ]
}
_WORDS = ["", " ", "a", "A", "ab", "a,b", ",a,,b;c", " a ", "co-op", "coop", "O'Neil", "_x", "aaaa", "12", "a\r\nb"]
_RARE_WORDS = ["é", "e\u0301", "straße", "İ", "ΟΣ", "😀", "a😀b", "日本語", "€5", "ǆ", "Ａ", "\t"]


def sample_values(data_type, count, seed=0):
    source = random.Random(f"{data_type} {seed}")
    return [None if source.random() < 0.05 else _value(data_type, source) for _ in range(count)]


def _value(data_type, source):
    kind = data_type.kind
    if kind in INTEGERS | DECIMALS:
        least, greatest = unscaled_range(data_type)
        size = 10 ** source.randint(0, len(str(greatest)))
        near = [least, greatest, 0, source.randint(-3, 12), source.randint(-9, 9) * size // 2]
        count = source.choice([source.choice(near), source.randint(-size, size), source.randint(-3, 12)])
        count = min(max(count, least), greatest)
        return count if kind in INTEGERS else Decimal(count).scaleb(-digits(data_type)[1], EXACT)
    if kind in FLOATS:
        wide = source.uniform(-1, 1) * 10 ** source.randint(-12, 20)
        edge = source.choice([0.0, 0.5, 1.5, -2.5, 0.29, 1e-3, 0.1, 1000.0, 2.0**31, 2.0**63, 3e38, 1e-30])
        number = source.choice([wide, edge, round(source.uniform(-500, 500), 2), float(source.randint(-5, 50))])
        return to_single(number) if kind is Kind.R4 else number
    if kind in TEXTS:
        return "".join(source.choices(_WORDS * 3 + _RARE_WORDS, k=source.randint(1, 3)))
    if kind in BINARIES:
        return source.randbytes(source.choice([0, 1, 4, 8, 16]))
    if kind is Kind.GUID:
        return UUID(int=source.getrandbits(128))
    return source.random() < 0.5 if kind is Kind.BOOL else _moment(data_type, source)


def _moment(data_type, source):
    recent = source.randint(ticks_of(date(1890, 1, 1)), ticks_of(date(2040, 1, 1)))
    edge = source.choice([FIRST_TICK, LAST_TICK, ticks_of(datetime(1899, 12, 30, 6)), ticks_of(date(2020, 1, 31))])
    ticks = source.choice([recent, recent, recent - recent % TICKS_PER_DAY, recent - recent % 10**7, edge])
    ticks -= ticks % 10 ** (7 - fraction_digits(data_type))
    if data_type.kind in TIMES:
        return time_at(ticks)
    if data_type.kind is Kind.DBTIMESTAMPOFFSET:
        return datetime_at(ticks, source.choice([0, -210, 335, 840]) if abs(ticks) < 10**17 else 0)
    return datetime_at(ticks).date() if data_type.kind is Kind.DBDATE else datetime_at(ticks)


def exactly(value):
    """Spell out all of a value: Python's == overlooks an offset and a seventh digit."""
    if hasattr(value, "isoformat"):
        return value.isoformat(), getattr(value, "seventh_digit", 0)
    return value
