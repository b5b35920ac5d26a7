"""Variables and parameters, and the scopes in which they are visible."""

from collections.abc import Callable, Iterator
from datetime import datetime

from ssisdb.datatypes.types import VariableType
from ssisdb.datatypes.variables import convert_value, fits, type_of
from ssisdb.errors import SettingNeeded, SsisError, Unsupported
from ssisdb.expressions import Expression, compile_expression

NOT_FOUND = 0xC0010001
READ_ONLY = 0xC0010003
TYPE_MISMATCH = 0xC001F009
SENSITIVE_IN_EXPRESSION = 0xC0017010


class Slot:
    """The current value of one variable or parameter."""

    def __init__(
        self,
        namespace: str,
        name: str,
        type: VariableType,
        value: object,
        *,
        id: str = "",
        description: str = "",
        read_only: bool = False,
        sensitive: bool = False,
        expression: str | None = None,
    ) -> None:
        self.namespace = namespace
        self.name = name
        self.qualified_name = f"{namespace}::{name}"
        self.type = type
        self.id = id
        self.description = description
        self.read_only = read_only
        self.sensitive = sensitive
        self.expression = expression  # None unless it is evaluated
        self.expression_text = expression or ""
        self.wants_expression = expression is not None
        self.stored = value  # The runtime writes here to pass by the rules that bind a package.
        self.missing: SsisError | None = None  # why a parameter has no value
        self.untrusted = False  # The value comes from a caller who may not change the project.
        self.on_change: Callable[[Slot], None] | None = None
        self.scope: Scope | None = None
        self._compiled: Expression | None = None

    @property
    def is_parameter(self) -> bool:
        return self.namespace.startswith("$")

    def get(self) -> object:
        if self.expression is None:
            if self.missing:
                raise self.missing
            return self.stored
        compiled = self._compiled or self.compile()
        try:
            return compiled.evaluate_as(self.type)
        except SsisError as error:
            raise _in_variable(self, error) from error

    def set(self, value: object) -> None:
        """Store a value of this variable's own type."""
        if self.read_only:
            what = "A parameter" if self.is_parameter else "A read-only variable"
            raise SsisError(f"{what} cannot be changed: {self.qualified_name}.", READ_ONLY)
        if not fits(value, self.type):
            raise SsisError(
                f'The type of the value ({type_of(value).value}) being assigned to variable "{self.qualified_name}" '
                f"differs from the current variable type ({self.type.value}).",
                TYPE_MISMATCH,
            )
        previous, self.stored = self.stored, value
        if self.on_change and (self.type is VariableType.OBJECT or value != previous):
            self.on_change(self)

    def assign(self, value: object) -> None:
        """Convert a value to this variable's type, and store it."""
        try:
            converted = convert_value(value, self.type)
        except SsisError as error:
            raise SsisError(
                f'The value cannot be stored in the {self.type.value} variable "{self.qualified_name}": {error}',
                TYPE_MISMATCH,
            ) from error
        self.set(converted)

    def redefine(self, text: str, *, evaluated: bool) -> None:
        """A configuration sets the expression and EvaluateAsExpression one at a time, in either order."""
        self.expression_text, self.wants_expression = text, evaluated
        self.expression = text if evaluated and text.strip() else None
        self._compiled = None

    def compile(self, through: tuple["Slot", ...] = ()) -> Expression:
        """Type this variable's expression, and those of the variables that it reads."""
        if self._compiled:
            return self._compiled
        assert self.expression is not None
        if self in through:
            names = " -> ".join(slot.qualified_name for slot in (*through, self))
            raise SsisError(f"These variables' expressions depend on each other: {names}.", 0xC0017003)
        if len(through) >= _MAX_CHAIN:
            raise SsisError(f"More than {_MAX_CHAIN} expression variables lead to {self.qualified_name}.")
        try:
            compiled = compile_expression(self.expression, self._own_view(), assigning_to=self.qualified_name)
            refuse_sensitive(compiled)
        except SsisError as error:
            raise _in_variable(self, error) from error
        for slot in slots_read(compiled):
            if slot.expression is not None:
                slot.compile((*through, self))
        self._compiled = compiled
        return compiled

    def _own_view(self) -> "Scope":
        """In its own expression, a variable's name means its stored value."""
        assert self.scope
        view = Scope(self.scope, self.scope.now, self.scope.locale_id)
        view.add(Slot(self.namespace, self.name, self.type, self.stored, id=self.id))
        return view

    def sources(self) -> Iterator["Slot"]:
        """The stored values that this one is computed from."""
        seen: set[Slot] = set()
        pending = [self]
        while pending:
            slot = pending.pop()
            if slot not in seen:
                seen.add(slot)
                if slot.expression is None:
                    yield slot
                else:
                    pending.extend(slots_read(slot.compile()))


