"""The Expression Task: one assignment, or an expression that is only evaluated."""

from collections.abc import Iterable

from ssisdb.errors import SsisError
from ssisdb.expressions import Assignment, Expression
from ssisdb.runtime.task import Task, TaskContext
from ssisdb.runtime.variables import Slot, refuse_sensitive, slots_read


class ExpressionTask(Task):
    _text: str | None = None
    _compiled: Assignment | Expression

    def check(self, context: TaskContext) -> Iterable[SsisError]:
        self._compile(context)
        return ()

    def execute(self, context: TaskContext) -> None:
        compiled = self._compile(context)
        if isinstance(compiled, Expression):
            compiled.evaluate()
            return
        compiled.run()
        if isinstance(compiled.target, Slot):
            read = slots_read(compiled.expression)
            compiled.target.untrusted = any(source.untrusted for slot in read for source in slot.sources())

    def _compile(self, context: TaskContext) -> Assignment | Expression:
        text = context.properties.text("Expression")
        if text != self._text:
            expression = Expression(text, context.variables)
            refuse_sensitive(expression)
            self._compiled = expression if expression.target is None else Assignment(expression)
            self._text = text
        return self._compiled
