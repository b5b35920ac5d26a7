"""An operator or a built-in function, bound to the types of its operands."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ssisdb.localserver.values.types import SqlType, Value

# The bound types say which member of Value each operand is, which a type checker cannot know.
Converter = Callable[[Any], Any]


@dataclass(frozen=True, slots=True)
class Operand:
    """What is known of an argument before it runs. `constant` is its value if it is a literal, else None."""

    type: SqlType
    constant: Value = None


@dataclass(frozen=True, slots=True)
class Operation:
    """`run` takes the operands unconverted, NULLs included, and gives a value of `type`."""

    type: SqlType
    run: Callable[..., Any]
    deterministic: bool = True
