"""Binding of queries: SELECT, VALUES and set operations, with their ORDER BY and row limits.

Where a query is the target of a change, `change` says what is done to it, and it carries its base tables' rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ssisdb.localserver.compiler import (
    aggregates,
    coercion,
    common_tables,
    conditions,
    first_rows,
    limits,
    scalars,
    serialization,
    sources,
)
from ssisdb.localserver.compiler.grouping import Groups, compound
from ssisdb.localserver.compiler.scopes import (
    Base,
    Clause,
    Field,
    Relation,
    Scope,
    Source,
    Verbs,
    as_range,
    column_names,
    select_list,
)
from ssisdb.localserver.compiler.terms import Term, Unit
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import TEXTS


@dataclass(slots=True)
class Selection:
    """A SELECT before it is put together. `order` holds sort keys, each with whether it descends."""

    fields: list[Field]
    rest: str
    order: list[tuple[Term, bool]]
    scope: Scope
    distinct: bool = False
    single: bool = False
    bases: tuple[Base, ...] = ()
    source: Source | None = None


def bind(query: nodes.Query, outer: Scope, change: Verbs = ()) -> Relation:
    outer = common_tables.declare(query.common, outer)
    if query.serialize:
        return serialization.bind(query, outer)
    if not query.order and not isinstance(query.body, nodes.Select):
        return _body(query.body, outer, change)
    return assemble(selection(query, outer, change), query, outer)


def selection(query: nodes.Query, outer: Scope, change: Verbs = ()) -> Selection:
    if isinstance(query.body, nodes.Select):
        return _select(query.body, query, outer, change)
    item, rows = as_range(_body(query.body, outer, ()), outer.unit, ("",))
    first = query.first_select
    written = [each.expression if isinstance(each, nodes.SelectItem) else None for each in first.items] if first else []
    order = []
    for ordering in query.order:
        node = ordering.expression
        term = _listed(node, rows.fields)
        if term is None and len(written) == len(rows.fields):
            same = (each.term for each, other in zip(rows.fields, written, strict=True) if _same_column(node, other))
            term = next(same, None)
        if term is None and None in written and isinstance(node, nodes.ColumnName):
            term = next((each.term for each in rows.fields if fold(each.name) == fold(node.parts[-1])), None)
        if term is None:
            message = (
                "ORDER BY items must appear in the select list if the statement contains a UNION, INTERSECT or EXCEPT "
                "operator."
            )
            raise CompileError(104, message)
        order.append((term, ordering.descending))
    return Selection(rows.fields, f"FROM {item}", order, outer.child([rows], Clause.ORDER))


def _same_column(one: nodes.Expression, other: nodes.Expression | None) -> bool:
    if isinstance(one, nodes.ColumnName) and isinstance(other, nodes.ColumnName):
        return all(fold(a) == fold(b) for a, b in zip(one.parts[::-1], other.parts[::-1], strict=False))
    return one == other


def assemble(chosen: Selection, query: nodes.Query, outer: Scope) -> Relation:
    top = query.body.top if isinstance(query.body, nodes.Select) else None
    terms = [each.term for each in chosen.fields]
    if not chosen.rest and not top and not query.offset and not chosen.scope.has_window:
        return Relation(f"SELECT {select_list([term.sql for term in terms])}", chosen.fields, [terms], single=True)
    columns = [term.compared if chosen.distinct else term.sql for term in terms]
    columns += [sql for base in chosen.bases for sql in base.columns]
    sql, single = limits.limited(chosen, columns, top, query, outer)
    is_whole = chosen.distinct or (chosen.scope.grouping is not None and _shows_only_groups(query.body))
    is_plain = sql.endswith(chosen.rest) and not (top or chosen.distinct or chosen.scope.has_window)
    source = chosen.source if is_plain else None
    return Relation(
        sql, chosen.fields, single=single or chosen.single, bases=chosen.bases, is_whole=is_whole, source=source
    )


def _shows_only_groups(body: nodes.QueryBody) -> bool:
    """Whether the select list has nothing but keys and aggregates, and so nothing that could fail for one group."""
    listed = [item.expression for item in getattr(body, "items", ()) if isinstance(item, nodes.SelectItem)]
    return all(
        isinstance(node, nodes.ColumnName) or (isinstance(node, nodes.Call) and aggregates.handles(node.name))
        for node in listed
    )


def _body(body: nodes.QueryBody, outer: Scope, change: Verbs) -> Relation:
    if isinstance(body, nodes.Values):
        scope = outer.child((), Clause.VALUES)
        return of_rows([[scalars.bind(node, scope) for node in row] for row in body.rows], outer.unit)
    if isinstance(body, nodes.SetOperation):
        return set_operation(body.operator, [_body(operand, outer, ()) for operand in body.operands], outer.unit)
    return bind(body if isinstance(body, nodes.Query) else nodes.Query(body), outer, change)


def of_rows(rows: Sequence[Sequence[Term]], unit: Unit) -> Relation:
    columns = [coercion.unify(unit, column, "UNION ALL") for column in zip(*rows, strict=True)]
    direct = [list(row) for row in zip(*columns, strict=True)]
    sql = f"SELECT {select_list([term.sql for term in direct[0]])}"
    if len(direct) > 1:
        sql += " UNION ALL VALUES " + ", ".join(f"({', '.join(term.sql for term in row)})" for row in direct[1:])
    fields = [Field("", _merged(column) if len(rows) > 1 else column[0]) for column in columns]
    return Relation(sql, fields, direct, single=len(rows) == 1)


def _merged(column: Sequence[Term]) -> Term:
    nullable, label = any(term.nullable for term in column), max(term.label for term in column)
    return Term(column[0].type, "", nullable=nullable, label=label)


def unequal_operands() -> CompileError:
    message = (
        "All queries combined using a UNION, INTERSECT or EXCEPT operator must have an equal number of expressions in "
        "their target lists."
    )
    return CompileError(205, message)


def set_operation(operator: str, operands: Sequence[Relation], unit: Unit) -> Relation:
    names = [each.name for each in operands[0].fields]
    if any(len(operand.fields) != len(names) for operand in operands):
        raise unequal_operands()
    rests, rows = [], []
    for operand in operands:
        if operand.direct and len(operand.direct) == 1:
            rests.append("")
            rows.append(operand.direct[0])
        else:
            item, read = as_range(operand, unit, ())
            rests.append(f" FROM {item}")
            pairs = zip(read.fields, operand.fields, strict=True)
            rows.append([replace(seen.term, type=own.term.type, label=own.term.label) for seen, own in pairs])
    if operator == "UNION ALL" and not any(rests):
        relation = of_rows(rows, unit)
        return replace(
            relation, fields=[replace(each, name=name) for each, name in zip(relation.fields, names, strict=True)]
        )
    columns = [coercion.unify(unit, column, operator) for column in zip(*rows, strict=True)]
    for column in columns:
        if operator != "UNION ALL" and not column[0].type.is_comparable:
            message = (
                f"The data type {column[0].type.name} cannot be used as an operand to the UNION, INTERSECT or EXCEPT "
                "operators because it is not comparable."
            )
            raise CompileError(5335, message)
    parts = list(zip(zip(*columns, strict=True), rests, strict=True))
    has_text = any(column[0].type.kind in TEXTS for column in columns)
    if operator != "UNION ALL" and any(rests) and has_text:
        sql = _by_keys(operator, parts, unit)
    else:
        shown = [
            ([term.sql if operator == "UNION ALL" else term.compared for term in row], rest) for row, rest in parts
        ]
        sql = compound(operator, [f"SELECT {select_list(row)}{rest}" for row, rest in shown])
    fields = [Field(name, _merged(column)) for name, column in zip(names, columns, strict=True)]
    for each, column in zip(fields, columns, strict=True):
        if operator == "EXCEPT":
            each.term.nullable = column[0].nullable
        elif operator == "INTERSECT":
            each.term.nullable = all(term.nullable for term in column)
    return Relation(sql, fields, is_whole=operator != "UNION ALL")


def _by_keys(operator: str, parts: Sequence[tuple[Sequence[Term], str]], unit: Unit) -> str:
    """A set operation as a GROUP BY, which calls Python once for each string and not for each comparison."""
    selects = [
        f"SELECT {select_list([term.sql for term in row])}, {number} AS part{rest}"
        for number, (row, rest) in enumerate(parts)
    ]
    types = [term.type for term in parts[0][0]]
    # Beside min(), SQLite takes the other columns from the row that has the least, so the first spelling stays.
    kept = {
        "UNION": "min(part) >= 0",
        "EXCEPT": "min(part) = 0 AND sum(part) = 0",
        "INTERSECT": f"min(part) = 0 AND count(DISTINCT part) = {len(parts)}",
    }
    rows = f"{compound('UNION ALL', selects)} LIMIT -1 OFFSET 0"
    keys = coercion.column_keys(types, unit)
    return f"SELECT {column_names(len(types))} FROM ({rows}) GROUP BY {keys} HAVING {kept[operator]}"


def _select(node: nodes.Select, query: nodes.Query, outer: Scope, change: Verbs) -> Selection:
    joined = sources.bind_all(node.sources, outer, change, None, has_where=node.where is not None)
    scope = outer.child(joined.ranges, Clause.WHERE)
    scope.windows = node.windows
    filters: Sequence[Term] = [conditions.bind(each, scope) for each in _conjuncts(node.where)]
    scope.clause = Clause.GROUP
    groups = Groups(node.groups, scope) if node.groups else None
    scope.clause = Clause.HAVING
    having = conditions.bind(node.having, scope) if node.having else None
    scope.clause = Clause.SELECT
    fields = items(node.items, scope, into=node.into is not None)
    if node.into and (len(joined.ranges) > 1 or sum(each.identity for each in fields) > 1):
        fields = [replace(each, identity=each.identity and each.origin is None) for each in fields]
    scope.clause = Clause.ORDER
    order = _order(query.order, fields, scope, node.distinct)
    if node.distinct:
        _check_distinct(fields)
    if not groups:
        filters = first_rows.in_index_order(
            filters, order[0][0] if order and (node.top or query.fetch) else None, scope
        )
    condition = conditions.logical("AND", filters) if len(filters) > 1 else next(iter(filters), None)
    rest = joined.clauses(condition, scope.unit) if node.sources else f"WHERE {condition.sql}" if condition else ""
    if not (groups or having or scope.grouping):
        bases = () if node.distinct else tuple(base for each in joined.ranges for base in each.bases)
        source = None
        if len(joined.items) == 1 and joined.items[0].table:
            source = Source(joined.items[0], [each.term.sql for each in fields], condition.sql if condition else "")
        return Selection(fields, rest, order, scope, node.distinct, not node.sources, bases, source)
    groups = groups or Groups((), scope)
    fields = [replace(each, term=groups.regrouped(each.term, Clause.SELECT), identity=False) for each in fields]
    where = f" WHERE {groups.regrouped(having, Clause.HAVING).sql}" if having else ""
    order = [(groups.regrouped(term, Clause.ORDER), descending) for term, descending in order]
    return Selection(fields, groups.from_clause(rest) + where, order, scope, node.distinct, groups.single)


def _conjuncts(where: nodes.Condition | None) -> Sequence[nodes.Condition]:
    if isinstance(where, nodes.Logical) and where.operator == "AND":
        return where.operands
    return [where] if where else []


def items(listed: Sequence[nodes.SelectItem | nodes.Star], scope: Scope, *, into: bool = False) -> list[Field]:
    fields = []
    for item in listed:
        if isinstance(item, nodes.Star):
            fields += scope.star(item)
        elif isinstance(item.expression, nodes.ColumnName):
            found, written = scope.field(item.expression), item.expression.parts[-1]
            name = written if fold(written) == fold(found.name) else found.name
            fields.append(replace(found, name=name if item.alias is None else item.alias))
        elif into and isinstance(item.expression, nodes.IdentityColumn):
            term = replace(scope.unit.constant(scope.binder.type(item.expression.type), None), nullable=False)
            fields.append(Field(item.alias or "", term, identity=True))
        else:
            fields.append(Field(item.alias or "", scalars.bind(item.expression, scope), computed=True))
    return fields


def _check_distinct(fields: Sequence[Field]) -> None:
    for each in fields:
        if not each.term.type.is_comparable:
            message = (
                f"The {each.term.type.name} data type cannot be selected as DISTINCT because it is not comparable."
            )
            raise CompileError(421, message)


def _order(
    orderings: Sequence[nodes.Ordering], fields: list[Field], scope: Scope, distinct: bool
) -> list[tuple[Term, bool]]:
    order: list[tuple[Term, bool]] = []
    for number, ordering in enumerate(orderings, 1):
        node = ordering.expression
        term = _listed(node, fields)
        if term is None:
            if isinstance(node, nodes.Variable):
                message = (
                    f"The SELECT item identified by the ORDER BY number {number} contains a variable as part of the "
                    "expression identifying a column position. Variables are only allowed when ordering by an "
                    "expression referencing a column name."
                )
                raise CompileError(1008, message, severity=15)
            term = scalars.bind(node, scope)
            if term.is_constant and not isinstance(node, nodes.ColumnName):
                message = f"A constant expression was encountered in the ORDER BY list, position {number}."
                raise CompileError(408, message)
            if distinct and all(each.term.sql != term.sql for each in fields):
                message = "ORDER BY items must appear in the select list if SELECT DISTINCT is specified."
                raise CompileError(145, message, severity=15)
        if isinstance(node, nodes.ColumnName) and any(
            node == earlier.expression for earlier in orderings[: number - 1]
        ):
            message = (
                "A column has been specified more than once in the order by list. Columns in the order by list must be "
                "unique."
            )
            raise CompileError(169, message, severity=15)
        order.append((term, ordering.descending))
    return order


def _listed(node: nodes.Expression, fields: Sequence[Field]) -> Term | None:
    """The item of the select list that an ORDER BY item names, by position or by a bare name."""
    if isinstance(node, nodes.Literal) and node.kind == "number" and node.text.isdigit():
        if len(node.text) > 9 or not 1 <= int(node.text) <= len(fields):
            message = (
                f"The ORDER BY position number {node.text} is out of range of the number of items in the select list."
            )
            raise CompileError(108, message)
        return fields[int(node.text) - 1].term
    if isinstance(node, nodes.ColumnName) and len(node.parts) == 1:
        named = [each.term for each in fields if fold(each.name) == fold(node.parts[0])]
        if len(named) > 1:
            raise CompileError(209, f"Ambiguous column name '{node.parts[0]}'.")
        return named[0] if named else None
    return None
