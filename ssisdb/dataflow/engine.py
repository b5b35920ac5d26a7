"""Runs a data flow once: pushes batches from the sources through the components, and accounts for the rows.

A batch goes as far as it can on the thread that made it. Only a component that follows a source, or one that waits on
something outside, gets a thread and a short queue, and only when its second batch arrives. So a small flow starts no
thread, a large one reads, transforms and writes at once, and the batches in memory are few however long the flow is.
"""

import os
import queue
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from ssisdb.cancellation import Cancellation
from ssisdb.dataflow.batch import BATCH_ROWS, compacted
from ssisdb.dataflow.component import Component, Destination
from ssisdb.dataflow.graph import Graph
from ssisdb.dataflow.registry import component_class
from ssisdb.dataflow.taps import Tap
from ssisdb.datatypes.columns import repeated
from ssisdb.dtsx import pipeline
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import Canceled, SsisError
from ssisdb.runtime.events import Counters, Phase, RowsSent
from ssisdb.runtime.task import TaskContext

_Kept = TypeVar("_Kept")
_Delivery = tuple[Port, pl.DataFrame | None]  # None ends the input

PIPELINE = "SSIS.Pipeline"  # the subcomponent of the engine's own messages
_QUEUED_BATCHES = 1
_CHAIN_ON_A_STACK = 40  # Each component adds several frames, and Python allows a thousand.
_SSIS_BUFFER_ROWS = 10_000
_SMALL_SHARE = 4  # Less than one row in so many gets memory of its own.


@dataclass(frozen=True)
class Failure:
    component: pipeline.Component
    phase: str
    error: BaseException


class Run:
    def __init__(
        self,
        graph: Graph,
        definitions: Sequence[pipeline.Component],
        context: TaskContext,
        kept: dict[Hashable, Any],
        taps: Mapping[int, Sequence[Tap]],
    ) -> None:
        self.graph = graph
        self.context = context
        self.kept = kept
        self.taps = taps  # by the id of an output
        self.cancellation = Cancellation()
        self.failure: Failure | None = None
        # Below SSIS's default the author wanted small buffers; at or above it, speed.
        asked = context.properties.integer("DefaultBufferMaxRows", _SSIS_BUFFER_ROWS)
        self.batch_rows = asked if 0 < asked < _SSIS_BUFFER_ROWS else BATCH_ROWS
        self.files: dict[str, tuple[str, bool]] = {}  # real path -> its first user, and whether that writes
        self.longest_batch = self.batch_rows if self.batch_rows < BATCH_ROWS else 2 * BATCH_ROWS
        self._lock = threading.Lock()
        self.stages = {definition.id: Stage(self, definition) for definition in definitions}

    def execute(self) -> Failure | None:
        """Return the first failure. What follows from it in other components is not reported."""
        stages = list(self.stages.values())
        started: list[Stage] = []
        try:
            with self.context.cancellation.interrupting(self.cancellation.request):
                self._announce("Pre-Execute phase is beginning.", 0x40043007)
                for stage in stages:
                    started.append(stage)
                    stage.call("PreExecute", stage.start)
                self._announce("Execute phase is beginning.", 0x4004300C)
                self._move_rows(stages)
                self.cancellation.check()
                self._announce("Post Execute phase is beginning.", 0x40043008)
                for stage in stages:
                    stage.call("PostExecute", stage.component.complete)
        except Canceled:
            if self.failure is None:
                raise
        finally:
            for stage in reversed(started):
                stage.close()
            self._report_totals(started)
        return self.failure

    def fail(self, failure: Failure) -> None:
        with self._lock:
            if self.failure is None and not self.context.cancellation.requested:
                self.failure = failure
        self.cancellation.request()

    def _move_rows(self, stages: Sequence["Stage"]) -> None:
        heads = [stage for stage in stages if not stage.open_inputs]
        threads = [threading.Thread(target=stage.prime, name=stage.definition.name, daemon=True) for stage in heads[1:]]
        for thread in threads:
            thread.start()
        if heads:
            heads[0].prime()
        for thread in threads:
            thread.join()
        for stage in stages:  # Upstream first, so nothing more can arrive.
            stage.join()

    def count(self, *, read: int = 0, written: int = 0) -> None:
        """Add to the execution's counters, which can be watched while the flow runs."""
        self.context.report(Counters(self.context.source, {"Rows read": read, "Rows written": written}))

    def _announce(self, text: str, code: int) -> None:
        self.context.information(text, code, PIPELINE)

    def _report_totals(self, stages: Sequence["Stage"]) -> None:
        for stage in stages:
            component = stage.component
            if isinstance(component, Destination) and stage.finished:
                self._announce(f'"{component.name}" wrote {component.rows_written} rows.', 0x4004300B)
                if component.rows_ignored:
                    component.information(f"{component.rows_ignored} rows were not written; their errors are ignored.")
            if stage.error_rows_dropped:
                component.warning(
                    f"{stage.error_rows_dropped} rows were redirected to the error output, which leads nowhere."
                )


