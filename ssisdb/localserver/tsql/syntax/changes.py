"""Parsing of INSERT, UPDATE, DELETE and MERGE."""

from dataclasses import replace

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.tsql.syntax import calls, expressions, names, nodes, queries, sources
from ssisdb.localserver.tsql.tokens import Cursor, TokenKind

VERBS = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE"})
MAX_INSERTED_ROWS = 1000


def data_statement(cursor: Cursor) -> nodes.DataStatement:
    """A query or a change, with its WITH and OPTION clauses. INSERT...EXEC stops before the EXEC."""
    common = queries.common_tables(cursor)
    statement: nodes.DataStatement = change(cursor) if cursor.token.key in VERBS else queries.bare_query(cursor)
    statement = replace(statement, common=common, max_recursion=queries.options(cursor))
    if isinstance(statement, nodes.Merge) and not cursor.at(";"):
        message = "A MERGE statement must be terminated by a semi-colon (;)."
        raise CompileError(10713, message, severity=15, line=cursor.token.line)
    return statement


def change(cursor: Cursor) -> nodes.Change:
    verb = cursor.expect_any(*VERBS)
    if cursor.at("TOP") and cursor.peek().key != "(":
        cursor.advance()
        raise cursor.error()
    top = queries.top(cursor)
    parse = {"INSERT": _insert, "UPDATE": _update, "DELETE": _delete, "MERGE": _merge}[verb]
    with cursor.nested():
        return parse(cursor, top)


def _target(cursor: Cursor, *, old_hints: bool = False) -> nodes.TableName:
    line = cursor.token.line
    name = names.table_name(cursor)
    hints = () if name.name.startswith("@") else sources.hints(cursor, old_form=old_hints)
    if "NOLOCK" in hints or "READUNCOMMITTED" in hints:
        message = (
            "The NOLOCK and READUNCOMMITTED lock hints are not allowed for target tables of INSERT, UPDATE, DELETE "
            "or MERGE statements."
        )
        raise CompileError(1065, message, severity=15, line=line)
    return nodes.TableName(name, hints=hints)


def _target_columns(cursor: Cursor) -> tuple[str, ...]:
    if cursor.at("(") and not names.at_subquery(cursor):
        return cursor.parenthesized(lambda: names.dotted(cursor)[-1])
    return ()


def _insert(cursor: Cursor, top: nodes.Top | None) -> nodes.Change:
    cursor.accept("INTO")
    target = _target(cursor)
    insert = nodes.Insert(target=target, top=top, columns=_target_columns(cursor), outputs=_outputs(cursor))
    line = cursor.token.line
    if "READPAST" in target.hints:
        message = (
            "The READPAST lock hint is only allowed on target tables of UPDATE and DELETE and on tables specified in "
            "an explicit FROM clause."
        )
        raise CompileError(4102, message, severity=15, line=line)
    if cursor.accept("DEFAULT", "VALUES"):
        return insert
    if cursor.token.key in ("EXEC", "EXECUTE"):
        if insert.outputs:
            raise CompileError(483, "The OUTPUT clause cannot be used in an INSERT...EXEC statement.", line=line)
        return replace(insert, from_execute=True)
    is_values = cursor.accept("VALUES")
    rows = queries.values(cursor) if is_values else queries.bare_query(cursor)
    if isinstance(rows.body, nodes.Values):
        if len(rows.body.rows) > MAX_INSERTED_ROWS:
            message = (
                "The number of row value expressions in the INSERT statement exceeds the maximum allowed number of "
                f"{MAX_INSERTED_ROWS} row values."
            )
            raise CompileError(10738, message, severity=15, line=line)
        _check_value_count(insert.columns, rows.body.rows[0], line)
    elif (first := rows.first_select) and first.into:
        raise CompileError(156, "Incorrect syntax near the keyword 'INTO'.", severity=15, line=line)
    elif first and any(isinstance(item, nodes.SelectItem) and item.variable for item in first.items):
        message = "An INSERT statement cannot contain a SELECT statement that assigns values to a variable."
        raise CompileError(199, message, severity=15, line=line)
    return replace(insert, source=rows)


def _check_value_count(columns: tuple[str, ...], values: tuple[nodes.Expression, ...], line: int) -> None:
    if columns and len(columns) != len(values):
        number, relation = (109, "more") if len(columns) > len(values) else (110, "fewer")
        message = (
            f"There are {relation} columns in the INSERT statement than values specified in the VALUES clause. "
            "The number of values in the VALUES clause must match the number of columns specified in the INSERT "
            "statement."
        )
        raise CompileError(number, message, severity=15, line=line)


def _update(cursor: Cursor, top: nodes.Top | None) -> nodes.Change:
    target = _target(cursor, old_hints=True)
    return nodes.Update(
        target=target,
        top=top,
        assignments=_assignments(cursor),
        outputs=_outputs(cursor),
        sources=sources.from_clause(cursor),
        where=_where(cursor),
    )


def _delete(cursor: Cursor, top: nodes.Top | None) -> nodes.Change:
    cursor.accept("FROM")
    target = _target(cursor, old_hints=True)
    outputs = _outputs(cursor)
    return nodes.Delete(
        target=target, top=top, outputs=outputs, sources=sources.from_clause(cursor), where=_where(cursor)
    )


