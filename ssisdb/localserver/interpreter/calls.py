"""EXECUTE: binds arguments to parameters, and runs procedures and dynamic SQL."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, NamedTuple

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.environment import Slot, active
from ssisdb.localserver.errors import CompileError, Ends, SqlError
from ssisdb.localserver.interpreter import modules, running
from ssisdb.localserver.interpreter.assembler import batch_program
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.control import evaluator
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.impersonation import identity_of
from ssisdb.localserver.interpreter.program import Formal, Step
from ssisdb.localserver.interpreter.registry import Action, compiles
from ssisdb.localserver.interpreter.results import Reshaped
from ssisdb.localserver.output import Argument, ReturnValue, TableValue
from ssisdb.localserver.schema import Routine, SchemaObject, Table
from ssisdb.localserver.security.tokens import Identity
from ssisdb.localserver.system.registry import SystemProcedure
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.batch_parser import parse_name
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.conversions import convert
from ssisdb.localserver.values.types import SqlType, Value


class Returned(NamedTuple):
    """`status` is None if the procedure did not return. A scalar function's is of its own type."""

    status: Value
    values: Sequence[ReturnValue] = ()
    type: SqlType = t.INT

    @property
    def wire_status(self) -> int | None:
        """TDS carries a status as an int, which a scalar function's result need not be."""
        return self.status if isinstance(self.status, int) and abs(self.status) < 2**31 else None


@dataclass(frozen=True, slots=True)
class PassedVariable(TableValue):
    """A table variable, which the procedure reads in place."""

    variable: Table


def call_by_name(frame: Frame, name: str, arguments: Sequence[Argument]) -> Returned:
    parsed = parse_name(name)
    if parsed is None:
        raise SqlError(203, f"The name '{name}' is not a valid identifier.", state=2)
    binder = Binder(frame)
    found = _find(binder, parsed)
    if not frame.context.sysadmin:
        for item, permission in binder.needs.permissions:
            frame.require(item, permission)
    return _call(frame, parsed, found, arguments)


def _find(binder: Binder, name: nodes.ObjectName) -> SchemaObject | None:
    found = binder.find(name)
    if found:
        binder.demand_execute(found)
    return found


def _call(frame: Frame, name: nodes.ObjectName, found: SchemaObject | None, arguments: Sequence[Argument]) -> Returned:
    if found is None:
        raise SqlError(2812, f"Could not find stored procedure '{name}'.", state=62)
    if not isinstance(found, Routine) or found.kind not in ("P", "FN"):
        message = f"The request for procedure '{name.name}' failed because '{name.name}' is not a procedure."
        raise SqlError(2809, message)
    context = frame.context
    if frame.program.is_function and found.kind == "P":
        message = "Only functions and some extended stored procedures can be executed from within a function."
        raise SqlError(557, message, state=2)
    if found.database < 0 and name.database:
        # A system procedure runs in the database through which it is named.
        database, namespace = context.database, frame.namespace
        context.database = context.usable(name.database).id
        frame.namespace = context.namespace()
        try:
            return _call(frame, replace(name, database=None), found, arguments)
        finally:
            context.database, frame.namespace = database, namespace
    if isinstance(found, SystemProcedure):
        return found.run(frame, arguments)
    inner = modules.new_frame(frame, found)
    returned = _run(inner, found.name, arguments)
    return returned._replace(status=inner.result, type=found.returns) if found.returns else returned


def run_text(
    frame: Frame,
    text: str,
    parameters: str = "",
    arguments: Sequence[Argument] = (),
    *,
    levels: int = 1,
    identity: Identity | None = None,
) -> Returned:
    context = frame.context
    identities = context.identities
    if identity:
        context.impersonate((*identities, identity))
    try:
        namespace = context.namespace()
        try:
            inner = Frame(
                context, batch_program(frame, namespace, text, parameters), namespace, frame, frame.depth + levels
            )
            inner.certificates = frame.certificates
            running.check_batch(inner)
        except CompileError as error:
            error.ends = Ends.STATEMENT  # it ends the inner batch, and not the caller's
            raise
        finally:
            active.frame = frame
        return _run(inner, "", arguments, f"({parameters}){text}" if parameters else "")
    finally:
        if identity:
            context.impersonate(identities)


