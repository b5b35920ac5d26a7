"""The SSIS catalog for any SQL Server, and a runtime for .dtsx packages that needs no SSIS."""
