"""JSON read as spans of its text, which SQL Server returns and edits as they were written."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from ssisdb.localserver.errors import Ends, NotSupported, SqlError
from ssisdb.localserver.values import text

_SPACE = re.compile(r"[ \t\r\n]*")
_PATH_START = re.compile(r"\s*(append\s+)?(?:(lax|strict)\s*)?\$\s*")
_STEP = re.compile(r'(?:\.\s*(?:(\w+)|("(?:[^"\\]|\\.)*+"))|\[\s*([0-9]{1,10})\s*\])\s*')
_WILDCARD = re.compile(r"\.\s*\*|\[\s*(\*|last|\d+\s+to)")


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


def _units(value: str) -> str:
    return value if value.isascii() else text.decode_utf16(text.encode_utf16(value))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two properties with one name, a path finds the first."""
    return {name if name.isascii() else _units(name): value for name, value in reversed(pairs)}


_decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=_refuse_constant, object_pairs_hook=_object)


class Member(NamedTuple):
    """A property of an object or an element of an array. `first` is where its name starts, if it has one."""

    key: str | int
    first: int
    start: int
    end: int
    value: Any  # decoded, with numbers as they are written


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
        steps.append(int(step[3]) if step[3] else step[1] or decode(step[2], 0)[0])
        position = step.end()
    return Path(tuple(steps), start[2] == "strict", bool(start[1]))


def skip_space(document: str, position: int) -> int:
    match = _SPACE.match(document, position)
    return match.end() if match else position


def decode(document: str, start: int) -> tuple[Any, int]:
    """The value at `start`, and where it ends."""
    try:
        value, end = _decoder.raw_decode(document, start)
    except ValueError as error:
        raise _unexpected(13609, "text", document, getattr(error, "pos", start)) from None
    except RecursionError:
        raise json_error(13606, "JSON text that has more than 128 nesting levels cannot be parsed.") from None
    return _units(value) if isinstance(value, str) else value, end


def end_of(document: str, start: int) -> int:
    return decode(document, start)[1]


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
            key, position = decode(document, position)
            position = _after(document, position, ":")
        value, end = decode(document, position)
        yield Member(key, first, position, end, value)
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
    value, end = decode(document, start)
    return value if document[start] == '"' else None if document[start] == "n" else document[start:end]


def scalar_at(value: Any, path: Path) -> str | None:
    """The text of the scalar that a path leads to in a decoded value."""
    for step in path.steps:
        try:
            container: Any = value if isinstance(value, list if isinstance(step, int) else dict) else {}
            value = container[step]
        except LookupError:
            if path.strict:
                raise not_found() from None
            return None
    if isinstance(value, str):
        return _units(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is not None and path.strict:
        raise no_scalar()
    return None


def no_scalar() -> SqlError:
    return json_error(13623, "Scalar value cannot be found in the specified JSON path.", 2)


def escape(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1].replace("/", "\\/")
