"""The built-in functions that tell of the session: its counters, errors and options."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter.frame import Frame, current
from ssisdb.localserver.interpreter.settings import OPTION_BITS
from ssisdb.localserver.interpreter.writing import FIRST_ROWVERSION
from ssisdb.localserver.schema import Module, SchemaObject, Table, Trigger
from ssisdb.localserver.storage.database import ROWVERSION
from ssisdb.localserver.system import messages
from ssisdb.localserver.system.listing import as_variant, property_of
from ssisdb.localserver.system.registry import binds, scalar, type_of
from ssisdb.localserver.values import decimals, variant
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.functions.call import check_count
from ssisdb.localserver.values.functions.messages import substitute
from ssisdb.localserver.values.operation import Operand, Operation
from ssisdb.localserver.values.types import Value

_IDENTITY = t.numeric(38)


def _identity(value: int | None) -> Value:
    return None if value is None else decimals.pack(value, _IDENTITY)


def _rowversion(frame: Frame, active: bool) -> bytes:
    database = frame.context.store(frame.context.database).database
    last = database.counters.get(ROWVERSION, (FIRST_ROWVERSION, True))[0]
    return ((database.active_rowversion or last + 1) if active else last).to_bytes(8, "big")


def _caught(read: Callable[[SqlError], Value]) -> Callable[[Frame], Value]:
    return lambda frame: read(error) if (error := frame.handled_error) else None


def _transaction_state(frame: Frame) -> int:
    transaction = frame.context.transaction
    return -1 if transaction.doomed else int(transaction.count > 0)


_READINGS: dict[str, tuple[str, Callable[[Frame], Any]]] = {
    "@@ROWCOUNT": ("int", lambda frame: frame.context.rowcount),
    "ROWCOUNT_BIG": ("bigint", lambda frame: frame.context.rowcount),
    "@@ERROR": ("int", lambda frame: frame.context.error),
    "@@TRANCOUNT": ("int", lambda frame: frame.context.transaction.count),
    "XACT_STATE": ("smallint", _transaction_state),
    "@@IDENTITY": ("numeric(38,0)", lambda frame: _identity(frame.context.identity)),
    "SCOPE_IDENTITY": ("numeric(38,0)", lambda frame: _identity(frame.scope_identity)),
    "@@FETCH_STATUS": ("int", lambda frame: frame.context.fetch_status),
    "@@CURSOR_ROWS": ("int", lambda frame: frame.context.cursor_rows),
    "@@NESTLEVEL": ("int", lambda frame: frame.depth),
    "@@PROCID": ("int", lambda frame: frame.module.id if frame.module else 0),
    "@@SPID": ("smallint", lambda frame: frame.context.id),
    "@@OPTIONS": ("int", lambda frame: sum(OPTION_BITS.get(name, 0) for name in frame.context.switches)),
    "@@DATEFIRST": ("tinyint", lambda frame: frame.context.settings.datefirst),
    "@@LOCK_TIMEOUT": ("int", lambda frame: frame.context.settings.lock_timeout),
    "@@TEXTSIZE": ("int", lambda frame: frame.context.settings.textsize),
    "@@LANGUAGE": ("sysname", lambda frame: "us_english"),
    "@@LANGID": ("smallint", lambda frame: 0),
    "@@MAX_PRECISION": ("tinyint", lambda frame: t.MAX_PRECISION),
    "@@MAX_CONNECTIONS": ("int", lambda frame: 32767),
    "@@DBTS": ("varbinary(8)", partial(_rowversion, active=False)),
    "MIN_ACTIVE_ROWVERSION": ("binary(8)", partial(_rowversion, active=True)),
    "ERROR_NUMBER": ("int", _caught(lambda error: error.number)),
    "ERROR_MESSAGE": ("nvarchar(4000)", _caught(lambda error: error.message[:4000])),
    "ERROR_SEVERITY": ("int", _caught(lambda error: error.severity)),
    "ERROR_STATE": ("int", _caught(lambda error: error.state)),
    "ERROR_LINE": ("int", _caught(lambda error: error.line)),
    "ERROR_PROCEDURE": ("sysname", _caught(lambda error: error.procedure or None)),
    "HOST_NAME": ("sysname", lambda frame: frame.context.client.host),
    "HOST_ID": ("char(10)", lambda frame: str(frame.context.client.process_id).ljust(10)),
    "APP_NAME PROGRAM_NAME": ("sysname", lambda frame: frame.context.client.application),
    "CONTEXT_INFO": ("varbinary(128)", lambda frame: frame.context.context_info),
    "ORIGINAL_LOGIN": ("nvarchar(4000)", lambda frame: frame.context.login.name),
    "ORIGINAL_DB_NAME": ("sysname", lambda frame: frame.context.record(frame.context.first_database).name),
    "SYSTEM_USER": ("sysname", lambda frame: frame.context.login_name),
    "CURRENT_USER SESSION_USER USER": ("sysname", lambda frame: frame.token().principal.name),
}


def _bind_reading(name: str, of: str, read: Callable[[Frame], Any], operands: Sequence[Operand]) -> Operation:
    check_count(name, len(operands), 0, 0)
    return Operation(type_of(of), lambda: read(current()))


for _names, _reading in _READINGS.items():
    for _name in _names.split():
        binds(_name)(partial(_bind_reading, _name, *_reading))


@scalar("SESSION_CONTEXT", "sql_variant", "sysname")
def _session_value(frame: Frame, key: str | None) -> Value:
    return frame.context.session_values.get(key or "", (None, False))[0]


@scalar("SESSIONPROPERTY", "sql_variant", "sysname")
def _session_property(frame: Frame, name: str | None) -> Value:
    name = (name or "").upper()
    return variant.pack(t.INT, int(name in frame.context.switches)) if name in OPTION_BITS else None


@scalar("CONNECTIONPROPERTY", "sql_variant", "sysname")
def _connection_property(_: Frame, name: str | None) -> Value:
    known = {"net_transport": "TCP", "physical_net_transport": "TCP", "protocol_type": "TSQL", "auth_scheme": "SQL"}
    return as_variant(property_of(known, name, "local_net_address local_tcp_port client_net_address"))


@scalar("GETANSINULL", "smallint", "sysname?")
def _ansi_null(frame: Frame, *_: str | None) -> bool:
    return "ANSI_NULL_DFLT_ON" in frame.context.switches


@scalar("CURSOR_STATUS", "smallint", "sysname", "sysname")
def _cursor_status(frame: Frame, scope: str | None, name: str | None) -> int:
    name = fold(name or "")
    cursor = (frame.context.cursors if fold(scope or "") == "global" else frame.cursors).get(name)
    if cursor is None:
        return -2 if name in frame.program.cursor_variables else -3
    return int(cursor.is_dynamic or bool(cursor.result.rows)) if cursor.result else -1


@scalar("TRIGGER_NESTLEVEL", "int", "int?", "sysname?", "sysname?")
def _trigger_level(frame: Frame, id: int | None = 0, *_: str | None) -> int | None:
    count = 0
    at: Frame | None = frame
    while at:
        count += bool(at.firing and at.module and id in (0, at.module.id))
        at = at.parent
    return None if id is None else count


@scalar("COLUMNS_UPDATED", "varbinary(4000)")
def _columns_updated(frame: Frame) -> bytes | None:
    if not frame.firing or not isinstance(frame.module, Trigger):
        return None
    parent = frame.catalog.get(SchemaObject, frame.module.parent)
    columns = parent.columns if isinstance(parent, Table | Module) else ()
    mask = sum(1 << (column.id - 1) for column in columns if frame.column_updated(column.name))
    return mask.to_bytes((columns[-1].id + 7) // 8, "little") if mask else b""


@binds("FORMATMESSAGE")
def _format_message(operands: Sequence[Operand]) -> Operation | None:
    if not operands or operands[0].type.kind not in t.INTEGERS:
        return None
    types = [operand.type for operand in operands[1:]]

    def run(number: int | None, *values: Value) -> str | None:
        message = messages.find(current().server, number or 0)
        return substitute(message.text, list(zip(types, values, strict=True)))[:2047] if message else None

    return Operation(t.nvarchar(2048), run)
