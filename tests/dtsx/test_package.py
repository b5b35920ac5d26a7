from dataclasses import replace
from datetime import datetime
from decimal import Decimal

import pytest

from ssisdb.datatypes.types import DataType, Kind, VariableType
from ssisdb.dtsx import details
from ssisdb.dtsx.kinds import component_kind, task_kind
from ssisdb.dtsx.load import load_package, parse_package
from ssisdb.dtsx.model import EvalOp, Parameter, PrecedenceConstraint, Result
from ssisdb.errors import SsisError
from tests.support import packages as p
from tests.support.flows import Flow


def load(text):
    return parse_package(text.encode(), "Load.dtsx")


def problem(text):
    with pytest.raises(SsisError) as caught:
        load(text)
    return str(caught.value)


@pytest.mark.parametrize(
    ("type", "saved", "value"),
    [
        ("Boolean", "-1", True),
        ("Double", "0.", 0.0),
        ("Double", "0.80000000000000004", 0.8),
        ("Decimal", "1.50", Decimal("1.50")),
        ("DateTime", "2/28/2014 12:29:00 PM", datetime(2014, 2, 28, 12, 29)),
        ("DateTime", "2/28/2014 12:29:00 AM", datetime(2014, 2, 28, 0, 29)),
        ("DateTime", "12/25/2017", datetime(2017, 12, 25)),
        ("String", " ", " "),
        ("Object", "", None),
    ],
)
def test_saved_values(type, saved, value):
    assert load(p.package(p.variable("v", saved, type))).root.variables[0].value == value


def test_a_task_has_the_property_names_of_expressions_and_numbers_for_enumerations():
    task = p.sql(
        "Read",
        "db",
        "Query",
        p.bind("n", 130),
        p.result("0", "rows"),
        source="Variable",
        result_set="Rowset",
        MaxErrorCount=3,
    )
    [read] = load(p.package(p.sequence("Outer", task))).root.children[0].children
    assert (read.kind, read.path) == ("ExecuteSQLTask", "\\Package\\Outer\\Read")
    wanted = {"SqlStatementSourceType": "3", "ResultSetType": "3", "MaximumErrorCount": "3", "Name": "Read"}
    assert wanted.items() <= read.properties.items()
    assert read.details.parameters == (details.ParameterBinding(name="0", variable="User::n", data_type=130),)


def test_a_data_flow_s_references_become_lineage_numbers():
    flow = Flow()
    rows = flow.read_file("C:\\in.csv", {"a}b": "WSTR,5"})
    derive = flow.component("DerivedColumn")
    column = rows["a}b"]
    derive.output(synchronous=derive.input(rows, ["a}b"])).column(
        "c", "WSTR,9", Expression=f'{column.reference} + "#{{x}}"', Source=column
    )
    source, derived = load(flow.package()).root.children[0].details.components
    lineage = source.outputs[0].columns[0].lineage_id
    [read] = derived.inputs[0].columns
    assert (read.lineage_id, read.name, read.type) == (lineage, "a}b", DataType(Kind.WSTR, 5))
    assert dict(derived.outputs[0].columns[0].properties) == {
        "Expression": f'#{lineage} + "#{{x}}"',
        "Source": str(lineage),
    }
    assert derived.outputs[0].synchronous_input == derived.inputs[0].id


FORMAT_2 = """<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" DTS:ExecutableType="MSDTS.Package.1">
<DTS:Property DTS:Name="PackageFormatVersion">2</DTS:Property>
<DTS:Property DTS:Name="ObjectName">Old</DTS:Property>
<DTS:ConnectionManager>
  <DTS:Property DTS:Name="ObjectName">File</DTS:Property><DTS:Property DTS:Name="CreationName">FLATFILE</DTS:Property>
  <DTS:ObjectData><DTS:ConnectionManager>
    <DTS:Property DTS:Name="TextQualifier">&lt;none&gt;</DTS:Property>
    <DTS:FlatFileColumn>
      <DTS:Property DTS:Name="ColumnDelimiter">_x000D__x000A_</DTS:Property>
      <DTS:Property DTS:Name="DataType">3</DTS:Property>
    </DTS:FlatFileColumn>
  </DTS:ConnectionManager></DTS:ObjectData>
</DTS:ConnectionManager>
<DTS:Executable DTS:ExecutableType="STOCK:SEQUENCE">
  <DTS:Property DTS:Name="ObjectName">First</DTS:Property><DTS:Property DTS:Name="DTSID">{a}</DTS:Property>
  <DTS:Property DTS:Name="Disabled">-1</DTS:Property>
</DTS:Executable>
<DTS:Executable DTS:ExecutableType="DTS.Pipeline.1">
  <DTS:Property DTS:Name="ObjectName">Second</DTS:Property><DTS:Property DTS:Name="DTSID">{B}</DTS:Property>
  <DTS:ObjectData><pipeline><components>
    <component id="9" name="Count" componentClassID="{DE50D3C7-41AF-4804-9247-CF1DEB147971}">
      <inputs><input id="10" name="In">
        <inputColumns><inputColumn id="11" lineageId="3"/></inputColumns>
      </input></inputs>
    </component>
    <component id="1" name="Read" componentClassID="{90C7770B-DE7C-435E-880E-E718C92C0573}">
      <outputs><output id="2" name="Out" synchronousInputId="0">
        <outputColumns><outputColumn id="3" lineageId="3" name="n" dataType="i4"/></outputColumns>
      </output></outputs>
    </component>
  </components><paths><path id="12" name="Out" startId="2" endId="10"/></paths></pipeline></DTS:ObjectData>
</DTS:Executable>
<DTS:PrecedenceConstraint>
  <DTS:Property DTS:Name="Value">1</DTS:Property><DTS:Property DTS:Name="LogicalAnd">-1</DTS:Property>
  <DTS:Executable IDREF="{B}" DTS:IsFrom="0"/><DTS:Executable IDREF="{A}" DTS:IsFrom="-1"/>
</DTS:PrecedenceConstraint>
</DTS:Executable>"""


