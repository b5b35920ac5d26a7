"""Turns a typed expression into a closure that computes one value."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ssisdb.datatypes.names import describe
from ssisdb.datatypes.problems import ConversionError, Problem
from ssisdb.expressions.errors import CAST_FAILED, CAST_OVERFLOW, OVERFLOW, TRUNCATION, Failure, shown
from ssisdb.expressions.nodes import Apply, Choice, ColumnRead, Constant, IsNull, Logical, Node, Read, ReplaceNull

Evaluate = Callable[[], Any]

_CAST_CODES = {Problem.INVALID: CAST_FAILED, Problem.OVERFLOW: CAST_OVERFLOW, Problem.TRUNCATED: TRUNCATION}


def evaluator(node: Node, row: Mapping[str, Any] | None = None) -> Evaluate:
    """Return the closure, which raises Failure. `row` holds the value of each column under its key."""
    operands = [evaluator(operand, row) for operand in node.operands]
    match node:
        case Constant():
            return lambda: node.value
        case Read():
            return node.get
        case ColumnRead() if row is not None:
            return lambda: row[node.column.key]
        case Apply():
            return _applying(node, operands)
        case Logical():
            return _logical(operands, node.decisive)
        case Choice():
            return _choosing(list(zip(operands[::2], operands[1::2], strict=False)), operands[-1])
        case IsNull():
            return lambda: operands[0]() is None
        case ReplaceNull():
            return lambda: operands[1]() if (value := operands[0]()) is None else value
    raise TypeError(node)


def failure_of(node: Apply, error: Failure | ConversionError, values: Sequence[Any]) -> Failure:
    """Place and explain what the node's function raised."""
    if isinstance(error, Failure):
        return Failure(error.reason, error.code, node.at)
    if node.name == "cast":
        reason = f"{shown(values[0])} cannot be cast to {describe(node.type)}: {error}."
        return Failure(reason, _CAST_CODES[error.problem], node.at)
    return Failure(f"The result does not fit {describe(node.type)}.", OVERFLOW, node.at)


def _applying(node: Apply, operands: Sequence[Evaluate]) -> Evaluate:
    function = node.function

    def evaluate() -> Any:
        values = []
        for operand in operands:
            values.append(operand())
        for value in values:
            if value is None:
                return None
        try:
            return function(*values)
        except (Failure, ConversionError) as error:
            raise failure_of(node, error, values) from None

    return evaluate


def _logical(operands: Sequence[Evaluate], decisive: bool) -> Evaluate:
    def evaluate() -> bool | None:
        result: bool | None = not decisive
        for operand in operands:
            value = operand()
            if value is None:
                result = None
            elif value == decisive:
                return decisive
        return result

    return evaluate


def _choosing(cases: Sequence[tuple[Evaluate, Evaluate]], otherwise: Evaluate) -> Evaluate:
    def evaluate() -> Any:
        for condition, value in cases:
            holds = condition()
            if holds is None:
                return None
            if holds:
                return value()
        return otherwise()

    return evaluate
