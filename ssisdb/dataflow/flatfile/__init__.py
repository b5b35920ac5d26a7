"""Flat files as a connection manager describes them: bytes to fields, and values to bytes."""
