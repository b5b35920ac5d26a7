"""Storing one statement's changes to a table, with its constraints, cascades and triggers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from ssisdb.localserver.compiler import row_terms
from ssisdb.localserver.compiler.constraints import MissingKeys, ParentCheck, RowChecks, conflict, keys_of
from ssisdb.localserver.compiler.new_rows import LoadOptions, UpdatedRows
from ssisdb.localserver.compiler.scopes import Context, Verbs
from ssisdb.localserver.compiler.sqlite import Statement, given_rows, rows_argument
from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import CompileError, NotSupported, SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import ForeignKey, Table, View
from ssisdb.localserver.values.grouping import RowsByKey

MAX_CASCADE_DEPTH = 64


@dataclass(slots=True)
class Changes:
    """Whole rows. `updated` holds the new forms of the rows `replaced`."""

    inserted: Sequence[Row] = ()
    updated: Sequence[Row] = ()
    replaced: Sequence[Row] = ()
    replaced_ids: Sequence[int] = ()
    deleted: Sequence[Row] = ()
    deleted_ids: Sequence[int] = ()


@dataclass(slots=True)
class Aftermath:
    """What waits until every cascade is done: the checks of foreign keys, and then the triggers."""

    checks: list[Callable[[], None]] = field(default_factory=list)
    triggers: list[Callable[[], None]] = field(default_factory=list)

    def check(self) -> None:
        for check in self.checks:
            check()

    def fire(self) -> None:
        for fire in self.triggers:
            fire()


@dataclass(frozen=True)
class Plan:
    """What a statement does to one table. `updated` are the positions that may change, `named` the columns it sets."""

    statement: str
    verbs: Verbs
    updated: Collection[int] = ()
    named: Collection[str] = ()
    options: LoadOptions = LoadOptions()
    depth: int = 0


class Writer:
    def __init__(self, item: Table | View, plan: Plan, context: Context) -> None:
        self.item, self._plan = item, plan
        fired = plan.verbs if plan.options.fire_triggers else ()
        triggers = [(verb, trigger) for verb in fired for trigger in context.binder.triggers(item, verb)]
        self._instead = [(verb, trigger) for verb, trigger in triggers if trigger.instead and not plan.depth]
        self._after = [(verb, trigger) for verb, trigger in triggers if not trigger.instead]
        self._all_names = [column.name for column in item.columns]
        if self._instead and len(self._instead) < len(plan.verbs):
            message = (
                f"The target '{item.name}' of the MERGE statement has an INSTEAD OF trigger on some, but not all, of "
                "the actions specified in the MERGE statement. In a MERGE statement, if any action has an enabled "
                "INSTEAD OF trigger on the target, then all actions must have enabled INSTEAD OF triggers."
            )
            raise CompileError(5316, message)
        if isinstance(item, Table):
            self._prepare(item, context)

    def _prepare(self, table: Table, context: Context) -> None:
        plan = self._plan
        checks = plan.options.check_constraints
        self._updated_ids = {table.columns[position].id for position in plan.updated}
        keys = [key for key in table.foreign_keys if key.enabled and checks]
        self._checks: dict[str, RowChecks] = {}
        self._parents: dict[str, list[ParentCheck]] = {}
        for verb, positions in (("INSERT", range(len(table.columns))), ("UPDATE", plan.updated)):
            if verb in plan.verbs:
                self._checks[verb] = RowChecks(table, positions, plan.statement, context, checks)
                touched = [key for key in keys if verb == "INSERT" or self._updated_ids & set(key.columns)]
                self._parents[verb] = [ParentCheck(table, key, plan.statement, context) for key in touched]
        self._referrers = [
            (verb, _Referrer(table, child, key, verb, plan, context))
            for verb in plan.verbs
            if verb != "INSERT"
            for child, key in context.binder.children(table)
            if key.enabled and (verb == "DELETE" or self._updated_ids & set(key.parent_columns))
        ]

    @property
    def has_triggers(self) -> bool:
        return bool(self._instead or self._after)

    @property
    def is_trapped(self) -> bool:
        return bool(self._instead)

    @property
    def is_view(self) -> bool:
        return isinstance(self.item, View)

    def lock(self, frame: Frame) -> None:
        if isinstance(self.item, Table):
            frame.lock(self.item)

    def divert(self, frame: Frame, changes: Changes) -> bool:
        """Hand the rows to the INSTEAD OF triggers. False if the statement is their own, and so must be done."""
        fired = [frame.fire(trigger, *self._trigger_rows(verb, changes)) for verb, trigger in self._instead]
        if not any(fired) and isinstance(self.item, View):
            message = (
                f"INSTEAD OF triggers do not support direct recursion. The trigger on '{self.item.name}' cannot change "
                "the view itself."
            )
            raise SqlError(570, message)
        return any(fired)

    def store(self, frame: Frame, changes: Changes, aftermath: Aftermath) -> None:
        """Afterwards `changes.inserted` lacks the rows that IGNORE_DUP_KEY dropped."""
        table = self.item
        assert isinstance(table, Table)
        if changes.deleted:
            frame.delete(table, changes.deleted_ids)
        if changes.updated:
            self._checks["UPDATE"].check_nulls(changes.updated)
            frame.update(table, list(zip(changes.replaced_ids, changes.updated, strict=True)), self._updated_ids)
            self._verify(frame, "UPDATE", changes.updated, aftermath)
        if changes.inserted:
            self._checks["INSERT"].check_nulls(changes.inserted)
            changes.inserted = frame.insert(table, changes.inserted)
            self._verify(frame, "INSERT", changes.inserted, aftermath)
        for verb, referrer in self._referrers:
            if verb == "DELETE":
                referrer.follow(frame, changes.deleted, (), aftermath)
            else:
                referrer.follow(frame, changes.replaced, changes.updated, aftermath)
        if self._after:
            aftermath.triggers.append(partial(self._fire, frame, changes))

    def _verify(self, frame: Frame, verb: str, rows: Sequence[Row], aftermath: Aftermath) -> None:
        # A CHECK that calls a function sees the new rows in the table, as in SQL Server.
        self._checks[verb].check(frame, rows)
        aftermath.checks += [partial(parent.check, frame, rows) for parent in self._parents[verb]]

    def _fire(self, frame: Frame, changes: Changes) -> None:
        for verb, trigger in self._after:
            frame.fire(trigger, *self._trigger_rows(verb, changes))

    def _trigger_rows(self, verb: str, changes: Changes) -> tuple[Sequence[Row], Sequence[Row], Collection[str]]:
        if verb == "INSERT":
            return changes.inserted, (), self._all_names
        if verb == "UPDATE":
            return changes.updated, changes.replaced, self._plan.named
        return (), changes.deleted, ()


class _Referrer:
    """What a foreign key does when rows that it may refer to are deleted or updated."""

    def __init__(self, parent: Table, child: Table, key: ForeignKey, verb: str, plan: Plan, context: Context) -> None:
        unit = context.unit
        self._action = key.on_delete if verb == "DELETE" else key.on_update
        self._deletes = verb == "DELETE" and self._action == "CASCADE"
        self._parent_positions = [parent.positions[id] for id in key.parent_columns]
        self._positions = [child.positions[id] for id in key.columns]
        self._types = [child.columns[position].type for position in self._positions]
        rows = unit.alias()
        columns = ", ".join(f"{rows}.{child.columns[position].storage}" for position in self._positions)
        where = f"({columns}) IN (SELECT * FROM {given_rows(len(key.columns), f'{unit.alias()}.rows')})"
        found = f"FROM {unit.table(child)} AS {rows} WHERE {where}"
        if self._action == "NO ACTION":
            self._missing = MissingKeys(parent, key.parent_columns, context)
            self._find = Statement(unit, f"SELECT 1 {found} LIMIT 1")
            kind = "SAME TABLE REFERENCE" if child.id == parent.id else "REFERENCE"
            self._message = conflict(plan.statement, kind, key.name, child, key.columns, context)
            return
        if plan.depth > MAX_CASCADE_DEPTH:
            raise NotSupported(f"A cascade through more than {MAX_CASCADE_DEPTH} tables")
        self._find = Statement(unit, f"SELECT rowid, * {found}")
        if self._deletes:
            self._writer = Writer(child, Plan(plan.statement, ("DELETE",), depth=plan.depth + 1), context)
            return
        changed = [child.columns[position] for position in self._positions]
        self._defaults = [row_terms.runner(row_terms.default(child, each, context)) for each in changed]
        self._rows = UpdatedRows(child, self._positions, [each.type for each in changed], context)
        names = [each.name for each in changed]
        self._writer = Writer(
            child, Plan(plan.statement, ("UPDATE",), self._rows.positions, names, depth=plan.depth + 1), context
        )

    def follow(self, frame: Frame, old: Sequence[Row], new: Sequence[Row], aftermath: Aftermath) -> None:
        moves = {}
        if new:
            pairs = (
                (self._parent_key(before), self._parent_key(after)) for before, after in zip(old, new, strict=True)
            )
            moves = {before: after for before, after in pairs if before != after and None not in before}
        keys: Sequence[Row] = list(moves) if new else keys_of(old, self._parent_positions)
        if not keys:
            return
        if self._action == "NO ACTION":
            aftermath.checks.append(partial(self._check_unused, frame, keys))
            return
        found = self._find.all(frame, [rows_argument(keys)])
        if not found:
            return
        ids, rows = [row[0] for row in found], [row[1:] for row in found]
        if self._deletes:
            self._writer.store(frame, Changes(deleted=rows, deleted_ids=ids), aftermath)
            return
        values: list[Row]
        if self._action == "CASCADE":
            targets = RowsByKey(self._types, moves.items())
            values = [targets[[row[at] for at in self._positions]][0] for row in rows]
        else:
            values = [[run(frame, ()) if self._action == "SET DEFAULT" else None for run in self._defaults]] * len(rows)
        updated = self._rows.make(frame, rows, values)
        self._writer.store(frame, Changes(updated=updated, replaced=rows, replaced_ids=ids), aftermath)

    def _parent_key(self, row: Row) -> Row:
        return tuple(row[position] for position in self._parent_positions)

    def _check_unused(self, frame: Frame, keys: Sequence[Row]) -> None:
        gone = self._missing.among(frame, keys)
        if gone and self._find.all(frame, [rows_argument(gone)]):
            raise SqlError(547, self._message, state=0)
