import os
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from ssisdb.connections.folder_watch import can_watch
from ssisdb.connections.paths import PathMap
from ssisdb.errors import SsisError
from tests.support.packages import chain, execute_process, file_system, for_each_file, package, variable
from tests.support.running import run


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    for number in range(1000):
        (tmp_path / "out" / f"Old{number}.CSV").touch()
    return tmp_path / "out"


@pytest.fixture
def listings(monkeypatch):
    listdir, listed = os.listdir, []
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    return listed


@pytest.fixture
def paths(out):
    with closing(PathMap({r"C:\Out": str(out)})) as paths:
        yield paths


@pytest.fixture
def spelled(paths):
    """Gives a file's real name, in a folder that has been asked about often enough to be watched."""
    for number in range(50):
        paths.local(rf"C:\Out\Absent{number}.csv")
    return lambda name: paths.local(rf"C:\Out\{name}").name


def test_a_loop_that_fills_a_folder_lists_it_no_more_and_still_ignores_case(out, spelled, listings):
    for number in range(500):
        (out / spelled(f"New{number}.csv")).touch()
        assert spelled(f"NEW{number}.csv") == f"New{number}.csv"
        assert spelled(f"old{number}.csv") == f"Old{number}.CSV"
    assert out not in listings


def test_what_another_process_makes_renames_or_removes_shows_at_once(out, spelled):
    subprocess.run("touch Été.csv; mv Old1.CSV Moved.csv; mv Old2.CSV OLD2.csv; rm Old3.CSV", shell=True, cwd=out)
    asked = ["ÉTÉ.CSV", "moved.csv", "old1.csv", "old2.csv", "old3.csv"]
    assert list(map(spelled, asked)) == ["Été.csv", "Moved.csv", "old1.csv", "OLD2.csv", "old3.csv"]


def test_a_second_spelling_is_refused(out, spelled):
    (out / "OLD1.csv").touch()
    with pytest.raises(SsisError, match="could be OLD1.csv or Old1.CSV"):
        spelled("old1.csv")


def test_a_folder_may_be_replaced(out, spelled):
    out.rename(out.with_name("archive"))
    assert spelled("old1.csv") == "old1.csv"
    out.mkdir()
    (out / "Fresh.csv").touch()
    assert [spelled("fresh.csv"), spelled("old1.csv")] == ["Fresh.csv", "old1.csv"]


def test_no_name_is_lost_when_more_appear_than_the_system_reports(out, spelled):
    most = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for _ in range(most // 2 + 1):
        os.rename(out / "Old1.CSV", out / "Away.csv")
        os.rename(out / "Away.csv", out / "Old1.CSV")
    (out / "Last.csv").touch()
    assert spelled("last.csv") == "Last.csv"


def test_only_known_file_systems_are_watched(tmp_path):
    assert can_watch(tmp_path)
    assert not can_watch(Path("/proc/sys"))


def test_a_package_finds_its_programs_file_and_leaves_no_watch_open(tmp_path, out):
    (tmp_path / "in").mkdir()
    for number in range(50):
        (tmp_path / "in" / f"{number}.csv").write_text("new")
    copy = file_system("Copy", "CopyFile", "User::file", "User::target", overwrite=True, DelayValidation=True)
    steps = chain(
        for_each_file("Each", r"C:\Data\in", "*.csv", "file", copy),
        execute_process("Make", "touch", "Made.CSV", WorkingDirectory=r"C:\Data\out"),
        file_system("Again", "CopyFile", "User::file", "User::made", overwrite=True, DelayValidation=True),
    )
    names = {"file": "", "target": r"C:\Data\out", "made": r"C:\Data\out\made.csv"}
    ran = run(package([variable(*pair) for pair in names.items()], steps), paths={r"C:\Data": tmp_path})
    assert ran.succeeded
    assert [(file.name, file.read_text()) for file in out.glob("[Mm]*")] == [("Made.CSV", "new")]
    assert not [fd for fd in Path("/proc/self/fd").iterdir() if "inotify" in os.path.realpath(fd)]
