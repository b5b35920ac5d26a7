"""Stored values from Python's own types, for the code that makes rows itself."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from ssisdb.localserver.values import decimals, guid, temporal, text, variant
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Kind, SqlType, Value

_VARIANT_BASES = {
    bool: t.BIT,
    int: t.INT,
    float: t.FLOAT,
    str: t.SYSNAME,
    bytes: t.varbinary(t.MAX_BYTES),
    datetime: t.DATETIME,
    date: t.DATE,
    UUID: t.UNIQUEIDENTIFIER,
}


def from_python(value: Any, of: SqlType) -> Value:
    """A sql_variant takes the base type that suits the value."""
    if value is None:
        return None
    if of.kind is Kind.SQL_VARIANT:
        base = t.BIGINT if type(value) is int and abs(value) >= 2**31 else _VARIANT_BASES[type(value)]
        return variant.pack(base, from_python(value, base))
    if of.kind in t.EXACT_NUMBERS:
        return decimals.pack(decimals.from_ratio(Decimal(value), of.scale), of)
    if of.kind in t.FLOATS:
        return float(value)
    if of.kind in t.TEMPORALS:
        if isinstance(value, time):
            value = datetime.combine(date(1900, 1, 1), value)
        elif not isinstance(value, datetime):
            value = datetime.combine(value, time())
        offset = (value.utcoffset() or timedelta()) // timedelta(minutes=1)
        return temporal.fit(temporal.from_datetime(value), offset, of)
    if of.kind is Kind.UNIQUEIDENTIFIER:
        return guid.from_uuid(value)
    return text.from_python(value) if isinstance(value, str) else bytes(value)
