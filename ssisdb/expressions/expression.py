"""An expression compiled for the control flow: variables, properties, constraints and loops."""

from contextlib import suppress
from typing import Any

from ssisdb.datatypes.casts import caster
from ssisdb.datatypes.code_pages import utf16_length
from ssisdb.datatypes.families import DECIMALS, FLOATS, TEMPORALS
from ssisdb.datatypes.types import DataType, Kind, VariableType
from ssisdb.datatypes.variables import convert_value, decimal_scale
from ssisdb.errors import SsisError
from ssisdb.expressions.binder import Binder
from ssisdb.expressions.errors import SYNTAX, ExpressionError, Failure
from ssisdb.expressions.nodes import Node
from ssisdb.expressions.parser import parse
from ssisdb.expressions.scalar import Evaluate, evaluator
from ssisdb.expressions.scope import Scope, Slot

_TEXT = DataType(Kind.WSTR)


def decimal_types(variables: tuple[Slot, ...]) -> dict[str, DataType]:
    """Return the type that each Decimal variable has now, which takes its scale from the value."""
    return {
        slot.qualified_name: DataType(Kind.DECIMAL, scale=decimal_scale(slot.get()))
        for slot in variables
        if slot.type is VariableType.DECIMAL
    }


class Expression:
    """A parsed and typed expression. A leading `@variable =` is kept in `target` and not carried out."""

    def __init__(self, text: str, scope: Scope) -> None:
        self.text = text
        self._scope = scope
        binder = Binder(scope)
        try:
            target, self._tree = parse(text)
            self.target = None if target is None else binder.slot(target)
            self._node = binder.bind(self._tree)
        except Failure as failure:
            raise ExpressionError(text, failure) from None
        self.variables = tuple(binder.variables.values())
        self.sensitive = any(slot.sensitive for slot in self.variables)
        self._decimals = tuple(slot for slot in self.variables if slot.type is VariableType.DECIMAL)
        self._compiled: tuple[dict[str, DataType], Node, Evaluate] = ({}, self._node, evaluator(self._node))

    @property
    def type(self) -> DataType:
        """The result's type, with the length and scale that the variables' present values give it."""
        if self._node.type.kind not in DECIMALS | {Kind.WSTR}:
            return self._node.type
        with suppress(SsisError, Failure):  # A variable that cannot be read yet has no length to give.
            measured = decimal_types(self._decimals) | {
                slot.qualified_name: DataType(Kind.WSTR, utf16_length(slot.get()))
                for slot in self.variables
                if slot.type is VariableType.STRING
            }
            return Binder(self._scope, measured=measured).bind(self._tree).type
        return self._node.type

    def evaluate(self) -> Any:
        """Return the value, or None for NULL."""
        try:
            if self._decimals and (measured := decimal_types(self._decimals)) != self._compiled[0]:
                node = Binder(self._scope, measured=measured).bind(self._tree)
                self._compiled = (measured, node, evaluator(node))
            return self._compiled[2]()
        except Failure as failure:
            reason = "The evaluation failed; a sensitive value keeps the cause untold." if self.sensitive else None
            raise ExpressionError(self.text, failure, reason) from None

    def evaluate_as(self, variable_type: VariableType) -> Any:
        if variable_type is VariableType.STRING:
            return self.evaluate_text()
        if variable_type is VariableType.OBJECT:
            return self.evaluate()
        value = self._evaluate_not_null()
        try:
            return convert_value(value, variable_type, self._scope.locale_id)
        except SsisError as error:
            raise ExpressionError(self.text, Failure(str(error), 0xC001F186)) from None

    def evaluate_text(self) -> str:
        """Return the value as a property or a String variable gets it."""
        value = self._evaluate_not_null()
        if isinstance(value, str):
            return value
        result = self._compiled[1].type
        if result.kind in DECIMALS | FLOATS | TEMPORALS:
            return str(caster(result, _TEXT, self._scope.locale_id)(value))
        return str(convert_value(value, VariableType.STRING))

    def _evaluate_not_null(self) -> Any:
        value = self.evaluate()
        if value is None:
            reason = "The result is NULL, which no variable, property or condition can be."
            raise ExpressionError(self.text, Failure(reason, 0xC001F186))
        return value


class Assignment:
    """`@variable = expression`, as For Loops and Expression Tasks have it."""

    def __init__(self, text: str, scope: Scope) -> None:
        self.expression = Expression(text, scope)
        target = self.expression.target
        if target is None or not isinstance(target.type, VariableType):
            raise ExpressionError(text, Failure("Expected an assignment, such as @[User::i] = @[User::i] + 1.", SYNTAX))
        self.target: Slot = target
        self._type = target.type

    def run(self) -> None:
        self.target.set(self.expression.evaluate_as(self._type))


def compile_expression(text: str, scope: Scope, *, assigning_to: str = "") -> Expression:
    """Parse and type an expression. A variable's own may start `@variable =`: give its name as `assigning_to`."""
    expression = Expression(text, scope)
    if expression.target is not None and expression.target.qualified_name != assigning_to:
        raise ExpressionError(text, Failure("Two values are compared with ==.", 0xC00470D7, text.index("=")))
    return expression


def compile_assignment(text: str, scope: Scope) -> Assignment:
    return Assignment(text, scope)
