"""Proves an installation on the server that it is on."""
