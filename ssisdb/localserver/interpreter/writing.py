"""Stores rows for a session, and hands out identity and rowversion values."""

from collections.abc import Iterable, Sequence

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter.context import Context
from ssisdb.localserver.output import Row
from ssisdb.localserver.records import Schema
from ssisdb.localserver.schema import IN_MEMORY, VARIABLES, SchemaObject, Table
from ssisdb.localserver.storage import tables
from ssisdb.localserver.storage.database import ROWVERSION
from ssisdb.localserver.storage.transaction import Store
from ssisdb.localserver.values import decimals
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import convert
from ssisdb.localserver.values.conversions.to_number import bounds
from ssisdb.localserver.values.types import SqlType, Value

FIRST_ROWVERSION = 2000
_SYSTEM_SCHEMAS = {1: "dbo", 3: "INFORMATION_SCHEMA", 4: "sys"}


def names(context: Context, item: SchemaObject) -> tuple[str, str, str]:
    if item.database == IN_MEMORY:
        return (
            context.record(getattr(item, "home", 0) or context.database).name,
            _SYSTEM_SCHEMAS[item.schema],
            item.name,
        )
    if item.database < 0:
        return "tempdb", "dbo", item.name
    schema = context.catalog(item.database).name_of(Schema, item.schema)
    return context.record(item.database).name, schema or "", item.name


def writable(context: Context, database: int) -> Store:
    if database == IN_MEMORY:
        raise SqlError(259, "Ad hoc updates to system catalogs are not allowed.")
    store = context.store(database)
    if database > 0 and not store.writing and "READ_ONLY" in (record := context.record(database)).options:
        raise SqlError(3906, f'Failed to update database "{record.name}" because the database is read-only.')
    return context.transaction.write(store)


def changing(context: Context, table: Table, rowids: Iterable[int] | None = None) -> Store:
    """The store in which to change these rows of `table`, or to add or remove any."""
    store = writable(context, table.database)
    store.changed.add(table.storage)
    if context.live_cursors:
        rowids = None if rowids is None else list(rowids)
        for cursor in context.live_cursors:
            cursor.notice(table, rowids)
    return store


def insert(context: Context, table: Table, rows: Sequence[Row]) -> Sequence[Row]:
    lenient = any(index.ignore_duplicates for index in table.indexes)
    stored: list[Row] = []
    with changing(context, table) as store:
        for batch in ([row] for row in rows) if lenient else (rows,):
            try:
                tables.insert(store.connection, table, batch)
                stored += batch
            except tables.DuplicateKey as duplicate:
                if not duplicate.index.ignore_duplicates:
                    raise duplicate_error(context, table, duplicate) from None
    if len(stored) < len(rows):
        context.inform(3604, "Duplicate key was ignored.")
    return stored


def shown(value: Value, of: SqlType) -> str:
    """A value as messages give it."""
    if value is None:
        return "<NULL>"
    if isinstance(value, bytes) and (of.kind in t.BINARIES or of.kind is t.Kind.TIMESTAMP):
        return "0x" + value.hex()
    text = str(convert(value, of, t.NVARCHAR_MAX, True))
    return text.lower() if of.kind is t.Kind.UNIQUEIDENTIFIER else text


def duplicate_error(context: Context, table: Table, duplicate: tables.DuplicateKey) -> SqlError:
    index, name = duplicate.index, ".".join(names(context, table)[1:])
    key = ", ".join(shown(duplicate.row[table.positions[id]], table.column_by_id(id).type) for id in index.columns)
    ending = f"The duplicate key value is ({key})."
    if duplicate.creating:
        message = (
            "The CREATE UNIQUE INDEX statement terminated because a duplicate key was found for the object name "
            f"'{name}' and the index name '{index.name}'. {ending}"
        )
        return SqlError(1505, message)
    if index.constraint:
        kind = "UNIQUE KEY" if index.constraint == "UNIQUE" else index.constraint
        message = f"Violation of {kind} constraint '{index.name}'. Cannot insert duplicate key in object '{name}'."
        return SqlError(2627, f"{message} {ending}", severity=14)
    message = f"Cannot insert duplicate key row in object '{name}' with unique index '{index.name}'."
    return SqlError(2601, f"{message} {ending}", severity=14)


def counter_key(table: Table) -> int:
    """Variables of one table type share an id, but not a counter."""
    return int(table.storage[1:], 16) if table.database == VARIABLES else table.id


def next_identities(context: Context, table: Table, count: int) -> Sequence[Value]:
    column = table.identity_column
    assert column and column.identity
    if not count:
        return ()
    store = context.store(table.database)
    context.transaction.lock(store)
    key, step = counter_key(table), column.identity.increment
    last, used = store.database.counters.get(key, (column.identity.seed, False))
    first = last + step if used else last
    values = range(first, first + count * step, step)
    low, high = bounds(column.type)
    if not low <= values[-1] <= high:
        raise SqlError(8115, f"Arithmetic overflow error converting IDENTITY to data type {column.type.name}.")
    store.database.set_counter(key, (values[-1], True))
    return [decimals.pack(value, column.type) for value in values] if column.type.is_wide else values


def identities_given(context: Context, table: Table, values: Iterable[Value]) -> None:
    column = table.identity_column
    assert column and column.identity
    numbers = [decimals.unpack(value) for value in values if value is not None]
    if numbers:
        store = context.store(table.database)
        context.transaction.lock(store)
        last, _ = store.database.counters.get(counter_key(table), (column.identity.seed, False))
        furthest = max if column.identity.increment > 0 else min
        store.database.set_counter(counter_key(table), (furthest(last, *numbers), True))


def next_rowversion(context: Context, table: Table) -> bytes:
    store = context.store(table.database)
    context.transaction.lock(store)
    value = store.database.counters.get(ROWVERSION, (FIRST_ROWVERSION, True))[0] + 1
    store.database.active_rowversion = store.database.active_rowversion or value
    store.database.set_counter(ROWVERSION, (value, True))
    return value.to_bytes(8, "big")
