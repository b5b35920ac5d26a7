"""Dates and times written in the styles of CONVERT."""

from typing import Any

from ssisdb.localserver.errors import NotSupported
from ssisdb.localserver.values import temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions.rules import failure, unconvertible
from ssisdb.localserver.values.types import Kind, SqlType

_ISO_DATE = "{Y}-{m:02}-{d:02}"
_CLOCK = "{H:02}:{M:02}:{S:02}"

# Styles 1 to 12 are these with a year of two digits.
_DATES = {
    101: "{m:02}/{d:02}/{Y}",
    102: "{Y}.{m:02}.{d:02}",
    103: "{d:02}/{m:02}/{Y}",
    104: "{d:02}.{m:02}.{Y}",
    105: "{d:02}-{m:02}-{Y}",
    106: "{d:02} {b} {Y}",
    107: "{b} {d:02}, {Y}",
    110: "{m:02}-{d:02}-{Y}",
    111: "{Y}/{m:02}/{d:02}",
    112: "{Y}{m:02}{d:02}",
}

# The date part and the time part. {F} is the fraction, which the old types write after a colon; {f} always has a dot.
_STYLES = {
    **{style: (pattern, "") for style, pattern in _DATES.items()},
    **{style - 100: (pattern.replace("{Y}", "{y}"), "") for style, pattern in _DATES.items()},
    **dict.fromkeys((0, 100), ("{b} {d:2} {Y}", "{I:2}:{M:02}{p}")),
    **dict.fromkeys((8, 24, 108), ("", _CLOCK)),
    **dict.fromkeys((9, 109), ("{b} {d:2} {Y}", "{I:2}:{M:02}:{S:02}{F}{p}")),
    **dict.fromkeys((13, 113), ("{d:02} {b} {Y}", _CLOCK + "{F}")),
    **dict.fromkeys((14, 114), ("", _CLOCK + "{F}")),
    **dict.fromkeys((20, 120), (_ISO_DATE, _CLOCK)),
    **dict.fromkeys((21, 25, 121, 126, 127), (_ISO_DATE, _CLOCK + "{f}")),
    22: ("{m:02}/{d:02}/{y}", "{I:2}:{M:02}:{S:02} {p}"),
    23: (_ISO_DATE, ""),
}


def write(value: Any, source: SqlType, target: SqlType, style: int | None) -> str:
    kind, old = source.kind, source.kind in t.OLD_DATETIMES
    if style is None:
        style = 0 if old else 121
    if style in (115, 130, 131) or 26 <= style <= 35:
        raise NotSupported(f"CONVERT of a date with style {style}")
    if style not in _STYLES or (kind is Kind.DATE and style in (14, 114)):
        what = f"when converting from {source.name} to a character string"
        raise failure(281, f"{style} is not a valid style number {what}.")
    date_part, time_part = _STYLES[style]
    parts = [part for part in (date_part * (kind is not Kind.TIME), time_part * (kind is not Kind.DATE)) if part]
    if not parts:
        raise unconvertible(source, target)
    iso = style in (126, 127)
    ticks, offset = temporal.shown(value, source)
    if style == 127:
        ticks -= offset * temporal.MINUTE
    day = temporal.to_date(ticks)
    hour, minute, second, rest = temporal.clock(ticks)
    digits = "" if iso and not rest else f"{rest:07}"[: 3 if old else source.scale]
    fields = {"Y": f"{day.year:04}", "y": f"{day.year % 100:02}", "m": day.month, "d": day.day}
    fields |= {"b": temporal.MONTHS[day.month - 1][:3], "H": hour, "M": minute, "S": second}
    fields |= {"I": hour % 12 or 12, "p": "AM" if hour < 12 else "PM"}
    fields |= {"f": digits and "." + digits, "F": digits and (":" if old else ".") + digits}
    text = ("T" if iso else " ").join(parts).format_map(fields)
    if kind is Kind.DATETIMEOFFSET and time_part:
        return text + ("Z" if style == 127 else " " * (not iso) + temporal.offset_text(offset))
    return text if style == 22 else text.lstrip(" ")
