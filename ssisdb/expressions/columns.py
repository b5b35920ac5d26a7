"""An expression compiled for a data flow: it computes a column for a batch, with an error code for each bad row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from ssisdb.datatypes.columns import filled, from_python, nulls, only_where, stretched, to_python
from ssisdb.datatypes.convert import convert
from ssisdb.datatypes.problems import ConversionError, Problem
from ssisdb.datatypes.rowwise import settle
from ssisdb.datatypes.types import DataType
from ssisdb.expressions import errors
from ssisdb.expressions.bound import Bound
from ssisdb.expressions.errors import ExpressionError, Failure
from ssisdb.expressions.kernels import KERNELS
from ssisdb.expressions.nodes import Apply, Choice, ColumnRead, Constant, IsNull, Logical, Node, Read
from ssisdb.expressions.scalar import evaluator
from ssisdb.expressions.scope import InputColumn, Scope

__all__ = ["ColumnExpression", "Evaluated", "InputColumn", "compile_column_expression"]

# The ErrorCode of a row.
DIVISION_BY_ZERO = 0xC0049030
OVERFLOW = 0xC0049033
CONDITIONAL_FAILED = 0xC0049063
CAST_FAILED = 0xC0049064
FUNCTION_FAILED = 0xC0049067
TRUNCATED = 0xC020401F

_PROBLEM_CODES = pl.Series([TRUNCATED if n == Problem.TRUNCATED else CAST_FAILED for n in range(4)], dtype=pl.UInt32)


@dataclass(frozen=True, slots=True)
class Evaluated:
    values: pl.Series  # NULL after an error; after a truncation, computed from the cut value
    errors: pl.Series | None = None  # the ErrorCode of each bad row and NULL for the others; None if all are good


class ColumnExpression(Bound):
    def __init__(self, text: str, scope: Scope, columns: Sequence[InputColumn]) -> None:
        super().__init__(text, scope, columns)
        self.refuse_assignment()
        self._constants: dict[Node, Evaluated] = {}

    def evaluate(self, batch: pl.DataFrame, active: pl.Series | None = None) -> Evaluated:
        """Compute the column. Rows that are not `active` get no error and any value."""
        earlier = self._node
        try:
            if self._current() is not earlier:
                self._constants = {}
        except Failure as failure:
            raise ExpressionError(self.text, failure) from None
        if batch.is_empty() and batch.width:
            return Evaluated(nulls(self.type, 0))
        result = _Evaluation(batch, self._scope.locale_id, self._constants).of(self._node, active)
        values, codes = stretched(result.values, batch.height), result.errors
        if codes is not None:
            codes = stretched(codes, batch.height)
            codes = codes if active is None else only_where(active, codes)
        if codes is None or codes.null_count() == len(codes):
            return Evaluated(values)
        return Evaluated(only_where(codes.fill_null(TRUNCATED) == TRUNCATED, values), codes)

    @property
    def type(self) -> DataType:
        """The type of the latest result; a Decimal variable's scale follows its value."""
        return self._node.type

    def explain(self, batch: pl.DataFrame, index: int) -> str:
        """Say what went wrong in a row, and with which values."""
        read = {column.key: column for column in _columns_read(self._node)}
        row = {key: to_python(batch[key].slice(index, 1), column.type)[0] for key, column in read.items()}
        try:
            evaluator(self._node, row)()
            reason = "The expression gave NULL."
        except Failure as failure:
            reason = failure.reason
        shown = (f"{read[key].name} is {'NULL' if v is None else errors.shown(v)}" for key, v in row.items())
        return f"{reason} ({', '.join(shown)})" if row else reason


def compile_column_expression(text: str, scope: Scope, columns: Sequence[InputColumn]) -> ColumnExpression:
    return ColumnExpression(text, scope, columns)


def _columns_read(node: Node) -> list[InputColumn]:
    if isinstance(node, ColumnRead):
        return [node.column]
    return [column for operand in node.operands for column in _columns_read(operand)]


