"""The components that read or keep rows outside the flow, against the same work by hand, with Copy Column and the
Balanced Data Distributor: python -m benchmarks.io_components

Where rows come from nowhere else, both sides read them from a raw file. The ODBC cases need PostgreSQL, as tests do.
"""

import json
from contextlib import closing
from functools import cached_property
from urllib.request import urlopen

import numpy as np
import polars as pl
from lxml import etree
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from benchmarks.components import NARROW, sample, saved
from benchmarks.ranking import Cases, Trial
from benchmarks.tasks import DB, LINE, fetch
from benchmarks.workbench import Workbench
from ssisdb.dataflow.raw_file import RawReader
from tests.support import flows_database as components
from tests.support import packages
from tests.support.flows import IGNORE, REDIRECT, Flow
from tests.support.flows_transforms import counted, union
from tests.support.postgres import PostgresDatabase, running_postgres

cases = Cases(__doc__)
COUNT = packages.variable("count", 0)
MORE = {f"{name}{n}": name for n in range(49) for name in NARROW}
SQL_TYPES = {"I4": "int", "NUMERIC,9,2": "numeric(9, 2)", "WSTR,4000": "varchar(4000)"}
PAGE_ROWS = 1000
NAMESPACES = 'xmlns="http://www.w3.org/2005/Atom" xmlns:m="urn:m" xmlns:d="urn:d"'


class Bench(Workbench):
    @cached_property
    def postgres(self):
        database = PostgresDatabase(self.enter_context(running_postgres()))
        self.enter_context(closing(database.connection))
        self.servers["Warehouse"] = database.connection_string
        return database


def shaped(rows, shape):
    if shape == "300 columns":
        return sample(rows).with_columns(**MORE), NARROW | {name: NARROW[source] for name, source in MORE.items()}
    return sample(rows, "{} " + "Société & Fils, " * (124 if shape == "2,000 characters" else 1)), NARROW