def call_python(
    frame: Frame, name: str, parameters: str, body: Callable[..., Any], arguments: Sequence[Argument]
) -> Returned:
    """A system procedure that is written in Python. Like SQL Server's, it reports its error and returns 1."""
    context = frame.context
    if "FMTONLY" in context.switches:
        return Returned(0)
    inner = Frame(context, batch_program(frame, frame.namespace, "", parameters), frame.namespace, frame, frame.depth)
    inner.certificates, inner.level = frame.certificates, frame.level
    outputs = _pass_arguments(inner, name, arguments, "")
    switches = context.switches
    context.switches |= {"NOCOUNT"}
    try:
        result = body(inner, *inner.values)
    except SqlError as error:
        error.procedure, error.line = error.procedure or f"sys.{name}", error.line or 1
        if error.ends > Ends.SCOPE or frame.program.is_function:
            raise
        error.ends = Ends.NOTHING
        _raise_or_report(inner, error)
        return Returned(1)
    finally:
        context.switches, active.frame = switches, frame
    context.error = 0
    if isinstance(result, dict):
        for parameter, value in result.items():
            inner.values[inner.program.slots[parameter].index] = value
    values = [returned_value(arguments, position, slot.type, inner.values[slot.index]) for position, slot in outputs]
    return Returned(result if isinstance(result, int) else 0, values)


def _run(frame: Frame, name: str, arguments: Sequence[Argument], query: str = "") -> Returned:
    context, transaction = frame.context, frame.context.transaction
    try:
        outputs = _pass_arguments(frame, name, arguments, query)
    except BaseException:
        running.close(frame)
        raise
    count = transaction.count
    if not modules.enter(frame):
        return Returned(None)
    if transaction.count != count and not (count == 0 and "IMPLICIT_TRANSACTIONS" in context.switches):
        message = (
            "Transaction count after EXECUTE indicates a mismatching number of BEGIN and COMMIT statements. "
            f"Previous count = {count}, current count = {transaction.count}."
        )
        _raise_or_report(frame, SqlError(266, message, state=2, procedure=name, ends=Ends.NOTHING))
    values = [returned_value(arguments, position, slot.type, frame.values[slot.index]) for position, slot in outputs]
    if frame.result is None and frame.worst_severity:
        return Returned(10 - frame.worst_severity if name else context.error, values)
    return Returned(frame.result or 0, values)


def _raise_or_report(frame: Frame, error: SqlError) -> None:
    """Output values still come back after an error that nothing catches."""
    if running.caller_catches(frame):
        raise error
    running.report(frame.context, error, nested=True)


def returned_value(arguments: Sequence[Argument], position: int, of: SqlType, value: Value) -> ReturnValue:
    argument = arguments[position]
    wanted = of if argument.type.kind is t.Kind.NULL else argument.type
    return ReturnValue(position, argument.name, wanted, _converted(value, of, wanted))


def _converted(value: Value, source: SqlType, target: SqlType) -> Value:
    if source is target or source == target:
        return value
    try:
        converted: Value = convert(value, source, target)
    except CompileError as error:
        if value is None:
            return None  # drivers give NULL whatever type they like
        error.ends = Ends.STATEMENT
        raise
    except SqlError:
        raise SqlError(8114, f"Error converting data type {source.name} to {target.name}.", state=5) from None
    return converted


def match_arguments(formals: Sequence[Formal], name: str, arguments: Sequence[Argument], query: str = "") -> list[int]:
    """For each parameter, the position of its argument, or -1 where the default serves."""
    if len(arguments) > len(formals):
        if not formals and name:
            raise SqlError(8146, f"Procedure {name} has no parameters and arguments were supplied.", state=2)
        raise SqlError(8144, f"Procedure or function {name} has too many arguments specified.", state=2)
    matched: dict[int, int] = {}
    stranger = ""
    for position, argument in enumerate(arguments):
        at: int | None = position
        if argument.name and argument.name != formals[position].name:
            wanted = fold(argument.name)
            at = next((at for at, formal in enumerate(formals) if fold(formal.name) == wanted), None)
        if at is None:
            stranger = stranger or argument.name
        elif at in matched:
            raise SqlError(8143, f"Parameter '{argument.name}' was supplied multiple times.")
        else:
            matched[at] = -1 if argument.default else position
    for at, formal in enumerate(formals):
        position = matched.setdefault(at, -1)
        if position < 0 and formal.slot and not formal.has_default:
            if query:
                message = f"The parameterized query '{query[:64]}' expects the parameter '{formal.name}', which was not"
                raise SqlError(8178, f"{message} supplied.")
            message = f"Procedure or function '{name}' expects parameter '{formal.name}', which was not supplied."
            raise SqlError(201, message, state=4)
        if position >= 0 and arguments[position].output and not formal.output:
            message = (
                f'The formal parameter "{formal.name}" was not declared as an OUTPUT parameter, but the actual '
                "parameter passed in requested output."
            )
            raise SqlError(8162, message, state=2)
    if stranger:
        raise SqlError(8145, f"{stranger} is not a parameter for procedure {name}.")
    return [matched[at] for at in range(len(formals))]


def value_for(formal: Formal, argument: Argument | None) -> Value:
    assert formal.slot
    if argument is None:
        return formal.default
    if argument.table:
        raise SqlError(206, f"Operand type clash: table type is incompatible with {formal.slot.type.name}", state=2)
    return _converted(argument.value, argument.type, formal.slot.type)


