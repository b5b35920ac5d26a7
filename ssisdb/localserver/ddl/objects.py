"""Schemas, types and synonyms, and the DROP of anything."""

from collections.abc import Callable
from dataclasses import replace

from ssisdb.localserver.catalog import Catalog, Entry
from ssisdb.localserver.ddl import dependents, places, tables
from ssisdb.localserver.ddl.table_builder import build_variable
from ssisdb.localserver.errors import NotSupported, SqlError, missing
from ssisdb.localserver.instance import now
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import Action, compiles, runs
from ssisdb.localserver.records import DB_OWNER, SYS, Class, Principal, Schema
from ssisdb.localserver.schema import (
    Routine,
    SchemaObject,
    SequenceObject,
    Synonym,
    Table,
    Trigger,
    UserType,
    View,
)
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.syntax.nodes import ObjectName, TypeName
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold

# Each gives False if there is no such thing, or the user may not drop it.
DROPPERS: dict[str, Callable[[Frame, ObjectName], bool]] = {}

_KINDS = {Table: "TABLE", View: "VIEW", Trigger: "TRIGGER", Synonym: "SYNONYM", SequenceObject: "SEQUENCE"}
_ERRORS = {"TYPE": 218, "SCHEMA": 15151, "LOGIN": 15151, "USER": 15151, "ROLE": 15151, "SERVER ROLE": 15151}


@compiles(tree.Drop)
def _drop(node: tree.Drop, _: Binder) -> Action:
    def run(frame: Frame) -> None:
        if node.kind != "DATABASE":
            frame.context.begin_implicitly()
        failure = None
        for name in node.names:
            with frame.context.transaction:
                found = (
                    DROPPERS[node.kind](frame, name) if node.kind in DROPPERS else _drop_object(frame, name, node.kind)
                )
            if not found and not node.if_exists:
                message = (
                    f"Cannot drop the {node.kind.lower()} '{name}', because it does not exist or you do not have "
                    "permission."
                )
                number = _ERRORS.get(node.kind, 15151 if node.kind.endswith(("KEY", "CERTIFICATE")) else 3701)
                failure = failure or SqlError(number, message, severity=11 if number == 3701 else 16, state=5)
        if failure:
            raise failure
        frame.done()

    return run


def _drop_object(frame: Frame, name: ObjectName, kind: str) -> bool:
    item = places.existing(frame, name)
    if item is None:
        return False
    actual = ("PROCEDURE" if item.kind == "P" else "FUNCTION") if isinstance(item, Routine) else _KINDS[type(item)]
    if actual != kind:
        raise SqlError(
            3705, f"Cannot use DROP {kind} with '{name}' because '{name}' is a {actual.lower()}. Use DROP {actual}."
        )
    catalog = frame.context.catalog(item.database)
    if not isinstance(item, Trigger) and not _may_remove(frame, catalog, item):
        return False
    if user := dependents.of_object(catalog, item):
        raise SqlError(3729, f"Cannot DROP {kind} '{name}' because it is being referenced by object '{user}'.")
    if isinstance(item, Table):
        tables.drop_rows(frame, item)
    gone: list[Entry] = []
    for each in (item, *(trigger for trigger in catalog.all(Trigger) if trigger.parent == item.id)):
        gone += [
            each,
            *catalog.attached_to(Class.OBJECT_OR_COLUMN, each.id),
            *catalog.attached_to(Class.INDEX, each.id),
        ]
    places.change(frame, item.database, remove=gone)
    return True


def _may_remove(frame: Frame, catalog: Catalog, item: SchemaObject) -> bool:
    if item.name[0] == "#":
        return True
    token = frame.token(item.database)
    return token.may_use("CONTROL", item) or token.may("ALTER", Class.SCHEMA, item.schema)


def owner_named(frame: Frame, name: str | None) -> int:
    """The principal of an AUTHORIZATION clause, or else the current user."""
    token = frame.token()
    if name is None:
        return token.principal.id
    owner = frame.catalog.named(Principal, name)
    if owner is None or not token.may("IMPERSONATE", Class.DATABASE_PRINCIPAL, owner.id, owner.id):
        raise missing("find", "user", name)
    return owner.id


def free_id(taken: set[int], first: int = 5) -> int:
    return next(id for id in range(first, 2**31) if id not in taken)


@runs(tree.CreateSchema)
def create_schema(node: tree.CreateSchema, frame: Frame) -> None:
    places.require(frame, "CREATE SCHEMA")
    catalog = places.locked(frame, frame.context.database)
    if catalog.named(Schema, node.name):
        raise SqlError(2714, f"There is already an object named '{node.name}' in the database.", state=6)
    id = free_id({schema.id for schema in catalog.all(Schema)})
    places.change(frame, frame.context.database, [Schema(id=id, name=node.name, owner=owner_named(frame, node.owner))])


