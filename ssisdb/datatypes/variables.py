"""The values of variables and parameters, as plain Python objects."""

from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from ssisdb.datatypes.casts import caster
from ssisdb.datatypes.families import INTEGERS, NUMBERS, integer_range
from ssisdb.datatypes.formatting import formatter, trimmed_text
from ssisdb.datatypes.locales import US_ENGLISH, locale_of
from ssisdb.datatypes.moments import DAY_ZERO, seventh_digit
from ssisdb.datatypes.numbers import shortest_decimal
from ssisdb.datatypes.parsing import parse_number, year_first
from ssisdb.datatypes.problems import ConversionError
from ssisdb.datatypes.types import DataType, Kind, VariableType
from ssisdb.errors import SsisError

CANNOT_CONVERT = 0xC001F009


class DBNull(Enum):
    """A database NULL in an Object variable."""

    VALUE = "DBNull"


DB_NULL = DBNull.VALUE

_DATA_TYPES = {
    VariableType.BOOLEAN: DataType(Kind.BOOL),
    VariableType.SBYTE: DataType(Kind.I1),
    VariableType.BYTE: DataType(Kind.UI1),
    VariableType.INT16: DataType(Kind.I2),
    VariableType.INT32: DataType(Kind.I4),
    VariableType.INT64: DataType(Kind.I8),
    VariableType.UINT32: DataType(Kind.UI4),
    VariableType.UINT64: DataType(Kind.UI8),
    VariableType.SINGLE: DataType(Kind.R4),
    VariableType.DOUBLE: DataType(Kind.R8),
    VariableType.DECIMAL: DataType(Kind.DECIMAL),
    VariableType.DATETIME: DataType(Kind.DATE),
    VariableType.STRING: DataType(Kind.WSTR),
    VariableType.CHAR: DataType(Kind.UI2),
    VariableType.DBNULL: DataType(Kind.NULL),
}
_VARIABLE_TYPES = {data_type.kind: variable_type for variable_type, data_type in _DATA_TYPES.items()}
_KINDS: tuple[tuple[Any, Kind], ...] = (
    (str, Kind.WSTR),
    (bool, Kind.BOOL),
    (float, Kind.R8),
    (datetime, Kind.DATE),
    (date, Kind.DBDATE),
    (bytes, Kind.BYTES),
    (UUID, Kind.GUID),
    (DBNull, Kind.NULL),
)
_TEXTUAL = (VariableType.OBJECT, VariableType.CHAR)  # These can hold a comma.
_MAX_DECIMAL_SCALE = 28


def data_type_of(variable_type: VariableType) -> DataType | None:
    """Return the type that a variable has inside an expression; an Object has none."""
    return _DATA_TYPES.get(variable_type)


def value_type(value: object) -> DataType | None:
    """Return the DT_ type that holds a Python value, if one does."""
    for python_type, kind in _KINDS:
        if isinstance(value, python_type):
            return DataType(kind)
    if isinstance(value, int):
        return DataType(Kind.I4 if -(2**31) <= value < 2**31 else Kind.I8 if value < 2**63 else Kind.UI8)
    if isinstance(value, Decimal):
        return DataType(Kind.DECIMAL, scale=decimal_scale(value))
    if isinstance(value, time):
        return DataType(Kind.DBTIME2, scale=7 if value.microsecond or seventh_digit(value) else 0)
    return None


def decimal_scale(value: Decimal) -> int:
    """Return the scale that a Decimal variable gives the value: all its digits, as far as 96 bits hold them."""
    exponent = value.as_tuple().exponent
    if not isinstance(exponent, int):
        return 0
    return max(0, min(-exponent, _MAX_DECIMAL_SCALE, _MAX_DECIMAL_SCALE - 1 - value.adjusted()))


def type_of(value: object) -> VariableType:
    """Return the type that a value has by itself. An int is Int32 if it fits."""
    data_type = value_type(value)
    return _VARIABLE_TYPES.get(data_type.kind, VariableType.OBJECT) if data_type else VariableType.OBJECT


