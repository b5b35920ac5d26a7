"""Who a session is acting as, and what that principal may do."""

from collections.abc import Iterable
from typing import NamedTuple

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.records import GUEST, PUBLIC, SERVER_PUBLIC, SYSADMIN, Certificate, Class, Principal, Schema
from ssisdb.localserver.schema import DBO, SchemaObject, UserType
from ssisdb.localserver.security.builtin import DATABASE_ROLES, SERVER_ROLES

# The wider permissions that include each of the database's or the server's own.
_IMPLIED_BY = {
    "CREATE SCHEMA": "ALTER ANY SCHEMA",
    "CREATE ROLE": "ALTER ANY ROLE",
    "CREATE CERTIFICATE": "ALTER ANY CERTIFICATE",
    "CREATE SYMMETRIC KEY": "ALTER ANY SYMMETRIC KEY",
    "CREATE ANY DATABASE": "ALTER ANY DATABASE",
}
_ALTER_ANY = {
    Class.OBJECT_OR_COLUMN: "ALTER ANY SCHEMA",
    Class.TYPE: "ALTER ANY SCHEMA",
    Class.SCHEMA: "ALTER ANY SCHEMA",
    Class.CERTIFICATE: "ALTER ANY CERTIFICATE",
    Class.SYMMETRIC_KEYS: "ALTER ANY SYMMETRIC KEY",
}
_ON_OBJECTS = ("SELECT", "EXECUTE", "VIEW DEFINITION", "INSERT", "UPDATE", "DELETE", "ALTER", "REFERENCES")


class Identity(NamedTuple):
    """A login, by its SID; with `database`, a user who is impersonated there and has no rights outside it."""

    sid: bytes
    database: int | None = None
    user: int = 0
    revertible: bool = True


def with_roles(catalog: Catalog, ids: Iterable[int]) -> frozenset[int]:
    found: set[int] = set()
    pending = list(ids)
    while pending:
        id = pending.pop()
        if id not in found and (principal := catalog.get(Principal, id)):
            found.add(id)
            pending.extend(principal.roles)
    return frozenset(found)


def by_sid(catalog: Catalog, sid: bytes | None) -> Principal | None:
    return next((principal for principal in catalog.all(Principal) if principal.sid == sid), None)


class Token:
    """A user with their roles in one version of a database's catalog, or a login with its roles in the server's."""

    def __init__(self, catalog: Catalog, principal: Principal, extra: Iterable[int] = (), *, server: bool) -> None:
        self.catalog = catalog
        self.principal = principal
        self.ids = with_roles(catalog, (principal.id, SERVER_PUBLIC if server else PUBLIC, *extra))
        self.unchecked = SYSADMIN in self.ids if server else principal.id == DBO
        self._top = Class.SERVER if server else Class.DATABASE
        self._fixed = [role for id, role in (SERVER_ROLES if server else DATABASE_ROLES).items() if id in self.ids]
        self._answers: dict[tuple[str, int, int, bool], bool] = {}

    def may(self, name: str, on: Class | None = None, id: int = 0, owner: int = -1, *, grant: bool = False) -> bool:
        """Whether a permission is held on a securable outside any schema; by default, on the database or server."""
        return self.unchecked or owner in self.ids or self._decide(name, on or self._top, id, None, grant)

    def may_use(self, name: str, item: SchemaObject, *, grant: bool = False) -> bool:
        if self.unchecked or self.catalog.owner(item) in self.ids:
            return True
        schema = self.catalog.get(Schema, item.schema)
        if schema and schema.owner in self.ids:
            return True
        on = Class.TYPE if isinstance(item, UserType) else Class.OBJECT_OR_COLUMN
        return self._decide(name, on, item.id, item.schema, grant)

    def sees(self, item: SchemaObject) -> bool:
        """Metadata shows only what its reader has some permission on."""
        return self.unchecked or any(self.may_use(name, item) for name in _ON_OBJECTS)

    def _decide(self, name: str, on: Class, id: int, schema: int | None, grant: bool) -> bool:
        key = (name, on, id, grant)
        if key not in self._answers:
            names = {name, "CONTROL", "CONTROL SERVER"}
            wide = {*names, _IMPLIED_BY.get(name, name)}
            if name == "ALTER" and on in _ALTER_ANY:
                wide.add(_ALTER_ANY[on])
            if self._top is Class.DATABASE and name.startswith(("CREATE ", "ALTER ")):
                wide.add("ALTER")
            states = self._states(self._top, 0, wide)
            if on is not self._top:
                states |= self._states(on, id, names)
            if schema is not None:
                states |= self._states(Class.SCHEMA, schema, names)
            for role, held in self._fixed:
                if wide.intersection(held):
                    states.add("D" if role.startswith("db_deny") else "W" if "CONTROL" in held else "G")
            self._answers[key] = "D" not in states and ("W" in states if grant else bool(states))
        return self._answers[key]

    def _states(self, on: Class, id: int, names: set[str]) -> set[str]:
        permissions = self.catalog.permissions.get((on, id), ())
        held = [each for each in permissions if each.grantee in self.ids and each.name in names]
        return {"W" if each.state == "G" and each.name.startswith("CONTROL") else each.state for each in held}


def server_token(server: Catalog, identity: Identity, signers: tuple[bytes, ...]) -> Token:
    """`signers` are the thumbprints of the certificates that signed the running module."""
    token: Token | None = server.tokens.get((identity, signers))
    if token is None:
        login = by_sid(server, identity.sid) if identity.database is None else None
        login = login or server.get(Principal, SERVER_PUBLIC)
        assert login
        mapped = [each.id for signer in signers if (each := by_sid(server, signer)) and each.kind == "C"]
        token = server.tokens[identity, signers] = Token(server, login, mapped, server=True)
    return token


def database_token(
    catalog: Catalog, database: int, identity: Identity, sysadmin: bool, certificates: tuple[int, ...]
) -> Token | None:
    """None if the identity has no access to the database. `certificates` signed the running module."""
    key = (identity, sysadmin, certificates)
    if key not in catalog.tokens:
        if identity.database == database:
            user = catalog.get(Principal, identity.user)
        elif sysadmin:
            user = catalog.get(Principal, DBO)
        else:
            user = by_sid(catalog, identity.sid) if identity.database is None else None
            user = user or catalog.get(Principal, GUEST)
        signers = (catalog.get(Certificate, id) for id in certificates)
        mapped = (by_sid(catalog, signer.thumbprint) for signer in signers if signer)
        token = user and Token(catalog, user, [each.id for each in mapped if each], server=False)
        catalog.tokens[key] = token if token and token.may("CONNECT") else None
    found: Token | None = catalog.tokens[key]
    return found
