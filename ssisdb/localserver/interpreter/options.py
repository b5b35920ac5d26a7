"""The SET statements that change options."""

from dataclasses import replace
from typing import Any

from ssisdb.localserver.errors import CompileError, NotSupported, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.control import evaluator
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import Action, compiles
from ssisdb.localserver.interpreter.settings import ANSI_DEFAULTS, DESCRIBING, OPTION_BITS
from ssisdb.localserver.schema import SchemaObject, Table
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.options import check_language

_WITHOUT_EFFECT = ("STATISTICS IO", "STATISTICS TIME", "FORCEPLAN", "REMOTE_PROC_TRANSACTIONS", "NO_BROWSETABLE")
_ONLY_OFF = (
    *("NUMERIC_ROUNDABORT", "NOEXEC", "PARSEONLY", "SHOWPLAN_ALL", "SHOWPLAN_TEXT"),
    *("SHOWPLAN_XML", "STATISTICS PROFILE", "STATISTICS XML"),
)
_DATE_FORMATS = ("mdy", "dmy", "ymd", "ydm", "myd", "dym")
_PRIORITIES = {"LOW": -5, "NORMAL": 0, "HIGH": 5}
_NUMBERS = ("DATEFIRST", "LOCK_TIMEOUT", "ROWCOUNT", "TEXTSIZE", "QUERY_GOVERNOR_COST_LIMIT")


@compiles(tree.SetOption, describes=True)
def _set_option(node: tree.SetOption, binder: Binder) -> Action:
    if isinstance(node.value, bool):
        return _switch(node.names, node.value)
    (name,) = node.names
    of = t.INT if name in _NUMBERS else t.varbinary(128) if name == "CONTEXT_INFO" else t.SYSNAME
    value = evaluator(node.value, binder, of)

    def run(frame: Frame) -> None:
        context = frame.context
        if name == "CONTEXT_INFO":
            context.context_info = (value(frame) or b"").ljust(128, b"\0")
        else:
            changes = _changes(name, value(frame))
            if any(getattr(context.settings, field) != new for field, new in changes.items()):
                context.apply(replace(context.settings, **changes))
        if name == "LANGUAGE":
            context.inform(5703, "Changed language setting to us_english.")

    return run


def _changes(name: str, value: Any) -> dict[str, Any]:
    if name == "LANGUAGE":
        check_language(str(value))
        return {"datefirst": 7, "dateformat": "mdy"}
    if name == "DATEFORMAT":
        value = str(value).lower()
        if value not in _DATE_FORMATS:
            raise SqlError(2741, f"SET DATEFORMAT date order '{value}' is invalid.")
    elif name == "DEADLOCK_PRIORITY":
        value = _PRIORITIES.get(str(value).upper(), value)
        if str(value) not in map(str, range(-10, 11)):
            raise SqlError(
                2755, "SET DEADLOCK_PRIORITY option is invalid. Valid options are {HIGH | NORMAL | LOW | [-10 ... 10]}."
            )
        value = int(value)
    elif name == "DATEFIRST" and value not in range(1, 8):
        raise SqlError(2742, f"SET DATEFIRST {value or 0} is out of range.")
    elif value is None or (name == "ROWCOUNT" and value < 0):
        raise SqlError(507, f"Invalid argument for SET {name}. Must be a non-null non-negative integer.", state=2)
    return {} if name == "QUERY_GOVERNOR_COST_LIMIT" else {name.lower(): value}


def _switch(written: tuple[str, ...], on: bool) -> Action:
    names = set(written)
    if "ANSI_DEFAULTS" in names:
        names = (names - {"ANSI_DEFAULTS"}) | {*ANSI_DEFAULTS, "IMPLICIT_TRANSACTIONS"}
    for name in names:
        if name not in (*OPTION_BITS, *_WITHOUT_EFFECT, *_ONLY_OFF, "FMTONLY"):
            raise CompileError(195, f"'{name}' is not a recognized SET option.", severity=15, state=5)
        if (on and name in _ONLY_OFF) or (not on and name == "CONCAT_NULL_YIELDS_NULL"):
            raise NotSupported(f"SET {name} {'ON' if on else 'OFF'}")
    opposite = {"ANSI_NULL_DFLT_ON"} if on and "ANSI_NULL_DFLT_OFF" in names else set()

    def run(frame: Frame) -> None:
        context = frame.context
        context.switches = (context.switches | names) - opposite if on else context.switches - names
        if DESCRIBING in context.switches:
            context.switches |= {"FMTONLY"}
        if "ANSI_NULLS" in names and not frame.module:
            frame.namespace = context.namespace()

    return run


@compiles(tree.SetIdentityInsert)
def _identity_insert(node: tree.SetIdentityInsert, _: Binder) -> Action:
    def run(frame: Frame) -> None:
        context, binder = frame.context, Binder(frame)
        table = binder.find(node.table)
        if not isinstance(table, Table) or (
            table.database > 0 and not frame.token(table.database).may_use("ALTER", table)
        ):
            message = f'Cannot find the object "{node.table}" because it does not exist or you do not have permissions.'
            raise SqlError(1088, message, state=11)
        if not table.identity_column:
            raise SqlError(
                8106, f"Table '{node.table}' does not have the identity property. Cannot perform SET operation."
            )
        key, before = (table.database, table.id), context.settings.identity_insert
        if node.on and before and before != key and (other := context.catalog(before[0]).get(SchemaObject, before[1])):
            message = (
                f"IDENTITY_INSERT is already ON for table '{binder.full_name(other)}'. Cannot perform SET operation "
                f"for table '{node.table}'."
            )
            raise SqlError(8107, message)
        if node.on or before == key:
            context.apply(replace(context.settings, identity_insert=key if node.on else None))

    return run
