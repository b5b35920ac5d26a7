"""Packages against bare driver calls: python -m benchmarks.database [--quick] [--server CONNECTION] [PART...]

They run on a new local server, or in the database that --server names, where they drop and create objects named
bench_*. Each job runs on a few rows first, so that imports are not counted. A rate in CPU time leaves the server out;
one in wall time does not.
"""

import argparse
import csv
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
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
from tests.support.flows import IGNORE, REDIRECT, Flow
from tests.support.odbc import DRIVERS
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
        keys = {
            "Driver": DRIVERS["microsoft"],
            "Server": options["server"],
            "UID": options["user"],
            "PWD": options["password"],
        }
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


def shapes(bench):
    """Table to table, for rows unlike the sales above."""
    cases = {
        "200 columns": (
            10_000,
            {f"c{n}": [("int", "I4", "n"), ("nvarchar(9)", "WSTR,9", "N'é'")][n % 2] for n in range(200)},
        ),
        "Cyrillic and GUIDs": (
            100_000,
            {"s": ("nvarchar(40)", "WSTR,40", "N'Товар ' + STR(n)"), "g": ("uniqueidentifier", "GUID", "NEWID()")},
        ),
        "20 kB texts": (5_000, {"s": ("nvarchar(max)", "NTEXT", "REPLICATE(CAST(STR(n) AS nvarchar(max)), 1000)")}),
    }
    for name, (rows, columns) in cases.items():
        rows //= bench.scale
        bench.table("bench_sales", rows)
        for table in ("bench_from", "bench_to"):
            bench.odbc.execute(f"DROP TABLE IF EXISTS {table}")
            bench.odbc.execute(
                f"CREATE TABLE {table} ({', '.join(f'{c} {type}' for c, (type, _, _) in columns.items())})"
            )
        values = ", ".join(value for _, _, value in columns.values())
        bench.odbc.execute(f"INSERT bench_from SELECT {values} FROM (SELECT id AS n FROM bench_sales) numbers")

        def ours(rows, columns=columns):
            flow, types = Flow(), {column: type for column, (_, type, _) in columns.items()}
            components.destination(
                flow, components.source(flow, types, sql=f"SELECT TOP {rows} * FROM bench_from"), "bench_to"
            )
            return lambda: bench.run(flow)

        def theirs(rows, columns=columns):
            markers = ", ".join("?" * len(columns))
            cursor = bench.odbc.cursor()
            cursor.fast_executemany = True
            query = f"SELECT TOP {rows} * FROM bench_from"
            return lambda: cursor.executemany(
                f"INSERT bench_to VALUES ({markers})", bench.odbc.execute(query).fetchall()
            )

        show(f"copy, {name}", rates(ours, rows), "pyodbc fast_executemany", rates(theirs, rows // 5))


def refusals(bench):
    """A fast load that redirects duplicate keys."""
    for every in (1000, 2, 1):

        def prepared(rows, every=every):
            bench.table("bench_sales", rows, ", PRIMARY KEY (id)")
            bench.odbc.execute(f"DELETE bench_sales WHERE id % {every} > 0")

        def ours(rows, prepared=prepared):
            prepared(rows)
            flow, source = bench.reading(bench.file(rows))
            flow.collect(components.destination(flow, source, "bench_sales", on_error=REDIRECT), columns=["id"])
            return lambda: bench.run(flow)

        def theirs(rows, prepared=prepared):
            prepared(rows)
            return per_row(bench, "INSERT bench_sales VALUES (?, ?, ?, ?, ?, ?)", list(SALES))(rows)

        rows = (50_000 if every == 1000 else 5000) // bench.scale
        rate = rates(ours, rows)
        assert bench.value("SELECT COUNT(*) FROM bench_sales") == rows
        show(f"load, 1 in {every} refused", rate, "pyodbc, a call a row", rates(theirs, 5000 // bench.scale))


def per_row(bench, statement, columns):
    """A baseline of one prepared call a row."""

    def prepare(rows):
        values, cursor = file_jobs.sales(rows, 0).select(columns).rows(), bench.odbc.cursor()

        def loop():
            for row in values:
                with suppress(pyodbc.IntegrityError):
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
    every = (memory, load, export, shapes, refusals, command, lookup, members, dimension, history, loop)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a fifth of the rows")
    parser.add_argument("--server", help="a connection string with a SQL login")
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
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
