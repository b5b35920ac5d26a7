"""SQL Server over TDS, on a socket that pytds has logged in.

Values are coded here because no driver does all that a package needs on one connection: pytds is slow and drops the
seventh digit of a time; mssql-python drops that and offsets too, and loads on a second connection, which sees neither
#temp tables nor the package's transaction.
"""
