"""Binding of function calls. Those that evaluate only some of their arguments are built here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ssisdb.localserver.compiler import aggregates, coercion, conditions, scalars, xml_methods
from ssisdb.localserver.compiler.scopes import Clause, Scope
from ssisdb.localserver.compiler.terms import Late, Run, Term, combine
from ssisdb.localserver.environment import ArgumentType, Frame
from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Routine, Table
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import functions as builtins
from ssisdb.localserver.values.collation import fold, key_function
from ssisdb.localserver.values.functions.call import check_count
from ssisdb.localserver.values.types import CLR_TYPES, INT, NULL, Kind

# SQL Server evaluates these once for a whole statement.
_CLOCKS = frozenset(
    {"GETDATE", "GETUTCDATE", "CURRENT_TIMESTAMP", "SYSDATETIME", "SYSUTCDATETIME", "SYSDATETIMEOFFSET"}
)
_NEVER_NULL = _CLOCKS | {
    "CONCAT",
    "CONCAT_WS",
    "PI",
    "@@ROWCOUNT",
    "@@TRANCOUNT",
    "@@ERROR",
    "@@SPID",
    "@@FETCH_STATUS",
}


def bind(node: nodes.Call, scope: Scope) -> Term:
    name = node.name
    if aggregates.handles(name):
        return aggregates.bind(node, scope)
    if node.star and name in ("CHECKSUM", "BINARY_CHECKSUM"):
        terms = [each.term for each in scope.star(nodes.Star())]
    elif node.star or node.distinct:
        raise CompileError(102, f"Incorrect syntax near '{'*' if node.star else 'DISTINCT'}'.", severity=15)
    else:
        terms = [scalars.bind(argument, scope) for argument in node.arguments]
    if node.window:
        message = f"The function '{name}' is not a valid windowing function, and cannot be used with the OVER clause."
        raise CompileError(4113, message, severity=15, state=4)
    if name == "NEWSEQUENTIALID" and scope.clause is not Clause.SCALAR:
        raise CompileError(302, "The newsequentialid() built-in function can only be used in a DEFAULT expression.")
    if own := _OWN.get(name):
        return own(terms, scope)
    terms = coercion.agree(terms, name.lower())
    operands = [term.operand for term in terms]
    operation = scope.binder.function(name, operands) or builtins.bind(name, operands)
    if operation is None:
        if name.startswith("@@"):
            raise CompileError(137, f'Must declare the scalar variable "{name}".', severity=15, state=2)
        raise CompileError(195, f"'{name}' is not a recognized built-in function name.", severity=15, state=10)
    # Within a view of another database, a function such as DB_NAME reads that one.
    key = (name, scope.binder.database, *[(term.constant, term.type.is_json) for term in terms])
    result = coercion.operate(scope, key, operation, terms)
    if (name in _CLOCKS or name == "RAND") and result.run:
        result.sql = scope.unit.parameter(name if name in _CLOCKS else object(), Late(result.run))
        result.volatile = False
        if terms and not terms[0].is_constant:
            result = coercion.operate(scope, name, operation, terms)
    if not operation.deterministic and result.volatile:
        scope.unit.random_calls.add(result.sql)
    result.nullable = name not in _NEVER_NULL
    return result


def bind_user_call(node: nodes.UserCall, scope: Scope) -> Term:
    name = node.name
    owner = tuple(part for part in (name.server, name.database, name.schema) if part)
    if owner and _is_method(owner, name.name, scope):
        return xml_methods.bind(nodes.MethodCall(nodes.ColumnName(owner), name.name, node.arguments), scope)
    if not owner:
        raise CompileError(195, f"'{name.name}' is not a recognized built-in function name.", severity=15, state=10)
    routine = scope.binder.find(name)
    if not isinstance(routine, Routine) or routine.kind != "FN":
        if owner[-1].lower() == "sys":
            raise NotSupported(f"The function {name}")
        message = (
            f'Cannot find either column "{owner[0]}" or the user-defined function or aggregate "{name}", or the name '
            "is ambiguous."
        )
        raise CompileError(4121, message)
    types, terms = routine_arguments(node.arguments, scope)
    operation = scope.binder.scalar_function(routine, types)
    key = (routine, tuple(types))
    # A function's body may read tables and the clock, yet one with constant arguments need run only once.
    result = scope.unit.apply(key, operation.type, operation.run, terms, volatile=not operation.deterministic)
    return coercion.inherit(scope, result, ())


def _is_method(owner: Sequence[str], name: str, scope: Scope) -> bool:
    column = scope.find(owner)
    return column is not None and (name in xml_methods.METHODS or column.term.type.kind in CLR_TYPES | {Kind.XML})


def routine_arguments(arguments: Sequence[nodes.Expression], scope: Scope) -> tuple[list[ArgumentType], list[Term]]:
    """What the binder must know of each argument, and the terms of those that are values."""
    types: list[ArgumentType] = []
    terms = []
    for argument in arguments:
        if isinstance(argument, nodes.Default):
            types.append(None)
        elif table := table_variable(argument, scope):
            types.append(table)
        else:
            terms.append(scalars.bind(argument, scope))
            types.append(terms[-1].type)
    return types, terms


def table_variable(node: nodes.Expression, scope: Scope) -> Table | None:
    if not isinstance(node, nodes.Variable):
        return None
    found: object = scope.context.arguments.get(fold(node.name))
    if found is None:
        try:
            scope.binder.variable(node.name)
        except CompileError:
            found = scope.binder.find(nodes.ObjectName(node.name))
    return found if isinstance(found, Table) else None


def _first_known(terms: Sequence[Term], scope: Scope) -> Term:
    def build(*runs: Run) -> Run:
        def run(frame: Frame, row: Row) -> Any:
            for each in runs:
                if (value := each(frame, row)) is not None:
                    return value
            return None

        return run

    result = combine(terms[0].type, f"coalesce({', '.join(term.sql for term in terms)})", terms, build)
    return coercion.inherit(scope, result, terms)


def _isnull(terms: list[Term], scope: Scope) -> Term:
    check_count("isnull", len(terms), 2, 2)
    type = next((term.type for term in terms if term.type.kind is not Kind.NULL), INT)
    type = replace(type, literal_digits=0)
    result = _first_known([coercion.convert(scope.unit, term, type) for term in terms], scope)
    result.type = type
    result.nullable = all(term.nullable for term in terms)
    return result


def _coalesce(terms: list[Term], scope: Scope) -> Term:
    if len(terms) < 2:
        raise CompileError(102, "Incorrect syntax near ')'.", severity=15)
    if all(term.type.kind is Kind.NULL for term in terms):
        message = "At least one of the arguments to COALESCE must be an expression that is not the NULL constant."
        raise CompileError(4127, message)
    result = _first_known(coercion.unify(scope.unit, terms, "CASE"), scope)
    decided = next((term for term in terms if not term.is_constant or term.constant is not None), terms[-1])
    result.nullable = any(term.nullable for term in terms) and not (decided.is_constant and not decided.nullable)
    return result


def _nullif(terms: list[Term], scope: Scope) -> Term:
    check_count("nullif", len(terms), 2, 2)
    value, other = terms
    if value.type.kind is Kind.NULL:
        message = (
            "The type of the first argument to NULLIF cannot be the NULL constant because the type of the first "
            "argument has to be known."
        )
        raise CompileError(4151, message)
    null = scope.unit.constant(replace(value.type, literal_digits=0), None)
    return scalars.choose([conditions.compare("=", value, other, scope)], [null, value], scope)


def _choose(terms: list[Term], scope: Scope) -> Term:
    check_count("choose", len(terms), 2, 254)
    index = coercion.convert(scope.unit, terms[0], INT)
    tests = [conditions.compare("=", index, scope.unit.constant(INT, number), scope) for number in range(1, len(terms))]
    return scalars.choose(
        tests, coercion.unify(scope.unit, [*terms[1:], scope.unit.constant(NULL, None)], "CASE"), scope
    )


def _extreme(pick: Callable[..., Any], terms: list[Term], scope: Scope) -> Term:
    name = "greatest" if pick is max else "least"
    check_count(name, len(terms), 1, 254)
    for number, term in enumerate(terms, 1):
        if not term.type.is_comparable:
            raise coercion.invalid_argument(term, number, name)
    terms = coercion.unify(scope.unit, terms, "GREATEST/LEAST")
    key = key_function(terms[0].type)

    def run(*values: Any) -> Any:
        return pick((value for value in values if value is not None), key=key, default=None)

    result = scope.unit.apply(name, terms[0].type, run, terms)
    result.nullable = any(term.nullable for term in terms)
    return coercion.inherit(scope, result, terms)


_OWN: dict[str, Callable[[list[Term], Scope], Term]] = {
    "ISNULL": _isnull,
    "COALESCE": _coalesce,
    "NULLIF": _nullif,
    "CHOOSE": _choose,
    "GREATEST": partial(_extreme, max),
    "LEAST": partial(_extreme, min),
}
