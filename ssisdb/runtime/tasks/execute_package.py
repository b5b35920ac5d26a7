"""The Execute Package Task."""

from collections.abc import Iterable
from pathlib import Path

from ssisdb.dtsx.details import ParameterAssignment
from ssisdb.dtsx.load import load_package
from ssisdb.dtsx.model import Package, Result
from ssisdb.errors import Canceled, SsisError, Unsupported
from ssisdb.runtime.task import Task, TaskContext
from ssisdb.runtime.variables import Slot


class ExecutePackageTask(Task):
    _loaded: tuple[tuple[Path, int], Package] | None = None

    def check(self, context: TaskContext) -> Iterable[SsisError]:
        self._bindings(context)
        if context.properties.flag("UseProjectReference"):
            if "PackageName" not in self.definition.expressions:
                return context.child_problems(context.project_package(context.properties.text("PackageName")))
            return ()
        manager = context.connection(context.properties.text("Connection"))
        if manager.kind != "FILE":
            raise Unsupported(
                "Package stored in msdb",
                "A child package stored in msdb is not supported. Put it in the project, or in a file.",
            )
        return manager.check()

    def execute(self, context: TaskContext) -> Result:
        result = context.run_child(self._package(context), self._bindings(context))
        if result is Result.CANCELED:
            raise Canceled
        return Result.FAILURE if result is Result.FAILURE else Result.SUCCESS

    def _bindings(self, context: TaskContext) -> dict[str, Slot]:
        saved = self.definition.details if isinstance(self.definition.details, tuple) else ()
        assignments = [assignment for assignment in saved if isinstance(assignment, ParameterAssignment)]
        return {assignment.parameter: context.variables.find(assignment.variable) for assignment in assignments}

    def _package(self, context: TaskContext) -> Package:
        if context.properties.flag("UseProjectReference"):
            return context.project_package(context.properties.text("PackageName"))
        path = context.connection(context.properties.text("Connection")).path()
        try:
            version = (path, path.stat().st_mtime_ns)
        except OSError as error:
            raise SsisError(f"The child package {path} cannot be opened: {error.strerror}.", 0xC0011002) from error
        if not self._loaded or self._loaded[0] != version:
            self._loaded = (version, load_package(path, context.properties.text("PackagePassword") or None))
        return self._loaded[1]
