"""An expression whose names are resolved and whose every part has its type."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ssisdb.datatypes.types import DataType
from ssisdb.expressions.scope import InputColumn


@dataclass(slots=True, eq=False)
class Node:
    type: DataType
    at: int
    operands: tuple["Node", ...]
    depth: int = field(init=False)
    reads_columns: bool = field(init=False)
    constant: bool = field(init=False)

    def __post_init__(self) -> None:
        self.depth = 1 + max((operand.depth for operand in self.operands), default=0)
        self.reads_columns = isinstance(self, ColumnRead) or any(operand.reads_columns for operand in self.operands)
        self.constant = not isinstance(self, ColumnRead | Read) and all(operand.constant for operand in self.operands)


@dataclass(slots=True, eq=False)
class Constant(Node):
    value: Any


@dataclass(slots=True, eq=False)
class Read(Node):
    """A variable, or the clock."""

    get: Callable[[], Any]


@dataclass(slots=True, eq=False)
class ColumnRead(Node):
    column: InputColumn


@dataclass(slots=True, eq=False)
class Apply(Node):
    """An operator, cast or function that gives NULL for any NULL operand, and otherwise what `function` returns."""

    name: str  # the operator, the function's name, "negate", "concatenate" or "cast"
    function: Callable[..., Any]
    date_part: str = ""


@dataclass(slots=True, eq=False)
class Logical(Node):
    decisive: bool  # the operand value that settles it: true for ||, false for &&


@dataclass(slots=True, eq=False)
class Choice(Node):
    """Its operands are condition, value, condition, value and so on, then the value if no condition holds."""


@dataclass(slots=True, eq=False)
class IsNull(Node):
    pass


@dataclass(slots=True, eq=False)
class ReplaceNull(Node):
    pass
