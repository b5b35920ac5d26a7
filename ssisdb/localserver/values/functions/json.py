"""The JSON functions."""

from collections.abc import Iterator
from typing import Any

from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.values import json_text
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.functions.call import Binder, Call
from ssisdb.localserver.values.json_text import Path, json_error, not_found, parse_path
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.types import Kind

_MAX_SCALAR_LENGTH = 4000
_NUMBER_TYPE = 2
_TYPES = {"n": 0, '"': 1, "t": 3, "f": 3, "[": 4, "{": 5}
_FIRST_CHARACTERS = {"value": '{["-0123456789tfn', "array": "[", "object": "{", "scalar": '"-0123456789', "": "{["}


def _find(document: str, path: Path) -> int | None:
    start = json_text.find(document, path.steps)
    if start is None and path.strict:
        raise not_found()
    return start


def _scalar(document: str, path: str) -> str | None:
    """JSON_VALUE, without its limit of length."""
    parsed = parse_path(path)
    start = _find(document, parsed)
    if start is not None and not json_text.is_container(document, start):
        return json_text.value_at(document, start)
    if parsed.strict:
        raise json_text.no_scalar()
    return None


def fragment(document: str, path: str = "$") -> str | None:
    """JSON_QUERY"""
    parsed = parse_path(path)
    start = _find(document, parsed)
    if start is None or json_text.is_container(document, start):
        return None if start is None else json_text.value_at(document, start)
    if parsed.strict and document[start] != "n":
        raise json_error(13624, "Object or array cannot be found in the specified JSON path.", 2)
    return None


def open_json(document: str | None, path: str | None = "$") -> Iterator[tuple[str, str | None, int]]:
    """The key, value and type of each member."""
    if document is None:
        return
    parsed = parse_path(path or "$")
    start = _find(document, parsed)
    if start is not None and json_text.is_container(document, start):
        for member in json_text.members(document, start):
            kind = _TYPES.get(document[member.start], _NUMBER_TYPE)
            yield str(member.key), json_text.value_at(document, member.start), kind
    elif parsed.strict:
        what = "Value referenced by JSON path is not an array or object"
        raise json_error(13611, f"{what} and cannot be opened with OPENJSON.")


def _require_texts(call: Call) -> None:
    for index in (0, 1):
        call.require(index, t.STRINGS)


def _json_value(call: Call) -> Operation:
    call.expect(2)
    _require_texts(call)

    def run(document: str, path: str) -> str | None:
        value = _scalar(document, path)
        if value is None or len(value) <= _MAX_SCALAR_LENGTH:
            return value
        if parse_path(path).strict:
            raise json_error(13625, "String value in the specified JSON path would be truncated.")
        return None

    return call.strict(t.nvarchar(_MAX_SCALAR_LENGTH), run)


def _json_query(call: Call) -> Operation:
    call.expect(1, 2)
    _require_texts(call)
    return call.strict(t.JSON_TEXT, fragment)


def _is_json(document: str, constraint: str = "") -> int:
    start = json_text.skip_space(document, 0)
    try:
        json_text.check_whole(document, start)
    except SqlError as error:
        if error.number != 13609:
            raise
        return 0
    return int(document[start] in _FIRST_CHARACTERS[constraint.lower()])


def _isjson(call: Call) -> Operation:
    call.expect(1, 2)
    call.require(0, t.STRINGS)
    for operand in call.operands[1:]:
        if str(operand.constant).lower() not in _FIRST_CHARACTERS:
            raise CompileError(155, f"'{operand.constant!s}' is not a recognized isjson option.", severity=15)
    return call.strict(t.INT, _is_json)


def _json_path_exists(call: Call) -> Operation:
    call.expect(2)
    _require_texts(call)
    return call.strict(
        t.INT, lambda text, path: int(_is_json(text) and json_text.find(text, parse_path(path).steps) is not None)
    )


def _inserted(document: str, container: int, member: str) -> str:
    end = json_text.end_of(document, container) - 1
    comma = "," if json_text.skip_space(document, container + 1) < end else ""
    return document[:end] + comma + member + document[end:]


def _modified(document: str, path: Path, value: str | None) -> str:
    json_text.check_whole(document, json_text.root(document))
    start = json_text.find(document, path.steps)
    if start is None and path.strict:
        raise not_found(2)
    if start is not None and path.append:
        if document[start] == "[":
            return _inserted(document, start, value or "null")
        if path.strict:
            raise json_error(13621, "Array cannot be found in the specified JSON path.")
        return document
    if not path.steps:
        raise json_error(13619, "Unsupported JSON path found in argument 2 of JSON_MODIFY.")
    key, parent = path.steps[-1], json_text.find(document, path.steps[:-1])
    if start is not None and (value is not None or path.strict or isinstance(key, int)):
        return document[:start] + (value or "null") + document[json_text.end_of(document, start) :]
    if parent is None or isinstance(key, int) or document[parent] != "{":
        return document
    if start is not None:
        return _without(document, parent, key)
    value = f"[{value or 'null'}]" if path.append else value
    return _inserted(document, parent, f'"{json_text.escape(key)}":{value}') if value else document


def _without(document: str, container: int, key: str) -> str:
    members = list(json_text.members(document, container))
    index = [member.key for member in members].index(key)
    if index + 1 < len(members):
        return document[: members[index].first] + document[members[index + 1].first :]
    return document[: members[index - 1].end if index else members[index].first] + document[members[index].end :]


def _json_modify(call: Call) -> Operation:
    call.expect(3)
    _require_texts(call)
    call.require(2, t.STRINGS | t.NUMBERS - t.MONEYS)
    of = call.types[2]
    as_text = converter(of, t.NVARCHAR_MAX, style=126) or str

    def written(value: Any) -> Any:
        if of.kind is Kind.BIT:
            return "true" if value else "false"
        return f'"{json_text.escape(value)}"' if of.kind in t.STRINGS and not of.is_json else as_text(value)

    def run(document: str | None, path: str | None, value: Any) -> str | None:
        if document is None or path is None:
            return None
        return _modified(document, parse_path(path), None if value is None else written(value))

    return Operation(t.JSON_TEXT, run)


def _string_escape(call: Call) -> Operation:
    call.expect(2)
    _require_texts(call)

    def run(value: str, rules: str) -> str:
        if rules.lower() != "json":
            raise SqlError(13622, "An invalid value was specified for argument 2.")
        return json_text.escape(value)

    return call.strict(t.NVARCHAR_MAX, run)


BINDERS: dict[str, Binder] = {
    "ISJSON": _isjson,
    "JSON_MODIFY": _json_modify,
    "JSON_PATH_EXISTS": _json_path_exists,
    "JSON_QUERY": _json_query,
    "JSON_VALUE": _json_value,
    "STRING_ESCAPE": _string_escape,
}
