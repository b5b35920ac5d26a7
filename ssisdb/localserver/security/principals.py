"""Logins, users and roles, and who is a member of which."""

import secrets
from dataclasses import replace
from functools import partial

from ssisdb.localserver.catalog import Catalog, Entry
from ssisdb.localserver.ddl import places
from ssisdb.localserver.ddl.databases import lingers
from ssisdb.localserver.ddl.objects import DROPPERS, free_id, owner_named
from ssisdb.localserver.errors import NotSupported, SqlError, missing
from ssisdb.localserver.instance import now
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import runs
from ssisdb.localserver.records import (
    DB_OWNER,
    MASTER,
    PUBLIC,
    SA,
    SERVER,
    SERVER_PUBLIC,
    SYS,
    SYSADMIN,
    Certificate,
    Class,
    DatabaseRecord,
    Key,
    Permission,
    Principal,
    Schema,
)
from ssisdb.localserver.schema import DBO, Module, SchemaObject
from ssisdb.localserver.security import builtin, passwords
from ssisdb.localserver.security.tokens import Token, by_sid, with_roles
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.syntax.nodes import ObjectName
from ssisdb.localserver.values.options import check_language

_FIRST_LOGIN_ID = 256
_LOCAL_SID = bytes.fromhex("010500000000000903000000")
_ANY = {
    "LOGIN": "ALTER ANY LOGIN",
    "USER": "ALTER ANY USER",
    "ROLE": "ALTER ANY ROLE",
    "SERVER ROLE": "ALTER ANY SERVER ROLE",
}


def _home(frame: Frame, kind: str) -> tuple[int, Catalog, Token]:
    if kind in ("LOGIN", "SERVER ROLE"):
        return SERVER, places.locked(frame, SERVER), frame.context.server_token
    return frame.context.database, places.locked(frame, frame.context.database), frame.token()


def _alterable(catalog: Catalog, token: Token, kind: str, name: str) -> Principal | None:
    found = catalog.named(Principal, name)
    if found is None or (found.kind == "R") != kind.endswith("ROLE"):
        return None
    is_server = kind in ("LOGIN", "SERVER ROLE")
    # Whoever could change a fixed role or an administrator could take its rights.
    if found.fixed or (is_server and SYSADMIN in with_roles(catalog, [found.id])):
        return found if token.may("CONTROL SERVER" if is_server else "CONTROL") else None
    on = Class.SERVER_PRINCIPAL if is_server else Class.DATABASE_PRINCIPAL
    owner = -1 if found.owner is None else found.owner
    return found if token.may(_ANY[kind]) or token.may("ALTER", on, found.id, owner) else None


def _check_free(catalog: Catalog, database: int, name: str) -> None:
    if catalog.named(Principal, name):
        if database == SERVER:
            raise SqlError(15025, f"The server principal '{name}' already exists.")
        raise SqlError(15023, f"User, group, or role '{name}' already exists in the current database.")


@runs(tree.DefinePrincipal)
def define(node: tree.DefinePrincipal, frame: Frame) -> None:
    database, catalog, token = _home(frame, node.kind)
    if "HASHED" in node.options or (node.kind == "USER" and "PASSWORD" in node.options):
        raise NotSupported("A hashed password" if node.kind == "LOGIN" else "A user with a password")
    if node.alter:
        places.change(frame, database, [_altered(node, frame, catalog, token, database)])
        return
    if not token.may("CREATE ROLE" if node.kind == "ROLE" else _ANY[node.kind]):
        raise places.denied()
    _check_free(catalog, database, node.name)
    id = free_id({each.id for each in catalog.all(Principal)}, _FIRST_LOGIN_ID if database == SERVER else SYS + 1)
    new = Principal(id=id, name=node.name, kind="S", sid=_LOCAL_SID + secrets.token_bytes(16), created=now())
    entries: list[Entry] = []
    if node.kind == "LOGIN":
        new = _new_login(node, frame, new)
    elif node.kind == "USER":
        new = _new_user(node, frame, new)
        entries.append(builtin.connect(id))
    else:
        new = replace(
            new, kind="R", owner=SA if database == SERVER else owner_named(frame, node.options.get("AUTHORIZATION"))
        )
    places.change(frame, database, [new, *entries])


