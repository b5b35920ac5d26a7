"""The text form of a value of each DT_ type."""

import math
import re
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from ssisdb.datatypes.families import DECIMALS, FLOATS
from ssisdb.datatypes.locales import Locale, locale_of
from ssisdb.datatypes.moments import DAY_ZERO, fraction_ticks, offset_minutes
from ssisdb.datatypes.types import DataType, Kind

SIGNIFICANT_DIGITS = {Kind.R4: 8, Kind.R8: 17}

_FIELD = re.compile(r"%(-?)(\w)")


def formatter(data_type: DataType, locale_id: int) -> Callable[[Any], str]:
    kind, scale = data_type.kind, data_type.scale
    if kind in FLOATS | DECIMALS:
        point = locale_of(locale_id).point
        if kind in FLOATS:
            return lambda value: _float_text(value, SIGNIFICANT_DIGITS[kind]).replace(".", point)
        if kind is Kind.NUMERIC:
            return lambda value: _numeric_text(value, scale).replace(".", point)
        return lambda value: trimmed_text(value).replace(".", point)
    if kind is Kind.DATE:
        locale = locale_of(locale_id)
        return lambda value: _locale_text(value, locale)
    if kind in (Kind.DBTIME, Kind.DBTIME2, Kind.DBTIMESTAMP2, Kind.DBTIMESTAMPOFFSET):
        return lambda value: iso_text(value, 0 if kind is Kind.DBTIME else scale)
    return _FORMATTERS.get(kind, str)


def iso_text(value: date | time, scale: int) -> str:
    """Write a date or time as SQL Server does, with `scale` digits of the second."""
    if not isinstance(value, datetime | time):
        return value.isoformat()
    text = f"{value.hour:02}:{value.minute:02}:{value.second:02}"
    if scale:
        text += "." + f"{fraction_ticks(value):07}00"[:scale]
    if isinstance(value, time):
        return text
    return f"{value.date().isoformat()} {text}" + (f" {offset_text(offset_minutes(value))}" if value.tzinfo else "")


def offset_text(minutes: int) -> str:
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def trimmed_text(value: Decimal) -> str:
    text = f"{value:f}" if value else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _numeric_text(value: Decimal, scale: int) -> str:
    text = f"{value.copy_abs():.{scale}f}"
    return ("-" if value < 0 else "") + (text.removeprefix("0") if scale else text)


def _float_text(value: float, significant: int) -> str:
    if not value or not math.isfinite(value):
        return {"inf": "1.#INF", "-inf": "-1.#INF", "nan": "1.#QNAN"}.get(str(value), "0")
    if 0.1 <= abs(value) < 1e7:
        return f"{value:.{significant}g}"
    mantissa, _, power = f"{value:.{significant - 1}e}".partition("e")
    mantissa, exponent = mantissa.rstrip("0").rstrip("."), int(power)
    places = len(mantissa.partition(".")[2]) - exponent
    if exponent < significant and places <= significant:
        return f"{Decimal(f'{mantissa}e{exponent}'):f}"
    return f"{mantissa}E{exponent:+}"


def _locale_text(value: datetime, locale: Locale) -> str:
    if value.date() == DAY_ZERO.date():
        form = locale.time_form
    elif value.hour or value.minute or value.second:
        form = f"{locale.date_form} {locale.time_form}"
    else:
        form = locale.date_form
    fields = {
        "Y": f"{value.year:04}",
        "y": value.year % 100,
        "m": value.month,
        "d": value.day,
        "H": value.hour,
        "I": value.hour % 12 or 12,
        "M": value.minute,
        "S": value.second,
        "p": "AM" if value.hour < 12 else "PM",
    }
    return _FIELD.sub(lambda field: str(fields[field[2]]).zfill(0 if field[1] else 2), form)


_FORMATTERS: dict[Kind, Callable[[Any], str]] = {
    Kind.DBTIMESTAMP: lambda value: iso_text(value, 9 if value.microsecond else 0),
    Kind.FILETIME: lambda value: iso_text(value, 3).replace(".", ":"),
    Kind.GUID: lambda value: f"{{{value}}}".upper(),
    Kind.BYTES: lambda value: value.hex().upper(),
    Kind.IMAGE: lambda value: value.hex().upper(),
}
