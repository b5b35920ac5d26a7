"""The Data Flow Task."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ssisdb.dataflow.engine import PIPELINE, Failure, Run, Stage
from ssisdb.dataflow.faults import FAILED_ON_TRUNCATION, RowFailure
from ssisdb.dataflow.graph import Graph
from ssisdb.dataflow.overrides import overridden
from ssisdb.dataflow.taps import Tap
from ssisdb.dtsx.model import Executable, Result
from ssisdb.dtsx.pipeline import Component, Pipeline
from ssisdb.errors import SettingNeeded, SsisError, Unsupported
from ssisdb.runtime.events import Phase
from ssisdb.runtime.task import Task, TaskContext

_ON_A_WORKBOOK = {"OLEDBSource": "ExcelSource", "OLEDBDestination": "ExcelDestination"}
_PHASE_FAILURES = {
    "PreExecute": ("failed the pre-execute phase", 0xC004701A),
    "PrimeOutput": ("failed while it read its rows", 0xC0047038),
    "ProcessInput": ("failed while it processed its input", 0xC0047022),
    "PostExecute": ("failed the post-execute phase", 0xC0047018),
    "Cleanup": ("failed the cleanup phase", 0xC0047018),
}


class DataFlowTask(Task):
    def __init__(self, definition: Executable) -> None:
        super().__init__(definition)
        self._graph: Graph | None = None
        self._taps: dict[int, list[Tap]] = {}
        self._kept: dict[Hashable, Any] = {}

    def check(self, context: TaskContext) -> Iterator[SsisError]:
        run = self._run(context)
        for stage in run.stages.values():
            for problem in _problems(stage):
                yield _named(problem, stage.definition.name)

    def validate(self, context: TaskContext) -> None:
        context.information("Validation phase is beginning.", 0x4004300A, PIPELINE)
        for stage in self._run(context).stages.values():
            name, start = stage.definition.name, context.now()
            try:
                with context.cancellation.interrupting(stage.cancellation.request):
                    stage.component.validate()
            except (SsisError, OSError) as error:
                raise _named(error, name) from error
            finally:
                context.report(Phase(context.source, name, "Validate", start, context.now()))

    def execute(self, context: TaskContext) -> Result | None:
        failure = self._run(context).execute()
        if failure is None:
            return None
        _report(failure, context)
        return Result.FAILURE

    def _run(self, context: TaskContext) -> Run:
        if self._graph is None:
            self._graph = self._plan(context)
        return Run(self._graph, overridden(self._graph.order, context.properties), context, self._kept, self._taps)

    def _plan(self, context: TaskContext) -> Graph:
        details = self.definition.details
        pipeline = details if isinstance(details, Pipeline) else Pipeline()
        pipeline = replace(pipeline, components=tuple(_by_connection(part, context) for part in pipeline.components))
        graph = Graph(pipeline, {tap.path_id_string for tap in context.data_taps})
        outputs = {path.id_string: path.output for path in pipeline.paths}
        for tap in context.data_taps:
            if tap.path_id_string in outputs:
                output = outputs[tap.path_id_string]
                self._taps.setdefault(output, []).append(Tap(tap, graph.available[output]))
            else:
                paths = ", ".join(outputs)
                context.warning(f"A data tap names {tap.path_id_string}, but the paths are: {paths}.", 0, PIPELINE)
        return graph


def _by_connection(component: Component, context: TaskContext) -> Component:
    """The Excel components are the OLE DB ones under another name, and a package may use either on a workbook."""
    if component.kind in _ON_A_WORKBOOK:
        with suppress(SsisError):  # The component's own check reports a missing connection.
            if any(context.connection(reference).kind == "EXCEL" for reference in component.connections.values()):
                return replace(component, kind=_ON_A_WORKBOOK[component.kind])
    return component


def _problems(stage: Stage) -> Iterator[SsisError]:
    try:
        component = stage.component
        yield from stage.run.graph.problems(stage.definition)
        yield from component.check()
    except SsisError as error:
        yield error


def _named(error: SsisError | OSError, name: str) -> SsisError:
    """Say which component has the problem, keeping its kind."""
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return SsisError(f"{name}: {place}{error.strerror or error}.", subcomponent=name)
    text = f"{name}: {error}"
    if isinstance(error, Unsupported):
        named: SsisError = Unsupported(error.feature, text)
    elif isinstance(error, SettingNeeded):
        named = SettingNeeded(error.kind, error.name, text)
    else:
        named = SsisError(text)
    named.code, named.subcomponent = error.code, error.subcomponent or name
    named.__cause__ = error
    return named


def _report(failure: Failure, context: TaskContext) -> None:
    error, name = failure.error, failure.component.name
    if not isinstance(error, SsisError | OSError):
        error.add_note(f'In the component "{name}", phase {failure.phase}.')
        raise error
    named = _named(error, name)
    context.error(str(named), named.code, named.subcomponent)
    if isinstance(error, RowFailure):
        what = "truncation" if error.verdict == FAILED_ON_TRUNCATION else "error"
        context.error(f'"{name}" failed because its {what} row disposition is FailComponent.', error.verdict, name)
    text, code = _PHASE_FAILURES[failure.phase]
    context.error(f'"{name}" {text}, with error code 0x{named.code & 0xFFFFFFFF:08X}.', code, PIPELINE)
