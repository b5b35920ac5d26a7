"""The arithmetic, bitwise, concatenation and comparison operators, with the type of each result."""

import math
import operator as python
from collections.abc import Callable
from typing import Any

from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.values import collation, decimals, temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.coercion import (
    OPERATOR_NAMES,
    as_decimal,
    common_type,
    comparison_types,
    higher,
    incompatible,
    shared_collation,
)
from ssisdb.localserver.values.conversions import converter, to_number
from ssisdb.localserver.values.conversions.rules import described, overflow
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.types import Kind, SqlType

__all__ = ["binary", "common_type", "comparison", "comparison_types", "unary"]

Binary = Callable[[Any, Any], Any]

_BITWISE: dict[str, Binary] = {"&": python.and_, "|": python.or_, "^": python.xor}
_COMPARISONS: dict[str, Binary] = {
    "=": python.eq,
    "<>": python.ne,
    "!=": python.ne,
    "IS": python.eq,
    "IS NOT": python.ne,
    "<": python.lt,
    "<=": python.le,
    "!>": python.le,
    ">": python.gt,
    ">=": python.ge,
    "!<": python.ge,
}
_PLAIN: dict[str, Binary] = {"+": python.add, "-": python.sub, "*": python.mul}
_SEQUENCES = t.STRINGS | t.BINARIES
_MIN_SCALE = 6  # a product or a quotient gives up decimals for whole digits, but only down to this


def division_by_zero() -> SqlError:
    return SqlError(8134, "Divide by zero error encountered.")


def _invalid(of: SqlType, operator: str) -> CompileError:
    return CompileError(8117, f"Operand data type {described(of)} is invalid for {operator} operator.")


def binary(operator: str, left: SqlType, right: SqlType) -> Operation:
    if left.kind is Kind.NULL or right.kind is Kind.NULL:
        other = higher(left, right)
        other = t.INT if other.kind is Kind.NULL else other
        null = SqlType(other.kind, 1) if other.kind in _SEQUENCES else other
        left, right = (null if of.kind is Kind.NULL else of for of in (left, right))
    top = higher(left, right)
    if operator in _BITWISE:
        return _bitwise(operator, left, right)
    if top.kind in _SEQUENCES and operator == "+":
        return _concatenation(left, right)
    if top.kind in t.INTEGERS or top.kind in t.MONEYS:
        result = SqlType(top.kind, scale=top.scale)
        return _converting(result, _exact(operator, result, result, result), left, result, right, result)
    if top.kind in t.DECIMALS:
        first, second = as_decimal(left, top), as_decimal(right, top)
        result = SqlType(top.kind, 0, *_decimal_facets(operator, first, second))
        return _converting(result, _exact(operator, first, second, result), left, first, right, second)
    if top.kind in t.FLOATS and operator != "%":
        return _converting(top, _approximate(operator, top), left, top, right, top)
    new_temporal = {left.kind, right.kind} & (t.TEMPORALS - t.OLD_DATETIMES)
    if top.kind in t.OLD_DATETIMES and operator in "+-" and not new_temporal:
        return _converting(top, _days(operator, top), left, top, right, top)
    if left.kind is right.kind and (operator != "%" or top.kind not in t.FLOATS):
        raise _invalid(top, OPERATOR_NAMES[operator])
    other = right if top is left else left
    is_variant_sum = top.kind is Kind.SQL_VARIANT and other.kind in t.NUMBERS - {Kind.BIT} and operator != "%"
    if is_variant_sum or (top.kind in t.OLD_DATETIMES and not new_temporal):
        converter(top, other)  # SQL Server tries that conversion, and reports its refusal
    elif top.kind not in t.FLOATS and {left.kind, right.kind} & t.NUMBERS:
        common_type((left, right))
    raise incompatible(operator, left, right)


def _converting(
    result: SqlType, run: Binary, left: SqlType, left_target: SqlType, right: SqlType, right_target: SqlType
) -> Operation:
    first, second = converter(left, left_target), converter(right, right_target)
    if first is None and second is None:
        return Operation(result, lambda a, b: None if a is None or b is None else run(a, b))

    def convert_and_run(a: Any, b: Any) -> Any:
        if a is None or b is None:
            return None
        return run(first(a) if first else a, second(b) if second else b)

    return Operation(result, convert_and_run)


def _bitwise(operator: str, left: SqlType, right: SqlType) -> Operation:
    top = higher(left, right)
    if top.kind not in t.INTEGERS and top.kind is not Kind.BIT:
        raise incompatible(operator, left, right)
    result = SqlType(top.kind)
    return _converting(result, _BITWISE[operator], left, result, right, result)


def _concatenation(left: SqlType, right: SqlType) -> Operation:
    kinds = {left.kind, right.kind}
    if not (kinds <= t.STRINGS or kinds <= t.BINARIES):
        raise incompatible("+", left, right)
    kind = higher(left, right).kind
    if kind is Kind.NCHAR and Kind.VARCHAR in kinds:
        kind = Kind.NVARCHAR
    limit = t.length_limit(kind)
    length = t.MAX if t.MAX in (left.length, right.length) else left.length + right.length
    result = SqlType(kind, min(length, limit), collation=shared_collation((left, right)))

    def join_long(a: Any, b: Any) -> Any:
        if a is None or b is None:
            return None
        t.check_size(len(a) + len(b), result)
        return a + b

    if length == t.MAX:
        return Operation(result, join_long)
    if length > limit:
        return Operation(result, lambda a, b: None if a is None or b is None else (a + b)[:limit])
    return Operation(result, lambda a, b: None if a is None or b is None else a + b)


