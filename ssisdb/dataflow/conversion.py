"""Converts a column for a component, and turns what went wrong into faults."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.convert import convert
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
    problems = converted.problems
    if problems is None:
        return converted.values, []
    wanted = describe(target)
    kinds = (
        (Problem.INVALID, codes.invalid, f"it cannot be converted to {wanted}."),
        (Problem.OVERFLOW, codes.overflow, f"it is out of the range of {wanted}."),
        (Problem.TRUNCATED, codes.truncated, f"it would be truncated to fit {wanted}."),
    )
    return converted.values, [
        Fault(problems == int(problem), code, reason, column, values, truncation=problem is Problem.TRUNCATED)
        for problem, code, reason in kinds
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
