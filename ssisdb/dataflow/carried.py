"""Output columns that take their values from an input column."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from ssisdb.dataflow.batch import key
from ssisdb.datatypes.columns import polars_type
from ssisdb.datatypes.convert import convert
from ssisdb.datatypes.names import describe
from ssisdb.datatypes.problems import PROBLEM_TEXTS, Problem
from ssisdb.datatypes.types import DataType
from ssisdb.dtsx.pipeline import Column
from ssisdb.errors import SsisError


def referenced(column: Column, property: str, candidates: Iterable[Column], *, by_id: bool = False) -> Column:
    """Find the column whose lineage id, or else whose own id, a property of `column` holds."""
    number = column.properties.integer(property, -1)
    for candidate in candidates:
        if (candidate.id if by_id else candidate.lineage_id) == number:
            return candidate
    raise SsisError(f'The {property} of the column "{column.name}" names no column of this component.', 0xC0202016)


def fitted(values: pl.Series, source: DataType, target: Column, code: int = 0xC02020C5) -> pl.Series:
    """Convert to an output column that has no dispositions, so that any problem fails the component."""
    converted = convert(values, source, target.type)
    if converted.problems is not None:
        index = converted.problems.is_not_null().arg_true()[0]
        problem = PROBLEM_TEXTS[Problem(converted.problems[index])]
        raise SsisError(
            f'The column "{target.name}" ({describe(target.type)}) cannot hold {values[index]!r:.100}: {problem}.', code
        )
    return converted.values.alias(key(target))


def carried(values: pl.Series, source: Column, target: Column) -> pl.Series:
    """Return an input column's values as those of an output column."""
    if source.type == target.type and values.dtype == polars_type(target.type):
        return values.alias(key(target))
    return fitted(values, source.type, target)


class Carrier:
    """As `carried`, for many columns: those that keep their type are renamed all at once."""

    def __init__(self, copies: Sequence[tuple[Column, Column]], held_as: Mapping[str, str] | None = None) -> None:
        """`held_as` names the input columns that stand in the rows under another name than their key."""
        self._renamed: dict[str, str] = {}
        self._others: list[tuple[str, Column, Column]] = []
        for source, copy in copies:
            name = (held_as or {}).get(key(source), key(source))
            if source.type == copy.type and name not in self._renamed:
                self._renamed[name] = key(copy)
            else:
                self._others.append((name, source, copy))

    def __call__(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the output columns; without any, the rows as they are, for their number."""
        others = [carried(rows[name], source, copy) for name, source, copy in self._others]
        if not self._renamed:
            return pl.DataFrame(others) if others else rows
        renamed = rows[list(self._renamed)]
        renamed.columns = list(self._renamed.values())
        return renamed.hstack(others)
