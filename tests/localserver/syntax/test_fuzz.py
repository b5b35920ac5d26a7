"""Statements with tokens swapped at random get an answer or one of SQL Server's errors, and never an internal one."""

# ruff: noqa: E501

import random
import re

import pytds
import pytest

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter.running import INTERNAL_ERROR
from ssisdb.localserver.tsql.batch_parser import parse_batch

SCHEMA = """CREATE TABLE t (id int IDENTITY PRIMARY KEY, n decimal(20, 2) DEFAULT 1 CHECK (n <> 9), s varchar(9), d datetime, c AS id + n)
CREATE TABLE u (id int REFERENCES t ON DELETE CASCADE, s nvarchar(9), b varbinary(4), x xml)
INSERT t VALUES (1.5, 'a', '20240229'), (NULL, '[1]', NULL) INSERT u VALUES (1, N'A', 0x01, '<a>1</a>'), (2, NULL, NULL, NULL)"""
STATEMENTS = """
SELECT DISTINCT TOP (2) t.s, SUM(n) AS c FROM t LEFT JOIN u ON t.id + 1 = u.id WHERE d > '2020' GROUP BY ROLLUP (t.s) HAVING COUNT(*) > 0 ORDER BY 2 DESC
SELECT id, LAG(n, 1, 0) OVER (PARTITION BY s ORDER BY d), AVG(n) OVER (ORDER BY id ROWS 1 PRECEDING) FROM t ORDER BY s OFFSET 1 ROWS FETCH NEXT 1 ROWS ONLY
WITH r (i) AS (SELECT id FROM t UNION ALL SELECT i + 1 FROM r WHERE i < 3) SELECT i FROM r EXCEPT SELECT id FROM u
SELECT CASE WHEN s LIKE '[a-c]%' ESCAPE '!' THEN CONVERT(char(8), d, 112) ELSE ISNULL(s, 'x') END, n % 2, - id FROM t WHERE id NOT IN (SELECT id FROM u) OR n BETWEEN 1 AND 2
SELECT v.c, (SELECT MAX(b) FROM u WHERE u.s = t.s) FROM t OUTER APPLY (SELECT TOP 1 s AS c FROM u WHERE u.id = t.id ORDER BY s) v
SELECT * FROM (SELECT s, id, n FROM t) v PIVOT (MAX(n) FOR id IN ([1], [2])) p UNPIVOT (n FOR c IN ([1], [2])) q
SELECT STRING_AGG(value, ',') WITHIN GROUP (ORDER BY value) FROM t CROSS APPLY STRING_SPLIT(s, 'a') FOR XML PATH (''), TYPE
SELECT c, x.value('(/a)[1]', 'int') AS n FROM u FULL JOIN OPENJSON('[{"c": 1}]') WITH (c int '$.c') v ON c = id FOR JSON PATH
SELECT DATEADD(day, id, d), SUBSTRING(s, id, 2), ROUND(n, 1), FORMAT(d, 'yyyy'), COALESCE(n, id), TRY_CAST(s AS date), s COLLATE Latin1_General_BIN FROM t
INSERT t (n, s) OUTPUT inserted.c, inserted.* VALUES (DEFAULT, 'b'), (2, NULL)
INSERT INTO u (id, s) SELECT id, s FROM t WHERE EXISTS (SELECT * FROM u WHERE u.id = t.id) AND n > ALL (SELECT 1)
DECLARE @v int = 1 UPDATE TOP (1) v SET @v = n = n + @v, v.s += 'x' OUTPUT deleted.n, u.s FROM t v JOIN u ON u.id = v.id
DELETE t OUTPUT deleted.id, 1 FROM t RIGHT JOIN u ON t.s = u.s WHERE b IS NOT NULL
MERGE u USING (VALUES (1, 'a'), (2, 'b')) v (id, s) ON u.s = v.s WHEN MATCHED AND b = 0x01 THEN UPDATE SET id = v.id WHEN NOT MATCHED THEN INSERT (id) VALUES (v.id) WHEN NOT MATCHED BY SOURCE THEN DELETE OUTPUT $action, v.s;
DECLARE @v varchar(9) DECLARE @t TABLE (id int) BEGIN TRY SELECT @v = s FROM t IF @v = 'a' THROW 50000, @v, 1; END TRY BEGIN CATCH PRINT ERROR_MESSAGE() END CATCH
SELECT id, IDENTITY(int, 1, 1) AS c INTO #v FROM u ALTER TABLE #v ADD n int NOT NULL DEFAULT 0 CREATE UNIQUE INDEX i ON #v (id) WHERE id > 0
"""
SEEDS = [
    re.findall(r"N?'[^']*'|\[\w+\]|[@#$\w]+(?:\.\d+)?|<>|\+=|\S", line) for line in STATEMENTS.strip().splitlines()
]
VALUES = [
    "id",
    "n",
    "s",
    "d",
    "c",
    "b",
    "x",
    "@v",
    "NULL",
    "0",
    "1e308",
    "99999999999",
    "0x",
    "''",
    "(SELECT 1)",
    "COUNT(*)",
]
WORDS = [word for seed in SEEDS for word in seed]