def default_value(variable_type: VariableType) -> Any:
    if variable_type is VariableType.OBJECT:
        return None
    fixed = {VariableType.STRING: "", VariableType.DATETIME: DAY_ZERO, VariableType.DBNULL: DB_NULL}
    return fixed[variable_type] if variable_type in fixed else convert_value(0, variable_type)


def convert_value(value: Any, target: VariableType, locale_id: int = US_ENGLISH) -> Any:
    """Convert a value for a variable, or raise SsisError. The message leaves the value out, as it may be a secret."""
    if target is VariableType.OBJECT:
        return value
    if value is None or value is DB_NULL:
        if target is VariableType.DBNULL:
            return DB_NULL
        raise SsisError(f"A variable of type {target.value} cannot hold NULL.", CANNOT_CONVERT)
    source = value_type(value)
    try:
        if source is not None and target is not VariableType.DBNULL:
            return _convert(value, source, target, locale_id)
        reason = "no such conversion exists"
    except (ConversionError, SsisError) as error:
        reason = str(error).rstrip(".")
    raise SsisError(
        f"The {type_of(value).value} value cannot be converted to {target.value}: {reason}.", CANNOT_CONVERT
    )


def _convert(value: Any, source: DataType, target: VariableType, locale_id: int) -> Any:
    if target is VariableType.STRING:
        return value_text(value, locale_id)
    if target is VariableType.DATETIME:
        if isinstance(value, datetime):  # A variable keeps the fraction that a cast to DT_DATE would drop.
            return datetime.combine(value.date(), value.time())
        if isinstance(value, str):
            return _parse_datetime(value, locale_id)
    if target is VariableType.DECIMAL:
        if isinstance(value, str):
            value = parse_number(value, locale_of(locale_id))
        elif isinstance(value, float):
            value = Decimal(trimmed_text(shortest_decimal(value, Kind.R8)))
        if isinstance(value, Decimal):
            return caster(DataType(Kind.NUMERIC), DataType(Kind.DECIMAL, scale=decimal_scale(value)))(value)
    if target is VariableType.CHAR and isinstance(value, str) and len(value) == 1 and not value.isdigit():
        return ord(value)
    return caster(source, _DATA_TYPES[target], locale_id)(value)


def _parse_datetime(text: str, locale_id: int) -> Any:
    if text[4:5] == "-":
        try:
            return datetime.fromisoformat(text).replace(tzinfo=None)  # An offset is that of the author's machine.
        except ValueError:
            pass
    return caster(DataType(Kind.WSTR), DataType(Kind.DATE), locale_id)(text)


def parse_value(text: str, target: VariableType) -> Any:
    """Read a value from a command line or a configuration. Those have no locale, so it must mean the same in all."""
    if target is VariableType.DBNULL:
        return DB_NULL
    if target is VariableType.DATETIME:
        try:
            text = year_first(text)
        except ConversionError as error:
            raise SsisError(f"{error}.", CANNOT_CONVERT) from None
    elif "," in text and target not in _TEXTUAL and _DATA_TYPES[target].kind in NUMBERS:
        raise SsisError('a comma could mark decimals or thousands. Write decimals with ".".', CANNOT_CONVERT)
    return convert_value(text, target)


def value_text(value: object, locale_id: int = US_ENGLISH) -> str:
    """Write a value as a property, a log or a String variable gets it."""
    if isinstance(value, str):
        return value
    if value is None or value is DB_NULL:
        return ""
    if isinstance(value, float | Decimal):
        text = repr(value).upper().removesuffix(".0") if isinstance(value, float) else f"{value:f}"
        return text.replace(".", locale_of(locale_id).point)
    data_type = value_type(value)
    return formatter(data_type, locale_id)(value) if data_type else "System.Object"


def fits(value: object, variable_type: VariableType) -> bool:
    """Say whether a variable of the type can hold the value as it is."""
    target, source = _DATA_TYPES.get(variable_type), value_type(value)
    if target is None or source is None:
        return target is None
    if target.kind in INTEGERS and source.kind in INTEGERS and isinstance(value, int):
        least, greatest = integer_range(target.kind)
        return least <= value <= greatest
    return source.kind is target.kind or (source.kind is Kind.R8 and target.kind is Kind.R4)