def _pass_arguments(frame: Frame, name: str, arguments: Sequence[Argument], query: str) -> list[tuple[int, Slot]]:
    formals = frame.program.formals
    outputs = []
    for formal, position in zip(formals, match_arguments(formals, name, arguments, query), strict=True):
        argument = arguments[position] if position >= 0 else None
        if formal.slot:
            frame.values[formal.slot.index] = value_for(formal, argument)
            if argument and argument.output:
                outputs.append((position, formal.slot))
        elif argument:
            _pass_table(frame, fold(formal.name), argument)
    return sorted(outputs, key=itemgetter(0))


def _pass_table(frame: Frame, name: str, argument: Argument) -> None:
    variable, given = frame.program.tables[name], argument.table
    if given is None or (isinstance(given, PassedVariable) and given.variable.id != variable.template.id):
        raise SqlError(206, f"Operand type clash: the argument for {name} is not of its table type.", state=2)
    if isinstance(given, PassedVariable):
        frame.tables[name] = given.variable
        return
    table = frame.scoped_table(name)
    assert isinstance(table, Table)
    if not given.columns:
        return
    if len(given.columns) != len(table.columns):
        message = (
            f"Trying to pass a table-valued parameter with {len(given.columns)} column(s) where the corresponding "
            f"user-defined table type requires {len(table.columns)} column(s)."
        )
        raise SqlError(500, message)
    sent = [at for at, column in enumerate(given.columns) if not column.computed]
    rows = given.rows if len(sent) == len(given.columns) else [[row[at] for at in sent] for row in given.rows]

    def loader(binder: Binder) -> Action:
        names, types = [table.columns[at].name for at in sent], [given.columns[at].type for at in sent]
        load = compiler.compile_load(table, names, types, binder)
        return lambda frame: load(frame, rows)

    with frame.context.transaction:
        Step(loader).run(frame)


def _argument(node: tree.CallArgument, binder: Binder) -> Callable[[Frame], Argument]:
    name, value, output = node.name, node.value, node.output
    if isinstance(value, nodes.Default):
        return lambda frame: Argument(name, t.NULL, None, default=True)
    if isinstance(value, nodes.Variable) and fold(value.name) in binder.frame.program.tables:
        table = binder.find(nodes.ObjectName(value.name))
        assert isinstance(table, Table)
        passed = Argument(name, t.NULL, None, table=PassedVariable("", "", (), (), table))
        return lambda frame: passed
    compiled = compiler.compile_expression(value, binder)
    of, run = compiled.type, compiled.run
    return lambda frame: Argument(name, of, run(frame), output)


def compile_call(node: tree.Execute, binder: Binder) -> Callable[[Frame], Returned]:
    """The call, with the assignment of its status and output values."""
    invoke = _text_call(node, binder) if node.procedure is None else _procedure_call(node, node.procedure, binder)
    status = binder.variable(node.status) if node.status else None
    outputs = {
        position: binder.variable(argument.value.name).index
        for position, argument in enumerate(node.arguments)
        if argument.output and isinstance(argument.value, nodes.Variable)
    }
    shapes = [
        [t.Column(column.name, binder.type(column.type, default_length=1), column.nullable) for column in columns]
        for columns in node.result_sets or ()
    ]

    def call(frame: Frame) -> Returned:
        if node.result_sets is None:
            returned = invoke(frame)
        else:
            with Reshaped(frame.context, shapes):
                returned = invoke(frame)
        for value in returned.values:
            frame.values[outputs[value.position]] = value.value
        if status and (returned.status is not None or returned.type is not t.INT):
            frame.values[status.index] = convert(returned.status, returned.type, status.type)
        return returned

    return call


def _text_call(node: tree.Execute, binder: Binder) -> Callable[[Frame], Returned]:
    parts = [evaluator(part, binder, t.NVARCHAR_MAX) for part in node.text]
    identity = identity_of(node.context, binder) if node.context else lambda frame: None
    return lambda frame: run_text(frame, "".join(part(frame) or "" for part in parts), identity=identity(frame))


def _procedure_call(
    node: tree.Execute, name: nodes.ObjectName | nodes.Expression, binder: Binder
) -> Callable[[Frame], Returned]:
    arguments = [_argument(argument, binder) for argument in node.arguments]
    if isinstance(name, nodes.ObjectName):
        found = _find(binder, name)
        return lambda frame: _call(frame, name, found, [argument(frame) for argument in arguments])
    text = evaluator(name, binder, t.NVARCHAR_MAX)
    return lambda frame: call_by_name(frame, text(frame) or "", [argument(frame) for argument in arguments])


@compiles(tree.Execute, rowcount=None, sets_error=True, describes=True, in_function=True)
def _execute(node: tree.Execute, binder: Binder) -> Action:
    call = compile_call(node, binder)

    def run(frame: Frame) -> None:
        returned = call(frame)
        if not frame.parent:
            frame.context.out.procedure_done(returned.wire_status)

    return run
