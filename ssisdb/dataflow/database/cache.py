"""The rows that a Cache Transform leaves with a cache connection manager, for a Lookup."""

from weakref import WeakKeyDictionary

import polars as pl

from ssisdb.connections.link import Block, Field
from ssisdb.connections.manager import ConnectionManager
from ssisdb.dataflow.raw_file import RawReader, RawWriter
from ssisdb.datatypes.columns import nulls
from ssisdb.errors import SsisError

# A manager lives as long as its execution, and so do its rows.
_FILLED: WeakKeyDictionary[ConnectionManager, Block] = WeakKeyDictionary()


def fill_cache(manager: ConnectionManager, block: Block) -> None:
    if manager.properties.flag("UseFile"):
        writer = RawWriter(manager.path(), [(field.name, field.type) for field in block.fields], append=False)
        try:
            writer.write(pl.DataFrame({f.name: values for f, values in zip(block.fields, block.columns, strict=True)}))
            writer.commit()
        finally:
            writer.close()
    _FILLED[manager] = block


def cached_rows(manager: ConnectionManager) -> Block:
    if manager in _FILLED:
        return _FILLED[manager]
    if not manager.properties.flag("UseFile"):
        raise SsisError(f'The cache "{manager.name}" is empty: no Cache Transform has filled it yet.', 0xC0010202)
    path = manager.path()
    with path.open("rb") as file:
        reader = RawReader(file, str(path))
        fields, frames = [Field(name, type) for name, type in reader.schema], list(reader)
    return Block(fields, pl.concat(frames).get_columns() if frames else [nulls(field.type, 0) for field in fields])
