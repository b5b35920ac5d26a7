"""The whole path as a user drives it: `ssisdb serve`, the other commands, and the batch that SSMS scripts."""

import shutil
import signal
import stat
import subprocess

import pytds
import pytest

from ssisdb.catalog.client import Catalog
from ssisdb.cli.demo import EXAMPLE, START
from tests.support import commands
from tests.support.packages import assign, executable, execute_process, ispac, package, parameter, variable
from tests.support.serving import Served


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    files = shutil.copytree(EXAMPLE / "files", home / "files")
    with Served(home, "--workers", 1, "--no-dashboard", "--map-path", f"C:\\ExpeditionDenali={files}") as running:
        assert "Deployed EDW/ExpeditionDenali" in running.ssisdb("deploy", EXAMPLE, "--folder", "EDW")
        running.ssisdb("sql", "-i", EXAMPLE / "setup.sql")
        running.ssisdb("sql", "-i", EXAMPLE / "environment.sql")
        yield running


@pytest.fixture
def client(served):
    with Catalog(served.address()) as catalog:
        yield catalog


def by_pytds(served, database):
    with pytds.connect("127.0.0.1", database, "sa", served.password, port=served.port, autocommit=True) as connection:
        cursor = connection.cursor()
        cursor.execute(START)
        (execution_id,) = cursor.fetchone()
        while cursor.nextset():
            pass
        return execution_id


def by_pyodbc(served, database):
    pyodbc = pytest.importorskip("pyodbc", exc_type=ImportError)
    if "FreeTDS" not in pyodbc.drivers():
        pytest.skip("the FreeTDS ODBC driver is absent")
    address = f"Driver=FreeTDS;Server=127.0.0.1;Port={served.port};Database={database};UID=sa;PWD={served.password}"
    connection = pyodbc.connect(address, autocommit=True)
    cursor = connection.execute(START)
    execution_id = cursor.fetchval()
    while cursor.nextset():
        pass
    connection.close()
    return execution_id


def by_command(served, database):
    printed = served.ssisdb("sql", "-d", database, "-Q", f"{START}\nGO")
    return int(next(word for word in printed.split() if word.isdecimal()))


def by_script(served, database):
    (served.home / "start.sql").write_text(f"USE SSISDB\r\nGO\r\n{START}\r\nGO\r\n", encoding="utf-16")
    printed = served.ssisdb("sql", "-d", database, "-i", "start.sql")
    return int(next(word for word in printed.split() if word.isdecimal()))


@pytest.mark.parametrize(
    ("send", "database"),
    [
        (by_pytds, "master"),
        (by_pytds, "SSISDB"),
        (by_pyodbc, "ExpeditionDenali"),
        (by_command, "tempdb"),
        (by_script, "master"),
    ],
)
def test_the_batch_runs_the_package(served, client, send, database):
    client.rows("DELETE ExpeditionDenali.dbo.ScaledSalary; SELECT 1")
    execution_id = send(served, database)
    assert client.wait(execution_id).status == 7
    assert client.rows("SELECT COUNT(*) FROM ExpeditionDenali.dbo.ScaledSalary") == [(3,)]
    assert {statistic.execution_result for statistic in client.statistics(execution_id)} == {0}
    assert client.messages(execution_id)[-1].event_name == "OnPostExecute"


def test_run_shows_a_success_and_a_failure(served):
    assert "rows written" in served.ssisdb("run", "EDW/ExpeditionDenali/5-Load.dtsx", "--environment", "Production")
    failure = served.ssisdb("run", "EDW/ExpeditionDenali/6-Failure.dtsx", "--environment", "Production", code=1)
    assert "PRIMARY KEY" in failure
    assert "failed in" in failure


def test_a_file_runs_directly_with_its_project_on_the_local_server(served):
    assert "succeeded" in served.ssisdb("run", EXAMPLE / "2-OtherFeature.dtsx", "--param", "Season=2024")


def test_parameters_and_overrides_reach_the_catalog_run(served, client):
    divide = package(parameter("d", 0), variable("v", 0), assign("t", "@v = 1 / @[$Package::d] / @v"))
    client.deploy(ispac("Values", {"D.dtsx": divide}), "T")
    served.ssisdb("run", "T/Values/D.dtsx", "--param", "d=1", code=1)
    served.ssisdb("run", "T/Values/D.dtsx", "--param", "d=1", "--set", r"\Package.Variables[User::v].Value=1")


