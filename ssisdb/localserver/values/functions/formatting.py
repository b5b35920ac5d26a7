"""FORMAT."""

from typing import Any

from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.functions import date_formats, number_formats
from ssisdb.localserver.values.functions.call import Binder, Call
from ssisdb.localserver.values.functions.cultures import culture
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.types import Kind

_RESULT = t.nvarchar(4000)


def _format(call: Call) -> Operation:
    call.expect(2, 3)
    of = call.types[0]
    for index, kinds in enumerate((t.NUMBERS - {Kind.BIT} | t.TEMPORALS, t.STRINGS)):
        if call.types[index].kind not in kinds:
            raise call.invalid(index)
    call.require(2, t.STRINGS)
    write = date_formats.write if of.kind in t.TEMPORALS else number_formats.write

    def run(value: Any, pattern: str | None, culture_name: str | None = "en-US") -> str | None:
        chosen = culture(culture_name)
        try:
            return None if value is None else write(value, of, (pattern or "")[:4000], chosen)[:4000]
        except (ValueError, ArithmeticError):
            return None

    return Operation(_RESULT, run)


BINDERS: dict[str, Binder] = {"FORMAT": _format}
