"""T-SQL cursors.

Each reads its whole result when it is opened. A dynamic or keyset one reads it again when its own session has changed
rows that it may still fetch.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

from ssisdb.localserver.compiler.cursors import CursorRows, compile_cursor
from ssisdb.localserver.errors import CompileError, NotSupported, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.control import evaluator
from ssisdb.localserver.interpreter.data import send
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.program import Step
from ssisdb.localserver.interpreter.registry import Action, compiles
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import SchemaObject, Table
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.conversions import convert
from ssisdb.localserver.values.types import Value

_COPYING = {"STATIC", "INSENSITIVE", "FAST_FORWARD"}
_SCROLLING = {"SCROLL", "STATIC", "KEYSET", "DYNAMIC"}
_CONFLICTS = (
    ("LOCAL", "GLOBAL"),
    ("FORWARD_ONLY", "SCROLL"),
    ("FAST_FORWARD", "SCROLL"),
    ("STATIC", "KEYSET", "DYNAMIC", "FAST_FORWARD"),
    ("READ_ONLY", "SCROLL_LOCKS", "OPTIMISTIC"),
)


@dataclass(eq=False)
class Cursor:
    """The query sees variables as they were when the cursor was declared."""

    query: Step
    frame: Frame
    values: list[Value]
    options: set[str]
    result: CursorRows | None = None
    position: int = 0  # from 1; 0 is before the first row
    stale: bool = False
    # For each stored row, the last position that is made from it.
    uses: dict[tuple[str, Value], int] = field(default_factory=dict)

    @property
    def scrolls(self) -> bool:
        return bool(self.options & _SCROLLING) and "FORWARD_ONLY" not in self.options

    @property
    def is_dynamic(self) -> bool:
        fixed = "KEYSET" in self.options or ("SCROLL" in self.options and "DYNAMIC" not in self.options)
        return bool(self.result and self.result.tables) and not fixed

    def open(self) -> None:
        self._read()
        self.position = 0

    def _read(self) -> CursorRows:
        frame = self.frame
        saved, frame.values = frame.values, self.values
        try:
            result = self.result = cast("CursorRows", self.query.run(frame))
        finally:
            frame.values = saved
        names = [getattr(table, "storage", "") for table in result.tables]
        self.uses = {used: at for at, key in enumerate(result.keys, 1) for used in zip(names, key, strict=True)}
        self.stale = False
        if names:
            frame.context.live_cursors.add(self)
        return result

    def close(self) -> None:
        self.result = None
        self.frame.context.live_cursors.discard(self)

    def notice(self, table: Table, rowids: Iterable[int] | None) -> None:
        """Its session changes these rows, or adds some. A change to rows that it has left behind means nothing."""
        if self.result and table in self.result.tables and not self.stale:
            behind = 0 if self.scrolls else self.position
            self.stale = rowids is None or any(self.uses.get((table.storage, id), behind + 1) > behind for id in rowids)

    def _refresh(self, old: CursorRows) -> CursorRows:
        """Go on after the last fetched row that is still there."""
        places = {key: at for at, key in enumerate(self._read().keys, 1)}
        assert self.result
        if self.is_dynamic:
            self.position = next((places[key] for key in reversed(old.keys[: self.position]) if key in places), 0)
            return self.result
        if not all(key in places for key in old.keys):
            raise NotSupported("A KEYSET cursor whose rows have been deleted or no longer match")
        self.result = replace(old, rows=[self.result.rows[places[key] - 1] for key in old.keys])
        return self.result

    def move(self, direction: str, offset: int) -> Row | None:
        assert self.result
        rows = (self._refresh(self.result) if self.stale else self.result).rows
        steps = {"NEXT": 1, "PRIOR": -1, "RELATIVE": offset}
        places = {"FIRST": 1, "LAST": len(rows), "ABSOLUTE": offset if offset >= 0 else len(rows) + 1 + offset}
        wanted = self.position + steps[direction] if direction in steps else places[direction]
        self.position = min(max(wanted, 0), len(rows) + 1)
        return rows[self.position - 1] if 1 <= self.position <= len(rows) else None


@compiles(tree.DeclareCursor, in_function=True)
def _declare(node: tree.DeclareCursor, binder: Binder) -> Action:
    options, name = set(node.options), fold(node.name)
    for group in _CONFLICTS:
        if len(both := [option for option in group if option in options]) > 1:
            raise CompileError(1048, f"Conflicting cursor options {both[0]} and {both[1]}.", severity=15)
    reader = partial(compile_cursor, node.query, keyed=not options & _COPYING)
    reader(binder)
    query = Step(reader)

    def run(frame: Frame) -> None:
        context = frame.context
        cursor = Cursor(query, frame, list(frame.values), options)
        default = context.record(context.database).options.get("CURSOR_DEFAULT", "GLOBAL")
        local = name[0] == "@" or frame.program.is_function or "LOCAL" in options
        local |= default == "LOCAL" and "GLOBAL" not in options
        if name[0] != "@" and name in (frame.cursors if local else context.cursors):
            raise SqlError(16915, f"A cursor with the name '{node.name}' already exists.")
        if local:
            frame.cursors[name] = cursor
        else:
            context.cursors[name] = cursor

    return run


def compile_alias(node: tree.SetVariable) -> Action:
    """SET @cursor = another cursor."""
    if not isinstance(node.value, nodes.Variable | nodes.ColumnName):
        raise CompileError(206, "Operand type clash: the value is incompatible with cursor", state=2)
    source = node.value.name if isinstance(node.value, nodes.Variable) else node.value.parts[-1]

    def run(frame: Frame) -> None:
        frame.cursors[fold(node.name)] = _find(frame, source, False)

    return run


def _find(frame: Frame, name: str, is_global: bool) -> Cursor:
    cursor = (None if is_global else frame.cursors.get(fold(name))) or frame.context.cursors.get(fold(name))
    if fold(name) in frame.program.slots:
        raise SqlError(
            16948, f"The variable '{name}' is not a cursor variable, but it is used in a place where one is expected."
        )
    if cursor is None and name[0] == "@":
        raise SqlError(16950, f"The variable '{name}' does not currently have a cursor allocated to it.", state=2)
    if cursor is None:
        raise SqlError(16916, f"A cursor with the name '{name}' does not exist.")
    return cursor


def current_rowid(frame: Frame, name: str, is_global: bool, table: SchemaObject) -> Value:
    cursor = _find(frame, name, is_global)
    if not cursor.result:
        raise SqlError(16917, "Cursor is not open.")
    if not cursor.result.tables or "READ_ONLY" in cursor.options:
        raise SqlError(16929, "The cursor is READ ONLY.")
    if table not in cursor.result.tables:
        message = "The cursor does not include the table being modified or the table is not updatable through the"
        raise SqlError(16933, f"{message} cursor.")
    if not 1 <= cursor.position <= len(cursor.result.keys):
        raise SqlError(16931, "There are no rows in the current fetch buffer.")
    return cursor.result.keys[cursor.position - 1][cursor.result.tables.index(table)]


@compiles(tree.CursorControl, in_function=True)
def _control(node: tree.CursorControl, binder: Binder) -> Action:
    def run(frame: Frame) -> None:
        context, cursor = frame.context, _find(frame, node.name, node.is_global)
        if node.action == "OPEN":
            if cursor.result:
                raise SqlError(16905, "The cursor is already open.")
            if "CURSOR_CLOSE_ON_COMMIT" in context.switches and context.transaction.count:
                context.transaction.on_end(cursor.close)
            cursor.open()
            counted = cursor.result and not cursor.is_dynamic and "FAST_FORWARD" not in cursor.options
            context.cursor_rows = len(cursor.result.rows) if cursor.result and counted else -1
        elif node.action == "CLOSE":
            if not cursor.result:
                raise SqlError(16917, "Cursor is not open.")
            cursor.close()
            context.cursor_rows = 0
        elif frame.cursors.get(fold(node.name)) is cursor and not node.is_global:
            del frame.cursors[fold(node.name)]
        else:
            del context.cursors[fold(node.name)]

    return run


@compiles(tree.Fetch, rowcount=None, in_function=True)
def _fetch(node: tree.Fetch, binder: Binder) -> Action:
    offset = evaluator(node.offset, binder, t.INT) if node.offset else None
    slots = [binder.variable(name) for name in node.into]

    def run(frame: Frame) -> None:
        context = frame.context
        context.fetch_status = -1
        cursor = _find(frame, node.name, node.is_global)
        if not cursor.result:
            raise SqlError(16917, "Cursor is not open.", state=2)
        columns = cursor.result.columns
        if node.direction != "NEXT" and not cursor.scrolls:
            message = f"fetch: The fetch type {node.direction.lower()} cannot be used with forward only cursors."
            raise SqlError(16911, message)
        if slots and len(slots) != len(columns):
            message = (
                "Cursorfetch: The number of variables declared in the INTO list must match that of selected columns."
            )
            raise SqlError(16924, message)
        row = cursor.move(node.direction, (offset(frame) or 0) if offset else 0)
        if not slots:
            send(frame, columns, [row] if row else [])
        elif row:
            for slot, column, value in zip(slots, columns, row, strict=True):
                frame.values[slot.index] = value if slot.type == column.type else convert(value, column.type, slot.type)
        context.fetch_status, context.rowcount = (0, 1) if row else (-1, 0)

    return run
