"""OPENJSON, plain or with a WITH clause."""

import base64
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ssisdb.localserver.compiler import coercion, table_functions
from ssisdb.localserver.compiler.scopes import Relation, Scope
from ssisdb.localserver.compiler.terms import Term
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import conversions, json_text, types
from ssisdb.localserver.values.collation import collated
from ssisdb.localserver.values.functions import json
from ssisdb.localserver.values.types import Column, Kind, SqlType, Value

_KEY = replace(types.nvarchar(4000), collation="Latin1_General_BIN2")


def bind(node: nodes.TableFunction, terms: list[Term], scope: Scope) -> Relation:
    table_functions.check_count("OPENJSON", len(terms), 1, 2)
    terms = [coercion.convert(scope.unit, term, types.NVARCHAR_MAX) for term in terms]
    if not node.shape:
        columns = [
            Column("key", _KEY, False),
            Column("value", types.NVARCHAR_MAX),
            Column("type", types.TINYINT, False),
        ]
        return table_functions.of_function(columns, json.open_json, terms, scope)
    columns = [Column(each.name, _type(each, scope)) for each in node.shape]
    readers = [_reader(each, column) for each, column in zip(node.shape, columns, strict=True)]

    def rows(document: str | None, path: str | None = "$") -> Iterator[Row]:
        """An array gives a row for each element, and an object gives one."""
        found = None if document is None else json.fragment(document, path or "$")
        if found and found.startswith("["):
            for member in json_text.members(found, 0):
                element = found[member.start : member.end]
                yield [read(element, member.value) for read in readers]
        elif found:
            value = json_text.decode(found, 0)[0]
            yield [read(found, value) for read in readers]

    columns = [
        replace(column, type=types.JSON_TEXT) if each.as_json else column
        for each, column in zip(node.shape, columns, strict=True)
    ]
    return table_functions.of_function(columns, rows, terms, scope)


def _type(node: nodes.JsonColumn, scope: Scope) -> SqlType:
    type = scope.binder.type(node.type, default_length=1)
    return collated(type, node.collation, scope.binder.collation) if node.collation else type


def _reader(node: nodes.JsonColumn, column: Column) -> Callable[[str, Any], Value]:
    """It takes an element both as text and decoded."""
    type = column.type
    if node.as_json and (type.kind, type.length) != (Kind.NVARCHAR, types.MAX):
        message = "AS JSON option can be specified only for column of nvarchar(max) type in WITH clause."
        raise CompileError(13618, message)
    if type.kind in types.OLD_LOBS or type.kind is Kind.SQL_VARIANT:
        message = (
            "TEXT, NTEXT, SQL_VARIANT and IMAGE types cannot be used as column types in OPENJSON function with "
            "explicit schema."
        )
        raise CompileError(13614, message)
    path = node.path or f'$."{json_text.escape(node.name)}"'
    parsed = json_text.parse_path(path)
    is_binary = type.kind in types.BINARIES
    convert = conversions.converter(types.VARBINARY_MAX if is_binary else types.NVARCHAR_MAX, type, explicit=True)

    def read(element: str, decoded: Any) -> Value:
        value: str | bytes | None = None
        if not node.as_json:
            value = json_text.scalar_at(decoded, parsed)
        elif json_text.is_container(element, 0):
            value = json.fragment(element, path)
        elif parsed.strict:
            raise json_text.not_found()
        if is_binary and value is not None:
            value = _from_base64(value)
        return convert(value) if convert else value

    return read


def _from_base64(text: str | bytes) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        message = (
            "Cannot convert a string value found in the JSON text to binary value because it is not Base64 encoded."
        )
        raise json_text.json_error(13612, message) from None
