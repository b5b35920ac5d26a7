"""UPDATE and DELETE. A SELECT finds the rows and their new values, and only then is anything written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ssisdb.localserver.compiler import common_tables, conditions, inserts, merges, outputs, row_terms, scalars, sources
from ssisdb.localserver.compiler.assignments import Fetched, setter
from ssisdb.localserver.compiler.new_rows import UpdatedRows
from ssisdb.localserver.compiler.scopes import Clause, Field, Range, Scope, Verbs, unknown_column
from ssisdb.localserver.compiler.sqlite import Statement
from ssisdb.localserver.compiler.targets import CompiledChange, RowLimit, Store, Target
from ssisdb.localserver.compiler.terms import Late, Run, Term, free_aliases
from ssisdb.localserver.compiler.writer import Changes, Plan
from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import BIT


def compile_change(node: nodes.Change, outer: Scope) -> CompiledChange:
    outer = common_tables.declare(node.common, outer)
    if isinstance(node, nodes.Insert):
        return inserts.compile_insert(node, outer)
    if isinstance(node, nodes.Merge):
        return merges.compile_merge(node, outer)
    assert isinstance(node, nodes.Update | nodes.Delete)
    return _update_or_delete(node, outer)


def _items(source: nodes.Source) -> list[nodes.Source]:
    return [*_items(source.left), *_items(source.right)] if isinstance(source, nodes.Join) else [source]


def _listed_target(node: nodes.Update | nodes.Delete, outer: Scope) -> nodes.Source | None:
    """The FROM item that the target stands for: the one with that alias, or else the one that is the same table."""
    name = node.target.name
    items = [item for source in node.sources for item in _items(source)]
    if not items:
        return None
    if not name.schema:
        for item in items:
            own = getattr(item, "alias", None) or (item.name.name if isinstance(item, nodes.TableName) else "")
            if fold(own) == fold(name.name):
                return item

    def meaning(name: nodes.ObjectName) -> object:
        is_common = not name.schema and fold(name.name) in outer.context.common
        return fold(name.name) if is_common else outer.binder.find(name)

    wanted = meaning(name)
    same = [item for item in items if isinstance(item, nodes.TableName) and wanted and meaning(item.name) == wanted]
    if len(same) > 1:
        same = [item for item in same if not item.alias]
        if not same:
            raise CompileError(8154, f"The table '{name}' is ambiguous.")
    return same[0] if same else None


def set_fields(assignments: Sequence[nodes.Assignment], rows: Range, name: nodes.ObjectName) -> list[Field]:
    fields = []
    for assignment in assignments:
        if assignment.column:
            *qualifier, column = assignment.column.parts
            if not rows.is_called(qualifier) and fold(qualifier[-1]) != fold(name.name):
                raise CompileError(
                    4104, f'The multi-part identifier "{".".join(assignment.column.parts)}" could not be bound.'
                )
            found = rows.field(column)
            if found is None:
                raise unknown_column(column)
            fields.append(found)
    return fields


class SetList:
    """A SET clause. Its variables are set first, and its columns see their new values."""

    def __init__(
        self, assignments: Sequence[nodes.Assignment], target: Target, fields: Sequence[Field], scope: Scope
    ) -> None:
        scope = replace(scope, clause=Clause.SET)
        positions = target.positions(fields)
        columns = iter(target.layout[position] for position in positions)
        self.variables = [each.variable for each in assignments if each.variable]
        self._slots = [scope.binder.variable(each.variable) if each.variable else None for each in assignments]
        self._sets_column = [each.column is not None for each in assignments]
        self.terms: list[Term] = []
        for each in assignments:
            column = next(columns) if each.column else None
            if column and isinstance(each.value, nodes.Default):
                self.terms.append(row_terms.default(target.item, column, scope.context))
            elif column and each.variable:
                self.terms.append(
                    row_terms.assigned(scalars.bind(each.value, scope), target.item, column, scope.context)
                )
            else:
                self.terms.append(scalars.bind(each.value, scope))
        types = [term.type for term, sets in zip(self.terms, self._sets_column, strict=True) if sets]
        self.rows = UpdatedRows(target.item, positions, types, scope.context)
        self.names = [target.layout[position].name for position in positions]
        self._steps: list[tuple[int, Run]] = []
        self._span = slice(0)

    def fetch(self, fetched: Fetched, guard: str = "") -> None:
        """Add what it needs to a select list. With `guard`, values are computed only for the rows that pass it."""
        start = len(fetched.columns)
        for number, (term, slot) in enumerate(zip(self.terms, self._slots, strict=True)):
            if guard and not term.run:
                term = replace(term, sql=f"(CASE WHEN {guard} THEN {term.sql} END)")
            read = fetched.reader(term)
            self._steps.append((number, setter(slot, term.type, read) if slot else read))
        self._steps.sort(key=lambda step: self._slots[step[0]] is None)
        self._span = slice(0) if fetched.defers or self.variables else slice(start, len(fetched.columns))

    def new_rows(self, frame: Frame, found: Sequence[Row], old: Sequence[Row]) -> list[Row]:
        if self._span.stop:
            return self.rows.make(frame, old, [row[self._span] for row in found])
        values = []
        for row in found:
            results = {number: run(frame, row) for number, run in self._steps}
            values.append([results[number] for number, sets in enumerate(self._sets_column) if sets])
        return self.rows.make(frame, old, values)


def demand_reading(target: Target, scope: Scope) -> None:
    """A change that reads its target's columns needs SELECT on it too."""
    if target.rows.item:
        scope.binder.demand(target.rows.item, "SELECT")


