"""Finishes a column that a kernel began.

A kernel computes whole columns in Polars, and leaves NULL wherever it cannot vouch for the result: a bad value, or a
rare form. Those rows alone are then given to the function that defines the operation, once for each distinct value.
"""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from ssisdb.datatypes.columns import from_python, nulls, nulls_of, to_python
from ssisdb.datatypes.types import DataType

# Up to this many rows, plain Python is quicker than setting up more Polars calls.
FEW_ROWS = 64
_WORTH_A_JOIN = 140


def worth_a_kernel(rows: int, total: int) -> bool:
    """Whether so many rows that are left deserve another pass over their column, or are only the odd bad row."""
    return rows > max(FEW_ROWS, total // 200)


def undecided_rows(result: pl.Series, operands: Sequence[pl.Series], active: pl.Series | None = None) -> pl.Series:
    """Return the indexes at which the result is NULL although no operand is."""
    if result.null_count() == max(operand.null_count() if len(operand) == len(result) else 0 for operand in operands):
        return pl.Series(dtype=pl.UInt32)
    mask = result.is_null() if active is None else result.is_null() & active
    for operand in operands:
        if operand.has_nulls():
            mask = mask & operand.is_not_null()
    return mask.arg_true()


def put(values: pl.Series, rows: pl.Series, replacements: pl.Series) -> pl.Series:
    """Return the values with those at the given indexes replaced."""
    if len(rows) == len(values):
        return replacements
    if values.dtype != pl.Struct:
        return values.clone().scatter(rows, replacements)
    order = pl.int_range(len(values) + len(rows), dtype=pl.UInt32, eager=True)
    return pl.concat([values, replacements]).gather(put(order[: len(values)], rows, order[len(values) :]))


def settle(
    result: pl.Series | None,
    result_type: DataType,
    operands: Sequence[tuple[pl.Series, DataType]],
    function: Callable[..., tuple[Any, int | None]],
    active: pl.Series | None = None,
) -> tuple[pl.Series, pl.Series | None]:
    """Return the finished column, and the code of each row's problem if any row has one.

    `result` is None where there is no kernel. An operand of one value stands for every row. `function` returns a
    value and a code. Rows that are not `active` stay as the kernel left them.
    """
    if result is None:
        result = nulls(result_type, max(len(values) for values, _ in operands))
    rows = undecided_rows(result, [values for values, _ in operands], active)
    if rows.is_empty():
        return result, None
    frame = pl.DataFrame(
        {
            str(number): values.gather(rows) if len(values) == len(result) else values.new_from_index(0, len(rows))
            for number, (values, _) in enumerate(operands)
        }
    )
    distinct = frame.unique() if len(rows) > _WORTH_A_JOIN else frame
    arguments = (to_python(values, data_type) for values, (_, data_type) in zip(distinct, operands, strict=True))
    found, found_codes = zip(*map(function, *arguments), strict=True)
    values, codes = from_python(found, result_type), pl.Series(found_codes, dtype=pl.UInt32)
    if distinct is not frame:
        order = frame.join(distinct.with_row_index(), on=frame.columns, maintain_order="left")["index"]
        values, codes = values.gather(order), codes.gather(order)
    if values.null_count() < len(values):
        result = put(result, rows, values)
    return result, None if codes.null_count() == len(codes) else put(nulls_of(pl.UInt32, len(result)), rows, codes)
