"""GRANT, DENY, REVOKE and ALTER AUTHORIZATION."""

from dataclasses import replace
from typing import NamedTuple

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.ddl import places
from ssisdb.localserver.ddl.objects import owner_named
from ssisdb.localserver.errors import CompileError, NotSupported, SqlError, missing
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import runs
from ssisdb.localserver.records import (
    MASTER,
    SERVER,
    Certificate,
    Class,
    DatabaseRecord,
    Key,
    Permission,
    Principal,
    Schema,
)
from ssisdb.localserver.schema import DBO, IN_MEMORY, Routine, SchemaObject, SequenceObject, Synonym
from ssisdb.localserver.security.tokens import Token, by_sid
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.syntax.nodes import TypeName

_GENERAL = ("CONTROL", "ALTER", "VIEW DEFINITION", "TAKE OWNERSHIP", "REFERENCES")
_DATA = ("SELECT", "INSERT", "UPDATE", "DELETE")
_OF_CLASS = {
    Class.SCHEMA: (*_DATA, "EXECUTE", "CREATE SEQUENCE", "VIEW CHANGE TRACKING"),
    Class.TYPE: ("EXECUTE",),
    Class.DATABASE_PRINCIPAL: ("IMPERSONATE",),
    Class.SERVER_PRINCIPAL: ("IMPERSONATE",),
    Class.DATABASE: (*_DATA, "EXECUTE", "CONNECT", "SHOWPLAN", "CHECKPOINT", "AUTHENTICATE", "UNMASK"),
}
_SERVER_WIDE = (
    *("CONTROL SERVER", "CONNECT SQL", "VIEW SERVER STATE", "VIEW ANY DEFINITION", "VIEW ANY DATABASE"),
    *("CREATE ANY DATABASE", "ALTER ANY DATABASE", "ALTER ANY LOGIN", "ALTER ANY CONNECTION", "ALTER ANY SERVER ROLE"),
    *("ALTER SETTINGS", "ALTER TRACE", "ADMINISTER BULK OPERATIONS", "VIEW SERVER PERFORMANCE STATE"),
)
_NAMED: dict[str, tuple[Class, type[Schema | Principal | Certificate | Key]]] = {
    "SCHEMA": (Class.SCHEMA, Schema),
    "USER": (Class.DATABASE_PRINCIPAL, Principal),
    "ROLE": (Class.DATABASE_PRINCIPAL, Principal),
    "LOGIN": (Class.SERVER_PRINCIPAL, Principal),
    "SERVER ROLE": (Class.SERVER_PRINCIPAL, Principal),
    "CERTIFICATE": (Class.CERTIFICATE, Certificate),
    "SYMMETRIC KEY": (Class.SYMMETRIC_KEYS, Key),
}


class Target(NamedTuple):
    on: Class
    entry: SchemaObject | Schema | Principal | Certificate | Key | None = None

    @property
    def id(self) -> int:
        return self.entry.id if self.entry else 0

    @property
    def is_server(self) -> bool:
        return self.on >= Class.SERVER

    def token(self, frame: Frame) -> Token:
        return frame.context.server_token if self.is_server else frame.token()

    def held(self, frame: Frame, permission: str, *, grant: bool = False) -> bool:
        token, entry = self.token(frame), self.entry
        if isinstance(entry, SchemaObject):
            token = frame.token(entry.database) if entry.database > 0 else token
            return token.may_use(permission, entry, grant=grant)
        owner = entry.owner if entry and entry.owner is not None else -1
        return token.may(permission, self.on, self.id, owner, grant=grant)


def find_target(frame: Frame, on: tree.Securable) -> Target | None:
    if on.kind == "DATABASE":
        return Target(Class.DATABASE) if on.name.name.lower() == frame.context.database_name.lower() else None
    if on.kind == "OBJECT":
        item = Binder(frame).find_itself(on.name)
        return Target(Class.OBJECT_OR_COLUMN, item) if item else None
    if on.kind == "TYPE":
        found = Binder(frame).user_type(TypeName(on.name.name, (), on.name.schema))
        return Target(Class.TYPE, found) if found else None
    if on.kind not in _NAMED:
        raise NotSupported(f"The class of securable {on.kind}")
    of, kind = _NAMED[on.kind]
    entry = (frame.server if of >= Class.SERVER else frame.catalog).named(kind, on.name.name)
    return Target(of, entry) if entry else None


def applicable(target: Target) -> tuple[str, ...]:
    """Those besides the general ones."""
    entry = target.entry
    if target.on is not Class.OBJECT_OR_COLUMN:
        return _OF_CLASS.get(target.on, ())
    if isinstance(entry, Routine):
        return ("EXECUTE",) if entry.kind in ("P", "FN") else _DATA if entry.kind == "IF" else ("SELECT",)
    return (
        ("UPDATE",)
        if isinstance(entry, SequenceObject)
        else (*_DATA, "EXECUTE")
        if isinstance(entry, Synonym)
        else _DATA
    )


