import json
from datetime import datetime

import pytest

from tests.support.packages import assign, chain, for_loop, package, parameter, sequence, variable
from tests.support.running import run


def restartable(*steps, usage=1, **attributes):
    values = [variable("n", 0), variable("i", 0), variable("at", datetime(2000, 1, 1)), variable("x", 0.0)]
    options = {"SaveCheckpoints": True, "CheckpointUsage": usage, "CheckpointFileName": r"C:\Run\load.chk"}
    return package(values, parameter("divisor", 0), chain(steps), **options, **attributes)


def divide():
    return assign("divide", "@n = @n / @[$Package::divisor]", FailPackageOnFailure=True)


@pytest.fixture
def attempt(tmp_path):
    return lambda xml, divisor: run(xml, paths={r"C:\Run": tmp_path}, parameters={"divisor": divisor})


def test_a_restart_skips_finished_work_and_restores_variables(attempt, tmp_path):
    first = [assign("add", "@n = @n + 10"), assign("stamp", "@at = GETDATE()"), assign("third", "@x = (DT_R8)1 / 3")]
    xml = restartable(sequence("s", chain(first, divide())))
    failed = attempt(xml, 0)
    assert not failed.succeeded
    again = attempt(xml, 2)
    assert list(again.results) == ["divide", "s", "Package"]
    assert [again.variables[name] for name in ("n", "at", "x")] == [5, failed.variables["at"], 1 / 3]
    assert not list(tmp_path.iterdir())


def test_a_loop_restarts_from_its_first_iteration(attempt):
    body = chain(assign("add", "@n = @n + 1"), assign("divide", "@x = 1 / (@i - 2 + @[$Package::divisor])"))
    xml = restartable(assign("start", "@n = 100"), for_loop("L", "@i = 0", "@i < 3", "@i = @i + 1", body))
    assert not attempt(xml, 0).succeeded
    assert attempt(xml, 9).variables["n"] == 103


def test_the_first_format_still_opens(attempt, tmp_path):
    package_id = "{11111111-1111-1111-1111-111111111111}"
    variables = {r"\Package.Variables[User::n]": "40"}
    saved = {"format": 1, "package": package_id, "finished": [r"\Package\add"], "variables": variables}
    (tmp_path / "load.chk").write_text(json.dumps(saved))
    assert attempt(restartable(assign("add", "@n = 1"), divide(), DTSID=package_id), 4).variables["n"] == 10


def test_another_packages_file_a_foreign_file_and_a_missing_one_are_refused(attempt, tmp_path):
    assert "no checkpoint file" in attempt(restartable(divide(), usage=2), 1).errors[0]
    attempt(restartable(assign("add", "@n = 1"), divide(), name="Other"), 0)
    assert "another package" in attempt(restartable(divide()), 1).errors[0]
    (tmp_path / "load.chk").write_text("<DTS:Checkpoint/>")
    assert "those of SSIS" in attempt(restartable(divide()), 1).errors[0]
