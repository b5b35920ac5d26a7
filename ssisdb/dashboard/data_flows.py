"""The data flows of an execution, with the rows that went along each path."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ssisdb.catalog.named_queries import Record
from ssisdb.dashboard.layout import Drawing, draw
from ssisdb.dashboard.sessions import Viewer
from ssisdb.dataflow.registry import COMPONENTS
from ssisdb.dtsx.model import Project
from ssisdb.dtsx.pipeline import Pipeline
from ssisdb.errors import SsisError

_ITERATION = re.compile(r"\[\d+\]")


@dataclass
class Path:
    source: str
    target: str
    name: str
    is_error_output: bool = False
    rows: int = 0


@dataclass
class Flow:
    package: str
    title: str
    kinds: dict[str, str] = field(default_factory=dict)  # by component name
    paths: dict[str, Path] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)
    runs: set[str] = field(default_factory=set)

    @property
    def drawing(self) -> Drawing:
        return draw(list(self.kinds), [(path.source, path.target) for path in self.paths.values()])


def data_flows(viewer: Viewer, execution: Record, running: Sequence[Record]) -> list[Flow]:
    """The iterations of a loop are added up. Without the project, only the paths that carried rows are known."""
    execution_id = execution.execution_id
    project = viewer.project(execution.folder_name, execution.project_name, execution.project_lsn)
    started = [*viewer.query("executables", id=execution_id), *running]
    flows = dict(_designed(project, started)) if project else {}
    for row in viewer.query("rows_sent", id=execution_id):
        flow = _flow_at(flows, row) or flows.setdefault(_key(row), Flow(row.package_name, _key(row)[1].lstrip("\\")))
        ends = row.source_component_name, row.destination_component_name
        for component in ends:
            flow.kinds.setdefault(component, "")
        flow.paths.setdefault(row.dataflow_path_id_string, Path(*ends, row.dataflow_path_name)).rows += row.rows_sent
        flow.runs.add(row.execution_path)
    for row in viewer.query("failed_components", id=execution_id):
        if failed := _flow_at(flows, row):
            failed.failed.add(row.subcomponent_name)
    return [flow for flow in flows.values() if flow.kinds]


def _key(row: Record) -> tuple[str, str]:
    return row.package_name.casefold(), _ITERATION.sub("", row.execution_path)


def _flow_at(flows: Mapping[tuple[str, str], Flow], row: Record) -> Flow | None:
    """An execution path is the path inside the package, after the names of the package and of its callers."""
    package, path = _key(row)
    tails = (path[mark.start() :] for mark in re.finditer(r"[\\.]", path))
    return next((flows[package, tail] for tail in tails if (package, tail) in flows), None)


def _designed(project: Project, started: Sequence[Record]) -> Iterator[tuple[tuple[str, str], Flow]]:
    paths = defaultdict(set)
    for row in started:
        paths[row.package_name.casefold()].add(row.package_path)
    for name in project.packages:
        if name.casefold() not in paths:
            continue
        try:
            executables = project.packages[name].root.walk()
        except SsisError:
            continue
        for task in executables:
            if isinstance(task.details, Pipeline) and task.path in paths[name.casefold()]:
                inside = task.path.removeprefix("\\Package")
                yield (name.casefold(), inside), _as_designed(name, inside.lstrip("\\."), task.details)


def _as_designed(package: str, title: str, pipeline: Pipeline) -> Flow:
    flow = Flow(package, title)
    ports = {}
    for component in pipeline.components:
        flow.kinds[component.name] = COMPONENTS[component.kind].title if component.kind in COMPONENTS else ""
        ports.update({port.id: (component.name, port) for port in (*component.inputs, *component.outputs)})
    for path in pipeline.paths:
        (source, output), (target, _) = ports[path.output], ports[path.input]
        flow.paths[path.id_string] = Path(source, target, path.name, output.is_error_output)
    return flow
