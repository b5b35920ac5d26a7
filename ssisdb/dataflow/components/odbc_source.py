"""ODBC Source."""

from ssisdb.dataflow.database.source import DatabaseSource

_TABLE = 0


class OdbcSource(DatabaseSource):
    timeout_property = "StatementTimeout"

    def table(self) -> str | None:
        return self.text("TableName") if self.properties.integer("AccessMode") == _TABLE else None