def _check_applies(target: Target, name: str) -> None:
    is_statement = target.on is Class.DATABASE and name.startswith(("CREATE ", "ALTER ANY ", "BACKUP ", "VIEW "))
    if name not in (*_GENERAL, *applicable(target)) and not is_statement and target.on is not Class.SERVER:
        if target.on is Class.OBJECT_OR_COLUMN:
            raise SqlError(4606, f"Granted or revoked privilege {name} is not compatible with object.")
        raise CompileError(102, f"Incorrect syntax near '{name}'.", severity=15)


@runs(tree.ChangePermissions)
def _change(node: tree.ChangePermissions, frame: Frame) -> None:
    context = frame.context
    if any(columns for _, columns in node.permissions):
        raise NotSupported("A permission on columns")
    names = [name for name, _ in node.permissions]
    is_server = names[0] in _SERVER_WIDE or (node.on is not None and node.on.kind in ("LOGIN", "SERVER ROLE"))
    if is_server and context.database != MASTER:
        raise SqlError(
            4621, "Permissions at the server scope can only be granted when the current database is master", state=10
        )
    database = SERVER if is_server else context.database
    catalog = places.locked(frame, database)
    target = find_target(frame, node.on) if node.on else Target(Class.SERVER if is_server else Class.DATABASE)
    subject = (node.on.kind, node.on.name.name) if node.on else ("database", context.database_name)
    if target is None:
        raise missing("find", *subject)
    if isinstance(target.entry, SchemaObject) and target.entry.database not in (database, IN_MEMORY):
        raise SqlError(4610, "You can only grant or revoke permissions on objects in the current database.")
    for name in applicable(target) if names == ["ALL"] else names:
        _check_applies(target, name)
        if not target.held(frame, name, grant=True):
            raise missing("find", *subject) if node.on else SqlError(4613, "Grantor does not have GRANT permission.")
        for grantee_name in node.principals:
            grantee = catalog.named(Principal, grantee_name)
            if grantee is None:
                raise missing("find", "login" if is_server else "user", grantee_name)
            if grantee.fixed:
                raise SqlError(4617, "Cannot grant, deny or revoke permissions to or from special roles.")
            if grantee.id in (DBO, target.token(frame).principal.id):
                context.inform(4624, "Cannot grant, deny, or revoke permissions to sa, dbo, entity owner, or yourself.")
            else:
                _record(frame, node, database, target, name, grantee)


def _record(
    frame: Frame, node: tree.ChangePermissions, database: int, target: Target, name: str, grantee: Principal
) -> None:
    grantor = target.token(frame).principal.id
    new = Permission(on=target.on.value, major=target.id, grantee=grantee.id, name=name, state="G", grantor=grantor)
    old = frame.context.catalog(database).get(Permission, new.key)
    if node.action != "GRANT" and old and old.state == "W":
        if not node.cascade:
            raise SqlError(4611, "To revoke or deny grantable privileges, specify the CASCADE option.")
        places.change(frame, database, remove=_passed_on(frame.context.catalog(database), old))
    if node.action == "DENY":
        places.change(frame, database, [replace(new, state="D")])
    elif node.action == "GRANT":
        places.change(
            frame, database, [replace(new, state="W") if node.grant_option or (old and old.state == "W") else new]
        )
    elif old and not node.grant_option:
        places.change(frame, database, remove=[old])
    elif old and old.state == "W":
        places.change(frame, database, [new])


def _passed_on(catalog: Catalog, permission: Permission) -> list[Permission]:
    """The grants that were made on the strength of this one, directly or not."""
    alike = [each for each in catalog.permissions[permission.on, permission.major] if each.name == permission.name]
    found = [permission]
    for source in found:
        found += [each for each in alike if each.grantor == source.grantee and each.state != "D" and each not in found]
    return found[1:]


@runs(tree.AlterAuthorization)
def alter_authorization(node: tree.AlterAuthorization, frame: Frame) -> None:
    if node.on.kind == "DATABASE":
        _give_database(frame, node.on.name.name, node.owner or "")
        return
    catalog = places.locked(frame, frame.context.database)
    target = find_target(frame, node.on)
    entry = target and target.entry
    elsewhere = isinstance(entry, SchemaObject) and entry.database != frame.context.database
    if not target or not entry or elsewhere or target.is_server or not target.held(frame, "TAKE OWNERSHIP"):
        raise missing("find", node.on.kind, node.on.name.name)
    if node.owner is None and isinstance(entry, SchemaObject):
        entry = replace(entry, owner=None)
    else:
        entry = replace(entry, owner=owner_named(frame, node.owner))
    places.change(frame, frame.context.database, [entry], catalog.permissions.get((target.on, target.id), []))


def _give_database(frame: Frame, name: str, login_name: str) -> None:
    server = places.locked(frame, SERVER)
    record, login = server.named(DatabaseRecord, name), server.named(Principal, login_name)
    if record is None or not frame.context.sysadmin:
        raise missing("find", "database", name)
    if login is None or login.kind != "S":
        raise missing("find", "principal", login_name)
    catalog = places.locked(frame, record.id)
    dbo, user = catalog.get(Principal, DBO), by_sid(catalog, login.sid)
    assert dbo
    if user and user is not dbo:
        raise SqlError(15110, "The proposed new database owner is already a user or aliased in the database.")
    places.change(frame, record.id, [replace(dbo, sid=login.sid)])
    places.change(frame, SERVER, [replace(record, owner=login.sid)])
