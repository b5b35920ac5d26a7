"""What scripts do on a machine that has no Mono."""

import pytest

from ssisdb.dtsx.load import parse_package
from ssisdb.runtime.check import check_package
from tests.support.packages import assign, chain, package, task, variable
from tests.support.running import run
from tests.support.scripts import c_sharp


@pytest.fixture(autouse=True)
def no_programs(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


def test_check_and_validation_name_the_command_that_provides_mono():
    text = package(variable("n", 0), chain(assign("First", "@n = 1"), c_sharp("Script", "")))
    verdict = check_package(parse_package(text.encode(), "A.dtsx"))
    assert verdict.runnable and "ssisdb setup-scripts" in verdict.needs[0].message
    ran = run(text)
    assert "ssisdb setup-scripts" in ran.errors[0] and ran.variables["n"] == 0


def test_a_script_task_that_was_never_edited_succeeds():
    placeholder = task("Anchor", "Microsoft.ScriptTask", "ScriptProject", Name="ST_1", Language="CSharp")
    ran = run(package(variable("n", 0), chain(placeholder, assign("After", "@n = 1"))))
    assert (ran.errors, ran.variables["n"]) == ([], 1)
