"""DataReader Destination: offers rows to a .NET program that hosts the package.

Run in any other way, as from the catalog or dtexec, SSIS has no reader and lets the rows go. That is why packages
end a path with it, and what it does here.
"""

import polars as pl

from ssisdb.dataflow.component import Destination
from ssisdb.dtsx.pipeline import Port


class DataReaderDestination(Destination):
    waits = False

    def process(self, input: Port, batch: pl.DataFrame) -> None:
        self.rows_written += batch.height
