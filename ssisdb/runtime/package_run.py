"""One run of one package: its parameters, connections and tree of executables."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ssisdb.connections.manager import ConnectionManager
from ssisdb.dtsx.model import Package, Result
from ssisdb.errors import SsisError, Unsupported
from ssisdb.runtime.checkpoints import Checkpoint, open_checkpoint
from ssisdb.runtime.configurations import (
    apply_configurations,
    apply_file,
    apply_parent_variables,
    configuration_problems,
)
from ssisdb.runtime.connections import Connections
from ssisdb.runtime.events import Finished
from ssisdb.runtime.executor import execute
from ssisdb.runtime.log_providers import Logs, log_problems, open_logs
from ssisdb.runtime.node import Node
from ssisdb.runtime.overrides import set_by_path
from ssisdb.runtime.parameters import add_parameters, set_parameters, store
from ssisdb.runtime.run import Run
from ssisdb.runtime.settable import Settable
from ssisdb.runtime.validation import inspect, validate
from ssisdb.runtime.variables import Scope, Slot

MAX_PACKAGE_DEPTH = 32
_US_ENGLISH = 1033


class PackageRun:
    def __init__(self, definition: Package, run: Run, caller: Node | None = None) -> None:
        self.definition = definition
        self.run = run
        self.caller = caller
        self.depth: int = caller.package.depth + 1 if caller else 0
        self.counting: threading.Lock = caller.package.counting if caller else threading.Lock()
        self.checkpoint: Checkpoint | None = None
        self.logs: Logs | None = None
        self.handled_events: frozenset[str] = frozenset(
            handler.name for executable in definition.root.walk() for handler in executable.handlers
        ) | (caller.package.handled_events if caller else frozenset())
        self.project_connections: Connections
        if caller:
            outer, self.project_connections = caller.variables, caller.package.project_connections
        else:
            outer, self.project_connections = _project_scope(run)
        self.root = Node(definition.root, None, self, Scope(outer, run.now, _US_ENGLISH))
        scope = self.root.variables
        add_parameters(scope, "$Package", definition.parameters, run)
        self.connections = Connections(definition.connections, scope, run, self.project_connections)
        self.log_settings = {
            provider.name: Settable(provider.name, provider.properties, provider.expressions, scope)
            for provider in definition.log_providers
        }
        self.concurrency = 1
        self._slots = threading.Semaphore()

    @property
    def managers(self) -> list[ConnectionManager]:
        """Those that end with this package: a child only borrows the project's."""
        return [live.manager for live in (self.connections.own if self.caller else self.connections)]

    def start(self, bindings: Mapping[str, Slot]) -> Result:
        root = self.root
        began = root.now()
        try:
            self._configure(bindings)
            if self.run.request.validate_only:
                return Result.SUCCESS if validate(root) else Result.FAILURE
            self.checkpoint = open_checkpoint(root)
            self.logs = open_logs(root)
        except Exception as error:
            root.fail(error)
            root.report(Finished(root.source, began, root.now(), Result.FAILURE))
            return Result.FAILURE
        result = execute(root)
        if self.logs:
            self.logs.close(result)
        if self.checkpoint and result in (Result.SUCCESS, Result.COMPLETION):
            self.checkpoint.discard()
        return result

    def _configure(self, bindings: Mapping[str, Slot]) -> None:
        request, root = self.run.request, self.root
        if not self.caller:
            set_parameters(request.parameters, root.variables, self.connections, self.run)
        for connection in self.connections.own if self.caller and request.untrusted_parameters else ():
            connection.note_trusted_properties()
        for name, slot in bindings.items():
            self._bind(name, slot)
        # In SSIS's order: an override may move a configuration's source, but the configuration has the last word.
        overridden = not self.caller and (request.overrides or request.configuration_files)
        apply_configurations(root, quietly=bool(overridden))
        if overridden:
            for file in request.configuration_files:
                apply_file(root, Path(file))
            for path, value in request.overrides.items():
                set_by_path(root, path, value)
            apply_configurations(root)
        apply_parent_variables(root)
        if request.untrusted_parameters and not self.caller:
            for connection in self.connections:
                connection.note_trusted_properties()
            set_parameters(request.untrusted_parameters, root.variables, self.connections, self.run, untrusted=True)
        limit = root.settable.only("MaxConcurrentExecutables").integer("MaxConcurrentExecutables")
        self.concurrency = limit if limit > 0 else (os.cpu_count() or 1) + 2
        self._slots = threading.Semaphore(self.concurrency)

    def _bind(self, name: str, source: Slot) -> None:
        qualified = name if "::" in name else f"$Package::{name}"
        target = next((slot for slot in self.root.variables.own if slot.qualified_name == qualified), None)
        if target is None:
            raise SsisError(f"The package {self.definition.file_name} has no parameter {name} to bind.", 0xC0220038)
        if source.sensitive and not target.sensitive:
            raise SsisError(
                f"The sensitive {source.qualified_name} cannot be bound to {name}, which is not.", 0xC0220036
            )
        store(target, source.get(), self.run)
        target.untrusted = any(slot.untrusted for slot in source.sources())

    def problems(self) -> Iterator[SsisError]:
        """Those of the package as a whole."""
        yield from configuration_problems(self.root)
        yield from log_problems(self.root)

    def execute(self, node: Node) -> Result:
        return execute(node)

    def task_slot(self, node: Node) -> AbstractContextManager[object]:
        """Hold one of MaxConcurrentExecutables. A handler's tasks use the one that their source holds."""
        return nullcontext() if ".EventHandlers[" in node.definition.path else self._slots

    def run_child(self, caller: Node, package: Package, bindings: Mapping[str, Slot]) -> Result:
        if self.depth >= MAX_PACKAGE_DEPTH:
            raise SsisError(f"Packages call each other more than {MAX_PACKAGE_DEPTH} deep, at {package.file_name}.")
        child = PackageRun(package, self.run, caller)
        try:
            return child.start(bindings)
        finally:
            self.run.pool.release(child.managers)

    def child_problems(self, caller: Node, package: Package) -> Sequence[SsisError]:
        """What a child package would be refused for, found before its parent starts work."""
        known = self.run.inspected_children
        if package.file_name not in known:
            known[package.file_name] = []  # A package may call itself.
            findings = inspect(PackageRun(package, self.run, caller).root)
            known[package.file_name] = [
                Unsupported(found.error.feature, f"{package.file_name}, {found.node.definition.name}: {found.error}")
                for found in findings
                if isinstance(found.error, Unsupported)
            ]
        return known[package.file_name]


def _project_scope(run: Run) -> tuple[Scope, Connections]:
    scope = Scope(None, run.now, _US_ENGLISH)
    if run.project:
        add_parameters(scope, "$Project", run.project.parameters, run)
    return scope, Connections(run.project.connections if run.project else (), scope, run, None)
