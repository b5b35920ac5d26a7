"""CREATE, ALTER and DROP DATABASE."""

import time
from collections.abc import Callable
from dataclasses import replace

from ssisdb.localserver.ddl import places
from ssisdb.localserver.ddl.objects import DROPPERS, free_id
from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.instance import now
from ssisdb.localserver.interpreter.context import Context
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import runs
from ssisdb.localserver.records import MODEL, MSDB, SERVER, DatabaseRecord
from ssisdb.localserver.schema import SchemaObject
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.syntax.nodes import ObjectName
from ssisdb.localserver.values.collation import canonical_name
from ssisdb.localserver.values.types import DEFAULT_COLLATION

# A client that has just hung up may not have been noticed yet.
_LEAVING_SECONDS = 1.0
_ALTERNATIVES = (("READ_ONLY", "READ_WRITE"), ("ONLINE", "OFFLINE"), ("SINGLE_USER", "RESTRICTED_USER", "MULTI_USER"))
_ONLY_OFF = ("TRUSTWORTHY", "DB_CHAINING", "NUMERIC_ROUNDABORT")


def _outside_transactions(frame: Frame, statement: str, number: int = 226) -> None:
    if frame.context.transaction.count:
        raise SqlError(number, f"{statement} statement not allowed within multi-statement transaction.", state=5)


def _check_free(frame: Frame, name: str) -> None:
    if places.locked(frame, SERVER).named(DatabaseRecord, name):
        raise SqlError(1801, f"Database '{name}' already exists. Choose a different database name.", state=3)


@runs(tree.CreateDatabase, atomic=False)
def _create(node: tree.CreateDatabase, frame: Frame) -> None:
    context = frame.context
    _outside_transactions(frame, "CREATE DATABASE")
    if not context.server_token.may("CREATE ANY DATABASE"):
        raise SqlError(262, "CREATE DATABASE permission denied in database 'master'.", severity=14)
    if context.catalog(MODEL).all(SchemaObject):
        raise NotSupported("Copying the objects of model into a new database")
    with context.transaction:
        _check_free(frame, node.name)
        record = DatabaseRecord(
            id=free_id({each.id for each in frame.server.all(DatabaseRecord)}),
            name=node.name,
            file=context.instance.new_file(),
            owner=context.identities[-1].sid,
            collation=canonical_name(node.collation) if node.collation else DEFAULT_COLLATION,
            created=now(),
        )
        places.change(frame, SERVER, [record])


def _controlled(frame: Frame, name: str, permission: str) -> DatabaseRecord | None:
    context, record = frame.context, places.locked(frame, SERVER).named(DatabaseRecord, name)
    if record is None or context.server_token.may("CREATE ANY DATABASE") and record.owner == context.identities[-1].sid:
        return record
    token = context.find_token(record.id)
    return record if context.server_token.may("ALTER ANY DATABASE") or (token and token.may(permission)) else None


def _others(context: Context, chosen: Callable[[Context], bool]) -> list[Context]:
    return [other for other in list(context.instance.sessions.values()) if other is not context and chosen(other)]


def lingers(context: Context, chosen: Callable[[Context], bool]) -> bool:
    """Whether another such session is still there after a moment."""
    deadline = time.monotonic() + _LEAVING_SECONDS
    while _others(context, chosen) and time.monotonic() < deadline and not context.locker.cancelled.wait(0.005):
        pass
    return bool(_others(context, chosen))


@runs(tree.AlterDatabase, atomic=False)
def alter(node: tree.AlterDatabase, frame: Frame) -> None:
    _outside_transactions(frame, "ALTER DATABASE")
    name = node.name or frame.context.database_name
    with frame.context.transaction:
        record = _controlled(frame, name, "ALTER")
        if record is None:
            message = f"User does not have permission to alter database '{name}', the database does not exist, or the"
            raise SqlError(
                5011, f"{message} database is not in a state that allows access checks.", severity=14, state=5
            )
        for option, value in node.options.items():
            record = _with_option(frame, record, option, value)
        places.change(frame, SERVER, [record])
    if node.disconnect:
        for other in _others(frame.context, lambda other: other.database == record.id):
            other.kill()


def _with_option(frame: Frame, record: DatabaseRecord, option: str, value: str) -> DatabaseRecord:
    if record.id <= MSDB and option in ("NAME", "COLLATE", "OFFLINE", "READ_ONLY", "SINGLE_USER"):
        raise SqlError(5058, f"Option '{option}' cannot be set in database '{record.name}'.", state=5)
    if option == "NAME":
        if value.lower() != record.name.lower():
            _check_free(frame, value)
        return replace(record, name=value)
    if option == "COLLATE":
        return replace(record, collation=canonical_name(value))
    if option in _ONLY_OFF and value == "ON":
        raise NotSupported(f"The database option {option} ON")
    rivals = next((group for group in _ALTERNATIVES if option in group), ())
    return replace(
        record, options={key: old for key, old in record.options.items() if key not in rivals} | {option: value}
    )


def _drop(frame: Frame, name: ObjectName) -> bool:
    context = frame.context
    _outside_transactions(frame, "DROP DATABASE", 574)
    record = _controlled(frame, name.name, "CONTROL")
    if record is None:
        return False
    if record.id <= MSDB:
        raise SqlError(3708, f"Cannot drop the database '{record.name}' because it is a system database.", state=5)
    if context.database == record.id or lingers(context, lambda other: other.database == record.id):
        raise SqlError(3702, f'Cannot drop database "{record.name}" because it is currently in use.', state=4)
    places.locked(frame, record.id)
    places.change(frame, SERVER, remove=[record])

    def discard() -> None:
        if context.instance.catalog.get(DatabaseRecord, record.id) is not record:
            context.close_store(record.id)
            context.instance.discard(record)

    context.transaction.on_end(discard)
    return True


DROPPERS["DATABASE"] = _drop
