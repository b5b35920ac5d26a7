"""The string functions. Positions start at 1 and count UTF-16 units."""

from ssisdb.datatypes.code_pages import utf16_length, utf16_slice
from ssisdb.expressions.errors import Failure

MAX_BUILT_CHARACTERS = 100_000_000


def left(text: str, count: int) -> str:
    if count < 0:
        raise Failure(f"LEFT cannot take {count} characters.", 0xC00470E7)
    return utf16_slice(text, 0, count)


def right(text: str, count: int) -> str:
    if count < 0:
        raise Failure(f"RIGHT cannot take {count} characters.", 0xC00470E7)
    length = utf16_length(text)
    return utf16_slice(text, max(length - count, 0), length)


def substring(text: str, start: int, count: int) -> str:
    if start < 1:
        raise Failure(f"SUBSTRING cannot start at {start}: the first character is 1.", 0xC004708C)
    if count < 0:
        raise Failure(f"SUBSTRING cannot take {count} characters.", 0xC004708B)
    return utf16_slice(text, start - 1, start - 1 + count)


def find_string(text: str, wanted: str, occurrence: int) -> int:
    if occurrence < 1:
        raise Failure(f"FINDSTRING has no occurrence {occurrence}: the first is 1.", 0xC00470EE)
    index = -1
    for _ in range(occurrence):
        index = text.find(wanted, index + 1)
        if index < 0 or not wanted:
            return 0
    return utf16_length(text[:index]) + 1


def replace(text: str, old: str, new: str) -> str:
    if len(text) * len(new) > MAX_BUILT_CHARACTERS and old:
        _check_size("REPLACE", text.count(old) * len(new))
    return text.replace(old, new) if old else text


def replicate(text: str, count: int) -> str:
    if count < 0:
        raise Failure(f"REPLICATE cannot repeat {count} times.", 0xC00470E8)
    _check_size("REPLICATE", len(text) * count)
    return text * count if text else ""


def code_point(text: str) -> int | None:
    return int.from_bytes(text[0].encode("utf-16-le", "surrogatepass")[:2], "little") if text else None


def token(text: str, delimiters: str, number: int) -> str:
    if number < 1:
        raise Failure(f"TOKEN has no token {number}: the first is 1.", 0xC00470EE)
    tokens = _tokens(text, delimiters)
    return tokens[number - 1] if number <= len(tokens) else ""


def token_count(text: str, delimiters: str) -> int:
    return len(_tokens(text, delimiters)) + (not text)


def _tokens(text: str, delimiters: str) -> list[str]:
    if not delimiters:
        raise Failure("The delimiters of TOKEN and TOKENCOUNT cannot be empty.", 0xC00470C5)
    for other in delimiters[1:]:
        text = text.replace(other, delimiters[0])
    return [part for part in text.split(delimiters[0]) if part]


def _check_size(function: str, characters: int) -> None:
    if characters > MAX_BUILT_CHARACTERS:
        raise Failure(f"{function} may build at most {MAX_BUILT_CHARACTERS:,} characters.", 0xC00470C5)