@pytest.mark.parametrize("through_catalog", [True, False])
def test_ctrl_c_stops_a_run(served, client, through_catalog):
    waiting = package(variable("v", 0), assign("First", "@v = 1"), execute_process("Wait", "sleep", "600"))
    (served.home / "Wait.dtsx").write_text(waiting)
    client.deploy(served.home / "Wait.dtsx", "T")
    command = commands.command("run", "T/Wait/Wait.dtsx" if through_catalog else "Wait.dtsx")
    with subprocess.Popen(command, cwd=served.home, env=served.environment, stdout=subprocess.PIPE, text=True) as run:
        assert "First" in run.stdout.readline()
        run.send_signal(signal.SIGINT)
        assert "was canceled" in run.stdout.read()
    assert run.returncode == 1


def test_mistakes_get_clear_errors(served):
    assert "package" in served.ssisdb("run", "EDW/ExpeditionDenali/Nope.dtsx", code=1)
    assert "no file" in served.ssisdb("run", "Nope.dtsx", code=2)
    (served.home / "broken.ispac").write_bytes(b"PK not really")
    assert "not an .ispac" in served.ssisdb("deploy", "broken.ispac", "--folder", "EDW", code=1)
    assert "zip" in served.ssisdb("sql", "-Q", "EXEC catalog.deploy_project N'EDW', N'Broken', 0x504B00", code=1)
    (served.home / "Wmi.dtsx").write_text(package(executable("Disks", "Microsoft.WmiDataReaderTask")))
    assert "WMI Data Reader Task" in served.ssisdb("deploy", "Wmi.dtsx", "--folder", "T")
    assert "WMI Data Reader Task is not supported" in served.ssisdb("run", "T/Wmi/Wmi.dtsx", code=1)
    assert "in use" in served.ssisdb("serve", "--port", served.port, "--data", "other", code=1)


def test_a_generated_password_is_private_and_data_outlasts_a_restart(tmp_path):
    with Served(tmp_path, "--no-agent", "--no-dashboard", password=None) as first:
        first.ssisdb("sql", "-Q", "EXEC catalog.create_folder N'Kept'")
        first.ssisdb("install")
    assert first.process.returncode == 0
    assert stat.S_IMODE((tmp_path / "data" / "sa.password").stat().st_mode) == 0o600
    assert "ssisdb serve" in first.ssisdb("sql", "-Q", "SELECT 1", code=1)
    with Served(tmp_path, "--no-agent", "--no-dashboard", password=None) as second:
        assert "Kept" in second.ssisdb("sql", "-Q", "SELECT name FROM catalog.folders")


def test_the_demo(tmp_path):
    done = commands.run_command(tmp_path, None, "demo")
    for shown in ("2-OtherFeature.dtsx 7", "OnPostExecute", "6-Failure.dtsx 4", "PRIMARY KEY", "ssisdb serve"):
        assert shown in " ".join(done.stdout.split())


@pytest.mark.slow
def test_two_packages_that_others_wrote(shared, tmp_path):
    source = shared / "corpus" / "BartekR__ssisUnitLearning"
    files = shutil.copytree(source / "Assets" / "Files", tmp_path / "files")
    saved = r"C:\Users\Administrator\source\repos\ssisUnitLearning\Assets\Files"
    with (
        Served(tmp_path, "--workers", 1, "--map-path", f"{saved}={files}") as served,
        Catalog(served.address()) as client,
    ):
        tables = "CREATE SCHEMA stg\nGO\nCREATE TABLE stg.FileValues (Name varchar(50), Value int)"
        served.ssisdb("sql", "-Q", f"CREATE DATABASE ssisUnitLearningDB\nGO\nUSE ssisUnitLearningDB\nGO\n{tables}")
        served.ssisdb("deploy", source / "Assets" / "ispac" / "ssisUnitLearning.ispac", "--folder", "Real")

        watch = {r"\Package.Variables[User::v].Properties[RaiseChangedEvent]": "True"}
        loops = client.run("Real/ssisUnitLearning/60_Loops.dtsx", overrides=watch, logging_level=3)
        changes = [m.message for m in client.messages(loops.execution_id) if m.event_name == "OnVariableValueChanged"]
        assert changes[-1].endswith("User::v = 42")

        client.run("Real/ssisUnitLearning/70_IntegrationTest.dtsx")
        rows = client.rows("SELECT Name, Value FROM ssisUnitLearningDB.stg.FileValues ORDER BY Name")
        assert rows == [(f"Name{n}", value) for n, value in enumerate([34, 54, 74, 94, 114], 1)]
