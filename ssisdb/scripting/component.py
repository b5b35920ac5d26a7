"""The Script Component: a source, a transformation or a destination."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from ssisdb.cancellation import Cancellation
from ssisdb.dataflow.batch import BATCH_BYTES, key
from ssisdb.dataflow.component import Component
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.errors import Canceled, SsisError
from ssisdb.scripting.batches import describe_column, mask, pack, unpack
from ssisdb.scripting.error_codes import describe_error
from ssisdb.scripting.session import Program, Session, listed_variables

_RELEASE_SECONDS = 10


class ScriptComponent(Component):
    waits = True

    _session: Session
    _opened = False
    _primed = False

    def check(self) -> Iterable[SsisError]:
        try:
            listed_variables(self.properties, self.context)
        except SsisError as problem:
            yield problem
        self._program()

    def start(self) -> None:
        session = self._session = Session(self._program(), self.properties, self.context, self.flow.cancellation, self)
        session.open()
        ports = [[port.id, port.name, self._input_buffer(port)] for port in self.definition.inputs]
        for port in self.definition.outputs:
            own = [describe_column(column, True) for column in port.columns]
            ports.append([port.id, port.name, None if port.synchronous_input else own])
        variables = [session.describe(session.read_only, False), session.describe(session.read_write, True)]
        session.begin("component", self.name, variables, ports)
        self._opened = True
        session.call("start")

    def read(self) -> None:
        self._prime()

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        self._prime()
        sent = [pack(batch[key(column)], column.type) for column in input.columns]
        written, routes = self._session.call("process", input.id, input.name, batch.height, sent)
        columns = self._buffer_columns(input)
        batch = batch.with_columns(
            unpack(parts, batch.height, column).alias(key(column))
            for at, (column, parts) in enumerate(zip(columns, written, strict=True))
            if parts is not None or at >= len(input.columns)
        )
        directed = dict(routes)
        for output in self._synchronous(input):
            if not output.exclusion_group:
                self.send(batch, output)
            elif output.id in directed:
                self.send(batch.filter(mask(directed[output.id])), output)

    def end(self, input: Port) -> None:
        self._prime()
        self._session.call("process", input.id, input.name, 0, [])

    def finish(self) -> None:
        self._session.call("finish")

    def complete(self) -> None:
        self._session.call("complete")

    def close(self) -> None:
        if not hasattr(self, "_session"):
            return
        # ReleaseConnections runs even after a failure, when the flow's own cancellation is already requested.
        limit = Cancellation()
        timer = threading.Timer(_RELEASE_SECONDS, limit.request)
        try:
            if self._opened and self._session.channel.ready:
                timer.start()
                self._session.call("close", cancellation=limit)
        except Canceled:
            raise SsisError(f"ReleaseConnections did not return within {_RELEASE_SECONDS} seconds.") from None
        finally:
            timer.cancel()
            self._session.close()

    def ask_rows(self, output_id: int, count: int, written: Sequence[Any]) -> None:
        output = next(port for port in self.definition.outputs if port.id == output_id)
        columns = [
            unpack(p, count, column).alias(key(column)) for column, p in zip(output.columns, written, strict=True)
        ]
        self.send(pl.DataFrame(columns, height=count), output)

    def ask_role(self, role: str | int) -> str:
        roles = self.definition.connections
        found = dict(enumerate(roles.values())).get(role) if isinstance(role, int) else roles.get(role)
        if found is None:
            raise SsisError(f'The component has no connection "{role}".')
        return found

    def ask_ports(self, of_outputs: int) -> list[object]:
        def facts(column: Column) -> list[object]:
            sizes = column.type.length, column.type.precision, column.type.scale, column.type.code_page
            return [column.id, column.name, column.lineage_id, int(column.type.kind), *sizes]

        ports = self.definition.outputs if of_outputs else self.definition.inputs
        return [[port.id, port.name, list(map(facts, port.columns))] for port in ports]

    def ask_describe_error(self, code: int) -> str:
        return describe_error(code)

    def ask_identify(self, id: int) -> str:
        for component in self.flow.pipeline.components:
            for side, ports in (("Inputs", component.inputs), ("Outputs", component.outputs)):
                for port in ports:
                    for column in port.columns:
                        if column.id == id:
                            return f"{component.name}.{side}[{port.name}].Columns[{column.name}]"
        raise SsisError(f"The data flow has no column with the id {id}.", 0xC0010009)

    def _program(self) -> Program:
        return self.flow.kept("program", lambda: Program(self.definition.details, self.context))

    def _prime(self) -> None:
        if not self._primed:
            self._primed = True
            ids = [port.id for port in self.definition.outputs if not port.synchronous_input]
            self._session.call("prime", ids, self.flow.batch_rows, BATCH_BYTES)

    def _synchronous(self, input: Port) -> list[Port]:
        return [port for port in self.definition.outputs if port.synchronous_input == input.id]

    def _buffer_columns(self, input: Port) -> list[Column]:
        """The generated code numbers the input's columns, then those that its synchronous outputs add."""
        return [*input.columns, *(column for port in self._synchronous(input) for column in port.columns)]

    def _input_buffer(self, input: Port) -> list[list[object]]:
        return [
            describe_column(column, column.writable or at >= len(input.columns))
            for at, column in enumerate(self._buffer_columns(input))
        ]
