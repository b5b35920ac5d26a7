"""Every function, and the usual operators and conversions, against hand-written Polars, in CPU time.

python -m benchmarks.expressions [--quick] [WORD...]

A batch is never much over 100,000 rows, so more rows only repeat these costs. The baselines check no overflow and
follow none of the text forms of SSIS.
"""

import argparse
import time
from datetime import date

import numpy as np
import polars as pl

from benchmarks.timing import best
from ssisdb.cli.eval import GivenScope, given_variable
from ssisdb.datatypes.convert import convert, text_of
from ssisdb.datatypes.formatting import SIGNIFICANT_DIGITS
from ssisdb.datatypes.keys import TextKey, letter_key
from ssisdb.datatypes.names import parse_type
from ssisdb.expressions import compile_expression
from ssisdb.expressions.columns import InputColumn, compile_column_expression

TYPES = {
    "id": "I4",
    "qty": "I4",
    "price": "NUMERIC,9,2",
    "money": "CY",
    "rate": "R8",
    "single": "R4",
    "flag": "BOOL",
    "name": "WSTR,4000",
    "word": "WSTR,9",
    "date": "DBDATE",
    "day": "DBTIMESTAMP",
    "local": "DATE",
}
TEXT = parse_type("DT_WSTR")
id, qty, price, rate, name, word, day = map(pl.col, ("id", "qty", "price", "rate", "name", "word", "day"))
words, blank = name.str.split(" "), name.str.find(" ", literal=True)

EXPRESSIONS = {
    "qty * 3 + id": qty * 3 + id,
    "id / 7 + id % 7": id // 7 + id % 7,
    "qty * price": qty * price,
    "price + money": price + pl.col("money"),
    "(DT_NUMERIC,12,2)(price * 1.19)": (price.cast(pl.Decimal(38, 4)) * 119 / 100).cast(pl.Decimal(12, 2)),
    "qty == 0 ? 0 : price / qty": pl.when(qty == 0).then(0).otherwise(price / qty.replace(0, None)),
    "id / (qty % 2)": id // (qty % 2),
    "rate / 3 + qty": rate / 3 + qty,
    "(DT_NUMERIC,9,2)rate": rate.cast(pl.Decimal(9, 2)),
    "(DT_CY)rate": rate.cast(pl.Decimal(19, 4)),
    "(DT_R8)price": price.cast(pl.Float64),
    "(DT_I4)flag": -pl.col("flag").cast(pl.Int32),
    "(DT_BOOL)id": id != 0,
    "(DT_DBDATE)day": day.dt.date(),
    "(DT_DATE)rate": pl.lit(date(1899, 12, 30)).cast(pl.Datetime) + pl.duration(seconds=(rate * 86_400).round()),
    "ABS(-id)": (-id).abs(),
    "CEILING(rate) + FLOOR(rate)": rate.ceil() + rate.floor(),
    "FLOOR(price)": price.floor(),
    "ROUND(rate, 2)": rate.round(2, "half_away_from_zero"),
    "ROUND(price, 1)": price.round(1, "half_away_from_zero"),
    "ROUND(rate, qty)": (rate * 10.0**qty).round() / 10.0**qty,
    "SIGN(rate)": rate.sign(),
    "SQRT(SQUARE(rate))": (rate * rate).sqrt(),
    "EXP(rate) + LN(rate) + LOG(rate)": rate.exp() + rate.log() + rate.log10(),
    "POWER(rate, 1.5)": rate.pow(1.5),
    "HEX(id)": id.cast(pl.String),
    'price > 100 && name != "x"': (price > 100) & (name != "x"),
    'name < "Customer 5"': name < "Customer 5",
    'name > "Customer 5"': name.str.to_lowercase() > "customer 5",  # nearer to the order of Windows
    'qty < 3 ? "few" : qty < 9 ? "some" : "many"': (
        pl.when(qty < 3).then(pl.lit("few")).when(qty < 9).then(pl.lit("some")).otherwise(pl.lit("many"))
    ),
    'ISNULL(word) ? "none" : word': word.fill_null("none"),
    'REPLACENULL(word, "none")': word.fill_null("none"),
    'name + "-" + (DT_WSTR,9)id': pl.concat_str(name, pl.lit("-"), id),
    "LEN(name)": name.str.len_chars(),
    "UPPER(name)": name.str.to_uppercase(),
    "LOWER(name)": name.str.to_lowercase(),
    "TRIM(name)": name.str.strip_chars(" "),
    "LTRIM(RTRIM(name))": name.str.strip_chars_end(" ").str.strip_chars_start(" "),
    "LEFT(name, qty)": name.str.head(qty),
    "RIGHT(name, 4)": name.str.tail(4),
    "SUBSTRING(name, 2, 5)": name.str.slice(1, 5),
    "(DT_WSTR,12)name": name.str.head(12),
    "(DT_STR,4000,1252)name": name.str.contains(r"[^\x00-\xff]"),
    'FINDSTRING(name, " ", 2)': blank + name.str.slice(blank + 1).str.find(" ", literal=True),
    "FINDSTRING(name, word, 1)": name.str.find(word, literal=True),
    'REPLACE(name, "Main", "High")': name.str.replace_all("Main", "High", literal=True),
    'REPLACE(name, " of ", word)': name.str.replace_all(" of ", word, literal=True),
    'REPLICATE("0", qty)': pl.lit("0" * 20).str.head(qty),
    "REVERSE(name)": name.str.reverse(),
    "CODEPOINT(name)": name.str.head(1),
    'TOKEN(name, " ", 2)': words.list.get(1),
    'TOKENCOUNT(name, " ")': words.list.len(),
    "YEAR(day) * 100 + MONTH(day)": day.dt.year() * 100 + day.dt.month(),
    "DAY(date)": pl.col("date").dt.day(),
    'DATEPART("wk", day)': day.dt.week(),
    'DATEPART("hh", day)': day.dt.hour(),
    'DATEADD("d", qty, day)': day + pl.duration(days=qty),
    'DATEADD("m", qty, day)': day.dt.offset_by(pl.format("{}mo", qty)),
    'DATEDIFF("d", day, GETDATE())': (pl.lit(date.today()) - day.dt.date()).dt.total_days(),
    'day < (DT_DBTIMESTAMP)"2020-01-01"': day < date(2020, 1, 1),
}


