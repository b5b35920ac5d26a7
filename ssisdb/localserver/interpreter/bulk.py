"""Bulk loads: from a client after INSERT BULK, and from a file with BULK INSERT."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.ddl import places
from ssisdb.localserver.errors import Ends, NotSupported, SqlError
from ssisdb.localserver.interpreter import bulk_files
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.data import load_target
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.program import Step
from ssisdb.localserver.interpreter.registry import Action, compiles
from ssisdb.localserver.output import Command, Row
from ssisdb.localserver.schema import Table
from ssisdb.localserver.storage.locks import Cancelled
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Column, SqlType

_CHUNK_ROWS = 5000
_FILE_OPTIONS = {
    *("FIELDTERMINATOR", "ROWTERMINATOR", "FIRSTROW", "LASTROW", "FORMAT", "FIELDQUOTE", "CODEPAGE", "DATAFILETYPE"),
    *("KEEPIDENTITY", "KEEPNULLS", "CHECK_CONSTRAINTS", "FIRE_TRIGGERS", "MAXERRORS", "TABLOCK", "BATCHSIZE"),
    *("ROWS_PER_BATCH", "KILOBYTES_PER_BATCH", "ORDER"),
}


@compiles(tree.BulkInsert, rowcount=None)
def _bulk_insert(node: tree.BulkInsert, binder: Binder) -> Action:
    load_target(binder, node.table)
    return partial(_announce, node) if node.path is None else partial(_load_file, node, node.path)


def _announce(node: tree.BulkInsert, frame: Frame) -> None:
    frame.context.announced_load = node
    frame.done()


def _load_file(node: tree.BulkInsert, path: str, frame: Frame) -> None:
    for option in node.options.keys() - _FILE_OPTIONS:
        raise NotSupported(f"The BULK INSERT option {option}")
    columns = [column for column in load_target(Binder(frame), node.table).columns if not column.computed]
    keeps_identity = "KEEPIDENTITY" in node.options
    wanted = [
        at
        for at, each in enumerate(columns)
        if each.type.kind is not t.Kind.TIMESTAMP and (keeps_identity or not each.identity)
    ]
    with bulk_files.open_file(frame, path) as file:
        records = bulk_files.records(file, node.options, len(columns))
        rows = bulk_files.converted(records, columns, wanted, int(node.options.get("FIRSTROW", 1)))
        names, types = [columns[at].name for at in wanted], [columns[at].type for at in wanted]
        count = _load(frame, node, names, types, rows, keep_identity=keeps_identity)
    frame.context.rowcount = count
    frame.done(Command.BULK_INSERT, count)


def load_from_client(frame: Frame, columns: Sequence[Column], rows: Iterable[Row]) -> int:
    node, frame.context.announced_load = frame.context.announced_load, None
    if node is None:
        raise SqlError(4022, "Bulk load data was expected but not sent, or sent but not announced.", ends=Ends.BATCH)
    names = node.columns or [column.name for column in columns]
    if len(names) != len(columns):
        raise SqlError(4804, "While reading current row from host, a premature end-of-message was encountered.")
    return _load(frame, node, names, [column.type for column in columns], iter(rows), keep_identity=True)


def _load(
    frame: Frame,
    node: tree.BulkInsert,
    names: Sequence[str],
    types: Sequence[SqlType],
    rows: Iterator[Row],
    *,
    keep_identity: bool,
) -> int:
    context, options = frame.context, node.options
    count = 0

    def loader(binder: Binder) -> Action:
        target = load_target(binder, node.table)
        fires = "FIRE_TRIGGERS" in options
        # Rows go in unchecked unless CHECK_CONSTRAINTS is given, so that takes more than the right to insert.
        unchecked = target if isinstance(target, Table) and "CHECK_CONSTRAINTS" not in options else None
        if unchecked and (unchecked.checks or unchecked.foreign_keys):
            binder.demand(target, "ALTER")
        binder.needs.locks_first = True
        if not fires and binder.triggers(target, "INSERT"):
            binder.demand(target, "ALTER")
        load = compiler.compile_load(
            target,
            names,
            types,
            binder,
            bulk=True,
            keep_identity=keep_identity,
            keep_nulls="KEEP_NULLS" in options or "KEEPNULLS" in options,
            check_constraints="CHECK_CONSTRAINTS" in options,
            fire_triggers=fires,
        )
        # A trigger fires once for the load, and a row may refer to one that comes later.
        self_checked = isinstance(target, Table) and any(key.parent == target.id for key in target.foreign_keys)
        size = None if self_checked or (fires and binder.triggers(target, "INSERT")) else _CHUNK_ROWS

        def run(frame: Frame) -> None:
            nonlocal count
            while chunk := list(islice(rows, size)):
                if context.locker.cancelled.is_set():
                    raise Cancelled
                count += load(frame, chunk)
            if unchecked and count:
                _distrust(frame, unchecked)

        return run

    with context.transaction:
        Step(loader).run(frame)
    return count


def _distrust(frame: Frame, table: Table) -> None:
    checks = tuple(replace(each, trusted=False) for each in table.checks)
    keys = tuple(replace(each, trusted=False) for each in table.foreign_keys)
    if table.database > 0 and (checks, keys) != (table.checks, table.foreign_keys):
        places.change(frame, table.database, [replace(table, checks=checks, foreign_keys=keys)])
