"""The rows that an Object variable holds for a Foreach ADO enumerator or a script."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ssisdb.datatypes.types import DataType


@dataclass(frozen=True, repr=False)
class Recordset:
    names: Sequence[str]
    types: Sequence[DataType]
    rows: Sequence[Sequence[Any]]  # NULL is None

    def __repr__(self) -> str:
        return f"Recordset({len(self.rows)} rows of {', '.join(self.names)})"
