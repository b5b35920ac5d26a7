"""Reads variables and parameters, with their saved values."""

import re
import struct
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal

from ssisdb.datatypes.types import VariableType
from ssisdb.dtsx.model import Parameter, Variable
from ssisdb.dtsx.saved import DTS, SSIS, Saved, is_sealed
from ssisdb.dtsx.xml import Element, Malformed, text_of

VARIANT_TYPES = {
    0: VariableType.OBJECT,
    1: VariableType.DBNULL,
    2: VariableType.INT16,
    3: VariableType.INT32,
    4: VariableType.SINGLE,
    5: VariableType.DOUBLE,
    6: VariableType.DECIMAL,
    7: VariableType.DATETIME,
    8: VariableType.STRING,
    11: VariableType.BOOLEAN,
    13: VariableType.OBJECT,
    14: VariableType.DECIMAL,
    16: VariableType.SBYTE,
    17: VariableType.BYTE,
    18: VariableType.CHAR,
    19: VariableType.UINT32,
    20: VariableType.INT64,
    21: VariableType.UINT64,
}

TYPE_CODES = {
    3: VariableType.BOOLEAN,
    5: VariableType.SBYTE,
    6: VariableType.BYTE,
    7: VariableType.INT16,
    9: VariableType.INT32,
    10: VariableType.UINT32,
    11: VariableType.INT64,
    12: VariableType.UINT64,
    13: VariableType.SINGLE,
    14: VariableType.DOUBLE,
    15: VariableType.DECIMAL,
    16: VariableType.DATETIME,
    18: VariableType.STRING,
}

_DAY_ZERO = datetime(1899, 12, 30)
_SAVED_DATE = re.compile(r"(?:(\d+)/(\d+)/(\d+))?\s*(?:(\d+):(\d+)(?::(\d+))?\s*([AP]M)?)?")


def read_variable(element: Element) -> Variable:
    saved = Saved(element)
    name = saved.required("ObjectName")
    holder = element.find(DTS + "VariableValue")
    if holder is None:
        raise Malformed(element, f"the variable {name} has no VariableValue.")
    kind = variant_type(holder, Saved(holder).integer("DataType"))
    return Variable(
        name=name,
        type=kind,
        value=read_value(holder, text_of(holder), kind, name),
        namespace=saved.text("Namespace", "User"),
        id=saved.id,
        description=saved.text("Description"),
        expression=(saved.text("Expression") or None) if saved.flag("EvaluateAsExpression") else None,
        read_only=saved.flag("ReadOnly"),
        raise_changed_event=saved.flag("RaiseChangedEvent"),
    )


def read_package_parameter(element: Element) -> Parameter:
    saved = Saved(element)
    kind = variant_type(element, saved.integer("DataType", 3))
    return _parameter(saved, saved.required("ObjectName"), kind, element.find(DTS + "Property"), saved.id)


def read_project_parameter(element: Element) -> Parameter:
    """Read a parameter of Project.params or of a manifest."""
    saved = Saved(element)
    holders = {child.get(SSIS + "Name", ""): child for child in element.iter(SSIS + "Property")}
    saved.values.update((name, text_of(child)) for name, child in holders.items())
    name, code = saved.required("Name"), saved.integer("DataType")
    if code not in TYPE_CODES:
        raise Malformed(element, f"the parameter {name} cannot have the DataType {code}.")
    return _parameter(saved, name, TYPE_CODES[code], holders.get("Value"), saved.text("ID").upper())


def _parameter(saved: Saved, name: str, kind: VariableType, holder: Element | None, id: str) -> Parameter:
    sensitive, sealed, value = saved.flag("Sensitive"), False, None
    if holder is not None:
        holder = next(holder.iterchildren(DTS + "Property"), holder)
        text = text_of(holder)
        sealed = sensitive and is_sealed(holder)
        if not sealed and (text or not sensitive):
            value = read_value(holder, text, kind, name)
    return Parameter(
        name=name,
        type=kind,
        value=value,
        id=id,
        description=saved.text("Description"),
        required=saved.flag("Required"),
        sensitive=sensitive,
        sealed=sealed,
    )


def variant_type(element: Element, number: int) -> VariableType:
    if number not in VARIANT_TYPES:
        raise Malformed(element, f"{number} is not the number of a variable's type.")
    return VARIANT_TYPES[number]


def read_value(element: Element, text: str, kind: VariableType, name: str) -> object:
    if kind is VariableType.STRING:
        return text
    if kind in (VariableType.OBJECT, VariableType.DBNULL):
        return None
    try:
        return _READERS.get(kind, int)(text.strip() or "0")
    except (ValueError, ArithmeticError):
        raise Malformed(element, f"the value of {name} is not of its type, {kind.value}.") from None


def _boolean(text: str) -> bool:
    return text.lower() == "true" if text.lower() in ("true", "false") else int(text) != 0


def read_date(text: str) -> datetime:
    if match := _SAVED_DATE.fullmatch(text):
        month, day, year, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
        if match[7]:
            hour = hour % 12 + (12 if match[7] == "PM" else 0)
        date = datetime(year, month, day) if match[1] else _DAY_ZERO
        return date.replace(hour=hour, minute=minute, second=second)
    if "-" in text[1:]:
        return datetime.fromisoformat(text).replace(tzinfo=None)  # The designer shows the clock time as typed.
    return _DAY_ZERO + timedelta(days=float(text))


_READERS: dict[VariableType, Callable[[str], object]] = {
    VariableType.BOOLEAN: _boolean,
    VariableType.SINGLE: lambda text: struct.unpack("f", struct.pack("f", float(text)))[0],
    VariableType.DOUBLE: float,
    VariableType.DECIMAL: Decimal,
    VariableType.DATETIME: read_date,
}
