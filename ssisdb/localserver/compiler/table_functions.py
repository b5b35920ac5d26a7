"""Functions in FROM: STRING_SPLIT, OPENJSON, GENERATE_SERIES, OPENROWSET(BULK) and the users' own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ssisdb.localserver.compiler import coercion, functions, open_json, scalars, sources
from ssisdb.localserver.compiler.scopes import Clause, Field, Relation, Scope, Verbs, of_python
from ssisdb.localserver.compiler.sqlite import python_rows
from ssisdb.localserver.compiler.terms import Label, Term
from ssisdb.localserver.environment import active
from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Routine, Table, View
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import collation, decimals, text, types
from ssisdb.localserver.values.types import Column, Kind, SqlType


def is_built_in(name: nodes.ObjectName) -> bool:
    return not name.schema and name.name.upper() in _BUILT_IN


def bind(node: nodes.TableFunction, outer: Scope, change: Verbs) -> Relation:
    scope = outer.child((), Clause.FROM)
    if is_built_in(node.name):
        return _BUILT_IN[node.name.name.upper()](
            node, [scalars.bind(argument, scope) for argument in node.arguments], scope
        )
    routine = scope.binder.find(node.name)
    if isinstance(routine, Table | View):
        message = (
            f"Parameters supplied for object '{node.name}' which is not a function. If the parameters are intended as "
            "a table hint, a WITH keyword is required."
        )
        raise CompileError(215, message)
    if not isinstance(routine, Routine) or routine.kind not in ("IF", "TF"):
        raise CompileError(208, f"Invalid object name '{node.name}'.", state=3 if routine else 1)
    scope.binder.demand(routine, "SELECT")
    check_count(str(node.name), len(node.arguments), len(routine.parameters), len(routine.parameters))
    if routine.kind == "IF":
        return sources.expand(routine, scope.context, _inline_arguments(routine, node.arguments, scope), change)
    argument_types, terms = functions.routine_arguments(node.arguments, scope)
    source = scope.binder.table_function(routine, argument_types)
    return of_function(source.columns, source.run, terms, scope)


def of_function(
    columns: Sequence[Column], run: Callable[..., Iterable[Row]], terms: Sequence[Term], scope: Scope
) -> Relation:
    fields = [Field(each.name, Term(each.type, "", nullable=each.nullable, label=Label.IMPLICIT)) for each in columns]
    return of_python(python_rows(scope.unit, len(columns), run, [term.sql for term in terms]), fields)


def check_count(name: str, count: int, least: int, most: int) -> None:
    if count < least:
        message = f"An insufficient number of arguments were supplied for the procedure or function {name}."
        raise CompileError(313, message, state=3)
    if count > most:
        raise CompileError(8144, f"Procedure or function {name} has too many arguments specified.", state=3)


def _inline_arguments(routine: Routine, given: Sequence[nodes.Expression], scope: Scope) -> dict[str, Term | Table]:
    arguments: dict[str, Term | Table] = {}
    for position, (parameter, node) in enumerate(zip(routine.parameters, given, strict=True)):
        name = collation.fold(parameter.name)
        if parameter.table_type:
            table = functions.table_variable(node, scope)
            if table is None:
                raise CompileError(
                    206, f"Operand type clash: a value is incompatible with the table type of {parameter.name}"
                )
            arguments[name] = table
            continue
        if isinstance(node, nodes.Default):
            node = scope.binder.parameter_default(routine, position) or nodes.Literal("null")
        term = coercion.convert(scope.unit, scalars.bind(node, scope), parameter.type)
        arguments[name] = replace(
            term, type=parameter.type, nullable=True, label=Label.COERCIBLE, is_constant=False, constant=None
        )
    return arguments


def _string_split(node: nodes.TableFunction, terms: list[Term], scope: Scope) -> Relation:
    check_count("STRING_SPLIT", len(terms), 2, 3)
    for number, term in enumerate(terms[:2], 1):
        if term.type.kind not in types.STRINGS and term.type.kind is not Kind.NULL:
            raise coercion.invalid_argument(term, number, "string_split")
    if len(terms) == 3 and not terms[2].is_constant:
        message = (
            "The enable_ordinal argument for string_split only supports constant values (not variables or columns)."
        )
        raise CompileError(8748, message)
    if len(terms) == 3 and terms[2].type.kind not in types.INTEGERS | {Kind.BIT, Kind.NULL}:
        raise coercion.invalid_argument(terms[2], 3, "string_split")
    if len(terms) == 3 and terms[2].constant not in (None, 0, 1):
        raise CompileError(
            4199, f"Argument value {terms[2].constant!r} is invalid for argument 3 of string_split function."
        )
    kind = Kind.NVARCHAR if any(term.type.kind in types.UNICODE for term in terms) else Kind.VARCHAR
    value = Term(SqlType(kind, min(terms[0].type.length or 1, types.length_limit(kind))), "")
    type = coercion.inherit(scope, value, terms[:2]).type
    fold = collation.character_folder(types.sensitivity(type.collation))

    def split(whole: str | None, separator: str | None) -> Iterator[Row]:
        if separator is None or len(separator) != 1:
            raise SqlError(214, "Procedure expects parameter 'separator' of type 'nchar(1)/nvarchar(1)'.", state=11)
        if whole is not None:
            start = 0
            for number, part in enumerate(fold(whole).split(fold(separator)), 1):
                yield whole[start : start + len(part)], number
                start += len(part) + 1

    columns = [Column("value", type, terms[0].nullable), Column("ordinal", types.BIGINT, False)]
    return of_function(columns[: 2 if len(terms) == 3 and terms[2].constant else 1], split, terms[:2], scope)


def _generate_series(node: nodes.TableFunction, terms: list[Term], scope: Scope) -> Relation:
    check_count("GENERATE_SERIES", len(terms), 2, 3)
    for number, term in enumerate(terms, 1):
        if term.type.kind not in types.INTEGERS | types.DECIMALS | {Kind.NULL}:
            raise coercion.invalid_argument(term, number, "generate_series")
    if len({each.type.kind for each in terms} - {Kind.NULL}) > 1:
        message = (
            "All the input parameters should be of the same type. Supported types are tinyint, smallint, int, bigint, "
            "decimal and numeric."
        )
        raise CompileError(5373, message)
    terms = coercion.unify(scope.unit, terms, "generate_series")
    type = types.INT if terms[0].type.kind is Kind.NULL else terms[0].type

    def series(*given: Any) -> Iterable[Row]:
        if None in given:
            return ()
        start, stop, *rest = map(decimals.unpack, given)
        step = rest[0] if rest else 10**type.scale * (1 if start <= stop else -1)
        if step == 0:
            raise SqlError(4199, "Argument value 0 is invalid for argument 3 of generate_series function.")
        return ((decimals.pack(value, type),) for value in range(start, stop + (1 if step > 0 else -1), step))

    return of_function([Column("value", type, False)], series, terms, scope)


def bulk_file(node: nodes.BulkFile, scope: Scope) -> Relation:
    type = {"SINGLE_BLOB": types.VARBINARY_MAX, "SINGLE_CLOB": types.VARCHAR_MAX}.get(node.form, types.NVARCHAR_MAX)

    def read() -> list[Row]:
        data = active.frame.read_file(node.path)
        is_unicode = data.startswith(b"\xff\xfe")
        if node.form == "SINGLE_BLOB":
            return [(data,)]
        if node.form == "SINGLE_CLOB" and is_unicode:
            message = (
                "SINGLE_CLOB requires a double-byte character set (DBCS) (char) input file. The file specified is "
                "Unicode."
            )
            raise SqlError(4806, message)
        if node.form == "SINGLE_NCLOB" and not is_unicode:
            message = "SINGLE_NCLOB requires a UNICODE (widechar) input file. The file specified is not Unicode."
            raise SqlError(4809, message)
        return [(text.decode_utf16(data[2:]) if is_unicode else text.decode_code_page(data),)]

    return of_function([Column("BulkColumn", type)], read, (), scope)


_BUILT_IN: dict[str, Callable[[nodes.TableFunction, list[Term], Scope], Relation]] = {
    "STRING_SPLIT": _string_split,
    "GENERATE_SERIES": _generate_series,
    "OPENJSON": lambda node, terms, scope: open_json.bind(node, terms, scope),
}
