"""Connection managers, and the servers and paths that they stand for on this machine."""
