"""PRINT, THROW and RAISERROR."""

from typing import Any

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.errors import CompileError, Ends, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.control import evaluator
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import Action, compiles
from ssisdb.localserver.system import messages
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import convert, converter
from ssisdb.localserver.values.functions.messages import check_arguments, substitute

_FIRST_USER_MESSAGE = 50000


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
                "number in the valid range of 50000 to 2147483647."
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
    check_arguments([value.type for value in values], 4)

    def run(frame: Frame) -> None:
        context, severity, state = frame.context, severity_of(frame) or 0, state_of(frame) or 0
        if first.type.kind in t.TEXTS:
            number, template = _FIRST_USER_MESSAGE, str(first.run(frame) or "")
        else:
            number = convert(first.run(frame), first.type, t.INT) or 0
            known = messages.raisable(frame.server, number, severity, state)
            template, severity = known.text, known.severity if severity < 0 else severity
        text = substitute(template, [(value.type, value.run(frame)) for value in values])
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
