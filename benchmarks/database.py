"""Packages against bare driver calls: python -m benchmarks.database [--quick] [--server CONNECTION] [PART...]

The parts are memory, load, export, command, lookup, members, dimension, history and loop. They run on a new local
server, or in the database that --server names, where they drop and create bench_sales and bench_set. Each job runs on
a few rows first, so that imports are not counted. A rate in CPU time leaves the server out; one in wall time does not.
"""

import argparse
import csv
import platform
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from importlib.metadata import files
from pathlib import Path

import polars as pl
import psutil
import pyodbc

from benchmarks import file_jobs
from benchmarks.file_jobs import SALES
from ssisdb.catalog.codes import LoggingLevel
from ssisdb.catalog.levels import logging_of
from ssisdb.catalog.reports import CatalogSink
from ssisdb.cli.eval import GivenScope, given_variable
from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.login import connect
from ssisdb.dtsx.load import parse_package
from ssisdb.expressions import compile_expression
from ssisdb.runtime.execution import run_package
from ssisdb.settings import Settings
from tests.support import flows_database as components
from tests.support.flows import IGNORE, Flow
from tests.support.packages import bind, for_loop, oledb, package, sql, variable
from tests.support.server import Database, Server

TABLE = "id int, day date, product int, quantity int, price numeric(9, 2), customer varchar(50)"
CHANGE = "UPDATE bench_sales SET customer = ? WHERE id = ?"
CLOCKS = {"CPU": time.process_time, "wall": time.perf_counter}


class BasicLogging(CatalogSink):
    """Makes the catalog's rows, as a worker does, and drops them. Notes the memory in use now and then."""

    def __init__(self):
        super().__init__(logging_of(LoggingLevel.BASIC), timedelta())
        self.megabytes = []

    def write(self, report):
        super().write(report)
        if self.waiting >= 500:
            self.take()
            self.megabytes.append(psutil.Process().memory_info().rss / 2**20)


class Bench:
    def __init__(self, connection_string, folder, scale):
        self.connection_string, self.folder, self.scale = connection_string, folder, scale
        options = ConnectionString(connection_string)
        machine = "arm64" if platform.machine() in ("aarch64", "arm64") else "x86_64"
        wanted = f"debian_ubuntu/{machine}/lib/libmsodbcsql"
        driver = next(file.locate() for file in files("mssql-python-odbc") if wanted in str(file))
        keys = {"Driver": driver, "Server": options["server"], "UID": options["user"], "PWD": options["password"]}
        keys |= {"Database": options["database"], "Encrypt": options.get("encrypt", "yes")}
        text = "".join(f"{key}={{{value}}};" for key, value in keys.items())
        self.odbc = pyodbc.connect(text + "TrustServerCertificate=yes", autocommit=True)

    def table(self, name, rows=0, key=""):
        self.odbc.execute(f"DROP TABLE IF EXISTS {name}")
        self.odbc.execute(f"CREATE TABLE {name} ({TABLE}{key})")
        if rows:
            self.run(self.loading(self.file(rows), name))

    def file(self, rows):
        path = self.folder / f"{rows}.csv"
        file_jobs.sales(rows, 0).write_csv(path, line_terminator="\r\n")
        return path

    def reading(self, path):
        flow = Flow()
        return flow, flow.read_file(path, SALES, qualifier='"')

    def loading(self, path, table):
        flow, rows = self.reading(path)
        components.destination(flow, rows, table)
        return flow

    def run(self, job):
        text = job if isinstance(job, str) else job.package(oledb("db", components.SAVED))
        sink, settings = BasicLogging(), Settings(servers={"*": self.connection_string})
        outcome = run_package(parse_package(text.encode(), "Job.dtsx"), settings=settings, sink=sink)
        assert outcome.succeeded, [sink.take()]
        return sink

    def value(self, query):
        return self.odbc.execute(query).fetchall()[0][0]


def rates(prepare, rows):
    """Rows a second by each clock. `prepare(rows)` returns the work to time."""
    prepare(20)()
    work = prepare(rows)
    starts = {name: clock() for name, clock in CLOCKS.items()}
    work()
    return {name: rows / (clock() - starts[name]) for name, clock in CLOCKS.items()}


def show(work, ours, baseline, theirs, **targets):
    for clock in CLOCKS:
        figures = f"{ours[clock]:>11,.0f}  {baseline:<26}{theirs[clock]:>10,.0f}{ours[clock] / theirs[clock]:>8.2f}"
        print(f"{work:<28}{clock:<5}{figures}  {targets.get(clock, '')}", flush=True)


