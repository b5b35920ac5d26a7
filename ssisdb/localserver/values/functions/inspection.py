"""Functions that ask what a value is."""

from typing import Any

from ssisdb.localserver.values import metadata, variant
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.conversions.to_binary import to_bytes
from ssisdb.localserver.values.functions.call import Binder, Call, count_type
from ssisdb.localserver.values.operation import Operation
from ssisdb.localserver.values.types import Kind, SqlType


def _size(value: Any, of: SqlType) -> int:
    if of.kind is Kind.SQL_VARIANT:
        base, inner = variant.unpack(value)
        return _size(inner, base)
    if of.kind in t.DECIMALS:
        return len(to_bytes(value, of)) - 3
    if of.length:
        return len(value) * (2 if of.kind in t.UNICODE or of.kind is Kind.XML else 1)
    return metadata.max_length(of)


def _datalength(call: Call) -> Operation:
    call.expect(1)
    return call.strict(count_type(*call.types), lambda value: _size(value, call.types[0]))


def _isnumeric(call: Call) -> Operation:
    call.expect(1)
    of = call.types[0]
    call.require(0, t.NUMBERS | t.STRINGS | t.BINARIES | t.OLD_DATETIMES | {Kind.UNIQUEIDENTIFIER})
    if of.kind not in t.STRINGS:
        return Operation(t.INT, lambda value: int(value is not None and of.kind in t.NUMBERS))
    attempts = [converter(of, target, tolerant=True) or str for target in (t.FLOAT, t.MONEY)]
    return Operation(
        t.INT, lambda value: int(bool(value and value.strip(" ")) and any(each(value) is not None for each in attempts))
    )


def _isdate(call: Call) -> Operation:
    call.expect(1)
    call.require(0, t.NUMBERS | t.STRINGS | t.BINARIES | t.OLD_DATETIMES | {Kind.UNIQUEIDENTIFIER})
    as_text = converter(call.types[0], t.NVARCHAR_MAX) or str
    attempt = converter(t.NVARCHAR_MAX, t.DATETIME, tolerant=True) or str

    def run(value: Any) -> int:
        written = "" if value is None else as_text(value).strip(" ")
        return int(bool(written) and attempt(written) is not None)

    return Operation(t.INT, run)


def _variant_property(value: str, name: str) -> str | None:
    base, inner = variant.unpack(value)
    name, is_text = name.lower(), base.kind in t.STRINGS
    if name in ("basetype", "collation"):
        return variant.pack(t.SYSNAME, base.name if name == "basetype" else base.collation if is_text else None)
    facets = 6 if is_text else 2 if base.length or base.precision else int(base.kind in t.SCALED_TEMPORALS)
    numbers = {
        "precision": metadata.precision(base),
        "scale": metadata.scale(base),
        "totalbytes": 2 + facets + _size(inner, base),
        "maxlength": metadata.max_length(base) if base.length else _size(inner, base),
    }
    return variant.pack(t.INT, numbers.get(name))


def _sql_variant_property(call: Call) -> Operation:
    call.expect(2)
    return call.strict(t.SQL_VARIANT, _variant_property, t.SQL_VARIANT, t.NVARCHAR_MAX)


BINDERS: dict[str, Binder] = {
    "DATALENGTH": _datalength,
    "ISDATE": _isdate,
    "ISNUMERIC": _isnumeric,
    "SQL_VARIANT_PROPERTY": _sql_variant_property,
}
