"""DBCC, and the statements that tend statistics and storage, which need no tending here."""

from typing import Any

from ssisdb.localserver.ddl import places
from ssisdb.localserver.ddl.tables import set_identity
from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.control import evaluator
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import Action, compiles, runs
from ssisdb.localserver.schema import Table, View
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.batch_parser import parse_name
from ssisdb.localserver.tsql.statements import Dbcc
from ssisdb.localserver.values import decimals
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import convert

_HARMLESS_DBCC = (
    *("SHRINKDATABASE", "SHRINKFILE", "FREEPROCCACHE", "DROPCLEANBUFFERS", "FREESYSTEMCACHE", "FREESESSIONCACHE"),
    *("UPDATEUSAGE", "DBREINDEX", "INDEXDEFRAG", "CLEANTABLE"),
)
_DBCC_DONE = "DBCC execution completed. If DBCC printed error messages, contact your system administrator."


@runs(tree.Maintain)
def _maintain(node: tree.Maintain, frame: Frame) -> None:
    if node.table and not isinstance(places.existing(frame, node.table), Table | View):
        raise SqlError(2706, f"Table '{node.table.name}' does not exist.", state=6)


@compiles(Dbcc)
def _dbcc(node: Dbcc, binder: Binder) -> Action:
    if node.command not in ("CHECKIDENT", *_HARMLESS_DBCC):
        raise NotSupported(f"DBCC {node.command}")
    arguments = [evaluator(argument, binder, t.nvarchar(776)) for argument in node.arguments]

    def run(frame: Frame) -> None:
        notes = [_DBCC_DONE]
        if node.command == "CHECKIDENT":
            with frame.context.transaction:
                notes.insert(0, _check_identity(frame, *(argument(frame) for argument in arguments[:3])))
        for note in () if "NO_INFOMSGS" in node.options else notes:
            frame.context.inform(2528 if note is _DBCC_DONE else 7998, note)
        frame.done()

    return run


def _check_identity(frame: Frame, name: Any = "", action: Any = "RESEED", new: Any = None) -> str:
    parsed = parse_name(name or "")
    table = parsed and places.existing(frame, parsed, "CONTROL")
    if not isinstance(table, Table):
        raise SqlError(
            2501, f'Cannot find a table or object with the name "{name}". Check the system catalog.', state=45
        )
    column = table.identity_column
    if not column or not column.identity:
        raise SqlError(7997, f"'{table.name}' does not contain an identity column.")
    if str(action).upper() not in ("RESEED", "NORESEED"):
        raise SqlError(2560, "Parameter 2 is incorrect for this DBCC statement.", state=9)
    store = frame.context.store(table.database)
    last, used = store.database.counters.get(table.id, (column.identity.seed, False))
    note = f"Checking identity information: current identity value '{last if used else 'NULL'}'"
    if new is not None:
        set_identity(frame, table, (convert(new, t.NVARCHAR_MAX, t.BIGINT), used))
        return note + "."
    [(highest,)] = store.connection.execute(f"SELECT max({column.storage}) FROM {table.storage}").fetchall()
    highest = None if highest is None else decimals.unpack(highest)
    if str(action).upper() == "RESEED" and highest is not None and highest > last:
        set_identity(frame, table, (highest, True))
    return f"{note}, current column value '{'NULL' if highest is None else highest}'."
