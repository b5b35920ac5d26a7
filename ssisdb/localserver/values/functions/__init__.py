"""The built-in scalar functions that need nothing but their arguments, the clock or chance."""

from collections.abc import Sequence

from ssisdb.localserver.errors import NotSupported
from ssisdb.localserver.values.functions import (
    bits,
    clock,
    dates,
    formatting,
    hashes,
    inspection,
    json,
    messages,
    numbers,
    searching,
    strings,
)
from ssisdb.localserver.values.functions.call import Binder, Call
from ssisdb.localserver.values.operation import Operand, Operation

BINDERS: dict[str, Binder] = {
    name: binder
    for module in (bits, clock, dates, formatting, hashes, inspection, json, messages, numbers, searching, strings)
    for name, binder in module.BINDERS.items()
}

_UNSUPPORTED = frozenset(
    {"DIFFERENCE", "JSON_ARRAY", "JSON_OBJECT", "PWDCOMPARE", "PWDENCRYPT", "TEXTPTR", "TEXTVALID"}
)


def bind(name: str, operands: Sequence[Operand]) -> Operation | None:
    """The function of that upper-case name for these operands, or None if there is none here."""
    if name in _UNSUPPORTED:
        raise NotSupported(f"The function {name}")
    binder = BINDERS.get(name)
    return binder(Call(name, operands)) if binder else None
