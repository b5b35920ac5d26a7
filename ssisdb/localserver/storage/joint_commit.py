"""Makes the commits of several databases count as one, which SQLite does not do in WAL mode.

The folder notes where each log ends before the first commit, and forgets it once all are on the disk. If the note is
still there at a start, the logs are cut back to it. The layout of a log is part of SQLite's documented file format.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import apsw

from ssisdb.localserver.environment import Connection
from ssisdb.localserver.storage.database import Database
from ssisdb.localserver.storage.folder import Folder, LogEnd

_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_SALT = slice(16, 24)  # changes when a log starts again from its beginning
_CHECKPOINT_FRAMES = 1000  # SQLite's default


@contextmanager
def joint_commit(folder: Folder, writers: Mapping[Database, Connection]) -> Iterator[None]:
    """Commit each connection inside this. The caller holds the databases' write locks."""
    for connection in writers.values():
        connection.cache_flush()  # A full disk should show before the first commit.
    ends = [_end(database) for database in writers]
    for connection in writers.values():
        connection.wal_autocheckpoint(0)  # What has reached a database's own file could not be cut off.
    # Every reply and every other commit waits for the folder, so nobody learns of rows that may yet be undone.
    with folder.mutex:
        try:
            folder.note_joint_commit(ends)
            yield
            for database in writers:
                database.sync()
            folder.forget_joint_commit(ends)
        except BaseException as error:
            _halt(error)
    for database, connection in writers.items():
        connection.wal_autocheckpoint(_CHECKPOINT_FRAMES)
        with suppress(apsw.Error):  # The commit stands all the same.
            if database.log_frames() >= _CHECKPOINT_FRAMES:
                connection.wal_checkpoint()


def _halt(error: BaseException) -> NoReturn:
    """Only a start can undo half a commit. To go on, or even to close a database, would build on it."""
    try:
        print(f"The local server stops: a commit to several databases failed ({error}).", file=sys.stderr, flush=True)
    finally:
        os._exit(1)


def undo_joint_commits(folder: Folder) -> None:
    """Call this before any database is opened."""
    ends = folder.joint_commits()
    for end in ends:
        log = Path(f"{folder.database_path(end.file).resolve()}-wal")
        if log.exists():
            length = end.length if _salt(log) == end.salt else 0
            with log.open("r+b") as file:
                file.truncate(min(length, log.stat().st_size))
                os.fsync(file.fileno())
    if ends:
        folder.forget_joint_commit(ends)


def _end(database: Database) -> LogEnd:
    assert database.path
    length = _HEADER_BYTES + database.log_frames() * (_FRAME_HEADER_BYTES + database.page_bytes)
    return LogEnd(database.path.stem, _salt(Path(database.log)), length)


def _salt(log: Path) -> bytes:
    with log.open("rb") as file:
        return file.read(_HEADER_BYTES)[_SALT]
