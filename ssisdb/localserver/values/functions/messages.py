"""The printf-like templates of RAISERROR and FORMATMESSAGE."""

import re
from collections.abc import Sequence

from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.functions.call import Binder, Call
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.types import Kind, SqlType, Value

MAX_MESSAGE_LENGTH = 2047

_SPECIFICATION = re.compile(r"%([-+0# ]*+)(\*|\d{0,9})(?:\.(\*|\d{0,9}))?(I64|[hl]?)(.?)", re.DOTALL)
_SUBSTITUTABLE = t.INTEGERS | t.STRINGS | t.BINARIES | {Kind.NULL}


def substitute(template: str, arguments: Sequence[tuple[SqlType, Value]]) -> str:
    pending = iter(enumerate(arguments, 1))

    def take(is_text: bool) -> Value:
        position, (of, value) = next(pending, (0, (t.NULL, None)))
        if value is not None and is_text != (of.kind in t.STRINGS):
            what = f"The data type of substitution parameter {position}"
            raise SqlError(2786, f"{what} does not match the expected type of the format specification.")
        return int.from_bytes(value[:8], signed=True) if isinstance(value, bytes) else value

    def size(written: str) -> int:
        number = int((take(False) if written == "*" else written) or 0)
        return min(max(number, -MAX_MESSAGE_LENGTH - 1), MAX_MESSAGE_LENGTH + 1)

    def replace(match: re.Match[str]) -> str:
        flags, width, precision, modifier, letter = match.groups()
        if match[0] == "%%":
            return "%"
        if not letter or letter not in "diosuxX":
            raise SqlError(2787, f"Invalid format specification: '{template[match.start() :][:100]}'.")
        columns = size(width)
        digits = "" if precision is None else f".{abs(size(precision))}"
        value = take(letter == "s")
        if value is None:
            return "(null)"
        if isinstance(value, int) and letter in "ouxX":
            value %= 2 ** {"I64": 64, "h": 16}.get(modifier, 32)
        return (f"%{flags}{columns or ''}{digits}{letter}" % value).replace("0o", "0", letter == "o")

    result = _SPECIFICATION.sub(replace, template)
    return result if len(result) <= MAX_MESSAGE_LENGTH else result[: MAX_MESSAGE_LENGTH - 3] + "..."


def check_arguments(types: Sequence[SqlType], first_position: int) -> None:
    for position, of in enumerate(types, first_position):
        if of.kind not in _SUBSTITUTABLE:
            what = f"{of.name} data type (parameter {position})"
            raise CompileError(2748, f"Cannot specify {what} as a substitution parameter.")


def _formatmessage(call: Call) -> Operation:
    call.expect(1, 21)
    call.require(0, t.STRINGS)
    check_arguments(call.types[1:], 1)

    def run(template: str | None, *values: Value) -> str | None:
        return None if template is None else substitute(template, list(zip(call.types[1:], values, strict=True)))

    return Operation(t.nvarchar(MAX_MESSAGE_LENGTH + 1), run)


BINDERS: dict[str, Binder] = {"FORMATMESSAGE": _formatmessage}
