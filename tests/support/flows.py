"""Builds Data Flow Tasks as the designer saves them.

    flow = Flow()
    people = flow.rows({"id": "I4", "name": "WSTR,10"}, [(1, "Ann")])
    derive = flow.component("DerivedColumn", "Derive")
    input = derive.input(people, ["name"])
    output = derive.output(synchronous=input)
    output.column("loud", "WSTR,10", Expression=f"UPPER({people['name'].reference})", on_error=REDIRECT)
    flow.collect(output, "out")
    flow.collect(derive.error_output(input), "bad")
    assert flow.run().rows("out") == [(1, "Ann", "ANN")]

Keywords in PascalCase are custom properties; a column as a value is saved as its lineage id. Others are attributes.
"""

import tempfile
from pathlib import Path

import polars as pl
from lxml import etree

from ssisdb.dataflow.raw_file import RawWriter
from ssisdb.datatypes.columns import from_python
from ssisdb.datatypes.names import parse_type
from ssisdb.datatypes.types import DataType, Kind
from tests.support import packages
from tests.support.running import run

FAIL, IGNORE, REDIRECT = "FailComponent", "IgnoreFailure", "RedirectRow"

_ATTRIBUTES = {"on_error": "errorRowDisposition", "on_truncation": "truncationRowDisposition"}
_MANAGED = {"ADONETDestination", "DataReaderDestinationAdapter", "DataReaderSourceAdapter", "OData", "XmlSourceAdapter"}
_TYPE_NAMES = {
    Kind.DBDATE: "dbDate",
    Kind.DBTIME: "dbTime",
    Kind.DBTIME2: "dbTime2",
    Kind.DBTIMESTAMP: "dbTimeStamp",
    Kind.DBTIMESTAMP2: "dbTimeStamp2",
    Kind.DBTIMESTAMPOFFSET: "dbTimeStampOffset",
    Kind.FILETIME: "dateTime",
    Kind.NTEXT: "nText",
}


def data_type(text):
    """A type written as in a cast, with or without DT_: "I4", "STR,10,1252", "NUMERIC,9,2"."""
    return text if isinstance(text, DataType) else parse_type("DT_" + text.removeprefix("DT_"))


def _type_attributes(type):
    sizes = {"length": type.length, "precision": type.precision, "scale": type.scale, "codePage": type.code_page}
    return {"dataType": _TYPE_NAMES.get(type.kind, type.kind.name.lower())} | {k: v for k, v in sizes.items() if v}


class _Node:
    def __init__(self, parent, group, tag, id, settings):
        self.id = id
        self.element = etree.SubElement(_child(parent, group), tag, refId=id)
        self.set(**settings)

    def set(self, **settings):
        for name, value in settings.items():
            if value is None:
                continue
            text = str(value).lower() if isinstance(value, bool) else str(value)
            if name[0].islower():
                self.element.set(_ATTRIBUTES.get(name, name), text)
                continue
            kind = "Boolean" if isinstance(value, bool) else "String" if isinstance(value, str) else "Int32"
            saved = etree.SubElement(_child(self.element, "properties"), "property", name=name)
            saved.set("dataType", f"System.{kind}")
            saved.text = value.reference if isinstance(value, Column) else text
            if "#{" in saved.text:
                saved.set("containsID", "true")
        return self


def _child(parent, tag):
    found = parent.find(tag)
    return etree.SubElement(parent, tag) if found is None else found


class Column(_Node):
    def __init__(self, port, tag, name, type, lineage, settings):
        super().__init__(port.element, f"{tag}s", tag, f"{port.id}.Columns[{name}]", settings)
        self.name, self.type, self.lineage = name, type, lineage or self.id
        self.reference = f"#{{{self.lineage}}}"  # as an expression spells it
        self.set(lineageId=self.lineage)


class _Port(_Node):
    def external(self, name, type, **settings):
        """Add an external column, and return its id."""
        id = f"{self.id}.ExternalColumns[{name}]"
        settings = {"name": name, **_type_attributes(data_type(type)), **settings}
        return _Node(self.element, "externalMetadataColumns", "externalMetadataColumn", id, settings).id

    def _bind(self, column, external):
        if external:
            name, type = external if isinstance(external, tuple) else (external, column.type)
            column.set(externalMetadataColumnId=self.external(column.name if name is True else name, type))
        return column


