import os

import pytest

from ssisdb.connections.paths import PathMap
from ssisdb.errors import SettingNeeded, SsisError


def test_the_longest_prefix_wins_at_a_folder_boundary(tmp_path):
    paths = PathMap({"C:\\": str(tmp_path / "c"), r"c:\Data": str(tmp_path / "data"), r"\\nas\in": str(tmp_path)})
    assert paths.local(r"C:\DATA\a.csv") == tmp_path / "data/a.csv"
    assert paths.local("C:/Database/a.csv") == tmp_path / "c/Database/a.csv"
    assert paths.local(r"\\NAS\in\\a.csv") == tmp_path / "a.csv"


def test_case_is_ignored_where_the_file_exists(tmp_path):
    (tmp_path / "In").mkdir()
    (tmp_path / "In/Sales.CSV").touch()
    paths = PathMap({r"C:\Data": str(tmp_path)})
    assert paths.local(r"C:\Data\in\sales.csv") == tmp_path / "In/Sales.CSV"
    assert paths.local(r"C:\Data\in\New\File.txt") == tmp_path / "In/New/File.txt"
    (tmp_path / "In/SALES.csv").touch()
    with pytest.raises(SsisError, match="SALES.csv or Sales.CSV"):
        paths.local(r"C:\Data\in\sales.csv")


@pytest.mark.parametrize(
    ("path", "prefix"),
    [(r"D:\In\a.csv", r"D:\In"), (r"\\nas\share\in", r"\\nas\share\in"), (r"C:\Data\..\a.txt", "C:\\")],
)
def test_an_unmapped_path_names_the_option(tmp_path, path, prefix):
    with pytest.raises(SettingNeeded, match="--map-path") as needed:
        PathMap({r"C:\Data": str(tmp_path)}).local(path)
    assert needed.value.name == prefix


def test_a_local_path_stands_for_itself_and_an_empty_one_for_nothing(tmp_path):
    assert PathMap({}).local(f"{tmp_path}\\a.csv") == tmp_path / "a.csv"
    with pytest.raises(SsisError, match="empty"):
        PathMap({}).local(" ")


def test_a_loop_that_fills_a_large_folder_lists_it_seldom_and_still_ignores_case(tmp_path, monkeypatch):
    for number in range(2000):
        (tmp_path / f"Old{number}.CSV").touch()
    paths, listdir, listings = PathMap({r"C:\Out": str(tmp_path)}), os.listdir, []
    monkeypatch.setattr(os, "listdir", lambda folder: listings.append(folder) or listdir(folder))
    for number in range(500):
        paths.local(rf"C:\Out\New{number}.csv", writing=True).touch()
        assert paths.local(rf"C:\Out\NEW{number}.csv", writing=True).name == f"New{number}.csv"
        assert paths.local(rf"C:\Out\old{number}.csv", writing=True).name == f"Old{number}.CSV"
    assert len(listings) < 500
    (tmp_path / "Foreign.csv").touch()
    assert paths.local(r"C:\Out\foreign.csv").name == "Foreign.csv"
