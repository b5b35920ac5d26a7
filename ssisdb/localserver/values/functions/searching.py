"""Functions that look for text within text, under its collation."""

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.values import collation, like
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.functions.call import Binder, Call, count_type, longest, unbounded
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.types import check_size

_SOUNDS = {
    letter: str(code)
    for code, letters in enumerate(("BFPV", "CGJKQSXZ", "DT", "L", "MN", "R"), 1)
    for letter in letters
}


def _charindex(call: Call) -> Operation:
    call.expect(2, 3)
    result = count_type(call.types[1])
    if all(of.kind in t.BINARIES for of in call.types[:2]):
        return call.strict(
            result, lambda part, whole, start=1: whole.find(part, max(start - 1, 0)) + 1, None, None, t.BIGINT
        )
    target = unbounded(call.text(1, 0, long=True))
    fold = collation.character_folder(t.sensitivity(target.collation))

    def run(part: str, whole: str, start: int = 1) -> int:
        return fold(whole).find(fold(part), max(start - 1, 0)) + 1 if part else 0

    return call.strict(result, run, target, target, t.BIGINT)


def _patindex(call: Call) -> Operation:
    call.expect(2)
    call.require(1, t.TEXTS)
    target = unbounded(call.text(1, 0, long=True))
    return call.strict(count_type(call.types[1]), lambda pattern, value: like.position(pattern, value, target), target)


def _replace(call: Call) -> Operation:
    call.expect(3)
    result = longest(call.text(0, 1, 2))
    fold = collation.character_folder(t.sensitivity(result.collation))

    def run(value: str, old: str, new: str) -> str:
        if not old:
            return value
        kept, position = [], 0
        for part in fold(value).split(fold(old)):
            kept.append(value[position : position + len(part)])
            position += len(part) + len(old)
        length = len(value) + (len(kept) - 1) * (len(new) - len(old))
        if result.length != t.MAX and length > result.length:
            raise SqlError(8152, "String or binary data would be truncated.", state=10)
        check_size(length, result)
        return new.join(kept)

    return call.strict(result, run, *[unbounded(result)] * 3)


def _translate(call: Call) -> Operation:
    call.expect(3)
    result = longest(call.text(0, 1, 2))
    fold = collation.character_folder(t.sensitivity(result.collation))

    def run(value: str, old: str, new: str) -> str:
        if len(old) != len(new):
            what = "The second and third arguments of the TRANSLATE built-in function"
            raise SqlError(9828, f"{what} must contain an equal number of characters.")
        table = dict(zip(reversed(fold(old)), reversed(new), strict=True))
        return "".join(map(table.get, fold(value), value))

    return call.strict(result, run, *[unbounded(result)] * 3)


def _soundex(value: str) -> str:
    value = value.upper()
    if not value[:1].isalpha():
        return "0000"
    code, previous = value[0], _SOUNDS.get(value[0])
    for letter in value[1:]:
        if not letter.isalpha() or len(code) == 4:
            break
        sound = _SOUNDS.get(letter)
        if sound and sound != previous:
            code += sound
        if letter not in "HW":
            previous = sound
    return code.ljust(4, "0")


def _bind_soundex(call: Call) -> Operation:
    call.expect(1)
    return call.strict(t.varchar(5), _soundex, t.VARCHAR_MAX)


BINDERS: dict[str, Binder] = {
    "CHARINDEX": _charindex,
    "PATINDEX": _patindex,
    "REPLACE": _replace,
    "SOUNDEX": _bind_soundex,
    "TRANSLATE": _translate,
}
