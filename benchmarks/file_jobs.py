"""The inputs and packages of benchmarks.files."""

from datetime import date

import numpy as np
import polars as pl

from tests.support import packages
from tests.support.flows import REDIRECT, Flow
from tests.support.flows_transforms import aggregate, sort

SALES = {
    "id": "I4",
    "day": "DBDATE",
    "product": "I4",
    "quantity": "I4",
    "price": "NUMERIC,9,2",
    "customer": "STR,50,1252",
}
PRODUCTS = {"product": "I4", "category": "STR,20,1252"}
_PRODUCTS = 10_000
_REDIRECTING = {"on_error": REDIRECT, "on_truncation": REDIRECT}


def sales(rows, bad_share=0.001):
    """A tenth of the customers hold a comma, and so are quoted."""
    random = np.random.default_rng(5)
    customers = pl.Series([f"Customer {n}" + (", Inc." if n % 10 == 0 else "") for n in range(50_000)])
    quantities = pl.Series([*map(str, range(1, 11)), "n/a"])
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "day": pl.date_range(date(2020, 1, 1), date(2023, 12, 31), eager=True).gather(
                random.integers(0, 1461, rows)
            ),
            "product": random.integers(0, _PRODUCTS, rows),
            "quantity": quantities.gather(np.where(random.random(rows) < bad_share, 10, random.integers(0, 10, rows))),
            "price": pl.Series(random.integers(100, 10_000, rows) / 100).cast(pl.Decimal(9, 2)),
            "customer": customers.gather(random.integers(0, len(customers), rows)),
        }
    )


def good_rows(sales):
    return sales.filter(pl.all_horizontal(pl.col("^quantity.*$") != "n/a")).height


def products():
    return pl.DataFrame({"product": range(_PRODUCTS), "category": [f"Category {n % 40}" for n in range(_PRODUCTS)]})


def sales_package(folder):
    """File -> Derived Column -> Lookup -> Conditional Split -> Aggregate and file."""
    prepare = Flow("Fill cache")
    transform = prepare.component("Cache", connection="products")
    cache = transform.input(prepare.read_file(folder / "products.csv", PRODUCTS, name="Products"))
    transform.output(synchronous=cache)
    for name in PRODUCTS:
        cache.column(name, external=True, CacheColumnName=name)

    flow = Flow()
    rows = flow.read_file(folder / "sales.csv", SALES, qualifier='"', each=_REDIRECTING)
    flow.write_file(rows.errors, folder / "bad.csv", columns=["Row"], name="Bad")

    derive = flow.component("DerivedColumn")
    derived = derive.output(synchronous=derive.input(rows, ["quantity", "price", "customer"]))
    derived.column("amount", "NUMERIC,20,2", Expression=f"{rows['quantity'].reference} * {rows['price'].reference}")
    derived.column("name", "WSTR,50", Expression=f"UPPER({rows['customer'].reference})")

    lookup = flow.component("Lookup", connection="products", ConnectionType=1, CacheType=0, NoMatchBehavior=0)
    keys = lookup.input(derived)
    keys.column("product", JoinToReferenceColumn="product")
    matched = lookup.output("Lookup Match Output", synchronous=keys, exclusionGroup=1)
    matched.column("category", PRODUCTS["category"], CopyFromReferenceColumn="category")

    split = flow.component("ConditionalSplit")
    tested = split.input(matched, ["amount"])
    condition = f"{matched['amount'].reference} >= 250"
    large = split.output("Large", synchronous=tested, exclusionGroup=1, Expression=condition, EvaluationOrder=0)
    small = split.output("Small", synchronous=tested, exclusionGroup=1, IsDefaultOut=True)
    flow.write_file(large, folder / "large.csv", columns=["id", "day", "name", "category", "amount"], delimiter="|")

    grouping = flow.component("Aggregate")
    grouping.input(small, ["category", "amount"])
    totals = grouping.output()
    totals.column("category", PRODUCTS["category"], AggregationColumnId=small["category"], AggregationType=0)
    totals.column("amount", "NUMERIC,38,2", AggregationColumnId=small["amount"], AggregationType=4)
    totals.column("rows", "UI8", AggregationType=2)
    flow.write_file(totals, folder / "totals.csv", name="Totals", delimiter="|")

    columns = [
        packages.dts("CacheColumn", ObjectName="product", DataType=3, IndexPosition=1),
        packages.dts("CacheColumn", ObjectName="category", DataType=129, Length=20, CodePage=1252),
    ]
    manager = packages.connection("products", "CACHE", "", inner=packages.dts("CacheColumns", columns))
    return packages.package(packages.chain(prepare.task(), flow.task()), prepare.parts, flow.parts, manager)


def loop_package(folder):
    flow = Flow()
    source, target = (packages.expression("ConnectionString", f'"{folder / side}/" + @file') for side in ("in", "out"))
    flow.write_file(flow.read_file("", SALES, source, qualifier='"'), "", target, delimiter="|")
    loop = packages.for_each_file("Each file", str(folder / "in"), "*.csv", "file", flow.task(), retrieval=1)
    return packages.package(loop, flow.parts, packages.variable("file", "none.csv"))


def blocking_package(source, target):
    """File -> Sort -> Aggregate into as many groups as there are ids -> file."""
    flow = Flow()
    rows = sort(flow, flow.read_file(source, SALES, qualifier='"', each=_REDIRECTING), ["price"])
    groups = aggregate(flow, rows, [("group", "id"), ("group", "customer"), ("sum", "quantity", "I8")])
    flow.write_file(groups, target, delimiter="|")
    return flow.package()


def copy_package(source, target, columns=SALES, locale_id=None, written=None, **file):
    """File -> file, with the bad rows in a third."""
    flow = Flow()
    rows = flow.read_file(source, columns, each=_REDIRECTING, **{"qualifier": '"', **file})
    rows.component.set(localeId=locale_id)
    flow.write_file(rows, target, **(written or {"delimiter": "|", "CodePage": 65001}))
    flow.write_file(rows.errors, target.with_suffix(".bad"), columns=["Row"], name="Bad", CodePage=65001)
    return flow.package()
