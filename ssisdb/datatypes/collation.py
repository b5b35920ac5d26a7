"""Compares and orders strings as Windows does."""

import unicodedata
from collections.abc import Callable
from enum import IntFlag
from functools import cache


class ComparisonFlags(IntFlag):
    IGNORE_CASE = 0x1
    IGNORE_NONSPACING = 0x2
    IGNORE_SYMBOLS = 0x4
    PUNCTUATION_AS_SYMBOLS = 0x1000
    IGNORE_KANA = 0x10000
    IGNORE_WIDTH = 0x20000


LEVEL_SEPARATOR = "\x01"
PLAIN = "a"  # the lowest weight of the levels that break ties, which can be left off their ends

_SKIPPED = "'-"
_SYMBOLS = " '-!\"#$%&()*,./:;?@[\\]^_`{|}~+<=>"
_CONTROL, _OTHER_SYMBOL = "\x02", "\x2f"  # The weights of _SYMBOLS lie between these, and digits follow.
_LIGATURES = {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th"}
_STROKED = {"ø": "o\u0338", "ł": "l\u0337", "đ": "d\u0335", "ð": "d\u0336", "ħ": "h\u0335", "ı": "i\u0335"}
KATAKANA_TO_HIRAGANA = {code: code - 0x60 for code in range(0x30A1, 0x30F7)}


class CharacterTable(dict[int, str]):
    """A table for str.translate that works out each character when it first meets it."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        self[code] = self._translate(chr(code))
        return self[code]


def _one_to_one(change: Callable[[str], str]) -> CharacterTable:
    return CharacterTable(lambda character: change(character) if len(change(character)) == 1 else character)


_UPPER, _LOWER = _one_to_one(str.upper), _one_to_one(str.lower)


def upper(text: str) -> str:
    return text.upper() if text.isascii() else text.translate(_UPPER)


def lower(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_LOWER)


def _usual_width(character: str) -> str:
    form, _, code = unicodedata.decomposition(character).partition(" ")
    return chr(int(code, 16)) if form in ("<wide>", "<narrow>") else character


_USUAL_WIDTH = CharacterTable(_usual_width)
_DECOMPOSED = CharacterTable(lambda c: _STROKED.get(c) or unicodedata.normalize("NFD", c))
_WITHOUT_MARKS = CharacterTable(lambda c: "" if unicodedata.category(c) == "Mn" else c)
_WITHOUT_SYMBOLS = CharacterTable(lambda c: c if unicodedata.category(c)[0] in "LNM" else "")


def fold(text: str, flags: int) -> str:
    """Return a string that is the same for all those which compare equal under the flags."""
    if flags & ComparisonFlags.IGNORE_WIDTH:
        text = text.translate(_USUAL_WIDTH)
    if flags & ComparisonFlags.IGNORE_KANA:
        text = text.translate(KATAKANA_TO_HIRAGANA)
    if flags & ComparisonFlags.IGNORE_CASE:
        text = lower(text).replace("ς", "σ")
    if flags & ComparisonFlags.IGNORE_NONSPACING:
        text = text.translate(_DECOMPOSED).translate(_WITHOUT_MARKS)
    if flags & ComparisonFlags.IGNORE_SYMBOLS:
        text = text.translate(_WITHOUT_SYMBOLS)
    return text


def _parts(character: str) -> tuple[str, str]:
    """Split a character into its base characters, in lower case, and its accents."""
    plain = lower(_usual_width(character)).translate(KATAKANA_TO_HIRAGANA)
    decomposed = _LIGATURES.get(plain) or lower(plain.translate(_DECOMPOSED))
    base = decomposed.translate(_WITHOUT_MARKS)
    return base, "".join(mark for mark in decomposed if mark not in base)


def _weight(base: str) -> str:
    if base in _SYMBOLS:
        return chr(ord(_CONTROL) + 1 + _SYMBOLS.index(base))
    if base.isalnum():
        return base
    return _CONTROL + chr(ord(base) + 2) if base < " " else _OTHER_SYMBOL + base


def _levels(skipped: str) -> tuple[CharacterTable, ...]:
    def level(weigh: Callable[[str, str, str], str]) -> CharacterTable:
        return CharacterTable(lambda c: "" if c in skipped else weigh(c, *_parts(c)))

    return (
        level(lambda character, base, accents: "".join(map(_weight, base))),
        level(lambda character, base, accents: accents + "a" * len(base)),
        level(lambda character, base, accents: ("a" if character == character.lower() else "b") * len(base)),
        CharacterTable(lambda c: "bc"[skipped.index(c)] if c in skipped else "a"),
    )


_WORD_LEVELS, _STRING_LEVELS = _levels(_SKIPPED), _levels("")


def levels(flags: int) -> tuple[CharacterTable, ...]:
    """Return the weights of base characters, accents, case, and the hyphens and apostrophes skipped until then."""
    return _STRING_LEVELS if flags & ComparisonFlags.PUNCTUATION_AS_SYMBOLS else _WORD_LEVELS


@cache
def has_twin(character: str) -> bool:
    """Whether another spelling may have the same weights, as "ss" has those of "ß"."""
    base, accents = _parts(character)
    usual = unicodedata.normalize("NFC", base + accents)
    return len(base) != 1 or character != (usual if character == character.lower() else upper(usual))


def collation_key(text: str, flags: int = 0) -> str:
    """Return a string whose code points order as the text does. Two keys are equal just where `fold` is."""
    text = fold(text, flags) if flags else text
    base, accents, case, skipped = (text.translate(level) for level in levels(flags))
    ties = (level.rstrip(PLAIN) for level in (accents, case, skipped))
    return LEVEL_SEPARATOR.join((base, *ties, "" if text.isascii() or not any(map(has_twin, text)) else text))
