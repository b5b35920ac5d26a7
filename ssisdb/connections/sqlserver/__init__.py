"""SQL Server over TDS: pytds logs in and reads tokens; rows in bulk are coded a column at a time."""