def mutated(chance):
    """Most changes put one value for another, since that gets past the parser."""
    words = list(chance.choice(SEEDS))
    for _ in range(chance.randint(1, 3)):
        if chance.random() < 0.7:
            places = [at for at, word in enumerate(words) if word in VALUES or word[0] in "'123456789"]
            words[chance.choice(places or [0])] = chance.choice(VALUES)
        else:
            at, start = chance.randrange(len(words)), chance.randrange(len(WORDS))
            words[at : at + chance.randint(0, 3)] = WORDS[start : start + chance.randint(0, 3)]
    return " ".join(words)


def test_the_parser_accepts_or_refuses_whatever_comes():
    chance, refused = random.Random(1), 0
    for _ in range(3000):
        text = mutated(chance)
        try:
            parse_batch(text[: chance.choice([None, chance.randrange(len(text))])])
        except SqlError:
            refused += 1
    assert 0 < refused < 3000


@pytest.mark.parametrize("count", [500, pytest.param(6000, marks=pytest.mark.slow)])
def test_no_statement_fails_inside_the_server(database, count):
    database.execute(SCHEMA)

    def error_of(text):
        try:
            database.execute(f"BEGIN TRANSACTION {'; ' * text.startswith('WITH')}{text}")
        except pytds.DatabaseError as error:
            return error
        finally:
            database.execute("IF @@TRANCOUNT > 0 ROLLBACK")

    assert [error_of(" ".join(seed)) for seed in SEEDS] == [None] * len(SEEDS)
    chance = random.Random(count)
    errors = {text: error_of(text) for text in (mutated(chance) for _ in range(count))}
    faults = {error.text: text for text, error in errors.items() if error and error.number == INTERNAL_ERROR}
    faults |= {error.text: text for text, error in errors.items() if error and "size or shape" in error.text}
    assert not faults, "\n".join(f"{fault}\n{text}" for fault, text in faults.items())
    assert None in errors.values()


@pytest.mark.parametrize(
    "text",
    [
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
        "SELECT " + "- " * 5000 + "1",
        "SELECT 1 WHERE " + "(" * 5000 + "1 = 1" + ")" * 5000,
        "SELECT * FROM " + "(SELECT * FROM " * 5000 + "t" + ") t" * 5000,
        "SELECT 1 FROM t" + " CROSS JOIN t" * 20000,
        "SELECT 1" + " COLLATE Latin1_General_BIN" * 20000,
        "SELECT 1" + " UNION SELECT 1 EXCEPT SELECT 2" * 20000,
        "WITH a AS (SELECT 1 n)"
        + "".join(f", {'a' * (n + 1)} AS (SELECT x.n FROM {'a' * n} x, {'a' * n} y)" for n in range(1, 40))
        + f" SELECT * FROM {'a' * 40}",
        "SELECT " + "NULLIF(" * 60 + "@@SPID" + ", 1)" * 60,
    ],
    ids=lambda text: text[:40],
)
@pytest.mark.slow
def test_a_statement_that_is_too_deep_ends_only_itself(database, text):
    with pytest.raises(pytds.DatabaseError) as raised:
        database.execute(text)
    assert raised.value.number in (191, 8623, 8631)
    assert database.value("SELECT 1") == 1