def _drop_schema(frame: Frame, name: ObjectName) -> bool:
    catalog = places.locked(frame, frame.context.database)
    schema = catalog.named(Schema, name.name)
    if schema is None or not frame.token().may("ALTER", Class.SCHEMA, schema.id, schema.owner):
        return False
    if schema.id <= SYS or schema.id >= DB_OWNER:
        raise SqlError(15150, f"Cannot drop the schema '{schema.name}'.")
    for item in (*catalog.all(SchemaObject), *catalog.all(UserType)):
        if item.schema == schema.id:
            raise SqlError(
                3729, f"Cannot drop schema '{schema.name}' because it is being referenced by object '{item.name}'."
            )
    places.change(frame, frame.context.database, remove=[schema, *catalog.attached_to(Class.SCHEMA, schema.id)])
    return True


@runs(tree.Transfer)
def _transfer(node: tree.Transfer, frame: Frame) -> None:
    at = places.place(frame, ObjectName(node.name.name, node.schema), "")
    catalog = frame.catalog
    if node.kind not in ("OBJECT", "TYPE"):
        raise NotSupported(f"ALTER SCHEMA ... TRANSFER {node.kind}")
    item = user_type(frame, node.name) if node.kind == "TYPE" else places.existing(frame, node.name, "CONTROL")
    if item is None or item.database != at.database or isinstance(item, Trigger):
        raise missing("find", "object", node.name.name)
    if item.schema == at.schema:
        return
    moved = [item, *(trigger for trigger in catalog.all(Trigger) if trigger.parent == item.id)]
    names = [each.name for each in moved] + [each.name for each in getattr(item, "constraints", ())]
    taken = catalog.types if node.kind == "TYPE" else catalog.objects.keys() | catalog.constraints.keys()
    for name in names:
        if (at.schema, fold(name)) in taken:
            raise SqlError(15530, f'The object with name "{name}" already exists.')
    if user := dependents.of_object(catalog, item):
        raise SqlError(15348, f"Cannot transfer a schemabound object: '{user}' refers to it.")
    permissions = catalog.permissions.get((Class.TYPE if node.kind == "TYPE" else Class.OBJECT_OR_COLUMN, item.id), ())
    places.change(frame, at.database, [replace(each, schema=at.schema) for each in moved], list(permissions))


def user_type(frame: Frame, name: ObjectName, permission: str = "CONTROL") -> UserType | None:
    places.locked(frame, frame.context.database)
    found = Binder(frame).user_type(TypeName(name.name, (), name.schema))
    return found if found and frame.token().may_use(permission, found) else None


@runs(tree.CreateType)
def _create_type(node: tree.CreateType, frame: Frame) -> None:
    at, binder, name = places.place(frame, node.name, "CREATE TYPE"), Binder(frame), node.name.name
    if (at.schema, fold(name)) in frame.catalog.types or t.system_type(name):
        raise SqlError(219, f"The type '{node.name}' already exists, or you do not have permission to create it.")
    if node.base and binder.user_type(node.base):
        raise SqlError(222, f'The base type "{node.base.name}" is not a valid base type for the alias data type.')
    id = places.new_id(frame, at.database)
    created = UserType(
        id=id,
        name=name,
        database=at.database,
        schema=at.schema,
        type=binder.type(node.base, default_length=1) if node.base else t.NULL,
        nullable=node.nullable,
        table=None if node.base else build_variable(binder, name, node.elements, id),
        created=now(),
    )
    places.change(frame, at.database, [created])


def _drop_type(frame: Frame, name: ObjectName) -> bool:
    gone = user_type(frame, name)
    if gone is None:
        return False
    for item in frame.catalog.all(SchemaObject):
        parts = (*getattr(item, "columns", ()), *getattr(item, "parameters", ()))
        if any(part.alias_type == gone.id for part in parts):
            message = f"Cannot drop type '{name}' because it is being referenced by object '{item.name}'."
            raise SqlError(3732, f"{message} There may be other objects that reference this type.")
    places.change(frame, gone.database, remove=[gone, *frame.catalog.attached_to(Class.TYPE, gone.id)])
    return True


@runs(tree.CreateSynonym)
def _create_synonym(node: tree.CreateSynonym, frame: Frame) -> None:
    at, target = places.place(frame, node.name, "CREATE SYNONYM"), node.target
    places.check_free(frame, at, node.name.name)
    synonym = Synonym(
        id=places.new_id(frame, at.database),
        name=node.name.name,
        database=at.database,
        schema=at.schema,
        target=(target.server or "", target.database or "", target.schema or "", target.name),
        created=now(),
        modified=now(),
    )
    places.change(frame, at.database, [synonym])


DROPPERS.update(SCHEMA=_drop_schema, TYPE=_drop_type)