class Stage:
    """A component in a run; the `Flow` that it sees."""

    def __init__(self, run: Run, definition: pipeline.Component) -> None:
        self.run = run
        self.definition = definition
        self.pipeline = run.graph.pipeline
        self.cancellation = run.cancellation
        self.batch_rows = run.batch_rows
        self.rows_before = self.rows_out = self.error_rows_dropped = self._written = 0
        self.finished = False
        self.open_inputs = {port.id for port in definition.inputs if port.id in run.graph.arriving}
        self._rows_in = dict.fromkeys(self.open_inputs, 0)
        self._longest = 0  # of the batches that came or went
        self._layouts: dict[int, list[str]] = {}  # by the id of an output
        self._gate = threading.Lock()
        self._inbox: queue.Queue[_Delivery | None] | None = None
        self._worker: threading.Thread | None = None
        self._component: Component | None = None

    @property
    def component(self) -> Component:
        if self._component is None:
            self._component = component_class(self.definition.kind)(self.definition, self.run.context, self)
        return self._component

    def settle(self) -> None:
        reached = {self.definition.id}
        for stage in self.run.stages.values():  # Upstream first.
            if stage.definition.id in reached:
                if stage is not self and stage._inbox is not None:
                    stage._inbox.join()
                links = (self.run.graph.leaving.get(port.id) for port in stage.definition.outputs)
                reached.update(link.receiver.id for link in links if link)
        self.cancellation.check()

    def claim(self, file: Path, *, writing: bool) -> None:
        name = self.definition.name
        other, other_writes = self.run.files.setdefault(os.path.realpath(file), (name, writing))
        if other != name and (writing or other_writes):
            use = "writes" if other_writes else "reads"
            raise SsisError(f'{file} is in use: "{other}" {use} it in the same data flow.', 0xC020200E)

    def connected(self, port: Port) -> bool:
        return port.id in self.run.graph.leaving or port.id in self.run.graph.arriving

    def wanted(self, output: Port) -> frozenset[str]:
        return self.run.graph.wanted[output.id]

    def upstream(self, input: Port) -> Port:
        if input.id not in self.run.graph.arriving:
            raise SsisError(f'No path leads to the input "{input.name}".', 0xC0047019)
        return self.run.graph.arriving[input.id].output

    def available(self, input: Port) -> Sequence[Column]:
        link = self.run.graph.arriving.get(input.id)
        return self.run.graph.available[link.output.id] if link else ()

    def kept(self, name: Hashable, make: Callable[[], _Kept]) -> _Kept:
        place = (self.definition.id, name)
        if place not in self.run.kept:
            self.run.kept[place] = make()
        value: _Kept = self.run.kept[place]
        return value

    def send(self, output: Port, batch: pl.DataFrame) -> None:
        self.cancellation.check()
        rows = batch.height
        self.rows_out += rows
        self._longest = max(self._longest, rows)
        if not self.definition.inputs:
            self.rows_before = self.rows_out
            self.run.count(read=rows)
        link = self.run.graph.leaving.get(output.id)
        if link is None or not rows:
            self.error_rows_dropped += rows if output.is_error_output else 0
            return
        batch = self._laid_out(output, batch)
        context, path, receiver = self.run.context, link.path, self.run.stages[link.receiver.id]
        for part in [batch] if rows <= self.run.longest_batch else batch.iter_slices(self.batch_rows):
            for tap in self.run.taps.get(output.id, ()):
                tap.copy(part)
            ends = (link.sender.name, link.receiver.name)
            context.report(RowsSent(context.source, path.id_string, path.name, *ends, part.height, context.now()))
            receiver.deliver(link.input, part)
            self.cancellation.check()

    def _laid_out(self, output: Port, batch: pl.DataFrame) -> pl.DataFrame:
        """Every batch on a path has the same columns in the same order, so that they can be put end to end.

        A few rows of a large batch are copied, or they would keep all of it in memory.
        """
        names = batch.columns
        if output.id not in self._layouts:
            wanted = self.wanted(output)
            self._layouts[output.id] = [name for name in names if name in wanted]
        if not (layout := self._layouts[output.id]):
            return repeated(True, batch.height).to_frame()  # Only the number of rows is read.
        batch = batch if names == layout else batch[layout]
        return compacted(batch) if batch.height * _SMALL_SHARE < self._longest else batch

    def call(self, phase: str, work: Callable[..., None], *arguments: object) -> None:
        """Do a component's work. Its failure is recorded here, so that components upstream see only a cancellation."""
        self.cancellation.check()
        context = self.run.context
        start = context.now()
        try:
            work(*arguments)
        except Canceled:
            self.cancellation.request()
            raise
        except BaseException as error:  # A panic in Polars is no Exception. The task raises it again.
            self.run.fail(Failure(self.definition, phase, error))
            raise Canceled from None
        finally:
            context.report(Phase(context.source, self.definition.name, phase, start, context.now()))

    def start(self) -> None:
        for port in self.definition.outputs:
            for tap in self.run.taps.get(port.id, ()):
                tap.begin()
        self.component.start()

    def prime(self) -> None:
        """Run a component that nothing feeds."""
        try:
            self.call("PrimeOutput", self._read)
            self._end_outputs()
        except Canceled:
            return

    def deliver(self, input: Port, batch: pl.DataFrame | None) -> None:
        with self._gate:
            if self._inbox is None and self._needs_thread(input, batch):
                self._inbox = queue.Queue(_QUEUED_BATCHES)
                self._worker = threading.Thread(
                    target=self._work, args=(self._inbox,), name=self.definition.name, daemon=True
                )
                self._worker.start()
            if self._inbox is None:
                self._take(input, batch)
            else:
                self._inbox.put((input, batch))

    def join(self) -> None:
        if self._inbox is not None and self._worker is not None:
            self._inbox.put(None)
            self._worker.join()

    def close(self) -> None:
        try:
            if self._component is not None:
                self._component.close()
        except Exception as error:  # The other components must still be closed.
            self.run.fail(Failure(self.definition, "Cleanup", error))

    def _needs_thread(self, input: Port, batch: pl.DataFrame | None) -> bool:
        sender, depth = self.run.graph.arriving[input.id].sender, self.run.graph.depth
        if depth[sender.id] // _CHAIN_ON_A_STACK != depth[self.definition.id] // _CHAIN_ON_A_STACK:
            return True
        return batch is not None and any(self._rows_in.values()) and (self.component.waits or not sender.inputs)

    def _work(self, inbox: "queue.Queue[_Delivery | None]") -> None:
        while delivery := inbox.get():
            try:
                self._take(*delivery)
            except Canceled:
                continue  # Keep emptying the queue, or a sender would wait for ever.
            finally:
                inbox.task_done()

    def _take(self, input: Port, batch: pl.DataFrame | None) -> None:
        self.rows_before = self._rows_in[input.id]
        if batch is not None:
            self._rows_in[input.id] += batch.height
            self._longest = max(self._longest, batch.height)
            self.call("ProcessInput", self.component.process, input, batch)
            self._count_written()
            return
        self.call("ProcessInput", self._end, input)
        if self.finished:
            self._end_outputs()

    def _read(self) -> None:
        if not self.definition.inputs:
            self.component.read()
        self._finish()

    def _end(self, input: Port) -> None:
        self.component.end(input)
        self.open_inputs.remove(input.id)
        if not self.open_inputs:
            self._finish()

    def _finish(self) -> None:
        component = self.component
        component.finish()
        received, accounted = sum(self._rows_in.values()), self.rows_out
        if isinstance(component, Destination):
            accounted += component.rows_written + component.rows_ignored
        if (component.keeps_rows or isinstance(component, Destination)) and accounted != received:
            raise SsisError(f"It received {received} rows, but accounts for {accounted}.")
        self.finished = True
        self._count_written()

    def _count_written(self) -> None:
        if isinstance(self.component, Destination):
            self.run.count(written=self.component.rows_written - self._written)
            self._written = self.component.rows_written

    def _end_outputs(self) -> None:
        for port in self.definition.outputs:
            if link := self.run.graph.leaving.get(port.id):
                self.run.stages[link.receiver.id].deliver(link.input, None)
