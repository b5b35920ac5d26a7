"""A T-SQL server on SQLite, for development and tests."""
