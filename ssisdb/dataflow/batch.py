"""A batch is a Polars frame: columns named by lineage id, in the form that `datatypes` gives each type."""

import polars as pl
import polars.selectors as cs

from ssisdb.dtsx.pipeline import Column

# What a component that makes rows should aim at. The engine cuts only batches that are much longer.
BATCH_ROWS = 100_000
BATCH_BYTES = 4 << 20
SHORT_BATCH_ROWS = 30_000  # Up to here, columns of one type are best converted end to end, as one.


def key(column: Column | int) -> str:
    """Return the name in a batch of a column or a lineage id. Expressions spell it the same way."""
    return f"#{column if isinstance(column, int) else column.lineage_id}"


def compacted(batch: pl.DataFrame) -> pl.DataFrame:
    """Copy the strings. Those of a few rows would keep in memory all of the batch that they were taken from."""
    return batch.with_columns(cs.string() + "", cs.binary() + b"")


def rows_at(batch: pl.DataFrame, places: pl.Series) -> pl.DataFrame:
    """Gather rows, and copy none if they already stand that way. A NULL place gives a row of NULL."""
    start, count = places.first(), len(places)
    if isinstance(start, int) and places.equals(pl.int_range(start, start + count, dtype=pl.UInt32, eager=True)):
        return batch.slice(start, count)
    return batch.rechunk()[places]


def rows_where(batch: pl.DataFrame, mask: pl.Series) -> pl.DataFrame:
    """As `filter`, without waking Polars' threads where all rows go one way."""
    if not mask.any():
        return batch.clear()
    return batch if mask.all(ignore_nulls=False) else batch.filter(mask)
