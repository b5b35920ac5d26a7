"""Several sessions: who waits for whom, deadlocks, and isolation."""

from concurrent.futures import ThreadPoolExecutor

import pytds
import pytest

from tests.support.server import Database
from tests.support.transcripts import transcript
from tests.support.waiting import eventually


class Session:
    def __init__(self, database, pool):
        self.database, self._pool = database, pool
        self.connection = database.connect(timeout=60)
        self.id = int(self("SELECT @@SPID"))

    def __call__(self, script):
        return transcript(self.connection, script)

    def start(self, script):
        return self._pool.submit(self, script)

    def blocked(self, script):
        """Start the script, and return once it waits for a lock."""
        running = self.start(script)
        blocker = f"SELECT MAX(blocking_session_id) FROM sys.dm_exec_requests WHERE session_id = {self.id}"
        eventually(lambda: running.done() or self.database.value(blocker))
        assert not running.done(), running.result()
        return running


@pytest.fixture
def session(database):
    database.execute("CREATE TABLE t (id int PRIMARY KEY, n int) INSERT t VALUES (1, 0) CREATE TABLE u (n int)")
    opened = []
    with ThreadPoolExecutor(8) as pool:
        yield lambda: opened.append(Session(database, pool)) or opened[-1]
        for each in opened:
            transcript(database.connection, f"KILL {each.id}")
    for each in opened:
        each.connection.close()


@pytest.fixture
def elsewhere(server):
    """A table in another database."""
    with Database(server) as other:
        other.execute("CREATE TABLE t (n int) INSERT t VALUES (0)")
    return f"{other.name}.dbo.t"


@pytest.mark.parametrize(
    ("change", "after"),
    [
        ("UPDATE t SET n = 1", "1,1"),
        ("TRUNCATE TABLE t", "-"),
        ("ALTER TABLE t ADD m int", "1,0,NULL"),
        ("DROP TABLE t", "Msg 208"),
    ],
)
def test_readers_never_wait_and_see_only_what_is_committed(session, change, after):
    writer, reader = session(), session()
    assert writer(f"BEGIN TRAN {change}") == ""
    assert reader("SELECT * FROM t BEGIN TRAN SELECT * FROM t WITH (NOLOCK)") == "1,0 | 1,0"
    writer("COMMIT")
    assert reader("SELECT * FROM t") == after


def test_a_reader_is_not_disturbed_by_a_table_being_rebuilt(session):
    loop = "DECLARE @i int = 0 WHILE @i < {} BEGIN SET @i += 1 {} END"
    altering = session().start(loop.format(150, "ALTER TABLE t ADD m int ALTER TABLE t DROP COLUMN m"))
    reader = session()
    while not altering.done():
        assert reader(loop.format(20, "SELECT n FROM t")) == " | ".join("0" * 20)
    assert altering.result() == ""


def test_an_unread_result_holds_up_no_writer(session):
    writer, reader = session(), session()
    writer("INSERT u SELECT value FROM GENERATE_SERIES(1, 2000)")
    cursor = reader.connection.cursor()
    cursor.execute("SELECT a.n FROM u a, u b")
    cursor.fetchone()
    assert writer("DELETE u SELECT @@ROWCOUNT") == "2000"


def test_writers_wait_in_the_order_in_which_they_came(session):
    holder = session()
    holder("BEGIN TRAN UPDATE t SET n = 1")
    waiting = [session().blocked(f"UPDATE t SET n = n * 10 + {digit} OUTPUT inserted.n") for digit in (2, 3, 4)]
    holder("COMMIT")
    assert [each.result() for each in waiting] == ["12", "123", "1234"]


def test_no_update_is_lost(session):
    loop = "DECLARE @i int = 0 WHILE @i < 100 BEGIN UPDATE t SET n += 1 SET @i += 1 END"
    running = [each.start(loop) for each in [session() for _ in range(4)]]
    assert [each.result() for each in running] == [""] * 4
    assert session()("SELECT n FROM t") == "400"


