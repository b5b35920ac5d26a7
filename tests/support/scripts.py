"""Builds scripts as the designer saves them: the template around a body, and a component's generated wrappers."""

import re
import shutil
import textwrap

import pytest
from lxml import etree

from ssisdb.datatypes.families import BLOBS
from ssisdb.scripting.toolchain import SETUP_COMMAND, has_visual_basic
from tests.support.packages import script_task

needs_mono = pytest.mark.skipif(not shutil.which("mcs"), reason=f"Mono is absent; run `{SETUP_COMMAND}`")
needs_basic = pytest.mark.skipif(not has_visual_basic(), reason=f"Visual Basic is absent; run `{SETUP_COMMAND}`")

_USINGS = "".join(
    f"using System{name};\n"
    for name in ("", ".Collections", ".Collections.Generic", ".Data", ".IO", ".Linq", ".Text", ".Windows.Forms")
)
_PIPELINE_USINGS = """using System;
using System.Data;
using Microsoft.SqlServer.Dts.Pipeline;
using Microsoft.SqlServer.Dts.Pipeline.Wrapper;
using Microsoft.SqlServer.Dts.Runtime.Wrapper;
"""
_NET_TYPES = {
    "BOOL": "Boolean",
    "I1": "SByte",
    "I2": "Int16",
    "I4": "Int32",
    "I8": "Int64",
    "R4": "Single",
    "R8": "Double",
    "UI1": "Byte",
    "UI2": "UInt16",
    "UI4": "UInt32",
    "UI8": "UInt64",
    "GUID": "Guid",
    "BYTES": "Byte[]",
    **dict.fromkeys(["CY", "DECIMAL", "NUMERIC"], "Decimal"),
    **dict.fromkeys(["STR", "WSTR"], "String"),
    **dict.fromkeys(["DATE", "DBDATE", "DBTIMESTAMP", "DBTIMESTAMP2", "FILETIME"], "DateTime"),
    **dict.fromkeys(["DBTIME", "DBTIME2"], "TimeSpan"),
    "DBTIMESTAMPOFFSET": "DateTimeOffset",
}


def c_sharp(name, body, *parts, members="", **settings):
    """A C# Script Task whose Main is `body`."""
    source = f"""{_USINGS}using Microsoft.SqlServer.Dts.Runtime;
[Microsoft.SqlServer.Dts.Tasks.ScriptTask.SSISScriptTaskEntryPointAttribute]
public partial class ScriptMain : Microsoft.SqlServer.Dts.Tasks.ScriptTask.VSTARTScriptObjectModelBase {{
public void Main() {{ {body} }}
{members}
}}"""
    return script_task(name, source, *parts, **settings)


def visual_basic(name, body, *parts, **settings):
    """A Visual Basic Script Task whose Main is `body`."""
    source = f"""Imports System
Imports System.Data
Imports Microsoft.SqlServer.Dts.Runtime

<Microsoft.SqlServer.Dts.Tasks.ScriptTask.SSISScriptTaskEntryPointAttribute()>
Partial Public Class ScriptMain
    Inherits Microsoft.SqlServer.Dts.Tasks.ScriptTask.VSTARTScriptObjectModelBase

    Public Sub Main()
{textwrap.indent(textwrap.dedent(body).strip(), " " * 8)}
    End Sub
End Class
"""
    return script_task(name, source, *parts, language="VisualBasic", **settings)


