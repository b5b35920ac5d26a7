"""PIVOT and UNPIVOT."""

from dataclasses import replace

from ssisdb.localserver.compiler import aggregates, coercion, conditions, scalars, sources
from ssisdb.localserver.compiler.scopes import Clause, Field, Relation, Scope, renamed, select_list
from ssisdb.localserver.compiler.terms import Storage, Term
from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import conversions
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import SYSNAME


def pivot(node: nodes.Pivot, outer: Scope) -> Relation:
    joined = sources.bind(node.source, outer)
    scope, unit = outer.child(joined.ranges, Clause.FROM), outer.unit
    name = node.aggregate.name
    if name == "CHECKSUM_AGG":
        raise CompileError(406, f"{name} cannot be used in the PIVOT operator because it is not invariant to NULLs.")
    key = scope.field(node.key)
    terms = [scalars.bind(argument, scope) for argument in node.aggregate.arguments]
    kept = [each for each in scope.star(nodes.Star()) if each is not key and each.term is not terms[0]]
    fields = [replace(each, identity=False) for each in kept]
    for value in node.values:
        if any(fold(each.name) == fold(value) for each in kept):
            raise _conflict(value, "PIVOT")
        try:
            wanted = unit.constant(key.term.type, conversions.convert(value, SYSNAME, key.term.type))
        except SqlError:
            raise CompileError(8114, f"Error converting data type nvarchar to {key.term.type.name}.") from None
        only = f" FILTER (WHERE {conditions.compare('=', key.term, wanted, scope).sql})"
        call = aggregates.Call(name, terms, False, "", unit, lambda sql, only=only: sql + only)  # type: ignore[misc]
        fields.append(Field(value, aggregates.aggregate(call, scope)))
    keys = ", ".join(coercion.sort_key(each.term, unit) for each in kept) or "NULL"
    sql = f"SELECT {select_list([each.term.sql for each in fields])} FROM {joined.sql} GROUP BY {keys}"
    return renamed(Relation(sql, fields), (), node.alias)


def unpivot(node: nodes.Unpivot, outer: Scope) -> Relation:
    joined = sources.bind(node.source, outer)
    scope, unit = outer.child(joined.ranges, Clause.FROM), outer.unit
    listed = [scope.field(nodes.ColumnName((name,))) for name in node.columns]
    for each in listed:
        if each.term.type != listed[0].term.type:
            message = (
                f'The type of column "{each.name}" conflicts with the type of other columns specified in the UNPIVOT '
                "list."
            )
            raise CompileError(8167, message)
        if sum(each is other for other in listed) > 1:
            message = (
                f'The column "{each.name}" is specified multiple times in the column list of the UNPIVOT operator.'
            )
            raise CompileError(277, message)
    fields = [
        replace(each, identity=False) for each in scope.star(nodes.Star()) if all(each is not it for it in listed)
    ]
    for name in (node.value, node.key):
        if any(fold(each.name) == fold(name) for each in fields):
            raise _conflict(name, "UNPIVOT")
    alias = unit.alias()
    choices = ", ".join(f"({number}, {unit.constant(SYSNAME, each.name).sql})" for number, each in enumerate(listed))
    value = f"(CASE {alias}.column1 {' '.join(f'WHEN {n} THEN {each.term.sql}' for n, each in enumerate(listed))} END)"
    fields.append(
        Field(
            node.value,
            replace(
                listed[0].term,
                sql=value,
                run=None,
                storage=Storage.COMPUTED,
                nullable=any(each.term.nullable for each in listed),
            ),
        )
    )
    fields.append(Field(node.key, Term(SYSNAME, f"{alias}.column2")))
    columns = select_list([each.term.sql for each in fields])
    return Relation(
        f"SELECT {columns} FROM {joined.sql} CROSS JOIN (VALUES {choices}) AS {alias} WHERE {value} NOTNULL", fields
    )


def _conflict(name: str, operator: str) -> CompileError:
    message = (
        f'The column name "{name}" specified in the {operator} operator conflicts with the existing column name in the '
        f"{operator} argument."
    )
    return CompileError(265, message)
