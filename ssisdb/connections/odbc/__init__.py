"""Any other database than SQL Server, through its ODBC driver."""
