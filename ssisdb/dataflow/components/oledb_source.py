"""OLE DB Source: a table or a query, named directly or by a variable."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

from ssisdb.connections.batches import code_only, split_at_markers
from ssisdb.connections.link import Parameter
from ssisdb.connections.statement import parse_statement
from ssisdb.dataflow.database.source import DatabaseSource
from ssisdb.errors import SsisError, Unsupported

_MAPPING = re.compile(r'"([^":]*)(?::(\w+))?",([^;]+)')
_ONLY_MARKERS = re.compile(r'\s*(?:exec(?:ute)?\s+)?[\w#$."]+\s*\?(?:\s*,\s*\?)*[\s;]*', re.IGNORECASE)


class AccessMode(IntEnum):
    TABLE = 0
    TABLE_VARIABLE = 1
    SQL = 2
    SQL_VARIABLE = 3


class OleDbSource(DatabaseSource):
    @property
    def _mode(self) -> AccessMode:
        return self.properties.choice("AccessMode", AccessMode.TABLE)

    def check(self) -> Iterator[SsisError]:
        yield from super().check()
        if self._mode is AccessMode.TABLE_VARIABLE:
            self.variable("OpenRowsetVariable")
        elif self._mode is AccessMode.SQL_VARIABLE:
            self.variable("SqlCommandVariable")
        elif self._mode is AccessMode.SQL:
            markers = parse_statement(self.properties.text("SqlCommand")).markers
            for _, direction, variable in self._mappings()[:markers]:
                self.context.variables.find(variable)
                if direction not in ("", "Input"):
                    yield Unsupported("An output parameter of an OLE DB Source")

    def table(self) -> str | None:
        if self._mode is AccessMode.TABLE:
            return self.text("OpenRowset")
        return self.text("OpenRowsetVariable", from_variable=True) if self._mode is AccessMode.TABLE_VARIABLE else None

    def query(self) -> tuple[str, Sequence[Parameter]]:
        from_variable = self._mode is AccessMode.SQL_VARIABLE
        sql = self.text("SqlCommandVariable" if from_variable else "SqlCommand", from_variable=from_variable)
        statement = parse_statement(sql)
        # The designer keeps the mappings of markers that were since deleted.
        mappings = self._mappings()[: statement.markers]
        statement.require_markers(len(mappings))
        names = [name.lower() for name, _, _ in mappings]
        if statement.first_word in ("exec", "execute") and names and all(re.fullmatch(r"@\w+", n) for n in names):
            written = statement.argument_names
            if sorted(written) == sorted(names):
                mappings = [mappings[names.index(name)] for name in written]
            elif _ONLY_MARKERS.fullmatch(code_only(sql)):
                pieces = split_at_markers(sql)
                sql = "".join(f"{piece} {m[0]} = ?" for piece, m in zip(pieces, mappings, strict=False)) + pieces[-1]
        return sql, [Parameter.of(self.context.variables.find(variable).get()) for _, _, variable in mappings]

    def _mappings(self) -> list[tuple[str, str, str]]:
        return _MAPPING.findall(self.properties.text("ParameterMapping"))
