"""MERGE. One SELECT gives each row the number of the WHEN clause that applies, and the values for that clause."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ssisdb.localserver.compiler import changes, conditions, inserts, outputs, sources
from ssisdb.localserver.compiler.assignments import Fetched
from ssisdb.localserver.compiler.new_rows import InsertedRows, LoadOptions
from ssisdb.localserver.compiler.scopes import Clause, Field, Range, Scope
from ssisdb.localserver.compiler.sqlite import Statement
from ssisdb.localserver.compiler.targets import CompiledChange, RowLimit, Store, Target
from ssisdb.localserver.compiler.writer import Changes, Plan
from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import CompileError, Ends, NotSupported, SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes

# A fetched row holds the clause's number, the target's rowid and row, OUTPUT's extras, and then the clauses' values.
_CLAUSE, _ROWID = 0, 1


@dataclass
class _When:
    node: nodes.MergeClause
    test: str
    sets: "changes.SetList | None" = None
    inserted: InsertedRows | None = None
    values: Sequence[str] = ()
    span: slice | None = None


def compile_merge(node: nodes.Merge, outer: Scope) -> CompiledChange:
    actions = {clause.action for clause in node.clauses}
    verbs = tuple(verb for verb in ("INSERT", "UPDATE", "DELETE") if verb in actions)
    into, using = sources.bind(node.target, outer, verbs), sources.bind(node.source, outer)
    rows = into.ranges[0]
    if any(each.names[-1] and each.is_called(rows.names) for each in using.ranges):
        message = (
            "In a MERGE statement, the source and target cannot have the same name or alias. Use different aliases "
            "for the source and target to ensure that they have unique names in the MERGE statement."
        )
        raise CompileError(5318, message)
    on = conditions.bind(node.on, outer.child([rows, *using.ranges], Clause.ON))
    fields = [_fields(clause, rows, node.target.name) for clause in node.clauses]
    target = Target(rows, [each for listed in fields for each in listed], node.target.name)
    changes.demand_reading(target, outer)
    visible = {"MATCHED": [rows, *using.ranges], "NOT MATCHED": using.ranges, "NOT MATCHED BY SOURCE": [rows]}
    whens = [
        _when(clause, listed, target, outer.child(visible[clause.when], Clause.WHERE))
        for clause, listed in zip(node.clauses, fields, strict=True)
    ]
    lists = [when.sets for when in whens if when.sets]
    updated, named = (
        {at for each in lists for at in each.rows.positions},
        {name for each in lists for name in each.names},
    )
    store = Store(target, Plan("MERGE", verbs, updated, named), outer.context)
    if store.writer.is_view:
        raise NotSupported("MERGE into a view with INSTEAD OF triggers")
    has_leftovers = any(clause.when == "NOT MATCHED BY SOURCE" for clause in node.clauses)
    others = [each.optional() if has_leftovers else each for each in using.ranges]
    clauses = outputs.Outputs(node, target, verbs, others, outer, store.writer.has_triggers)
    rowid = target.base.columns[0]
    join = sources.join("LEFT" if "INSERT" in verbs else "INNER", using, into, on).clauses(None, outer.unit)
    statements = [_select(whens, False, target, clauses.extras, join, outer)]
    if has_leftovers:
        matched = sources.join("INNER", using, into, on).clauses(None, outer.unit)
        rest = f"FROM {into.sql} WHERE {rowid} NOT IN (SELECT {rowid} {matched})"
        statements.append(_select(whens, True, target, ["NULL"] * len(clauses.extras), rest, outer))
    merge = _Merge([each for each in statements if each], whens, store, clauses, RowLimit(node.top, outer))
    return CompiledChange(clauses.columns, merge.run)


def _fields(clause: nodes.MergeClause, rows: Range, name: nodes.ObjectName) -> list[Field]:
    if clause.action == "INSERT":
        return inserts.listed_fields(rows, clause.columns, len(clause.values), name)
    return changes.set_fields(clause.assignments, rows, name)


def _when(clause: nodes.MergeClause, fields: Sequence[Field], target: Target, scope: Scope) -> _When:
    test = f"{target.base.columns[0]} {'ISNULL' if clause.action == 'INSERT' else 'NOTNULL'}"
    when = _When(clause, f"{test} AND {conditions.bind(clause.condition, scope).sql}" if clause.condition else test)
    if clause.action == "UPDATE":
        when.sets = changes.SetList(clause.assignments, target, fields, scope)
    elif clause.action == "INSERT":
        positions = target.positions(fields)
        columns = inserts.value_terms([clause.values], target, positions, replace(scope, clause=Clause.VALUES))
        when.inserted = InsertedRows(
            target.item, positions, [term.type for (term,) in columns], scope.context, LoadOptions()
        )
        when.values = [term.sql for (term,) in columns]
    return when


def _select(
    whens: Sequence[_When], leftovers: bool, target: Target, extras: Sequence[str], rest: str, outer: Scope
) -> Statement | None:
    own = [(number, when) for number, when in enumerate(whens) if when.node.when.endswith("SOURCE") == leftovers]
    if not own:
        return None
    chosen = f"(CASE {' '.join(f'WHEN {when.test} THEN {number}' for number, when in own)} END)"
    variables = [name for _, when in own if when.sets for name in when.sets.variables]
    fetched = Fetched(variables, outer, [chosen, *target.base.columns, *extras])
    # In WHEN MATCHED AND ... THEN DELETE, a later UPDATE's test holds too, so only then is the whole choice needed.
    has_rivals = len({when.node.when for _, when in own}) < len(own)
    for number, when in own:
        matched = f"{target.base.columns[0]} {'ISNULL' if when.inserted else 'NOTNULL'}"
        guard = f"{chosen} = {number}" if has_rivals and when.sets else matched
        start = len(fetched.columns)
        if when.sets:
            when.sets.fetch(fetched, guard)
        fetched.columns += [f"CASE WHEN {guard} THEN {sql} END" for sql in when.values]
        when.span = slice(start, len(fetched.columns))
    return Statement(outer.unit, f"SELECT {', '.join(fetched.columns)} {rest} AND {chosen} NOTNULL")


@dataclass
class _Merge:
    statements: Sequence[Statement]
    whens: Sequence[_When]
    store: Store
    clauses: "outputs.Outputs"
    limit: RowLimit

    def _found(self, frame: Frame) -> Iterator[Row]:
        acted: dict[object, str] = {}
        for statement in self.statements:
            for row in statement.stream(frame):
                number: Any = row[_CLAUSE]
                action = self.whens[number].node.action
                if row[_ROWID] in acted:
                    if action == acted[row[_ROWID]] == "DELETE":
                        continue
                    raise _changed_twice()
                if action != "INSERT":
                    acted[row[_ROWID]] = action
                yield row

    def run(self, frame: Frame) -> tuple[int, Sequence[Row]]:
        writer, blank = self.store.writer, self.clauses.blank
        writer.lock(frame)
        found: list[Any] = self.limit.take(frame, self._found(frame))
        row_part = slice(_ROWID + 1, _ROWID + 1 + len(blank))
        extras = slice(row_part.stop, row_part.stop + len(self.clauses.extras))
        made, news = Changes(), []
        for number, when in enumerate(self.whens):
            rows = [row for row in found if row[_CLAUSE] == number]
            ids, old = [row[_ROWID] for row in rows], [row[row_part] for row in rows]
            if when.inserted:
                made.inserted = new = when.inserted.make(
                    frame, [row[when.span] for row in rows], stored=not writer.is_trapped
                )
            elif when.sets:
                new = when.sets.new_rows(frame, rows, old)
                made.updated, made.replaced = [*made.updated, *new], [*made.replaced, *old]
                made.replaced_ids = [*made.replaced_ids, *ids]
            else:
                new = [blank] * len(rows)
                made.deleted, made.deleted_ids = [*made.deleted, *old], [*made.deleted_ids, *ids]
            news.append(iter(new))
        returned: list[Row] = []

        def output() -> None:
            wide = (
                (*next(news[row[_CLAUSE]]), *row[row_part], self.whens[row[_CLAUSE]].node.action, *row[extras])
                for row in found
            )
            returned.extend(self.clauses.write(frame, wide))

        self.store.carry_out(frame, made, output if self.clauses else None)
        return len(found), returned


def _changed_twice() -> SqlError:
    message = (
        "The MERGE statement attempted to UPDATE or DELETE the same row more than once. This happens when a target row "
        "matches more than one source row. A MERGE statement cannot UPDATE/DELETE the same row of the target table "
        "multiple times. Refine the ON clause to ensure a target row matches at most one source row, or use the GROUP "
        "BY clause to group the source rows."
    )
    return SqlError(8672, message, ends=Ends.TRANSACTION)
