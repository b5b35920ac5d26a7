"""The table of functions: what each takes, and the node that a call becomes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from ssisdb.datatypes import collation
from ssisdb.datatypes.casts import ILLEGAL_CAST, can_cast, caster
from ssisdb.datatypes.code_pages import utf16_length
from ssisdb.datatypes.families import BINARIES, BLOBS, INTEGER_BITS, INTEGERS, NUMBERS, STRINGS, TEMPORALS
from ssisdb.datatypes.names import type_name
from ssisdb.datatypes.numbers import fitter
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import counted
from ssisdb.expressions import date_functions, math_functions, string_functions
from ssisdb.expressions.errors import ARGUMENT_COUNT, ARGUMENT_TYPE, UNKNOWN_FUNCTION, Failure
from ssisdb.expressions.nodes import Apply, Constant, IsNull, Node, Read, ReplaceNull
from ssisdb.expressions.operators import BOOLEAN, cast, promoted
from ssisdb.expressions.scope import Scope

_I4, _R8, _DBTIMESTAMP = DataType(Kind.I4), DataType(Kind.R8), DataType(Kind.DBTIMESTAMP)

_FAMILIES = {
    "a number": NUMBERS,
    "an integer": INTEGERS,
    "a string": STRINGS,
    "a date": TEMPORALS,
    "a string or BLOB": STRINGS | BLOBS | BINARIES,
    "any value": frozenset(Kind),
    "anything but a BLOB": frozenset(Kind) - BLOBS,
}
_NUMBER, _INTEGER, _STRING, _DATE, _MEASURABLE, _ANY, _NO_BLOB = _FAMILIES


@dataclass(frozen=True, slots=True)
class _Call:
    name: str
    at: int
    arguments: tuple[Node, ...]
    scope: Scope

    def apply(self, result: DataType, function: Callable[..., Any]) -> Node:
        return Apply(result, self.at, self.arguments, self.name, function)


_Builder = Callable[[_Call], Node]


def function_call(name: str, arguments: Sequence[Node], scope: Scope, at: int) -> Node:
    if name.upper() not in _FUNCTIONS:
        raise Failure(f"There is no function called {name}.", UNKNOWN_FUNCTION, at)
    name = name.upper()
    families, build = _FUNCTIONS[name]
    if len(arguments) != len(families):
        wanted = counted(len(families), "argument")
        raise Failure(f"{name} takes {wanted}, not {len(arguments)}.", ARGUMENT_COUNT, at)
    for number, (argument, family) in enumerate(zip(arguments, families, strict=True), 1):
        if argument.type.kind not in _FAMILIES[family]:
            reason = f"Argument {number} of {name} must be {family}, not {type_name(argument.type)}. Cast it."
            raise Failure(reason, ARGUMENT_TYPE, argument.at)
    return build(_Call(name, at, tuple(arguments), scope))


def _giving(result: DataType, function: Callable[..., Any]) -> _Builder:
    return lambda call: call.apply(result, function)


def _keeping_type(function: Callable[..., Any]) -> _Builder:
    def build(call: _Call) -> Node:
        fit = fitter(call.arguments[0].type)
        return call.apply(call.arguments[0].type, lambda *values: fit(function(*values)))

    return build


def _on_doubles(function: Callable[..., float], code: int = 0xC00470C5) -> _Builder:
    def build(call: _Call) -> Node:
        operands = tuple(promoted(argument, _R8) for argument in call.arguments)
        return Apply(_R8, call.at, operands, call.name, math_functions.on_doubles(call.name, function, code))

    return build


def _keeping_length(function: Callable[..., str]) -> _Builder:
    return lambda call: call.apply(DataType(Kind.WSTR, call.arguments[0].type.length), function)


def _cutting(function: Callable[..., str]) -> _Builder:
    def build(call: _Call) -> Node:
        return call.apply(DataType(Kind.WSTR, _count(call.arguments[-1], call.arguments[0].type.length)), function)

    return build


def _count(argument: Node, otherwise: int) -> int:
    return max(argument.value or 0, 0) if isinstance(argument, Constant) else otherwise


def _replicate(call: _Call) -> Node:
    text, count = call.arguments
    return call.apply(DataType(Kind.WSTR, text.type.length * _count(count, 1)), string_functions.replicate)


def _length(call: _Call) -> Node:
    source = call.arguments[0].type
    if source.kind in STRINGS:
        return call.apply(_I4, utf16_length)
    to_bytes = caster(source, DataType(Kind.IMAGE))
    return call.apply(_I4, lambda value: len(to_bytes(value)))


def _hex(call: _Call) -> Node:
    bits = INTEGER_BITS[call.arguments[0].type.kind]
    return call.apply(DataType(Kind.WSTR, bits // 4), lambda number: f"{number % (1 << bits):X}")


def _clock(zone: Any) -> _Builder:
    def build(call: _Call) -> Node:
        def read() -> datetime:
            now = call.scope.now() if zone is None else call.scope.now().astimezone(zone)
            return now.replace(microsecond=now.microsecond // 1000 * 1000, tzinfo=None)

        return Read(_DBTIMESTAMP, call.at, (), read)

    return build


def _date_field(call: _Call) -> Node:
    part = call.name.lower()
    return Apply(_I4, call.at, call.arguments, "DATEPART", partial(date_functions.date_part, part), part)


def _with_date_part(result: DataType, function: Callable[..., Any]) -> _Builder:
    def build(call: _Call) -> Node:
        first = call.arguments[0]
        if not isinstance(first, Constant):
            raise Failure(f"The date part of {call.name} must be a constant string.", 0xC00470F0, first.at)
        part = date_functions.DATE_PARTS.get(str(first.value).lower())
        if part is None or (call.name, str(first.value).lower()) == ("DATEPART", "w"):
            parts = ", ".join(dict.fromkeys(date_functions.DATE_PARTS.values()))
            raise Failure(f'"{first.value}" is not a date part. These are: {parts}.', 0xC004708F, first.at)
        return Apply(result, call.at, call.arguments[1:], call.name, partial(function, part), part)

    return build


def _replace_null(call: _Call) -> Node:
    value, substitute = call.arguments
    result = value.type
    if not can_cast(substitute.type, result):
        reason = f"REPLACENULL cannot convert {type_name(substitute.type)} to {type_name(result)}."
        raise Failure(reason, ILLEGAL_CAST, substitute.at)
    if result.kind in STRINGS:  # The substitute may be the longer one.
        result = DataType(Kind.WSTR, max(result.length, substitute.type.length))
    target = DataType(Kind.WSTR) if result.kind in STRINGS else result
    return ReplaceNull(result, call.at, (value, cast(substitute, target, call.scope.locale_id, substitute.at)))


_FUNCTIONS: dict[str, tuple[tuple[str, ...], _Builder]] = {
    "ABS": ((_NUMBER,), _keeping_type(math_functions.absolute)),
    "CEILING": ((_NUMBER,), _keeping_type(math_functions.ceiling)),
    "FLOOR": ((_NUMBER,), _keeping_type(math_functions.floor)),
    "ROUND": ((_NUMBER, _INTEGER), _keeping_type(math_functions.rounded)),
    "SIGN": ((_NUMBER,), _giving(_I4, math_functions.sign)),
    "SQUARE": ((_NUMBER,), _on_doubles(lambda number: number * number)),
    "EXP": ((_NUMBER,), _on_doubles(math.exp)),
    "SQRT": ((_NUMBER,), _on_doubles(math.sqrt, 0xC00470DF)),
    "LN": ((_NUMBER,), _on_doubles(math.log, 0xC00470E0)),
    "LOG": ((_NUMBER,), _on_doubles(math.log10, 0xC00470E1)),
    "POWER": ((_NUMBER, _NUMBER), _on_doubles(math.pow, 0xC00470E2)),
    "LEN": ((_MEASURABLE,), _length),
    "LEFT": ((_STRING, _INTEGER), _cutting(string_functions.left)),
    "RIGHT": ((_STRING, _INTEGER), _cutting(string_functions.right)),
    "SUBSTRING": ((_STRING, _INTEGER, _INTEGER), _cutting(string_functions.substring)),
    "FINDSTRING": ((_STRING, _STRING, _INTEGER), _giving(_I4, string_functions.find_string)),
    "REPLACE": ((_STRING, _STRING, _STRING), _keeping_length(string_functions.replace)),
    "REPLICATE": ((_STRING, _INTEGER), _replicate),
    "REVERSE": ((_STRING,), _keeping_length(lambda text: text[::-1])),
    "UPPER": ((_STRING,), _keeping_length(collation.upper)),
    "LOWER": ((_STRING,), _keeping_length(collation.lower)),
    "TRIM": ((_STRING,), _keeping_length(lambda text: text.strip(" "))),
    "LTRIM": ((_STRING,), _keeping_length(lambda text: text.lstrip(" "))),
    "RTRIM": ((_STRING,), _keeping_length(lambda text: text.rstrip(" "))),
    "CODEPOINT": ((_STRING,), _giving(DataType(Kind.UI2), string_functions.code_point)),
    "HEX": ((_INTEGER,), _hex),
    "TOKEN": ((_STRING, _STRING, _INTEGER), _keeping_length(string_functions.token)),
    "TOKENCOUNT": ((_STRING, _STRING), _giving(_I4, string_functions.token_count)),
    "GETDATE": ((), _clock(None)),
    "GETUTCDATE": ((), _clock(UTC)),
    "YEAR": ((_DATE,), _date_field),
    "MONTH": ((_DATE,), _date_field),
    "DAY": ((_DATE,), _date_field),
    "DATEPART": ((_STRING, _DATE), _with_date_part(_I4, date_functions.date_part)),
    "DATEADD": ((_STRING, _INTEGER, _DATE), _with_date_part(_DBTIMESTAMP, date_functions.date_add)),
    "DATEDIFF": ((_STRING, _DATE, _DATE), _with_date_part(_I4, date_functions.date_diff)),
    "ISNULL": ((_ANY,), lambda call: IsNull(BOOLEAN, call.at, call.arguments)),
    "REPLACENULL": ((_NO_BLOB, _NO_BLOB), _replace_null),
}
