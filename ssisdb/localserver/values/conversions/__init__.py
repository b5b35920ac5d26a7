"""Conversions between types: which are allowed, and the function that does each."""

from functools import lru_cache
from typing import Any

from ssisdb.localserver.errors import CompileError, NotSupported, SqlError
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values import variant
from ssisdb.localserver.values.conversions import to_binary, to_number, to_temporal, to_text
from ssisdb.localserver.values.conversions.rules import Allowed, allowed, check, described
from ssisdb.localserver.values.operation import Converter
from ssisdb.localserver.values.types import Kind, SqlType, Value

__all__ = ["assigner", "convert", "converter"]


@lru_cache(maxsize=4096)
def converter(
    source: SqlType, target: SqlType, *, explicit: bool = False, style: int | None = None, tolerant: bool = False
) -> Converter | None:
    """The function that converts a value or NULL, or None if the stored value needs no change.

    Text and binary that are too long are cut, as CAST and assignments to variables cut them.
    With `tolerant` a value that does not convert gives NULL.
    """
    if source.kind is Kind.NULL or target.kind is Kind.NULL:
        return None
    check(source, target, explicit or tolerant)
    function = _function(source, target, style)
    if function is None:
        return None
    if not tolerant:
        return lambda value: None if value is None else function(value)

    def attempt(value: Value) -> Any:
        try:
            return None if value is None else function(value)
        except NotSupported:
            raise
        except SqlError:
            return None

    return attempt


def convert(value: Value, source: SqlType, target: SqlType, explicit: bool = False) -> Any:
    function = converter(source, target, explicit=explicit)
    return function(value) if function else value


def assigner(source: SqlType, target: SqlType, table: str = "", column: str = "") -> Converter | None:
    """As `converter`, for storing in a column: to lose more than trailing spaces or zero bytes is an error."""
    function = converter(source, target)
    is_text = target.kind in t.STRINGS and source.kind in t.TEXTS
    is_binary = target.kind in t.BINARIES and (source.kind in t.BINARIES or source.kind is Kind.IMAGE)
    if function is None or not (is_text or is_binary) or target.length == t.MAX or 0 < source.length <= target.length:
        return function
    length, padding = target.length, " " if is_text else b"\0"

    def assign(value: Any) -> Any:
        if value is not None and len(value) > length and value[length:].strip(padding):
            if not column:
                raise SqlError(8152, "String or binary data would be truncated.", state=30)
            kept = value[: min(length, 100)] if is_text else ""
            where = f"in table '{table}', column '{column}'"
            raise SqlError(2628, f"String or binary data would be truncated {where}. Truncated value: '{kept}'.")
        return function(value)

    return assign


def _function(source: SqlType, target: SqlType, style: int | None) -> Converter | None:
    if source == target:
        return None
    if source.kind in t.CLR_TYPES or target.kind in t.CLR_TYPES:
        if source.kind in t.STRINGS or target.kind in t.STRINGS:
            return lambda value: _refuse(source, target)
        return None if target.kind in t.CLR_TYPES else to_binary.function(t.VARBINARY_MAX, target, style)
    if source.kind is Kind.SQL_VARIANT:
        return _from_variant(target, style)
    if target.kind is Kind.SQL_VARIANT:
        return lambda value: variant.pack(source, value)
    if target.kind in t.NUMBERS:
        return to_number.function(source, target)
    if target.kind in t.TEMPORALS:
        return to_temporal.function(source, target, style)
    if target.kind in t.TEXTS or target.kind is Kind.XML:
        return to_text.function(source, target, style)
    return to_binary.function(source, target, style)


def _refuse(source: SqlType, target: SqlType) -> None:
    raise NotSupported(f"The conversion of {source.name} to {target.name}")


def _from_variant(target: SqlType, style: int | None) -> Converter:
    def from_variant(value: str) -> Any:
        base, inner = variant.unpack(value)
        if allowed(base, target) is Allowed.NEVER:
            message = f"Explicit conversion from data type {described(base)} to {described(target)} is not allowed."
            raise CompileError(529, message, state=3)
        # Out of a variant, every date and time type is written in style 0 unless told otherwise.
        own_style = 0 if style is None and base.kind in t.TEMPORALS else style
        function = converter(base, target, explicit=True, style=own_style)
        return function(inner) if function else inner

    return from_variant
