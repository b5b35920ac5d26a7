"""The shape of a data flow: the order of its components, and the columns that each path must carry."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from ssisdb.dataflow.batch import key
from ssisdb.dtsx.pipeline import Column, Component, Path, Pipeline, Port
from ssisdb.errors import SsisError


@dataclass(frozen=True, slots=True)
class Link:
    path: Path
    sender: Component
    output: Port
    receiver: Component
    input: Port


class Graph:
    def __init__(self, pipeline: Pipeline, tapped: Collection[str] = ()) -> None:
        self.pipeline = pipeline
        outputs = {port.id: (part, port) for part in pipeline.components for port in part.outputs}
        inputs = {port.id: (part, port) for part in pipeline.components for port in part.inputs}
        self.leaving: dict[int, Link] = {}  # by the id of an output
        self.arriving: dict[int, Link] = {}  # by the id of an input
        for path in pipeline.paths:
            if path.output not in outputs or path.input not in inputs:
                raise SsisError(f'The path "{path.name}" does not join an output to an input.')
            if path.output in self.leaving or path.input in self.arriving:
                raise SsisError(f'The path "{path.name}" shares an output or an input with another path.')
            link = Link(path, *outputs[path.output], *inputs[path.input])
            self.leaving[path.output] = self.arriving[path.input] = link
        self.order = self._sorted()
        self.available: dict[int, tuple[Column, ...]] = {}  # by the id of an output
        self.depth: dict[int, int] = {}  # by the id of a component: its longest way from a source
        for component in self.order:
            links = (self.arriving[port.id] for port in component.inputs if port.id in self.arriving)
            self.depth[component.id] = max((self.depth[link.sender.id] + 1 for link in links), default=0)
            for port in component.outputs:
                feeding = self.arriving.get(port.synchronous_input) if port.synchronous_input is not None else None
                self.available[port.id] = (self.available[feeding.output.id] if feeding else ()) + port.columns
        self.wanted: dict[int, frozenset[str]] = {}  # by the id of an output
        for component in reversed(self.order):
            for port in component.outputs:
                self.wanted[port.id] = self._wanted(port, tapped)

    def problems(self, component: Component) -> Iterator[SsisError]:
        """Find the input columns that nothing feeds."""
        for port in component.inputs:
            link = self.arriving.get(port.id)
            if link is None:
                if port.columns:
                    yield SsisError(f'No path leads to the input "{port.name}".', 0xC0047019)
                continue
            fed = {column.lineage_id for column in self.available[link.output.id]}
            for column in port.columns:
                if column.lineage_id not in fed:
                    yield SsisError(f'The input column "{column.name}" is no longer made upstream.', 0xC0047070)

    def _sorted(self) -> tuple[Component, ...]:
        by_id = {component.id: component for component in self.pipeline.components}
        sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(by_id, ()))
        for link in self.leaving.values():
            sorter.add(link.receiver.id, link.sender.id)
        try:
            return tuple(by_id[id] for id in sorter.static_order())
        except CycleError as error:
            names = " -> ".join(by_id[id].name for id in error.args[1])
            raise SsisError(f"The paths of the data flow form a loop: {names}.") from None

    def _wanted(self, output: Port, tapped: Collection[str]) -> frozenset[str]:
        link = self.leaving.get(output.id)
        if link is None:
            return frozenset()
        present = frozenset(map(key, self.available[output.id]))
        if link.path.id_string in tapped:
            return present
        read = set(map(key, link.input.columns))
        for port in link.receiver.outputs:
            if port.synchronous_input == link.input.id:
                read |= self.wanted[port.id]
        return present & read
