"""Prints the reply to a batch, as sqlcmd does."""

import sys
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING
from uuid import UUID

import typer

if TYPE_CHECKING:
    from ssisdb.catalog.connection import Columns, Row, RowCount, ServerMessage

ALIGNED_ROWS = 1000  # Columns are as wide as these first rows need, so that a long result is printed as it arrives.
_WIDEST_PADDING = 80
_CONTEXT_CHANGES = (5701, 5703)


class _Table:
    def __init__(self, columns: "Columns") -> None:
        self._names, self._types, self._scales = columns.names, columns.types, columns.scales
        self._waiting: list[list[str]] = []
        self._widths: list[int] | None = None

    def add(self, row: "Row") -> None:
        self._waiting.append(list(map(_text, row, self._types, self._scales)))
        if len(self._waiting) == ALIGNED_ROWS:
            self.flush()

    def flush(self) -> None:
        lines, self._waiting = self._waiting, []
        if self._widths is None:
            longest = (max(map(len, column)) for column in zip(self._names, *lines, strict=True))
            self._widths = [min(max(length, 1), _WIDEST_PADDING) for length in longest]
            lines = [list(self._names), ["-" * width for width in self._widths], *lines]
        sys.stdout.writelines(" ".join(map(str.ljust, line, self._widths)).rstrip() + "\n" for line in lines)
        sys.stdout.flush()


def print_reply(items: Iterable["Columns | Row | RowCount | ServerMessage"], first_line: int) -> bool:
    """Print a batch's reply, and say whether it was free of errors."""
    from ssisdb.catalog.connection import Columns, RowCount

    table, succeeded = None, True
    for item in items:
        if isinstance(item, tuple):
            assert table is not None
            table.add(item)
            continue
        if table:
            table.flush()
        if isinstance(item, Columns):
            if table:
                typer.echo()
            table = _Table(item)
        elif isinstance(item, RowCount):
            typer.echo(f"\n({item.rows} row{'s' * (item.rows != 1)} affected)")
        elif item.is_error:
            place = (
                f"Procedure {item.procedure}, Line {item.line}"
                if item.procedure
                else f"Line {item.line + first_line - 1}"
            )
            typer.echo(f"Msg {item.number}, Level {item.severity}, State {item.state}, {place}\n{item.text}", err=True)
            succeeded = False
        elif item.number not in _CONTEXT_CHANGES:
            typer.echo(item.text)
    if table:
        table.flush()
    return succeeded


def _text(value: object, type_name: str, scale: int | None) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(int(value))
        case bytes():
            return "0x" + value.hex().upper()
        case Decimal() if type_name.startswith("Money"):
            return format(value, ".4f")
        case Decimal():
            return format(value, f".{scale}f" if scale else "f")
        case UUID():
            return str(value).upper()
        case datetime() if type_name != "DateTimeOffset":
            precision = "auto" if type_name == "DateTime2" else "milliseconds"
            return value.replace(tzinfo=None).isoformat(" ", precision)
    return str(value)