_MAX_CHAIN = 50  # Each link is evaluated by recursion.


def slots_read(expression: Expression) -> list[Slot]:
    return [slot for slot in expression.variables if isinstance(slot, Slot)]


def refuse_sensitive(expression: Expression) -> None:
    """SSIS lets a sensitive parameter reach only a sensitive property."""
    for slot in slots_read(expression):
        if slot.sensitive:
            raise SsisError(
                f'The expression is not evaluated, because it reads the sensitive parameter "{slot.qualified_name}". '
                "Only a password can take its value.",
                SENSITIVE_IN_EXPRESSION,
            )


def _in_variable(slot: Slot, error: SsisError) -> SsisError:
    if isinstance(error, SettingNeeded | Unsupported):
        return error
    return SsisError(f'The expression of variable "{slot.qualified_name}" failed: {error}', error.code)


class Scope:
    """The variables of one executable, in front of those of its ancestors."""

    def __init__(self, parent: "Scope | None", now: Callable[[], datetime], locale_id: int) -> None:
        self.parent = parent
        self.now = now
        self.locale_id = locale_id
        self.own: list[Slot] = []
        self._by_name: dict[str, list[Slot]] = {}

    def add(self, slot: Slot) -> Slot:
        slot.scope = self
        self.own.append(slot)
        for key in filter(None, (slot.qualified_name, slot.name, slot.id)):
            self._by_name.setdefault(key, []).append(slot)
        return slot

    def find(self, name: str) -> Slot:
        """Find the nearest `v`, `User::v`, `$Project::p` or `{id}`."""
        key = name.upper() if name.startswith("{") else name
        scope: Scope | None = self
        while scope:
            if slots := scope._by_name.get(key):
                return slots[0] if len(slots) == 1 else _choose(name, slots)
            scope = scope.parent
        if name.startswith(("$Project::", "{")) and not any(slot.namespace == "$Project" for slot in self.visible()):
            message = f"{name} is not found. If it is a project parameter, put Project.params beside the package."
            raise SettingNeeded("file", "Project.params", message)
        similar = [slot for slot in self.visible() if name.lower() in (slot.name.lower(), slot.qualified_name.lower())]
        hint = f' Names are case-sensitive: there is "{similar[0].qualified_name}".' if similar else ""
        raise SsisError(f'The variable "{name}" was not found in this scope.{hint}', NOT_FOUND)

    def visible(self) -> Iterator[Slot]:
        """Every variable and parameter in reach, nearest first."""
        seen = set()
        scope: Scope | None = self
        while scope:
            for slot in scope.own:
                if slot.qualified_name not in seen:
                    seen.add(slot.qualified_name)
                    yield slot
            scope = scope.parent


def _choose(name: str, slots: list[Slot]) -> Slot:
    variables = [slot for slot in slots if not slot.is_parameter] or slots
    names = sorted({slot.qualified_name for slot in variables})
    if len(names) > 1:
        raise SsisError(f'The variable name "{name}" is ambiguous: write {" or ".join(names)}.', 0xC0010011)
    return variables[0]
