"""sp_executesql, and the procedures behind drivers' prepared statements."""

from collections.abc import Sequence

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter import calls
from ssisdb.localserver.interpreter.assembler import batch_program
from ssisdb.localserver.interpreter.calls import Returned
from ssisdb.localserver.interpreter.data import send
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.output import Argument, ReturnValue
from ssisdb.localserver.system.describing import first_result
from ssisdb.localserver.system.registry import raw_procedure
from ssisdb.localserver.values import types as t

_MAX_PREPARED = 100_000


def _missing(procedure: str, name: str) -> SqlError:
    return SqlError(201, f"Procedure or function '{procedure}' expects parameter '{name}', which was not supplied.")


def _text(arguments: Sequence[Argument], position: int, name: str) -> str:
    if position >= len(arguments):
        return ""
    argument = arguments[position]
    if argument.value is not None and argument.type.kind not in t.UNICODE:
        raise SqlError(214, f"Procedure expects parameter '{name}' of type 'ntext/nchar/nvarchar'.", state=2)
    return str(argument.value or "")


def _run(frame: Frame, text: str, parameters: str | None, arguments: Sequence[Argument], skipped: int) -> Returned:
    if parameters is None:
        returned = calls.call_by_name(frame, text, arguments[skipped:])
    else:
        returned = calls.run_text(frame, text, parameters, arguments[skipped:], levels=2)
    if not returned.values:
        return returned
    values = [ReturnValue(each.position + skipped, each.name, each.type, each.value) for each in returned.values]
    return Returned(returned.status, values)


@raw_procedure("sp_executesql")
def _execute_sql(frame: Frame, arguments: Sequence[Argument]) -> Returned:
    if not arguments:
        raise _missing("sp_executesql", "@statement")
    return _run(frame, _text(arguments, 0, "@statement"), _text(arguments, 1, "@params"), arguments, 2)


def _prepare(frame: Frame, arguments: Sequence[Argument]) -> tuple[ReturnValue, str, str]:
    if len(arguments) < 3:
        raise _missing("sp_prepare", "@stmt")
    text, parameters = _text(arguments, 2, "@stmt"), _text(arguments, 1, "@params")
    batch_program(frame, frame.context.namespace(), text, parameters)
    return _remember(frame, arguments[0], text, parameters), text, parameters


def _remember(frame: Frame, given: Argument, text: str, parameters: str | None) -> ReturnValue:
    prepared = frame.context.prepared
    if len(prepared) >= _MAX_PREPARED:
        raise SqlError(701, f"This session has {_MAX_PREPARED:,} prepared statements. Unprepare some.", severity=17)
    handle = next(reversed(prepared), 0) + 1
    prepared[handle] = text, parameters
    return ReturnValue(0, given.name, t.INT, handle)


def _with_handle(returned: Returned, handle: ReturnValue, arguments: Sequence[Argument]) -> Returned:
    return Returned(returned.status, [handle, *returned.values]) if arguments[0].output else returned


@raw_procedure("sp_prepare")
def _prepare_only(frame: Frame, arguments: Sequence[Argument]) -> Returned:
    handle, text, parameters = _prepare(frame, arguments)
    is_single = len(batch_program(frame, frame.context.namespace(), text, parameters).steps) == 1
    if (
        is_single
        and len(arguments) > 3
        and arguments[3].value == 1
        and (columns := first_result(frame, text, parameters))
    ):
        send(frame, columns, ())
    return _with_handle(Returned(0), handle, arguments)


@raw_procedure("sp_prepexec")
def _prepare_and_run(frame: Frame, arguments: Sequence[Argument]) -> Returned:
    handle, text, parameters = _prepare(frame, arguments)
    if isinstance(arguments[0].value, int) and arguments[0].value != handle.value:
        frame.context.prepared.pop(arguments[0].value, None)
    return _with_handle(_run(frame, text, parameters, arguments, 3), handle, arguments)


@raw_procedure("sp_prepexecrpc")
def _prepare_and_call(frame: Frame, arguments: Sequence[Argument]) -> Returned:
    if len(arguments) < 2:
        raise _missing("sp_prepexecrpc", "@name")
    name = _text(arguments, 1, "@name")
    return _with_handle(_run(frame, name, None, arguments, 2), _remember(frame, arguments[0], name, None), arguments)


def _handle(frame: Frame, arguments: Sequence[Argument]) -> int:
    handle = arguments[0].value if arguments else None
    if not isinstance(handle, int) or handle not in frame.context.prepared:
        raise SqlError(8179, f"Could not find prepared statement with handle {handle or 0!r}.", state=4)
    return handle


@raw_procedure("sp_execute")
def _run_prepared(frame: Frame, arguments: Sequence[Argument]) -> Returned:
    return _run(frame, *frame.context.prepared[_handle(frame, arguments)], arguments, 1)


@raw_procedure("sp_unprepare")
def _unprepare(frame: Frame, arguments: Sequence[Argument]) -> Returned:
    del frame.context.prepared[_handle(frame, arguments)]
    return Returned(0)