class Output(_Port):
    """`columns` are all that leave by it, by name; `output["name"]` is one of them."""

    def __init__(self, component, name, synchronous, settings):
        super().__init__(component.element, "outputs", "output", f"{component.id}.Outputs[{name}]", settings)
        self.set(name=name, synchronousInputId=synchronous and synchronous.id)
        self.component, self.name, self._passed, self._own = component, name, synchronous and synchronous.source, {}

    @property
    def columns(self):
        return {**(self._passed.columns if self._passed else {}), **self._own}

    def __getitem__(self, name):
        return self.columns[name]

    def column(self, name, type, *, external=None, **settings):
        """`external` is True, a name, or a name and a type."""
        type = data_type(type)
        settings = {"name": name, **_type_attributes(type), **settings}
        self._own[name] = Column(self, "outputColumn", name, type, None, settings)
        return self._bind(self._own[name], external)


class Input(_Port):
    def __init__(self, component, name, source, settings):
        super().__init__(component.element, "inputs", "input", f"{component.id}.Inputs[{name}]", settings)
        self.set(name=name)
        self.source = source

    def column(self, name, *, external=None, writable=False, **settings):
        """Select an upstream column. `external` is True, a name, or a name and a type."""
        upstream = self.source[name]
        settings = {"cachedName": name, "usageType": "readWrite" if writable else None, **settings}
        return self._bind(Column(self, "inputColumn", name, upstream.type, upstream.lineage, settings), external)


class Component(_Node):
    def __init__(self, flow, kind, name, connection, settings):
        super().__init__(flow.element, "components", "component", f"{flow.id}\\{name}", settings)
        self.flow, self.name, self._count = flow, name, {"Input": 0, "Output": 0}
        self.set(name=name, componentClassID=f"Microsoft.{'ManagedComponentHost' if kind in _MANAGED else kind}")
        self.set(UserComponentTypeName=f"Microsoft.{kind}" if kind in _MANAGED else None)
        if connection:
            self.connect(connection)

    def connect(self, manager, role="OleDbConnection"):
        id = f"Package.ConnectionManagers[{manager}]"
        settings = {"name": role, "connectionManagerID": id, "connectionManagerRefId": id}
        _Node(self.element, "connections", "connection", f"{self.id}.Connections[{role}]", settings)

    def _port_name(self, side):
        self._count[side] += 1
        return f"{side} {self._count[side]}"

    def input(self, source, columns=(), *, name=None, **settings):
        """Add an input that the output `source` feeds, and select the named columns."""
        input = Input(self, name or self._port_name("Input"), source, settings)
        path = {"name": source.name, "startId": source.id, "endId": input.id}
        _Node(self.flow.element, "paths", "path", f"{self.flow.id}.Paths[{source.component.name}.{source.name}]", path)
        for column in columns:
            input.column(column)
        return input

    def output(self, name=None, *, synchronous=None, **settings):
        return Output(self, name or self._port_name("Output"), synchronous, settings)

    def error_output(self, synchronous=None, columns=(), name="Error Output", **settings):
        """A source's error output has no input; it lists its own `columns`, by name and type."""
        output = self.output(name, synchronous=synchronous, isErrorOut=True, **settings)
        for column, type in dict(columns).items():
            output.column(column, type)
        output.column("ErrorCode", "I4", specialFlags=1)
        output.column("ErrorColumn", "I4", specialFlags=2)
        return output