def _new_login(node: tree.DefinePrincipal, frame: Frame, login: Principal) -> Principal:
    if name := node.options.get("CERTIFICATE"):
        certificate = frame.context.catalog(MASTER).named(Certificate, name)
        if certificate is None:
            raise missing("find", "certificate", name)
        if by_sid(frame.server, certificate.thumbprint):
            raise SqlError(15025, f"The server principal for the certificate '{name}' already exists.")
        return replace(login, kind="C", sid=certificate.thumbprint, default="master")
    if "PASSWORD" not in node.options:
        raise NotSupported("A login without a password")
    sid = bytes.fromhex(node.options["SID"][2:]) if "SID" in node.options else secrets.token_bytes(16)
    if len(sid) != 16 or by_sid(frame.server, sid):
        raise SqlError(15433, "Supplied parameter sid is in use, or is not 16 bytes long.")
    return _with_login_options(frame, replace(login, sid=sid, default="master"), node.options)


def _with_login_options(frame: Frame, login: Principal, options: tree.Options) -> Principal:
    check_language(options.get("DEFAULT_LANGUAGE", "us_english"))
    if "PASSWORD" in options and login.kind != "S":
        raise SqlError(15080, "Cannot use parameter PASSWORD for a login that is mapped to a certificate.")
    if "PASSWORD" in options:
        login = replace(login, password=passwords.hashed(options["PASSWORD"]))
        frame.context.instance.verifier.remember(options["PASSWORD"], login.password)
    if (database := options.get("DEFAULT_DATABASE")) and not frame.server.named(DatabaseRecord, database):
        raise SqlError(15010, f"The database '{database}' does not exist. Supply a valid database name.")
    disabled = "DISABLE" in options or (login.disabled and "ENABLE" not in options)
    return replace(login, default=database or login.default, disabled=disabled)


def _login_sid(frame: Frame, name: str) -> bytes:
    login = frame.server.named(Principal, name)
    if login is None or login.kind != "S":
        raise SqlError(15007, f"'{name}' is not a valid login or you do not have permission.")
    if login.id == SA:
        raise SqlError(15405, "Cannot use the special principal 'sa'.")
    return _unused_sid(frame, login.sid)


def _unused_sid(frame: Frame, sid: bytes) -> bytes:
    if by_sid(frame.catalog, sid):
        raise SqlError(15063, "The login already has an account under a different user name.")
    return sid


def _new_user(node: tree.DefinePrincipal, frame: Frame, user: Principal) -> Principal:
    options = node.options
    if "CERTIFICATE" in options:
        certificate = frame.catalog.named(Certificate, options["CERTIFICATE"])
        if certificate is None:
            raise missing("find", "certificate", options["CERTIFICATE"])
        return replace(user, kind="C", sid=_unused_sid(frame, certificate.thumbprint))
    sid = user.sid if "WITHOUT LOGIN" in options else _login_sid(frame, options.get("LOGIN", node.name))
    return replace(user, sid=sid, default=options.get("DEFAULT_SCHEMA", "dbo"))


def _altered(node: tree.DefinePrincipal, frame: Frame, catalog: Catalog, token: Token, database: int) -> Principal:
    options, found = node.options, _alterable(catalog, token, node.kind, node.name)
    if found is None and catalog.named(Principal, node.name) == token.principal:
        proven = frame.context.instance.verifier.matches(options.get("OLD_PASSWORD", ""), token.principal.password)
        own = {"DEFAULT_SCHEMA", "DEFAULT_DATABASE", *(("PASSWORD", "OLD_PASSWORD") if proven else ())}
        found = token.principal if options.keys() <= own else None
    if found is None:
        raise missing("alter", node.kind, node.name)
    if found.fixed or (database != SERVER and found.id <= SYS):
        raise SqlError(15150, f"Cannot alter the {node.kind.lower()} '{found.name}'.")
    if "NAME" in options:
        _check_free(catalog, database, options["NAME"])
        found = replace(found, name=options["NAME"])
    if node.kind == "LOGIN":
        return _with_login_options(frame, found, options)
    if "LOGIN" in options:
        if not token.may("CONTROL", Class.DATABASE_PRINCIPAL, found.id):
            raise missing("alter", node.kind, node.name)
        login = frame.server.named(Principal, options["LOGIN"])
        found = found if login and login.sid == found.sid else replace(found, sid=_login_sid(frame, options["LOGIN"]))
    return replace(found, default=options.get("DEFAULT_SCHEMA", found.default))


