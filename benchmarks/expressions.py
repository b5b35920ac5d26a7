"""Expressions, conversions and string order against hand-written Polars, in CPU time."""

import argparse
import time
from collections.abc import Callable
from datetime import date

import numpy as np
import polars as pl

from ssisdb.cli.eval import GivenScope, given_variable
from ssisdb.datatypes.convert import convert, text_of
from ssisdb.datatypes.keys import sort_key
from ssisdb.datatypes.names import parse_type
from ssisdb.expressions import compile_expression
from ssisdb.expressions.columns import InputColumn, compile_column_expression

TYPES = {"id": "I4", "qty": "I4", "price": "NUMERIC,9,2", "rate": "R8", "name": "WSTR,40", "day": "DBTIMESTAMP"}
TEXT = parse_type("DT_WSTR")
qty, price, rate, name, day = (pl.col(column) for column in ("qty", "price", "rate", "name", "day"))

EXPRESSIONS = {
    "qty * 3 + id": qty * 3 + pl.col("id"),
    "qty * price": qty * price,
    "(DT_NUMERIC,12,2)(price * 1.19)": (price.cast(pl.Decimal(38, 4)) * 119 / 100).cast(pl.Decimal(12, 2)),
    "qty == 0 ? 0 : price / qty": pl.when(qty == 0).then(0).otherwise(price / qty.replace(0, None)),
    "ROUND(rate * 1.5, 2)": (rate * 1.5).round(2),
    'price > 100 && name != "x"': (price > 100) & (name != "x"),
    'UPPER(TRIM(name)) + "-" + (DT_WSTR,9)id': name.str.strip_chars(" ").str.to_uppercase()
    + "-"
    + pl.col("id").cast(str),
    "SUBSTRING(name, 2, 5)": name.str.slice(1, 5),
    'LEFT(name, FINDSTRING(name, " ", 1))': name.str.head(name.str.find(" ", literal=True) + 1),
    'qty < 3 ? "few" : qty < 9 ? "some" : "many"': pl.when(qty < 3)
    .then(pl.lit("few"))
    .when(qty < 9)
    .then(pl.lit("some"))
    .otherwise(pl.lit("many")),
    "YEAR(day) * 100 + MONTH(day)": day.dt.year() * 100 + day.dt.month(),
    'DATEADD("d", qty, day)': day + pl.duration(days=qty),
}


def sample(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(1)
    numbers = pl.DataFrame({"id": range(rows), "n": random.integers(0, 10**6, rows), "rate": random.random(rows) * 100})
    n = pl.col("n")
    return numbers.select(
        pl.col("id").cast(pl.Int32),
        "rate",
        qty=(n % 20).cast(pl.Int32),
        price=(n / 100).cast(pl.Decimal(9, 2)),
        name=pl.format("Customer {} of Main-Street", n),
        day=pl.lit(date(2015, 1, 1)).cast(pl.Datetime("us")) + pl.duration(seconds=n * 300),
    )


def milliseconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return (time.process_time() - start) * 1000

    return min(once() for _ in range(repeats))


def cases(batch: pl.DataFrame) -> dict[str, tuple[Callable[[], object], Callable[[], object]]]:
    types = {column: parse_type(f"DT_{text}") for column, text in TYPES.items()}
    columns = [InputColumn(number, column, types[column], column) for number, column in enumerate(types)]
    found = {}
    for text, by_hand in EXPRESSIONS.items():
        compiled = compile_column_expression(text, GivenScope([]), columns)
        found[text] = (lambda c=compiled: c.evaluate(batch), lambda e=by_hand: batch.select(e))
    for column in ("id", "price", "rate", "day"):
        values, data_type = batch[column], types[column]
        text = text_of(values, data_type).scatter(range(0, len(values), 1000), "bad")
        parse = pl.first().cast(values.dtype, strict=False)
        if column == "day":
            parse = pl.first().str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
        found[f"text -> DT_{TYPES[column]}, 0.1% bad"] = (
            lambda t=text, d=data_type: convert(t, TEXT, d),
            lambda t=text, p=parse: t.to_frame().select(p),
        )
        found[f"DT_{TYPES[column]} -> text"] = (
            lambda v=values, d=data_type: text_of(v, d),
            lambda v=values: v.cast(str),
        )
    days, date_type = batch["day"].dt.date().cast(str), parse_type("DT_DBDATE")
    found["text -> DT_DBDATE"] = (
        lambda: convert(days, TEXT, date_type),
        lambda: days.str.to_date("%Y-%m-%d", cache=False),
    )
    names = batch["name"]
    found["order strings as Windows does"] = (lambda: sort_key(names, TEXT).arg_sort(), names.arg_sort)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    repeats = 3 if parser.parse_args().quick else 15
    print(f"{'100,000 rows':48}{'ssisdb ms':>10}{'Polars ms':>10}{'ratio':>7}")
    for label, (product, baseline) in cases(sample(100_000)).items():
        ours, theirs = milliseconds(product, repeats), milliseconds(baseline, repeats)
        print(f"{label:48}{ours:10.2f}{theirs:10.2f}{ours / theirs:7.1f}")
    scope = GivenScope([given_variable("i=DT_I4:7"), given_variable("folder=DT_WSTR:C:\\Data")])
    for text in ("@i + 1 < 100", '@folder + "\\\\" + RIGHT("000" + (DT_WSTR,9)@i, 4) + ".csv"'):
        evaluate = compile_expression(text, scope).evaluate
        print(f"{text}: {milliseconds(lambda e=evaluate: [e() for _ in range(1000)], repeats):.1f} µs")


if __name__ == "__main__":
    main()
