"""PARSE and TRY_PARSE: text in the form of a culture, brought to the form that CAST reads."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.values import temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.conversions.rules import family_name
from ssisdb.localserver.values.functions.cultures import Culture, culture
from ssisdb.localserver.values.types import Kind, SqlType

_NUMBER = re.compile(r"([+-]?)((?:[0-9][0-9,]*+)?(?:\.[0-9]*+)?)([eE][+-]?[0-9]{1,3})?([+-]?)")
_NUMERIC_DATE = re.compile(r"^(\d\d?)[-/.](\d\d?)[-/.](\d\d(?:\d\d)?)\b", re.ASCII)
_WORD = re.compile(r"[^\W\d]{2,}\.?")


def parser(source: SqlType, target: SqlType, tolerant: bool) -> Callable[..., Any]:
    """The function of the text and, after USING, the culture's name."""
    name = "try_parse" if tolerant else "parse"
    if source.kind not in t.STRINGS:
        raise CompileError(8116, f"Argument data type {source.name} is invalid for argument 1 of {name} function.")
    if target.kind not in t.NUMBERS - {Kind.BIT} | t.TEMPORALS:
        raise CompileError(10761, f"Invalid data type {target.name} in function {name.upper()}.", severity=15, state=2)

    def parse(value: str | None, *using: str | None) -> Any:
        chosen = culture(using[0] if using else "en-US")
        if value is None:
            return None
        result = (_date if target.kind in t.TEMPORALS else _number)(value.strip(), chosen, target)
        if result is None and not tolerant:
            what = f"string value '{value}' into data type {family_name(target)}"
            raise SqlError(9819, f"Error converting {what} using culture '{using[0] if using else ''}'.")
        return result

    return parse


def _attempt(value: Any, source: SqlType, target: SqlType) -> Any:
    convert = converter(source, target, tolerant=True)
    return convert(value) if convert else value


def _number(value: str, chosen: Culture, target: SqlType) -> Any:
    if target.kind in t.MONEYS:
        value = re.sub(r"^\((.*)\)$", r"-\1", value.replace(chosen.currency, "", 1).strip())
    group = chosen.group
    value = value.replace(" ", group) if group.isspace() else value
    match = _NUMBER.fullmatch(value.translate({ord(","): "?", ord("."): "?", ord(group): ",", ord(chosen.point): "."}))
    if not match or not match[2].strip(".") or (match[1] and match[4]) or (match[3] and target.kind not in t.FLOATS):
        return None
    number = Decimal(match[1] + match[4] + match[2].replace(",", "") + (match[3] or ""))
    if target.kind in t.INTEGERS and number != number.to_integral_value():
        return None
    return _attempt(f"{number:.0f}" if target.kind in t.INTEGERS else f"{number:f}", t.NVARCHAR_MAX, target)


def _date(value: str, chosen: Culture, target: SqlType) -> Any:
    words = {name.lower().rstrip("."): "" for name in chosen.days + chosen.short_days}
    for names in (chosen.months, chosen.short_months):
        words |= {name.lower().rstrip("."): english for name, english in zip(names, temporal.MONTHS, strict=True)}
    value = _WORD.sub(lambda word: words.get(word[0].lower().rstrip("."), word[0]), value).replace(". ", " ")
    day_first = chosen.short_date.startswith("d")
    value = _NUMERIC_DATE.sub(lambda parts: _unseparated(*parts.group(3, 1 + day_first, 2 - day_first)), value)
    value = re.sub(r"(T\d\d:\d\d)$", r"\1:00", value.strip(", "))
    moment = _attempt(value, t.NVARCHAR_MAX, t.DATETIMEOFFSET) if value else None
    if moment is None or target.kind is Kind.DATETIMEOFFSET:
        return _attempt(moment, t.DATETIMEOFFSET, target)
    return _attempt(temporal.unpack_offset(moment)[0], t.DATETIME2, target)


def _unseparated(year: str, month: str, day: str) -> str:
    return year + month.zfill(2) + day.zfill(2)
