"""Runs a program's steps, and decides what each error ends."""

import apsw

from ssisdb.localserver.environment import active
from ssisdb.localserver.errors import INTERNAL_ERROR, CompileError, Ends, NotSupported, SqlError, internal_error
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.context import Context
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.program import Step, TableVariable, refusing_unknown_columns
from ssisdb.localserver.output import Command
from ssisdb.localserver.schema import TEMPORARY, SchemaObject, Table
from ssisdb.localserver.storage import tables
from ssisdb.localserver.storage.locks import Cancelled

_UNCATCHABLE = (NotSupported.NUMBER, INTERNAL_ERROR)
_TRUNCATIONS = (2628, 8152)
_ARITHMETIC = (220, 232, 8115, 8134)


class Aborted(Exception):
    """An error that the client has been told of ends the batch."""


def run(frame: Frame) -> bool:
    """Run the frame's program, then release what it held. False if an error ended it."""
    active.frame = frame
    try:
        return _run_steps(frame)
    except Cancelled:
        # The option ends with its procedure, before the request does.
        if "XACT_ABORT" in frame.context.switches and frame.context.transaction.count:
            frame.context.transaction.doomed = True
        raise
    finally:
        close(frame)
        if frame.parent:
            active.frame = frame.parent


def _run_steps(frame: Frame) -> bool:
    context, steps = frame.context, frame.program.steps
    cancelled = context.locker.cancelled.is_set
    position, end = 0, len(steps)
    while position < end:
        step = frame.step = steps[position]
        position += 1
        if cancelled():
            raise Cancelled
        if "FMTONLY" in context.switches and not step.describes:
            continue
        context.ticks += 1
        try:
            if step.run(frame):
                position = step.target
        except (Cancelled, Aborted, OSError):
            raise
        except Exception as failure:
            error = as_sql_error(context, failure)
        else:
            if step.rowcount is not None:
                context.rowcount = step.rowcount
            if not step.sets_error:
                context.error = 0
            continue
        active.frame = frame
        following = _recover(frame, step, error)
        if following is None:
            return False
        position = following
    return True


def as_sql_error(context: Context, failure: Exception) -> SqlError:
    if isinstance(failure, SqlError):
        # A traceback would keep SQLite's cursors open, and with them an old snapshot.
        failure.__traceback__ = failure.__context__ = failure.__cause__ = None
        lenient = _TRUNCATIONS if "ARITHABORT" in context.switches else _TRUNCATIONS + _ARITHMETIC
        if "ANSI_WARNINGS" not in context.switches and failure.number in lenient:
            return NotSupported("Truncation or overflow under SET ANSI_WARNINGS OFF")
        return failure
    if isinstance(failure, apsw.InterruptError):
        raise Cancelled from None
    if isinstance(failure, RecursionError):
        return SqlError(
            8631, "Internal error: Server stack limit has been reached.", severity=17, ends=Ends.TRANSACTION
        )
    if isinstance(failure, apsw.FullError):
        return SqlError(1105, "Could not allocate space: the disk is full.", severity=17, ends=Ends.TRANSACTION)
    if isinstance(failure, apsw.IOError | apsw.CantOpenError | apsw.CorruptError):
        number = 824 if isinstance(failure, apsw.CorruptError) else 823
        return SqlError(number, f"A database's file cannot be read or written: {failure}.", ends=Ends.TRANSACTION)
    return internal_error(failure, Ends.TRANSACTION)


def _recover(frame: Frame, step: Step, error: SqlError) -> int | None:
    """Where to go on after an error; None to leave this scope."""
    context = frame.context
    if not error.line:
        error.line = step.line
        error.procedure = frame.module.name if frame.module else ""
    context.error, context.rowcount = error.number, 0
    if frame.program.is_function:
        raise error
    aborting = "XACT_ABORT" in context.switches
    if error.number not in _UNCATCHABLE and error.ends is not Ends.CONNECTION:
        if step.handler is not None and error.ends is not Ends.SCOPE:
            if context.transaction.count and (aborting or error.ends is Ends.TRANSACTION):
                context.transaction.doomed = True
            if context.open_result:
                context.open_result = False
                frame.done(Command.SELECT, 0, result=True)
            frame.caught[step.handler] = error
            return step.handler
        if caller_catches(frame):
            if aborting or error.ends is Ends.SCOPE:
                error.ends = Ends.TRANSACTION if aborting else Ends.STATEMENT
            raise error
    frame.worst_severity = max(frame.worst_severity, error.severity)
    ends = report(context, error, nested=frame.parent is not None, is_change=step.is_change)
    if ends >= Ends.BATCH:
        raise Aborted
    return None if ends is Ends.SCOPE else step.after


def caller_catches(frame: Frame) -> bool:
    caller = frame.parent
    while caller and not (caller.step and caller.step.handler is not None):
        caller = caller.parent
    return caller is not None


def report(context: Context, error: SqlError, *, nested: bool, is_change: bool = False) -> Ends:
    """Send an error that nothing caught, roll back if it calls for that, and say how much it ends."""
    if error.ends is Ends.CONNECTION:
        raise error
    ends = error.ends
    if "XACT_ABORT" in context.switches and ends is not Ends.NOTHING and error.severity != 15:
        ends = Ends.TRANSACTION
    context.error, context.open_result = error.number, False
    error.line = error.line or 1
    context.out.message(error)
    if ends is Ends.TRANSACTION:
        context.rollback()
    elif is_change and ends is Ends.STATEMENT and error.number not in (229, 544, 545):
        context.inform(3621, "The statement has been terminated.", state=0)
    context.out.done(nested=nested)
    return ends


def check(frame: Frame, *, scoped: bool = True) -> None:
    """Compile every statement beforehand, as SQL Server does. Those that name what does not exist yet must wait."""
    active.frame = frame
    for step in frame.program.steps:
        if step.rebinds:
            return
        binder = Binder(frame, scoped=scoped)
        try:
            with refusing_unknown_columns(binder):
                step.replan(binder) if scoped else step.compile(binder)
        except SqlError as error:
            if isinstance(error, CompileError) and not binder.needs.missing:
                error.line = error.line or step.line
                raise


def check_batch(frame: Frame) -> None:
    program = frame.program
    if len(program.steps) > 1 and not program.checked:
        try:
            check(frame)
        except BaseException:
            close(frame)
            raise
        program.checked = True


def close(frame: Frame) -> None:
    for table in frame.own_tables:
        TableVariable.release(frame.context, table)
    frame.own_tables.clear()
    if frame.made_temporary and frame.parent:
        drop_temporary(frame.context, frame.level)


def drop_temporary(context: Context, level: int) -> None:
    """Drop the #tables of `level` and deeper, which even a doomed transaction may do."""
    store, transaction = context.store(TEMPORARY), context.transaction
    gone = [item for item in store.catalog.all(SchemaObject) if item.schema >= level]
    if not gone:
        return
    doomed, transaction.doomed = transaction.doomed, False
    try:
        with transaction, transaction.write(store):
            for item in gone:
                if isinstance(item, Table):
                    tables.drop(store.connection, item)
            transaction.change(store, remove=gone)
    finally:
        transaction.doomed = doomed
