"""No container engine is needed: these hold the files of docker/ to the commands and views that they use."""

import re
import shlex
from string import Template

import pytest
import yaml

from ssisdb.settings import Settings, load_settings
from tests.support.checkout import ROOT
from tests.support.commands import parse_command

COMPOSE = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())
DEPLOYMENT, _, SCALER = yaml.safe_load_all((ROOT / "docker/kubernetes.yaml").read_text())
UNIT = dict(re.findall(r"^(\w+)=(.*)", (ROOT / "docker/ssisdb-agent.service").read_text(), re.MULTILINE))


def test_their_commands_exist_and_they_wait_for_a_stopping_agent():
    [container] = DEPLOYMENT["spec"]["template"]["spec"]["containers"]
    commands = [shlex.split(COMPOSE["services"][name]["command"]) for name in ("install", "agent", "dashboard")]
    for words in (*commands, container["args"], UNIT["ExecStart"].split()[1:]):
        parse_command(words)

    waits = UNIT["TimeoutStopSec"], COMPOSE["services"]["agent"]["stop_grace_period"].removesuffix("s")
    assert min(map(int, waits)) > Settings().grace_seconds


def test_compose_gives_the_agents_valid_settings_and_publishes_only_on_loopback(tmp_path):
    file = tmp_path / "ssisdb.toml"
    file.write_text(Template(COMPOSE["configs"]["settings"]["content"]).substitute(SA_PASSWORD="Pass1234"))

    assert "Password=Pass1234" in load_settings(file).servers["localhost\\*"]
    ports = [port for service in COMPOSE["services"].values() for port in service.get("ports", ())]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}


@pytest.mark.slow
def test_the_scalers_query_counts_what_waits_and_what_runs_for_a_log_reader(site):
    query = SCALER["spec"]["triggers"][0]["metadata"]["query"]
    site.execute("CREATE USER scaler WITHOUT LOGIN; ALTER ROLE ssis_logreader ADD MEMBER scaler")
    site.agent(1)
    site.start_gated()
    waiting = site.start("Quick")

    assert site.value(f"EXECUTE AS USER = 'scaler'; {query}; REVERT") == 2
    site.open_gate()
    site.outcome(waiting)
    assert site.value(query) == 0