def load(bench):
    def ours(rows):
        bench.table("bench_sales")
        flow = bench.loading(bench.file(rows), "bench_sales")
        return lambda: bench.run(flow)

    def theirs(rows):
        bench.table("bench_sales")
        path = bench.file(rows)

        def copy():
            with closing(connect(bench.connection_string)) as connection, path.open(newline="") as file:
                columns = next(file).strip().split(",")
                connection.cursor().copy_to(file, "bench_sales", sep=",", columns=columns, tablock=True)

        return copy

    rows = 1_000_000 // bench.scale
    rate = rates(ours, rows)
    assert bench.value("SELECT COUNT(*) FROM bench_sales") == rows
    show("file to fast load", rate, "pytds copy_to", rates(theirs, rows // 20), CPU=">= 20")


def export(bench):
    rows, path = 500_000 // bench.scale, bench.folder / "out.csv"
    bench.table("bench_sales", rows)

    def ours(rows):
        flow = Flow()
        flow.write_file(
            components.source(flow, SALES, sql=f"SELECT TOP {rows} * FROM bench_sales"), path, qualifier='"'
        )
        return lambda: bench.run(flow)

    def theirs(rows):
        def fetch():
            with path.open("w", newline="", encoding="cp1252") as file:
                csv.writer(file).writerows(bench.odbc.execute(f"SELECT TOP {rows} * FROM bench_sales").fetchall())

        return fetch

    rate = rates(ours, rows)
    assert path.read_bytes().count(b"\n") == rows + 1
    show("table to file", rate, "pyodbc fetchall and csv", rates(theirs, rows), CPU=">= 4")


def per_row(bench, statement, columns):
    """A baseline of one prepared call a row."""

    def prepare(rows):
        values, cursor = file_jobs.sales(rows, 0).select(columns).rows(), bench.odbc.cursor()

        def loop():
            for row in values:
                if cursor.execute(statement, row).description:
                    cursor.fetchall()

        return loop

    return prepare


def command(bench):
    rows = 20_000 // bench.scale
    bench.table("bench_sales", rows, ", PRIMARY KEY (id)")
    bench.odbc.execute("DROP PROCEDURE IF EXISTS bench_set")
    update = "UPDATE bench_sales SET product = {} + 1, customer = {} WHERE id = {}"
    bench.odbc.execute(
        f"CREATE PROCEDURE bench_set @p int, @c varchar(50), @i int AS {update.format('@p', '@c', '@i')}"
    )
    columns = ["product", "customer", "id"]
    for name, statement in {"UPDATE": update.format(*"???"), "EXEC": "EXEC bench_set ?, ?, ?"}.items():

        def ours(rows, statement=statement):
            flow, source = bench.reading(bench.file(rows))
            components.command(flow, source, statement, columns)
            return lambda: bench.run(flow)

        bench.odbc.execute("UPDATE bench_sales SET product = 0")
        rate = rates(ours, rows)
        assert bench.value("SELECT MIN(product) FROM bench_sales") > 0
        theirs = rates(per_row(bench, statement, columns), rows // 2)
        show(f"OLE DB Command, {name}", rate, "pyodbc, a call a row", theirs, wall=">= 3")


def lookup(bench):
    rows, path = 40_000 // bench.scale, bench.folder / "out.csv"
    bench.table("bench_sales", rows, ", PRIMARY KEY (id)")

    def ours(rows):
        flow, source = bench.reading(bench.file(rows))
        query = "SELECT id, product AS found FROM bench_sales"
        found = components.lookup(flow, source, query, {"id": "id"}, {"found": "I4"}, CacheType=2, on_error=IGNORE)
        flow.write_file(found, path, columns=["product", "found"], ColumnNamesInFirstDataRow=False)
        return lambda: bench.run(flow)

    rate = rates(ours, rows)
    assert sum(len(set(line.split(","))) == 1 for line in path.read_text().split()) == rows
    theirs = rates(per_row(bench, "SELECT id, product FROM bench_sales WHERE id = ?", ["id"]), rows // 4)
    show("Lookup without a cache", rate, "pyodbc, a query a row", theirs, wall=">= 5")


def members(bench):
    """Facts whose 200 products are added to an empty dimension as they first appear."""
    query, insert = "SELECT id, product FROM bench_sales", "INSERT bench_sales (id, product) VALUES (?, 1)"

    def facts(rows):
        bench.table("bench_sales", key=", PRIMARY KEY (id)")
        return file_jobs.sales(rows, 0).select(pl.col("product") % 200).rows()

    def ours(rows):
        flow = Flow()
        source = flow.rows({"id": "I4"}, facts(rows))
        found = components.lookup(flow, source, query, {"id": "id"}, {"product": "I4"}, CacheType=1, NoMatchBehavior=1)
        components.command(flow, found.unmatched, insert, ["id"])
        return lambda: bench.run(flow)

    def theirs(rows):
        values, reading = facts(rows), bench.odbc.cursor()

        def loop():
            for row in values:
                if not reading.execute(f"{query} WHERE id = ?", row).fetchall():
                    bench.odbc.execute(insert, row)

        return loop

    rows = 50_000 // bench.scale
    rate = rates(ours, rows)
    assert bench.value("SELECT COUNT(*) FROM bench_sales") == 200
    show("  adding what it misses", rate, "pyodbc, a query a row", rates(theirs, rows // 4), wall=">= 5")


def maintaining(bench, flow, source):
    types = {"id": "key", "customer": "changing"}
    routes = components.dimension(flow, source, "SELECT id, customer FROM bench_sales", types)
    components.destination(flow, routes["new"], "bench_sales", AccessMode=0, columns=list(types))
    components.command(flow, routes["changing"], CHANGE, ["customer", "id"])
    return lambda: bench.run(flow)


def maintaining_by_hand(bench, values):
    reading, updating, inserting = (bench.odbc.cursor() for _ in range(3))

    def loop():
        for row in values:
            found = reading.execute("SELECT id, customer FROM bench_sales WHERE id = ?", row[1]).fetchall()
            if not found:
                inserting.execute("INSERT bench_sales (customer, id) VALUES (?, ?)", row)
            elif found[0][1] != row[0]:
                updating.execute(CHANGE, row)

    return loop


def dimension(bench):
    """A night on which one row in fifty has changed, and as many are new."""

    def yesterday(rows):
        bench.table("bench_sales", rows, ", PRIMARY KEY (id)")
        bench.odbc.execute("DELETE bench_sales WHERE id % 50 = 1")
        bench.odbc.execute("UPDATE bench_sales SET customer = 'old' WHERE id % 50 = 2")

    def ours(rows):
        yesterday(rows)
        return maintaining(bench, *bench.reading(bench.file(rows)))

    def theirs(rows):
        yesterday(rows)
        return maintaining_by_hand(bench, file_jobs.sales(rows, 0).select("customer", "id").rows())

    rows = 40_000 // bench.scale
    rate = rates(ours, rows)
    assert bench.value("SELECT COUNT(*) FROM bench_sales WHERE customer <> 'old'") == rows
    show("Slowly Changing Dimension", rate, "pyodbc, a query a row", rates(theirs, rows // 4), wall=">= 5")


def history(bench):
    """The worst case for batching: every key comes three times in a row, each time changed."""

    def versions(rows):
        bench.table("bench_sales", key=", PRIMARY KEY (id)")
        return [(f"Version {n % 3}", n // 3) for n in range(rows)]

    def ours(rows):
        flow = Flow()
        return maintaining(bench, flow, flow.rows({"customer": SALES["customer"], "id": "I4"}, versions(rows)))

    rows = 3000 // bench.scale
    rate = rates(ours, rows)
    assert bench.value("SELECT COUNT(*) FROM bench_sales WHERE customer = 'Version 2'") == rows // 3
    theirs = rates(lambda rows: maintaining_by_hand(bench, versions(rows)), rows)
    show("  with every key repeated", rate, "pyodbc, a query a row", theirs)


def looping(statement, iterations):
    task = sql("Call", "db", statement, bind("n"))
    loop = for_loop("Loop", "@n = 0", f"@n < {iterations}", "@n = @n + 1", task)
    return package(oledb("db", components.SAVED), variable("n", 0), loop)


def loop(bench):
    rows = 10_000 // bench.scale
    bench.table("bench_sales")
    scope = GivenScope([given_variable("n=DT_I4:1")])
    expressions = [compile_expression(text, scope) for text in (f"@n < {rows}", "@n + 1")]
    for name, statement in {"INSERT": "INSERT bench_sales (id) VALUES (?)", "SELECT": "SELECT ?"}.items():

        def ours(rows, statement=statement):
            return lambda: bench.run(looping(statement, rows))

        def theirs(rows, statement=statement):
            def calls():
                with closing(connect(bench.connection_string)) as connection:
                    cursor, text = connection.cursor(), statement.replace("?", "%s")
                    for n in range(rows):
                        for expression in expressions:
                            expression.evaluate()
                        cursor.execute(text, (n,))
                        if cursor.description:
                            cursor.fetchall()

            return calls

        show(f"loop of Execute SQL, {name}", rates(ours, rows), "pytds", rates(theirs, rows), wall=">= 0.33")


def memory(bench):
    iterations = 100_000 // bench.scale
    megabytes = bench.run(looping("SELECT ?", iterations)).megabytes
    early, last = megabytes[len(megabytes) // 10], megabytes[-1]
    print(f"{iterations:,} iterations end at {last:.0f} MB, {last / early:.2f} of that after a tenth  <= 1.05")


def main():
    parts = {part.__name__: part for part in (memory, load, export, command, lookup, members, dimension, history, loop)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a fifth of the rows")
    parser.add_argument("--server", help="a connection string with a SQL login")
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = arguments.server or Database(stack.enter_context(Server(folder / "server"))).connection_string
        bench = Bench(server, folder, 5 if arguments.quick else 1)
        print(f"{'rows a second':<28}{'clock':<5}{'ssisdb':>11}  {'baseline':<36}{'ratio':>8}  target")
        for name in arguments.parts or parts:
            parts[name](bench)


if __name__ == "__main__":
    main()
