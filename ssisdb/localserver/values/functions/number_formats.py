""".NET's format strings for numbers. A format that .NET would refuse raises ValueError."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from ssisdb.localserver.values import decimals, metadata
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.functions.cultures import Culture
from ssisdb.localserver.values.types import Kind, SqlType

_STANDARD = re.compile(r"([A-Za-z])([0-9]{0,2})")
_TOKEN = re.compile(r"""\\.?|'[^']*'?|"[^"]*"?|[eE][+-]?0+|.""", re.DOTALL)
_EXACT = Context(prec=10_000, rounding=ROUND_HALF_UP)


def write(value: Any, of: SqlType, pattern: str, culture: Culture) -> str:
    significant = 7 if of.kind is Kind.REAL else 15
    number = Decimal(f"{value:.{significant}g}") if of.kind in t.FLOATS else decimals.to_decimal(value, of)
    standard = _STANDARD.fullmatch(pattern or "G")
    if not standard:
        return _custom(number, pattern, culture)
    letter, digits = standard[1], int(standard[2]) if standard[2] else None
    if letter in "DdXx" and of.kind in t.INTEGERS:
        if letter in "Dd":
            return ("-" if value < 0 else "") + str(abs(value)).zfill(digits or 0)
        return format(value % 256 ** metadata.max_length(of), letter).zfill(digits or 0)
    if of.kind in t.FLOATS and (
        letter in "Rr" or (letter in "GgEe" and (digits or 0) + (letter in "Ee") > significant)
    ):
        if letter not in "Rr" or float(number) != value:
            significant += 2
            number = Decimal(f"{value:.{significant}g}")
        letter, digits = ("G", None) if letter in "Rr" else (letter, digits)
    if letter in "Gg":
        if not digits and of.kind not in t.FLOATS:
            return f"{number:f}".replace(".", culture.point)
        return _general(number, digits or significant, "E" if letter == "G" else "e", culture)
    if letter in "Ee":
        return _custom(number, f"0.{'0' * (6 if digits is None else digits)}{letter}+000", culture)
    return _fixed(number, letter.upper(), 2 if digits is None else digits, culture)


def _rounded(number: Decimal, places: int) -> Decimal:
    return _EXACT.quantize(number, Decimal(1).scaleb(-places))


def _fixed(number: Decimal, letter: str, places: int, culture: Culture) -> str:
    patterns = {"F": ("n", "-n"), "N": ("n", "-n"), "C": culture.money, "P": culture.percent}.get(letter)
    if patterns is None:
        raise ValueError(letter)
    number = _rounded(_EXACT.scaleb(number, 2 * (letter == "P")), places)
    separators = {ord(","): "" if letter == "F" else culture.group, ord("."): culture.point}
    digits = f"{number.copy_abs():,f}".translate(separators)
    return patterns[number < 0].replace("n", digits).replace("¤", culture.currency)


def _general(number: Decimal, digits: int, mark: str, culture: Culture) -> str:
    number = Context(prec=digits, rounding=ROUND_HALF_UP).normalize(number)
    if -5 < number.adjusted() < digits:
        return f"{number:f}".replace(".", culture.point) if number else "0"
    return _custom(number, f"0.{'#' * digits}{mark}+00", culture)


def _custom(number: Decimal, pattern: str, culture: Culture) -> str:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(pattern):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    positive, negative, zero = (*sections, [], [])[:3]
    text, is_zero = _section(number.copy_abs(), negative if number < 0 and negative else positive, culture)
    if is_zero:
        return _section(Decimal(0), zero or positive, culture)[0]
    return "-" + text if number < 0 and not negative else text


def _section(number: Decimal, tokens: list[str], culture: Culture) -> tuple[str, bool]:
    """The text, and whether the number rounded to zero."""
    point = tokens.index(".") if "." in tokens else len(tokens)
    slots = [index for index, token in enumerate(tokens) if token in ("0", "#")]
    before, after = [index for index in slots if index < point], [index for index in slots if index > point]
    commas = [index for index in range(before[0], point) if tokens[index] == ","] if before else []
    thousands = sum(index > before[-1] for index in commas)
    number = _EXACT.scaleb(number, 2 * tokens.count("%") + 3 * tokens.count("‰") - 3 * thousands)
    exponent = 0
    if number and any(_is_exponent(token) for token in tokens):
        number = Context(prec=max(len(slots), 1), rounding=ROUND_HALF_UP).plus(number)
        exponent = number.adjusted() + 1 - len(before)
    number = _rounded(_EXACT.scaleb(number, -exponent), len(after))
    whole, _, fraction = f"{number:f}".partition(".")
    whole = whole.lstrip("0").zfill(len("".join(tokens[index] for index in before).lstrip("#")))
    fraction = fraction.rstrip("0").ljust(len("".join(tokens[index] for index in after).rstrip("#")), "0")
    group = culture.group if len(commas) > thousands else ""
    digits = [digit + group * (place > 0 and place % 3 == 0) for place, digit in enumerate(reversed(whole))]
    written = [_literal(token, exponent) for token in tokens]
    for index, digit in (*zip(reversed(before), digits, strict=False), *zip(after, fraction, strict=False)):
        written[index] = digit
    if point < len(tokens):
        written[point] = culture.point if fraction else ""
    if before or point < len(tokens):
        lead = before[0] if before else point
        written[lead] = "".join(reversed(digits[len(before) :])) + written[lead]
    return "".join(written), not number and bool(slots)


def _is_exponent(token: str) -> bool:
    return len(token) > 1 and token[0] in "eE"


def _literal(token: str, exponent: int) -> str:
    if _is_exponent(token):
        sign = "-" if exponent < 0 else "+" * ("+" in token)
        return token[0] + sign + str(abs(exponent)).zfill(token.count("0"))
    if token[0] in "'\"\\":
        return token[1:].removesuffix(token[0]) if token[0] != "\\" else token[1:]
    return "" if token in ("0", "#", ",", ".") else token
