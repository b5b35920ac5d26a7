"""GROUP BY. The groups and aggregates are a query of their own, and the rest of the SELECT reads from that."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ssisdb.localserver.compiler import coercion, scalars
from ssisdb.localserver.compiler.scopes import Clause, Grouping, Scope
from ssisdb.localserver.compiler.terms import Term, free_aliases, free_columns
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.tsql.syntax import nodes

_NOT_GROUPED = {Clause.SELECT: 8120, Clause.HAVING: 8121, Clause.ORDER: 8127}


class Groups:
    """The keys of one SELECT. Key n is column `g<n>` of the grouped rows."""

    def __init__(self, sets: Sequence[Sequence[nodes.Expression]], scope: Scope) -> None:
        self._scope = scope
        self.single = not sets
        self._aliases = {each.alias for each in scope.ranges}
        self._keys: dict[str, Term] = {}
        self._sets = [{self._key(node) for node in each} for each in sets] or [set()]
        self._numbers = {sql: number for number, sql in enumerate(self._keys)}
        longest_first = sorted(self._keys, key=len, reverse=True)
        self._pattern = (
            re.compile("|".join(re.escape(sql) + r"(?!\d)" for sql in longest_first)) if self._keys else None
        )

    @property
    def _grouping(self) -> Grouping:
        if self._scope.grouping is None:
            self._scope.grouping = Grouping(self._scope.unit.alias())
        return self._scope.grouping

    def _key(self, node: nodes.Expression) -> str:
        if any(isinstance(inner, nodes.Query) for inner in node.walk()):
            message = (
                "Cannot use an aggregate or a subquery in an expression used for the group by list of a GROUP BY "
                "clause."
            )
            raise CompileError(144, message, severity=15)
        term = scalars.bind(node, self._scope)
        if not free_aliases(term.sql) & self._aliases:
            message = "Each GROUP BY expression must contain at least one column that is not an outer reference."
            raise CompileError(164, message, severity=15)
        self._keys.setdefault(term.sql, term)
        return term.sql

    def regrouped(self, term: Term, clause: Clause) -> Term:
        """`term` over the grouped rows. It may read the tables' columns only through keys and aggregates."""
        alias, sql = self._grouping.alias, term.sql
        if self._pattern:
            sql = self._pattern.sub(lambda match: f"{alias}.g{self._numbers[match[0]]}", sql)
        for column in free_columns(sql):
            if column.partition(".")[0] in self._aliases:
                raise self._not_grouped(column, clause)
        is_rolled_up = len(self._sets) > 1 and sql != term.sql
        return replace(term, sql=sql, nullable=term.nullable or is_rolled_up)

    def _not_grouped(self, column: str, clause: Clause) -> CompileError:
        fields = ((item, each) for item in self._scope.ranges for each in item.fields)
        name = next(
            f"{item.written or item.names[-1]}.{each.name}"
            for item, each in fields
            if column in free_columns(each.term.sql)
        )
        quoted = f'"{name}"' if clause is Clause.ORDER else f"'{name}'"
        message = (
            f"Column {quoted} is invalid in the {clause.value} because it is not contained in either an aggregate "
            "function or the GROUP BY clause."
        )
        return CompileError(_NOT_GROUPED[clause], message)

    def from_clause(self, rows: str) -> str:
        """The grouped rows as a FROM clause, given the FROM and WHERE clauses of the ungrouped ones."""
        grouping = self._grouping
        for number, flag in enumerate(grouping.flags, 1):
            if flag not in self._keys:
                message = (
                    f"Argument {number} of the GROUPING function does not match any of the expressions in the GROUP BY "
                    "clause."
                )
                raise CompileError(8161, message)
        selects = []
        for chosen in self._sets:
            columns = [f"{sql if sql in chosen else 'NULL'} AS g{number}" for sql, number in self._numbers.items()]
            columns += [f"{sql} AS a{number}" for number, sql in enumerate(grouping.aggregates)]
            columns += [f"{int(sql not in chosen)} AS f{number}" for number, sql in enumerate(grouping.flags)]
            keys = ", ".join(
                coercion.sort_key(term, self._scope.unit) for sql, term in self._keys.items() if sql in chosen
            )
            if self.single:
                # SQLite groups only for an aggregate of these rows. Beside a second, min and max use no index.
                is_grouped = any(free_aliases(sql) & self._aliases for sql in grouping.aggregates)
                selects.append(f"SELECT {', '.join(columns if is_grouped else [*columns, 'count(*)'])} {rows}")
            else:
                # The grand total of ROLLUP, unlike a plain aggregate, has no row when there are no rows.
                selects.append(f"SELECT {', '.join(columns) or 1} {rows} GROUP BY {keys or 'NULL'}")
        return f"FROM ({compound('UNION ALL', selects)}) AS {grouping.alias}"


def compound(operator: str, selects: Sequence[str]) -> str:
    """SELECTs joined left to right, in runs short enough for SQLite."""
    pending = list(selects)
    while len(pending) > 400:
        pending[:400] = [f"SELECT * FROM ({f' {operator} '.join(pending[:400])})"]
    return f" {operator} ".join(pending)
