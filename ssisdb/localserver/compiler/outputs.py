"""The OUTPUT clauses of a change.

They are evaluated over one wide row: the new row, the old row, the action, and then `extras`, the columns that they
read from the statement's other tables.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ssisdb.localserver.compiler import inserts, row_terms, selects
from ssisdb.localserver.compiler.scopes import Clause, Field, Range, Scope, Verbs
from ssisdb.localserver.compiler.targets import Target
from ssisdb.localserver.compiler.terms import Run
from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.types import Column, nvarchar


class Outputs:
    def __init__(
        self,
        node: nodes.Change,
        target: Target,
        verbs: Verbs,
        others: Sequence[Range],
        outer: Scope,
        has_triggers: bool,
    ) -> None:
        self.columns: tuple[Column, ...] | None = None
        self.extras: list[str] = []
        self.blank: Row = (None,) * len(target.layout)
        self._clauses: list[tuple[list[Run], inserts.Load | None]] = []
        if not node.outputs:
            return
        scope = self._scope(node, target, verbs, others, outer)
        for clause in node.outputs:
            fields = selects.items(clause.items, scope)
            if any(isinstance(each, nodes.Select) and each.sources for item in clause.items for each in item.walk()):
                raise CompileError(10705, "Subqueries are not allowed in the OUTPUT clause.")
            load = None
            if clause.into:
                types = [each.term.type for each in fields]
                load = inserts.Load(nodes.TableName(clause.into), clause.columns, types, outer)
                load.check_takes_output()
            elif has_triggers:
                message = (
                    f"The target table '{node.target.name}' of the DML statement cannot have any enabled triggers if "
                    "the statement contains an OUTPUT clause without INTO clause."
                )
                raise CompileError(334, message)
            else:
                self.columns = tuple(each.column for each in fields)
            self._clauses.append(([row_terms.runner(each.term) for each in fields], load))

    def __bool__(self) -> bool:
        return bool(self._clauses)

    def _scope(self, node: nodes.Change, target: Target, verbs: Verbs, others: Sequence[Range], outer: Scope) -> Scope:
        width, alias = len(self.blank), outer.unit.alias()

        def capture(field: Field) -> Field:
            self.extras.append(field.term.sql)
            term = row_terms.cell(2 * width + len(self.extras), field.term.type, alias, field.term.nullable)
            return replace(field, term=term)

        ranges = []
        is_merge = isinstance(node, nodes.Merge)
        for name, start, lacking in (("inserted", 0, "DELETE"), ("deleted", width, "INSERT")):
            if is_merge or lacking not in verbs:
                own = row_terms.row_fields(target.item, outer.context, start)
                fields = [
                    replace(own[each.origin[1]], name=each.name)
                    for each in target.rows.fields
                    if each.origin and each.origin[0] == target.base.alias
                ]
                rows = Range((name,), alias, fields, needs_qualifier=True)
                ranges.append(rows.optional() if lacking in verbs else rows)
        if is_merge:
            ranges.append(
                Range(("",), alias, [Field("$action", row_terms.cell(2 * width, nvarchar(10), alias, False))])
            )
        return Scope(outer.context, others, outer, capture=capture).child(ranges, Clause.OUTPUT)

    def write(self, frame: Frame, wide_rows: Iterable[Row]) -> Sequence[Row]:
        """Fill the table of OUTPUT INTO, and give the rows for the client."""
        rows = list(wide_rows)
        for_client: Sequence[Row] = ()
        for runs, load in self._clauses:
            made = [tuple([run(frame, row) for run in runs]) for row in rows]
            if load:
                load.run(frame, made)
            else:
                for_client = made
        return for_client
