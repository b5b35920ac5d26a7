"""Takes work from the catalog's queue, and runs it in warm worker processes."""
