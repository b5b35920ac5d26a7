import pytest

from ssisdb.dtsx.model import ConfigurationKind as Kind
from tests.support.packages import assign, configuration, execute_package, ispac, oledb, package, variable
from tests.support.running import run

V = r"\Package.Variables[User::v].Properties[Value]"


def config_file(values):
    entries = "".join(
        f'<Configuration Path="{path}"><ConfiguredValue>{value}</ConfiguredValue></Configuration>'
        for path, value in values.items()
    )
    return f"<DTSConfiguration>\r\n<DTSConfigurationHeading/>{entries}</DTSConfiguration>"


def configured(*parts, **attributes):
    return package(variable("v", "saved"), *parts, EnableConfig=True, **attributes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_xml_file_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "a.dtsConfig").write_text(config_file({V: "Zürich"}), encoding=encoding)
    ran = run(configured(configuration("c", Kind.XML_FILE, r"C:\Cfg\A.dtsconfig")), paths={r"C:\Cfg": tmp_path})
    assert ran.variables["v"] == "Zürich"


def test_later_configurations_win_and_beat_an_override(tmp_path, monkeypatch):
    (tmp_path / "a").write_text(config_file({V: "file"}))
    monkeypatch.setenv("WHERE", str(tmp_path / "a"))
    monkeypatch.setenv("VALUE", "environment")
    indirect, direct = configuration("a", Kind.INDIRECT_XML_FILE, "Where"), configuration("b", 2, "VALUE", V)
    assert run(configured(indirect, direct)).variables["v"] == "environment"
    indirect, direct = configuration("a", Kind.INDIRECT_XML_FILE, "Where"), configuration("b", 2, "VALUE", V)
    assert run(configured(direct, indirect), overrides={V: "set"}).variables["v"] == "file"


def test_a_file_can_give_a_variable_its_expression(tmp_path):
    path = r"\Package.Variables[User::v].Properties[{}]"
    values = {
        path.format("EvaluateAsExpression"): "-1",
        path.format("Expression"): 'UPPER("a")',
        path.format("Name"): "v",
    }
    (tmp_path / "a").write_text(config_file(values))
    ran = run(configured(configuration("c", Kind.XML_FILE, str(tmp_path / "a"))))
    assert (ran.variables["v"], ran.warnings) == ("A", [])


def test_a_missing_source_warns_and_keeps_the_saved_value():
    ran = run(configured(configuration("c", Kind.ENVIRONMENT_VARIABLE, "NO_SUCH_NAME", V)))
    assert ran.succeeded
    assert "NO_SUCH_NAME" in ran.warnings[0]
    assert (ran.variables["v"], ran.variables["System::FailedConfigurations"]) == ("saved", "c;")


def test_an_unmapped_file_and_the_registry_are_errors():
    assert "--map-path" in run(configured(configuration("c", Kind.XML_FILE, r"C:\Cfg\a.dtsConfig"))).errors[0]
    assert "registry" in run(configured(configuration("c", Kind.REGISTRY, "Key", V))).errors[0]


def test_a_child_reads_its_parents_variable():
    child = configured(configuration("c", Kind.PARENT_VARIABLE, "User::given", V), assign("t", "@seen = @v"), name="C")
    parent = package(variable("given", 7), variable("seen", ""), execute_package("Run", "C.dtsx"))
    assert run("P.dtsx", project=ispac("X", {"P.dtsx": parent, "C.dtsx": child})).variables["seen"] == "7"


def test_a_table(database):
    database.execute(
        "CREATE TABLE [SSIS Configurations] "
        "(ConfigurationFilter nvarchar(9), PackagePath nvarchar(99), ConfiguredValue nvarchar(9))"
    )
    database.execute(f"INSERT [SSIS Configurations] VALUES ('o''ne', '{V}', 'first'), ('two', '{V}', 'second')")
    table = configuration("c", Kind.SQL_SERVER, '"db";"[dbo].[SSIS Configurations]";"o\'ne";')
    assert run(configured(oledb("db", database.connection_string), table)).variables["v"] == "first"
