import pytest

from tests.support.packages import chain, file_connection, file_system, package, variable
from tests.support.running import run

START = {"in/a.txt": "a", "in/sub/b.txt": "b", "out/old.txt": "old"}


@pytest.fixture
def operate(tmp_path):
    for name, text in START.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def operate(operation, source, destination="", **options):
        step = file_system("t", operation, "User::s", "User::d", **options)
        ran = run(package(variable("s", source), variable("d", destination), step), paths={"C:\\": tmp_path})
        files = {file.relative_to(tmp_path).as_posix(): file.read_text() for file in tmp_path.rglob("*.txt")}
        return ran, files

    return operate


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
        ("MoveDirectory", r"C:\in", r"C:\out", {"out/a.txt": "a", "out/sub/b.txt": "b"}, ["in/a.txt", "in/sub/b.txt"]),
        ("DeleteDirectory", r"C:\in", "", {}, ["in/a.txt", "in/sub/b.txt"]),
        ("DeleteDirectoryContent", r"C:\in", "", {}, ["in/a.txt", "in/sub/b.txt"]),
    ],
)
def test_file_operations(operate, operation, source, destination, added, gone):
    ran, files = operate(operation, source, destination)
    assert ran.succeeded
    assert files == {name: text for name, text in (START | added).items() if name not in gone}


def test_moving_a_folder_removes_no_file_that_lands_in_it_meanwhile(operate, tmp_path):
    (tmp_path / "in/sub/sub").mkdir()
    (tmp_path / "in/sub/sub/c.txt").write_text("c")
    ran, files = operate("MoveDirectory", r"C:\in\sub", r"C:\in")
    assert ran.succeeded
    assert files == {"in/a.txt": "a", "in/b.txt": "b", "in/sub/c.txt": "c", "out/old.txt": "old"}


def test_moving_a_folder_leaves_alone_what_its_links_point_at(operate, tmp_path):
    (tmp_path / "in/sub/link").symlink_to(tmp_path / "out")
    (tmp_path / "new").mkdir()
    ran, files = operate("MoveDirectory", r"C:\in\sub", r"C:\new")
    assert ran.succeeded
    assert files["out/old.txt"] == (tmp_path / "new/link/old.txt").read_text() == "old"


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
