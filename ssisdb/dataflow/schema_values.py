"""Converts values as XML Schema and OData spell them: no locale, ISO 8601 dates and Base64."""

from dataclasses import replace
from datetime import datetime, tzinfo

import polars as pl

from ssisdb.dataflow.conversion import ConversionCodes, convert_column, decode_column
from ssisdb.dataflow.faults import Fault
from ssisdb.datatypes.families import BINARIES, DATETIMES, NUMBERS, TEMPORALS, TEXTS, fraction_digits
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.pipeline import Column

CODES = ConversionCodes(invalid=-1071607694, truncated=-1071607693, overflow=-1071607691)
_INVARIANT = 1033
_ZONE = r"(Z|[+-]\d\d:\d\d)$"
_NOT_A_VALUE = "?"


def from_schema_text(
    text: pl.Series, column: Column, zone: tzinfo | None, *, hexadecimal: bool = False
) -> tuple[pl.Series, list[Fault]]:
    """A time with an offset goes into a type without one as the time in `zone`, as .NET has it."""
    kind, spelled = column.type.kind, text
    if kind not in TEXTS:
        spelled = text.str.strip_chars()
        spelled = spelled.set((spelled == "").fill_null(False), None)
    if kind in NUMBERS:
        spelled = spelled.str.replace(",", _NOT_A_VALUE, literal=True)  # A decimal comma would pass for grouping.
    elif kind is Kind.GUID:
        spelled = "{" + spelled.str.strip_chars("{}") + "}"
    elif kind in BINARIES:
        return decode_column(spelled, "hex" if hexadecimal else "base64", column, CODES)
    elif kind in TEMPORALS:
        spelled = _moments(spelled, column.type, zone)
    values, faults = convert_column(spelled, DataType(Kind.WSTR), column, CODES, _INVARIANT)
    return values, [replace(fault, values=text) for fault in faults]


def _moments(text: pl.Series, type: DataType, zone: tzinfo | None) -> pl.Series:
    # Any other spelling, such as 01/02/2024, could be read in two ways.
    text = text.set(text.str.contains(r"^(\d{4}-\d\d-\d\d|\d\d:\d\d)").not_().fill_null(False), _NOT_A_VALUE)
    if type.kind is Kind.DBTIMESTAMPOFFSET:
        text = text.str.replace("Z$", "+00:00").str.replace(r"(:\d\d[.\d]*)([+-]\d\d:\d\d)$", "$1 $2")
    else:
        zoned = text.str.contains("T.*" + _ZONE).arg_true()
        if zoned.len() and type.kind in DATETIMES:
            text = text.scatter(zoned, [_local(value, zone) for value in text.gather(zoned)])
        text = text.str.replace(_ZONE, "")
    digits = fraction_digits(type)
    text = text.str.replace(rf"(\.\d{{{digits}}})\d+", "$1") if digits else text.str.replace(r"\.\d+", "")
    return text.str.replace("T", " ", literal=True)


def _local(text: str, zone: tzinfo | None) -> str:
    try:
        return datetime.fromisoformat(text).astimezone(zone).replace(tzinfo=None).isoformat()
    except (ValueError, OverflowError):
        return _NOT_A_VALUE
