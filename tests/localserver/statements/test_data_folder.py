"""What outlasts the server's process, and who may open its folder."""

import os
import resource
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytds
import pytest

from ssisdb.localserver.server import LocalServer
from ssisdb.localserver.storage import database
from tests.support.checkout import ROOT
from tests.support.every_kind import EVERY_KIND, check_every_kind
from tests.support.server import PASSWORD, Server
from tests.support.transcripts import transcript
from tests.support.waiting import eventually


def test_everything_committed_survives_kill_9_and_nothing_else_does(tmp_path):
    with Server(tmp_path) as server:
        with server.connect() as connection:
            assert transcript(connection, EVERY_KIND) == "'fired'"
            server.kill()
        server.start()
        check_every_kind(server)


def test_kill_9_amid_commits_loses_none_that_was_acknowledged_and_splits_none(tmp_path):
    acknowledged = []

    def write(connection):
        with connection, suppress(pytds.Error, OSError):
            while True:
                script = "BEGIN TRAN INSERT a DEFAULT VALUES INSERT b VALUES (SCOPE_IDENTITY()) COMMIT"
                acknowledged.append(
                    connection.cursor().execute_scalar(f"SET NOCOUNT ON {script} SELECT MAX(id) FROM a")
                )

    with Server(tmp_path) as server, ThreadPoolExecutor(3) as pool:
        with server.connect() as connection:
            transcript(connection, "CREATE TABLE a (id int IDENTITY PRIMARY KEY) CREATE TABLE b (id int PRIMARY KEY)")
        for _ in range(3):
            pool.submit(write, server.connect())
        eventually(lambda: len(acknowledged) > 200)
        server.kill()
        pool.shutdown()
        with server.start().connect() as connection:
            in_a, in_b = map(int, transcript(connection, "SELECT COUNT(*) FROM a SELECT COUNT(*) FROM b").split("|"))
            assert in_a == in_b >= max(acknowledged)
            assert transcript(connection, "INSERT a OUTPUT inserted.id DEFAULT VALUES") == str(in_a + 1)


def test_kill_9_splits_no_transaction_over_several_databases(tmp_path):
    """The rows are long, so that the logs fill up and start again."""
    tables = ("one.dbo.t", "two.dbo.t", "three.dbo.t")
    inserts = " ".join(f"INSERT {table} VALUES (REPLICATE(CAST('x' AS varchar(max)), 100000))" for table in tables)
    acknowledged = []

    def write(connection):
        with connection, suppress(pytds.Error, OSError):
            while True:
                acknowledged.append(transcript(connection, f"BEGIN TRAN {inserts} COMMIT"))

    with Server(tmp_path) as server, ThreadPoolExecutor(1) as pool:
        with server.connect() as connection:
            for table in tables:
                transcript(
                    connection, f"CREATE DATABASE {table.split('.')[0]} GO CREATE TABLE {table} (s varchar(max))"
                )
        for more in (1, 5, 45, 5, 45, 5):
            enough, writing = len(acknowledged) + more, pool.submit(write, server.connect())
            eventually(lambda enough=enough: len(acknowledged) >= enough)
            server.kill()
            writing.result()
            with server.start().connect() as connection:
                (count,) = {int(transcript(connection, f"SELECT COUNT(*) FROM {table}")) for table in tables}
            assert count >= len(acknowledged)
    assert set(acknowledged) == {""}


IN_BOTH = "BEGIN TRAN INSERT one.dbo.t VALUES ('a') INSERT two.dbo.t VALUES ('a') COMMIT"
COUNTS = "SELECT COUNT(*) FROM one.dbo.t SELECT COUNT(*) FROM two.dbo.t"


@pytest.fixture
def two_databases(tmp_path):
    with Server(tmp_path) as server:
        with server.connect() as connection:
            for name in ("one", "two"):
                transcript(connection, f"CREATE DATABASE {name} GO CREATE TABLE {name}.dbo.t (s varchar(max))")
        yield server


def test_a_disk_that_fills_between_two_databases_splits_no_transaction(two_databases, tmp_path):
    server, frame_bytes = two_databases, 4120
    with server.connect() as connection:
        transcript(
            connection, "INSERT two.dbo.t VALUES (REPLICATE(CAST('x' AS varchar(max)), 1000000)) DELETE two.dbo.t"
        )
        assert transcript(connection, f"{IN_BOTH} {COUNTS}") == "1 | 1"
        room = max(log.stat().st_size for log in tmp_path.glob("user*-wal")) + frame_bytes + 100
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        with pytest.raises((pytds.Error, OSError)):
            connection.cursor().execute(IN_BOTH)
    assert server.process.wait(30) == 1
    server.kill()
    with server.start().connect() as connection:
        assert transcript(connection, f"{COUNTS} {IN_BOTH} {COUNTS}") == "1 | 1 | 2 | 2"


