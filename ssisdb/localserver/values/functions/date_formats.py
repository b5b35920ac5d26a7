""".NET's format strings for dates and times. A format that .NET would refuse raises ValueError."""

import re
from typing import Any

from ssisdb.localserver.values import temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.functions import clock
from ssisdb.localserver.values.functions.cultures import AMERICAN, Culture
from ssisdb.localserver.values.types import Kind, SqlType

_TOKEN = re.compile(r"""([dfFghHmMstyz])\1*|\\.|'[^']*'|"[^"]*"|.""", re.DOTALL)
_SORTABLE = "yyyy-MM-dd'T'HH:mm:ss"
_INVARIANT = {
    **dict.fromkeys("Oo", _SORTABLE + ".fffffffK"),
    **dict.fromkeys("Rr", "ddd, dd MMM yyyy HH:mm:ss 'GMT'"),
    "s": _SORTABLE,
    "u": "yyyy-MM-dd HH:mm:ss'Z'",
}


def write(value: Any, of: SqlType, pattern: str, culture: Culture) -> str:
    ticks, offset = temporal.shown(value, of)
    if of.kind is Kind.TIME:
        return _time_span(ticks, pattern or "c", culture)
    zoned = of.kind is Kind.DATETIMEOFFSET
    if pattern in _INVARIANT:
        ticks -= offset * temporal.MINUTE if pattern in "Rru" else 0
        pattern, culture = _INVARIANT[pattern], AMERICAN
    elif len(pattern) <= 1:
        pattern = _standard(pattern or "G", culture) + " zzz" * (zoned and not pattern)
    if not zoned and "z" in pattern:
        offset = temporal.local(clock.now(t.DATETIMEOFFSET), t.DATETIMEOFFSET)[1]
    result = ""
    for match in _TOKEN.finditer(pattern):
        field = "" if match[0] == "K" and not zoned else _field(match[0], ticks, offset, culture)
        result = result.removesuffix(".") if match[1] == "F" and not field else result + field
    return result


def _standard(letter: str, culture: Culture) -> str:
    patterns = {
        "d": culture.short_date,
        "D": culture.long_date,
        "t": culture.short_time,
        "T": culture.long_time,
        **dict.fromkeys("Mm", culture.month_day),
        **dict.fromkeys("Yy", culture.year_month),
    }
    letters = {"f": "Dt", "F": "DT", "U": "DT", "g": "dt", "G": "dT"}.get(letter, letter)
    if letters[0] not in patterns:
        raise ValueError(letter)
    return " ".join(patterns[each] for each in letters)


def _field(token: str, ticks: int, offset: int, culture: Culture) -> str:
    letter, count = token[0], len(token)
    if letter in "'\"\\":
        if count == 1:
            raise ValueError(token)
        return token[1:] if letter == "\\" else token[1:-1]
    day = temporal.to_date(ticks)
    hour, minute, second, fraction = temporal.clock(ticks)
    if letter in "fF":
        if count > 7:
            raise ValueError(token)
        return f"{fraction:07}"[:count].rstrip("0" if letter == "F" else "")
    if letter == "d" and count > 2:
        return (culture.short_days if count == 3 else culture.days)[day.weekday()]
    if letter == "M" and count > 2:
        return (culture.short_months if count == 3 else culture.months)[day.month - 1]
    if letter == "y":
        return str(day.year % 100 if count <= 2 else day.year).zfill(count)
    numbers = {"d": day.day, "M": day.month, "H": hour, "h": hour % 12 or 12, "m": minute, "s": second}
    if letter in numbers:
        return str(numbers[letter]).zfill(min(count, 2))
    if letter == "t":
        return culture.halves[hour >= 12][: 1 if count == 1 else None]
    if letter in "zK":
        zone = temporal.offset_text(offset)
        return zone if count > 2 or letter == "K" else zone[0] + str(abs(offset) // 60).zfill(count)
    return {"/": culture.date_separator, "%": "", "g": "A.D."}.get(letter, token)


def _time_span(ticks: int, pattern: str, culture: Culture) -> str:
    """A time is a TimeSpan to .NET, whose formats take no bare punctuation."""
    point = f"'{culture.point}'" if pattern in ("g", "G") else "\\."
    fraction = point + ("FFFFFFF" if pattern == "g" else "fffffff") if ticks % temporal.SECOND or pattern == "G" else ""
    if len(pattern) == 1:
        start = {"c": "hh", "t": "hh", "T": "hh", "g": "h", "G": "d\\:hh"}.get(pattern, "?")
        pattern = start + "\\:mm\\:ss" + fraction
    result = ""
    for match in _TOKEN.finditer(pattern):
        token = match[0]
        if token[0] not in "dhmsfF%'\"\\" or (token[0] in "hms" and len(token) > 2):
            raise ValueError(token)
        result += (
            "0" * len(token)
            if token[0] == "d"
            else _field(token.upper() if match[1] == "h" else token, ticks, 0, culture)
        )
    return result
