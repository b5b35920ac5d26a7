"""The jobs of benchmarks.files, written by hand. Each runs as a process of its own, as the packages do."""

import sys
from pathlib import Path


def polars_sales(folder):
    import polars as pl

    money = pl.Decimal(9, 2)
    schema = {"id": pl.Int32, "day": pl.Date, "product": pl.Int32, "quantity": pl.Int32, "price": money}
    sales = pl.scan_csv(folder / "sales.csv", schema={**schema, "customer": pl.String}, ignore_errors=True)
    products = pl.scan_csv(folder / "products.csv", schema={"product": pl.Int32, "category": pl.String})
    is_bad = pl.any_horizontal(pl.col(*schema).is_null())
    good = (
        sales.filter(~is_bad)
        .with_columns(amount=pl.col("quantity") * pl.col("price"), name=pl.col("customer").str.to_uppercase())
        .join(products, on="product", how="left", maintain_order="left")
    )
    large = good.filter(pl.col("amount") >= 250).select("id", "day", "name", "category", "amount")
    totals = good.filter(pl.col("amount") < 250).group_by("category").agg(pl.col("amount").sum(), rows=pl.len())
    results = {"large": large, "totals": totals, "bad": sales.filter(is_bad)}
    sinks = [
        frame.sink_csv(folder / f"{name}.csv", separator="|", line_terminator="\r\n", lazy=True)
        for name, frame in results.items()
    ]
    pl.collect_all(sinks, engine="streaming")


def pandas_sales(folder):
    import pandas as pd

    sales = pd.read_csv(folder / "sales.csv", parse_dates=["day"], dtype={"quantity": str})
    sales["quantity"] = pd.to_numeric(sales["quantity"], errors="coerce")
    is_bad = sales["quantity"].isna()
    good = sales[~is_bad].assign(amount=lambda s: s.quantity * s.price, name=lambda s: s.customer.str.upper())
    good = good.merge(pd.read_csv(folder / "products.csv"), on="product", how="left")
    is_large = good["amount"].round(2) >= 250
    totals = good[~is_large].groupby("category", as_index=False).agg(amount=("amount", "sum"), rows=("id", "size"))
    large = good.loc[is_large, ["id", "day", "name", "category", "amount"]]
    for name, frame in {"large": large, "totals": totals, "bad": sales[is_bad]}.items():
        frame.to_csv(folder / f"{name}.csv", sep="|", index=False, float_format="%.2f", lineterminator="\r\n")


def pandas_loop(folder):
    import pandas as pd

    for file in sorted((folder / "in").iterdir()):
        pd.read_csv(file).to_csv(folder / "out" / file.name, sep="|", index=False, float_format="%.2f")


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
