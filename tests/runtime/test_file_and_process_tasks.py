import os
import sys

import pytest

from ssisdb.runtime.command_line import split_arguments
from tests.support.packages import chain, execute_process, file_connection, file_system, package, variable
from tests.support.running import run


@pytest.fixture
def operate(tmp_path):
    for name, text in {"in/a.txt": "a", "in/sub/b.txt": "b", "out/old.txt": "old"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def operate(operation, source, destination="", **options):
        step = file_system("t", operation, "User::s", "User::d", **options)
        ran = run(package(variable("s", source), variable("d", destination), step), paths={"C:\\": tmp_path})
        files = {file.relative_to(tmp_path).as_posix(): file.read_text() for file in tmp_path.rglob("*.txt")}
        return ran, files

    return operate


START = {"in/a.txt": "a", "in/sub/b.txt": "b", "out/old.txt": "old"}


@pytest.mark.parametrize(
    ("operation", "source", "destination", "added", "gone"),
    [
        ("CopyFile", r"C:\IN\A.TXT", r"C:\out", {"out/a.txt": "a"}, []),
        ("CopyFile", r"C:\in\a.txt", r"C:\out\new.txt", {"out/new.txt": "a"}, []),
        ("MoveFile", r"C:\in\a.txt", "C:\\out\\", {"out/a.txt": "a"}, ["in/a.txt"]),
        ("RenameFile", r"C:\in\a.txt", r"C:\out\z.txt", {"out/z.txt": "a"}, ["in/a.txt"]),
        ("DeleteFile", r"C:\in\a.txt", "", {}, ["in/a.txt"]),
        ("DeleteFile", r"C:\in\none.txt", "", {}, []),
        ("CopyDirectory", r"C:\in", r"C:\out", {"out/a.txt": "a", "out/sub/b.txt": "b"}, []),
        ("MoveDirectory", r"C:\in\sub", r"C:\new", {"new/b.txt": "b"}, ["in/sub/b.txt"]),
        ("DeleteDirectory", r"C:\in", "", {}, ["in/a.txt", "in/sub/b.txt"]),
        ("DeleteDirectoryContent", r"C:\in", "", {}, ["in/a.txt", "in/sub/b.txt"]),
    ],
)
def test_file_operations(operate, operation, source, destination, added, gone):
    ran, files = operate(operation, source, destination)
    assert ran.succeeded
    assert files == {name: text for name, text in (START | added).items() if name not in gone}


@pytest.mark.parametrize(
    ("operation", "source", "destination", "cause"),
    [
        ("DeleteDirectoryContent", "", "", "empty"),
        ("DeleteDirectoryContent", "C:\\", "", "no folder of its own"),
        ("DeleteDirectory", r"D:\in", "", "--map-path"),
        ("DeleteFile", r"C:\in\*.txt", "", "wildcard"),
        ("MoveFile", r"C:\in\a.txt", r"C:\missing", "does not exist"),
        ("RenameFile", r"C:\in\a.txt", r"C:\out\OLD.txt", "already exists"),
        ("CopyDirectory", r"C:\in", r"C:\in\sub", "inside"),
        ("CreateDirectory", r"C:\in", "", "exists"),
    ],
)
def test_a_doubtful_operation_changes_nothing(operate, operation, source, destination, cause):
    ran, files = operate(operation, source, destination)
    assert cause in ran.errors[0]
    assert files == START


def test_overwrite(operate):
    assert operate("CopyFile", r"C:\in\a.txt", r"C:\out\old.txt", overwrite=True)[1]["out/old.txt"] == "a"
    assert operate("CreateDirectory", r"C:\in", overwrite=True)[0].succeeded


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


def test_a_file_that_came_with_a_folder_is_overwritten_whatever_its_case(tmp_path):
    large, source = tmp_path / "large", tmp_path / "source"
    large.mkdir()
    source.mkdir()
    for number in range(5000):
        (large / f"{number}.csv").touch()
    (source / "Sales.CSV").write_text("old")
    (tmp_path / "new.csv").write_text("new")
    paths = {
        "new": tmp_path / "new.csv",
        "a": large / "a.csv",
        "source": source,
        "large": large,
        "s": large / "sales.csv",
    }
    tasks = chain(
        file_system("First", "CopyFile", "new", "a"),
        file_system("Folder", "CopyDirectory", "source", "large"),
        file_system("Last", "CopyFile", "new", "s", overwrite=True),
    )
    assert run(package([file_connection(name, str(path)) for name, path in paths.items()], tasks)).succeeded
    assert {path.name: path.read_text() for path in large.glob("[sS]*")} == {"Sales.CSV": "new"}
