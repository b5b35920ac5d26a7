"""An expression compiled for the control flow: variables, properties, constraints and loops."""

from typing import Any

from ssisdb.datatypes.casts import caster
from ssisdb.datatypes.families import DECIMALS, STRINGS, TEMPORALS
from ssisdb.datatypes.types import DataType, Kind, VariableType
from ssisdb.datatypes.variables import convert_value
from ssisdb.errors import SsisError
from ssisdb.expressions.bound import Bound
from ssisdb.expressions.errors import SYNTAX, ExpressionError, Failure
from ssisdb.expressions.scalar import evaluator
from ssisdb.expressions.scope import Scope, Slot

_TEXT = DataType(Kind.WSTR)


class Expression(Bound):
    def __init__(self, text: str, scope: Scope) -> None:
        super().__init__(text, scope)
        self.sensitive = any(slot.sensitive for slot in self.variables)
        self._compiled = (self._node, evaluator(self._node))

    @property
    def type(self) -> DataType:
        """The result's type, with the length and scale that the variables' present values give it."""
        return self._measured_type() if self._node.type.kind in DECIMALS | STRINGS else self._node.type

    def evaluate(self) -> Any:
        """Return the value, or None for NULL."""
        try:
            node = self._current()
            if node is not self._compiled[0]:
                self._compiled = (node, evaluator(node))
            return self._compiled[1]()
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
        result = self._node.type
        if result.kind in DECIMALS | TEMPORALS | {Kind.R4}:
            return str(caster(result, _TEXT, self._scope.locale_id)(value))
        return str(convert_value(value, VariableType.STRING, self._scope.locale_id))

    def _evaluate_not_null(self) -> Any:
        value = self.evaluate()
        if value is None:
            reason = "The result is NULL, which no variable, property or condition can be."
            raise ExpressionError(self.text, Failure(reason, 0xC001F186))
        return value


class Assignment:
    """`@variable = expression`, as For Loops and Expression Tasks have it."""

    def __init__(self, expression: Expression) -> None:
        self.expression = expression
        text, target = expression.text, expression.target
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
        expression.refuse_assignment()
    return expression


def compile_assignment(text: str, scope: Scope) -> Assignment:
    return Assignment(Expression(text, scope))
