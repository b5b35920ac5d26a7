"""A call of a built-in function while it is bound: checks of its arguments, and their conversion."""

from collections.abc import Callable, Sequence
from typing import Any

from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.values import metadata
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.coercion import shared_collation
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.conversions.rules import described
from ssisdb.localserver.values.operation import Operand, Operation
from ssisdb.localserver.values.types import Kind, SqlType

MAX_ARGUMENTS = 254

# How long a value of another type can be as text.
_TEXT_LENGTHS = {
    Kind.NULL: 0,
    Kind.BIT: 1,
    Kind.TINYINT: 4,
    Kind.SMALLINT: 6,
    Kind.INT: 12,
    Kind.BIGINT: 24,
    Kind.REAL: 23,
    Kind.FLOAT: 23,
    Kind.DECIMAL: 41,
    Kind.NUMERIC: 41,
}


def check_count(name: str, count: int, least: int, most: int) -> None:
    if least == most != count:
        raise CompileError(174, f"The {name.lower()} function requires {least} argument(s).", severity=15)
    if not least <= count <= most:
        raise CompileError(189, f"The {name.lower()} function requires {least} to {most} arguments.", severity=15)


class Call:
    def __init__(self, name: str, operands: Sequence[Operand]) -> None:
        self.name = name if " " in name else name.lower()
        self.operands = operands
        self.types = [operand.type for operand in operands]

    def expect(self, least: int, most: int | None = None) -> None:
        check_count(self.name, len(self.types), least, most or least)

    def invalid(self, index: int) -> CompileError:
        what = f"argument {index + 1} of {self.name} function"
        return CompileError(8116, f"Argument data type {described(self.types[index])} is invalid for {what}.")

    def require(self, index: int, kinds: frozenset[Kind]) -> None:
        """The argument, if it is given, is NULL or of one of the kinds."""
        if index < len(self.types) and self.types[index].kind not in kinds | {Kind.NULL}:
            raise self.invalid(index)

    def text(self, *indexes: int, long: bool = False) -> SqlType:
        """The varchar or nvarchar that the arguments share, as long as the first. `long` admits text and ntext."""
        types = [self.types[index] for index in indexes]
        for index, of in zip(indexes, types, strict=True):
            if of.kind in (Kind.SQL_VARIANT, Kind.XML, Kind.IMAGE) or (of.kind in t.OLD_LOBS and not long):
                raise self.invalid(index)
        kind = Kind.NVARCHAR if any(of.kind in t.UNICODE for of in types) else Kind.VARCHAR
        return resized(SqlType(kind, collation=shared_collation(types)), text_length(types[0]))

    def whole_number(self, index: int) -> int | None:
        """The argument's value if it is an integer literal."""
        operand = self.operands[index]
        return operand.constant if operand.type.kind in t.INTEGERS and isinstance(operand.constant, int) else None

    def strict(self, result: SqlType, run: Callable[..., Any], *targets: SqlType | None) -> Operation:
        """The operation that gives NULL for any NULL, and converts each argument to its target if it has one."""
        converters = [
            converter(of, target) if target else None for of, target in zip(self.types, targets, strict=False)
        ]
        if not any(converters):
            return Operation(result, lambda *values: None if None in values else run(*values))
        converters += [None] * (len(self.types) - len(converters))

        def convert_and_run(*values: Any) -> Any:
            if None in values:
                return None
            return run(*[each(value) if each else value for each, value in zip(converters, values, strict=True)])

        return Operation(result, convert_and_run)


Binder = Callable[[Call], Operation]


def text_length(of: SqlType) -> int:
    return of.length or _TEXT_LENGTHS.get(of.kind, 40)


def resized(of: SqlType, length: int) -> SqlType:
    """The same type with another length, held within what the type allows short of max."""
    length = length if length == t.MAX else min(max(length, 1), t.length_limit(of.kind))
    return SqlType(of.kind, length, collation=of.collation)


def unbounded(of: SqlType) -> SqlType:
    """The type to convert an argument to, so that none of it is cut."""
    return resized(of, t.MAX)


def longest(of: SqlType) -> SqlType:
    """The type of a result that may be longer than its input."""
    return of if of.length == t.MAX else resized(of, t.MAX_BYTES)


def cut(value: Any, of: SqlType) -> Any:
    return value if of.length == t.MAX else value[: of.length]


def count_type(*types: SqlType) -> SqlType:
    """The type of a length or a position."""
    return t.BIGINT if any(metadata.max_length(of) == t.MAX and of.kind is not Kind.XML for of in types) else t.INT
