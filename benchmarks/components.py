"""Every in-memory component against the same step written in Polars, in CPU time, at two sizes.

python -m benchmarks.components [--quick] [WORD...]

Both sides read the same batches from a raw file and drop the result; the best of three runs counts.
Growth is how much dearer a row is at ten times the rows; sorting makes it a little over 1.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import best
from ssisdb.dataflow.raw_file import RawReader, RawWriter
from tests.support import flows_transforms as build
from tests.support.flows import REDIRECT, Flow, data_type
from tests.support.packages import variable

NARROW = {"id": "I4", "key": "I4", "shop": "I4", "month": "I4", "price": "NUMERIC,9,2", "name": "WSTR,4000"}
CASES = {}


def sample(rows, name="Société {} & Fils"):
    key = pl.lit(pl.Series(np.random.default_rng(3).integers(0, rows, rows, np.int32)))
    id = pl.int_range(rows, dtype=pl.Int32)
    price = (key % 10_000 / 100).cast(pl.Decimal(9, 2))
    return pl.select(id=id, key=key, shop=id // 12, month=id % 12, price=price, name=pl.format(name, key))


def case(label, by_hand):
    """Register a function that adds components after `rows`, and returns their outputs."""
    return lambda add: CASES.setdefault(label, (add, by_hand))


def synchronous(flow, kind, rows, columns=(), **settings):
    component = flow.component(kind, **settings)
    return component, component.input(rows, columns)


@case("Derived Column", lambda f: f.with_columns(a=pl.col("key") + 1, b=pl.col("name").str.to_uppercase()))
def _(flow, rows):
    return [build.derive(flow, rows, {"a": ("I4", "{key} + 1"), "b": ("WSTR,4000", "UPPER({name})")})]


@case("Derived Column, half errors", lambda f: f.with_columns(a=pl.col("id") // (pl.col("key") % 2)).drop_nulls())
def _(flow, rows):
    output = build.derive(flow, rows, {"a": ("I4", "{id} / ({key} % 2)")}, on_error=REDIRECT)
    return [output, output.errors]


CONVERSIONS = [pl.col("key").cast(str), pl.col("price").cast(pl.Float64), pl.col("name").str.contains(r"[^\x00-\xff]")]


@case("Data Conversion", lambda f: f.with_columns(CONVERSIONS))
def _(flow, rows):
    component, input = synchronous(flow, "DataConvert", rows, ["key", "price", "name"])
    output = component.output(synchronous=input)
    for name, type in {"key": "WSTR,12", "price": "R8", "name": "STR,8000,1252"}.items():
        output.column(f"new {name}", type, SourceInputColumnLineageID=rows[name])
    return [output]


@case("Character Map", lambda f: f.with_columns(pl.col("name").str.to_uppercase()))
def _(flow, rows):
    component, input = synchronous(flow, "CharacterMap", rows)
    input.column("name", writable=True, MapFlags=0x200)
    return [component.output(synchronous=input)]


@case("Audit, Row Count, Multicast, Union All", lambda f: pl.concat([f.with_columns(a=pl.lit("Package"))] * 2))
def _(flow, rows):
    component, input = synchronous(flow, "Lineage", rows)
    rows = component.output(synchronous=input)
    rows.column("package", "WSTR,64", LineageItemSelected=2)
    return [build.union(flow, build.multicast(flow, build.counted(flow, rows)), NARROW | {"package": "WSTR,64"})]


@case("Conditional Split", lambda f: [f.filter(pl.col("key") % 3 == n) for n in range(3)])
def _(flow, rows):
    return build.split(flow, rows, {"a": "{key} % 3 == 0", "b": "{key} % 3 == 1"}).values()


@case("Percentage Sampling", lambda f: [f.filter((pl.col("key") % 10 < 3) == side) for side in (True, False)])
def _(flow, rows):
    component, input = synchronous(flow, "PctSampling", rows, SamplingValue=30)
    return [component.output(synchronous=input, Selected=side) for side in (True, False)]


@case("Row Sampling", lambda f: [f.filter(pl.col("id").is_in(f["id"].sample(1000).implode()) == s) for s in (1, 0)])
def _(flow, rows):
    component, _ = synchronous(flow, "RowSampling", rows, rows.columns)
    outputs = [component.output(Selected=side) for side in (True, False)]
    for output in outputs:
        for name, column in rows.columns.items():
            output.column(name, column.type, InputColumnLineageID=column)
    return outputs


def sort_case(label, keys, by_hand=None):
    @case(f"Sort {label}", lambda f: f.sort(by_hand or keys))
    def _(flow, rows):
        return [build.sort(flow, rows, keys)]


sort_case("by a number", ["key"])
sort_case("by two numbers", ["month", "key"])
sort_case("of sorted rows", ["id"])
sort_case("by a string, against bytes", ["name"])
sort_case("by a string, against lower case", ["name"], [pl.col("name").str.to_lowercase(), "name"])


def aggregate_case(label, key):
    @case(f"Aggregate {label}", lambda f: f.group_by(key).agg(pl.len(), pl.sum("price"), pl.max("id")))
    def _(flow, rows):
        measures = [("group", key), ("count all", None, "UI8"), ("sum", "price", "NUMERIC,38,2"), ("maximum", "id")]
        return [build.aggregate(flow, rows, measures)]


aggregate_case("into 12 groups", "month")
aggregate_case("by a number", "key")
aggregate_case("by a string", "name")


@case("Aggregate, count distinct", lambda f: f.group_by("month").agg(pl.n_unique("name")))
def _(flow, rows):
    return [build.aggregate(flow, rows, [("group", "month"), ("distinct", "name", "UI4")])]


@case("Merge", lambda f: f.merge_sorted(f, "id"))
def _(flow, rows):
    return [build.merge(flow, *build.multicast(flow, rows))]


@case("Merge Join", lambda f: f.join(f, "id", how="left", maintain_order="left", coalesce=False))
def _(flow, rows):
    return [build.merge_join(flow, *build.multicast(flow, rows), 1)]


def sorted_and_joined(f):
    f = f.sort("name")
    return f.join(f, "name", how="left", maintain_order="left", coalesce=False)


@case("Sort and Merge Join by a string", sorted_and_joined)
def _(flow, rows):
    return [build.merge_join(flow, *build.multicast(flow, build.sort(flow, rows, ["name"])), 1)]


@case("Merge Join, full", lambda f: f.join(f, "id", how="full", maintain_order="left_right"))
def _(flow, rows):
    return [build.merge_join(flow, *build.multicast(flow, rows), 0)]


@case("Pivot", lambda f: f.pivot("month", index="shop", values="price"))
def _(flow, rows):
    component, input = synchronous(flow, "Pivot", rows)
    output = component.output()
    for usage, name in enumerate(["shop", "month", "price"], 1):
        input.column(name, PivotUsage=usage)
    output.column("shop", "I4", SourceColumn=rows["shop"], PivotKeyValue="")
    for month in map(str, range(12)):
        output.column(month, NARROW["price"], SourceColumn=rows["price"], PivotKeyValue=month)
    return [output]


@case("Unpivot", lambda f: f.unpivot(["key", "shop", "month"], index=["id", "name"]).sort("id", maintain_order=True))
def _(flow, rows):
    component, input = synchronous(flow, "UnPivot", rows)
    output = component.output()
    for name, type in {"id": "I4", "name": NARROW["name"], "what": "WSTR,9", "value": "I4"}.items():
        output.column(name, type, PivotKey=name == "what")
    for name in ("id", "name", "key", "shop", "month"):
        passed = name in output.columns
        input.column(name, DestinationColumn=output[name if passed else "value"], PivotKeyValue="" if passed else name)
    return [output]


def saved(frame, types, file):
    writer = RawWriter(file, [(name, data_type(type)) for name, type in types.items()], append=False)
    for batch in frame.iter_slices(min(100_000, int(len(frame) * 8e6 / (frame.estimated_size() + 1)) + 1)):
        writer.write(batch)
    writer.commit()
    return file, types


def cpu_seconds(work):
    return best(3, work, clock=time.process_time)


def measure(add, by_hand, file, types):
    """Return our seconds, without those of loading and checking the package, and the baseline's."""

    def ours(file):
        flow = Flow()
        for output in add(flow, flow.raw_file(file, types, sorted_by=["id"])):
            flow.component("DataReaderDestinationAdapter").input(output, output.columns)
        result = flow.run(variable("count", 0))
        assert result.succeeded, result.errors

    def theirs():
        with file.open("rb") as opened:
            by_hand(pl.concat(RawReader(opened, "")))

    ours(file.with_suffix(".empty"))
    empty = cpu_seconds(lambda: ours(file.with_suffix(".empty")))
    return cpu_seconds(lambda: ours(file)) - empty, cpu_seconds(theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="a quarter of the rows")
    parser.add_argument("words", nargs="*", help="only the cases that hold one of these")
    arguments = parser.parse_args()
    rows = 100_000 if arguments.quick else 400_000
    more = {f"{name} {n}": name for n in range(49) for name in NARROW}
    shapes = {
        f"{rows:,} rows": (sample(rows), NARROW),
        f"{rows * 10:,} rows": (sample(rows * 10), NARROW),
        "300 columns": (
            sample(rows // 10).with_columns(**more),
            NARROW | {name: NARROW[source] for name, source in more.items()},
        ),
        "2,000 characters": (sample(rows // 10, "{} " + "Société & Fils, " * 124), NARROW),
    }
    print(f"{'seconds, and ratio to Polars (target <= 3)':42}" + "".join(f"{shape:>18}" for shape in shapes), " growth")
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for number, (frame, types) in enumerate(shapes.values()):
            saved(frame.clear(), types, Path(folder, f"{number}.empty"))
            files.append(saved(frame, types, Path(folder, f"{number}.raw")))
        for label, (add, by_hand) in CASES.items():
            if not arguments.words or any(word in label for word in arguments.words):
                times = [measure(add, by_hand, *file) for file in files]
                ratios = "".join(f"{ours:11.2f}{ours / theirs:6.1f}x" for ours, theirs in times)
                print(f"{label:42}{ratios}{times[1][0] / times[0][0] / 10:8.1f}", flush=True)


if __name__ == "__main__":
    main()
