"""The target of a change: which table lies beneath its name, and how the changes to it are carried out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ssisdb.localserver.compiler import limits, row_terms
from ssisdb.localserver.compiler.scopes import Base, Context, Field, Range, Scope, unknown_column
from ssisdb.localserver.compiler.sqlite import Statement
from ssisdb.localserver.compiler.writer import Aftermath, Changes, Plan, Writer
from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Table
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.types import Column


@dataclass(frozen=True, slots=True)
class CompiledChange:
    """`run` gives the count of rows changed and the OUTPUT for the client. Without any, `columns` is None."""

    columns: tuple[Column, ...] | None
    run: Callable[[Frame], tuple[int, Sequence[Row]]]


class Target:
    """`changed` are the columns that the statement sets. They decide which table of a view it changes."""

    def __init__(self, rows: Range, changed: Sequence[Field], name: nodes.ObjectName) -> None:
        self.rows, self.name = rows, name
        self.base = self._base(changed)
        self.item = self.base.item
        self.layout = row_terms.layout(self.item)

    def _base(self, changed: Sequence[Field]) -> Base:
        bases, name = self.rows.bases, self.name
        origins = {each.origin[0] if each.origin else None for each in changed}
        if None in origins:
            message = (
                f"Update or insert of view or function '{name}' failed because it contains a derived or constant field."
            )
            raise CompileError(4406, message)
        chosen = [base for base in bases if not origins or base.alias in origins]
        if not chosen:
            message = (
                f"Cannot update the view or function '{name}' because it contains aggregates, or a DISTINCT or GROUP "
                "BY "
                "clause, or PIVOT or UNPIVOT operator."
            )
            raise CompileError(4403, message)
        if len(chosen) > 1 or len(origins) > 1:
            message = (
                f"View or function '{name}' is not updatable because the modification affects multiple base tables."
            )
            raise CompileError(4405, message)
        return chosen[0]

    def positions(self, fields: Sequence[Field]) -> list[int]:
        positions = [each.origin[1] for each in fields if each.origin]
        for number, position in enumerate(positions):
            if position in positions[:number]:
                message = (
                    f"The column name '{fields[number].name}' is specified more than once in the SET clause or column "
                    "list of an INSERT. A column cannot be assigned more than one value in the same clause. Modify the "
                    "clause to make sure that a column is updated only once. If this statement updates or inserts "
                    "columns into a view, column aliasing can conceal the duplication in your code."
                )
                raise CompileError(264, message)
        return positions


def named_fields(rows: Range, names: Sequence[str]) -> list[Field]:
    fields = [rows.field(name) for name in names]
    if None in fields:
        raise unknown_column(names[fields.index(None)])
    return [each for each in fields if each]


class Store:
    """Carries out the changes to a target."""

    def __init__(self, target: Target, plan: Plan, context: Context) -> None:
        self.writer = Writer(target.item, plan, context)
        self._visible = [Statement(context.unit, sql) for sql in target.base.visible]

    def carry_out(self, frame: Frame, changes: Changes, output: Callable[[], None] | None) -> None:
        if not self.writer.is_trapped or not self.writer.divert(frame, changes):
            self.apply(frame, changes, output)
        elif output:
            output()

    def apply(self, frame: Frame, changes: Changes, output: Callable[[], None] | None = None) -> None:
        """`output` is called once the rows are stored, and before the triggers fire."""
        writer, aftermath = self.writer, Aftermath()
        writer.store(frame, changes, aftermath)
        aftermath.check()
        for statement in self._visible:
            if not {*changes.inserted, *changes.updated} <= set(statement.all(frame)):
                raise _left_the_view()
        if output:
            output()
        if changes.inserted and isinstance(writer.item, Table):
            frame.identity_inserted(writer.item, changes.inserted[-1])
        aftermath.fire()


def _left_the_view() -> SqlError:
    message = (
        "The attempted insert or update failed because the target view either specifies WITH CHECK OPTION or spans a "
        "view that specifies WITH CHECK OPTION and one or more rows resulting from the operation did not qualify under "
        "the CHECK OPTION constraint."
    )
    return SqlError(550, message)


class RowLimit:
    """TOP and SET ROWCOUNT, as they limit a change."""

    def __init__(self, top: nodes.Top | None, scope: Scope) -> None:
        self._count = row_terms.runner(limits.top_count(top, scope)) if top else None
        self._percent = bool(top and top.percent)

    def take(self, frame: Frame, rows: Iterator[Row]) -> list[Row]:
        """The first of the rows of a generator, which is then closed: nothing may read while the change writes."""
        if not self._count and not frame.row_limit:
            return list(rows)
        generator: Any = rows
        with closing(generator):
            count = self._count(frame, ()) if self._count else None
            if count is not None and self._percent:
                every = list(rows)
                rows, count = iter(every), limits.share(len(every), count)
            if frame.row_limit:
                count = frame.row_limit if count is None else min(count, frame.row_limit)
            return list(islice(rows, count))
