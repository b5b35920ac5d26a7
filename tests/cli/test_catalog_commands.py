"""`ssisdb install`, `deploy` and `sql`, as processes."""

import stat
from functools import partial

import pytest

from ssisdb.catalog.install import is_current
from tests.support.catalog import unique
from tests.support.commands import run_command
from tests.support.packages import executable, package, project_folder


@pytest.fixture
def cli(tmp_path):
    return partial(run_command, tmp_path)


def test_install_creates_the_database_and_keeps_the_keys_password_out_of_its_output(cli, server, tmp_path):
    address = server.connection_string(unique("Installed"))
    result = cli(address, "install")

    assert is_current(address)
    [file] = (tmp_path / "keys").iterdir()
    assert str(file) in result.stdout and file.read_text().strip() not in result.stdout
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.slow
def test_the_printed_script_installs_through_sql(cli, database, tmp_path):
    (tmp_path / "install.sql").write_text(cli("", "install", "--script").stdout, encoding="utf-8")
    result = cli(database.connection_string, "sql", "-i", tmp_path / "install.sql")

    assert "master_key_password" in result.stdout and is_current(database.connection_string), result.stderr


def test_deploy_warns_of_what_cannot_run_and_one_package_joins_the_others(cli, catalog, agent, tmp_path):
    folder, packages = (
        unique("Folder"),
        {"Load.dtsx": package(), "Wmi.dtsx": package(executable("Read", "Microsoft.WmiDataReaderTask"))},
    )
    result = cli(
        catalog.connection_string, "deploy", project_folder(tmp_path / "Sales", "Sales", packages), "--folder", folder
    )
    assert result.stdout == f"Deployed {folder}/Sales: 2 packages.\n"
    assert result.stderr.startswith("warning: Wmi.dtsx cannot run.")

    (tmp_path / "New.dtsx").write_text(package(), encoding="utf-8")
    cli(catalog.connection_string, "deploy", tmp_path / "New.dtsx", "--folder", folder, "--project", "Sales")
    assert catalog.client.packages(folder, "Sales") == ["Load.dtsx", "Wmi.dtsx", "New.dtsx"]


def test_deploy_says_to_install_first(cli, database, tmp_path):
    (tmp_path / "Load.dtsx").write_text(package(), encoding="utf-8")
    result = cli(database.connection_string, "deploy", tmp_path / "Load.dtsx", "--folder", "F", code=1)

    assert "ssisdb install" in result.stderr


def test_sql_prints_results_counts_and_messages(cli, database):
    query = """PRINT 'hi' SELECT N'é' AS text, 'ß' AS narrow, 1.50 AS n, NULL AS nothing, 0x0A AS b,
        CAST('20240131' AS datetime) AS day"""
    result = cli(database.connection_string, "sql", "-Q", query)

    assert result.stdout.splitlines() == [
        "hi",
        "text narrow n    nothing b    day",
        "---- ------ ---- ------- ---- -----------------------",
        "é    ß      1.50 NULL    0x0A 2024-01-31 00:00:00.000",
        "",
        "(1 row affected)",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_sql_runs_the_batches_of_a_file_up_to_the_first_error(cli, server, database, tmp_path, encoding):
    lines = [
        "CREATE TABLE t (n nvarchar(1))",
        "GO",
        "INSERT t VALUES (N'é')",
        "go 2",
        "SET NOCOUNT ON",
        "RAISERROR ('no', 16, 1)",
    ]
    (tmp_path / "load.sql").write_bytes("\r\n".join([*lines, "GO", "DELETE t"]).encode(encoding))
    result = cli(server.connection_string(), "sql", "-d", database.name, "-i", tmp_path / "load.sql", code=1)

    assert result.stderr == "Msg 50000, Level 16, State 1, Line 6\nno\n"
    assert database.rows("SELECT n FROM t") == [("é",), ("é",)]


def test_sql_needs_exactly_one_source(cli, server):
    assert "-Q" in cli(server.connection_string(), "sql", code=2).stderr
