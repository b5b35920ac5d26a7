"""Checks the first rows. Columns bind by position, so these are the only sign that a file is not as described."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ssisdb.dataflow.flatfile.layout import Format, Layout
from ssisdb.errors import SsisError, counted

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
_NUMBER_OR_DATE = re.compile(r"[+-]?\d[\d.,:/ -]*")


def are_declared(names: Sequence[str], layout: Layout) -> bool:
    return _folded(names) == _folded([column.name for column in layout.columns])


def check_names(names: Sequence[str], later_rows: Sequence[Sequence[str]], layout: Layout, ended: bool) -> str | None:
    """Raise if the rows would be misread; return a warning if they might be. Renamed columns are usual, and pass.

    `ended` says whether a row delimiter follows the names.
    """
    found, declared = _folded(names), _folded([column.name for column in layout.columns])
    for number, row in enumerate(later_rows, 1):
        if are_declared(row, layout):
            raise SsisError(
                f"The column names are {counted(number, 'filled row')} too far down, under {_shown(names)}. "
                "Remove the title, or raise HeaderRowsToSkip."
            )
    if layout.format is Format.RAGGED_RIGHT and not ended and found[-1].startswith(declared[-1]):
        row_width = sum(column.width for column in layout.columns[:-1])
        if len(found[-1]) > len(declared[-1]) + row_width > len(declared[-1]):
            raise SsisError(f"The header runs on into the rows: it does not end with {layout.row_delimiter!r}.")
    if len(found) != len(declared) > 1:
        raise SsisError(
            f"The header has {counted(len(found), 'field')}, {_shown(names)}, but the connection manager has "
            f"{len(declared)} columns. {_likely_cause(names, layout)}"
        )
    if layout.format is Format.DELIMITED and not layout.qualifier and [name.strip('"') for name in found] == declared:
        raise SsisError('The fields are in quotes, which would stay in the values. Set TextQualifier to ".')
    if sorted(found) == sorted(declared):
        expected = _shown([column.name for column in layout.columns])
        raise SsisError(f"The columns are in another order: the file has {_shown(names)}, not {expected}.")
    if set(found) & set(declared):
        return None
    # Widths cut a header record such as HDR20240131 into numbers too, but not where the rows have theirs.
    numbers = _numbers(found)
    if layout.format is not Format.DELIMITED and later_rows:
        numbers &= set().union(*map(_numbers, later_rows))
    if numbers and not _numbers(declared):
        raise SsisError(
            f"The first row, {_shown(names)}, holds values, and would be skipped as the header. Add the header, or "
            "set ColumnNamesInFirstDataRow to false (with HeaderRowsToSkip 1, if the row is no data)."
        )
    return f"The first row, {_shown(names)}, is skipped as the header, but holds none of the column names."


def check_separator(rows: Iterable[Sequence[str]], layout: Layout) -> None:
    """Without a header, a file with another separator would pass for short rows."""
    lines, delimiter, width = [], layout.columns[0].delimiter, len(layout.columns)
    for row in rows:
        only_decimal_commas = all(left[-1:].isdigit() and right[:1].isdigit() for left, right in pairwise(row))
        if not (0 < len(row) < width and only_decimal_commas):
            return
        lines.append("".join(row))
    for separator, word in _SEPARATORS.items():
        if lines and all(line.count(separator) >= width - 1 for line in lines):
            if separator == delimiter:
                raise SsisError(f"Each line is wholly inside text qualifiers, so its {word} do not separate fields.")
            raise SsisError(f"The file seems to be separated by {word}, not by {delimiter!r}.")


def _likely_cause(names: Sequence[str], layout: Layout) -> str:
    if not names:
        return "A text qualifier in it is not closed, or the fields are separated by something else."
    line, delimiter = "".join(names), layout.columns[0].delimiter
    if line.lower().startswith("sep="):
        return "That line is a hint for Excel: remove it, or raise HeaderRowsToSkip."
    for separator, word in _SEPARATORS.items():
        if separator != delimiter and line.count(separator) >= max(len(names), len(layout.columns) // 2):
            return f"The file seems to be separated by {word}, not by {delimiter!r}."
    if len(names) == 1:
        return f"It may be a title (raise HeaderRowsToSkip), or the file is not separated by {delimiter!r}."
    if len(names) > len(layout.columns) and not any(name.strip() for name in names[len(layout.columns) :]):
        return "Its lines end with a delimiter too many."
    return "Columns have been added to the file or removed from it."


def _numbers(fields: Sequence[str]) -> set[int]:
    return {at for at, field in enumerate(fields) if _NUMBER_OR_DATE.fullmatch(field.strip())}


def _folded(names: Sequence[str]) -> list[str]:
    return [name.strip().casefold() for name in names]


def _shown(names: Sequence[str]) -> str:
    text = ", ".join(map(repr, names))
    return text if len(text) <= 200 else text[:200] + "..."
