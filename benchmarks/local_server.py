"""The local server beside Babelfish: python -m benchmarks.local_server [--quick] [--babelfish PORT]

Babelfish listens on loopback, with the password of its login sa in BABELFISH_PASSWORD. Without it, only the local
server is timed. The clients are FreeTDS's (pymssql and freebcp), which cost less than either server. Each figure is
the best of several rounds, taken on the two servers in turn.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pymssql

from tests.support.server import Server

DATABASE = "local_server_benchmark"
SCHEMA = [
    """CREATE TABLE sale (id int PRIMARY KEY, code varchar(20) NOT NULL, customer nvarchar(50), amount decimal(12, 2),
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
ACCOUNTS = 5000
QUERIES = {
    "large SELECT": ("SELECT * FROM sale", 4),
    "GROUP BY a string": ("SELECT customer, SUM(amount), COUNT(*) FROM sale GROUP BY customer", None),
    "ORDER BY a string": ("SELECT id FROM sale ORDER BY customer, code", None),
    "filter with LIKE": ("SELECT COUNT(*) FROM sale WHERE customer LIKE '%17%' AND amount * quantity > 10", None),
    "join on a string": ("SELECT COUNT(*) FROM sale s JOIN account a ON a.code = s.code", None),
    "UPDATE of every row": ("UPDATE sale SET quantity = quantity + 1", None),
}


class Subject:
    def __init__(self, port, password):
        self.port, self.password = port, password
        self.connection = pymssql.connect("127.0.0.1", "sa", password, port=port, autocommit=True)
        self.cursor = self.connection.cursor()
        for batch in (f"DROP DATABASE IF EXISTS {DATABASE}", f"CREATE DATABASE {DATABASE}", f"USE {DATABASE}", *SCHEMA):
            self.run(batch)
        for start in range(0, ACCOUNTS, 1000):
            self.run("INSERT account VALUES " + ", ".join(f"({n}, 'Code-{n}', 0)" for n in range(start, start + 1000)))

    def run(self, sql):
        self.cursor.execute(sql)
        return self.cursor.fetchall() if self.cursor.description else None

    def call(self, procedure, arguments):
        for argument in arguments:
            self.cursor.callproc(procedure, (argument,))
            while self.cursor.nextset():
                self.cursor.fetchall()

    def load(self, file, rows):
        self.run("TRUNCATE TABLE sale")
        address = ["-S", f"127.0.0.1:{self.port}", "-U", "sa", "-P", self.password, "-D", DATABASE]
        subprocess.run(
            ["freebcp", "sale", "in", file, "-c", "-b", str(rows), *address], check=True, capture_output=True
        )
        assert self.run("SELECT COUNT(*) FROM sale") == [(rows,)]

    def close(self):
        self.run("USE master")
        self.run(f"DROP DATABASE {DATABASE}")
        self.connection.close()


def compare(name, subjects, work, target, rounds, per=1):
    best = [float("inf")] * len(subjects)
    for _ in range(rounds):
        for number, subject in enumerate(subjects):
            start = time.perf_counter()
            work(subject)
            best[number] = min(best[number], (time.perf_counter() - start) * 1000 / per)
    beside = f"{best[1]:12.3f}{best[0] / best[1]:8.1f}x" if len(best) > 1 else " " * 21
    print(f"{name:28}{best[0]:12.3f}{beside}{f'{target:7}x' if target else ''}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--babelfish", type=int, metavar="PORT")
    arguments = parser.parse_args()
    rows, calls, rounds = (20_000, 100, 3) if arguments.quick else (200_000, 500, 3)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "sales.txt")
        line = "{0}\tCode-{1}\tCustomer {2}\t{3}.25\t{4}\t2024-03-{5:02} 10:20:30.123\n"
        file.write_text(
            "".join(line.format(n, n * 7 % 9973, n * 31 % 997, n % 500, n % 9, n % 28 + 1) for n in range(rows))
        )
        with Server(Path(folder, "data")) as server:
            subjects = [Subject(server.port, server.password)]
            if arguments.babelfish:
                subjects.append(Subject(arguments.babelfish, os.environ["BABELFISH_PASSWORD"]))
            print(f"{f'ms; {rows:,} rows':28}{'local':>12}{'Babelfish':>12}{'ratio':>9}{'target':>8}")
            codes = [f"code-{n * 37 % ACCOUNTS}" for n in range(calls)]
            compare("procedure that reads a key", subjects, lambda s: s.call("balance_of", codes), 3, rounds * 3, calls)
            compare("procedure that writes", subjects, lambda s: s.call("post", range(calls)), 3, rounds * 3, calls)
            compare("bulk load", subjects, lambda s: s.load(file, rows), 4, rounds)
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