class Flow:
    def __init__(self, name="Flow", *, batch_rows=None):
        self.name, self.id = name, f"Package\\{name}"
        self.element = etree.Element("pipeline", version="1")
        if batch_rows:
            self.element.set("defaultBufferMaxRows", str(batch_rows))
        self.parts = []  # the variables and connection managers that its package needs
        self._names = set()
        self._folder = None

    def component(self, kind, name=None, *, connection=None, **settings):
        """`kind` is a key of the component registry; `connection` names a connection manager."""
        name = name or kind
        name = f"{name} {len(self._names)}" if name in self._names else name
        self._names.add(name)
        return Component(self, kind, name, connection, settings)

    def rows(self, columns, rows, *, name="Rows", sorted_by=()):
        """A source of Python values (a Raw File Source). `sorted_by` claims an order; "-name" is descending."""
        self._folder = self._folder or tempfile.TemporaryDirectory()
        types = {column: data_type(type) for column, type in columns.items()}
        file = Path(self._folder.name, f"{len(self._names)}.raw")
        values = {c: from_python([row[at] for row in rows], type) for at, (c, type) in enumerate(types.items())}
        writer = RawWriter(file, list(types.items()), append=False)
        writer.write(pl.DataFrame(values))
        writer.commit()
        return self.raw_file(file, types, name=name, sorted_by=sorted_by)

    def raw_file(self, file, columns, *, name="Rows", sorted_by=()):
        keys = {key.lstrip("-"): -at if key[0] == "-" else at for at, key in enumerate(sorted_by, 1)}
        output = self.component("RawSource", name, AccessMode=0, FileName=str(file)).output(isSorted=bool(keys))
        for column, type in columns.items():
            output.column(column, type, external=True, sortKeyPosition=keys.get(column))
        return output

    def collect(self, source, variable="out", columns=None):
        """End a path in a Recordset Destination, whose rows the result's `rows(variable)` gives."""
        self.parts.append(packages.variable(variable))
        destination = self.component("RecordsetDestination", f"Into {variable}", VariableName=f"User::{variable}")
        destination.input(source, columns or source.columns)

    def read_file(self, path, columns, *parts, name="Read", retain_nulls=False, each=(), **file):
        """A Flat File Source with its connection manager; the output's `errors` is its error output.

        `each` holds settings of every column, such as `on_error`. `parts` and `file` go to `packages.flat_file`.
        """
        self._flat_file(name, path, columns, parts, file)
        source = self.component("FlatFileSource", name, RetainNulls=retain_nulls)
        source.connect(f"{name} file", "FlatFileConnection")
        output = source.output("Flat File Source Output")
        for column, type in columns.items():
            output.column(column, type, external=True, **{"on_error": FAIL, "on_truncation": FAIL, **dict(each)})
        output.errors = source.error_output(columns={"Row": "TEXT,1252"})
        return output

    def write_file(self, source, path, *parts, columns=None, name="Write", overwrite=True, header=None, **file):
        """A Flat File Destination with its connection manager."""
        types = {column: source[column].type for column in columns or source.columns}
        self._flat_file(name, path, types, parts, file)
        destination = self.component("FlatFileDestination", name, Overwrite=overwrite, Header=header)
        destination.connect(f"{name} file", "FlatFileConnection")
        input = destination.input(source)
        for column in types:
            input.column(column, external=True)

    def _flat_file(self, name, path, columns, parts, file):
        """`widths` and `delimiters` give one for each column."""
        widths, delimiters = (file.pop(key, [None] * len(columns)) for key in ("widths", "delimiters"))
        types = map(data_type, columns.values())
        fields = [
            packages.file_column(column, type.kind, type.length, delimiter=delimiter, ColumnWidth=width)
            for column, type, width, delimiter in zip(columns, types, widths, delimiters, strict=True)
        ]
        self.parts.append(packages.flat_file(f"{name} file", path, fields, *parts, **file))

    def task(self, *parts, **attributes):
        """The Data Flow Task; its package also needs `flow.parts`."""
        return packages.data_flow(self.name, self.element, *parts, **attributes)

    def package(self, *parts, **attributes):
        return packages.package(self.task(), self.parts, *parts, **attributes)

    def run(self, *parts, **options):
        """Run a package of this flow and `parts`; `options` are those of `running.run`."""
        return FlowResult(run(self.package(*parts), **options))


class FlowResult:
    """What `running.run` returns, and the collected rows."""

    def __init__(self, outcome):
        self.outcome = outcome

    def __getattr__(self, name):
        return getattr(self.outcome, name)

    def rows(self, variable="out"):
        assert self.outcome.succeeded, self.outcome.errors
        return [tuple(row) for row in self.outcome.variables[variable].rows]

    @property
    def failure(self):
        """The text of all errors, of a run that must have failed."""
        assert not self.outcome.succeeded
        return "\n".join(self.outcome.errors)
