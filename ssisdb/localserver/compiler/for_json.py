"""Writing JSON: FOR JSON, JSON_OBJECT and JSON_ARRAY."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from ssisdb.localserver.compiler import scalars, serialization
from ssisdb.localserver.compiler.scopes import Field, Scope
from ssisdb.localserver.compiler.terms import Term
from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import variant
from ssisdb.localserver.values.types import JSON_TEXT, NUMBERS, Kind, SqlType

# An object's members, by name: the position of a column, or an object within.
Members = dict[str, "int | Members"]


def writer(
    clause: nodes.ForClause, fields: Sequence[Field], levels: Sequence["serialization.Level"]
) -> Callable[[Sequence[Row]], str]:
    _check(clause, fields, levels)
    forms = [_form(each.term.type) for each in fields]
    keeps_nulls = "INCLUDE_NULL_VALUES" in clause.options

    def pairs(members: Members, row: Row) -> list[str]:
        written = []
        for name, member in members.items():
            if isinstance(member, dict):
                if inner := pairs(member, row):
                    written.append(f"{name}:{{{','.join(inner)}}}")
            elif row[member] is not None:
                written.append(f"{name}:{forms[member](row[member])}")
            elif keeps_nulls:
                written.append(f"{name}:null")
        return written

    shapes: list[Members] = [{_quoted(fields[at].name): at for at in level.positions} for level in levels]
    shapes = shapes or [_paths(fields)]

    def objects(rows: Sequence[Row], depth: int) -> str:
        if depth + 1 == len(shapes):
            return ",".join(f"{{{','.join(pairs(shapes[depth], row))}}}" for row in rows)
        name = _quoted(levels[depth + 1].name)
        groups = serialization.runs(rows, levels[depth])
        nested = ([*pairs(shapes[depth], same[0]), f"{name}:[{objects(same, depth + 1)}]"] for same in groups)
        return ",".join(f"{{{','.join(members)}}}" for members in nested)

    before, after = ("", "") if "WITHOUT_ARRAY_WRAPPER" in clause.options else ("[", "]")
    if clause.root is not None:
        before, after = f"{{{_quoted(clause.root)}:[", "]}"
    return lambda rows: before + objects(rows, 0) + after


def bind_constructor(node: nodes.JsonConstructor, scope: Scope) -> Term:
    keys, values = ([scalars.bind(each, scope) for each in listed] for listed in (node.keys or (), node.values))
    key_forms, forms = [serialization.text_form(key.type) for key in keys], [_form(value.type) for value in values]
    brackets, keeps_nulls = "[]" if node.keys is None else "{}", node.keeps_nulls

    def run(*given: Any) -> str:
        if None in given[: len(keys)]:
            raise SqlError(13638, "User error : Name parameter value in 'json_object' cannot be null")
        labels = [_quoted(form(key)) + ":" for form, key in zip(key_forms, given, strict=False)] or [""] * len(forms)
        members = zip(labels, forms, given[len(keys) :], strict=True)
        written = (
            label + ("null" if value is None else form(value))
            for label, form, value in members
            if keeps_nulls or value is not None
        )
        return brackets[0] + ",".join(written) + brackets[1]

    return scope.unit.apply(
        (brackets, keeps_nulls, *[each.type.is_json for each in values]), JSON_TEXT, run, [*keys, *values]
    )


def _check(clause: nodes.ForClause, fields: Sequence[Field], levels: Sequence[object]) -> None:
    if clause.root is not None and "WITHOUT_ARRAY_WRAPPER" in clause.options:
        message = (
            "ROOT option and WITHOUT_ARRAY_WRAPPER option cannot be used together in FOR JSON. Remove one of these "
            "options."
        )
        raise CompileError(13620, message)
    if clause.mode == "AUTO" and not levels:
        message = (
            "FOR JSON AUTO requires at least one table for generating JSON objects. Use FOR JSON PATH or add a FROM "
            "clause with a table name."
        )
        raise CompileError(13600, message)
    if not all(each.name for each in fields):
        message = (
            "Column expressions and data sources without names or aliases cannot be formatted as JSON text using FOR "
            "JSON clause. Add alias to the unnamed column or table."
        )
        raise CompileError(13605, message)


def _paths(fields: Sequence[Field]) -> Members:
    top: Members = {}
    for position, each in enumerate(fields):
        if "" in each.name.split("."):
            message = (
                f"Property '{each.name}' cannot be generated in JSON output due to invalid character in the column "
                "name or alias. Column name or alias that contains '..', starts or ends with '.' is not allowed in "
                "query that has FOR JSON clause."
            )
            raise CompileError(13603, message)
        *parents, name = map(_quoted, each.name.split("."))
        members = top
        for parent in parents:
            inner = members.setdefault(parent, {})
            if isinstance(inner, int) or parent != next(reversed(members)):
                raise _conflict(each.name)
            members = inner
        if name in members:
            raise _conflict(each.name)
        members[name] = position
    return top


def _conflict(name: str) -> CompileError:
    message = (
        f"Property '{name}' cannot be generated in JSON output due to a conflict with another column name or alias. "
        "Use different names and aliases for each column in SELECT list."
    )
    return CompileError(13601, message)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("/", "\\/")


def _form(type: SqlType) -> Callable[[Any], str]:
    if type.is_json:
        return str
    if type.kind is Kind.BIT:
        return lambda value: "true" if value else "false"
    if type.kind is Kind.SQL_VARIANT:
        return lambda value: _form(variant.unpack(value)[0])(variant.unpack(value)[1])
    form = serialization.text_form(type)
    return form if type.kind in NUMBERS else lambda value: _quoted(form(value))
