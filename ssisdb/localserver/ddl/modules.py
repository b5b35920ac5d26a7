"""CREATE and ALTER of views, procedures, functions and triggers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.ddl import dependents, places
from ssisdb.localserver.environment import active
from ssisdb.localserver.errors import CompileError, Ends, SqlError
from ssisdb.localserver.instance import now
from ssisdb.localserver.interpreter import modules, running
from ssisdb.localserver.interpreter.binder import Binder, invalid_object
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.program import refusing_unknown_columns
from ssisdb.localserver.interpreter.registry import runs
from ssisdb.localserver.records import Class, Principal, Schema
from ssisdb.localserver.schema import AS_OWNER, TEMPORARY, Module, Parameter, Routine, Table, TableColumn, Trigger, View
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql import statements
from ssisdb.localserver.tsql.syntax import nodes, queries
from ssisdb.localserver.tsql.tokens import tokenize
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import Column

_PERMISSIONS = {"P": "CREATE PROCEDURE", "V": "CREATE VIEW"}


def kind_of(module: Module) -> str:
    return module.kind if isinstance(module, Routine) else "V" if isinstance(module, View) else "TR"


@runs(tree.CreateModule)
def _define(node: tree.CreateModule, frame: Frame) -> None:
    try:
        define(frame, node)
    except SqlError as error:
        error.line, error.procedure = error.line or node.line, node.name.name
        raise
    finally:
        active.frame = frame


def define(frame: Frame, node: tree.CreateModule) -> None:
    name, parent = node.name, _parent(frame, node)
    if parent:
        name = replace(name, schema=frame.catalog.name_of(Schema, parent.schema))
    if name.name[0] == "#" and node.kind != "P":
        raise CompileError(4103, f'"{name}": Temporary views, functions and triggers are not allowed.', severity=15)
    old = places.existing(frame, name) if node.mode != "CREATE" else None
    if old is None and node.mode == "ALTER":
        raise invalid_object(name)
    if old is not None:
        if not isinstance(old, Module) or kind_of(old) != node.kind:
            raise SqlError(2010, f"Cannot perform alter on '{name}' because it is an incompatible object type.")
        if user := dependents.of_object(frame.context.catalog(old.database), old):
            raise SqlError(3729, f"Cannot ALTER '{name}' because it is being referenced by object '{user}'.", state=3)
        at = places.Place(old.database, old.schema)
    else:
        permission = _PERMISSIONS.get(node.kind, "CREATE FUNCTION")
        at = places.Place(parent.database, parent.schema) if parent else places.place(frame, name, permission)
        places.check_free(frame, at, name.name)
    switches = frame.context.switches
    common: dict[str, Any] = {
        "id": old.id if old else places.new_id(frame, at.database),
        "name": old.name if old else name.name,
        "database": at.database,
        "schema": at.schema,
        "owner": old.owner if old else None,
        "created": old.created if old else now(),
        "modified": now(),
        "text": _as_created(node),
        "quoted_identifier": "QUOTED_IDENTIFIER" in switches,
        "ansi_nulls": "ANSI_NULLS" in switches,
        "schema_bound": "SCHEMABINDING" in node.options,
        "encrypted": "ENCRYPTION" in node.options,
        "execute_as": _execute_as(frame, node.options),
    }
    module: Module
    if parent:
        module = Trigger(**common, parent=parent.id, actions=node.actions, instead=node.instead)
        _check_trigger(frame, module, parent)
    elif node.kind == "V":
        module = View(**common, check_option="CHECK OPTION" in node.options)
    else:
        module = Routine(**common, kind=node.kind)
    record(frame, module, node)
    frame.made_temporary |= at.database == TEMPORARY and not old


def _as_created(node: tree.CreateModule) -> str:
    words = [token for token in tokenize(node.text) if token.key != ";"][: len(node.mode.split())]
    return node.text if node.mode == "CREATE" else f"{node.text[: words[0].start]}CREATE{node.text[words[-1].end :]}"


def _parent(frame: Frame, node: tree.CreateModule) -> Table | View | None:
    if node.parent is None:
        return None
    parent = places.existing(frame, node.parent)
    if not isinstance(parent, Table | View) or parent.name[0] == "#" or (isinstance(parent, View) and not node.instead):
        raise SqlError(8197, f"The object '{node.parent}' does not exist or is invalid for this operation.", state=4)
    if parent.database != frame.context.database:
        raise SqlError(2108, f"Cannot create trigger on '{node.parent}' as the target is not in the current database.")
    if node.name.schema and fold(node.name.schema) != fold(frame.catalog.name_of(Schema, parent.schema) or ""):
        message = f"Cannot create trigger '{node.name}' because its schema is different from the schema of the target"
        raise SqlError(2103, f"{message} table or view.", severity=15)
    return parent


def _check_trigger(frame: Frame, trigger: Trigger, parent: Table | View) -> None:
    for other in frame.catalog.all(Trigger):
        same = other.parent == trigger.parent and set(other.actions) & set(trigger.actions)
        if other.id == trigger.id and other.parent != trigger.parent:
            raise SqlError(
                2110, f"Cannot alter trigger '{trigger.name}' on '{parent.name}': it belongs to another object."
            )
        if other.id != trigger.id and same and other.instead and trigger.instead:
            message = f"Cannot create trigger '{trigger.name}' on table '{parent.name}' because an INSTEAD OF"
            raise SqlError(2111, f"{message} {min(same)} trigger already exists on this object.")


def _execute_as(frame: Frame, options: tree.Options) -> int | None:
    if "OWNER" in options:
        return AS_OWNER
    if "SELF" in options:
        return frame.token().principal.id
    if "USER" not in options:
        return None
    user = frame.catalog.named(Principal, options["USER"])
    if not user or user.kind != "S" or not frame.token().may("IMPERSONATE", Class.DATABASE_PRINCIPAL, user.id, user.id):
        message = (
            f"Cannot execute as the user '{options['USER']}', because it does not exist or you do not have permission."
        )
        raise SqlError(15151, message, ends=Ends.SCOPE)
    return user.id


def record(frame: Frame, module: Module, node: tree.CreateModule) -> None:
    """Compile the module as far as can be done now, and store it with its parameters and columns."""
    namespace = modules.namespace_of(frame, module)
    inner = Frame(frame.context, modules.assemble(frame, module, node, namespace), namespace, frame)
    binder = Binder(inner, scoped=False)
    try:
        if isinstance(module, Routine):
            module = inner.module = _with_signature(module, node, binder)
        if node.query:
            module = replace(module, columns=_query_columns(module, node, node.query, binder))
        places.change(frame, module.database, [module])
        running.check(inner, scoped=False)
        if module.schema_bound:
            _check_bound(module, node, binder)
    finally:
        running.close(inner)


def _with_signature(routine: Routine, node: tree.CreateModule, binder: Binder) -> Routine:
    program = binder.frame.program
    parameters = tuple(
        Parameter(
            name=formal.name,
            type=formal.slot.type if formal.slot else t.NULL,
            output=formal.output,
            has_default=formal.has_default,
            table_type=0 if formal.slot else program.tables[fold(formal.name)].template.id,
            alias_type=binder.alias_id(declared.type),
        )
        for formal, declared in zip(program.formals, node.parameters, strict=True)
    )
    routine = replace(routine, parameters=parameters)
    if routine.kind in ("FN", "TF"):
        last = node.body[-1] if node.body else None
        while isinstance(last, statements.Block):
            last = last.body[-1]
        if not isinstance(last, statements.Return):
            raise CompileError(
                455, "The last statement included within a function must be a return statement.", state=2
            )
    if routine.kind != "P" and any(parameter.output for parameter in parameters):
        raise CompileError(
            181,
            "Cannot use the OUTPUT option in a DECLARE, CREATE AGGREGATE or CREATE FUNCTION statement.",
            severity=15,
        )
    if isinstance(node.returns, tree.DeclareTable):
        return replace(routine, columns=program.tables[fold(node.returns.name)].template.columns)
    return replace(routine, returns=binder.type(node.returns, default_length=1)) if node.returns else routine


def _query_columns(
    module: Module, node: tree.CreateModule, query: nodes.Query, binder: Binder
) -> tuple[TableColumn, ...]:
    queries.check_ordered(query, node.line)
    if any(isinstance(each, nodes.ObjectName) and each.name[0] == "#" for each in query.walk()):
        raise CompileError(4508, "Views or functions are not allowed on temporary tables.")
    with refusing_unknown_columns(binder):
        compiled = compiler.compile_query(query, binder)
    if compiled.assign or (query.first_select and query.first_select.into):
        raise CompileError(156, "Incorrect syntax: a view or an inline function must return its rows.", severity=15)
    columns: Sequence[Column] = compiled.columns
    if node.columns and len(node.columns) != len(columns):
        more = len(columns) > len(node.columns)
        message = f"'{module.name}' has {'more' if more else 'fewer'} columns than were specified in the column list."
        raise CompileError(8158 if more else 8159, message)
    names = node.columns or [column.name for column in columns]
    made: dict[str, TableColumn] = {}
    for id, (name, column) in enumerate(zip(names, columns, strict=True), 1):
        if not name:
            raise CompileError(
                4511, f"Create View or Function failed because no column name was specified for column {id}."
            )
        if fold(name) in made:
            message = f"Column names in each view or function must be unique. Column name '{name}' in view or function"
            raise CompileError(4506, f"{message} '{module.name}' is specified more than once.")
        of = column.type.as_column
        made[fold(name)] = TableColumn(id=id, name=name, type=of, nullable=column.nullable)
    return tuple(made.values())


def _check_bound(module: Module, node: tree.CreateModule, binder: Binder) -> None:
    common = {fold(each.name) for each in node.walk() if isinstance(each, nodes.CommonTable)}
    targets = {id(each.target) for each in node.walk() if isinstance(each, nodes.Change)}
    for each in node.walk():
        if not isinstance(each, nodes.TableName) or id(each) in targets:
            continue
        name = each.name
        if name.name[0] != "@" and fold(name.name) not in common and (name.database or not name.schema):
            message = f"Cannot schema bind '{module.name}' because name '{name}' is invalid for schema binding."
            raise CompileError(4512, f"{message} Names must be in two-part format.", state=3)
        if name.schema and not binder.find(name):
            raise invalid_object(name)
