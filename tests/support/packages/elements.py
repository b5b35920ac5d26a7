"""Elements, ids and values in the designer's spelling."""

import uuid
from copy import deepcopy
from datetime import datetime
from decimal import Decimal

from lxml import etree

__all__ = ["DTS", "dts", "element", "expression", "guid", "parameter", "variable", "variable_id"]

DTS = "{www.microsoft.com/SqlServer/Dts}"
VARIANTS = {
    "DBNull": 1,
    "Int16": 2,
    "Int32": 3,
    "Single": 4,
    "Double": 5,
    "DateTime": 7,
    "String": 8,
    "Boolean": 11,
    "Object": 13,
    "Decimal": 14,
    "SByte": 16,
    "Byte": 17,
    "Char": 18,
    "UInt32": 19,
    "Int64": 20,
    "UInt64": 21,
}
_TYPES = {bool: "Boolean", int: "Int32", float: "Double", Decimal: "Decimal", datetime: "DateTime", str: "String"}


def guid(name):
    """The same id for the same name, so that parts can refer to each other by name."""
    return f"{{{uuid.uuid5(uuid.NAMESPACE_OID, name)}}}".upper()


def variable_id(name):
    return guid("variable " + qualified(name))


def parameter_id(name):
    """What the designer saves for the parameter that data flows know by its `variable_id`."""
    id = variable_id(name)
    return f"{id[:10]}{0xFFFF - int(id[10:14], 16):04X}{id[14:]}"


def qualified(name):
    return name if "::" in name else f"User::{name}"


def flatten(parts):
    for part in parts:
        if isinstance(part, list | tuple):
            yield from flatten(part)
        elif part is not None:
            yield part


def element(tag, *children, text=None, prefix=None, **attributes):
    """An element whose attributes share its namespace. Attributes that are None are left out."""
    namespace = tag[: tag.find("}") + 1]
    result = etree.Element(tag, nsmap={prefix: namespace[1:-1]} if prefix else None)
    for name, value in attributes.items():
        if value is not None:
            result.set(namespace + name, str(value))
    result.extend(deepcopy(child) for child in flatten(children))
    if text is not None:
        result.text = text
        if text != text.strip():
            result.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    return result


def dts(tag, *children, **attributes):
    return element(DTS + tag, *children, prefix="DTS", **attributes)


def type_name(value, type=None):
    return type or _TYPES.get(value.__class__, "Object")


def saved_text(value, type):
    if isinstance(value, bool):
        return "-1" if value else "0"
    if isinstance(value, datetime):
        return f"{value.month}/{value.day}/{value.year} {value.hour % 12 or 12}:{value:%M:%S %p}"
    return "" if value is None else str(ord(value) if type == "Char" else value)


def expression(property, text):
    """A property expression."""
    return dts("PropertyExpression", Name=property, text=text)


def variable(name, value=None, type=None, *, expression=None, **attributes):
    """A variable of the value's type, or of `type` ("Int16"...). With neither it is an Object."""
    type = type_name(value, type)
    namespace, _, short = qualified(name).partition("::")
    if expression is not None:
        attributes.update(EvaluateAsExpression=True, Expression=expression)
    return dts(
        "Variable",
        dts("VariableValue", DataType=VARIANTS[type], text=saved_text(value, type)),
        **{"CreationName": "", "DTSID": variable_id(name), "IncludeInDebugDump": 2345, **attributes},
        Namespace=namespace,
        ObjectName=short,
    )


def parameter(name, value=None, type=None, *, required=False, sensitive=False, description=None):
    """A parameter of a package, or of a project when given to `ispac` or `project_folder`."""
    type = type_name("" if value is None else value, type)
    saved = dts("Property", DataType=VARIANTS[type], Name="ParameterValue", text=saved_text(value, type))
    return dts(
        "PackageParameter",
        None if value is None and sensitive else saved,
        CreationName="",
        DataType=VARIANTS[type],
        Description=description,
        DTSID=parameter_id(f"$Package::{name}"),
        ObjectName=name,
        Required=required or None,
        Sensitive=sensitive or None,
    )
