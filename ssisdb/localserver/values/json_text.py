"""JSON read as spans of its text, which SQL Server returns and edits as they were written."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ssisdb.localserver.errors import Ends, NotSupported, SqlError
from ssisdb.localserver.values import text

_SPACE = re.compile(r"[ \t\r\n]*")
_PATH_START = re.compile(r"\s*(append\s+)?(?:(lax|strict)\s*)?\$\s*")
_STEP = re.compile(r'(?:\.\s*(?:(\w+)|("(?:[^"\\]|\\.)*+"))|\[\s*([0-9]{1,10})\s*\])\s*')
_WILDCARD = re.compile(r"\.\s*\*|\[\s*(\*|last|\d+\s+to)")


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


_decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=_refuse_constant)


class Member(NamedTuple):
    """A property of an object or an element of an array. `first` is where its name starts, if it has one."""

    key: str | int
    first: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Path:
    steps: tuple[str | int, ...]
    strict: bool
    append: bool


def json_error(number: int, message: str, state: int = 1) -> SqlError:
    return SqlError(number, message, state=state, ends=Ends.TRANSACTION)


def not_found(state: int = 1) -> SqlError:
    return json_error(13608, "Property cannot be found on the specified JSON path.", state)


def _unexpected(number: int, what: str, source: str, position: int) -> SqlError:
    found = f"Unexpected character '{source[position : position + 1] or '.'}' is found at position {position}."
    return json_error(number, f"JSON {what} is not properly formatted. {found}")


@lru_cache(maxsize=512)
def parse_path(path: str) -> Path:
    start = _PATH_START.match(path)
    if not start:
        raise _unexpected(13607, "path", path, 0)
    steps: list[str | int] = []
    position = start.end()
    while position < len(path):
        step = _STEP.match(path, position)
        if not step:
            if _WILDCARD.match(path, position):
                raise NotSupported("A wildcard or a range in a JSON path")
            raise _unexpected(13607, "path", path, position + (path[position] in ".["))
        steps.append(int(step[3]) if step[3] else step[1] or _decode(step[2], 0)[0])
        position = step.end()
    return Path(tuple(steps), start[2] == "strict", bool(start[1]))


def skip_space(document: str, position: int) -> int:
    match = _SPACE.match(document, position)
    return match.end() if match else position


def _decode(document: str, start: int) -> tuple[str, int]:
    """The value if it is a string, and where any value ends."""
    try:
        value, end = _decoder.raw_decode(document, start)
    except ValueError as error:
        raise _unexpected(13609, "text", document, getattr(error, "pos", start)) from None
    except RecursionError:
        raise json_error(13606, "JSON text that has more than 128 nesting levels cannot be parsed.") from None
    if not isinstance(value, str):
        return "", end
    return value if value.isascii() else text.decode_utf16(text.encode_utf16(value)), end


def end_of(document: str, start: int) -> int:
    return _decode(document, start)[1]


def root(document: str) -> int:
    """Where the document's object or array starts."""
    start = skip_space(document, 0)
    if not is_container(document, start):
        raise _unexpected(13609, "text", document, start)
    return start


def check_whole(document: str, start: int) -> None:
    end = skip_space(document, end_of(document, start))
    if end < len(document):
        raise _unexpected(13609, "text", document, end)


def is_container(document: str, start: int) -> bool:
    return document.startswith(("{", "["), start)


def _after(document: str, position: int, expected: str) -> int:
    position = skip_space(document, position)
    if not document.startswith(expected, position):
        raise _unexpected(13609, "text", document, position)
    return skip_space(document, position + 1)


def members(document: str, start: int) -> Iterator[Member]:
    """Those of the container at `start`. The text is read, and so checked, only as far as they are asked for."""
    closer = "}" if document[start] == "{" else "]"
    position, index = skip_space(document, start + 1), 0
    while not document.startswith(closer, position):
        first = position = _after(document, position, ",") if index else position
        key: str | int = index
        if closer == "}":
            _after(document, position, '"')
            key, position = _decode(document, position)
            position = _after(document, position, ":")
        end = end_of(document, position)
        yield Member(key, first, position, end)
        position, index = skip_space(document, end), index + 1


def find(document: str, steps: tuple[str | int, ...]) -> int | None:
    """Where the value that the steps lead to starts."""
    start = root(document)
    for step in steps:
        if document[start] != ("[" if isinstance(step, int) else "{"):
            return None
        member = next((member for member in members(document, start) if member.key == step), None)
        if member is None:
            return None
        start = member.start
    return start


def value_at(document: str, start: int) -> str | None:
    """A string's content, None for null, and any other value as it is written."""
    value, end = _decode(document, start)
    return value if document[start] == '"' else None if document[start] == "n" else document[start:end]


def escape(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1].replace("/", "\\/")
