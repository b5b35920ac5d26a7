"""XML Source."""

import io
from collections.abc import Iterator
from enum import IntEnum
from typing import BinaryIO

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.faults import Fault
from ssisdb.dataflow.schema_values import CODES, from_schema_text
from ssisdb.dataflow.xml_tables import XmlTable, read_tables
from ssisdb.datatypes.columns import repeated
from ssisdb.datatypes.families import BINARIES, TEXTS
from ssisdb.dtsx.pipeline import Column, Port
from ssisdb.dtsx.xml import local_name, parse_xml, read_file
from ssisdb.errors import SsisError, Unsupported

_BATCH_ROWS = 20_000  # They are Python lists until they are sent.


class AccessMode(IntEnum):
    FILE = 0
    FILE_FROM_VARIABLE = 1
    TEXT_FROM_VARIABLE = 2


class XmlSource(Component):
    _file: BinaryIO | None = None
    _table = ""

    def check(self) -> Iterator[SsisError]:
        if self._mode is not AccessMode.FILE:
            self.variable("XMLDataVariable")
        elif self.properties.text("XMLData").lower().startswith(("http://", "https://")):
            yield Unsupported("An XML Source that reads a URL")
        elif self.properties.text("XMLData"):
            self.context.paths.require_mapped(self.properties.text("XMLData"))
        names = [_table_name(output) for output in self.outputs]
        if len(set(names)) < len(names):
            yield Unsupported("An XML Source with two outputs for elements of one name")

    def start(self) -> None:
        from_file = self._mode is AccessMode.FILE
        value = self.properties.text("XMLData") if from_file else self.variable("XMLDataVariable").get()
        if not isinstance(value, str):
            raise SsisError("The variable that XMLDataVariable names must hold a string.")
        if self._mode is AccessMode.TEXT_FROM_VARIABLE:
            self._source = self.properties.text("XMLDataVariable")
            self._file = io.BytesIO(value.lstrip("\ufeff \r\n\t").encode())
        else:
            self._source, path = value, self.context.paths.local(value)
            self.flow.claim(path, writing=False)
            self._file = path.open("rb")

    def read(self) -> None:
        assert self._file is not None
        outputs = {_table_name(output): output for output in self.outputs}
        tables = {
            name: XmlTable(
                name, list(map(_saved_name, port.columns)), {*outputs, *(c.name for c in port.external_columns)}
            )
            for name, port in outputs.items()
        }
        encoding = "utf-8" if self._mode is AccessMode.TEXT_FROM_VARIABLE else None  # Whatever its declaration says.
        for table in read_tables(self._file, self._source, tables, min(self.flow.batch_rows, _BATCH_ROWS), encoding):
            self.flow.cancellation.check()
            if self.flow.connected(outputs[table.name]):
                table.check_spelling(self._source)
                self._send(table, outputs[table.name])
            table.rows, table.repeats = [], {}
        if not any(table.total for table in tables.values()):
            self.warning(f"{self._source} has none of the elements {', '.join(tables)}.")

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def place(self, row: int) -> str:
        return f"{self._source}, <{self._table}> number {row}"

    @property
    def _mode(self) -> AccessMode:
        return self.properties.choice("AccessMode", AccessMode.FILE)

    def _send(self, table: XmlTable, output: Port) -> None:
        rows, zone = len(table.rows), self.context.now().tzinfo
        texts = [pl.Series(values, dtype=pl.String) for values in zip(*table.rows, strict=True)]
        values = {}
        faults: list[Fault] = []
        for position, (column, text) in enumerate(zip(output.columns, texts, strict=True)):
            if twice := [row for row, again in table.repeats.items() if again == position]:
                mask = repeated(False, rows).scatter(twice, True)
                faults.append(
                    Fault(mask, CODES.invalid, "it occurs again, and the schema allows it once.", column, text)
                )
            hexadecimal = column.type.kind in BINARIES and self._is_hexadecimal(_saved_name(column))
            values[key(column)], found = from_schema_text(text, column, zone, hexadecimal=hexadecimal)
            faults += found
        errors = (port for port in self.definition.outputs if port.is_error_output)
        self.error_output = next((port for port in errors if _table_name(port) == table.name), None)
        self._table = table.name
        # The error output has each column as the document spells it.
        by_name = {column.name: text for column, text in zip(output.columns, texts, strict=True)}
        originals = {
            key(column): by_name[column.name]
            for column in (self.error_output.columns if self.error_output else ())
            if column.name in by_name and column.type.kind in TEXTS
        }
        batch = pl.DataFrame(values, height=rows)
        self.send(self.screen(batch, faults, batch.with_columns(**originals), table.total - rows + 1), output)

    def _is_hexadecimal(self, name: str) -> bool:
        """Both of the schema's binary types become the same DT_ type, so only the schema tells them apart."""
        location = self.properties.text("XMLSchemaDefinition")
        if self.properties.flag("UseInlineSchema") or not location:
            return False
        schema = self.flow.kept(location, lambda: parse_xml(read_file(self.context.paths.local(location)), location))
        declared = "//*[@name=$name][contains(@type, 'hexBinary') or *[not(@name)]/*[contains(@base, 'hexBinary')]]"
        return bool(schema.xpath(declared, name=name))


def _table_name(output: Port) -> str:
    return local_name(output.properties.text("RowsetID") or output.name.removesuffix(" Error Output"))


def _saved_name(column: Column) -> str:
    return (column.external or column).name
