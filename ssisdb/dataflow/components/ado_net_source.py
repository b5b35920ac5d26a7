"""ADO NET Source, which SSIS 2005 calls the DataReader Source."""

from ssisdb.dataflow.database.source import DatabaseSource

_TABLE, _SQL = 0, 2


class AdoNetSource(DatabaseSource):
    def table(self) -> str | None:
        return self.text("TableOrViewName") if self.properties.integer("AccessMode", _SQL) == _TABLE else None
