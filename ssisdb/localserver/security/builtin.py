"""The principals, schemas and permissions that a new server and a new database have."""

from ssisdb.localserver.catalog import Entry
from ssisdb.localserver.records import (
    DB_OWNER,
    GUEST,
    INFORMATION_SCHEMA,
    PUBLIC,
    SA,
    SERVER_PUBLIC,
    SYS,
    Class,
    Permission,
    Principal,
    Schema,
)
from ssisdb.localserver.schema import DBO

SA_SID = b"\x01"

_DEFINING = ("CREATE TABLE", "CREATE VIEW", "CREATE PROCEDURE", "CREATE FUNCTION", "CREATE TYPE", "CREATE SYNONYM")
# Each fixed role's name, and what it is granted or, for the db_deny roles, denied.
DATABASE_ROLES: dict[int, tuple[str, tuple[str, ...]]] = {
    DB_OWNER: ("db_owner", ("CONTROL",)),
    16385: ("db_accessadmin", ("ALTER ANY USER", "CREATE SCHEMA", "CONNECT")),
    16386: ("db_securityadmin", ("ALTER ANY ROLE", "CREATE SCHEMA", "VIEW DEFINITION")),
    16387: ("db_ddladmin", (*_DEFINING, "ALTER ANY SCHEMA", "REFERENCES", "ALTER ANY CERTIFICATE")),
    16389: ("db_backupoperator", ("BACKUP DATABASE", "BACKUP LOG", "CHECKPOINT")),
    16390: ("db_datareader", ("SELECT",)),
    16391: ("db_datawriter", ("INSERT", "UPDATE", "DELETE")),
    16392: ("db_denydatareader", ("SELECT",)),
    16393: ("db_denydatawriter", ("INSERT", "UPDATE", "DELETE")),
}
SERVER_ROLES: dict[int, tuple[str, tuple[str, ...]]] = {
    SERVER_PUBLIC: ("public", ("VIEW ANY DATABASE", "CONNECT SQL")),
    3: ("sysadmin", ("CONTROL SERVER",)),
    4: ("securityadmin", ("ALTER ANY LOGIN",)),
    5: ("serveradmin", ("ALTER SETTINGS", "VIEW SERVER STATE")),
    6: ("setupadmin", ("ALTER ANY LINKED SERVER",)),
    7: ("processadmin", ("ALTER ANY CONNECTION", "VIEW SERVER STATE")),
    8: ("diskadmin", ("ALTER RESOURCES",)),
    9: ("dbcreator", ("CREATE ANY DATABASE",)),
    10: ("bulkadmin", ("ADMINISTER BULK OPERATIONS",)),
}


def server_entries(now: int) -> list[Entry]:
    roles = [
        Principal(id=id, name=name, kind="R", sid=bytes([id]), owner=SA, fixed=id != SERVER_PUBLIC, created=now)
        for id, (name, _) in SERVER_ROLES.items()
    ]
    return [Principal(id=SA, name="sa", kind="S", sid=SA_SID, roles=(3,), default="master", created=now), *roles]


def role_sid(id: int) -> bytes:
    return bytes.fromhex("010500000000000904000000") + bytes(12) + id.to_bytes(4, "little")


def database_entries(owner: bytes, now: int, *, guest: bool) -> list[Entry]:
    users = [
        Principal(id=PUBLIC, name="public", kind="R", sid=role_sid(PUBLIC), owner=DBO, created=now),
        Principal(id=DBO, name="dbo", kind="S", sid=owner, roles=(DB_OWNER,), default="dbo", created=now),
        Principal(id=GUEST, name="guest", kind="S", sid=b"\0", default="guest", created=now),
        Principal(id=INFORMATION_SCHEMA, name="INFORMATION_SCHEMA", kind="S", sid=b"", created=now),
        Principal(id=SYS, name="sys", kind="S", sid=b"", created=now),
    ]
    users += [
        Principal(id=id, name=name, kind="R", sid=role_sid(id), owner=DBO, fixed=True, created=now)
        for id, (name, _) in DATABASE_ROLES.items()
    ]
    schemas = [Schema(id=user.id, name=user.name, owner=user.id) for user in users if user.id != PUBLIC]
    return [*users, *schemas, *(connect(user) for user in ((DBO, GUEST) if guest else (DBO,)))]


def connect(user: int) -> Permission:
    return Permission(on=Class.DATABASE.value, major=0, grantee=user, name="CONNECT", state="G", grantor=DBO)
