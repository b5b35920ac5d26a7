"""What Object variables hold for scripts: recordsets, and .NET objects that stay in their host."""

from collections import deque
from collections.abc import Iterator
from typing import Any, Protocol

from ssisdb.datatypes.families import BINARIES, DATES, DECIMALS, TIMES
from ssisdb.datatypes.recordset import Recordset
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.datatypes.variables import DB_NULL
from ssisdb.errors import SsisError
from ssisdb.scripting.codec import Tag, Tagged

_TAGS = {
    **dict.fromkeys(BINARIES, Tag.BYTES),
    **dict.fromkeys(DATES, Tag.DATETIME),
    **dict.fromkeys(DECIMALS, Tag.DECIMAL),
    **dict.fromkeys(TIMES, Tag.TIME),
    Kind.BOOL: Tag.BOOLEAN,
    Kind.I1: Tag.SBYTE,
    Kind.I2: Tag.INT16,
    Kind.I4: Tag.INT32,
    Kind.I8: Tag.INT64,
    Kind.UI1: Tag.BYTE,
    Kind.UI2: Tag.UINT16,
    Kind.UI4: Tag.UINT32,
    Kind.UI8: Tag.UINT64,
    Kind.R4: Tag.SINGLE,
    Kind.R8: Tag.DOUBLE,
    Kind.GUID: Tag.GUID,
    Kind.DBTIMESTAMPOFFSET: Tag.OFFSET,
}
_KINDS = {
    **{tag: kind for kind, tag in _TAGS.items()},
    Tag.BYTES: Kind.IMAGE,
    Tag.DATETIME: Kind.DBTIMESTAMP2,
    Tag.DECIMAL: Kind.DECIMAL,
    Tag.TIME: Kind.DBTIME2,
}


class Owner(Protocol):
    released: deque[int]

    @property
    def alive(self) -> bool: ...

    def inspect(self, request: str, value: "ScriptObject") -> Any: ...


class ScriptObject:
    """A .NET object. The Foreach enumerators read it through `recordset` and by iterating."""

    def __init__(self, owner: Owner, number: int, type_name: str) -> None:
        self._owner = owner
        self._number = number
        self.type_name = type_name

    def __del__(self) -> None:
        self._owner.released.append(self._number)

    def __repr__(self) -> str:
        return self.type_name

    def __iter__(self) -> Iterator[object]:
        items: list[object] | None = self._inspect("items")
        if items is None:
            raise SsisError(f"The variable holds a {self.type_name}, which has no enumerator.", 0xC001C005)
        return iter(items)

    def recordset(self) -> Recordset | None:
        """Return the rows of a DataTable, or of a DataSet's first table."""
        table = self._inspect("table")
        if table is None:
            return None
        names, tags, rows = table
        types = [DataType(_KINDS.get(tag, Kind.WSTR)) for tag in tags]
        return Recordset(names, types, [tuple(None if value is DB_NULL else value for value in row) for row in rows])

    def reference(self, user: Owner) -> Tagged:
        self._require_owner()
        if user is not self._owner:
            raise SsisError(
                f"The {self.type_name} lives in another script's process. List the variable that holds it in the "
                "ReadOnlyVariables or ReadWriteVariables of both scripts."
            )
        return Tagged(Tag.OBJECT, self._number)

    def _inspect(self, request: str) -> Any:
        self._require_owner()
        return self._owner.inspect(request, self)

    def _require_owner(self) -> None:
        if not self._owner.alive:
            raise SsisError(f"The {self.type_name} was lost when the script process that held it ended.")


def as_table(recordset: Recordset) -> Tagged:
    """A script gets a DataSet, which also stands in for an ADO recordset."""
    tags = [_TAGS.get(data_type.kind, Tag.STRING) for data_type in recordset.types]
    return Tagged(Tag.TABLE, (recordset.names, tags, recordset.rows))
