"""SQL Server Destination: a fast load, which here needs no server on the same machine."""

import polars as pl

from ssisdb.connections.link import LoadOptions
from ssisdb.dataflow.database.destination import BulkLoad, DatabaseDestination
from ssisdb.dtsx.pipeline import Port


class SqlServerDestination(DatabaseDestination):
    timeout_property = ""  # Its Timeout bounds the wait for rows from upstream, which needs no bound here.

    def table_name(self) -> str:
        return self.text("BulkInsertTableName")

    def bulk_load(self) -> BulkLoad:
        flag = self.properties.flag
        options = LoadOptions(
            keep_nulls=flag("BulkInsertKeepNulls"),
            check_constraints=flag("BulkInsertCheckConstraints", True),
            fire_triggers=flag("BulkInsertFireTriggers"),
            table_lock=flag("BulkInsertTablock", True),
        )
        return BulkLoad(options, flag("BulkInsertKeepIdentity"), self.properties.integer("MaxInsertCommitSize"))

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        first, last = (
            self.properties.integer("BulkInsertFirstRow", -1),
            self.properties.integer("BulkInsertLastRow", -1),
        )
        before = self.flow.rows_before
        chosen = batch[max(first - 1 - before, 0) : max(last - before, 0) if last > 0 else None]
        self.rows_ignored += batch.height - chosen.height
        if chosen.height:
            super().process(input, chosen)
