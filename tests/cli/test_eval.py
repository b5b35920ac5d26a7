import json
import subprocess
import sys

import pytest


def ssisdb_eval(*arguments):
    command = [sys.executable, "-m", "ssisdb", "eval", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["@price * 2", "--var", "price=DT_NUMERIC:1.25"], {"value": "2.50", "type": "DT_NUMERIC"}),
        (
            ['DATEADD("d", 1, @[$Project::day])', "--var", "$Project::day=DT_DATE:2020-02-28T06:00:00"],
            {"value": "2020-02-29T06:00:00", "type": "DT_DBTIMESTAMP"},
        ),
        (["-NULL(DT_I4)"], {"value": None, "type": "DT_I4"}),
    ],
)
def test_json(arguments, expected):
    assert json.loads(ssisdb_eval(*arguments, "--json").stdout) == expected


def test_plain_output_is_the_text_that_ssis_would_give():
    assert ssisdb_eval('(DT_DATE)"3.4.2020"', "--locale", "1031").stdout == "03.04.2020\n"


def test_output_is_utf_8_whatever_the_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert ssisdb_eval(r'"Zo\x00eb"').stdout == "Zoë\n"


def test_a_bad_expression_exits_1_and_a_bad_call_2():
    failed, miscalled = ssisdb_eval("1 / 0"), ssisdb_eval("@n", "--var", "n=DT_I4:x")
    assert (failed.returncode, miscalled.returncode) == (1, 2)
    assert "  1 / 0\n    ^" in failed.stderr
