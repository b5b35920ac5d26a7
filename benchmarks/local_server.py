"""The local server beside Babelfish: python -m benchmarks.local_server [--quick] [--babelfish PORT]

Babelfish listens on loopback, with the password of its login sa in BABELFISH_PASSWORD. Without it, only the local
server is timed. The client is pymssql, and for the bulk load pytds (Babelfish 4.3 misreads what freebcp sends). Since a
client can cost more than either server, the servers' own CPU time is given too. Elapsed time is the best of several
rounds, taken on the two servers in turn, and CPU time is their mean.
"""

import argparse
import os
import tempfile
import time
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import psutil
import pymssql
import pytds
from pytds import tds_types

from tests.support.server import Server

DATABASE = "local_server_benchmark"
# The amount is money because Babelfish 4.3 misreads a short decimal in a bulk load.
SCHEMA = [
    """CREATE TABLE sale (id int PRIMARY KEY, code varchar(20) NOT NULL, customer nvarchar(50), amount money,
       quantity int, sold datetime2(3))""",
    "CREATE TABLE account (id int PRIMARY KEY, code varchar(20) NOT NULL UNIQUE, balance int NOT NULL)",
    "CREATE TABLE entry (id int IDENTITY PRIMARY KEY, account int NOT NULL REFERENCES account, note nvarchar(50))",
    """CREATE PROCEDURE balance_of @code varchar(20) AS BEGIN SET NOCOUNT ON
       DECLARE @balance int SELECT @balance = balance FROM account WHERE code = @code
       IF @balance IS NULL THROW 50000, 'No such account', 1; SELECT @balance END""",
    """CREATE PROCEDURE post @account int AS BEGIN SET NOCOUNT ON BEGIN TRANSACTION
       UPDATE account SET balance = balance + 1 WHERE id = @account
       INSERT entry (account, note) VALUES (@account, N'posted') COMMIT END""",
]
SALE_COLUMNS = [
    pytds.Column("id", tds_types.IntType()),
    pytds.Column("code", tds_types.NVarCharType(20)),
    pytds.Column("customer", tds_types.NVarCharType(50)),
    pytds.Column("amount", tds_types.MoneyType()),
    pytds.Column("quantity", tds_types.IntType()),
    pytds.Column("sold", tds_types.DateTime2Type(3)),
]
ACCOUNTS = 5000
QUERIES = {
    "large SELECT": ("SELECT * FROM sale", 4),
    "GROUP BY a string": ("SELECT customer, SUM(amount), COUNT(*) FROM sale GROUP BY customer", 3),
    "ORDER BY a string": ("SELECT id FROM sale ORDER BY customer, code", 3),
    "filter with LIKE": ("SELECT COUNT(*) FROM sale WHERE customer LIKE '%17%' AND amount * quantity > 10", 3),
    "join on a string": ("SELECT COUNT(*) FROM sale s JOIN account a ON a.code = s.code", 3),
    "left join on a string": ("SELECT SUM(a.id) FROM sale s LEFT JOIN account a ON a.code = s.code", 3),
    "the same without an index": ("SELECT SUM(a.id) FROM sale s LEFT JOIN staged a ON a.code = s.code", 3),
    "small table first": ("SELECT COUNT(*) FROM staged a JOIN sale s ON a.code = s.code", 3),
    "join on a string and a number": (
        "SELECT COUNT(*) FROM sale s JOIN staged a ON a.code = s.code AND a.balance = s.quantity",
        3,
    ),
    "join to groups of a string": (
        "SELECT SUM(n) FROM sale s JOIN (SELECT code, COUNT(*) n FROM staged GROUP BY code) a ON a.code = s.code",
        3,
    ),
    "string join to a derived table": (
        "SELECT COUNT(*) FROM sale s JOIN (SELECT * FROM account WHERE id > 5) a ON a.code = s.code",
        3,
    ),
    "the same, not indexed": (
        "SELECT SUM(a.n) FROM sale s JOIN (SELECT code, id + 1 n FROM staged WHERE id > 5) a ON a.code = s.code",
        3,
    ),
    "left string join to a filter": (
        "SELECT SUM(a.id) FROM sale s LEFT JOIN (SELECT * FROM staged WHERE id > 5) a ON a.code = s.code",
        3,
    ),
    "full join without an index": ("SELECT COUNT(*) FROM sale s FULL JOIN staged a ON a.code = s.code", 3),
    "full join on a string": ("SELECT COUNT(*) FROM sale s FULL JOIN account a ON a.code = s.code", 3),
    "NOT EXISTS on a string": (
        "SELECT COUNT(*) FROM sale s WHERE NOT EXISTS (SELECT * FROM staged a WHERE a.code = s.code)",
        3,
    ),
    "strings IN a query": ("SELECT COUNT(*) FROM sale WHERE code IN (SELECT code FROM account)", 3),
    "strings IN a list": ("SELECT COUNT(*) FROM sale WHERE code IN ('code-1', 'code-22', 'code-333', 'x', 'y')", 3),
    "filter on a string": ("SELECT COUNT(*) FROM sale WHERE code = 'code-22'", 3),
    "DISTINCT strings": ("SELECT DISTINCT customer FROM sale", 3),
    "COUNT of DISTINCT strings": ("SELECT COUNT(DISTINCT code) FROM sale", 3),
    "UNION of strings": ("SELECT code FROM sale UNION SELECT code FROM account", 3),
    "EXCEPT of strings": ("SELECT code FROM sale EXCEPT SELECT code FROM account", 3),
    "index on a string": ("CREATE INDEX i ON sale (code) DROP INDEX i ON sale", 3),
    "UPDATE of every row": ("UPDATE sale SET quantity = quantity + 1", 3),
}


