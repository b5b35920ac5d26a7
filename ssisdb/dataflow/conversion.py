"""Converts a column for a component, and turns what went wrong into faults."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.convert import cause_of, convert
from ssisdb.datatypes.locales import US_ENGLISH
from ssisdb.datatypes.names import describe
from ssisdb.datatypes.problems import Problem
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column


@dataclass(frozen=True, slots=True)
class ConversionCodes:
    """The ErrorCode that one kind of component gives each problem."""

    invalid: int
    truncated: int
    overflow: int


def convert_column(
    values: pl.Series,
    source: DataType,
    column: Column,
    codes: ConversionCodes,
    locale_id: int,
    *,
    target: DataType | None = None,
    fast_parse: bool = False,
) -> tuple[pl.Series, list[Fault]]:
    """Convert to the type of `column`, or to `target`, under the dispositions of `column`."""
    target = target or column.type
    converted = convert(values, source, target, locale_id, fast_parse=fast_parse)
    return converted.values, _faults(values, converted.problems, source, column, target, codes, locale_id, fast_parse)


def convert_alike(
    texts: Sequence[pl.Series], source: DataType, columns: Sequence[Column], codes: ConversionCodes, locale_id: int
) -> Iterator[tuple[pl.Series, list[Fault]]]:
    """Convert columns that have one type and one FastParse, in one go: for few rows the calls are most of the cost."""
    target, fast_parse, rows = columns[0].type, columns[0].properties.flag("FastParse"), len(texts[0])
    converted = convert(pl.concat(texts), source, target, locale_id, fast_parse=fast_parse)
    for number, (text, column) in enumerate(zip(texts, columns, strict=True)):
        problems = None if converted.problems is None else converted.problems.slice(number * rows, rows)
        faults = _faults(text, problems, source, column, target, codes, locale_id, fast_parse)
        yield converted.values.slice(number * rows, rows), faults


def _faults(
    values: pl.Series,
    problems: pl.Series | None,
    source: DataType,
    column: Column,
    target: DataType,
    codes: ConversionCodes,
    locale_id: int,
    fast_parse: bool,
) -> list[Fault]:
    if problems is None or problems.null_count() == len(problems):
        return []
    wanted = describe(target)

    def invalid(index: int) -> str:
        cause = cause_of(values, index, source, target, locale_id, fast_parse)
        return f"it cannot be converted to {wanted}{': ' if cause else ''}{cause}."

    return [
        Fault(problems == int(Problem.INVALID), codes.invalid, invalid, column, values),
        Fault(
            problems == int(Problem.OVERFLOW), codes.overflow, f"it is out of the range of {wanted}.", column, values
        ),
        Fault(
            problems == int(Problem.TRUNCATED),
            codes.truncated,
            f"it would be truncated to fit {wanted}.",
            column,
            values,
            truncation=True,
        ),
    ]


def decode_column(
    text: pl.Series, encoding: Literal["hex", "base64"], column: Column, codes: ConversionCodes
) -> tuple[pl.Series, list[Fault]]:
    """Read the bytes that a text spells, where a cast would take the bytes of the text itself."""
    digits = text.str.replace_all(r"\s|^0x" if encoding == "hex" else r"\s", "")
    data = digits.str.replace_many({"-": "+", "_": "/"}).str.decode(encoding, strict=False)  # Base64 has a URL form.
    values, faults = convert_column(data, DataType(Kind.IMAGE), column, codes, US_ENGLISH)
    reason = f"it is not {'hexadecimal' if encoding == 'hex' else 'Base64'}."
    return values, [Fault(data.is_null() & text.is_not_null(), codes.invalid, reason, column, text), *faults]
