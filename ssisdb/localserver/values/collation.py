"""How values compare: the collations of text, and the order of the types that SQLite cannot order by itself.

Indexes in users' data folders are sorted by these keys, so a change of order needs a migration.
"""

import re
import string
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

import apsw

from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.values import decimals, temporal, text, variant
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.operation import Converter
from ssisdb.localserver.values.types import Kind, SqlType

SENSITIVITIES = ("bin", "ci_as", "ci_ai", "cs_as", "cs_ai")

_REMEMBERED_LENGTH = 250
_REMEMBERED_KEYS = 16_384

# A fixed version of Unicode, so that a newer Python finds the same order.
_UNICODE = unicodedata.ucd_3_2_0

# Punctuation sorts before digits, and digits before letters. Weight 0 parts the levels of a key.
_ORDER = "".join(map(chr, range(32))) + " " + string.punctuation + "\x7f" + string.digits + string.ascii_lowercase
_WEIGHTS = bytes(_ORDER.index(chr(code).lower()) + 1 if code < 128 else code for code in range(256))
_CASES = bytes(2 if chr(code) in string.ascii_uppercase else 1 for code in range(256))
_EXPANSIONS = {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ς": "σ"}
_STROKED = {"ø": "o", "đ": "d", "ð": "d", "ł": "l", "ħ": "h", "ı": "i"}

# The designators whose varchar is code page 1252 and whose alphabet is in the general order.
_DESIGNATORS = ("SQL_Latin1_General_CP1", "Latin1_General", "Latin1_General_100")
_NAME = re.compile(r"(\w+?)_(BIN2?|C[IS]_A[IS](?:_KS)?(?:_WS)?(?:_VSS)?(?:_SC)?)(_UTF8)?", re.IGNORECASE)


def fold(name: str) -> str:
    """An identifier in the form under which it is looked up."""
    return name.rstrip(" ").lower()


def collated(of: SqlType, name: str, default: str) -> SqlType:
    """The type with `COLLATE name`, in a database whose collation is `default`."""
    if of.kind not in t.TEXTS:
        raise CompileError(447, f"Expression type {of.name} is invalid for COLLATE clause.", state=0)
    return replace(of, collation=canonical_name(name, default))


def canonical_name(name: str, default: str = t.DEFAULT_COLLATION) -> str:
    if name.lower() in ("database_default", "catalog_default"):
        return default
    match = _NAME.fullmatch(name)
    if not match:
        raise CompileError(448, f"Invalid collation '{name}'.")
    for designator in _DESIGNATORS:
        if designator.lower() == match[1].lower() and not match[3] and "_SC" not in match[2].upper():
            return f"{designator}_{match[2].upper()}"
    raise NotSupported(f"The collation {name}")


@cache
def letter_and_accent(character: str) -> tuple[str, str]:
    """A character's lower-case base letters, and its marks."""
    if "\uff01" <= character <= "\uff5e":
        character = chr(ord(character) - 0xFEE0)
    parts = _UNICODE.normalize("NFD", text.lower(character))
    base = "".join(part for part in parts if not _UNICODE.combining(part))
    marks = "".join(part for part in parts if _UNICODE.combining(part))
    if base in _STROKED:
        return _STROKED[base], "\u0338" + marks
    return _EXPANSIONS.get(base, base), marks


def _general_key(value: str, cases: bool, accents: bool) -> bytes:
    letters: list[str] = []
    marks = ""
    capitals = bytearray()
    for character in value:
        base, accent = letter_and_accent(character)
        symbol = not base.isascii() and _UNICODE.category(base[0])[0] in "PSZ"
        letters.append("\x7f" + base if symbol else base)
        marks += "\x01" * len(base) + accent
        capitals += (b"\x02" if character.isupper() else b"\x01") * len(base)
    key = "".join(letters).encode().translate(_WEIGHTS)
    marks = marks.rstrip("\x01") if accents else ""
    if cases:
        return key + b"\0" + marks.encode() + b"\0" + capitals
    return key + b"\0" + marks.encode() if marks else key


@cache
def text_key(sensitivity: str) -> Callable[[str], bytes]:
    """The function whose results are equal, and ordered, as texts are. Trailing spaces do not count."""
    if sensitivity == "bin":
        return lambda value: value.rstrip(" ").encode()
    cases, accents = sensitivity.startswith("cs"), sensitivity.endswith("as")

    def key(value: str) -> bytes:
        if not value.isascii():
            return _general_key(value.rstrip(" "), cases, accents)
        data = value.rstrip(" ").encode()
        if cases:
            return data.translate(_WEIGHTS) + b"\0\0" + data.translate(_CASES)
        return data.translate(_WEIGHTS)

    return key


@cache
def word_key(sensitivity: str) -> Callable[[str], bytes]:
    """As `text_key`, with hyphens and apostrophes counting last: coop, co-op, cop."""
    plain = text_key(sensitivity)

    def key(value: str) -> bytes:
        if "-" not in value and "'" not in value:
            return plain(value)
        return plain(value.replace("-", "").replace("'", "")) + b"\0\0\0" + plain(value)

    return key


@cache
def character_folder(sensitivity: str) -> Callable[[str], str]:
    """The function that makes equal characters the same and keeps every position, for searching within a text."""
    if sensitivity in ("bin", "cs_as"):
        return str
    if sensitivity == "ci_as":
        return text.lower

    def plain(character: str) -> str:
        base = letter_and_accent(character)[0]
        base = base if len(base) == 1 else text.lower(character)
        return text.upper(base) if character.isupper() and sensitivity == "cs_ai" else base

    return lambda value: "".join(map(plain, value))


def _variant_key(value: str) -> tuple[int, Any]:
    """Variants compare by family of base type first, then by value."""
    base, inner = variant.unpack(value)
    if base.kind in t.TEMPORALS:
        return 5, temporal.unpack_offset(str(inner))[0] if base.kind is Kind.DATETIMEOFFSET else inner
    if base.kind in t.FLOATS:
        return 4, inner
    if base.kind in t.EXACT_NUMBERS:
        return 3, Fraction(decimals.unpack(inner), 10**base.scale)
    if base.kind in t.STRINGS:
        return 2, (base.collation, text_key(t.sensitivity(base.collation))(str(inner)))
    return (0 if base.kind is Kind.UNIQUEIDENTIFIER else 1), inner


def _instant_key(value: str) -> str:
    return value[: temporal.UTC_DIGITS]


def key_function(of: SqlType) -> Converter | None:
    """What to compare, sort or hash in place of a value that is not NULL; None where the value itself serves."""
    if of.kind in t.TEXTS:
        return (word_key if of.sorts_words else text_key)(t.sensitivity(of.collation))
    if of.kind is Kind.DATETIMEOFFSET:
        return _instant_key
    return _variant_key if of.kind is Kind.SQL_VARIANT else None


class _Keys(dict[str, Any]):
    """A search in an index meets the same values again and again. A dict finds their keys faster than `lru_cache`."""

    def __init__(self, key: Converter) -> None:
        self._key = key

    def __missing__(self, value: str) -> Any:
        key = self._key(value)
        if len(value) <= _REMEMBERED_LENGTH:
            if len(self) >= _REMEMBERED_KEYS:
                self.clear()
            self[value] = key
        return key


@cache
def _comparer(key: Converter) -> Callable[[str, str], int]:
    keys = _Keys(key)

    def compare(left: str, right: str) -> int:
        if left == right:
            return 0
        left, right = keys[left], keys[right]
        return -1 if left < right else 1 if left > right else 0

    return compare


def register(connection: apsw.Connection) -> None:
    """Install every collation that `SqlType.sqlite_collation` can name."""
    keys: dict[str, Converter] = {name: text_key(name) for name in SENSITIVITIES}
    keys |= {name + "_words": word_key(name) for name in SENSITIVITIES if name != "bin"}
    keys |= {"datetimeoffset": _instant_key, "sql_variant": _variant_key}
    for name, key in keys.items():
        connection.create_collation("tsql_" + name, _comparer(key))
