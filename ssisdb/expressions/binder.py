"""Resolves the names in an expression and gives each part its type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ssisdb.datatypes.casts import ILLEGAL_CAST, can_cast
from ssisdb.datatypes.families import INTEGERS, STRINGS
from ssisdb.datatypes.names import type_name, type_with
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.datatypes.variables import data_type_of
from ssisdb.errors import E_FAIL, SsisError, Unsupported
from ssisdb.expressions import operators, syntax
from ssisdb.expressions.errors import SYNTAX, UNKNOWN_COLUMN, UNKNOWN_VARIABLE, UNUSABLE_VARIABLE, Failure
from ssisdb.expressions.functions import function_call
from ssisdb.expressions.nodes import Choice, ColumnRead, Constant, Logical, Node, Read
from ssisdb.expressions.promotion import common_type
from ssisdb.expressions.scalar import Evaluate, evaluator
from ssisdb.expressions.scope import InputColumn, Scope, Slot

MAX_DEPTH = 300


@dataclass
class Binder:
    scope: Scope
    columns: Sequence[InputColumn] | None = None
    # A String variable has the length of its value, and a Decimal one its scale; the caller may have measured them.
    measured: Mapping[str, DataType] = field(default_factory=dict)
    variables: dict[str, Slot] = field(default_factory=dict)
    sizing: list[Evaluate] = field(default_factory=list)  # the parameters of casts that read variables

    def bind(self, tree: syntax.Syntax) -> Node:
        match tree:
            case syntax.Literal():
                return Constant(tree.type, tree.at, (), tree.value)
            case syntax.Variable():
                return self._variable(tree)
            case syntax.Column():
                return self._column(tree)
            case syntax.Cast():
                return self._cast(tree)
            case syntax.Unary():
                return operators.unary(tree.operator, self.bind(tree.operand), tree.at)
            case syntax.Chain():
                return self._chain(tree)
            case syntax.Conditional():
                return self._conditional(tree)
            case syntax.Call():
                return function_call(tree.name, [self.bind(a) for a in tree.arguments], self.scope, tree.at)
        raise TypeError(tree)

    def slot(self, tree: syntax.Variable) -> Slot:
        try:
            return self.scope.find(tree.name)
        except SsisError as error:
            raise Failure(str(error), UNKNOWN_VARIABLE if error.code == E_FAIL else error.code, tree.at) from None

    def _variable(self, tree: syntax.Variable) -> Node:
        slot = self.slot(tree)
        data_type = slot.type if isinstance(slot.type, DataType) else data_type_of(slot.type)
        if data_type is None:
            reason = f"{slot.qualified_name} is an Object variable, which an expression cannot read."
            raise Failure(reason, UNUSABLE_VARIABLE, tree.at)
        self.variables[slot.qualified_name] = slot
        if data_type.kind is Kind.NULL:
            return Constant(data_type, tree.at, (), None)
        return Read(self.measured.get(slot.qualified_name, data_type), tree.at, (), slot.get)

    def _column(self, tree: syntax.Column) -> Node:
        name = tree.name or f"#{tree.lineage_id}"
        if self.columns is None:
            reason = f"{name} is read as a column, and there are none outside a data flow. A variable is written @name."
            raise Failure(reason, UNKNOWN_COLUMN, tree.at)
        if tree.lineage_id is not None:
            found = [column for column in self.columns if column.lineage_id == tree.lineage_id]
        else:
            found = [c for c in self.columns if c.name == tree.name and tree.component in ("", c.component)]
        if not found:
            raise Failure(f"There is no input column {name}.", UNKNOWN_COLUMN, tree.at)
        if len({column.key for column in found}) > 1:
            reason = f"Several input columns are called {name}. Write [Component].[{name}]."
            raise Failure(reason, UNKNOWN_COLUMN, tree.at)
        return ColumnRead(found[0].type, tree.at, (), found[0])

    def _cast(self, tree: syntax.Cast) -> Node:
        numbers = []
        for parameter in map(self.bind, tree.parameters):
            if parameter.reads_columns or parameter.type.kind not in INTEGERS:
                raise Failure("A type's parameter must be an integer that reads no column.", SYNTAX, parameter.at)
            size = evaluator(parameter)
            numbers.append(size() or 0)
            if not parameter.constant:
                self.sizing.append(size)
        try:
            target = type_with(tree.kind, numbers)
        except Unsupported:
            raise
        except SsisError as error:
            raise Failure(str(error), SYNTAX, tree.at) from None
        if tree.operand is None:
            return Constant(target, tree.at, (), None)
        operand = self.bind(tree.operand)
        if not can_cast(operand.type, target):
            raise Failure(f"{type_name(operand.type)} cannot be cast to {type_name(target)}.", ILLEGAL_CAST, tree.at)
        return operators.cast(operand, target, self.scope.locale_id, tree.at)

    def _chain(self, tree: syntax.Chain) -> Node:
        operands = list(map(self.bind, (tree.first, *(link.operand for link in tree.links))))
        _refuse_bare_null_str(operands, 0xC00470EC)
        left, symbol = operands[0], tree.links[0].operator
        steps = list(zip(tree.links, operands[1:], strict=True))
        if symbol in ("&&", "||"):
            for link, right in steps:
                if not left.type.kind is right.type.kind is Kind.BOOL:
                    raise operators.mismatch(symbol, left, right, link.at)
            return Logical(operators.BOOLEAN, tree.at, tuple(operands), symbol == "||")
        if symbol == "+" and left.type.kind in STRINGS:
            for link, right in steps:
                if link.operator != "+" or right.type.kind not in STRINGS:
                    raise operators.mismatch(link.operator, left, right, link.at)
            return operators.concatenation(operands, tree.at)
        for link, right in steps:
            left = operators.binary(link.operator, left, right, link.at)
            if left.depth > MAX_DEPTH:
                raise Failure(f"A calculation may have at most {MAX_DEPTH} steps in a row.", SYNTAX, link.at)
        return left

    def _conditional(self, tree: syntax.Conditional) -> Node:
        conditions = list(map(self.bind, (condition for condition, _ in tree.cases)))
        values = list(map(self.bind, (*(value for _, value in tree.cases), tree.otherwise)))
        _refuse_bare_null_str(values, 0xC00470ED)
        for condition in conditions:
            if condition.type.kind is not Kind.BOOL:
                reason = f"The condition of ? : must be DT_BOOL, not {type_name(condition.type)}."
                raise Failure(reason, 0xC004709E, condition.at)
        result = values[-1].type
        for value in reversed(values[:-1]):
            common = common_type(value.type, result)
            if common is None:
                reason = f"The branches of ? : are {type_name(value.type)} and {type_name(result)}. Cast one of them."
                raise Failure(reason, 0xC004709F, value.at)
            result = common
        *values, otherwise = (operators.promoted(value, result) for value in values)
        cases = (node for case in zip(conditions, values, strict=True) for node in case)
        return Choice(result, tree.at, (*cases, otherwise))


def _refuse_bare_null_str(operands: Sequence[Node], code: int) -> None:
    for operand in operands:
        if isinstance(operand, Constant) and operand.type.kind is Kind.STR:
            raise Failure("NULL(DT_STR, ...) must be cast before an operator can take it.", code, operand.at)
