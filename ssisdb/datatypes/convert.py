"""Converts whole columns between DT_ types, with the results that `casts` defines."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from ssisdb.datatypes.casts import GUID_PATTERN, caster
from ssisdb.datatypes.columns import from_python, nulls, only_where, to_python
from ssisdb.datatypes.date_kernels import date_from_date, date_from_days, date_from_text, date_text, iso_text
from ssisdb.datatypes.families import BINARIES, DATES, FLOATS, INTEGERS, NUMBERS, STRINGS, TEMPORALS, TEXTS
from ssisdb.datatypes.locales import US_ENGLISH, locale_of
from ssisdb.datatypes.number_kernels import number_from_number, number_from_text
from ssisdb.datatypes.number_text_kernels import number_text
from ssisdb.datatypes.problem_kernels import cut_to_fit, surely_invalid
from ssisdb.datatypes.problems import ConversionError, Problem
from ssisdb.datatypes.rowwise import settle, worth_a_kernel
from ssisdb.datatypes.text_kernels import fitting_text, longest
from ssisdb.datatypes.types import DataType, Kind

__all__ = ["Converted", "cause_of", "convert", "converted_by_kernel", "iso_text", "text_of"]

_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


@dataclass(frozen=True, slots=True)
class Converted:
    values: pl.Series  # cut where truncated, and NULL after any other problem
    problems: pl.Series | None  # a Problem for each bad row and NULL for the others; None if all are good


def convert(
    values: pl.Series,
    source: DataType,
    target: DataType,
    locale_id: int = US_ENGLISH,
    *,
    fast_parse: bool = False,
    active: pl.Series | None = None,
) -> Converted:
    """Convert a column, checking it against the target's length, code page and range. A length of 0 is no limit.

    Rows that are not `active` get no problem and any value.
    """
    cast = caster(source, target, locale_id, fast_parse)
    if values.null_count() == len(values):
        return Converted(nulls(target, len(values)).alias(values.name), None)

    def convert_one(value: Any) -> tuple[Any, int | None]:
        try:
            return cast(value), None
        except ConversionError as error:
            return error.value, int(error.problem)

    result, known = _begun(values, source, target, locale_id, fast_parse)
    if result is values:
        return Converted(values, None)
    if known is not None:
        known = known if active is None else only_where(active, known)
        active = known.is_null() if active is None else active & known.is_null()
    result, problems = settle(result, target, [(values, source)], convert_one, active)
    if known is not None and known.null_count() < len(known):
        problems = known if problems is None else known.fill_null(problems)
    return Converted(result.alias(values.name), None if problems is None else problems.cast(pl.UInt8))


def _begun(
    values: pl.Series, source: DataType, target: DataType, locale_id: int, fast_parse: bool
) -> tuple[pl.Series | None, pl.Series | None]:
    """Return values and problems, as far as those show without taking each row by itself."""
    if source.kind in TEXTS and target.kind in STRINGS and 0 < target.length < longest(values):
        kept, cut = cut_to_fit(values, target)
        return kept, _marked(cut, Problem.TRUNCATED)
    result = converted_by_kernel(values, source, target, locale_id, fast_parse)
    if result is None or source.kind not in TEXTS:
        return result, None
    if not worth_a_kernel(result.null_count() - values.null_count(), len(values)):
        return result, None
    left = result.is_null() & values.is_not_null()
    return result, _marked(surely_invalid(values, left, target, locale_id, fast_parse), Problem.INVALID)


def _marked(mask: pl.Series, problem: Problem) -> pl.Series | None:
    return only_where(mask, pl.Series([int(problem)], dtype=pl.UInt8)) if mask.any() else None


def cause_of(
    values: pl.Series, index: int, source: DataType, target: DataType, locale_id: int, fast_parse: bool
) -> str:
    """Return the likely cause of one row's problem, such as another locale, or "" if there is none to name."""
    try:
        caster(source, target, locale_id, fast_parse)(to_python(values.slice(index, 1), source)[0])
    except ConversionError as error:
        return error.cause
    return ""


def text_of(values: pl.Series, data_type: DataType, locale_id: int = US_ENGLISH) -> pl.Series:
    """Return the values as SSIS writes them into a string column or a flat file."""
    return convert(values, data_type, DataType(Kind.WSTR), locale_id).values


def converted_by_kernel(
    values: pl.Series, source: DataType, target: DataType, locale_id: int, fast_parse: bool = False
) -> pl.Series | None:
    """Convert the ordinary values and leave NULL for the others, or return None for a pair that has no kernel."""
    if target.kind in TEXTS:
        text = _text(values, source, target, locale_id)
        return None if text is None else fitting_text(text, target)
    if source.kind in BINARIES and target.kind in BINARIES:
        limited = target.kind is Kind.BYTES and target.length
        return only_where(values.bin.size() <= target.length, values) if limited else values
    if source == target:
        return values
    if source.kind in TEXTS:
        if target.kind in NUMBERS:
            return number_from_text(values, target, locale_id, fast_parse)
        if target.kind in TEMPORALS:
            return date_from_text(values, source, target, locale_id, fast_parse)
        if target.kind is Kind.BOOL:
            return values.str.to_lowercase().replace_strict(_BOOLEANS, default=None, return_dtype=pl.Boolean)
        if target.kind is Kind.GUID:
            good = values.str.contains(rf"^(?:{GUID_PATTERN}|\{{{GUID_PATTERN}\}})$")
            return only_where(good, values.str.strip_chars("{}").str.to_uppercase())
    if source.kind in NUMBERS and target.kind in NUMBERS:
        return number_from_number(values, source, target)
    if source.kind in TEMPORALS and target.kind in TEMPORALS:
        return date_from_date(values, source, target)
    if source.kind is Kind.BOOL and target.kind in NUMBERS:
        return from_python(list(map(caster(source, target), (False, True))), target).gather(values.cast(pl.UInt32))
    if source.kind in NUMBERS and target.kind is Kind.BOOL:
        return values.to_physical().cast(pl.Boolean)
    if source.kind in INTEGERS | FLOATS and target.kind in DATES - {Kind.FILETIME}:
        return date_from_days(values, source, target)
    return None


def _text(values: pl.Series, source: DataType, target: DataType, locale_id: int) -> pl.Series | None:
    if source.kind in TEXTS:
        return values
    if source.kind in NUMBERS:
        return number_text(values, source, locale_id)
    if source.kind in TEMPORALS:
        return date_text(values, source, locale_of(locale_id) if source.kind is Kind.DATE else None)
    if source.kind is Kind.BOOL:
        return pl.Series(["False", "True"]).gather(values.cast(pl.UInt32))
    if source.kind is Kind.GUID:
        return "{" + values + "}"
    if source.kind in BINARIES and target.kind in STRINGS:
        return values.bin.encode("hex").str.to_uppercase()
    return None
