"""Runs stored modules and dynamic SQL, each in a scope of its own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from ssisdb.localserver.environment import ArgumentType
from ssisdb.localserver.errors import CompileError, Ends, SqlError
from ssisdb.localserver.interpreter import running
from ssisdb.localserver.interpreter.assembler import Assembler
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.context import Namespace
from ssisdb.localserver.interpreter.frame import Firing, Frame, MemoryTable, current
from ssisdb.localserver.interpreter.program import Program, unchanged
from ssisdb.localserver.output import TransactionChange
from ssisdb.localserver.records import Certificate, Principal
from ssisdb.localserver.schema import AS_OWNER, VARIABLES, Module, Routine, SchemaObject, Table, Trigger
from ssisdb.localserver.security.tokens import Identity
from ssisdb.localserver.storage import tables
from ssisdb.localserver.tsql import batch_parser, definitions
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.types import SqlType, Value

MAX_DEPTH = 32

# A program refers to its module, so a weak key would never be freed.
_PROGRAMS: dict[tuple[Module, Namespace], Program] = {}
_MAX_PROGRAMS = 2000
_TRIGGER_TABLES: WeakKeyDictionary[SchemaObject, dict[str, MemoryTable]] = WeakKeyDictionary()


def namespace_of(frame: Frame, module: Module) -> Namespace:
    """A temporary or system procedure runs in its caller's database."""
    context = frame.context
    if module.database <= 0:
        return context.namespace()._replace(ansi_nulls=module.ansi_nulls)
    return Namespace(module.database, module.schema, context.record(module.database).collation, module.ansi_nulls)


def assemble(frame: Frame, module: Module, tree: definitions.CreateModule, namespace: Namespace) -> Program:
    assembler = Assembler(frame, namespace, module)
    assembler.declare_parameters(tree.parameters)
    if isinstance(tree.returns, definitions.DeclareTable):
        assembler.declare_table(tree.returns)
    return assembler.finish(tree.body)


def new_frame(caller: Frame, module: Module, namespace: Namespace | None = None) -> Frame:
    namespace = namespace or namespace_of(caller, module)
    program = _PROGRAMS.get((module, namespace))
    if program is None or not unchanged(caller.context, program.catalogs):
        program = assemble(caller, module, batch_parser.parse_module(module.text, module.quoted_identifier), namespace)
        if len(_PROGRAMS) >= _MAX_PROGRAMS:
            _PROGRAMS.clear()
        _PROGRAMS[module, namespace] = program
    frame = Frame(caller.context, program, namespace, caller, caller.depth + 1)
    frame.certificates = module.signatures
    return frame


def enter(frame: Frame, identity: Identity | None = None) -> bool:
    """Run a nested scope. The database, the options and the identity go back to what they were."""
    context, module = frame.context, frame.module
    if frame.depth > MAX_DEPTH:
        running.close(frame)
        message = "Maximum stored procedure, function, trigger, or view nesting level exceeded (limit 32)."
        raise SqlError(217, message, ends=Ends.TRANSACTION)
    database, switches, settings, identities = context.database, context.switches, context.settings, context.identities
    context.database = frame.namespace.database
    if module and module.execute_as is not None and module.database > 0:
        catalog = context.catalog(module.database)
        user = catalog.get(Principal, catalog.owner(module) if module.execute_as == AS_OWNER else module.execute_as)
        assert user
        identity = Identity(user.sid, module.database, user.id)
    signers = context.signers
    if module and (signers or module.signatures):
        certificates = (context.catalog(module.database).get(Certificate, id) for id in module.signatures)
        context.signers = tuple(each.thumbprint for each in certificates if each)
        context.refresh_rights()
    if identity:
        context.impersonate((*identities, identity))
    if frame.firing:
        context.switches |= {"XACT_ABORT"}
    frame.base_identities = len(context.identities)
    try:
        return running.run(frame)
    finally:
        context.database, context.switches = database, switches
        if context.settings is not settings:
            context.apply(settings)
        if context.identities is not identities or context.signers is not signers:
            context.signers = signers
            context.impersonate(identities)


