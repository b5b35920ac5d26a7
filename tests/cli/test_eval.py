import json
from functools import partial

import pytest

from tests.support.commands import run_command


@pytest.fixture
def ssisdb_eval(tmp_path):
    return partial(run_command, tmp_path, None, "eval")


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
def test_json(ssisdb_eval, arguments, expected):
    assert json.loads(ssisdb_eval(*arguments, "--json").stdout) == expected


def test_plain_output_is_the_text_that_ssis_would_give(ssisdb_eval):
    assert ssisdb_eval('(DT_DATE)"3.4.2020"', "--locale", "1031").stdout == "03.04.2020\n"


def test_output_is_utf_8_whatever_the_locale(ssisdb_eval, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert ssisdb_eval(r'"Zo\x00eb"').stdout == "Zoë\n"


def test_a_bad_expression_exits_1_and_a_bad_call_2(ssisdb_eval):
    assert "  1 / 0\n    ^" in ssisdb_eval("1 / 0", code=1).stderr
    ssisdb_eval("@n", "--var", "n=DT_I4:x", code=2)