@runs(tree.ChangeMembership)
def change_membership(node: tree.ChangeMembership, frame: Frame) -> None:
    kind = "SERVER ROLE" if node.server else "ROLE"
    database, catalog, token = _home(frame, kind)
    role, member = _alterable(catalog, token, kind, node.role), catalog.named(Principal, node.member)
    if role is None:
        raise missing("alter", kind, node.role)
    if member is None:
        raise missing("add" if node.add else "drop", "principal", node.member)
    public = SERVER_PUBLIC if node.server else PUBLIC
    if role.id == public:
        raise SqlError(15081, "Membership of the public role cannot be changed.")
    if member.fixed or member.id in (public, DBO):
        raise SqlError(15405, f"Cannot use the special principal '{member.name}'.")
    if node.add and member.id in with_roles(catalog, [role.id]):
        raise SqlError(15413, "Cannot make a role a member of itself.", severity=11)
    roles = tuple(id for id in member.roles if id != role.id) + (role.id,) * node.add
    places.change(frame, database, [replace(member, roles=roles)])


def _drop(kind: str, frame: Frame, name: ObjectName) -> bool:
    database, catalog, token = _home(frame, kind)
    gone = _alterable(catalog, token, kind, name.name)
    if gone is None:
        return False
    if gone.fixed or gone.id <= SYS or (database != SERVER and gone.id >= DB_OWNER):
        raise SqlError(15150, f"Cannot drop the {kind.lower()} '{gone.name}'.")
    if any(gone.id in each.roles for each in catalog.all(Principal)):
        raise SqlError(15144, "The role has members. It must be empty before it can be dropped.")
    if database == SERVER:
        _check_login_unused(frame, gone)
    else:
        _check_owns_nothing(catalog, gone)
    on = Class.SERVER_PRINCIPAL if database == SERVER else Class.DATABASE_PRINCIPAL
    granted = [each for each in catalog.all(Permission) if each.grantee == gone.id]
    places.change(frame, database, remove=[gone, *granted, *catalog.attached_to(on, gone.id)])
    return True


def _check_login_unused(frame: Frame, login: Principal) -> None:
    if any(record.owner == login.sid for record in frame.server.all(DatabaseRecord)):
        message = (
            f"Login '{login.name}' owns one or more database(s). Change the owner of the database(s) before dropping"
        )
        raise SqlError(15174, f"{message} the login.")
    if lingers(frame.context, lambda other: other.login.sid == login.sid):
        raise SqlError(15434, f"Could not drop login '{login.name}' as the user is currently logged in.")


def _check_owns_nothing(catalog: Catalog, user: Principal) -> None:
    owned: dict[tuple[int, str], list[int | None]] = {
        (15138, "a schema"): [each.owner for each in catalog.all(Schema)],
        (15183, "objects"): [each.owner for each in catalog.all(SchemaObject)],
        (15421, "a database role"): [each.owner for each in catalog.all(Principal)],
        (15139, "a key"): [each.owner for each in catalog.all(Key)],
        (15139, "a certificate"): [each.owner for each in catalog.all(Certificate)],
    }
    for (number, what), owners in owned.items():
        if user.id in owners:
            raise SqlError(number, f"The database principal owns {what} in the database, and cannot be dropped.")
    if any(module.execute_as == user.id for module in catalog.all(Module)):
        message = "The database principal is set as the execution context of one or more procedures, functions, or"
        raise SqlError(15136, f"{message} event notifications and cannot be dropped.")


DROPPERS.update({kind: partial(_drop, kind) for kind in _ANY})
