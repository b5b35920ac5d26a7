"""OLE DB Destination: row by row, or as a fast load."""

import re
from collections.abc import Iterator
from enum import IntEnum

from ssisdb.connections.batches import code_only
from ssisdb.connections.link import LoadOptions
from ssisdb.dataflow.database.destination import ONE_COMMIT, BulkLoad, DatabaseDestination
from ssisdb.errors import SsisError, Unsupported

_ONE_TABLE = re.compile(
    r'\s*select\b[\w\s,.*"]+?\bfrom\b\s*([\w#$."]+)(?:\s+where\b.*|[\s;]*)', re.IGNORECASE | re.DOTALL
)
_HINTS = frozenset(
    {"TABLOCK", "CHECK_CONSTRAINTS", "FIRE_TRIGGERS", "KEEP_NULLS", "ROWS_PER_BATCH", "KILOBYTES_PER_BATCH", "ORDER"}
)


class AccessMode(IntEnum):
    TABLE = 0
    TABLE_VARIABLE = 1
    SQL = 2
    FAST_LOAD = 3
    FAST_LOAD_VARIABLE = 4


class OleDbDestination(DatabaseDestination):
    @property
    def _mode(self) -> AccessMode:
        return self.properties.choice("AccessMode", AccessMode.TABLE)

    def check(self) -> Iterator[SsisError]:
        yield from super().check()
        if self._mode in (AccessMode.TABLE_VARIABLE, AccessMode.FAST_LOAD_VARIABLE):
            self.variable("OpenRowsetVariable")
        elif self._mode is AccessMode.SQL:
            self.table_name()

    def table_name(self) -> str:
        if self._mode in (AccessMode.TABLE, AccessMode.FAST_LOAD):
            return self.text("OpenRowset")
        if self._mode is not AccessMode.SQL:
            return self.text("OpenRowsetVariable", from_variable=True)
        sql = self.text("SqlCommand")
        code = code_only(sql)
        found = _ONE_TABLE.fullmatch(code)
        if not found or re.search(r"\bas\b", code[: found.start(1)], re.IGNORECASE):
            raise Unsupported("An OLE DB Destination whose SQL is more than a list of one table's columns")
        return sql[found.start(1) : found.end(1)]

    def bulk_load(self) -> BulkLoad | None:
        if self._mode < AccessMode.FAST_LOAD:
            return None
        properties = self.properties
        hints = set(re.findall(r"[A-Z_]+", re.sub(r"\([^)]*\)", "", properties.text("FastLoadOptions").upper())))
        for hint in sorted(hints - _HINTS):
            raise Unsupported(f"The fast load option {hint}")
        options = LoadOptions(
            keep_nulls=properties.flag("FastLoadKeepNulls") or "KEEP_NULLS" in hints,
            check_constraints="CHECK_CONSTRAINTS" in hints,
            fire_triggers="FIRE_TRIGGERS" in hints,
            table_lock="TABLOCK" in hints,
        )
        commit_rows = properties.integer("FastLoadMaxInsertCommitSize", ONE_COMMIT)
        return BulkLoad(options, properties.flag("FastLoadKeepIdentity"), commit_rows)
