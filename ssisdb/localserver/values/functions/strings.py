"""Functions that cut, join and rewrite text."""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.values import collation, text
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.coercion import shared_collation
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.functions.call import (
    MAX_ARGUMENTS,
    Binder,
    Call,
    count_type,
    cut,
    longest,
    resized,
    text_length,
    unbounded,
)
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.types import Kind, SqlType, check_size

_NAME_PART = re.compile(r'\[((?:[^\]]|\]\])*+)\]|"((?:[^"]|"")*+)"|([^.\["\]]*+)')
_QUOTES = {**{quote: quote * 2 for quote in "'\"`"}, **{end: pair for pair in ("[]", "()", "<>", "{}") for end in pair}}


def _mapping(run: Callable[[str], str]) -> Binder:
    def bind(call: Call) -> Operation:
        call.expect(1)
        result = call.text(0)
        return call.strict(result, run, unbounded(result))

    return bind


def _len(call: Call) -> Operation:
    call.expect(1)
    return call.strict(count_type(*call.types), lambda value: len(value.rstrip(" ")), unbounded(call.text(0)))


def _bad_length(name: str) -> SqlError:
    return SqlError(537, f"Invalid length parameter passed to the {name} function.", state=2, ends=Ends.TRANSACTION)


def _shortened(call: Call, of: SqlType, index: int) -> SqlType:
    """A literal count bounds the result's length."""
    count = call.whole_number(index)
    if count is not None and count < 0:
        raise SqlError(536, f"Invalid length parameter passed to the {call.name} function.", state=6, ends=Ends.SCOPE)
    return of if count is None or of.length == t.MAX else resized(of, min(count, of.length))


def _end(call: Call) -> Operation:
    call.expect(2)
    source, from_left = call.text(0), call.name == "left"

    def run(value: str, count: int) -> str:
        if count < 0:
            raise _bad_length("LEFT or SUBSTRING" if from_left else "RIGHT")
        return value[:count] if from_left else value[max(len(value) - count, 0) :]

    return call.strict(_shortened(call, source, 1), run, unbounded(source), t.BIGINT)


def _substring(call: Call) -> Operation:
    call.expect(3)
    if call.types[0].kind not in t.TEXTS | t.BINARIES | {Kind.IMAGE, Kind.TIMESTAMP}:
        raise call.invalid(0)
    for index in (1, 2):
        call.require(index, t.NUMBERS)
    source = call.types[0]
    result = call.text(0, long=True) if source.kind in t.TEXTS else t.varbinary(source.length)
    if source.kind in t.OLD_LOBS:
        result = resized(result, t.MAX_BYTES)
    result = _shortened(call, result, 2)

    def run(value: Any, start: int, count: int) -> Any:
        if count < 0:
            raise _bad_length("LEFT or SUBSTRING")
        return cut(value[max(start - 1, 0) : max(start - 1 + count, 0)], result)

    return call.strict(result, run, None, t.BIGINT, t.BIGINT)


def _trim(call: Call) -> Operation:
    """A second argument holds the characters to remove, for TRIM as for LTRIM and RTRIM."""
    call.expect(1, 2)
    if call.name == "trim":
        call.require(0, t.STRINGS)
        call.require(1, t.STRINGS)
    result = call.text(*range(len(call.types)))
    fold = collation.character_folder(t.sensitivity(result.collation))
    leading, trailing = call.name != "rtrim", call.name != "ltrim"
    if len(call.types) == 1:
        strip = str.strip if leading and trailing else str.lstrip if leading else str.rstrip
        return call.strict(result, lambda value: strip(value, " "), unbounded(result))

    def run(value: str, characters: str) -> str:
        folded, characters = fold(value), fold(characters)
        start = len(value) - len(folded.lstrip(characters)) if leading else 0
        return value[start : len(folded.rstrip(characters)) if trailing else None]

    return call.strict(result, run, unbounded(result), unbounded(result))