@dataclass
class _Evaluation:
    """One pass over one batch. A part that reads no column gives a column of one value, which stands for every row."""

    batch: pl.DataFrame
    locale_id: int
    constants: dict[Node, Evaluated]

    def of(self, node: Node, active: pl.Series | None) -> Evaluated:
        if node.reads_columns:
            return self._compute(node, active)
        if not node.constant:
            return self._compute(node, None)
        if node not in self.constants:
            self.constants[node] = self._compute(node, None)
        return self.constants[node]

    def _compute(self, node: Node, active: pl.Series | None) -> Evaluated:
        match node:
            case ColumnRead():
                return Evaluated(self.batch.get_column(node.column.key))
            case Constant():
                return Evaluated(from_python([node.value], node.type))
            case Read():
                return Evaluated(from_python([node.get()], node.type))
            case Apply():
                return self._apply(node, active)
            case Logical():
                return self._logical(node, active)
            case Choice():
                return self._choice(node, active)
        first = self.of(node.operands[0], active)
        missing = first.values.is_null()
        if isinstance(node, IsNull):
            return Evaluated(missing, _blamed(first.errors, FUNCTION_FAILED))
        if not first.values.has_nulls():
            return Evaluated(first.values, _blamed(first.errors, FUNCTION_FAILED))
        second = self.of(node.operands[1], _both(active, missing))
        codes = _first(first.errors, _among(missing, second.errors))
        return Evaluated(_either(missing, second.values, first.values), _blamed(codes, FUNCTION_FAILED))

    def _apply(self, node: Apply, active: pl.Series | None) -> Evaluated:
        operands, codes = [], None
        for operand in node.operands:
            result = self.of(operand, active)
            operands.append((result.values, operand.type))
            codes = _first(codes, result.errors)
        blame = CAST_FAILED if node.name == "cast" else FUNCTION_FAILED if node.name.isupper() else None
        columns = [values for values, _ in operands]
        count = max(map(len, columns))
        if any(values.null_count() == len(values) for values in columns):
            return Evaluated(nulls(node.type, count), _blamed(codes, blame))

        def compute_one(*values: Any) -> tuple[Any, int | None]:
            try:
                return node.function(*values), None
            except ConversionError as error:
                return error.value, TRUNCATED if error.problem is Problem.TRUNCATED else OVERFLOW
            except Failure as failure:
                return None, DIVISION_BY_ZERO if failure.code == errors.DIVISION_BY_ZERO else FUNCTION_FAILED

        if count == 1:
            begun, active = None, None
        elif node.name == "cast":
            cast = convert(columns[0], node.operands[0].type, node.type, self.locale_id, active=active)
            own = None if cast.problems is None else _PROBLEM_CODES.gather(cast.problems)
            return Evaluated(cast.values, _blamed(_first(codes, own), blame))
        else:
            begun = KERNELS[node.name](node, *columns) if node.name in KERNELS else None
            if node.name in ("/", "%") and begun is not None and begun.has_nulls():
                by_zero = filled((columns[1] == 0) & columns[0].is_not_null(), False)
                if by_zero.any():
                    codes = _first(codes, only_where(by_zero, pl.Series([DIVISION_BY_ZERO], dtype=pl.UInt32)))
                    active = _both(active, ~by_zero)
        values, own = settle(begun, node.type, operands, compute_one, active)
        return Evaluated(values, _blamed(_first(codes, own), blame))

    def _logical(self, node: Logical, active: pl.Series | None) -> Evaluated:
        result = self.of(node.operands[0], active)
        values, codes = result.values, result.errors
        for operand in node.operands[1:]:
            unsettled = values.ne_missing(node.decisive)
            result = self.of(operand, _both(active, unsettled))
            values = values | result.values if node.decisive else values & result.values
            codes = _first(codes, _among(unsettled, result.errors))
        return Evaluated(values, codes)

    def _choice(self, node: Choice, active: pl.Series | None) -> Evaluated:
        waiting = pl.Series([True])
        taken: list[tuple[pl.Series, pl.Series]] = []
        codes = None
        for index in range(0, len(node.operands), 2):
            chosen = waiting
            if index + 1 < len(node.operands):
                condition = self.of(node.operands[index], _both(active, waiting))
                codes = _first(codes, _among(waiting, condition.errors))
                chosen = waiting & filled(condition.values, False)
                waiting = waiting & ~filled(condition.values, True)
                index += 1
            if chosen.any():
                result = self.of(node.operands[index], _both(active, chosen))
                codes = _first(codes, _among(chosen, result.errors))
                taken.append((chosen, result.values))
        values = nulls(node.type, 1)
        for chosen, branch in reversed(taken):
            values = _either(chosen, branch, values)
        count = self.batch.height if node.reads_columns else 1
        return Evaluated(stretched(values, count), _blamed(codes, CONDITIONAL_FAILED))


def _both(active: pl.Series | None, mask: pl.Series) -> pl.Series:
    return mask if active is None else active & mask


def _either(mask: pl.Series, chosen: pl.Series, other: pl.Series) -> pl.Series:
    return chosen.zip_with(mask, other)


def _among(mask: pl.Series, codes: pl.Series | None) -> pl.Series | None:
    return None if codes is None else only_where(mask, codes)


def _first(codes: pl.Series | None, later: pl.Series | None) -> pl.Series | None:
    """Keep each row's first error. An error outweighs a truncation, after which the row is still computed."""
    if codes is None or later is None:
        return later if codes is None else codes
    return _either(later.is_not_null() & (codes.fill_null(TRUNCATED) == TRUNCATED), later, codes)


def _blamed(codes: pl.Series | None, code: int | None) -> pl.Series | None:
    """Give errors the code of the node that they pass through: the outermost decides."""
    if codes is None or code is None:
        return codes
    return _either(codes.fill_null(TRUNCATED) == TRUNCATED, codes, pl.Series([code], dtype=pl.UInt32))