def _update_or_delete(node: nodes.Update | nodes.Delete, outer: Scope) -> CompiledChange:
    verb = "UPDATE" if isinstance(node, nodes.Update) else "DELETE"
    verbs: Verbs = (verb,)
    listed = _listed_target(node, outer)
    joined = sources.bind_all(
        node.sources if listed else (node.target, *node.sources),
        outer,
        verbs,
        listed or node.target,
        has_where=node.where is not None,
    )
    rows = next(each for each in joined.ranges if each.is_target)
    scope = outer.child(joined.ranges, Clause.WHERE)
    assignments = node.assignments if isinstance(node, nodes.Update) else ()
    fields = set_fields(assignments, rows, node.target.name)
    target = Target(rows, fields, node.target.name)
    where = _where(node.where, target, scope) if node.where else None
    sets = SetList(assignments, target, fields, scope) if assignments else None
    store = Store(
        target, Plan(verb, verbs, sets.rows.positions, sets.names) if sets else Plan(verb, verbs), outer.context
    )
    others = [each for each in joined.ranges if not each.is_target]
    clauses = outputs.Outputs(node, target, verbs, others, outer, store.writer.has_triggers)
    fetched = Fetched(sets.variables if sets else (), outer, [*target.base.columns, *clauses.extras])
    if sets:
        sets.fetch(fetched)
    read = " ".join(term.sql for term in (where, *(sets.terms if sets else ())) if term)
    if others or rows.alias in free_aliases(read):
        demand_reading(target, outer)
    statement = Statement(outer.unit, f"SELECT {', '.join(fetched.columns)} {joined.clauses(where, outer.unit)}")
    limit = RowLimit(node.top, outer)
    width = len(target.base.columns)
    extras = slice(width, width + len(clauses.extras))
    may_repeat = (others or rows.table is None) and not store.writer.is_view

    def run(frame: Frame) -> tuple[int, Sequence[Row]]:
        store.writer.lock(frame)
        found = limit.take(frame, _once_each(statement.stream(frame)) if may_repeat else statement.stream(frame))
        ids: list[Any] = [row[0] for row in found]
        old = [row[1:width] for row in found]
        if sets:
            new = sets.new_rows(frame, found, old)
            changes = Changes(updated=new, replaced=old, replaced_ids=ids)
        else:
            new = [clauses.blank] * len(old)
            changes = Changes(deleted=old, deleted_ids=ids)
        returned: list[Row] = []

        def output() -> None:
            wide = ((*after, *before, verb, *row[extras]) for after, before, row in zip(new, old, found, strict=True))
            returned.extend(clauses.write(frame, wide))

        store.carry_out(frame, changes, output if clauses else None)
        return len(found), returned

    return CompiledChange(clauses.columns, run)


def _where(node: nodes.Condition, target: Target, scope: Scope) -> Term:
    if not isinstance(node, nodes.CurrentOf):
        return conditions.bind(node, scope)
    rowid = scope.binder.current_of(node.cursor, node.is_global, target.item).run
    return Term(BIT, f"({target.base.columns[0]} = {scope.unit.parameter(node, Late(lambda frame, row: rowid()))})")


def _once_each(rows: Iterator[Row]) -> Iterator[Row]:
    """A join may find a row of the target twice, or in the outer case find none."""
    seen: set[object] = {None}
    for row in rows:
        if row[0] not in seen:
            seen.add(row[0])
            yield row
