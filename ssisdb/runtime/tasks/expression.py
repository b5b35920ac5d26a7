"""The Expression Task: one assignment."""

from collections.abc import Iterable

from ssisdb.errors import SsisError
from ssisdb.expressions import Assignment, compile_assignment
from ssisdb.runtime.task import Task, TaskContext
from ssisdb.runtime.variables import Slot, refuse_sensitive, slots_read


class ExpressionTask(Task):
    _text: str | None = None
    _compiled: Assignment

    def check(self, context: TaskContext) -> Iterable[SsisError]:
        self._assignment(context)
        return ()

    def execute(self, context: TaskContext) -> None:
        assignment = self._assignment(context)
        assignment.run()
        if isinstance(assignment.target, Slot):
            read = slots_read(assignment.expression)
            assignment.target.untrusted = any(source.untrusted for slot in read for source in slot.sources())

    def _assignment(self, context: TaskContext) -> Assignment:
        text = context.properties.text("Expression")
        if text != self._text:
            self._compiled = compile_assignment(text, context.variables)
            refuse_sensitive(self._compiled.expression)
            self._text = text
        return self._compiled
