"""The tree and the grammar of expressions, queries and data changes."""
