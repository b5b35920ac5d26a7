"""The binder and compiler of expressions, queries and data changes. The interpreter uses `api`."""