class ScriptComponent:
    """A C# Script Component of a `flows.Flow`. Add its ports, then give the members of ScriptMain to `code`.

    `variables` maps each name to its .NET type; those in `write` are read-write.
    """

    def __init__(self, flow, name="Script", *, variables=None, write=(), connections=()):
        self.variables, self.write, self.connections = variables or {}, write, connections
        self.component = flow.component(
            "ManagedComponentHost",
            name,
            UserComponentTypeName="Microsoft.ScriptComponentHost",
            ScriptLanguage="CSharp",
            ReadOnlyVariables=",".join(f"User::{name}" for name in self.variables if name not in write),
            ReadWriteVariables=",".join(f"User::{name}" for name in write),
        )
        for manager in connections:
            self.component.connect(manager, manager)
        self.port, self.inputs, self.outputs = None, [], []

    def input(self, source, read=(), write=()):
        self.port = self.component.input(source, name="Input 0")
        self.inputs = [(self.port.column(name, writable=name in write), name in write) for name in (*read, *write)]

    def output(self, name, columns=None, *, synchronous=False, group=None):
        port = self.component.output(name, synchronous=self.port if synchronous else None, exclusionGroup=group)
        self.outputs.append((name, [port.column(*column) for column in (columns or {}).items()], synchronous, group))
        return port

    def code(self, members):
        main = (
            f"{_PIPELINE_USINGS}\n[SSISScriptComponentEntryPointAttribute]\npublic class ScriptMain : UserComponent\n"
            f"{{\n{textwrap.indent(textwrap.dedent(members).strip(), '    ')}\n}}\n"
        )
        files = {"main.cs": main, "BufferWrapper.cs": self._buffers(), "ComponentWrapper.cs": self._user_component()}
        saved = etree.SubElement(
            self.component.element.find("properties"), "property", name="SourceCode", isArray="true"
        )
        items = etree.SubElement(saved, "arrayElements", arrayElementCount=str(3 * len(files)))
        for name, text in files.items():
            for value in (name, "UTF8", text):
                etree.SubElement(items, "arrayElement", dataType="System.String").text = etree.CDATA(value)

    def _added(self):
        return [(name, _identifier(name), columns) for name, columns, synchronous, _ in self.outputs if not synchronous]

    def _buffers(self):
        classes = []
        if self.port:
            added = [(column, True) for _, columns, synchronous, _ in self.outputs if synchronous for column in columns]
            methods = [
                f'public void DirectRowTo{_identifier(name)}() {{ base.DirectRow(@"{name}"); }}'
                for name, _, _, group in self.outputs
                if group
            ]
            methods += [f"new public bool {name}() {{ return base.{name}(); }}" for name in ("NextRow", "EndOfRowset")]
            classes.append(_buffer("Input0", self.inputs + added, methods))
        for _, identifier, columns in self._added():
            methods = [f"new public void {name}() {{ base.{name}(); }}" for name in ("AddRow", "SetEndOfRowset")]
            classes.append(_buffer(identifier, [(column, True) for column in columns], methods))
        return _PIPELINE_USINGS + "".join(classes)

    def _user_component(self):
        lines = [
            "public Connections Connections;",
            "public Variables Variables;",
            "public UserComponent() { Connections = new Connections(this); Variables = new Variables(this); }",
            *(f"public {identifier}Buffer {identifier}Buffer;" for _, identifier, _ in self._added()),
            "public virtual void CreateNewOutputRows() { }",
            "public virtual void FinishOutputs() { }",
        ]
        ends = "".join(f" {identifier}Buffer.SetEndOfRowset();" for _, identifier, _ in self._added())
        finish = f"FinishOutputs();{ends}"
        if self.port:
            lines += [
                "public override void ProcessInput(int id, string name, PipelineBuffer buffer, OutputNameMap map)",
                "{",
                "    Input0_ProcessInput(new Input0Buffer(buffer, GetColumnIndexes(id), map));",
                f"    if (buffer.EndOfRowset) {{ {finish} }}",
                "}",
                "public virtual void Input0_ProcessInput(Input0Buffer buffer)",
                "{",
                "    while (buffer.NextRow()) Input0_ProcessInputRow(buffer);",
                "}",
                "public virtual void Input0_ProcessInputRow(Input0Buffer Row) { }",
            ]
        if self._added():
            lines += [
                "public override void PrimeOutput(int count, int[] ids, PipelineBuffer[] all, OutputNameMap map)",
                "{",
            ]
            for name, identifier, _ in self._added():
                lines += [
                    f'    for (int at = 0; at < count; at++) if (ids[at] == GetOutputID(map, @"{name}"))',
                    f"        {identifier}Buffer = new {identifier}Buffer(all[at], GetColumnIndexes(ids[at]), map);",
                ]
            lines += ["    CreateNewOutputRows();" + ("" if self.port else f" {finish}"), "}"]
        variables = []
        for name, type in self.variables.items():
            held = f'parent.Read{"Write" if name in self.write else "Only"}Variables["{name}"]'
            getter = f"get {{ return ({type}){held}.GetValueWithContext(ScriptComponent.EvaluatorContext); }}"
            setter = f" set {{ {held}.Value = value; }}" if name in self.write else ""
            variables.append(f"public {type} {name} {{ {getter}{setter} }}")
        connections = [
            f"public IDTSConnectionManager100 {name} {{ get {{ return "
            f'parent.ComponentMetaData.RuntimeConnectionCollection["{name}"].ConnectionManager; }} }}'
            for name in self.connections
        ]
        holders = [
            _class(name, ["ScriptComponent parent;", f"public {name}(ScriptComponent c) {{ parent = c; }}", *members])
            for name, members in (("Connections", connections), ("Variables", variables))
        ]
        return _PIPELINE_USINGS + _class("UserComponent : ScriptComponent", lines) + "".join(holders)


def _identifier(name):
    return re.sub(r"\W", "", name)


def _class(head, lines):
    return f"\npublic class {head}\n{{\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def _buffer(name, columns, methods):
    lines = [f"public {name}Buffer(PipelineBuffer b, int[] indexes, OutputNameMap map) : base(b, indexes, map) {{ }}"]
    for at, (column, writable) in enumerate(columns):
        index, identifier = f"BufferColumnIndexes[{at}]", _identifier(column.name)
        if column.type.kind in BLOBS:
            lines.append(f"public BlobColumn {identifier} {{ get {{ return (BlobColumn)Buffer[{index}]; }} }}")
        else:
            type = _NET_TYPES[column.type.kind.name]
            getter = {"Byte[]": "Bytes", "TimeSpan": "Time"}.get(type, type)
            setter = f" set {{ this[{at}] = value; }}" if writable else ""
            lines.append(f"public {type} {identifier} {{ get {{ return Buffer.Get{getter}({index}); }}{setter} }}")
        setter = f" set {{ SetNull({at}); }}" if writable else ""
        lines.append(f"public bool {identifier}_IsNull {{ get {{ return IsNull({at}); }}{setter} }}")
    return _class(f"{name}Buffer : ScriptBuffer", lines + methods)
