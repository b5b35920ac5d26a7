"""The type and the meaning of each operator and of the cast."""

import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from ssisdb.datatypes.casts import caster
from ssisdb.datatypes.collation import collation_key
from ssisdb.datatypes.families import (
    BLOBS,
    DECIMALS,
    FLOATS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    STRINGS,
    TEMPORALS,
    UNSIGNED,
    integer_range,
)
from ssisdb.datatypes.moments import ticks_of
from ssisdb.datatypes.names import type_name
from ssisdb.datatypes.numbers import EXACT, fitter
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.expressions.errors import DIVISION_BY_ZERO, OPERAND_TYPES, Failure
from ssisdb.expressions.nodes import Apply, Node
from ssisdb.expressions.promotion import common_type, numeric_result

BOOLEAN = DataType(Kind.BOOL)

Binary = Callable[[Any, Any], Any]

COMPARISONS: dict[str, Binary] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
BITWISE: dict[str, Binary] = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
ARITHMETIC: dict[str, Binary] = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def _quotient(left: int, right: int) -> int:
    return left // right if (left < 0) == (right < 0) else -(-left // right)


_INTEGER_ARITHMETIC: dict[str, Binary] = ARITHMETIC | {
    "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
}
_EXACT_ARITHMETIC: dict[str, Binary] = {"+": EXACT.add, "-": EXACT.subtract, "*": EXACT.multiply, "/": EXACT.divide}


def cast(operand: Node, target: DataType, locale_id: int, at: int) -> Node:
    return Apply(target, at, (operand,), "cast", caster(operand.type, target, locale_id))


def promoted(operand: Node, target: DataType) -> Node:
    """Convert an operand to a wider type of its family."""
    if operand.type == target or operand.type.kind in STRINGS:
        return operand
    return Apply(target, operand.at, (operand,), "cast", caster(operand.type, target))


def unary(symbol: str, operand: Node, at: int) -> Node:
    kind = operand.type.kind
    if symbol == "!" and kind is Kind.BOOL:
        return Apply(BOOLEAN, at, (operand,), "!", operator.not_)
    if symbol == "~" and kind in INTEGERS:
        all_bits = -1 if kind in SIGNED else integer_range(kind)[1]
        return Apply(operand.type, at, (operand,), "~", lambda value: value ^ all_bits)
    if symbol == "-" and kind in NUMBERS - UNSIGNED:
        fit = fitter(operand.type)
        negate = Decimal.copy_negate if kind in DECIMALS else operator.neg
        return Apply(operand.type, at, (operand,), "negate", lambda value: fit(negate(value)))
    raise Failure(f"The operator {symbol} cannot be applied to {type_name(operand.type)}.", 0xC0047087, at)


def binary(symbol: str, left: Node, right: Node, at: int) -> Node:
    if symbol in COMPARISONS:
        return _comparison(symbol, left, right, at)
    if symbol == "+" and left.type.kind in BLOBS and left.type.kind is right.type.kind:
        return Apply(left.type, at, (left, right), "concatenate", operator.add)
    kinds = {left.type.kind, right.type.kind}
    result = numeric_result(symbol, left.type, right.type)
    if symbol in BITWISE and not (kinds <= SIGNED or kinds <= UNSIGNED):
        raise mismatch(symbol, left, right, at, 0xC0047082)
    if result is None or (symbol == "%" and result.kind not in INTEGERS):
        raise mismatch(symbol, left, right, at)
    if result.kind not in DECIMALS:
        left, right = promoted(left, result), promoted(right, result)
    return Apply(result, at, (left, right), symbol, BITWISE.get(symbol) or _arithmetic(symbol, result))


def concatenation(operands: Sequence[Node], at: int) -> Node:
    result = DataType(Kind.WSTR, sum(operand.type.length for operand in operands))
    return Apply(result, at, tuple(operands), "concatenate", lambda *parts: "".join(parts))


def mismatch(symbol: str, left: Node, right: Node, at: int, code: int = OPERAND_TYPES) -> Failure:
    types = f"{type_name(left.type)} and {type_name(right.type)}"
    return Failure(f"The operator {symbol} cannot be applied to {types}. Cast one of them.", code, at)


def _arithmetic(symbol: str, result: DataType) -> Binary:
    table = _INTEGER_ARITHMETIC if result.kind in INTEGERS else ARITHMETIC if result.kind in FLOATS else None
    compute, fit = (table or _EXACT_ARITHMETIC)[symbol], fitter(result)

    def divide(left: Any, right: Any) -> Any:
        if not right:
            raise Failure("Division by zero.", DIVISION_BY_ZERO)
        return fit(compute(left, right))

    return divide if symbol in "/%" else lambda left, right: fit(compute(left, right))


def _comparison(symbol: str, left: Node, right: Node, at: int) -> Node:
    compare, ordering = COMPARISONS[symbol], symbol not in ("==", "!=")
    common = common_type(left.type, right.type)
    if common is None or (ordering and common.kind not in NUMBERS | STRINGS | TEMPORALS):
        raise mismatch(symbol, left, right, at)
    if common.kind in FLOATS | INTEGERS:
        left, right = promoted(left, common), promoted(right, common)
    if common.kind in TEMPORALS:
        return Apply(BOOLEAN, at, (left, right), symbol, lambda a, b: compare(ticks_of(a), ticks_of(b)))
    if common.kind in STRINGS and ordering:
        return Apply(BOOLEAN, at, (left, right), symbol, lambda a, b: compare(collation_key(a), collation_key(b)))
    return Apply(BOOLEAN, at, (left, right), symbol, compare)