def function_caller(binder: Binder, routine: Routine, arguments: Sequence[ArgumentType]) -> Callable[..., Any]:
    """A function of the value arguments that gives a scalar function's result, or a table function's rows."""
    name = ".".join(binder.names(routine)[1:])
    if len(arguments) < len(routine.parameters):
        message = f"An insufficient number of arguments were supplied for the procedure or function {name}."
        raise CompileError(313, message, state=2)
    if len(arguments) > len(routine.parameters):
        raise CompileError(8144, f"Procedure or function {name} has too many arguments specified.", state=2)
    converters, passed = [], {}
    for position, (given, parameter) in enumerate(zip(arguments, routine.parameters, strict=True)):
        if isinstance(given, Table) and given.id == parameter.table_type:
            passed[fold(parameter.name)] = given
        elif isinstance(given, SqlType) and not parameter.table_type:
            converters.append((position, converter(given, parameter.type)))
        elif given is not None:
            raise CompileError(
                206, f"Operand type clash: the argument for {parameter.name} is of another type.", state=2
            )
    defaults = [position for position, given in enumerate(arguments) if given is None]
    tree = batch_parser.parse_module(routine.text, routine.quoted_identifier)
    result_table = fold(tree.returns.name) if isinstance(tree.returns, definitions.DeclareTable) else None
    skips_nulls = "NULL ON NULL" in tree.options
    namespace = namespace_of(binder.frame, routine)

    def call(*values: Value) -> Any:
        if skips_nulls and None in values:
            return None
        caller = current()
        context, frame = caller.context, new_frame(caller, routine, namespace)
        formals = frame.program.formals
        for (position, convert), value in zip(converters, values, strict=True):
            if slot := formals[position].slot:
                frame.values[slot.index] = convert(value) if convert else value
        for position in defaults:
            if slot := formals[position].slot:
                frame.values[slot.index] = formals[position].default
        frame.tables.update(passed)
        saved = context.rowcount, context.error, context.identity, context.switches
        context.switches -= {"FMTONLY", "IMPLICIT_TRANSACTIONS"}
        try:
            if result_table:
                return _table_result(frame, result_table)
            enter(frame)
            return frame.result
        finally:
            context.rowcount, context.error, context.identity, context.switches = saved

    return call


def _table_result(frame: Frame, name: str) -> list[Any]:
    variable, context = frame.program.tables[name], frame.context
    table = frame.tables[name] = variable.acquire(context)
    try:
        enter(frame)
        return list(tables.scan(context.store(VARIABLES).connection, table))
    finally:
        variable.release(context, table)


def trigger_table(parent: SchemaObject, name: str) -> MemoryTable:
    """`inserted` or `deleted`, for the triggers of a table or a view."""
    known = _TRIGGER_TABLES.setdefault(parent, {})
    if name not in known:
        assert isinstance(parent, Table | Module)
        plain = (replace(column, computed="", stored=True, default=None) for column in parent.columns)
        columns = tuple(new if old.stored else old for new, old in zip(plain, parent.columns, strict=True))
        known[name] = MemoryTable(
            id=0,
            name=name,
            storage=tables.new_storage(),
            columns=columns,
            rows=lambda frame: getattr(frame.firing, name),
        )
    return known[name]


def fire(caller: Frame, trigger: Trigger, firing: Firing) -> bool:
    context, transaction = caller.context, caller.context.transaction
    if _is_running(caller, trigger):
        return False
    frame = new_frame(caller, trigger)
    frame.firing = firing
    context.rowcount = max(len(firing.inserted), len(firing.deleted))
    own_transaction = not transaction.count
    if own_transaction:
        context.begin()
    count = transaction.count
    try:
        completed = enter(frame)
    except BaseException:
        if own_transaction:
            context.rollback()
        raise
    finally:
        context.ticks += 1
    if not transaction.count:
        message = "The transaction ended in the trigger. The batch has been aborted."
        raise SqlError(3609, message, ends=Ends.TRANSACTION)
    if transaction.doomed or not completed:
        if own_transaction:
            context.rollback()
        message = "An error was raised during trigger execution. The batch has been aborted and the user transaction,"
        raise SqlError(3616, f"{message} if any, has been rolled back.", ends=Ends.TRANSACTION)
    if own_transaction and transaction.count == count:
        transaction.count = 0  # the statement commits when it ends, after its other triggers
        context.out.transaction_changed(TransactionChange.COMMITTED)
    return True


def _is_running(frame: Frame | None, trigger: Trigger) -> bool:
    """A trigger does not fire itself directly, unless the database allows that; through another trigger it does."""
    while frame and not frame.firing:
        frame = frame.parent
    if not frame or not frame.module or (frame.module.database, frame.module.id) != (trigger.database, trigger.id):
        return False
    return trigger.instead or frame.context.record(trigger.database).options.get("RECURSIVE_TRIGGERS") != "ON"
