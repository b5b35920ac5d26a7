import os
import re
import signal
import subprocess

import pytest
from lxml import etree
from typer.testing import CliRunner

from ssisdb.cli.app import app
from tests.support.commands import command, environment
from tests.support.packages import (
    assign,
    chain,
    expression,
    file_connection,
    file_system,
    for_loop,
    ispac,
    package,
    parameter,
    variable,
)
from tests.support.packages.protection import encrypted

WAIT = "$ServerOption::SYNCHRONIZED(Boolean);True"


@pytest.fixture
def dtexec(tmp_path, monkeypatch):
    """In this process, which is much quicker than a new one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSISDB_HOME", str(tmp_path))
    monkeypatch.delenv("SSISDB_SERVER", raising=False)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def run(*arguments, code=0):
        done = CliRunner().invoke(app, ["dtexec", *map(str, arguments)])
        assert done.exit_code == code, done.output or done.exception
        return done.output

    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def maker(tmp_path):
    """A package that makes the folder that its connection names, then divides by a variable."""
    steps = chain(
        file_system("Make", "CreateDirectory", "out"), assign("Divide", "@n = 1 / @n", FailPackageOnFailure=True)
    )
    text = package(
        file_connection("out", str(tmp_path / "saved")), variable("n", 1), steps, name="Maker", VersionBuild=12
    )
    (tmp_path / "Maker.dtsx").write_text(text)
    return tmp_path / "Maker.dtsx"


def test_set_conn_and_a_configuration_file_reach_the_package(dtexec, maker, tmp_path):
    entry = r'<Configuration Path="\Package.Connections[out].Properties[ConnectionString]">'
    value = r"<ConfiguredValue>C:\Out\configured</ConfiguredValue></Configuration>"
    (tmp_path / "a.dtsConfig").write_text(f"<DTSConfiguration>{entry}{value}</DTSConfiguration>")

    assert "returned DTSER_SUCCESS (0)" in dtexec("/F", maker, "/Conn", f'out;"{tmp_path}/a b;c"')
    dtexec("-file", r"C:\Out\maker.DTSX", "/conf", "a.dtsConfig", "--map-path", rf"C:\Out={tmp_path}")
    failed = dtexec("/F", maker, "/Set", r"\Package.Variables[User::n].Value;0", "-M", "-1", code=1)

    assert {"a b;c", "configured", "saved"} <= set(os.listdir(tmp_path))
    assert re.search(
        r"Error: \d{4}-.*\n   Code: 0x\w{8}\n   Source: Divide\n   Description: .*zero.*\n(   .*\n)*End Error", failed
    )
    assert "returned DTSER_FAILURE (1)" in failed


def test_validating_runs_nothing(dtexec, maker, tmp_path):
    assert "validation returned DTSER_SUCCESS" in dtexec("/F", maker, "/Validate")
    assert not (tmp_path / "saved").exists()
    assert "--map-path" in dtexec("/F", maker, "/Va", "/Conn", r"out;D:\nowhere", code=1)


def test_reporting_chooses_the_events(dtexec, maker):
    failing = ["/F", maker, "/Set", r"\Package.Variables[n];0", "/Rep"]

    shown = {
        levels: set(re.findall(r"(?m)^End (\w+)", dtexec(*failing, levels, code=1)))
        for levels in ("N", "e", "V;OnError")
    }

    assert (shown["N"], shown["e"]) == (set(), {"Error"})
    assert {"PreExecute", "TaskFailed"} <= shown["V;OnError"] and "Error" not in shown["V;OnError"]


def test_a_checkpoint_lets_the_next_run_skip_what_was_done(dtexec, maker, tmp_path):
    options = ["/F", maker, "/CheckF", tmp_path / "run.chk", "/CheckP", "on"]
    assert "no checkpoint file" in dtexec(*options, code=1)
    dtexec(*options, "/Res", "ifPossible", "/Set", r"\Package\Divide.Properties[Expression];@n = 1 / 0", code=1)
    (tmp_path / "saved").rmdir()

    dtexec(*options)

    assert os.listdir(tmp_path) == ["Maker.dtsx"]


def test_a_project_takes_its_parameters_by_set_and_a_command_file_holds_options(dtexec, tmp_path):
    named = file_connection("out", "", expression("ConnectionString", "@[$Project::Folder] + @[$Package::Name]"))
    inner = package(named, parameter("Name", "design"), file_system("Make", "CreateDirectory", "out"))
    (tmp_path / "P.ispac").write_bytes(ispac("P", {"Make.dtsx": inner}, parameter("Folder", "")))
    lines = [
        "/Proj P.ispac /Pack make.dtsx",
        '/Rem "a remark"',
        r'/SET "\"\Package.Variables[$Package::Name]\"";"\"a b\""',
    ]
    (tmp_path / "run.txt").write_text("\r\n".join(lines), "utf-16")

    dtexec("/Com", "run.txt", "/Set", rf"\Package.Variables[$Project::Folder];{tmp_path}/")

    assert (tmp_path / "a b").is_dir()
    assert "It has Make.dtsx" in dtexec("/Proj", "P.ispac", "/Pack", "Other.dtsx", code=4)


def test_decrypt_opens_a_protected_package(dtexec, maker):
    maker.write_bytes(etree.tostring(encrypted(etree.fromstring(maker.read_bytes()), "aes256")))

    dtexec("/F", maker, "/De", "open")
    assert "hunter2" not in dtexec("/F", maker, "/De", "hunter2", code=5)


def test_exit_codes_tell_what_kept_a_package_from_running(dtexec, maker, tmp_path):
    (tmp_path / "Broken.dtsx").write_text("<no")
    (tmp_path / "loop.txt").write_text("/Com loop.txt")

    assert "There is no file" in dtexec("/F", "None.dtsx", code=4)
    assert "--map-path" in dtexec("/F", r"D:\Load.dtsx", code=4)
    assert "Broken.dtsx" in dtexec("/F", "Broken.dtsx", code=5)
    assert "VersionBuild of Maker.dtsx is 12, not 13" in dtexec("/F", maker, "/VerifyB", "1;0;13", code=5)
    assert "The ID" in dtexec("/F", maker, "/VerifyP", "{0}", code=5)
    assert "There is no option --force" in dtexec("/F", maker, "--force", code=6)
    assert "deep" in dtexec("/Com", "loop.txt", code=6)
    assert "Name one package" in dtexec(code=6)
    assert "/ISServer" in dtexec("/?")
    assert not (tmp_path / "saved").exists()
    dtexec("/F", maker, "/VerifyB", "1;0;12")


def test_the_catalog_gets_values_and_reports_a_failure_if_waited_for(
    dtexec, catalog, etl, reference_id, given, monkeypatch
):
    monkeypatch.setenv("SSISDB_SERVER", catalog.connection_string)
    load, bound = (rf"\SSISDB\{etl.folder}\{project}\Load.dtsx" for project in (etl.name, "Bound"))
    values = [
        "/Par",
        "Days(Int32);4",
        "/Par",
        '"$Project::Region";"a; b"',
        "/Set",
        r"$Sensitive::\Package.Variables[Entity];7",
    ]

    done = dtexec("/ISServer", bound, "/Server", ".", "/Env", reference_id, *values, "/Par", WAIT)
    failed = dtexec("/ISServer", load, "/Par", "Days;0", "/Par", WAIT, code=1)

    found = given(int(re.search(r"Execution ID: (\d+)", done)[1]))
    assert [found[name] for name in ("Days", "Region", "Target", r"\Package.Variables[Entity]")] == [
        4,
        "a; b",
        "prod",
        None,
    ]
    assert "Source: Divide" in failed and "Execution Status:4" in failed
    assert "is not waited for" in dtexec("/ISServer", load, "/Par", "Days;0")
    assert "None.dtsx" in dtexec("/ISServer", load.replace("Load", "None"), code=4)


def test_another_server_is_reached_only_through_its_mapping(dtexec, catalog, etl, monkeypatch):
    monkeypatch.setenv("SSISDB_SERVER", catalog.connection_string)
    words = ["/ISServer", rf"\SSISDB\{etl.folder}\{etl.name}\Load.dtsx", "/Server", "TEST-01", "/Par", WAIT]

    assert "--map-server 'test-01=" in dtexec(*words, code=6)
    monkeypatch.delenv("SSISDB_SERVER")
    dtexec(*words, "--map-server", f"test-01={catalog.connection_string}")


@pytest.mark.parametrize("place", ["file", "catalog"])
def test_ctrl_c_cancels_the_package_and_exits_with_3(catalog, etl, tmp_path, place):
    (tmp_path / "E.dtsx").write_text(
        package(variable("n", 0), for_loop("Loop", None, "true", None, assign("Spin", "@n = 1")))
    )
    in_catalog = ["/ISServer", rf"\SSISDB\{etl.folder}\{etl.name}\Endless.dtsx", "/Par", WAIT]
    words = command("dtexec", "/Rep", "V", *(["/F", tmp_path / "E.dtsx"] if place == "file" else in_catalog))
    variables = environment(tmp_path, catalog.connection_string)

    with subprocess.Popen(words, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert "DTSER_CANCELED (3)" in process.stdout.read()
    assert process.returncode == 3
