"""The Data Flow Task: an engine that moves Polars batches between components."""
