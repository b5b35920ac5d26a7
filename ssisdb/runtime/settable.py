"""The properties of one object, as overrides and property expressions leave them."""

from collections.abc import Iterator, Mapping

from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SettingNeeded, SsisError, Unsupported
from ssisdb.expressions import Expression, compile_expression
from ssisdb.runtime.variables import Scope, Slot, refuse_sensitive, slots_read

EVALUATION_FAILED = 0xC0017003


class Settable:
    def __init__(self, owner: str, saved: Properties, expressions: Mapping[str, str], scope: Scope) -> None:
        self.owner = owner
        self.saved = saved
        self.expressions = {name: text for name, text in expressions.items() if text.strip()}
        self._scope = scope
        self._compiled: dict[str, Expression] = {}

    def override(self, name: str, value: str) -> None:
        self.saved = self.saved.updated({name: value})

    def current(self) -> Properties:
        if not self.expressions:
            return self.saved
        return self.saved.updated({name: self.evaluate(name) for name in self.expressions})

    def evaluate(self, name: str) -> str:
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