def in_shapes(label, rows, baseline, *arguments):
    """Register a case for narrow rows, and for fewer that are wide or long."""

    def register(prepare):
        for shape, share in {"rows": 1, "300 columns": 40, "2,000 characters": 10}.items():
            cases.add(f"{label}, {shape}", rows // share, baseline, shape, *arguments)(prepare)
        return prepare

    return register


def start(bench, frame, types, name="Flow"):
    """A flow that reads these rows, its output, and a function that reads them by hand."""
    file, flow = saved(frame, types, bench.folder / f"{name}.raw")[0], Flow(name)

    def read():
        with file.open("rb") as opened:
            return pl.concat(RawReader(opened, ""))

    return flow, flow.raw_file(file, types), read


def counting(bench, flow, output, *parts):
    """A function that runs the flow and returns how many rows leave by the output."""
    rows = counted(flow, output)
    flow.component("DataReaderDestinationAdapter").input(rows, rows.columns)
    run = bench.loaded(flow.package(COUNT, *parts))
    return lambda: run()["count"]


@in_shapes("Raw File to Raw File", 200_000, "Polars IPC")
def raw_file(bench, rows, shape):
    frame, types = shaped(rows, shape)
    (flow, source, _), folder = start(bench, frame, types), bench.folder
    frame.write_ipc(folder / "in.ipc")
    flow.component("RawDestination", FileName=r"C:\Data\out\rows").input(source, types)
    return Trial(
        bench.loaded(flow.package()),
        lambda: pl.read_ipc((folder / "in.ipc").read_bytes()).write_ipc(folder / "out/rows"),
        lambda _: (folder / "out/rows").stat().st_size >= frame.estimated_size(),
        lambda: bench.fresh("out"),
    )


@in_shapes("Recordset Destination", 20_000, "Polars rows")
def recordset(bench, rows, shape):
    frame, types = shaped(rows, shape)
    flow, source, read = start(bench, frame, types)
    flow.collect(source)
    run = bench.loaded(flow.package())
    return Trial(lambda: run()["out"].rows, lambda: read().rows(), lambda found: found[rows - 1] == frame.row(-1))


@in_shapes("Copy Column", 200_000, "Polars")
def copy_column(bench, rows, shape):
    flow, source, read = start(bench, *shaped(rows, shape))
    component = flow.component("CopyMap")
    output = component.output(synchronous=component.input(source, source.columns))
    for name, column in source.columns.items():
        copy = output.column(f"{name} copy", column.type, CopyColumnId=column)
        copy.element.find("properties/property").set("name", "copyColumnId")
    return Trial(
        counting(bench, flow, output), lambda: len(read().with_columns(pl.all().name.suffix(" copy"))), rows.__eq__
    )


@in_shapes("Balanced Data Distributor", 200_000, "Polars")
def distributor(bench, rows, shape):
    flow, source, read = start(bench, *shaped(rows, shape))
    component = flow.component("BDD")
    input = component.input(source)
    joined = union(flow, [component.output(synchronous=input) for _ in range(3)], shaped(0, shape)[1])
    return Trial(counting(bench, flow, joined), lambda: len(read()), rows.__eq__)


@in_shapes("Cache Transform and Lookup", 200_000, "Polars", "id", False)
@cases.add("Cache Transform and Lookup, by a string", 100_000, "Polars", "rows", "name", False)
@cases.add("Cache Transform and Lookup, through a file", 200_000, "Polars", "rows", "id", True)
def cache(bench, rows, shape, key, in_file):
    """Half the rows find no match."""
    frame, types = shaped(rows, shape)
    reference = frame.filter(pl.col("id") % 2 == 0).unique(key).rename(lambda name: f"r{name}")
    kept = {f"r{name}": type for name, type in types.items()}
    fill, source, read_reference = start(bench, reference, kept, "Fill")
    transform = fill.component("Cache", connection="cache")
    transform.output(synchronous=(input := transform.input(source)))
    for name in kept:
        input.column(name, CacheColumnName=name)
    use, source, read = start(bench, frame.select(key), {key: types[key]}, "Use")
    found = components.lookup(
        use, source, "", {key: f"r{key}"}, kept, connection="cache", ConnectionType=1, NoMatchBehavior=1
    )
    for output in counted(use, found), found.unmatched:
        use.component("DataReaderDestinationAdapter").input(output, output.columns)
    manager = packages.connection("cache", "CACHE", r"C:\Data\cache.caw", UseFile=in_file)
    run = bench.loaded(packages.package(COUNT, manager, packages.chain(fill.task(), use.task())))

    def theirs():
        reference = read_reference()
        if in_file:
            reference.write_ipc(bench.folder / "cache.ipc")
        joined = read().join(
            reference, left_on=key, right_on=f"r{key}", how="left", coalesce=False, maintain_order="left"
        )
        return len(joined.drop_nulls("rid"))

    return Trial(lambda: run()["count"], theirs, theirs().__eq__)


def load(bench, frame, types):
    bench.table(", ".join(f'"{name}" {SQL_TYPES[type]}' for name, type in types.items()))
    flow, source, _ = start(bench, frame, types)
    components.destination(flow, source, "t")
    bench.loaded(flow.package(DB))()


@in_shapes("Lookup with a full cache", 4000, "pytds and Polars")
def full_cache(bench, rows, shape):
    frame, types = shaped(rows, shape)
    load(bench, frame, types)
    flow, source, read = start(bench, frame.select(wanted="key"), {"wanted": "I4"})
    found = components.lookup(flow, source, "SELECT * FROM t", {"wanted": "id"}, types)

    def theirs():
        reference = pl.DataFrame(fetch(bench, "SELECT * FROM t"), frame.schema, orient="row")
        return len(read().join(reference, left_on="wanted", right_on="id"))

    return Trial(counting(bench, flow, found, DB), theirs, rows.__eq__)


def names(count):
    letters = np.random.default_rng(7).integers(ord("a"), ord("z"), (count, 20), np.uint8)
    letters[:, [6, 13]] = ord(" ")
    return pl.Series([row.tobytes().decode() for row in letters])


@cases.add("Fuzzy Lookup, rows among 1,000", 500, "RapidFuzz", lambda size: (size, 1000, 1))
@cases.add("Fuzzy Lookup, rows among 20", 3000, "RapidFuzz", lambda size: (size, 20, 1))
@cases.add("Fuzzy Lookup, 500 rows among so many", 1000, "RapidFuzz", lambda size: (500, size, 1))
@cases.add("Fuzzy Lookup, rows among as many", 300, "RapidFuzz", lambda size: (size, size, 1))
@cases.add("Fuzzy Lookup, the same in exact groups of 20", 2000, "RapidFuzz", lambda size: (size, size, size // 20))
def fuzzy_lookup(bench, size, counts):
    """Every row has a number in place of one letter."""
    rows, known, groups = counts(size)
    types = {"id": "I4", "shop": "I4", "name": "WSTR,4000"}
    clean = pl.select(id=(id := pl.int_range(known, dtype=pl.Int32)), shop=id % groups, name=names(known))
    load(bench, clean, types)
    wanted = clean[np.arange(rows) % known]
    spoilt = [f"{name[:3]}{row // known}{name[4:]}" for row, name in enumerate(wanted["name"])]
    flow, source, read = start(bench, wanted.with_columns(name=pl.Series(spoilt)), types)
    component = flow.component("FuzzyLookup", connection="db", ReferenceTableName="t", Delimiters=" ,.")
    input, output = component.input(source), component.output()
    input.column("name", JoinToReferenceColumn="name", JoinType=2)
    input.column("shop", JoinToReferenceColumn="shop", JoinType=1)
    output.column("id", "I4", CopyFromReferenceColumn="id", ColumnType=0)
    output.column("_Similarity", "R4", ColumnType=1)
    flow.collect(output, columns=["id"])
    run = bench.loaded(flow.package(DB))

    def theirs():
        reference = pl.DataFrame(fetch(bench, "SELECT * FROM t"), clean.schema, orient="row")
        shops, found = reference.partition_by("shop", as_dict=True), np.empty(rows)
        for shop, part in read().with_row_index().partition_by("shop", as_dict=True).items():
            texts = (each["name"].to_list() for each in (part, shops[shop]))
            scores = process.cdist(*texts, scorer=Levenshtein.normalized_similarity)
            found[part["index"].to_numpy()] = shops[shop]["id"].to_numpy()[scores.argmax(axis=1)]
        return found

    return Trial(lambda: run()["out"].rows, theirs, lambda found: (np.ravel(found) == wanted["id"].to_numpy()).all())


def paths(folder, count):
    return pl.select(path=pl.format(rf"C:\Data\{folder}\{{}}.csv", pl.int_range(count)))


@cases.add("Import Column, files of 4 kB", 300, "pathlib", 100, 1)
@cases.add("Import Column, files of 4 MB", 2, "pathlib", 100_000, 1)
@cases.add("Import Column, half the files missing", 300, "pathlib", 100, 2)
def import_column(bench, rows, lines, one_in):
    folder = bench.fresh("in", rows // one_in, LINE * lines)
    flow, source, _ = start(bench, paths("in", rows), {"path": "WSTR,260"})
    component = flow.component("Inserter")
    output = component.output(synchronous=(input := component.input(source)))
    input.column("path", FileDataColumnID=output.column("text", "TEXT,1252"), on_error=REDIRECT)
    flow.collect(component.error_output(input), "bad", ["path"])

    def theirs():
        files = [folder / f"{number}.csv" for number in range(rows)]
        return len(pl.Series([file.read_bytes().decode("cp1252") for file in files if file.exists()]))

    return Trial(counting(bench, flow, output), theirs, (rows // one_in).__eq__)


@cases.add("Export Column, files of 4 kB", 300, "pathlib", 100)
@cases.add("Export Column, files of 4 MB", 2, "pathlib", 100_000)
def export_column(bench, rows, lines):
    frame = paths("out", rows).with_columns(text=pl.Series([LINE.decode("cp1252") * lines] * rows))
    (flow, source, read), folder = start(bench, frame, {"path": "WSTR,260", "text": "TEXT,1252"}), bench.folder / "out"
    component = flow.component("Extractor")
    component.output(synchronous=(input := component.input(source)))
    input.column("path", FileDataColumnID=f"#{{{input.column('text', FileDataColumnID=0).id}}}")
    return Trial(
        bench.loaded(flow.package()),
        lambda: [(folder / f"{n}.csv").write_bytes(text.encode("cp1252")) for n, text in enumerate(read()["text"])],
        lambda _: [file.stat().st_size for file in folder.iterdir()] == [len(LINE) * lines] * rows,
        lambda: bench.fresh("out"),
    )


def json_page(frame, following):
    link = f', "@odata.nextLink": "{following}"' if following else ""
    return f'{{"value": {frame.write_json()}{link}}}'


def atom_page(frame, following):
    fields = (
        pl.format(f"<d:{name}>{{}}</d:{name}>", pl.col(name).cast(str).str.replace_all("&", "&amp;"))
        for name in frame.columns
    )
    entries = frame.select(
        pl.format("<entry><content><m:properties>{}</m:properties></content></entry>", pl.concat_str(fields))
    )
    link = f'<link rel="next" href="{following}"/>' if following else ""
    return f"<feed {NAMESPACES}>{''.join(entries.to_series())}{link}</feed>"


def json_entities(body):
    return json.loads(body)["value"]


def atom_entities(body):
    return [[field.text for field in entity] for entity in etree.fromstring(body).iter("{urn:m}properties")]


@in_shapes("OData, JSON", 10_000, "json and Polars", json_page, json_entities)
@cases.add("OData, JSON, half the rows bad", 10_000, "json and Polars", "bad", json_page, json_entities)
@cases.add("OData, JSON, pages of 20", 500, "json and Polars", "small pages", json_page, json_entities)
@cases.add("OData, Atom, rows", 3000, "lxml and Polars", "rows", atom_page, atom_entities)
def odata(bench, rows, shape, page_of, entities_of):
    (frame, types), folder = shaped(rows, shape), bench.fresh("feed")
    url, sent = f"http://127.0.0.1:{bench.http_port}/feed", frame
    if shape == "bad":
        sent = frame.with_columns(
            key=pl.when(pl.col("id") % 2 == 0).then(pl.col("key").cast(str)).otherwise(pl.lit("n/a"))
        )
    pages = list(sent.iter_slices(20 if shape == "small pages" else PAGE_ROWS))
    for number, page in enumerate(pages):
        (folder / str(number)).write_text(page_of(page, str(number + 1) if page is not pages[-1] else None), "utf-8")
    flow = Flow()
    component = flow.component("OData", connection="feed", CollectionName="0")
    output = component.output()
    for name, type in types.items():
        output.column(name, type, external=True, on_error=IGNORE)

    def theirs():
        entities = []
        for number in range(len(pages)):
            with urlopen(f"{url}/{number}") as response:
                entities += entities_of(response.read())
        return len(pl.DataFrame(entities, frame.columns, orient="row").cast(frame.schema, strict=False))

    manager = packages.connection("feed", "ODATA", f"Service Document Url={url};")
    return Trial(counting(bench, flow, output, manager), theirs, rows.__eq__)


ADO_NET, ODBC = packages.ado_net("db", components.SAVED), packages.odbc("db", "Dsn=Warehouse")


@in_shapes("ADO NET Source", 4000, "pytds")
def ado_net_source(bench, rows, shape):
    frame, types = shaped(rows, shape)
    load(bench, frame, types)
    flow = Flow()
    source = components.source(flow, types, table="t", kind="DataReaderSourceAdapter")
    return Trial(counting(bench, flow, source, ADO_NET), lambda: len(fetch(bench, "SELECT * FROM t")), rows.__eq__)


@in_shapes("ADO NET Destination", 1000, "pytds copy_to", "ADONETDestination", {"UseBulkInsertWhenPossible": True})
@cases.add("ADO NET Destination, rows, not in bulk", 1000, "pytds copy_to", "rows", "ADONETDestination", {})
@cases.add("SQL Server Destination, rows", 1000, "pytds copy_to", "rows", "SQLServerDestination", {})
def sql_server_destination(bench, rows, shape, kind, settings):
    frame, types = shaped(rows, shape)
    load(bench, frame.clear(), types)
    flow, source, read = start(bench, frame, types)
    components.destination(flow, source, "t", kind=kind, **settings)

    def theirs():
        with closing(bench.database.connect()) as connection:
            connection.cursor().copy_to(table_or_view="t", columns=list(types), data=read().cast(str).iter_rows())

    return Trial(
        bench.loaded(flow.package(ADO_NET if kind == "ADONETDestination" else DB)),
        theirs,
        lambda _: bench.count() == rows,
        lambda: bench.database.execute("TRUNCATE TABLE t"),
    )


@in_shapes("ODBC Destination", 1000, "pyodbc executemany")
def odbc_destination(bench, rows, shape):
    (frame, types), database = shaped(rows, shape), bench.postgres
    columns = ", ".join(f'"{name}" {SQL_TYPES[type]}' for name, type in types.items())
    database.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({columns})")
    flow, source, read = start(bench, frame, types)
    components.destination(flow, source, "t", kind="SSISODBCDst")
    insert = f"INSERT INTO t VALUES ({', '.join('?' * len(types))})"
    return Trial(
        bench.loaded(flow.package(ODBC)),
        lambda: database.connection.cursor().executemany(insert, read().rows()),
        lambda _: database.rows("SELECT COUNT(*) FROM t") == [(rows,)],
        lambda: database.execute("TRUNCATE t"),
    )


@in_shapes("ODBC Source", 4000, "pyodbc fetchall")
def odbc_source(bench, rows, shape):
    odbc_destination(bench, rows, shape).ours()
    flow = Flow()
    source = components.source(flow, shaped(0, shape)[1], table="t", kind="SSISODBCSrc")
    return Trial(
        counting(bench, flow, source, ODBC),
        lambda: len(bench.postgres.connection.execute("SELECT * FROM t").fetchall()),
        rows.__eq__,
    )


if __name__ == "__main__":
    cases.run(Bench)