@pytest.mark.parametrize("version", [2, 3])
def test_the_older_formats_give_the_same_model(version):
    package = load(FORMAT_2.replace('Version">2', f'Version">{version}'))
    first, second = package.root.children
    assert (package.format_version, first.kind, first.properties.flag("Disable")) == (version, "Sequence", True)
    assert package.root.constraints == (
        PrecedenceConstraint(source="First", target="Second", value=Result.FAILURE, logical_and=True),
    )
    [file] = package.connections
    assert (file.properties["TextQualifier"], file.columns[0].delimiter) == ("", "\r\n")
    count, read = second.details.components
    assert (count.kind, read.kind, read.outputs[0].synchronous_input) == ("RowCount", "FlatFileSource", None)
    assert count.inputs[0].columns[0] == replace(read.outputs[0].columns[0], id=11)
    assert second.details.paths[0].id_string == "Paths[Read.Out]"


def test_a_constraint_without_logical_and_is_an_or():
    steps = p.sequence("A"), p.sequence("B"), p.constraint("A", "B", expression="true", logical_and=False)
    [constraint] = load(p.package(*steps)).root.constraints
    assert (constraint.logical_and, constraint.operation) == (False, EvalOp.BOTH)


def test_an_ole_db_connection_to_a_workbook_is_an_excel_connection():
    saved = 'Provider=Microsoft.ACE.OLEDB.12.0;Data Source=C:\\a.xlsx;Extended Properties="Excel 12.0;HDR=YES"'
    connections = load(p.package(p.oledb("Book", saved), p.oledb("db", "Data Source=Excel"))).connections
    assert [connection.kind for connection in connections] == ["EXCEL", "OLEDB"]


def test_every_version_s_name_leads_to_one_kind():
    managed = "Microsoft.SqlServer.Dts.Tasks.FtpTask.FtpTask, Microsoft.SqlServer.FTPTask, Version=9.0.242.0"
    tasks = [managed, "SSIS.ExecutePackageTask.3", "Microsoft.WebServiceTask", "Vendor.Tasks.FtpTask, Vendor"]
    assert list(map(task_kind, tasks)) == ["FtpTask", "ExecutePackageTask", "Web Service Task", "Vendor.Tasks.FtpTask"]
    components = ["DTSAdapter.OleDbSource.2", "DTSTransform.Lookup.3", "Attunity.SSISODBCSrc", "Vendor.Lookup"]
    assert list(map(component_kind, components)) == ["OLEDBSource", "Lookup", "SSISODBCSrc", "Vendor.Lookup"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_no_obstacle(encoding):
    assert parse_package(p.package(name="Zoë").encode(encoding), "Load.dtsx").root.name == "Zoë"


def test_a_malformed_file_is_an_error_with_its_name_and_line():
    text = p.package(p.variable("v", 7), p.sequence("A"), p.constraint("A", "Gone"))

    def line_of(part):
        return text[: text.index(part)].count("\n") + 1

    merged = text.replace("  <DTS:Executables>", "<<<<<<< HEAD\n  <DTS:Executables>")
    assert problem(merged).startswith(f"Load.dtsx, line {line_of('<DTS:Executables>')}: the XML cannot be read")
    assert problem(text).startswith(f"Load.dtsx, line {line_of('<DTS:PrecedenceConstraint ')}: this precedence")
    assert (
        problem(text.replace(">7<", ">seven<"))
        == f"Load.dtsx, line {line_of('>7<')}: the value of v is not of its type, Int32."
    )
    assert "the package format 9 is unknown" in problem(text.replace(">8<", ">9<"))
    assert "no SSIS package" in problem("<html/>")
    assert "two executables" in problem(p.package(p.sequence("A"), p.sequence("A")))
    assert problem("").startswith("Load.dtsx, line 1")


def test_entities_are_never_resolved(tmp_path):
    (tmp_path / "secret").write_text("secret")
    declaration = f'<!DOCTYPE x [<!ENTITY e SYSTEM "file://{tmp_path}/secret">]>'
    text = p.package(p.variable("v", "HERE")).replace("?>", "?>" + declaration).replace("HERE", "&e;")
    assert "declares XML entities" in problem(text)


def test_size_and_nesting_are_limited(tmp_path):
    def nested(depth):
        task = p.sequence("S")
        for _ in range(depth):
            task = p.sequence("S", task)
        return p.package(task)

    assert len(list(load(nested(100)).root.walk())) == 102
    assert "nest more than 256 deep" in problem(nested(130))
    assert (
        len(load(p.package(p.sql("Long", "db", "-" * 5_000_000))).root.children[0].properties["SqlStatementSource"])
        == 5_000_000
    )
    with (tmp_path / "Huge.dtsx").open("wb") as file:
        file.truncate(101 * 2**20)
    with pytest.raises(SsisError, match="larger than the limit of 100 MB"):
        load_package(tmp_path / "Huge.dtsx")


def test_data_flows_know_a_parameter_by_its_id_with_the_second_group_inverted():
    saved = Parameter(name="p", type=VariableType.INT32, value=1, id="{01234567-0FA5-4000-8000-000000000001}")
    assert saved.variable_id == "{01234567-F05A-4000-8000-000000000001}"
