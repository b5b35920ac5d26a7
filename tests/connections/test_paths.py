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
