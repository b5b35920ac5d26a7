"""The entry points of the grammar of expressions, queries and data changes. Each takes a `Cursor`."""

from ssisdb.localserver.tsql.syntax.changes import data_statement
from ssisdb.localserver.tsql.syntax.expressions import condition, expression
from ssisdb.localserver.tsql.syntax.names import object_name, table_name, type_name
from ssisdb.localserver.tsql.syntax.queries import check_ordered, query

__all__ = [
    "check_ordered",
    "condition",
    "data_statement",
    "expression",
    "object_name",
    "query",
    "table_name",
    "type_name",
]
