"""Has the server keep a text compiled. SQL Server does so unasked, but Babelfish compiles each sp_executesql anew."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ssisdb.connections.link import DatabaseError, Parameter
from ssisdb.connections.sqlserver.calls import execute_sql_start, numbered_call
from ssisdb.connections.sqlserver.stream import RPC
from ssisdb.datatypes.types import DataType, Kind

if TYPE_CHECKING:
    from ssisdb.connections.sqlserver.link import SqlServerLink

_PREPARE, _EXECUTE, _UNPREPARE = 11, 12, 15
_HANDLE, _TEXT = DataType(Kind.I4), DataType(Kind.NTEXT)


class PreparedTexts:
    def __init__(self, link: "SqlServerLink") -> None:
        self._link = link
        self._handles: dict[tuple[str, str], Parameter | None] = {}

    def start(self, text: str, declarations: str, *, prepare: bool) -> bytes:
        """The start of a call that runs the text; the parameters' values follow it."""
        if prepare and (text, declarations) not in self._handles:
            self._handles[text, declarations] = self._prepare(text, declarations)
        handle, collation = self._handles.get((text, declarations)), self._link.environment.collation
        if handle is None:
            return execute_sql_start(text, declarations, collation)
        return numbered_call(_EXECUTE, [handle], collation)

    def release(self) -> None:
        for handle in filter(None, self._handles.values()):
            self._call(_UNPREPARE, [handle])

    def _prepare(self, text: str, declarations: str) -> Parameter | None:
        parameters = [Parameter(_HANDLE, output=True), Parameter(_TEXT, declarations), Parameter(_TEXT, text)]
        try:
            return Parameter(_HANDLE, self._call(_PREPARE, parameters)[0])
        except DatabaseError:
            return None  # Run as it is, the text either works or fails for a row.

    def _call(self, procedure: int, parameters: Sequence[Parameter]) -> list[object]:
        call = numbered_call(procedure, parameters, self._link.environment.collation)
        return self._link.reply(RPC, call, keep=0).outputs
