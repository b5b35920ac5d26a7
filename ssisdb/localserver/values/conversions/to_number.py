"""Conversions to bit, the integers, money, decimal and the floating-point types."""

import math
import re
import struct
from typing import Any

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.values import decimals, temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions.rules import failure, family_name, overflow, unconvertible
from ssisdb.localserver.values.metadata import max_length
from ssisdb.localserver.values.operation import Converter
from ssisdb.localserver.values.text import CURRENCY_SIGN
from ssisdb.localserver.values.types import Kind, SqlType

_INTEGER = re.compile(r" *+([+-]?) *+0*+([0-9]*+) *+")
_DECIMAL = re.compile(r" *+([+-]?) *+(?=\.?[0-9])0*+([0-9]*+)(?:\.([0-9]*+))? *+")
_MONEY = re.compile(rf"\s*+([+-]?) *+{CURRENCY_SIGN}? *+([+-]?) *+0*+([0-9]*+)(?:\.([0-9]*+))?\s*+")
_FLOAT = re.compile(r"\s*+[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eEdD][+-]?[0-9]++)? *+")
_SINGLE = struct.Struct("<f")
_LONGEST_NUMBER = 40  # digits; anything longer overflows every exact type


def function(source: SqlType, target: SqlType) -> Converter | None:
    if source.kind in t.TEXTS:
        return _from_text(source, target)
    if source.kind in t.EXACT_NUMBERS:
        return _from_exact(source, target)
    if source.kind in t.FLOATS:
        return _from_float(source, target)
    if source.kind in t.OLD_DATETIMES:
        return _from_datetime(source, target)
    return _from_binary(source, target)


def bounds(of: SqlType) -> tuple[int, int]:
    """The least and the greatest scaled integer of an exact type."""
    if of.kind in t.DECIMALS:
        return 1 - 10**of.precision, 10**of.precision - 1
    return t.INTEGER_RANGES[of.kind]


def single(value: float) -> float:
    """The nearest real."""
    try:
        rounded: float = _SINGLE.unpack(_SINGLE.pack(value))[0]
    except OverflowError:
        raise SqlError(232, f"Arithmetic overflow error for type real, value = {value:f}.", state=2) from None
    return rounded


def _out_of_range(value: Any, source: SqlType, target: SqlType) -> SqlError:
    if target.kind in t.DECIMALS:
        return overflow(family_name(source), target, 6 if source.kind in t.FLOATS else 8)
    if source.kind in t.FLOATS and target.kind is not Kind.BIGINT:
        return SqlError(232, f"Arithmetic overflow error for type {target.name}, value = {value:f}.", state=3)
    if source.kind in (Kind.SMALLINT, Kind.INT):
        state = {Kind.TINYINT: 2, Kind.SMALLINT: 1}.get(target.kind, 3)
        return SqlError(220, f"Arithmetic overflow error for data type {target.name}, value = {value}.", state=state)
    if source.kind is Kind.MONEY:
        return SqlError(237, f"There is insufficient result space to convert a money value to {target.name}.")
    if source.kind in t.DECIMALS and target.kind in t.MONEYS:
        return overflow("numeric", target, 4)
    return overflow("expression", target)


def _from_exact(source: SqlType, target: SqlType) -> Converter | None:
    unpack = decimals.unpack
    if target.kind is Kind.BIT:
        return lambda value: 1 if unpack(value) else 0
    if target.kind in t.FLOATS:
        unit = 10**source.scale
        if target.kind is Kind.REAL:
            return lambda value: single(unpack(value) / unit)
        return lambda value: unpack(value) / unit
    (low, high), (source_low, source_high) = bounds(target), bounds(source)
    same_form = source.scale == target.scale and decimals.packed_size(source) == decimals.packed_size(target)
    if same_form and low <= source_low <= source_high <= high:
        return None
    factor = 10 ** abs(target.scale - source.scale)
    grows, wide_source, wide_target = target.scale >= source.scale, source.is_wide, target.is_wide
    shrink = decimals.truncate if source.kind in t.DECIMALS and target.kind in t.INTEGERS else decimals.divide

    def rescale(value: Any) -> Any:
        scaled = unpack(value) if wide_source else value
        scaled = scaled * factor if grows else shrink(scaled, factor)
        if not low <= scaled <= high:
            raise _out_of_range(value, source, target)
        return decimals.pack(scaled, target) if wide_target else scaled

    return rescale


def _from_float(source: SqlType, target: SqlType) -> Converter | None:
    if target.kind is Kind.BIT:
        return lambda value: 1 if value else 0
    if target.kind in t.FLOATS:
        return single if target.kind is Kind.REAL else None
    low, high = bounds(target)
    truncates = target.kind in t.INTEGERS

    def to_exact(value: float) -> Any:
        scaled = int(value) if truncates else decimals.from_ratio(value, target.scale)
        if not low <= scaled <= high:
            raise _out_of_range(value, source, target)
        return decimals.pack(scaled, target)

    return to_exact


