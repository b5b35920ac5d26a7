"""The precedence constraints of one container, indexed once for all its runs."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from ssisdb.datatypes.types import Kind, VariableType
from ssisdb.dtsx.model import EvalOp, Executable, PrecedenceConstraint, Result
from ssisdb.errors import SsisError
from ssisdb.expressions import Expression, compile_expression
from ssisdb.runtime.variables import Scope

NOT_BOOLEAN = 0xC0017006
CONSTRAINT_FAILED = 0xC0014021


def compile_condition(text: str, scope: Scope, what: str) -> Expression:
    try:
        compiled = compile_expression(text, scope)
    except SsisError as error:
        raise SsisError(f"{what} is not valid: {error}", error.code) from error
    if compiled.type.kind is not Kind.BOOL:
        raise SsisError(f"{what} must be true or false, but {text} is DT_{compiled.type.kind.name}.", NOT_BOOLEAN)
    return compiled


class Constraints:
    def __init__(self, container: Executable, scope: Scope) -> None:
        self._all = container.constraints
        self._scope = scope
        self._conditions: dict[PrecedenceConstraint, Expression] = {}
        self.outgoing: dict[str, list[PrecedenceConstraint]] = {child.name: [] for child in container.children}
        if len(self.outgoing) < len(container.children):
            raise SsisError(f'Two executables in "{container.name}" have the same name.')
        incoming: dict[str, list[PrecedenceConstraint]] = {name: [] for name in self.outgoing}
        for constraint in self._all:
            if not {constraint.source, constraint.target} <= incoming.keys():
                raise SsisError(f"{_named(constraint)} names an executable that is not in this container.")
            self.outgoing[constraint.source].append(constraint)
            incoming[constraint.target].append(constraint)
        try:
            TopologicalSorter({name: [edge.source for edge in edges] for name, edges in incoming.items()}).prepare()
        except CycleError as error:
            raise SsisError(f"The precedence constraints form a cycle: {' -> '.join(error.args[1])}.") from None
        self.first = [name for name, edges in incoming.items() if not edges]
        # How many constraints must hold before each executable starts.
        self.needed = {name: len(edges) if all(e.logical_and for e in edges) else 1 for name, edges in incoming.items()}

    def problems(self) -> Iterator[SsisError]:
        for constraint in self._all:
            if constraint.operation is not EvalOp.CONSTRAINT:
                try:
                    self._condition(constraint)
                except SsisError as error:
                    yield error

    def holds(self, constraint: PrecedenceConstraint, result: Result) -> bool:
        matched = result is constraint.value or (
            constraint.value is Result.COMPLETION and result is not Result.CANCELED
        )
        if constraint.operation is EvalOp.CONSTRAINT:
            return matched
        if (constraint.operation, matched) in ((EvalOp.BOTH, False), (EvalOp.EITHER, True)):
            return matched
        try:
            return bool(self._condition(constraint).evaluate_as(VariableType.BOOLEAN))
        except SsisError as error:
            raise SsisError(f"{_named(constraint)} could not be evaluated: {error}", CONSTRAINT_FAILED) from error

    def _condition(self, constraint: PrecedenceConstraint) -> Expression:
        if constraint not in self._conditions:
            self._conditions[constraint] = compile_condition(constraint.expression, self._scope, _named(constraint))
        return self._conditions[constraint]


def _named(constraint: PrecedenceConstraint) -> str:
    return f'The precedence constraint from "{constraint.source}" to "{constraint.target}"'
