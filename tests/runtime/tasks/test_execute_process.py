import os
import sys

import pytest

from ssisdb.runtime.command_line import split_arguments
from tests.support.packages import execute_process, package, variable
from tests.support.running import run


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        (r'"a b c" d e', ["a b c", "d", "e"]),
        (r'"ab\"c" "\\" d', ['ab"c', "\\", "d"]),
        (r'a\\\b d"e f"g h', [r"a\\\b", "de fg", "h"]),
        (r"a\\\"b c", [r"a\"b", "c"]),
        (r'a\\\\"b c" d', [r"a\\b c", "d"]),
        (r'a"b"" c d', ['ab" c d']),
        ('"" x', ["", "x"]),
    ],
)
def test_windows_command_lines(line, arguments):
    assert split_arguments(line) == arguments


def python(code, arguments="", *parts, paths=None, **attributes):
    step = execute_process(
        "t", r"C:\Py\python.exe", f'-c "{code}" {arguments}', StandardOutputVariable="User::out", **attributes
    )
    return run(package(variable("out", ""), step, *parts), paths={r"C:\Py\python.exe": sys.executable, **(paths or {})})


def test_arguments_reach_no_shell_and_paths_are_translated(tmp_path):
    ran = python("import sys; print(sys.argv[1:])", r'"$HOME; ls" /q --in=D:\x.csv', paths={"D:\\": tmp_path})
    assert ran.variables["out"].strip() == repr(["$HOME; ls", "/q", f"--in={tmp_path / 'x.csv'}"])


def test_standard_input_comes_from_a_variable():
    ran = python("print(input().upper())", "", variable("in", "quiet"), StandardInputVariable="User::in")
    assert ran.variables["out"] == "QUIET\n"


def test_a_wrong_exit_code_fails_with_what_the_program_said():
    assert '"1" while the expected was "0". It said: no luck' in python("exit('no luck')").errors[0]
    assert python("exit(3)", SuccessValue=3).succeeded


def test_a_timeout_ends_the_program():
    assert "timed out" in python("import time; time.sleep(600)", TimeOut=1).errors[0]


def test_the_catalogs_password_reaches_no_program(monkeypatch):
    monkeypatch.setenv("SSISDB_SERVER", "Server=x;Password=y")
    assert python("import os; print('SSISDB_SERVER' in os.environ)").variables["out"] == "False\n"


def test_a_missing_program_names_the_option():
    assert "--map-path 'winscp.com=" in run(package(execute_process("t", "winscp.com"))).errors[0]


def test_the_task_ends_with_its_program_though_a_child_of_that_goes_on(tmp_path):
    os.mkfifo(tmp_path / "gate")
    step = execute_process("t", "sh", '-c "cat gate &"', WorkingDirectory=str(tmp_path), TimeOut=5)
    try:
        assert run(package(step)).errors == []
    finally:
        (tmp_path / "gate").write_text("")
