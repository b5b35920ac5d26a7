"""Whole rows from the values that a statement gives. The work goes column by column, which is quick for bulk loads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from ssisdb.localserver.compiler import row_terms, scalars
from ssisdb.localserver.compiler.scopes import Context
from ssisdb.localserver.compiler.terms import Run
from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Table, TableColumn, View
from ssisdb.localserver.values import decimals
from ssisdb.localserver.values.types import Kind, SqlType


@dataclass(frozen=True)
class LoadOptions:
    """How a bulk load, or SELECT INTO, differs from INSERT."""

    bulk: bool = False
    keep_identity: bool = False
    keep_nulls: bool = True
    check_constraints: bool = True
    fire_triggers: bool = True


class _Derived:
    """The columns that the server fills in from the rest of the row: rowversion, and computed ones that are stored."""

    def __init__(self, item: Table | View, context: Context) -> None:
        self.item = item
        self.versions: list[int] = []
        self.computed: list[tuple[int, Run]] = []
        scope = None
        for position, column in enumerate(row_terms.layout(item)):
            if isinstance(item, Table) and column.computed and column.stored:
                scope = scope or row_terms.row_scope(item, row_terms.inside(item, context))
                term = scalars.bind(scope.binder.expression(column.computed), scope)
                self.computed.append((position, row_terms.runner(row_terms.assigned(term, item, column, context))))
            elif isinstance(item, Table) and column.type.kind is Kind.TIMESTAMP and not column.computed:
                self.versions.append(position)
        self.positions = [*self.versions, *[position for position, _ in self.computed]]

    def complete(self, frame: Frame, columns: list[Sequence[Any]]) -> list[Row]:
        for position in self.versions:
            assert isinstance(self.item, Table)
            columns[position] = [frame.next_rowversion(self.item) for _ in columns[position]]
        rows: list[Row] = list(zip(*columns, strict=True))
        if not self.computed:
            return rows
        for position, run in self.computed:
            columns[position] = list(map(run, repeat(frame), rows))
        return list(zip(*columns, strict=True))


def check_writable(column: TableColumn) -> None:
    if column.computed:
        message = (
            f'The column "{column.name}" cannot be modified because it is either a computed column or is the result of '
            "a UNION operator."
        )
        raise CompileError(271, message)


class InsertedRows:
    """Makes the rows of an INSERT, of values for the columns at `positions`."""

    def __init__(
        self,
        item: Table | View,
        positions: Sequence[int],
        types: Sequence[SqlType],
        context: Context,
        options: LoadOptions,
    ) -> None:
        self._item, self._options = item, options
        layout = row_terms.layout(item)
        self._width = len(layout)
        self._derived = _Derived(item, context)
        self._identity = next((at for at, column in enumerate(layout) if column.identity), None)
        self._given = []
        for source, (position, type) in enumerate(zip(positions, types, strict=True)):
            column = layout[position]
            check_writable(column)
            if position in self._derived.versions:
                if type.kind is not Kind.NULL and not (options.bulk or options.keep_identity):
                    raise _explicit_rowversion()
            elif position != self._identity or options.keep_identity or not options.bulk:
                self._given.append((source, position, row_terms.assigner(type, item, column, context)))
        given = {position for _, position, _ in self._given}
        self._has_identity = self._identity in given
        self._defaults = [
            (position, position in given, row_terms.default(item, column, context))
            for position, column in enumerate(layout)
            if column.default and not (position in given and options.keep_nulls)
        ]

    def make(self, frame: Frame, rows: Sequence[Row], *, stored: bool = True) -> list[Row]:
        """Rows that go to an INSTEAD OF trigger are not `stored`, and use up no identity values."""
        self._check_identity(frame)
        count = len(rows)
        if not count:
            return []
        given = list(zip(*rows, strict=True))
        columns: list[Sequence[Any]] = [(None,) * count] * self._width
        for source, position, convert in self._given:
            columns[position] = list(map(convert, given[source])) if convert else given[source]
        for position, fills_gaps, default in self._defaults:
            run = row_terms.runner(default)
            if default.volatile:
                columns[position] = [run(frame, ()) if value is None else value for value in columns[position]]
            elif not fills_gaps:
                columns[position] = (run(frame, ()),) * count
            elif None in columns[position]:
                filler = run(frame, ())
                columns[position] = [filler if value is None else value for value in columns[position]]
        if self._identity is not None and isinstance(table := self._item, Table):
            if self._has_identity:
                frame.identities_given(table, [value for value in columns[self._identity] if value is not None])
            elif stored:
                columns[self._identity] = frame.next_identities(table, count)
            else:
                columns[self._identity] = (decimals.pack(0, table.columns[self._identity].type),) * count
        return self._derived.complete(frame, columns)

    def _check_identity(self, frame: Frame) -> None:
        table = self._item
        if self._identity is None or not isinstance(table, Table) or self._options.bulk or self._options.keep_identity:
            return
        allowed = frame.identity_insert(table)
        if self._has_identity and not allowed:
            message = (
                f"Cannot insert explicit value for identity column in table '{table.name}' when IDENTITY_INSERT is set "
                "to OFF."
            )
            raise SqlError(544, message)
        if allowed and not self._has_identity:
            message = (
                f"Explicit value must be specified for identity column in table '{table.name}' either when "
                "IDENTITY_INSERT is set to ON or when a replication user is inserting into a NOT FOR REPLICATION "
                "identity column."
            )
            raise SqlError(545, message)


def _explicit_rowversion() -> CompileError:
    message = (
        "Cannot insert an explicit value into a timestamp column. Use INSERT with a column list to exclude the "
        "timestamp column, or insert a DEFAULT into the timestamp column."
    )
    return CompileError(273, message)


class UpdatedRows:
    """Makes the rows of an UPDATE, of the old ones and of values for the columns at `positions`."""

    def __init__(
        self, item: Table | View, positions: Sequence[int], types: Sequence[SqlType], context: Context
    ) -> None:
        layout = row_terms.layout(item)
        self._derived = _Derived(item, context)
        self._given = []
        for position, type in zip(positions, types, strict=True):
            column = layout[position]
            check_writable(column)
            if column.identity:
                raise CompileError(8102, f"Cannot update identity column '{column.name}'.")
            if position in self._derived.versions:
                raise CompileError(272, "Cannot update a timestamp column.")
            self._given.append((position, row_terms.assigner(type, item, column, context)))
        self.positions = [*positions, *self._derived.positions]

    def make(self, frame: Frame, old: Sequence[Row], values: Sequence[Row]) -> list[Row]:
        if not old:
            return []
        columns: list[Sequence[Any]] = list(zip(*old, strict=True))
        for (position, convert), given in zip(self._given, zip(*values, strict=True), strict=True):
            columns[position] = list(map(convert, given)) if convert else given
        return self._derived.complete(frame, columns)
