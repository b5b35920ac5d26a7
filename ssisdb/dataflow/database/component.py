"""A component with a database connection, and what it needs to know of the others in its flow."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import ClassVar

from ssisdb.connections.database import Database
from ssisdb.connections.link import Field
from ssisdb.connections.manager import DATABASE_KINDS
from ssisdb.connections.servers import Target
from ssisdb.connections.statement import name_parts
from ssisdb.dataflow.component import Component
from ssisdb.dtsx import pipeline
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import SsisError

COLUMN_NOT_FOUND = 0xC0202005
COMMAND = "OLEDBCommand"
DESTINATIONS = ("OLEDBDestination", "ADONETDestination", "SQLServerDestination", "SSISODBCDst")
_READERS = ("OLEDBSource", "DataReaderSourceAdapter", "SSISODBCSrc", "Lookup", "SCD")
_NAMING = ("OpenRowset", "TableOrViewName", "TableName", "BulkInsertTableName", "SqlCommand", "SqlCommandParam")
_NAMING_VARIABLES = ("OpenRowsetVariable", "SqlCommandVariable")


class DatabaseComponent(Component):
    waits = True
    timeout_property: ClassVar[str] = "CommandTimeout"
    database: Database
    _held: ExitStack | None = None

    def check(self) -> Iterator[SsisError]:
        self.context.connection(self.connection_reference).require(*DATABASE_KINDS)
        yield from ()

    def connect(self) -> Database:
        """Borrow the connection until `close`."""
        self._held = self._held or ExitStack()
        self.database = self._held.enter_context(self.context.database(self.connection_reference))
        self.database.cancellation = self.flow.cancellation
        self.database.timeout = max(self.properties.integer(self.timeout_property), 0)
        return self.database

    def close(self) -> None:
        if self._held:
            self._held.close()

    def text(self, property: str, *, from_variable: bool = False) -> str:
        value = str(self.variable(property).get()) if from_variable else self.properties.text(property)
        if not value.strip():
            raise SsisError(f"{'The variable in ' if from_variable else ''}{property} is empty.", 0xC0202042)
        return value

    def neighbours(self) -> list[pipeline.Component]:
        """The other components of the flow that use the same server while rows move."""
        own = self._target(self.definition)
        return [
            other
            for other in self.flow.pipeline.components
            if other.id != self.definition.id
            and other.kind in (COMMAND, *DESTINATIONS, *_READERS)
            and not (other.kind == "Lookup" and other.properties.integer("CacheType") == 0)
            and (target := self._target(other))
            and own
            and target.server == own.server
        ]

    def touches(self, reader: pipeline.Component, destination: pipeline.Component) -> bool:
        """Whether a component's SQL may read the table of a destination on the same server."""
        read = "\n".join(self._names_in(reader)).lower()
        ours, theirs = (self._database_name(component) for component in (reader, destination))
        for name in self._names_in(destination):
            try:
                parts = [part.lower() for part in name_parts(name)]
            except SsisError:
                return True
            database = parts[-3] if len(parts) > 2 else theirs
            if (database == ours or database in read) and re.search(rf"(?<!\w){re.escape(parts[-1])}(?!\w)", read):
                return True
        return False

    def written_in_flow(self) -> bool:
        """Whether another component may change what this one reads."""
        return any(
            other.kind == COMMAND or (other.kind in DESTINATIONS and self.touches(self.definition, other))
            for other in self.neighbours()
        )

    def _names_in(self, component: pipeline.Component) -> list[str]:
        names = [
            self.context.properties.get(f"[{component.name}].[{n}]", component.properties.text(n)) for n in _NAMING
        ]
        for property in _NAMING_VARIABLES:
            try:
                names.append(str(self.context.variables.find(component.properties.text(property)).get()))
            except SsisError:
                continue  # Not in use, or its own component will say so.
        return [name for name in names if name.strip()]

    def _target(self, component: pipeline.Component) -> Target | None:
        managers = (self.context.connection(reference) for reference in component.connections.values() if reference)
        return next((manager.target() for manager in managers if manager.kind in DATABASE_KINDS), None)

    def _database_name(self, component: pipeline.Component) -> str:
        target = self._target(component)
        return target.options.get("database", "").lower() if target else ""


def external_name(column: Column) -> str:
    return column.external.name if column.external else column.name


def position_of(name: str, fields: Sequence[Field], where: str) -> int:
    names = [field.name for field in fields]
    for candidates, wanted in ((names, name), ([one.lower() for one in names], name.lower())):
        if wanted in candidates:
            return candidates.index(wanted)
    raise SsisError(f'{where} has no column "{name}". Its columns are {", ".join(names)}.', COLUMN_NOT_FOUND)
