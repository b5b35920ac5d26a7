"""sql_variant values, stored as `kind|length|precision|scale|collation|value`."""

from collections.abc import Callable
from functools import lru_cache

from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Kind, SqlType, Value


def pack(base: SqlType, value: Value) -> str | None:
    if value is None:
        return None
    collation = "" if base.collation == t.DEFAULT_COLLATION else base.collation
    payload = value.hex() if isinstance(value, bytes) else value
    return f"{base.name}|{base.length}|{base.precision}|{base.scale}|{collation}|{payload}"


@lru_cache(maxsize=1024)
def _base(name: str, length: str, precision: str, scale: str, collation: str) -> tuple[SqlType, Callable[[str], Value]]:
    base = SqlType(Kind(name), int(length), int(precision), int(scale), collation or t.DEFAULT_COLLATION)
    if base.kind in t.STRINGS or base.kind is Kind.DATETIMEOFFSET:
        return base, str
    if base.kind in t.BINARIES or base.kind is Kind.UNIQUEIDENTIFIER or base.is_wide:
        return base, bytes.fromhex
    return base, float if base.kind in t.FLOATS else int


def unpack(value: str) -> tuple[SqlType, Value]:
    *facets, payload = value.split("|", 5)
    base, read = _base(*facets)
    return base, read(payload)
