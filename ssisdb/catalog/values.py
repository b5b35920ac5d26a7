"""Parameter values between Python and the catalog."""

from datetime import datetime
from decimal import Decimal

from ssisdb.catalog.connection import typed
from ssisdb.datatypes.code_pages import utf16_length
from ssisdb.datatypes.types import VariableType
from ssisdb.errors import SsisError

LONGEST_TEXT = 4000  # What a sql_variant holds.


def read_value(name: str, value: object, kind: VariableType) -> object:
    """Give a stored value its parameter's type. It is stored as the caller passed it, and a secret as text."""
    if value is None or (kind is VariableType.STRING and isinstance(value, str)):
        return value
    from ssisdb.datatypes.variables import convert_value

    if isinstance(value, bool):
        value = int(value)  # A bit is 1, where SSIS's own True would become -1.
    try:
        return convert_value(_from_text(value, kind) if isinstance(value, str) else value, kind)
    except (SsisError, ValueError, ArithmeticError):
        raise SsisError(f"The value of the parameter {name} does not fit its type, {kind.value}.") from None


def _from_text(text: str, kind: VariableType) -> object:
    if kind is VariableType.DATETIME:
        return datetime.fromisoformat(text)
    if kind in (VariableType.SINGLE, VariableType.DOUBLE):
        return float(text)
    return Decimal(text) if kind is VariableType.DECIMAL else int(text)


def value_text(value: object) -> str:
    """Spell a value as internal.value_from_text reads it."""
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat()
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def as_variant(value: object) -> object:
    """Prepare a value for a parameter of type sql_variant."""
    if not isinstance(value, str):
        return value
    if utf16_length(value) > LONGEST_TEXT:
        raise SsisError(f"A value in the catalog holds at most {LONGEST_TEXT} characters, not {utf16_length(value)}.")
    return typed(value, f"nvarchar({LONGEST_TEXT})")


def data_type_of(value: object) -> VariableType:
    if isinstance(value, bool):
        return VariableType.BOOLEAN
    if isinstance(value, int):
        return VariableType.INT32 if -(2**31) <= value < 2**31 else VariableType.INT64
    kinds = {
        float: VariableType.DOUBLE,
        Decimal: VariableType.DECIMAL,
        datetime: VariableType.DATETIME,
        str: VariableType.STRING,
    }
    for python_type, kind in kinds.items():
        if isinstance(value, python_type):
            return kind
    raise SsisError(f"The catalog cannot hold a value of type {type(value).__name__}.")
