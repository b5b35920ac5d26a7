"""`ssisdb executions`, `logs` and `stop`, as processes."""

import json
import signal
import socket
import subprocess
from datetime import datetime

import pytest

from tests.support.commands import command, environment, run_command
from tests.support.packages import assign, for_loop, oledb, package, sql, variable
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def project(catalog, agent):
    server = oledb("Db", "Data Source=localhost;Integrated Security=SSPI")
    return catalog.deploy(
        {
            "Good.dtsx": package(variable("n", 0), assign("Count", "@n = 1")),
            "Bad.dtsx": package(
                server, sql("Throw", "Db", "DECLARE @m nvarchar(20) = NCHAR(27) + N'[2Jno'; THROW 50000, @m, 1")
            ),
            "Slow.dtsx": package(
                server, for_loop("Loop", None, "true", None, sql("Wait", "Db", "WAITFOR DELAY '00:05'"))
            ),
        }
    )


@pytest.fixture
def cli(catalog, tmp_path):
    return lambda *arguments, **options: run_command(tmp_path, catalog.connection_string, *arguments, **options)


@pytest.fixture(scope="module")
def runs(catalog, project):
    return [catalog.client.run(f"{project.path}/{name}.dtsx", check=False).execution_id for name in ("Good", "Bad")]


def test_executions_lists_the_newest_first_and_filters(cli, project, runs):
    _, bad, good = cli("executions", project.path).stdout.splitlines()
    assert bad.split()[:2] == [str(runs[1]), "failed"] and good.endswith(f"{project.path}/Good.dtsx")

    [line] = cli("executions", project.folder, "--status", "succeeded", "--json").stdout.splitlines()
    listed = json.loads(line)
    assert (listed["execution_id"], listed["status"], listed["status_name"]) == (runs[0], 7, "succeeded")
    assert datetime.fromisoformat(listed["end_time"]).tzinfo


def test_logs_prints_messages_that_cannot_steer_the_terminal(cli, runs):
    error, _warning = cli("logs", runs[1], "--problems").stdout.splitlines()
    assert "OnError" in error and "\ufffd[2Jno" in error

    events = [json.loads(line)["event_name"] for line in cli("logs", runs[0], "--json").stdout.splitlines()]
    assert events[-1] == "OnPostExecute"


def test_an_execution_that_does_not_exist_is_an_error(cli):
    assert "There is no execution 987654321" in cli("logs", 987654321, code=1).stderr


def test_following_ends_with_the_execution_and_ctrl_c_leaves_it_running(cli, catalog, project, tmp_path):
    slow = catalog.client.start(f"{project.path}/Slow.dtsx")
    options = {
        "env": environment(tmp_path, catalog.connection_string),
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
    }
    patient, impatient = (subprocess.Popen(command("logs", slow, "--follow"), **options) for _ in range(2))
    with patient, impatient:
        try:
            assert patient.stdout.readline() and impatient.stdout.readline()
            impatient.send_signal(signal.SIGINT)
            assert "Traceback" not in impatient.communicate()[1]
            eventually(lambda: catalog.status(slow) == 2)
        finally:
            stopped = cli("stop", slow)
        assert (
            stopped.stdout == patient.communicate()[1] == f"Execution {slow}: canceled.\n" and patient.returncode == 1
        )
    assert "nothing to stop" in cli("stop", slow, code=1).stderr


def test_a_connection_failure_names_its_cause(server, tmp_path):
    def failure(address):
        return run_command(tmp_path, address, "executions", code=1).stderr

    assert "Login failed" in failure(server.connection_string(password="wrong"))
    assert "certificate" in failure(server.connection_string().replace("TrustServerCertificate=yes", ""))
    assert "ssisdb serve" in failure(None)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "refused" in failure(f"Server=127.0.0.1,{closed.getsockname()[1]};User Id=a;Password=b")