def sample(rows, street="Main-Street"):
    random = np.random.default_rng(1)
    numbers = pl.DataFrame({"id": range(rows), "n": random.integers(0, 10**6, rows), "rate": random.random(rows) * 100})
    n = pl.col("n")
    moment = pl.lit(date(2015, 1, 1)).cast(pl.Datetime("us")) + pl.duration(seconds=n * 300)
    return numbers.select(
        id.cast(pl.Int32),
        "rate",
        single=rate.cast(pl.Float32),
        qty=(n % 20).cast(pl.Int32),
        price=(n / 100).cast(pl.Decimal(9, 2)),
        money=(n / 100).cast(pl.Decimal(19, 4)),
        flag=n % 2 == 0,
        name=pl.format("Customer {} of {}", n, pl.lit(street)),
        word=pl.when(n % 10 > 0).then((n % 100).cast(pl.String)),
        date=moment.dt.date(),
        day=moment,
        local=moment,
    )


def mixed_case(names):
    """One name in ten comes again in capitals."""
    return pl.concat([names, names.gather_every(10).str.to_uppercase()], rechunk=True)


def milliseconds(work, repeats):
    return best(repeats, work, clock=time.process_time) * 1000


def cases(batch):
    """Yield a label, our work and the baseline."""
    types = {column: parse_type(f"DT_{text}") for column, text in TYPES.items()}
    columns = [InputColumn(number, column, types[column], column) for number, column in enumerate(types)]
    for text, by_hand in EXPRESSIONS.items():
        compiled = compile_column_expression(text, GivenScope([]), columns)
        yield text, lambda c=compiled: c.evaluate(batch), lambda e=by_hand: batch.select(e)
    for label, names in {"names": batch["name"], "names in mixed case": mixed_case(batch["name"])}.items():
        yield f"order {label}", lambda n=names: TextKey(n, letter_key(n)).sortable().arg_sort(), names.arg_sort
    forms = {"date": "%Y-%m-%d", "day": "%Y-%m-%d %H:%M:%S", "local": "%m/%d/%Y %I:%M:%S %p"}
    for column in ("id", "price", "money", "rate", "single", "flag", *forms):
        values, type, label = batch[column], types[column], f"DT_{TYPES[column]}"
        write = pl.first().dt.to_string(forms[column]) if column in forms else pl.first().cast(pl.String)
        yield (
            f"{label} to text",
            lambda v=values, t=type: text_of(v, t),
            lambda v=values, e=write: v.to_frame().select(e),
        )
        if type.kind in SIGNIFICANT_DIGITS:  # A cast writes the shortest form, which is another text.
            places = SIGNIFICANT_DIGITS[type.kind] - 1
            yield (
                f"{label} to text, against as many digits",
                lambda v=values, t=type: text_of(v, t),
                lambda v=values, p=places: v.to_frame().write_csv(float_scientific=True, float_precision=p),
            )
        read = pl.first().cast(values.dtype, strict=False)
        if column in forms:
            read = pl.first().str.strptime(values.dtype, forms[column], strict=False, cache=False)
        elif column == "flag":
            read = pl.first().str.to_lowercase() == "true"
        for share, step in (("0.1%", 1000), ("50%", 2)):
            text = ("no " + batch["id"].cast(pl.String)).zip_with(batch["id"] % step == 1, text_of(values, type))
            yield (
                f"text to {label}, {share} bad",
                lambda v=text, t=type: convert(v, TEXT, t),
                lambda v=text, e=read: v.to_frame().select(e),
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("words", nargs="*", help="only the cases that hold one of these")
    arguments = parser.parse_args()
    repeats = 2 if arguments.quick else 7
    shapes = {
        "100,000 rows": sample(100_000),
        "300 rows": sample(300),
        "accents": sample(100_000, "Rue Général-Main"),
        "2,000 long": sample(4000, "Main-Street " * 165),
    }
    print(f"{'ms, and ratio to Polars (target <= 3)':46}" + "".join(f"{shape:>17}" for shape in shapes))
    for same in zip(*map(cases, shapes.values()), strict=True):
        label = same[0][0]
        if not arguments.words or any(word in label for word in arguments.words):
            times = [[milliseconds(work, repeats) for work in case[1:]] for case in same[: 4 if "name" in label else 2]]
            print(f"{label:46}" + "".join(f"{ours:10.2f}{ours / theirs:6.1f}x" for ours, theirs in times), flush=True)
    scope = GivenScope([given_variable("i=DT_I4:7"), given_variable("folder=DT_WSTR:C:\\Data")])
    for text in ("@i + 1 < 100", '@folder + "\\\\" + RIGHT("000" + (DT_WSTR,9)@i, 4) + ".csv"'):
        evaluate = compile_expression(text, scope).evaluate
        print(f"{text}: {milliseconds(lambda e=evaluate: [e() for _ in range(1000)], repeats):.1f} µs")


if __name__ == "__main__":
    main()
