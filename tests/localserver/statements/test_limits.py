"""Batches that are too big, too deep or nonsense end only their own request."""

import random
import re
from pathlib import Path

import pytest

from ssisdb.localserver.interpreter.running import as_sql_error
from tests.support.transcripts import transcript

INTERNAL_ERROR = "Msg 3624"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("BEGIN " * 190 + "SELECT 1" + " END" * 190, "1"),
        ("BEGIN " * 5000 + "SELECT 1" + " END" * 5000, "Msg 191"),
        ("IF 1 = 0 PRINT 1 ELSE " * 5000 + "PRINT 2", "Msg 191"),
        ("IF 1 = 1 " + "".join(f"a{n}: " for n in range(20_000)) + "PRINT 2", "Msg 191"),
        ("SELECT " + "(" * 5000 + "1" + ")" * 5000, "Msg 191"),
        ("DECLARE @n int = 0 " + "SET @n += 1 " * 3000 + "SELECT @n", "3000"),
        (f"CREATE TABLE t ({', '.join(f'c{n} bit' for n in range(1025))})", "Msg 1702"),
        ("DECLARE @s nvarchar(max) = REPLICATE(CAST(' ' AS nvarchar(max)), 33 * 1024 * 1024) EXEC (@s)", "Msg 40514"),
        (f"CREATE PROC p {', '.join(f'@p{n} int' for n in range(2101))} AS RETURN", "Msg 180"),
        (f"SELECT 1 FROM {', '.join(f'sys.schemas s{n}' for n in range(65))}", "- | Msg 40514"),
        ("CREATE PROC p AS EXEC ('EXEC p') GO EXEC p", "Msg 217"),
    ],
    ids=lambda value: value[:24],
)
def test_limits(database, script, expected):
    assert transcript(database.connection, script) == expected
    assert database.value("SELECT 1") == 1


@pytest.mark.slow
def test_concatenation_stops_at_the_size_of_one_value(database):
    script = "DECLARE @s nvarchar(max) = REPLICATE(CAST('a' AS nvarchar(max)), 250000001) SET @s += @s SELECT LEN(@s)"
    assert transcript(database.connection, script) == "Msg 7119 | 250000001"


def test_an_internal_fault_logs_its_place_and_not_its_text(caplog):
    try:
        int("Secret".lower())
    except ValueError as fault:
        assert "secret" in as_sql_error(None, fault).message
    assert "test_limits.py" in caplog.text
    assert "secret" not in caplog.text


def mutated_scripts(count):
    """The scripts of the other tests here, each with a word dropped, doubled or taken from another."""
    chance = random.Random(7)
    text = "".join(file.read_text() for file in sorted(Path(__file__).parent.glob("test_*.py")))
    # Loops and waits might never end, and the rest would reach beyond the test's database.
    unsafe = re.compile(r"WHILE|GOTO|WAITFOR|USE |message|DATABASE|master|msdb|tempdb|LOGIN|PASSWORD|MSforeach")
    found = [line for line in re.findall(r"(?m)^    ([A-Z].*) => ", text) if not unsafe.search(line)]
    scripts = [re.findall(r"N?'[^']*'|[\w@#]+|[-+]?\S", line) for line in found]
    for _ in range(count):
        words = list(chance.choice(scripts))
        at = chance.randrange(len(words))
        words[at : at + 1] = chance.choice([[], [words[at]] * 2, *[[chance.choice(chance.choice(scripts))]] * 3])
        yield " ".join(words)


@pytest.mark.parametrize("count", [200, pytest.param(5000, marks=pytest.mark.slow)])
def test_no_mutated_script_makes_the_server_fail(database, count):
    database.execute("CREATE TABLE t (id int IDENTITY, a int UNIQUE, b int) INSERT t (a) VALUES (1), (2)")
    database.execute("CREATE USER ann WITHOUT LOGIN CREATE USER bob WITHOUT LOGIN CREATE ROLE staff")
    for script in mutated_scripts(count):
        with database.connect(timeout=60) as connection:
            assert INTERNAL_ERROR not in transcript(connection, f"BEGIN TRAN GO {script}"), script
