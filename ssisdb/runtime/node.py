"""One executable of a running package: its state, its events, and what a task sees of the execution."""

import logging
import threading
import traceback
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from ssisdb.connections.database import Database
from ssisdb.connections.manager import ConnectionManager
from ssisdb.connections.pool import Transaction
from ssisdb.dtsx.details import ENUMERATOR_PROPERTY_NAMES
from ssisdb.dtsx.model import Executable, Package, Result
from ssisdb.errors import E_FAIL, SsisError, signed
from ssisdb.runtime.constraints import Constraints
from ssisdb.runtime.error_context import error_context
from ssisdb.runtime.events import DataTap, Event, EventName, Report, Source
from ssisdb.runtime.settable import Settable
from ssisdb.runtime.system_variables import CONTAINERS, add_system_variables, whole_seconds
from ssisdb.runtime.task import Task
from ssisdb.runtime.tasks.registry import create_task
from ssisdb.runtime.variables import Scope, Slot

if TYPE_CHECKING:
    from ssisdb.runtime.package_run import PackageRun

_log = logging.getLogger("ssisdb.runtime")

_FAILURES = (EventName.ERROR, EventName.TASK_FAILED)


class Node:
    """Implements TaskContext."""

    def __init__(self, definition: Executable, parent: "Node | None", package: "PackageRun", outer: Scope) -> None:
        self.definition = definition
        self.parent = parent
        self.package = package
        self.run = package.run
        self.settings = self.run.settings
        self.paths = self.run.paths
        self.cancellation = self.run.cancellation
        self.resources = self.run.resources
        self.is_task = definition.kind not in CONTAINERS
        self.is_handler = definition.kind == "EventHandler"
        self.properties = definition.properties
        self.locale_id = self.properties.integer("LocaleID", -1)
        if self.locale_id <= 0:
            self.locale_id = outer.locale_id
        self.variables = Scope(outer, self.run.now, self.locale_id)
        self.system = add_system_variables(self.variables, definition, parent.definition.id if parent else "", self.run)
        self._add_variables()
        self.settable = Settable(definition.name, definition.properties, definition.expressions, self.variables)
        self.enumerator: Settable | None = None
        if saved := definition.enumerator:
            names = ENUMERATOR_PROPERTY_NAMES.get(saved.kind)
            self.enumerator = Settable(definition.name, saved.properties, saved.expressions, self.variables, names)
        self.children = {inner.name: Node(inner, self, package, self.variables) for inner in definition.children}
        self.handlers = {inner.name: Node(inner, self, package, self.variables) for inner in definition.handlers}
        self.transaction: Transaction | None = None
        self.execution_value: object = None
        self.errors = 0
        self.failed_by_child = False
        self.validated = False
        self.iteration = 0  # of a loop, from 1
        self.used_connections: set[str] = set()
        self._source: Source | None = None
        self._handling = threading.RLock()

    def _add_variables(self) -> None:
        for saved in self.definition.variables:
            if saved.namespace == "System" and saved.name in self.system:
                if saved.name == "Propagate":
                    self.system["Propagate"].stored = saved.value
                    self.system["Propagate"].expression = saved.expression
                continue
            slot = Slot(
                saved.namespace,
                saved.name,
                saved.type,
                saved.value,
                id=saved.id,
                description=saved.description,
                read_only=saved.read_only,
                expression=saved.expression if saved.expression and saved.expression.strip() else None,
            )
            if saved.raise_changed_event:
                slot.on_change = self.variable_changed
            self.variables.add(slot)

    @cached_property
    def task(self) -> Task:
        return create_task(self.definition)

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints(self.definition, self.variables)

    @property
    def disabled(self) -> bool:
        return self.settable.only("Disable").flag("Disable")

    @property
    def error_limit_reached(self) -> bool:
        return 0 < self.properties.integer("MaximumErrorCount", 1) <= self.errors

    @property
    def source(self) -> Source:
        return self._source or self.locate()

    def locate(self) -> Source:
        """Work out the execution path afresh: an enclosing loop may have moved on."""
        above = self.parent or self.package.caller
        prefix = above.source.execution_path if above else ""
        if above and above.iteration and not self.is_handler:
            prefix += f"[{above.iteration}]"
        own = self.definition
        path = f"{prefix}.EventHandlers[{own.name}]" if self.is_handler else f"{prefix}\\{own.name}"
        self._source = Source(own.name, own.id, own.kind, self.package.definition.file_name, own.path, path)
        return self._source

    # Events

    def fire(
        self,
        name: EventName,
        text: str = "",
        code: int = 0,
        subcomponent: str = "",
        values: Mapping[str, object] | None = None,
    ) -> None:
        """Report an event, then let it climb: it is counted and handled at each level."""
        text = text and self.run.masked(text)
        if self.run.sink.wants(name):
            context = error_context(self) if self.run.sink.wants_context(name) else ()
            self.run.sink.write(Event(name, self.source, self.run.now(), text, code, subcomponent, context))
        if self.package.logs:
            self.package.logs.write(self, name.value, text, code)
        if name is EventName.ERROR or name in self.package.handled_events:
            self._climb(name, {"ErrorCode": signed(code), "ErrorDescription": text, **(values or {})})

    def _climb(self, name: EventName, values: Mapping[str, object]) -> None:
        node: Node | None = self
        may_handle = True
        while node:
            if name is EventName.ERROR:
                with self.package.counting:
                    node.errors += 1
            handler = node.handlers.get(name) if may_handle else None
            above = node.parent or node.package.caller
            if handler and not node.properties.flag("DisableEventHandlers") and not handler.handle(self, values):
                above = node.package.caller  # Propagate hides nothing from a parent package.
            if node.is_handler:
                # A handler's own events would set it off again. Only its failures reach the handlers above.
                may_handle = may_handle and name in _FAILURES and node.definition.name not in _FAILURES
            node = above

    def handle(self, source: "Node", values: Mapping[str, object]) -> bool:
        """Run this event handler, and say whether the event climbs on."""
        own = source.definition
        values = {
            "SourceName": own.name,
            "SourceID": own.id,
            "SourceDescription": source.properties.text("Description"),
            "SourceParentGUID": source.parent.definition.id if source.parent else "",
            "EventHandlerStartTime": whole_seconds(self.now()),
            **values,
        }
        with self._handling:
            for name in values.keys() & self.system.keys():
                self.system[name].stored = values[name]
            self.package.execute(self)
            return not self.package.root.validated or bool(self.system["Propagate"].get())

    def variable_changed(self, slot: Slot) -> None:
        values = {
            "VariableID": slot.id,
            "VariableDescription": slot.description,
            "VariableName": slot.qualified_name,
            "VariableValue": slot.stored,
        }
        self.fire(EventName.VARIABLE_CHANGED, f"{slot.qualified_name} = {slot.stored}", values=values)

    def fail(self, error: Exception) -> None:
        if isinstance(error, SsisError):
            self.error(str(error), error.code, error.subcomponent)
        else:
            _log.error(
                "%s: %s", self.source.execution_path, self.run.masked("".join(traceback.format_exception(error)))
            )
            self.error(f"{type(error).__name__}: {error}")

    def error(self, text: str, code: int = E_FAIL, subcomponent: str = "") -> None:
        self.fire(EventName.ERROR, text, code, subcomponent)

    def warning(self, text: str, code: int = 0, subcomponent: str = "") -> None:
        name = EventName.ERROR if self.run.request.warnings_are_errors else EventName.WARNING
        self.fire(name, text, code, subcomponent)

    def information(self, text: str, code: int = 0, subcomponent: str = "") -> None:
        self.fire(EventName.INFORMATION, text, code, subcomponent)

    def progress(self, text: str, percent: int, subcomponent: str = "") -> None:
        self.fire(EventName.PROGRESS, text, 0, subcomponent, {"PercentComplete": percent, "ProgressDescription": text})

    def custom(self, text: str, code: int = 0, subcomponent: str = "") -> None:
        self.fire(EventName.CUSTOM, text, code, subcomponent)

    def log(self, name: str, text: str, code: int = 0) -> None:
        if self.package.logs:
            self.package.logs.write(self, name, self.run.masked(text), code)

    def report(self, report: Report) -> None:
        self.run.sink.write(report)

    # The rest of the execution

    @property
    def data_taps(self) -> Sequence[DataTap]:
        names = (self.definition.path, self.definition.id)
        return [] if self.package.caller else [tap for tap in self.run.request.data_taps if tap.task in names]

    def now(self) -> datetime:
        return self.run.now()

    def connection(self, reference: str) -> ConnectionManager:
        manager = self.package.connections.find(reference).manager
        self.used_connections.add(reference)
        return manager

    def connection_names(self) -> Sequence[str]:
        return [connection.definition.name for connection in self.package.connections]

    def set_connection_property(self, reference: str, name: str, value: str) -> None:
        self.package.connections.find(reference).set_property(name, value)

    def database(self, reference: str) -> AbstractContextManager[Database]:
        return self.run.pool.borrow(self.connection(reference), self.transaction)

    def project_package(self, file_name: str) -> Package:
        project = self.run.project
        if project is None:
            raise SsisError(f"{file_name} is referenced in the project, but this package runs without one.", 0xC0220033)
        if file_name not in project.packages:
            raise SsisError(f'The project "{project.name}" has no package {file_name}.', 0xC0220033)
        return project.packages[file_name]

    def child_problems(self, package: Package) -> Sequence[SsisError]:
        return self.package.child_problems(self, package)

    def run_child(self, package: Package, parameters: Mapping[str, Slot]) -> Result:
        return self.package.run_child(self, package, parameters)
