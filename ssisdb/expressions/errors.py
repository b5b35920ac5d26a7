"""What can be wrong with an expression, and the codes that SSIS gives it."""

from ssisdb.errors import SsisError

SYNTAX = 0xC00470A4
LITERAL_TOO_LARGE = 0xC004707C
UNKNOWN_COLUMN = 0xC00470A4
UNKNOWN_VARIABLE = 0xC00470A6
UNUSABLE_VARIABLE = 0xC00470D0
UNKNOWN_FUNCTION = 0xC004708A
ARGUMENT_COUNT = 0xC00470F9
ARGUMENT_TYPE = 0xC0047089
OPERAND_TYPES = 0xC0047080
DIVISION_BY_ZERO = 0xC004707B
OVERFLOW = 0xC004707E
CAST_OVERFLOW = 0xC00470C0
CAST_FAILED = 0xC00470C4
TRUNCATION = 0xC001700E

_CONTEXT_CHARACTERS = 50
_SHOWN_CHARACTERS = 100


class Failure(Exception):
    """An error whose place in the expression is known (`at`) or is added on the way out."""

    def __init__(self, reason: str, code: int, at: int = -1) -> None:
        self.reason = reason
        self.code = code
        self.at = at


class ExpressionError(SsisError):
    """An expression does not parse, has wrong types or cannot be evaluated. The message points at the place."""

    def __init__(self, text: str, failure: Failure, reason: str | None = None) -> None:
        self.reason = reason or failure.reason
        self.position = at = max(failure.at, 0)
        line_start = text.rfind("\n", 0, at) + 1
        start = max(line_start, at - _CONTEXT_CHARACTERS)
        before = ("..." if start > line_start else "") + text[start:at]
        after = text[at:].partition("\n")[0].rstrip("\r")
        after = after if len(after) <= _CONTEXT_CHARACTERS else after[:_CONTEXT_CHARACTERS] + "..."
        line = text.count("\n", 0, at) + 1
        place = (f"line {line}, " if "\n" in text else "") + f"character {at - line_start + 1}"
        excerpt = (before + after).replace("\t", " ")
        super().__init__(
            f"{self.reason} At {place} of the expression:\n  {excerpt}\n  {' ' * len(before)}^", failure.code
        )


def shown(value: object) -> str:
    """Quote a value in a message."""
    text = str(value)
    text = text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."
    return f'"{text}"' if isinstance(value, str) else text
