import json
import tomllib

import pytest
from typer.testing import CliRunner

from ssisdb.cli.app import app
from tests.support.packages import (
    assign,
    executable,
    expression,
    file_system,
    ispac,
    oledb,
    package,
    parameter,
    project_folder,
    sql,
    variable,
)


def check(*arguments):
    result = CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, result.stdout


def verdicts(*arguments):
    lines = map(json.loads, check(*arguments, "--json")[1].splitlines())
    return {line["package"].rpartition("/")[2]: line for line in lines}


def packages():
    return {
        "Good.dtsx": package(variable("v", 0), assign("t", "@v = @[$Project::p]")),
        "Wmi.dtsx": package(executable("Disks", "Microsoft.WmiDataReaderTask", DelayValidation=True)),
        "Typo.dtsx": package(variable("v", 0), assign("t", '@v = 1 + "a"', DelayValidation=True)),
        "Broken.dtsx": "<DTS:Executable",
    }


@pytest.mark.parametrize("form", ["folder", "dtproj", "ispac"])
def test_each_package_gets_its_own_verdict(tmp_path, form):
    dtproj = project_folder(tmp_path / "src", "P", packages(), parameter("p", 1))
    (tmp_path / "src" / "bin").mkdir()
    (built := tmp_path / "src" / "bin" / "P.ispac").write_bytes(ispac("P", packages(), parameter("p", 1)))
    target = {"folder": tmp_path, "dtproj": dtproj, "ispac": built}[form]
    found = verdicts(target)
    assert {name for name, verdict in found.items() if verdict["runnable"]} == {"Good.dtsx"}
    [problem] = found["Wmi.dtsx"]["problems"]
    assert (problem["path"], problem["feature"]) == (r"\Package\Disks", "WMI Data Reader Task")
    assert "line 1" in found["Broken.dtsx"]["problems"][0]["message"]
    code, text = check(target)
    assert code == 1
    assert "1 of 4 packages can run." in text


def test_what_is_to_be_mapped_is_printed_as_toml_that_settles_it(tmp_path, monkeypatch):
    parts = [
        oledb("db", r"Data Source=OLD\SQL;Integrated Security=SSPI"),
        sql("q", "db", "SELECT 1"),
        variable("f", r"C:\Data\a.csv"),
        file_system("d", "DeleteFile", "User::f"),
    ]
    (tmp_path / "Load.dtsx").write_text(package(parts))
    code, text = check(tmp_path)
    suggested = text.partition("ssisdb.toml:")[2]
    assert code == 0
    assert {table: list(keys) for table, keys in tomllib.loads(suggested).items()} == {
        "servers": [r"OLD\SQL"],
        "paths": [r"C:\Data"],
    }
    (tmp_path / "ssisdb.toml").write_text(suggested)
    monkeypatch.chdir(tmp_path)
    assert verdicts(tmp_path)["Load.dtsx"]["settings"] == []


def test_a_package_without_its_project_needs_the_projects_files(tmp_path):
    alone = package(sql("q", "project connection", "SELECT 1", expression("TimeOut", "@[$Project::p]")))
    (tmp_path / "Load.dtsx").write_text(alone)
    assert {need["name"] for need in verdicts(tmp_path)["Load.dtsx"]["settings"]} == {"Project.params", "*.conmgr"}
    (tmp_path / "P.ispac").write_bytes(ispac("P", {"Inside.dtsx": alone}))
    assert not verdicts(tmp_path / "P.ispac")["Inside.dtsx"]["runnable"]


def test_the_twins_that_macos_writes_are_no_packages(tmp_path):
    (tmp_path / "Load.dtsx").write_text(package())
    (tmp_path / "._Load.dtsx").write_bytes(b"\0\5\x16\7")
    assert list(verdicts(tmp_path)) == ["Load.dtsx"]


def test_a_packages_text_does_not_steer_the_terminal(tmp_path):
    (tmp_path / "Load.dtsx").write_text(package(executable("a\x9b2J", "Microsoft.WmiDataReaderTask")), "utf-8")
    assert "\\Package\\a\ufffd2J: WMI" in check(tmp_path)[1]
