"""Assignments, messages, waits, transactions and changes of context."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.errors import CompileError, Ends, NotSupported, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import Action, compiles, runs
from ssisdb.localserver.records import Class, Principal
from ssisdb.localserver.schema import Routine
from ssisdb.localserver.security.tokens import Identity
from ssisdb.localserver.storage.locks import Cancelled
from ssisdb.localserver.system import messages
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import temporal
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.conversions import convert, converter
from ssisdb.localserver.values.functions.messages import substitute
from ssisdb.localserver.values.types import SqlType

_MAX_MESSAGE = 2047
_FIRST_USER_MESSAGE = 50000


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


@compiles(tree.Print)
def _print(node: tree.Print, binder: Binder) -> Action:
    compiled = compiler.compile_expression(node.value, binder)
    of = compiled.type
    binary = of.kind in t.BINARIES
    change = None if binary else converter(of, t.NVARCHAR_MAX)
    limit = 4000 if of.kind in t.UNICODE else 8000

    def run(frame: Frame) -> None:
        value: Any = compiled.run(frame)
        text = "" if value is None else "0x" + value.hex().upper() if binary else change(value) if change else value
        _inform(frame, SqlError(0, text[:limit], severity=0))

    return run


def _inform(frame: Frame, message: SqlError) -> None:
    message.line = frame.step.line if frame.step else 1
    message.procedure = frame.module.name if frame.module else ""
    frame.context.out.message(message)


@compiles(tree.Throw)
def _throw(node: tree.Throw, binder: Binder) -> Action:
    def rethrow(frame: Frame) -> None:
        caught = frame.handled_error
        assert caught
        error = SqlError(caught.number, caught.message, severity=caught.severity, state=caught.state, ends=Ends.BATCH)
        error.line, error.procedure = caught.line, caught.procedure
        raise error

    if not node.arguments:
        return rethrow
    types = (t.INT, t.nvarchar(2048), t.INT)
    arguments = [evaluator(argument, binder, of) for argument, of in zip(node.arguments, types, strict=True)]

    def throw(frame: Frame) -> None:
        number, text, state = (argument(frame) for argument in arguments)
        if number is None or number < _FIRST_USER_MESSAGE:
            message = (
                f"Error number {number or 0} in the THROW statement is outside the valid range. Specify an error "
                "number "
                "in the valid range of 50000 to 2147483647."
            )
            raise SqlError(35100, message, state=10)
        if state is not None and not 0 <= state <= 255:
            raise SqlError(2756, f"Invalid value {state} for state. State value must not be less than 0.")
        raise SqlError(number, (text or "").replace("%%", "%"), state=state or 0, ends=Ends.BATCH)

    return throw


@compiles(tree.RaiseError, sets_error=True)
def _raiserror(node: tree.RaiseError, binder: Binder) -> Action:
    first, *values = (compiler.compile_expression(each, binder) for each in (node.arguments[0], *node.arguments[3:]))
    severity_of, state_of = (evaluator(argument, binder, t.INT) for argument in node.arguments[1:3])
    if len(values) > 20:
        raise CompileError(
            2747, "Too many substitution parameters for RAISERROR. Cannot exceed 20 substitution parameters."
        )
    for number, value in enumerate(values, 4):
        if value.type.kind not in t.INTEGERS | t.STRINGS | t.BINARIES | {t.Kind.NULL}:
            message = f"Cannot specify {value.type.name} data type (parameter {number}) as a substitution parameter."
            raise CompileError(2748, message)

    def run(frame: Frame) -> None:
        context, severity, state = frame.context, severity_of(frame) or 0, state_of(frame) or 0
        if first.type.kind in t.TEXTS:
            number, template = _FIRST_USER_MESSAGE, str(first.run(frame) or "")
        else:
            number = convert(first.run(frame), first.type, t.INT) or 0
            known = messages.raisable(frame.server, number, severity, state)
            template, severity = known.text, known.severity if severity < 0 else severity
        text = substitute(template, [(value.type, value.run(frame)) for value in values])
        text = text if len(text) <= _MAX_MESSAGE else text[: _MAX_MESSAGE - 3] + "..."
        severity, state = min(max(severity, 0), 25), 1 if state < 0 else state % 256
        if "LOG" in node.options and not context.sysadmin:
            raise SqlError(
                2778, "Only System Administrator can specify WITH LOG option for RAISERROR command.", state=2
            )
        if severity > 18 and "LOG" not in node.options:
            message = (
                "Error severity levels greater than 18 can only be specified by members of the sysadmin role, using "
                "the WITH LOG option."
            )
            raise SqlError(2754, message)
        if severity > 10:
            ends = Ends.CONNECTION if severity >= 20 else Ends.NOTHING
            raise SqlError(number, text, severity=severity, state=state, ends=ends)
        _inform(frame, SqlError(number, text, severity=severity % 10, state=state))
        context.error = number if "SETERROR" in node.options else 0
        if "NOWAIT" in node.options:
            context.out.flush()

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


@compiles(tree.TransactionControl)
def _transaction(node: tree.TransactionControl, binder: Binder) -> Action:
    name_of = evaluator(node.name, binder, t.nvarchar(32)) if node.name else None
    if isinstance(node.name, nodes.Literal) and len(node.name.text) > 32:
        message = f"The identifier that starts with '{node.name.text[:32]}' is too long. Maximum length is 32."
        raise CompileError(103, message, severity=15, state=2)
    act = {"BEGIN": _begin, "COMMIT": _commit, "ROLLBACK": _rollback, "SAVE": _save}[node.action]

    def run(frame: Frame) -> None:
        act(frame, name_of(frame) if name_of else None)
        frame.done()

    return run


def _begin(frame: Frame, name: str | None) -> None:
    frame.context.begin_implicitly()
    frame.context.begin(name)


def _refuse_if_doomed(frame: Frame) -> None:
    if frame.context.transaction.doomed:
        message = (
            "The current transaction cannot be committed and cannot support operations that write to the log file. "
            "Roll back the transaction."
        )
        raise SqlError(3930, message, ends=Ends.BATCH)


def _commit(frame: Frame, _: str | None) -> None:
    transaction = frame.context.transaction
    if not transaction.count:
        raise SqlError(3902, "The COMMIT TRANSACTION request has no corresponding BEGIN TRANSACTION.")
    _refuse_if_doomed(frame)
    if transaction.count == 1 and frame.context.inserting_results:
        message = (
            "Cannot use the COMMIT statement within an INSERT-EXEC statement unless BEGIN TRANSACTION is used first."
        )
        raise SqlError(3916, message, state=0, ends=Ends.TRANSACTION)
    if transaction.count > 1:
        transaction.count -= 1
    else:
        frame.context.commit()


def _rollback(frame: Frame, name: str | None) -> None:
    transaction = frame.context.transaction
    if not transaction.count:
        raise SqlError(3903, "The ROLLBACK TRANSACTION request has no corresponding BEGIN TRANSACTION.")
    if frame.context.inserting_results:
        raise SqlError(
            3915, "Cannot use the ROLLBACK statement within an INSERT-EXEC statement.", ends=Ends.TRANSACTION
        )
    if name and transaction.doomed and name != transaction.name:
        message = (
            "The current transaction cannot be committed and cannot be rolled back to a savepoint. Roll back the "
            "entire transaction."
        )
        raise SqlError(3931, message, ends=Ends.BATCH)
    if name and not transaction.doomed and transaction.rollback_to(name):
        return
    if name and name != transaction.name:
        raise SqlError(6401, f"Cannot roll back {name}. No transaction or savepoint of that name was found.")
    frame.context.rollback()


def _save(frame: Frame, name: str | None) -> None:
    if not frame.context.transaction.count:
        raise SqlError(
            628, "Cannot issue SAVE TRANSACTION when there is no active transaction.", state=0, ends=Ends.BATCH
        )
    _refuse_if_doomed(frame)
    frame.context.transaction.save(name or "")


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


def identity_of(node: tree.ExecuteAs, binder: Binder) -> Callable[[Frame], Identity]:
    if node.name is None:
        return lambda frame: frame.context.identities[max(frame.base_identities - 2, 0) if _switched(frame) else -1]
    name_of = evaluator(node.name, binder, t.SYSNAME)

    def find(frame: Frame) -> Identity:
        context, name = frame.context, name_of(frame) or ""
        is_login = node.kind == "LOGIN"
        token = context.server_token if is_login else frame.token()
        target = token.catalog.named(Principal, name)
        on = Class.SERVER_PRINCIPAL if is_login else Class.DATABASE_PRINCIPAL
        if not target or target.kind != "S" or not target.sid or not token.may("IMPERSONATE", on, target.id, target.id):
            message = (
                f"Cannot execute as the {'server' if is_login else 'database'} principal because the principal "
                f'"{name}" does not exist, this type of principal cannot be impersonated, or you do not have '
                "permission."
            )
            raise SqlError(15406 if is_login else 15517, message, ends=Ends.BATCH)
        return Identity(target.sid, None if is_login else context.database, target.id, not node.no_revert)

    return find


def _switched(frame: Frame) -> bool:
    return frame.module is not None and frame.module.execute_as is not None


@compiles(tree.ExecuteAs)
def _execute_as(node: tree.ExecuteAs, binder: Binder) -> Action:
    identity = identity_of(node, binder)

    def run(frame: Frame) -> None:
        context = frame.context
        before = context.identities
        context.impersonate((*before, identity(frame)))
        try:
            context.token(context.database)
        except SqlError:
            context.impersonate(before)
            raise
        _renew_namespace(frame)

    return run


def _renew_namespace(frame: Frame) -> None:
    if not frame.module:
        frame.namespace = frame.context.namespace()


@compiles(tree.Revert)
def _revert(node: tree.Revert, binder: Binder) -> Action:
    def run(frame: Frame) -> None:
        context = frame.context
        if len(context.identities) <= frame.base_identities:
            return
        identity = context.identities[-1]
        if not identity.revertible:
            raise SqlError(15196, 'The current security context is non-revertible. The "Revert" statement failed.')
        if identity.database not in (None, context.database):
            message = (
                "The current security context cannot be reverted. Please switch to the original database where "
                "'Execute As' was called and try it again."
            )
            raise SqlError(15199, message)
        context.impersonate(context.identities[:-1])
        _renew_namespace(frame)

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
