"""ADO NET Destination."""

from ssisdb.connections.link import LoadOptions
from ssisdb.dataflow.batch import BATCH_ROWS
from ssisdb.dataflow.database.destination import BulkLoad, DatabaseDestination


class AdoNetDestination(DatabaseDestination):
    def table_name(self) -> str:
        return self.text("TableOrViewName")

    def bulk_load(self) -> BulkLoad | None:
        if not self.properties.flag("UseBulkInsertWhenPossible"):
            return None
        # SqlBulkCopy's defaults; each batch commits by itself, and a BatchSize of 0 is the buffer's size.
        return BulkLoad(LoadOptions(), commit_rows=self.properties.integer("BatchSize") or BATCH_ROWS)
