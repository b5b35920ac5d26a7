"""ODBC Destination. Both of its insert methods give the result of one INSERT a row."""

from ssisdb.dataflow.database.destination import DatabaseDestination


class OdbcDestination(DatabaseDestination):
    timeout_property = "StatementTimeout"

    def table_name(self) -> str:
        return self.text("TableName")

    def bulk_load(self) -> None:
        return None
