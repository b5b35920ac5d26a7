"""The Bulk Insert Task, which is a small data flow from a file to a table."""