def test_a_blocked_writer_can_be_cancelled_or_time_out(session, database):
    holder = session()
    holder("BEGIN TRAN UPDATE t SET n = 1")
    assert session()("SET LOCK_TIMEOUT 20 UPDATE t SET n = 2 PRINT 'on'") == "Msg 1222 | 'on'"
    with database.connect(timeout=0.3) as impatient:
        with pytest.raises(pytds.TimeoutError):
            impatient.cursor().execute("UPDATE t SET n = 3")
        eventually(lambda: not database.value("SELECT MAX(blocking_session_id) FROM sys.dm_exec_requests"))
        assert holder("COMMIT UPDATE t SET n += 10 SELECT n FROM t") == "11"


@pytest.mark.parametrize(("option", "left"), [("ON", "0,0"), ("OFF", "1,5")])
def test_a_cancel_rolls_back_under_a_procedures_own_xact_abort(session, database, option, left):
    session()(f"CREATE PROC p AS SET XACT_ABORT {option} BEGIN TRAN UPDATE t SET n = 5 WAITFOR DELAY '00:01'")
    with database.connect(timeout=0.3) as impatient:
        with pytest.raises(pytds.TimeoutError):
            impatient.cursor().execute("EXEC p")
        assert transcript(impatient, "SELECT @@TRANCOUNT, n FROM t") == left


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("ALTER TABLE u ADD CHECK (n > 0)", "Msg 547"),
        ("ALTER TABLE u ADD m int", "0,NULL"),
        ("DROP TABLE u", "Msg 208"),
    ],
)
def test_a_writer_that_waited_obeys_the_definition_that_it_finds(session, change, expected):
    holder = session()
    holder(f"BEGIN TRAN {change}")
    waiting = session().blocked("INSERT u (n) OUTPUT inserted.* VALUES (0)")
    holder("COMMIT")
    assert waiting.result() == expected
    assert holder("SET LOCK_TIMEOUT 0 DELETE t") == ""


def test_kill_rolls_back_and_lets_others_go_on(session, database):
    holder = session()
    holder("BEGIN TRAN UPDATE t SET n = 1")
    waiting = session().blocked("UPDATE t SET n += 10 OUTPUT inserted.n")
    database.execute(f"KILL {holder.id}")
    assert waiting.result() == "10"


def test_an_open_transaction_stalls_no_other_database(session, elsewhere):
    holder, other = session(), session()
    holder(f"BEGIN TRAN UPDATE t SET n = 1 CREATE TABLE #own (n int) SELECT n FROM {elsewhere}")
    assert other(f"UPDATE {elsewhere} SET n = 5 + (SELECT n FROM t) SELECT 1 n INTO #own") == ""
    assert other(f"CREATE DATABASE {other.database.name}_new") == ""
    assert holder(f"SELECT n FROM {elsewhere}") == "5"


@pytest.mark.parametrize("priority", ["NORMAL", "LOW"])
def test_a_deadlock_rolls_one_side_back_with_1205(session, elsewhere, priority):
    first, second = session(), session()
    first(f"SET DEADLOCK_PRIORITY {priority} BEGIN TRAN UPDATE t SET n += 1")
    second(f"BEGIN TRAN UPDATE {elsewhere} SET n += 10")
    waiting = first.blocked(f"UPDATE {elsewhere} SET n += 1 COMMIT")
    said = second("UPDATE t SET n += 10 COMMIT"), waiting.result()
    assert said == (("", "Msg 1205") if priority == "LOW" else ("Msg 1205", ""))
    expected = "10,10,0" if priority == "LOW" else "1,1,0"
    assert first(f"SELECT t.n, o.n, @@TRANCOUNT FROM t, {elsewhere} o") == expected


