import os
import threading
from contextlib import suppress

import psutil
import pytest

from ssisdb.cancellation import Cancellation
from tests.support.packages import execute_process, package, variable
from tests.support.running import run

pytestmark = pytest.mark.timeout(30)
CAPTURES = ["StandardOutputVariable", "StandardErrorVariable"]


@pytest.fixture
def shell(tmp_path):
    """Runs a script. One that leaves a process behind notes it in the file `pid`."""

    def start(script, text="", cancellation=None, **attributes):
        step = execute_process("t", "sh", f'-c "{script}"', WorkingDirectory=str(tmp_path), **attributes)
        return run(package(variable("text", text), step), cancellation=cancellation)

    yield start
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        psutil.Process(int((tmp_path / "pid").read_text())).kill()


@pytest.fixture
def stop(tmp_path):
    """Is requested when the program opens the file `stop`."""
    os.mkfifo(tmp_path / "stop")
    cancellation = Cancellation()
    threading.Thread(target=lambda: ((tmp_path / "stop").read_text(), cancellation.request()), daemon=True).start()
    return cancellation


@pytest.mark.parametrize("capture", CAPTURES)
def test_a_stop_ends_the_wait_for_a_background_child(shell, stop, capture):
    once_orphaned = "while kill -0 $$ && ! grep -q zombie /proc/$$/status; do :; done 2>/dev/null"
    script = f"({once_orphaned}; : >stop; exec sleep 600) & echo $! >pid"
    assert shell(script, cancellation=stop, **{capture: "User::text"}).outcome.result.name == "CANCELED"


def test_a_stop_ends_the_program(shell, stop, tmp_path):
    assert shell("echo $$ >pid; : >stop; exec sleep 600", cancellation=stop).outcome.result.name == "CANCELED"
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("capture", CAPTURES)
def test_a_timeout_ends_the_wait_for_a_background_child_and_names_it(shell, capture):
    ran = shell("sleep 600 & echo $! >pid", TimeOut=1, **{capture: "User::text"})
    assert "timed out after 1 seconds. It had ended, but left a process" in ran.errors[0]


def test_a_timeout_may_leave_the_program_running(shell, tmp_path):
    ran = shell("echo $$ >pid; exec sleep 600", TimeOut=1, TerminateProcessAfterTimeOut=False)
    assert ran.errors[0].endswith("timed out after 1 seconds.")
    assert psutil.Process(int((tmp_path / "pid").read_text())).status() != psutil.STATUS_ZOMBIE


def test_what_a_background_child_writes_late_is_kept(shell):
    ran = shell("(sleep 0.5; echo late) & echo early", StandardOutputVariable="User::text")
    assert ran.variables["text"] == "early\nlate\n"


def test_a_program_that_is_slow_to_read_gets_all_of_a_long_input(shell):
    streams = {"StandardInputVariable": "User::text", "StandardOutputVariable": "User::text"}
    assert shell("sleep 0.5; wc -c", "x" * 300_000, **streams).variables["text"] == "300000\n"
