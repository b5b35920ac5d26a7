"""The server side of the Tabular Data Stream protocol, version 7.4."""