class Subject:
    def __init__(self, port, password, pid=None):
        self.connection = pymssql.connect("127.0.0.1", "sa", password, port=port, autocommit=True)
        self.cursor = self.connection.cursor()
        for batch in (f"DROP DATABASE IF EXISTS {DATABASE}", f"CREATE DATABASE {DATABASE}", f"USE {DATABASE}", *SCHEMA):
            self.run(batch)
        for start in range(0, ACCOUNTS, 1000):
            self.run("INSERT account VALUES " + ", ".join(f"({n}, 'Code-{n}', 0)" for n in range(start, start + 1000)))
        self.run("SELECT * INTO staged FROM account")
        self.loader = pytds.connect("127.0.0.1", DATABASE, "sa", password, port=port, autocommit=True).cursor()
        # Babelfish has a process for each connection, and gives its id as @@SPID.
        pids = [pid] if pid else [self.run("SELECT @@SPID")[0][0], self.loader.execute_scalar("SELECT @@SPID")]
        self.processes = [psutil.Process(each) for each in pids]

    def run(self, sql):
        self.cursor.execute(sql)
        return self.cursor.fetchall() if self.cursor.description else None

    def call(self, procedure, arguments):
        for argument in arguments:
            self.cursor.callproc(procedure, (argument,))
            while self.cursor.nextset():
                self.cursor.fetchall()

    def load(self, rows):
        self.loader.execute("TRUNCATE TABLE sale")
        self.loader.copy_to(table_or_view="sale", columns=SALE_COLUMNS, data=rows)
        assert self.run("SELECT COUNT(*) FROM sale") == [(len(rows),)]

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)

    def close(self):
        self.loader.connection.close()
        self.run("USE master")
        self.run(f"DROP DATABASE {DATABASE}")
        self.connection.close()


def compare(name, subjects, work, target, rounds, per=1):
    best, cpu = [float("inf")] * len(subjects), [-subject.cpu_seconds() for subject in subjects]
    for _ in range(rounds):
        for number, subject in enumerate(subjects):
            start = time.perf_counter()
            work(subject)
            best[number] = min(best[number], time.perf_counter() - start)
    cpu = [(used + subject.cpu_seconds()) / rounds for used, subject in zip(cpu, subjects, strict=True)]
    line = f"{name:30}"
    for seconds in (best, cpu):
        line += "".join(f"{each * 1000 / per:11.3f}" for each in seconds).ljust(22)
        line += f"{seconds[0] / seconds[1]:7.1f}x" if len(seconds) > 1 and seconds[1] else " " * 8
    print(f"{line}{target:7}x", flush=True)


def sales(count):
    first = datetime(2024, 3, 1, 10, 20, 30)
    return [
        (
            n,
            f"Code-{n * 7 % 9973}",
            f"Customer {n * 31 % 997}",
            Decimal(n % 50000) / 100,
            n % 9,
            first + timedelta(minutes=n),
        )
        for n in range(count)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--babelfish", type=int, metavar="PORT")
    arguments = parser.parse_args()
    rows, calls, rounds = (20_000, 100, 3) if arguments.quick else (100_000, 500, 3)
    with tempfile.TemporaryDirectory() as folder:
        with Server(Path(folder, "data")) as server:
            subjects = [Subject(server.port, server.password, server.process.pid)]
            if arguments.babelfish:
                subjects.append(Subject(arguments.babelfish, os.environ["BABELFISH_PASSWORD"]))
            heads = f"{'local':>11}{'Babelfish':>11}{'ratio':>8}"
            print(f"{f'{rows:,} rows':30}{'elapsed ms':^30}{'server CPU ms':^30}\n{'':30}{heads}{heads}{'target':>8}")
            codes = [f"code-{n * 37 % ACCOUNTS}" for n in range(calls)]
            compare("procedure that reads a key", subjects, lambda s: s.call("balance_of", codes), 3, rounds * 3, calls)
            compare("procedure that writes", subjects, lambda s: s.call("post", range(calls)), 3, rounds * 3, calls)
            loaded = sales(rows)
            compare("bulk load", subjects, lambda s: s.load(loaded), 4, rounds)
            for name, (sql, target) in QUERIES.items():
                compare(name, subjects, lambda s, sql=sql: s.run(sql), target, rounds)
            for subject in subjects[1:]:
                subject.close()
        start = time.perf_counter()
        with Server(Path(folder, "data")) as server, server.connect(DATABASE):
            print(
                f"Start-up on that folder, to the first login: {time.perf_counter() - start:.2f} s (target about 1 s)"
            )


if __name__ == "__main__":
    main()