def test_a_deadlock_can_be_caught_and_retried(session, elsewhere):
    first, second = session(), session()
    first("BEGIN TRAN UPDATE t SET n += 1")
    second(f"BEGIN TRAN UPDATE {elsewhere} SET n += 10")
    waiting = first.blocked(f"UPDATE {elsewhere} SET n += 1 COMMIT")
    catching = "BEGIN TRY UPDATE t SET n = 9 END TRY BEGIN CATCH SELECT ERROR_NUMBER(), XACT_STATE() ROLLBACK END CATCH"
    assert second(f"{catching} UPDATE t SET n += 10 SELECT n FROM t") == "1205,-1 | 11"
    assert waiting.result() == ""


@pytest.mark.parametrize(
    "read", ["SELECT n FROM t WITH (UPDLOCK)", "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE SELECT n FROM t"]
)
def test_a_read_that_asks_for_locks_keeps_writers_out(session, read):
    reader = session()
    assert reader(f"BEGIN TRAN {read}") == "0"
    waiting = session().blocked("UPDATE t SET n += 1 OUTPUT inserted.n")
    reader("UPDATE t SET n = 10 COMMIT")
    assert waiting.result() == "11"


def test_a_snapshot_waits_for_nobody_and_never_overwrites_a_change(session):
    reader, writer = session(), session()
    begin = "SET TRANSACTION ISOLATION LEVEL SNAPSHOT BEGIN TRAN SELECT n FROM t"
    assert reader(begin) == "Msg 3952"
    writer("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON BEGIN TRAN UPDATE t SET n = 1")
    assert reader(begin) == "0"
    writer("COMMIT INSERT u VALUES (1)")
    assert (
        reader("SELECT n FROM t SELECT n FROM u UPDATE t SET n += 10 GO SELECT @@TRANCOUNT") == "0 | - | Msg 3960 | 0"
    )
    assert reader(begin) == "1"
    writer("INSERT u VALUES (2)")
    assert reader("UPDATE t SET n += 10 COMMIT SELECT n FROM t") == "11"


def test_application_locks(session):
    first, second = session(), session()

    def lock(name, mode="Exclusive", timeout=-1):
        return f"DECLARE @r int EXEC @r = sp_getapplock '{name}', '{mode}', @LockTimeout = {timeout} SELECT @r"

    assert first(f"BEGIN TRAN {lock('a', 'Shared')}") == "0"
    assert second(f"BEGIN TRAN {lock('a', 'Shared')} GO {lock('a', timeout=0)} GO {lock('b')}") == "0 | -1 | 0"
    waiting = first.blocked(lock("b"))
    assert second(f"{lock('a')} ROLLBACK") == "-3"
    assert waiting.result() == "1"


def test_temporary_tables_belong_to_their_session_unless_global(session, database):
    owner, other, shared = database.connect(), session(), f"##{database.name}"
    transcript(owner, f"SELECT 1 n INTO #own SELECT 2 n INTO {shared}")
    assert other(f"SELECT n FROM {shared} SELECT n FROM #own") == "2 | Msg 208"
    owner.close()
    eventually(lambda: other(f"SELECT OBJECT_ID('tempdb..{shared}')") == "NULL")


def test_single_user_with_rollback_immediate_clears_a_database_for_dropping(session, database):
    name, user = database.name, session()
    user("BEGIN TRAN DELETE t")
    assert transcript(database.connection, f"ALTER DATABASE {name} SET SINGLE_USER WITH ROLLBACK IMMEDIATE") == ""
    with database.server.connect() as latecomer:
        assert transcript(latecomer, f"USE {name}") == "Msg 924"
    assert transcript(database.connection, f"SELECT n FROM t USE master DROP DATABASE {name}") == "0"


def test_min_active_rowversion_stays_behind_what_is_uncommitted(session):
    """An incremental load that went past it would never see those rows."""
    writer, reader = session(), session()
    writer("CREATE TABLE v (n int, version rowversion) INSERT v (n) VALUES (1) BEGIN TRAN INSERT v (n) VALUES (2), (3)")
    bound = reader("SELECT CAST(MIN_ACTIVE_ROWVERSION() AS bigint)")
    writer("COMMIT")
    assert reader(f"SELECT n FROM v WHERE version >= {bound} AND version < MIN_ACTIVE_ROWVERSION()") == "2; 3"