def test_nobody_is_shown_rows_that_kill_9_then_takes_from_several_databases(two_databases):
    server, count = two_databases, "SELECT COUNT(*) FROM one.dbo.t"

    def write(connection):
        with connection, suppress(pytds.Error, OSError):
            while not transcript(connection, IN_BOTH):
                pass

    with ThreadPoolExecutor(1) as pool:
        for _ in range(4):
            with server.connect() as reader:
                first, writing = transcript(reader, count), pool.submit(write, server.connect())
                while (seen := transcript(reader, count)) == first and not writing.done():
                    pass
                server.kill()
            writing.result()
            with server.start().connect() as connection:
                assert int(transcript(connection, count)) >= int(seen) > int(first)


def test_commits_reach_the_disk_in_order_and_before_anybody_is_told(tmp_path, monkeypatch):
    synced = []

    def noting(descriptor):
        synced.extend(log.name for log in tmp_path.glob("*-wal") if os.path.samestat(log.stat(), os.fstat(descriptor)))

    monkeypatch.setattr(database, "_sync_file", noting)  # the system call
    with LocalServer(tmp_path, 0, PASSWORD) as running:
        server = Server(tmp_path, running.port)
        with server.connect() as writer, server.connect() as reader, ThreadPoolExecutor() as pool:
            transcript(writer, "CREATE TABLE t (n int) CREATE TABLE msdb.dbo.t (n int)")
            synced.clear()
            transcript(
                writer, "INSERT t VALUES (1) INSERT t VALUES (2) INSERT msdb.dbo.t VALUES (3) GO SELECT n FROM t"
            )
            assert synced == ["master.db-wal", "msdb.db-wal"]

            transcript(reader, "EXEC sp_getapplock 'go on', 'Exclusive', 'Session'")
            waiting = pool.submit(transcript, writer, "DELETE t EXEC sp_getapplock 'go on', 'Exclusive', 'Session'")
            try:
                eventually(lambda: transcript(reader, "SELECT COUNT(*) FROM t") == "0")
                assert "master.db-wal" in synced[2:] and not waiting.done()
            finally:
                transcript(reader, "EXEC sp_releaseapplock 'go on', 'Session'")


def test_a_database_file_may_be_a_link(tmp_path):
    with Server(tmp_path / "data") as server, server.connect() as connection:
        transcript(connection, "CREATE TABLE t (n int)")
    (tmp_path / "data/master.db").rename(tmp_path / "moved.db")
    (tmp_path / "data/master.db").symlink_to(tmp_path / "moved.db")
    with server, server.connect() as connection:
        assert transcript(connection, "INSERT t OUTPUT inserted.n VALUES (7)") == "7"


def test_a_sequence_never_falls_behind_the_rows_that_drew_from_it(tmp_path):
    draw = "INSERT t OUTPUT inserted.n VALUES (NEXT VALUE FOR s)"
    with Server(tmp_path) as server:
        with server.connect() as connection:
            assert transcript(connection, f"CREATE SEQUENCE s START WITH 1 CREATE TABLE t (n bigint) GO {draw}") == "1"
        server.kill()
        (tmp_path / "state.sqlite-wal").unlink()  # it is not synced, so a power cut may take it
        with server.start().connect() as connection:
            assert transcript(connection, draw) == "2"


def refusal(data):
    command = [sys.executable, "-m", "ssisdb.localserver", "--data", str(data), "--port", "0"]
    environment = os.environ | {"SSISDB_PASSWORD": "Another-Passw0rd"}
    ended = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    return ended.stderr


def test_a_second_server_cannot_open_the_folder(server):
    assert "Another server is using the data folder" in refusal(server.data)
    server.connect().close()


def test_a_folder_of_a_later_format_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.sqlite")) as state:
        state.execute("PRAGMA user_version = 99")
    assert "has format 99" in refusal(tmp_path)
    assert not list(tmp_path.glob("*.db"))


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "server.db").write_text("not a database" * 100)
    said = refusal(tmp_path)
    assert "server.db" in said
    assert "Traceback" not in said


def test_only_its_owner_can_read_the_folder(tmp_path):
    tmp_path.chmod(0o755)
    with Server(tmp_path) as server, server.connect() as connection:
        transcript(connection, "CREATE DATABASE new CREATE TABLE new.dbo.t (n int)")
        assert [file.name for file in tmp_path.glob("*.db*") if file.stat().st_mode & 0o077] == []
