"""Databases as SQLite files: rows, catalogs, locks and transactions."""