def _where(cursor: Cursor) -> nodes.Condition | None:
    if not cursor.accept("WHERE"):
        return None
    if cursor.accept("CURRENT", "OF"):
        return nodes.CurrentOf(*names.cursor_name(cursor))
    return expressions.condition(cursor)


def _assignments(cursor: Cursor) -> tuple[nodes.Assignment, ...]:
    cursor.expect("SET")
    return cursor.separated(lambda: _assignment(cursor))


def _assignment(cursor: Cursor) -> nodes.Assignment:
    variable = None
    if cursor.token.kind is TokenKind.VARIABLE:
        variable = cursor.advance().text
        if not _at_column_assignment(cursor):
            return nodes.Assignment(None, queries.assigned_value(cursor, nodes.Variable(variable)), variable)
        cursor.advance()
    column = nodes.ColumnName(tuple(names.dotted(cursor)))
    if cursor.at("(") and len(column.parts) > 1:
        calls.arguments(cursor)
        method = nodes.Unsupported(f"The method .{column.parts[-1]}()")
        return nodes.Assignment(nodes.ColumnName(column.parts[:-1]), method)
    if cursor.accept("=", "DEFAULT"):
        return nodes.Assignment(column, nodes.Default(), variable)
    return nodes.Assignment(column, queries.assigned_value(cursor, column), variable)


def _at_column_assignment(cursor: Cursor) -> bool:
    """Whether `= column =` follows a variable."""
    ahead = 1
    while cursor.peek(ahead).is_name and cursor.peek(ahead + 1).key == ".":
        ahead += 2
    return cursor.at("=") and cursor.peek(ahead).is_name and cursor.peek(ahead + 1).key in queries.ASSIGNMENTS


def _outputs(cursor: Cursor) -> tuple[nodes.Output, ...]:
    outputs: list[nodes.Output] = []
    while (not outputs or (len(outputs) == 1 and outputs[0].into)) and cursor.accept("OUTPUT"):
        if cursor.at("*"):
            raise cursor.error()
        items = cursor.separated(lambda: queries.select_item(cursor))
        into = names.table_name(cursor) if cursor.accept("INTO") else None
        outputs.append(nodes.Output(items, into, names.column_list(cursor) if into else ()))
    return tuple(outputs)


def _merge(cursor: Cursor, top: nodes.Top | None) -> nodes.Change:
    cursor.accept("INTO")
    target = replace(_target(cursor), alias=names.table_alias(cursor))
    cursor.expect("USING")
    source = sources.source(cursor)
    cursor.expect("ON")
    on = expressions.condition(cursor)
    clauses: list[nodes.MergeClause] = []
    while not clauses or cursor.at("WHEN"):
        line = cursor.token.line
        clause = _merge_clause(cursor)
        for earlier in clauses:
            _check_clause_pair(earlier, clause, line)
        clauses.append(clause)
    return nodes.Merge(target=target, top=top, source=source, on=on, clauses=tuple(clauses), outputs=_outputs(cursor))


def _merge_clause(cursor: Cursor) -> nodes.MergeClause:
    cursor.expect("WHEN")
    clause = nodes.MergeClause("MATCHED", None, "DELETE")
    if cursor.accept("NOT", "MATCHED", "BY", "SOURCE"):
        clause = replace(clause, when="NOT MATCHED BY SOURCE")
    elif cursor.accept("NOT", "MATCHED"):
        cursor.accept("BY", "TARGET")
        clause = replace(clause, when="NOT MATCHED")
    else:
        cursor.expect("MATCHED")
    if cursor.accept("AND"):
        clause = replace(clause, condition=expressions.condition(cursor))
    cursor.expect("THEN")
    line = cursor.token.line
    action = cursor.expect_any("INSERT", "UPDATE", "DELETE")
    if (action == "INSERT") != (clause.when == "NOT MATCHED"):
        message = (
            f"An action of type '{action}' is not allowed in the 'WHEN {clause.when}' clause of a MERGE statement."
        )
        raise CompileError(10711, message, severity=15, line=line)
    if action == "DELETE":
        return clause
    if action == "UPDATE":
        return replace(clause, action="UPDATE", assignments=_assignments(cursor))
    columns = _target_columns(cursor)
    if cursor.accept("DEFAULT", "VALUES"):
        return replace(clause, action="INSERT")
    cursor.expect("VALUES")
    values = cursor.parenthesized(lambda: expressions.expression_or_default(cursor))
    _check_value_count(columns, values, line)
    return replace(clause, action="INSERT", columns=columns, values=values)


def _check_clause_pair(earlier: nodes.MergeClause, later: nodes.MergeClause, line: int) -> None:
    if earlier.when != later.when:
        return
    if earlier.action == later.action:
        message = (
            f"An action of type 'WHEN {later.when}' cannot appear more than once in a '{later.action}' clause of a "
            "MERGE statement."
        )
        raise CompileError(10714, message, severity=15, line=line)
    if earlier.condition is None:
        message = (
            f"In a MERGE statement, a 'WHEN {later.when}' clause with a search condition cannot appear after a "
            f"'WHEN {later.when}' clause with no search condition."
        )
        raise CompileError(5324, message, line=line)