def _replicate(call: Call) -> Operation:
    call.expect(2)
    source, times = call.text(0), call.whole_number(1)
    result = longest(source) if times is None or source.length == t.MAX else resized(source, source.length * abs(times))

    def run(value: str, count: int) -> str | None:
        if count < 0:
            return None
        if result.length != t.MAX:
            count = min(count, result.length // max(len(value), 1))
        check_size(len(value) * count, result)
        return value * count

    return call.strict(result, run, unbounded(source), t.BIGINT)


def _space(call: Call) -> Operation:
    call.expect(1)
    result = resized(t.VARCHAR_MAX, abs(call.whole_number(0) or t.MAX_BYTES))
    return call.strict(result, lambda count: None if count < 0 else " " * min(count, t.MAX_BYTES), t.INT)


def _stuff(call: Call) -> Operation:
    call.expect(4)
    call.require(1, t.NUMBERS)
    call.require(2, t.NUMBERS)
    lengths = [text_length(call.types[index]) for index in (0, 3)]
    source = t.VARBINARY_MAX if call.types[0].kind in t.BINARIES else call.text(0, 3)
    result = resized(source, t.MAX if t.MAX in lengths else sum(lengths))

    def run(value: Any, start: int, count: int, inserted: Any) -> Any:
        if not 1 <= start <= len(value) or count < 0:
            return None
        return cut(value[: start - 1] + (inserted or value[:0]) + value[start - 1 + count :], result)

    convert = converter(call.types[3], unbounded(source)) or (lambda value: value)
    strict = call.strict(result, run, unbounded(source), t.BIGINT, t.BIGINT).run
    return Operation(result, lambda value, start, count, new: strict(value, start, count, convert(new) or ""))


def _concat(call: Call) -> Operation:
    separated = call.name == "concat_ws"
    call.expect(3 if separated else 2, MAX_ARGUMENTS)
    kind = Kind.NVARCHAR if any(of.kind in t.UNICODE for of in call.types) else Kind.VARCHAR
    target = SqlType(kind, t.MAX, collation=shared_collation(call.types))
    lengths = [text_length(of) for of in call.types]
    total = sum(lengths) + (lengths[0] * (len(lengths) - 3) if separated else 0)
    result = resized(target, t.MAX if t.MAX in lengths else total)
    converters = [converter(of, target) or str for of in call.types]

    def run(*values: Any) -> Any:
        parts = [convert(value) for convert, value in zip(converters, values, strict=True) if value is not None]
        separator = parts.pop(0) if separated and values[0] is not None else ""
        check_size(sum(map(len, parts)), result)
        return cut(separator.join(parts), result)

    return Operation(result, run)


def _char(call: Call) -> Operation:
    call.expect(1)
    if call.name == "nchar":
        return call.strict(SqlType(Kind.NCHAR, 1), lambda n: text.from_unit(n) if 0 <= n <= 0xFFFF else None, t.INT)
    return call.strict(
        SqlType(Kind.CHAR, 1), lambda n: text.decode_code_page(bytes([n])) if 0 <= n <= 0xFF else None, t.INT
    )


def _code(call: Call) -> Operation:
    call.expect(1)
    if call.name == "unicode":
        return call.strict(t.INT, lambda value: text.to_unit(value[0]) if value else None, t.NVARCHAR_MAX)
    return call.strict(t.INT, lambda value: text.encode_code_page(value[0])[0] if value else None, t.VARCHAR_MAX)


def _quotename(call: Call) -> Operation:
    call.expect(1, 2)

    def run(name: str, quote: str = "[") -> str | None:
        pair = _QUOTES.get(quote[:1] or "[")
        return pair[0] + name.replace(pair[1], pair[1] * 2) + pair[1] if pair and len(name) <= 128 else None

    return call.strict(t.nvarchar(258), run, t.NVARCHAR_MAX, t.NVARCHAR_MAX)


def _parsename(call: Call) -> Operation:
    call.expect(2)

    def run(name: str, number: int) -> str | None:
        parts: list[str] = []
        position = 0
        while len(parts) < 4 and (match := _NAME_PART.match(name, position)):
            parts.append((match[1] or "").replace("]]", "]") or (match[2] or "").replace('""', '"') or match[3] or "")
            if match.end() == len(name):
                fits = parts[-1] and 1 <= number <= len(parts) and all(len(part) <= 128 for part in parts)
                return parts[-number] or None if fits else None
            if name[match.end()] != ".":
                break
            position = match.end() + 1
        return None

    return call.strict(t.SYSNAME, run, t.NVARCHAR_MAX, t.INT)


def _str(call: Call) -> Operation:
    call.expect(1, 3)
    context = Context(prec=400, rounding=ROUND_HALF_UP)

    def run(value: float, length: int = 10, places: int = 0) -> str | None:
        if not 1 <= length <= t.MAX_BYTES or places < 0:
            return None
        exact = Decimal(f"{value:.16e}")
        room = length - len(str(int(abs(exact)))) - (value < 0) - 1
        written = f"{context.quantize(exact, Decimal(1).scaleb(-max(min(places, 16, room), 0))):f}"
        return written.rjust(length) if len(written) <= length else "*" * length

    length = 10 if len(call.types) == 1 else abs(call.whole_number(1) or t.MAX_BYTES)
    return call.strict(resized(t.VARCHAR_MAX, length), run, t.FLOAT, t.INT, t.INT)


BINDERS: dict[str, Binder] = {
    "ASCII": _code,
    "CHAR": _char,
    "CONCAT": _concat,
    "CONCAT_WS": _concat,
    "LEFT": _end,
    "LEN": _len,
    "LOWER": _mapping(text.lower),
    "LTRIM": _trim,
    "NCHAR": _char,
    "PARSENAME": _parsename,
    "QUOTENAME": _quotename,
    "REPLICATE": _replicate,
    "REVERSE": _mapping(lambda value: value[::-1]),
    "RIGHT": _end,
    "RTRIM": _trim,
    "SPACE": _space,
    "STR": _str,
    "STUFF": _stuff,
    "SUBSTRING": _substring,
    "TRIM": _trim,
    "UNICODE": _code,
    "UPPER": _mapping(text.upper),
}
