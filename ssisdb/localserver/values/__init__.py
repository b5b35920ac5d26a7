"""SQL Server's scalar types, with their conversions, operators and pure built-in functions."""
