"""T-SQL cursors. Each reads its whole result when it is opened, as a STATIC one does."""

from dataclasses import dataclass
from functools import partial
from typing import cast

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.errors import CompileError, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.control import evaluator
from ssisdb.localserver.interpreter.data import send
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.program import Step
from ssisdb.localserver.interpreter.registry import Action, compiles
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.conversions import convert
from ssisdb.localserver.values.types import Column, Value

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
    scrolls: bool
    columns: tuple[Column, ...] = ()
    rows: list[Row] | None = None
    position: int = 0  # from 1; 0 is before the first row

    def open(self) -> None:
        frame = self.frame
        saved, frame.values = frame.values, self.values
        try:
            self.columns, self.rows = cast("tuple[tuple[Column, ...], list[Row]]", self.query.run(frame))
        finally:
            frame.values = saved
        self.position = 0

    def close(self) -> None:
        self.rows = None

    def move(self, direction: str, offset: int) -> Row | None:
        assert self.rows is not None
        count = len(self.rows)
        steps = {"NEXT": 1, "PRIOR": -1, "RELATIVE": offset}
        places = {"FIRST": 1, "LAST": count, "ABSOLUTE": offset if offset >= 0 else count + 1 + offset}
        wanted = self.position + steps[direction] if direction in steps else places[direction]
        self.position = min(max(wanted, 0), count + 1)
        return self.rows[self.position - 1] if 1 <= self.position <= count else None


def _reader(query: nodes.Query, binder: Binder) -> Action:
    plan = compiler.compile_query(query, binder)
    if plan.assign or (query.first_select and query.first_select.into):
        raise CompileError(154, "variable assignment is not allowed in a cursor declaration.", severity=15, state=3)
    return lambda frame: (tuple(plan.columns), list(plan.rows(frame)))


@compiles(tree.DeclareCursor, in_function=True)
def _declare(node: tree.DeclareCursor, binder: Binder) -> Action:
    options, name = set(node.options), fold(node.name)
    for group in _CONFLICTS:
        if len(both := [option for option in group if option in options]) > 1:
            raise CompileError(1048, f"Conflicting cursor options {both[0]} and {both[1]}.", severity=15)
    _reader(node.query, binder)
    query = Step(partial(_reader, node.query))
    scrolls = bool(options & _SCROLLING) and "FORWARD_ONLY" not in options

    def run(frame: Frame) -> None:
        context = frame.context
        cursor = Cursor(query, frame, list(frame.values), scrolls)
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
    if cursor is None and name[0] == "@":
        raise SqlError(16950, f"The variable '{name}' does not currently have a cursor allocated to it.", state=2)
    if cursor is None:
        raise SqlError(16916, f"A cursor with the name '{name}' does not exist.")
    return cursor


@compiles(tree.CursorControl, in_function=True)
def _control(node: tree.CursorControl, binder: Binder) -> Action:
    def run(frame: Frame) -> None:
        context, cursor = frame.context, _find(frame, node.name, node.is_global)
        if node.action == "OPEN":
            if cursor.rows is not None:
                raise SqlError(16905, "The cursor is already open.")
            if "CURSOR_CLOSE_ON_COMMIT" in context.switches and context.transaction.count:
                context.transaction.on_end(cursor.close)
            cursor.open()
            context.cursor_rows = len(cursor.rows or ())
        elif node.action == "CLOSE":
            if cursor.rows is None:
                raise SqlError(16917, "Cursor is not open.")
            cursor.rows, context.cursor_rows = None, 0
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
        if cursor.rows is None:
            raise SqlError(16917, "Cursor is not open.", state=2)
        if node.direction != "NEXT" and not cursor.scrolls:
            message = f"fetch: The fetch type {node.direction.lower()} cannot be used with forward only cursors."
            raise SqlError(16911, message)
        if slots and len(slots) != len(cursor.columns):
            message = (
                "Cursorfetch: The number of variables declared in the INTO list must match that of selected columns."
            )
            raise SqlError(16924, message)
        row = cursor.move(node.direction, (offset(frame) or 0) if offset else 0)
        if not slots:
            send(frame, cursor.columns, [row] if row else [])
        elif row:
            for slot, column, value in zip(slots, cursor.columns, row, strict=True):
                frame.values[slot.index] = value if slot.type == column.type else convert(value, column.type, slot.type)
        context.fetch_status, context.rowcount = (0, 1) if row else (-1, 0)

    return run
