"""Where a definition goes, whether its author may put it there, and how it is recorded."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ssisdb.localserver.catalog import Catalog, Entry
from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import INFORMATION_SCHEMA, SYS, TEMPDB, Class, Schema
from ssisdb.localserver.schema import DBO, IN_MEMORY, TEMPORARY, SchemaObject, Table
from ssisdb.localserver.tsql.syntax.nodes import ObjectName
from ssisdb.localserver.values.collation import fold

_private_ids = itertools.count(-1_000_000, -1)


class Place(NamedTuple):
    """For a local temporary object, `schema` is the level of the scope that made it."""

    database: int
    schema: int


def locked(frame: Frame, database: int) -> Catalog:
    """The catalog, which nobody else can change from now until this transaction ends."""
    frame.context.transaction.lock(frame.context.store(database))
    return frame.context.catalog(database)


def change(frame: Frame, database: int, put: Sequence[Entry] = (), remove: Sequence[Entry] = ()) -> None:
    frame.context.transaction.change(frame.writable(database), put, remove)


def new_id(frame: Frame, database: int) -> int:
    return next(frame.context.store(database).database.object_ids if database > 0 else _private_ids)


def denied() -> SqlError:
    return SqlError(15247, "User does not have permission to perform this action.")


def require(frame: Frame, permission: str, database: int | None = None) -> None:
    if not frame.token(database).may(permission):
        name = frame.context.record(database or frame.context.database).name
        raise SqlError(262, f"{permission} permission denied in database '{name}'.", severity=14, ends=Ends.SCOPE)


def place(frame: Frame, name: ObjectName, permission: str) -> Place:
    """Lock the database for a new object. `permission` is one such as CREATE TABLE, or "" if the schema's is enough."""
    context = frame.context
    if name.name.startswith("##"):
        locked(frame, TEMPDB)
        return Place(TEMPDB, DBO)
    if name.name.startswith("#"):
        return Place(TEMPORARY, frame.level)
    database = Binder(frame).database_of(name)
    if database is None:
        raise SqlError(2702, f"Database '{name.database}' does not exist.", state=2, ends=Ends.SCOPE)
    token = frame.token(database)
    if permission:
        require(frame, permission, database)
    catalog = locked(frame, database)
    default = context.default_schema if database == context.database else DBO
    schema = catalog.get(Schema, default) if name.schema is None else catalog.named(Schema, name.schema)
    if (
        not schema
        or schema.id in (SYS, INFORMATION_SCHEMA)
        or not token.may("ALTER", Class.SCHEMA, schema.id, schema.owner)
    ):
        shown = schema.name if schema else name.schema
        message = f'The specified schema name "{shown}" either does not exist or you do not have permission to use it.'
        raise SqlError(2760, message, ends=Ends.BATCH)
    return Place(database, schema.id)


def check_free(frame: Frame, at: Place, name: str) -> None:
    catalog, key = frame.context.catalog(at.database), (at.schema, fold(name))
    if key in catalog.objects or key in catalog.constraints:
        message = f"There is already an object named '{name}' in the database."
        raise SqlError(2714, message, state=6, ends=Ends.TRANSACTION)


def existing(frame: Frame, name: ObjectName, permission: str = "ALTER") -> SchemaObject | None:
    """The object, with its database locked; None if there is none or the user lacks `permission`."""
    found = Binder(frame).find_itself(name)
    if found is None or found.database == IN_MEMORY:
        return None
    if found.database > 0 and found.name[0] != "#" and not frame.token(found.database).may_use(permission, found):
        return None
    return locked(frame, found.database).get(SchemaObject, found.id)


def existing_table(frame: Frame, name: ObjectName) -> Table:
    found = existing(frame, name)
    if found is None:
        raise not_found(name, 1088 if Binder(frame).find_itself(name) else 4902)
    if not isinstance(found, Table):
        raise SqlError(4909, f"Cannot alter '{name}' because it is not a table.", ends=Ends.BATCH)
    return found


def not_found(name: ObjectName, number: int) -> SqlError:
    message = f'Cannot find the object "{name}" because it does not exist or you do not have permissions.'
    return SqlError(number, message, ends=Ends.SCOPE)
