"""The properties of one object, as overrides and property expressions leave them."""

from collections.abc import Container, Iterator, Mapping

from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SettingNeeded, SsisError, Unsupported
from ssisdb.expressions import Expression, compile_expression
from ssisdb.runtime.variables import Scope, Slot, refuse_sensitive, slots_read

EVALUATION_FAILED = 0xC0017003


class Settable:
    def __init__(
        self,
        owner: str,
        saved: Properties,
        expressions: Mapping[str, str],
        scope: Scope,
        names: Container[str] | None = None,
    ) -> None:
        self.owner = owner
        self.saved = saved
        self.expressions = {name: text for name, text in expressions.items() if text.strip()}
        self.changed = set(self.expressions)  # the properties that something sets for the run
        self._scope = scope
        self._names = names  # of the properties that it may leave unsaved; None if they are not known
        self._compiled: dict[str, Expression] = {}

    def has(self, name: str) -> bool:
        return self._names is None or name in self._names or name in self.saved

    def override(self, name: str, value: str) -> None:
        if not self.has(name):
            raise SsisError(f'"{self.owner}" has no property {name}. Names are case-sensitive.')
        self.saved = self.saved.updated({name: value})
        self.changed.add(name)

    def current(self) -> Properties:
        if not self.expressions:
            return self.saved
        return self.saved.updated({name: self._evaluate(name) for name in self.expressions})

    def only(self, name: str) -> Properties:
        """With this property's expression alone applied, for when the others need not be valid yet."""
        return self.saved.updated({name: self._evaluate(name)}) if name in self.expressions else self.saved

    def _evaluate(self, name: str) -> str:
        compiled = self._compiled.get(name) or self.compile(name)
        try:
            return compiled.evaluate_text()
        except (SettingNeeded, Unsupported):
            raise
        except SsisError as error:
            raise self._failure(name, error) from error

    def compile(self, name: str) -> Expression:
        if name not in self._compiled:
            try:
                compiled = compile_expression(self.expressions[name], self._scope)
                if not is_secret(name) and name != "ConnectionString":
                    refuse_sensitive(compiled)
            except SsisError as error:
                raise self._failure(name, error) from error
            self._compiled[name] = compiled
        return self._compiled[name]

    def sources(self, *names: str) -> Iterator[Slot]:
        """The stored values behind these properties' expressions, or behind all."""
        for name in self.expressions.keys() & names if names else self.expressions:
            for slot in slots_read(self.compile(name)):
                yield from slot.sources()

    def _failure(self, name: str, error: SsisError) -> SsisError:
        return SsisError(f'The expression on property {name} of "{self.owner}" failed: {error}', EVALUATION_FAILED)


def is_secret(property_name: str) -> bool:
    return "password" in property_name.lower()
