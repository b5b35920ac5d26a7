"""An expression as it is written. `at` is the place that an error points to."""

from dataclasses import dataclass

from ssisdb.datatypes.types import DataType, Kind


@dataclass(frozen=True, slots=True)
class Syntax:
    at: int


@dataclass(frozen=True, slots=True)
class Literal(Syntax):
    value: object
    type: DataType


@dataclass(frozen=True, slots=True)
class Variable(Syntax):
    name: str


@dataclass(frozen=True, slots=True)
class Column(Syntax):
    name: str = ""
    component: str = ""
    lineage_id: int | None = None


@dataclass(frozen=True, slots=True)
class Cast(Syntax):
    """A cast, or NULL(type) where there is no operand."""

    kind: Kind
    parameters: tuple[Syntax, ...]
    operand: Syntax | None


@dataclass(frozen=True, slots=True)
class Unary(Syntax):
    operator: str
    operand: Syntax


@dataclass(frozen=True, slots=True)
class Link(Syntax):
    operator: str
    operand: Syntax


@dataclass(frozen=True, slots=True)
class Chain(Syntax):
    """Binary operators of one precedence, as a list, because packages join hundreds of strings with +."""

    first: Syntax
    links: tuple[Link, ...]


@dataclass(frozen=True, slots=True)
class Conditional(Syntax):
    """`a ? b : c ? d : e` has two cases."""

    cases: tuple[tuple[Syntax, Syntax], ...]
    otherwise: Syntax


@dataclass(frozen=True, slots=True)
class Call(Syntax):
    name: str
    arguments: tuple[Syntax, ...]
