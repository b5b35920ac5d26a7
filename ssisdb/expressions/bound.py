"""An expression bound to a scope, and typed anew when a variable that its types depend on changes."""

from collections.abc import Sequence
from contextlib import suppress

from ssisdb.datatypes.code_pages import utf16_length
from ssisdb.datatypes.types import DataType, Kind, VariableType
from ssisdb.datatypes.variables import decimal_scale
from ssisdb.errors import SsisError
from ssisdb.expressions.binder import Binder
from ssisdb.expressions.errors import ExpressionError, Failure
from ssisdb.expressions.nodes import Node
from ssisdb.expressions.parser import parse
from ssisdb.expressions.scope import InputColumn, Scope


class Bound:
    """A leading `@variable =` is kept in `target` and not carried out."""

    def __init__(self, text: str, scope: Scope, columns: Sequence[InputColumn] | None = None) -> None:
        self.text = text
        self._scope = scope
        self._columns = columns
        binder = Binder(scope, columns)
        try:
            target, self._tree = parse(text)
            self.target = None if target is None else binder.slot(target)
            self._node = binder.bind(self._tree)
        except Failure as failure:
            raise ExpressionError(text, failure) from None
        self.variables = tuple(binder.variables.values())
        # A Decimal variable has the scale of its value, and a cast may take its length from a variable.
        self._decimals = tuple(slot for slot in self.variables if slot.type is VariableType.DECIMAL)
        self._sizing = binder.sizing
        self._typed_for: object = None

    def refuse_assignment(self) -> None:
        if self.target is not None:
            raise ExpressionError(
                self.text, Failure("Two values are compared with ==.", 0xC00470D7, self.text.index("="))
            )

    def _current(self) -> Node:
        """Return the tree as the variables' present values type it; raises Failure."""
        if self._decimals or self._sizing:
            measured = self._decimal_types()
            facts = (measured, [size() for size in self._sizing])
            if facts != self._typed_for:
                self._node = Binder(self._scope, self._columns, measured).bind(self._tree)
                self._typed_for = facts
        return self._node

    def _decimal_types(self) -> dict[str, DataType]:
        return {slot.qualified_name: DataType(Kind.DECIMAL, scale=decimal_scale(slot.get())) for slot in self._decimals}

    def _measured_type(self) -> DataType:
        """Return the result's type with the lengths that the String variables have now."""
        with suppress(SsisError, Failure):  # A variable that cannot be read yet has no length to give.
            measured = self._decimal_types() | {
                slot.qualified_name: DataType(Kind.WSTR, utf16_length(slot.get()))
                for slot in self.variables
                if slot.type is VariableType.STRING
            }
            return Binder(self._scope, self._columns, measured).bind(self._tree).type
        return self._node.type
