"""The data folder: its format version, the lock that keeps a second server out, and what lies outside transactions."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import apsw

FORMAT_VERSION = 1


class FolderError(OSError):
    """The data folder cannot be used."""


class LogEnd(NamedTuple):
    """Where a database's log ended before a commit that it shares with others."""

    file: str
    salt: bytes
    length: int


@contextmanager
def opening(file: Path) -> Iterator[Path]:
    """A new file is its owner's alone, and SQLite gives its log the same mode."""
    if not file.exists():  # closing another descriptor of an open file would drop SQLite's locks on it
        file.touch(mode=0o600)
    try:
        yield file
    except apsw.Error as error:
        raise FolderError(f"{file} cannot be opened: {error}. Restore it from a copy, or use another folder.") from None


class Folder:
    """`state.sqlite` holds what no transaction may roll back. SQLite's exclusive lock on it dies with the process."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.mutex = threading.RLock()
        self._unsynced = True
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with opening(path / "state.sqlite") as file:
            self._state = apsw.Connection(str(file))
            try:
                self._open()
            except BaseException:
                self._state.close()
                raise

    def _open(self) -> None:
        try:
            self._state.pragma("locking_mode", "exclusive")
            self._state.pragma("journal_mode", "wal")
            self._state.execute("PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE; COMMIT")
        except apsw.BusyError:
            raise FolderError(f"Another server is using the data folder {self.path}. Stop it first.") from None
        version = self._state.pragma("user_version")
        if version > FORMAT_VERSION:
            raise FolderError(
                f"The data folder {self.path} has format {version}, and this ssisdb reads formats up to "
                f"{FORMAT_VERSION}. Upgrade ssisdb."
            )
        if version == 0:
            with self._state:
                self._state.execute("CREATE TABLE sequences (name TEXT PRIMARY KEY, last TEXT NOT NULL)")
                self._state.pragma("user_version", FORMAT_VERSION)
        self._state.execute("CREATE TABLE IF NOT EXISTS log_ends (file TEXT PRIMARY KEY, salt BLOB, length INTEGER)")

    def database_path(self, file: str) -> Path:
        return self.path / f"{file}.db"

    def database_files(self) -> set[str]:
        return {path.stem for path in self.path.glob("*.db")}

    def remove(self, file: str) -> None:
        for suffix in ("-wal", "-shm", ""):
            Path(f"{self.database_path(file)}{suffix}").unlink(missing_ok=True)

    def last_value(self, sequence: str) -> int | None:
        with self.mutex:
            return self._last(sequence)

    def _last(self, sequence: str) -> int | None:
        last = self._state.execute("SELECT last FROM sequences WHERE name = ?", (sequence,)).get
        return None if last is None else int(last)

    def advance(self, sequence: str, following: Callable[[int | None], int]) -> int:
        with self.mutex:
            value = following(self._last(sequence))
            self._state.execute("REPLACE INTO sequences VALUES (?, ?)", (sequence, str(value)))
            self._unsynced = True
            return value

    def joint_commits(self) -> list[LogEnd]:
        return [LogEnd(*row) for row in self._state.execute("SELECT file, salt, length FROM log_ends")]

    def note_joint_commit(self, ends: Sequence[LogEnd]) -> None:
        self._store("REPLACE INTO log_ends VALUES (?, ?, ?)", ends)

    def forget_joint_commit(self, ends: Sequence[LogEnd]) -> None:
        self._store("DELETE FROM log_ends WHERE file = ?", [(end.file,) for end in ends])

    def _store(self, change: str, rows: Sequence[tuple[str | bytes | int, ...]]) -> None:
        with self.mutex, self._state:
            self._state.executemany(change, rows)
            self._unsynced = True
        self.sync()

    def sync(self) -> None:
        """Put the sequences on the disk, before any row or reply that holds their values."""
        with self.mutex:
            if self._unsynced:
                self._state.wal_checkpoint()
                self._unsynced = False

    def close(self) -> None:
        self._state.close()
