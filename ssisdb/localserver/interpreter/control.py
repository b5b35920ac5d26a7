"""The simple statements: SET of a variable, RETURN, WAITFOR, USE and KILL."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.errors import CompileError, Ends, NotSupported, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import Action, compiles, runs
from ssisdb.localserver.schema import Routine
from ssisdb.localserver.storage.locks import Cancelled
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.conversions import convert, converter
from ssisdb.localserver.values.types import SqlType


def evaluator(node: nodes.Expression, binder: Binder, to: SqlType) -> Callable[[Frame], Any]:
    compiled = compiler.compile_expression(node, binder)
    run, change = compiled.run, converter(compiled.type, to)
    if change is None:
        return run
    return lambda frame: change(run(frame))


@compiles(tree.Refused, in_function=True)
def _refused(node: tree.Refused, binder: Binder) -> Action:
    raise NotSupported(node.construct)


@compiles(tree.SetVariable, rowcount=1, in_function=True)
def _set(node: tree.SetVariable, binder: Binder) -> Action:
    if fold(node.name) in binder.frame.program.cursor_variables:
        from ssisdb.localserver.interpreter.cursors import compile_alias

        return compile_alias(node)
    slot = binder.variable(node.name)
    index, value = slot.index, evaluator(node.value, binder, slot.type)

    def run(frame: Frame) -> None:
        frame.values[index] = value(frame)

    return run


@compiles(tree.Return, rowcount=1, in_function=True)
def _return(node: tree.Return, binder: Binder) -> Action:
    if node.value is None:
        return lambda frame: True
    module = binder.frame.module
    assert isinstance(module, Routine)
    value = evaluator(node.value, binder, module.returns or t.INT)

    def run(frame: Frame) -> bool:
        frame.result = value(frame)
        if frame.result is None and not module.returns:
            message = f"The '{module.name}' procedure attempted to return a status of NULL, which is not allowed."
            frame.context.inform(282, f"{message} A status of 0 will be returned instead.")
            frame.result = 0
        return True

    return run


@compiles(tree.WaitFor)
def _wait(node: tree.WaitFor, binder: Binder) -> Action:
    compiled = compiler.compile_expression(node.value, binder)
    if compiled.type.kind not in t.STRINGS | {t.Kind.DATETIME, t.Kind.INT, t.Kind.SMALLINT}:
        raise CompileError(9815, f"Waitfor delay and waitfor time cannot be of type {compiled.type.name}.")

    def run(frame: Frame) -> None:
        value: Any = compiled.run(frame)
        if compiled.type.kind in t.INTEGERS:
            ticks = (value or 0) * temporal.SECOND
        else:
            try:
                ticks = (convert(value, compiled.type, t.DATETIME) or 0) % temporal.DAY
            except SqlError:
                message = f"Incorrect time syntax in time string '{value}' used with WAITFOR."
                raise SqlError(148, message, severity=15, ends=Ends.BATCH) from None
        if not node.delay:
            ticks = (ticks - temporal.from_datetime(datetime.now())) % temporal.DAY
        if frame.context.locker.cancelled.wait(ticks / temporal.SECOND):
            raise Cancelled

    return run


@compiles(tree.Use, describes=True)
def _use(node: tree.Use, binder: Binder) -> Action:
    def run(frame: Frame) -> None:
        context = frame.context
        old, record = context.database_name, context.usable(node.database)
        context.database = record.id
        frame.namespace, frame.certificates = context.namespace(), ()
        if not frame.parent:
            context.out.database_changed(record.name, old)
            context.inform(5701, f"Changed database context to '{record.name}'.")
            frame.done()

    return run


@runs(tree.Kill, atomic=False)
def _kill(node: tree.Kill, frame: Frame) -> None:
    context = frame.context
    if not context.server_token.may("ALTER ANY CONNECTION"):
        raise SqlError(6102, "User does not have permission to use the KILL statement.", severity=14)
    if node.session == context.id:
        raise SqlError(6104, "Cannot use KILL to kill your own process.")
    victim = context.instance.sessions.get(node.session)
    if victim is None:
        raise SqlError(6106, f"Process ID {node.session} is not an active process ID.")
    victim.kill()
