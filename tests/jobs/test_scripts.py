"""Jobs as SSMS scripts them: run as they are, imported, and converted."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ssisdb.cli.app import app
from ssisdb.errors import SsisError
from ssisdb.jobs.converting import convert
from ssisdb.jobs.importing import for_catalog, import_jobs
from tests.support.catalog import unique
from tests.support.jobs import ssis, tsql
from tests.support.serving import Served

NIGHTLY = Path(__file__).with_name("nightly.sql")


@pytest.fixture
def scripted(msdb, etl, reference_id):
    """The name and script of a job whose package is in this catalog."""
    msdb.made.append(name := unique("Nightly"))
    script = NIGHTLY.read_text().replace("Nightly load", name).replace(r"Fin\Nightly ETL", rf"{etl.folder}\Bound")
    return name, script.replace("/ENVREFERENCE 7", f"/ENVREFERENCE {reference_id}")


@pytest.fixture
def ssisdb(catalog):
    def run(*arguments, code=0):
        done = CliRunner().invoke(app, ["jobs", "--server", catalog.connection_string, *map(str, arguments)])
        assert done.exit_code == code, done.output or done.exception
        return done

    return run


def assert_ran_as_scripted(values):
    assert (values["Days"], values["Region"], values["Target"]) == (3, "O'Hare; north", "prod")
    assert (values["CALLER_INFO"], values[r"\Package.Variables[User::Entity]"]) == ("SQLAGENT", "1100")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_an_imported_job_is_listed_and_runs(ssisdb, scripted, given, tmp_path, encoding):
    name, script = scripted
    (tmp_path / "job.sql").write_text(script, encoding, newline="\r\n")

    assert ssisdb("import", tmp_path / "job.sql").stdout == f"Imported {name}.\n"
    assert "second batch" in ssisdb("start", name, "--wait").stdout

    [line] = [line for line in ssisdb().stdout.splitlines() if line.startswith(name)]
    assert " succeeded " in line and " 2100-01-01 02:30:00" in line
    assert line.endswith("Every week on Monday, Tuesday, Wednesday, Thursday, Friday at 02:30:00")
    rows = [json.loads(line) for line in ssisdb("history", name, "--json").stdout.splitlines()]
    assert [(row["step_id"], row["outcome"]) for row in rows] == [(1, "succeeded"), (2, "succeeded"), (0, "succeeded")]
    assert_ran_as_scripted(given(rows[1]["execution_id"]))


def test_the_command_stops_a_job_and_exits_with_1_for_a_failed_one(ssisdb, msdb, etl):
    endless, failing = msdb.job(ssis(f"{etl.path}/Endless.dtsx")), msdb.job(tsql("RAISERROR ('no \x1b[2J', 16, 1)"))

    ssisdb("start", endless)
    ssisdb("stop", endless)

    assert msdb.ended(endless)[-1] == "job canceled"
    assert "no \ufffd[2J" in ssisdb("start", failing, "--wait", code=1).stdout


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("N'TSQL'", "N'PowerShell'", "line 3.*POWERSHELL is not supported"),
        ("/REPORTING E", "/DumpOnError", "step Load: /DumpOnError is not supported"),
        ("COMMIT TRANSACTION", "", "leaves one open"),
        ("EndSave:", "EndSave: EXEC msdb.dbo.sp_add_alert N'x'", r"Line \d+: msdb.dbo.sp_add_alert is not supported"),
    ],
)
def test_an_import_that_fails_adds_none_of_its_jobs(msdb, scripted, old, new, cause):
    name, script = scripted
    good = script.replace(name, f"{name} good")

    with pytest.raises(SsisError, match=cause):
        import_jobs(
            msdb.connection,
            f"{script.replace(old, new)}\n{good}" if "line 3" in cause else good + script.replace(old, new),
        )

    assert [job for job in msdb.client.list() if job.name.startswith(name)] == []


def test_only_names_are_redirected():
    script = """use msdb; EXEC [msdb].[dbo].[SP_START_JOB] N'msdb.dbo.sysjobs' -- msdb.dbo.sysjobs
    EXEC dbo.sp_stop_job @sysjobs /* it's /* sp_add_job */ */ SELECT j.name FROM msdb..sysjobs j, Sales.dbo.sysjobs"""

    assert for_catalog(script).splitlines() == [
        "SET NOCOUNT ON; EXEC ssis_jobs.sp_start_job N'msdb.dbo.sysjobs' -- msdb.dbo.sysjobs",
        "    EXEC ssis_jobs.sp_stop_job @sysjobs /* it's /* sp_add_job */ */ SELECT j.name FROM ssis_jobs.sysjobs j, "
        "Sales.dbo.sysjobs",
    ]


def test_a_converted_job_runs_its_package_from_t_sql(ssisdb, msdb, catalog, scripted, given, tmp_path):
    name, script = scripted
    (tmp_path / "job.sql").write_text(script)

    converted = ssisdb("convert", tmp_path / "job.sql", "--database", catalog.database).stdout
    import_jobs(msdb.connection, converted)

    assert converted.startswith(script[: script.index("N'SSIS'")]) and converted.endswith(
        script[script.index("REPORTING E'") + 12 :]
    )
    assert msdb.of_job(name, "subsystem", "sysjobsteps") == [("TSQL",), ("TSQL",)]
    assert msdb.run(name) == ["Announce succeeded", "Load succeeded", "job succeeded"]
    assert_ran_as_scripted(given(catalog.client.executions(project="Bound", limit=1)[0].execution_id))


def test_converting_takes_arguments_by_position_and_warns_of_a_proxy():
    call = (
        r"EXEC sp_add_jobstep NULL, 'J', 1, 'S', 'ssis', '/ISSERVER \DB\F\P\X.dtsx', @flags = 34, @proxy_name = N'ETL'"
    )

    converted = convert(call)

    assert "'S', N'TSQL', N'EXEC [DB].catalog.run_package" in converted.script
    assert converted.script.endswith("@flags = 6, @proxy_name = NULL")
    assert "step S: a T-SQL step has no proxy" in converted.warnings[0]


@pytest.mark.parametrize(
    ("command", "cause"), [("@text", "written out as strings"), ("'/FILE x.dtsx'", "without /ISServer")]
)
def test_a_step_that_cannot_be_converted_is_named(command, cause):
    with pytest.raises(SsisError, match=f"Line 2, step Load: .*{cause}"):
        convert(f"GO\nEXEC msdb.dbo.sp_add_jobstep @step_name = 'Load', @subsystem = 'SSIS', @command = {command}")


@pytest.mark.slow
def test_on_the_local_server_the_script_runs_unchanged_against_msdb(tmp_path):
    with Served(tmp_path, "--no-dashboard", "--workers", 1) as served:
        served.ssisdb("sql", "-i", NIGHTLY)
    with Served(tmp_path, "--no-dashboard", "--workers", 1) as served:
        assert r"no package 'Fin\Nightly ETL\Load.dtsx'" in served.ssisdb(
            "jobs", "start", "Nightly load", "--wait", code=1
        )
        query = "SELECT h.step_name FROM msdb.dbo.sysjobhistory h WHERE msdb.dbo.agent_datetime(run_date, run_time) > 0"
        assert "Announce" in served.ssisdb("sql", "-d", "master", "-Q", query)