def _decimal_facets(operator: str, left: SqlType, right: SqlType) -> tuple[int, int]:
    """The precision and the scale of a result."""
    wholes = left.precision - left.scale, right.precision - right.scale
    scale = max(left.scale, right.scale)
    if operator == "%":
        return max(min(wholes) + scale, 1), scale
    if operator in "+-":
        return min(max(wholes) + scale + 1, t.MAX_PRECISION), min(scale, t.MAX_PRECISION - max(wholes))
    if operator == "*":
        whole, scale = sum(wholes) + 1, left.scale + right.scale
    else:
        whole, scale = wholes[0] + right.scale, max(_MIN_SCALE, left.scale + right.precision + 1)
    if whole + scale <= t.MAX_PRECISION:
        return whole + scale, scale
    return t.MAX_PRECISION, min(scale, max(_MIN_SCALE, t.MAX_PRECISION - whole))


def _quotient(dividend: int, divisor: int) -> int:
    if not divisor:
        raise division_by_zero()
    return decimals.truncate(dividend, divisor)


def _remainder(dividend: int, divisor: int) -> int:
    return dividend - divisor * _quotient(dividend, divisor)


def _scaled(operator: str, left: int, right: int, result: int) -> Binary:
    """The operator on integers scaled by those numbers of decimals."""
    if operator == "/":
        shift = result + right - left
        up, down = 10 ** max(shift, 0), 10 ** max(-shift, 0)
        return (lambda a, b: _quotient(a * up, b * down)) if shift else _quotient
    run = _PLAIN.get(operator, _remainder)
    exact = left + right if operator == "*" else max(left, right)
    first, second = (1, 1) if operator == "*" else (10 ** (exact - left), 10 ** (exact - right))
    if first == second == 1 and exact == result:
        return run
    return lambda a, b: decimals.rescale(run(a * first, b * second), exact, result)


def _exact(operator: str, left: SqlType, right: SqlType, result: SqlType) -> Binary:
    run = _scaled(operator, left.scale, right.scale, result.scale)
    low, high = to_number.bounds(result)

    def checked(a: int, b: int) -> Any:
        value = run(a, b)
        if not low <= value <= high:
            raise overflow("expression", result)
        return value

    if left.is_wide or right.is_wide or result.is_wide:
        return lambda a, b: decimals.pack(checked(decimals.unpack(a), decimals.unpack(b)), result)
    return checked


def _approximate(operator: str, result: SqlType) -> Binary:
    run = _PLAIN.get(operator, python.truediv)
    largest = 3.4028235677973362e38 if result.kind is Kind.REAL else math.inf
    finish: Callable[[float], float] = to_number.single if result.kind is Kind.REAL else float

    def checked(a: float, b: float) -> float:
        try:
            value = run(a, b)
        except ZeroDivisionError:
            raise division_by_zero() from None
        if not abs(value) < largest:
            raise overflow("expression", result)
        return finish(value)

    return checked


def _days(operator: str, result: SqlType) -> Binary:
    run = _PLAIN[operator]

    def shift(a: int, b: int) -> Any:
        value = temporal.fit(run(a, b - temporal.EPOCH), 0, result)
        if value is None:
            raise overflow("expression", result)
        return value

    return shift


def unary(operator: str, of: SqlType) -> Operation:
    if operator == "+":
        return Operation(of, lambda value: value)
    if of.kind is Kind.NULL:
        of = t.INT
    if operator == "~":
        if of.kind not in t.INTEGERS and of.kind is not Kind.BIT:
            raise _invalid(of, "'~'")
        low, high = t.INTEGER_RANGES[of.kind]
        return Operation(SqlType(of.kind), lambda value: None if value is None else low + high - value)
    if of.kind not in t.NUMBERS or of.kind is Kind.BIT:
        raise _invalid(of, "minus")
    if of.kind in t.FLOATS:
        return Operation(of, lambda value: None if value is None else 0.0 - value)
    result = t.SMALLINT if of.kind is Kind.TINYINT else of
    subtract = _exact("-", result, result, result)
    return Operation(result, lambda value: None if value is None else subtract(0, value))


def comparison(operator: str, left: SqlType, right: SqlType) -> Callable[[Any, Any], bool | None]:
    """The test on unconverted values. IS and IS NOT take NULL for a value like any other."""
    left_target, right_target = comparison_types(left, right, operator)
    test, key = _COMPARISONS[operator], collation.key_function(higher(left_target, right_target))
    keyed: Binary = test if key is None else lambda a, b: test(key(a), key(b))
    run = _converting(t.BIT, keyed, left, left_target, right, right_target).run
    if operator.startswith("IS"):
        return lambda a, b: test(a, b) if a is None or b is None else run(a, b)
    return run
