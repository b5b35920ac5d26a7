"""The statements that define databases and their objects."""
