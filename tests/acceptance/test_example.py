"""The example project, deployed to a catalog and run by an agent."""

import shutil
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from ssisdb.connections.batches import split_batches
from ssisdb.dtsx.load import build_ispac
from tests.support.catalog import Caller, InstalledCatalog, running_agent, unique
from tests.support.checkout import ROOT
from tests.support.scripts import needs_basic, needs_mono

EXAMPLE = ROOT / "examples" / "ExpeditionDenali"
SUCCEEDED, FAILED = 7, 4
HIGH_CAMPS = "SELECT COUNT(*) AS Camps FROM dbo.Camp WHERE Altitude >= 4000"


@dataclass
class Example:
    catalog: Caller
    data: Caller
    files: Path
    reference_id: int

    def run(self, package, status=SUCCEEDED, project="ExpeditionDenali"):
        names = {"folder_name": "EDW", "project_name": project, "package_name": package}
        reference = {"reference_id": self.reference_id} if project == "ExpeditionDenali" else {}
        execution = self.catalog.call("create_execution", "execution_id", **names, **reference)
        assert self.catalog.finish(execution) == status, self.catalog.client.errors(execution)
        return execution

    def journal(self, topic):
        return self.data.column("SELECT Entry FROM dbo.Journal WHERE Topic = @topic ORDER BY Id", topic=topic)


@pytest.fixture(scope="module")
def example(host, tmp_path_factory, request):
    home = tmp_path_factory.mktemp("example")
    files = shutil.copytree(EXAMPLE / "files", home / "files")
    # Another name for the database lets the tests share a server.
    name = host.database(unique("Denali"))
    data = Caller(host.connection_string(name))
    request.addfinalizer(data.close)
    for batch in split_batches((EXAMPLE / "setup.sql").read_text().replace("ExpeditionDenali", name)):
        data.execute(batch.text)
    mappings = "--map-server", f"localhost={data.connection_string}", "--map-path", f"C:\\ExpeditionDenali={files}"
    with InstalledCatalog(host) as catalog, running_agent(catalog.connection_string, home, "--workers", 1, *mappings):
        catalog.client.create_folder("EDW")
        catalog.client.deploy(build_ispac(EXAMPLE), "EDW")
        [batch] = split_batches((EXAMPLE / "environment.sql").read_text())
        yield Example(catalog, data, files, catalog.value(batch.text))


def test_execute_sql_binds_parameters_and_results(example):
    example.run("1-ExecuteSql.dtsx")
    assert example.journal("OLE DB") == ["Basin Camp lies at 4328 m and has 2 supplies"]
    assert example.journal("ADO.NET") == ["5243 m, 341.50 in fees, 22.1 km"]
    assert example.journal("ODBC") == ["Basin Camp"]
    assert example.journal("File") == ["First batch, season 2024", "Second batch, season 2024"]
    assert example.journal("Rowset") == ["Basin Camp", "High Camp"]
    assert example.journal("XML") == ['<ROOT><row Name="Base Camp"/></ROOT>']
    started = example.data.value("SELECT Started FROM dbo.Journal WHERE Topic = N'OLE DB'")
    assert abs(started - datetime.now()) < timedelta(days=1)


def test_execute_sql_takes_four_megabytes_from_a_file(example):
    file = example.files / "Journal.sql"
    original = file.read_text()
    file.write_text(f"-- {'x' * 76}\n" * 53_000 + original.replace("First", "Long"))
    try:
        example.run("1-ExecuteSql.dtsx")
    finally:
        file.write_text(original)
    assert example.journal("File") == ["Long batch, season 2024", "Second batch, season 2024"]


def scaled_salaries(example):
    return example.data.rows("SELECT Salary1, Salary2, Salary3 FROM dbo.ScaledSalary ORDER BY Id")


def test_an_ole_db_command_calls_a_procedure_for_each_row(example):
    example.run("2-OtherFeature.dtsx")
    assert scaled_salaries(example) == [(7000, 3750, 1600), (10000, 5500, 2400), (Decimal("15005"), 8000, 3400)]


def test_the_call_may_have_exec_and_the_season_is_the_design_value_without_the_environment(example, tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "project")
    file = folder / "2-OtherFeature.dtsx"
    assert ">dbo.ScaleSalary ?" in file.read_text()
    file.write_text(file.read_text().replace(">dbo.ScaleSalary ?", ">EXEC dbo.ScaleSalary ?"))
    example.catalog.client.deploy(build_ispac(file, "WithExec"), "EDW")
    example.run(file.name, project="WithExec")
    assert scaled_salaries(example) == [(9000, 5000, 2200)]


def test_foreach_ado_appends_each_parent_and_then_its_children(example):
    for _ in range(2):
        example.run("3-ForeachAdo.dtsx")
        assert (example.files / "Camps.txt").read_text().splitlines() == [
            "Camps and their supplies",
            *("Base Camp, 2195 m", "  Fuel: 40", "  Sleds: 12"),
            "Ski Hill, 2377 m",
            *("Basin Camp, 4328 m", "  Rope: 8", "  Fuel: 15"),
            *("High Camp, 5243 m", "  Oxygen: 6"),
        ]


def test_an_expression_variable_is_the_sql_of_a_task(example):
    example.run("4-ExpressionVariables.dtsx")
    assert example.journal("Expression") == [f"{HIGH_CAMPS}: 2"]


def test_a_flat_file_is_derived_looked_up_and_loaded(example):
    example.run("5-Load.dtsx")
    assert example.data.rows("SELECT Team, CampId, Arrived, Climbers, Rations FROM dbo.Ascent ORDER BY Arrived") == [
        ("Raven", 1, date(2024, 5, 12), 6, 18),
        ("Raven", 2, date(2024, 5, 14), 6, 18),
        ("Caribou", 1, date(2024, 5, 15), 4, 12),
        ("Caribou", 2, date(2024, 5, 17), 4, 12),
        ("Raven", 3, date(2024, 5, 19), 5, 15),
        ("Raven", 4, date(2024, 5, 24), 5, 15),
    ]


def test_a_failure_names_its_task_and_its_cause(example):
    [error] = example.catalog.client.errors(example.run("6-Failure.dtsx", FAILED))
    assert "Add Base Camp again" in error and "duplicate key" in error


@needs_basic
def test_a_visual_basic_script_builds_the_sql_and_shows_it(example):
    execution = example.run("7-VisualBasicScript.dtsx")
    assert any(message.endswith(HIGH_CAMPS) for message in map(str.strip, example.catalog.messages(execution)))
    assert example.journal("Script") == [f"{HIGH_CAMPS}: 2"]


@needs_mono
def test_a_script_source_turns_a_recordset_into_rows(example):
    example.run("8-ScriptSource.dtsx")
    assert example.journal("Script source") == ["1 Base Camp", "2 Ski Hill", "3 Basin Camp", "4 High Camp"]
