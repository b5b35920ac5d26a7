"""The patterns of LIKE and PATINDEX."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.values import collation
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import SqlType

_NOTHING = "(?!)"
_LAST_RANGED = 0x52F  # ranges cover Latin, Greek and Cyrillic by the collation, and other scripts by code point


@cache
def _range(low: str, high: str, sensitivity: str) -> str:
    key = collation.text_key(sensitivity)
    # The dot keeps a space from counting as a trailing one.
    first, last = key(low + "."), key(high + ".")
    members = "".join(each for each in map(chr, range(_LAST_RANGED + 1)) if first <= key(each + ".") <= last)
    beyond = f"{max(low, chr(_LAST_RANGED + 1))}-{high}" if ord(high) > _LAST_RANGED and low <= high else ""
    return re.escape(members) + beyond


def _character_class(pattern: str, start: int, escape: str | None, sensitivity: str) -> tuple[str, int]:
    """The regular expression for the class whose [ is just before `start`, and where the pattern goes on."""
    fold = collation.character_folder(sensitivity)
    one = rf"(?>{re.escape(escape)}.|[^\]])" if escape else r"[^\]]"
    found = re.compile(rf"(\^?+)({one}*+)\]", re.DOTALL).match(pattern, start)
    if not found:
        return _NOTHING, len(pattern)
    members = "".join(
        _range(fold(low[-1]), fold(high[-1]), sensitivity) if high else re.escape(fold(low[-1]))
        for low, high in re.findall(f"({one})(?:-({one}))?", found[2], re.DOTALL)
    )
    return f"[{found[1]}{members}]" if members else "." if found[1] else _NOTHING, found.end()


def _segments(pattern: str, escape: str | None, sensitivity: str) -> list[str]:
    """Regular expressions for the parts between the % signs, each of a fixed width."""
    fold = collation.character_folder(sensitivity)
    segments = [""]
    position = 0
    while position < len(pattern):
        character = pattern[position]
        position += 1
        if character == escape:
            segments[-1] += re.escape(fold(pattern[position])) if position < len(pattern) else _NOTHING
            position += 1
        elif character == "%":
            segments.append("")
        elif character == "_":
            segments[-1] += "."
        elif character == "[":
            members, position = _character_class(pattern, position, escape, sensitivity)
            segments[-1] += members
        else:
            segments[-1] += re.escape(fold(character))
    return segments


@lru_cache(maxsize=512)
def _compile(pattern: str, escape: str | None, sensitivity: str, padded: bool) -> re.Pattern[str]:
    """Group 1 is where PATINDEX points. Atomic groups keep a pattern with many % from taking exponential time."""
    first, *rest = _segments(pattern, escape, sensitivity)
    end = r" *\Z" if padded else r"\Z"
    if not rest:
        return re.compile(f"({first}){end}", re.DOTALL)
    *middle, last = rest
    parts = [f"({first})"] if first else []
    parts += [f"(?>.*?({segment}))" for segment in middle if segment]
    parts.append(f".*?({last}){end}" if last else "()")
    return re.compile("".join(parts), re.DOTALL)


def matcher(of: SqlType) -> Callable[..., bool | None]:
    """LIKE for operands of a text type. Trailing spaces of the value count in Unicode only."""
    sensitivity, padded = t.sensitivity(of.collation), of.kind not in t.UNICODE
    fold = collation.character_folder(sensitivity)

    def like(value: str | None, pattern: str | None, escape: str | None = None) -> bool | None:
        if value is None or pattern is None:
            return None
        if escape is not None and len(escape) != 1:
            raise SqlError(506, f'The invalid escape character "{escape}" was specified in a LIKE predicate.')
        return _compile(pattern, escape, sensitivity, padded).match(fold(value)) is not None

    return like


def position(pattern: str, value: str, of: SqlType) -> int:
    """Where the pattern first occurs, from 1, or 0."""
    sensitivity = t.sensitivity(of.collation)
    compiled = _compile(pattern, None, sensitivity, of.kind not in t.UNICODE)
    match = compiled.match(collation.character_folder(sensitivity)(value))
    return match.start(1) + 1 if match else 0
