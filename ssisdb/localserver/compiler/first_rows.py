"""Queries that want only the first rows in an index's order: TOP, FETCH, or a lone MIN or MAX.

SQLite plans a join as if all its rows were wanted, so it starts at the table that a filter thins out, and sorts every
match. Told that the filter keeps most rows, it follows the index instead, and stops early.
"""

from collections.abc import Sequence
from dataclasses import replace

from ssisdb.localserver.compiler.scopes import Scope
from ssisdb.localserver.compiler.terms import Storage, Term, free_columns


def in_index_order(filters: Sequence[Term], first_by: Term | None, scope: Scope) -> Sequence[Term]:
    """The conditions of a WHERE clause. `first_by` is the first sort key of a query with a limit."""
    # In a join that the query itself writes, a filter on a small table is likely to be the better start.
    if len(scope.ranges) != 1 or scope.ranges[0].table:
        return filters
    columns = [each.term for each in scope.ranges[0].fields]
    leading = [term for term in columns if term.storage is Storage.LEADING]
    if scope.grouping:
        extremes = [[f"{name}({term.compared})"] for term in leading for name in ("min", "max")]
        stops_early = scope.grouping.aggregates in extremes
    else:
        stops_early = first_by in leading
    indexed = {term.sql for term in columns if term.is_indexed}
    return [
        replace(each, sql=f"likelihood({each.sql}, 1.0)")
        if stops_early and indexed.isdisjoint(free_columns(each.sql))
        else each
        for each in filters
    ]
