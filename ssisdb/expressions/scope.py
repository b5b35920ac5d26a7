"""What an expression needs from the package around it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from ssisdb.datatypes.types import DataType, VariableType


class Slot(Protocol):
    """A variable or a parameter."""

    @property
    def qualified_name(self) -> str: ...

    @property
    def type(self) -> VariableType | DataType: ...

    @property
    def sensitive(self) -> bool: ...

    def get(self) -> Any: ...

    def set(self, value: Any, /) -> None: ...


class Scope(Protocol):
    @property
    def locale_id(self) -> int: ...

    def find(self, name: str, /) -> Slot:
        """Return the variable called `v`, `User::v` or `$Project::p`, or raise SsisError."""

    def now(self) -> datetime:
        """Return the time in the package's time zone."""


@dataclass(frozen=True, slots=True)
class InputColumn:
    """A column that a data flow expression may read."""

    lineage_id: int
    name: str
    type: DataType
    key: str  # its name in the batch
    component: str = ""  # the upstream component that made it
