"""Which conversions SQL Server allows, and the errors that conversions share."""

from enum import Enum

from ssisdb.localserver.errors import CompileError, Ends, SqlError
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Kind, SqlType


class Allowed(Enum):
    IMPLICITLY = 1
    EXPLICITLY = 2
    NEVER = 3


_NONE: frozenset[Kind] = frozenset()
_NEW_TEMPORALS = t.TEMPORALS - t.OLD_DATETIMES
_LONG_TEXTS = frozenset({Kind.TEXT, Kind.NTEXT, Kind.XML})
_RAW = t.BINARIES | {Kind.TIMESTAMP}
_FROM_STRING = t.STRINGS | t.CLR_TYPES | t.TEMPORALS | t.NUMBERS | _LONG_TEXTS | {Kind.UNIQUEIDENTIFIER}
_FROM_BINARY = _RAW | t.STRINGS | t.OLD_DATETIMES | t.EXACT_NUMBERS | {Kind.IMAGE}

# The sources, their implicit targets, and the targets that need CAST. sql_variant has rules of its own.
_TABLE = (
    (t.BINARIES, _FROM_BINARY | t.CLR_TYPES | {Kind.UNIQUEIDENTIFIER, Kind.XML}, _NEW_TEMPORALS),
    ({Kind.TIMESTAMP}, _FROM_BINARY - t.UNICODE, _NONE),
    ({Kind.CHAR, Kind.VARCHAR}, _FROM_STRING | {Kind.IMAGE}, _RAW),
    ({Kind.NCHAR, Kind.NVARCHAR}, _FROM_STRING, _RAW),
    (t.OLD_DATETIMES, t.STRINGS | t.TEMPORALS, _RAW | t.NUMBERS),
    ({Kind.DATE}, t.STRINGS | t.TEMPORALS - {Kind.TIME}, t.BINARIES),
    ({Kind.TIME}, t.STRINGS | t.TEMPORALS - {Kind.DATE}, t.BINARIES),
    ({Kind.DATETIME2, Kind.DATETIMEOFFSET}, t.STRINGS | t.TEMPORALS, t.BINARIES),
    (t.EXACT_NUMBERS, _RAW | t.STRINGS | t.OLD_DATETIMES | t.NUMBERS, _NONE),
    (t.FLOATS, t.BINARIES | t.STRINGS | t.OLD_DATETIMES | t.NUMBERS, _NONE),
    ({Kind.UNIQUEIDENTIFIER}, t.BINARIES | t.STRINGS, _NONE),
    ({Kind.IMAGE}, _RAW, _NONE),
    ({Kind.TEXT, Kind.NTEXT}, t.STRINGS | _LONG_TEXTS, _NONE),
    (t.CLR_TYPES | {Kind.XML}, _NONE, t.BINARIES | t.STRINGS),
)
_TARGETS = {source: (implicit, explicit) for sources, implicit, explicit in _TABLE for source in sources}


def allowed(source: SqlType, target: SqlType) -> Allowed:
    if source.kind is target.kind or source.kind is Kind.NULL:
        return Allowed.IMPLICITLY
    if target.kind is Kind.SQL_VARIANT:
        is_held = source.length != t.MAX and source.kind not in (Kind.TIMESTAMP, Kind.HIERARCHYID)
        return Allowed.IMPLICITLY if is_held else Allowed.NEVER
    if source.kind is Kind.SQL_VARIANT:
        is_held = target.is_comparable and target.kind not in (Kind.TIMESTAMP, Kind.HIERARCHYID)
        return Allowed.EXPLICITLY if is_held else Allowed.NEVER
    implicit, explicit = _TARGETS[source.kind]
    if target.kind in implicit:
        return Allowed.IMPLICITLY
    return Allowed.EXPLICITLY if target.kind in explicit else Allowed.NEVER


def described(of: SqlType) -> str:
    """A type as messages name it: without facets, unless it is a max type."""
    return str(of) if of.length == t.MAX else of.name


def check(source: SqlType, target: SqlType, explicit: bool) -> None:
    verdict = allowed(source, target)
    if verdict is Allowed.IMPLICITLY or (explicit and verdict is Allowed.EXPLICITLY):
        return
    old, new = described(source), described(target)
    if verdict is Allowed.EXPLICITLY:
        advice = "Use the CONVERT function to run this query."
        raise CompileError(257, f"Implicit conversion from data type {old} to {new} is not allowed. {advice}", state=3)
    if explicit:
        raise CompileError(529, f"Explicit conversion from data type {old} to {new} is not allowed.", state=2)
    raise CompileError(206, f"Operand type clash: {old} is incompatible with {new}", state=2)


def family_name(of: SqlType) -> str:
    """A type as errors at run time name it."""
    if of.kind in t.TEXTS:
        return "nvarchar" if of.kind in t.UNICODE else "varchar"
    if of.kind in t.BINARIES:
        return "varbinary"
    return "numeric" if of.kind in t.DECIMALS else of.name


def overflow(source: str, target: SqlType, state: int = 2) -> SqlError:
    message = f"Arithmetic overflow error converting {source} to data type {family_name(target)}."
    return SqlError(8115, message, state=state)


def failure(number: int, message: str, state: int = 1) -> SqlError:
    """A value that is not of the target type at all, which ends the batch and the transaction."""
    return SqlError(number, message, state=state, ends=Ends.TRANSACTION)


def unconvertible(source: SqlType, target: SqlType, state: int = 5) -> SqlError:
    return failure(8114, f"Error converting data type {family_name(source)} to {family_name(target)}.", state)


def unsupported_style(style: int, source: SqlType, target: SqlType) -> SqlError:
    pair = f"{family_name(source)} to {family_name(target)}"
    return failure(9809, f"The style {style} is not supported for conversions from {pair}.")