def _from_datetime(source: SqlType, target: SqlType) -> Converter:
    if target.kind in t.FLOATS or target.kind is Kind.BIT:
        finish = _from_float(t.FLOAT, target) or float
        return lambda value: finish(temporal.to_300ths(value - temporal.EPOCH) / temporal.to_300ths(temporal.DAY))
    low, high = bounds(target)

    def to_days(value: int) -> Any:
        scaled = decimals.divide((value - temporal.EPOCH) * 10**target.scale, temporal.DAY)
        if not low <= scaled <= high:
            raise _out_of_range(value, source, target)
        return decimals.pack(scaled, target)

    return to_days


def _from_binary(source: SqlType, target: SqlType) -> Converter:
    if target.kind is Kind.BIT:
        return lambda value: 1 if any(value[-1:]) else 0
    if target.kind not in t.DECIMALS:
        size, signed = max_length(target), target.kind is not Kind.TINYINT
        return lambda value: int.from_bytes(value[-size:].rjust(size, b"\0"), signed=signed)

    def to_decimal(value: bytes) -> Any:
        if len(value) < 8 or not value[1] <= value[0] <= t.MAX_PRECISION:
            raise unconvertible(source, target)
        scaled = decimals.rescale(int.from_bytes(value[4:20], "little"), value[1], target.scale)
        if scaled >= 10**target.precision:
            raise unconvertible(source, target)
        return decimals.pack(scaled if value[3] else -scaled, target)

    return to_decimal


def _from_text(source: SqlType, target: SqlType) -> Converter:
    if target.kind in t.FLOATS:
        return lambda value: _parse_float(value, source, target)
    if target.kind in t.DECIMALS:
        return lambda value: _parse_decimal(value, source, target)
    if target.kind in t.MONEYS:
        return lambda value: _parse_money(value, target)
    return lambda value: _parse_integer(value, source, target)


def _parse_integer(value: str, source: SqlType, target: SqlType) -> int:
    match = _INTEGER.fullmatch(value)
    if not match:
        if target.kind is Kind.BIT and value.strip(" ").lower() in ("true", "false"):
            return int("t" in value.lower())
        if target.kind is Kind.BIGINT:
            raise unconvertible(source, target)
        what = f"the {family_name(source)} value '{value[:2000]}' to data type {target.name}"
        raise failure(245, f"Conversion failed when converting {what}.")
    number = int(match[1] + (match[2][:_LONGEST_NUMBER] or "0"))
    if target.kind is Kind.BIT:
        return 1 if number else 0
    low, high = t.INTEGER_RANGES[target.kind]
    if low <= number <= high:
        return number
    if target.kind is Kind.BIGINT:
        raise overflow("expression", target)
    what = f"The conversion of the {family_name(source)} value '{value[:2000]}' overflowed"
    if target.kind is Kind.INT:
        raise failure(248, f"{what} an int column.")
    size = max_length(target)
    raise failure(244, f"{what} an INT{size} column. Use a larger integer column.", size)


def _scaled(sign: str, whole: str, fraction: str | None, scale: int) -> int:
    digits = whole[:_LONGEST_NUMBER] + (fraction or "")[: scale + 1].ljust(scale + 1, "0")
    magnitude = (int(digits) + 5) // 10
    return -magnitude if sign == "-" else magnitude


def _parse_decimal(value: str, source: SqlType, target: SqlType) -> int | bytes:
    match = _DECIMAL.fullmatch(value)
    if not match:
        raise unconvertible(source, target)
    scaled = _scaled(match[1], match[2], match[3], target.scale)
    if abs(scaled) >= 10**target.precision:
        raise overflow(family_name(source), target, 8)
    return decimals.pack(scaled, target)


def _parse_money(value: str, target: SqlType) -> int:
    match = _MONEY.fullmatch(value.replace(",", ""))
    if not match or (match[1] and match[2]):
        if target.kind is Kind.SMALLMONEY:
            raise failure(293, "Cannot convert char value to smallmoney. The char value has incorrect syntax.", 0)
        raise failure(235, "Cannot convert a char value to money. The char value has incorrect syntax.", 0)
    scaled = _scaled(match[1] or match[2], match[3], match[4], 4)
    low, high = t.INTEGER_RANGES[target.kind]
    if not low <= scaled <= high:
        raise overflow("expression", target)
    return scaled


def _parse_float(value: str, source: SqlType, target: SqlType) -> float:
    if not value.strip(" "):
        return 0.0
    if not _FLOAT.fullmatch(value):
        raise unconvertible(source, target)
    number = float(value.lower().replace("d", "e"))
    if math.isinf(number):
        raise overflow("expression", target)
    return single(number) if target.kind is Kind.REAL else number
