"""The connection managers that a running package can reach."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.manager import DATABASE_KINDS, ConnectionManager
from ssisdb.dtsx.details import CONNECTION_PROPERTY_NAMES
from ssisdb.dtsx.model import Connection
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SettingNeeded, SsisError
from ssisdb.runtime.run import Run
from ssisdb.runtime.settable import Settable, is_secret
from ssisdb.runtime.trust import refuse_redirection
from ssisdb.runtime.variables import Scope

NOT_FOUND = 0xC001000E

_PARTS_OF_STRING = {"ServerName", "InitialCatalog", "UserName"}


class LiveConnection:
    def __init__(self, definition: Connection, scope: Scope, run: Run) -> None:
        self.definition = definition
        names = CONNECTION_PROPERTY_NAMES.get(definition.kind)
        self.settable = Settable(definition.name, definition.properties, definition.expressions, scope, names)
        self.manager = ConnectionManager(definition, self._current, run.settings, run.paths, self.settable.changed)
        self._run = run
        self._before_caller: Properties | None = None
        self._last: Properties | None = None

    def note_trusted_properties(self) -> None:
        """Call before an untrusted caller's values are set."""
        before = self.settable.saved
        with suppress(SsisError):
            if not any(slot.untrusted for slot in self.settable.sources()):
                before = self._current()
        self._before_caller = before

    def set_property(self, name: str, value: str) -> None:
        if name == "ConnectionString":
            self.settable.saved = _without(self.settable.saved, _PARTS_OF_STRING)
        self.settable.override(name, value)

    def description(self) -> dict[str, str]:
        """Its properties, for people to read."""
        try:
            return {**self._current(), "ConnectionString": self.manager.connection_string}
        except SsisError:
            return {}

    def _current(self) -> Properties:
        properties = self.settable.current()
        if "ConnectionString" in self.settable.expressions:
            # Expressions are applied last, and a whole string replaces its parts.
            properties = _without(properties, _PARTS_OF_STRING - self.settable.expressions.keys())
        if properties is not self._last:
            self._last = properties
            self._keep_secrets(properties)
        if self._before_caller is not None:
            refuse_redirection(self.manager, self.settable, self._before_caller, properties, self._run.settings.servers)
        return properties

    def _keep_secrets(self, properties: Properties) -> None:
        for name in filter(is_secret, properties):
            self._run.keep_secret(properties[name])
        text = properties.text("ConnectionString")
        if self.definition.kind in DATABASE_KINDS and ("password" in text.lower() or "pwd" in text.lower()):
            with suppress(SsisError):  # The manager reports what is wrong with it.
                self._run.keep_secret(ConnectionString(text).get("password"))


def _without(properties: Properties, names: set[str]) -> Properties:
    return Properties({name: value for name, value in properties.items() if name not in names})


class Connections:
    def __init__(self, definitions: Sequence[Connection], scope: Scope, run: Run, outer: "Connections | None") -> None:
        self.own = [LiveConnection(definition, scope, run) for definition in definitions]
        self._outer = outer
        self._index = {live.definition.name: live for live in self.own}
        self._index |= {live.definition.id: live for live in self.own if live.definition.id}

    def __iter__(self) -> Iterator[LiveConnection]:
        yield from self.own
        if self._outer:
            yield from self._outer

    def get(self, reference: str) -> LiveConnection | None:
        found = self._index.get(reference) or self._index.get(reference.upper())
        return found or (self._outer.get(reference) if self._outer else None)

    def find(self, reference: str) -> LiveConnection:
        if found := self.get(reference):
            return found
        if not reference.strip():
            raise SsisError("No connection manager is specified.", NOT_FOUND)
        missing = f'The connection "{reference}" is not found.'
        if self._outer and not self._outer.own:
            advice = "If it is the project's, put the project's .conmgr files beside the package."
            raise SettingNeeded("file", "*.conmgr", f"{missing} {advice}")
        raise SsisError(missing, NOT_FOUND)
