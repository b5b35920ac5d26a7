"""The system views of principals, permissions and keys."""

from collections.abc import Iterator

from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import SERVER, SYS, SYSADMIN, Certificate, Class, Key, Permission, Principal
from ssisdb.localserver.security import keys
from ssisdb.localserver.security.tokens import Token
from ssisdb.localserver.system.registry import Record, empty_view, view
from ssisdb.localserver.values import guid

_STATES = {"G": "GRANT", "W": "GRANT_WITH_GRANT_OPTION", "D": "DENY"}
_CODES = {
    "SELECT": "SL",
    "INSERT": "IN",
    "UPDATE": "UP",
    "DELETE": "DL",
    "EXECUTE": "EX",
    "REFERENCES": "RF",
    "CONTROL": "CL",
    "ALTER": "AL",
    "VIEW DEFINITION": "VW",
    "TAKE OWNERSHIP": "TO",
    "IMPERSONATE": "IM",
    "CONNECT": "CO",
    "CREATE TABLE": "CRTB",
    "CREATE VIEW": "CRVW",
    "CREATE PROCEDURE": "CRPR",
}
_PERMISSIONS = """class tinyint, class_desc nvarchar(60), major_id int, minor_id int=0, grantee_principal_id int,
    grantor_principal_id int, type char(4), permission_name sysname, state char(1), state_desc nvarchar(60)"""
_LOGINS = """name sysname, principal_id int, sid varbinary(85), type char(1), type_desc nvarchar(60), is_disabled bit,
    create_date datetime, modify_date datetime, default_database_name sysname, default_language_name sysname,
    credential_id int"""
_TOKEN = "principal_id int, sid varbinary(85), name sysname, type sysname, usage sysname='GRANT OR DENY'"


def _token(frame: Frame, database: int) -> Token:
    return frame.context.server_token if database == SERVER else frame.token(database)


def principals(frame: Frame, database: int) -> list[Principal]:
    """Everybody sees themselves, their roles and the built-in ones."""
    token = _token(frame, database)
    if database == SERVER:
        on, any_user, any_role = Class.SERVER_PRINCIPAL, "ALTER ANY LOGIN", "ALTER ANY SERVER ROLE"
    else:
        on, any_user, any_role = Class.DATABASE_PRINCIPAL, "ALTER ANY USER", "ALTER ANY ROLE"

    def is_visible(each: Principal) -> bool:
        if (
            each.fixed
            or each.id <= SYS
            or each.id in token.ids
            or token.may(any_role if each.kind == "R" else any_user)
        ):
            return True
        wanted = ("VIEW DEFINITION", "VIEW ANY DEFINITION", "IMPERSONATE", "ALTER")
        return any(token.may(name, on, each.id, each.owner or -1) for name in wanted)

    return [each for each in token.catalog.all(Principal) if is_visible(each)]


def _principal(principal: Principal, user: str, role: str) -> dict[str, object]:
    return {
        "name": principal.name,
        "principal_id": principal.id,
        "sid": principal.sid or None,
        "type": principal.kind,
        "type_desc": {"S": user, "R": role, "C": user.replace("SQL", "CERTIFICATE_MAPPED")}[principal.kind],
        "create_date": principal.created,
        "modify_date": principal.created,
        "owning_principal_id": principal.owner,
        "is_fixed_role": principal.fixed,
    }


@view(
    "database_principals",
    """name sysname, principal_id int, type char(1), type_desc nvarchar(60), default_schema_name sysname,
    create_date datetime, modify_date datetime, owning_principal_id int, sid varbinary(85), is_fixed_role bit,
    authentication_type int, authentication_type_desc nvarchar(60), default_language_name sysname,
    default_language_lcid int, allow_encrypted_value_modifications bit=0""",
)
def _users(frame: Frame, database: int) -> Iterator[Record]:
    logins = {login.sid for login in frame.server.all(Principal)}
    for each in principals(frame, database):
        mapped = each.kind == "S" and each.sid in logins
        yield _principal(each, "SQL_USER", "DATABASE_ROLE") | {
            "default_schema_name": each.default or None,
            "authentication_type": mapped,
            "authentication_type_desc": "INSTANCE" if mapped else "NONE",
        }


@view(
    "sysusers",
    """uid smallint, name sysname, sid varbinary(85), hasdbaccess int, islogin int, isntname int=0, isntgroup int=0,
    isntuser int=0, issqluser int, isaliased int=0, issqlrole int, isapprole int=0""",
)
def _old_users(frame: Frame, database: int) -> Iterator[Record]:
    for each in principals(frame, database):
        kinds = {"islogin": each.kind != "R", "issqluser": each.kind == "S", "issqlrole": each.kind == "R"}
        connects = each.kind == "S" and Token(frame.context.catalog(database), each, server=False).may("CONNECT")
        yield {"hasdbaccess": connects, "uid": each.id, "name": each.name, "sid": each.sid or None, **kinds}


@view("server_principals", f"{_LOGINS}, owning_principal_id int, is_fixed_role bit")
def _server_principals(frame: Frame, _: int) -> Iterator[Record]:
    for each in principals(frame, SERVER):
        yield _principal(each, "SQL_LOGIN", "SERVER_ROLE") | {
            "is_disabled": each.disabled,
            "default_database_name": each.default or None,
            "default_language_name": "us_english" if each.kind == "S" else None,
        }


@view("sql_logins", f"{_LOGINS}, is_policy_checked bit=0, is_expiration_checked bit=0, password_hash varbinary(256)")
def _logins(frame: Frame, database: int) -> Iterator[Record]:
    return (each for each in _server_principals(frame, database) if each["type"] == "S")


@view("syslogins", "sid varbinary(85), name sysname, dbname sysname, loginname sysname, isntname int=0, sysadmin int")
def _old_logins(frame: Frame, _: int) -> Iterator[Record]:
    for each in principals(frame, SERVER):
        if each.kind == "S":
            names = {"name": each.name, "loginname": each.name, "dbname": each.default}
            yield {"sid": each.sid, "sysadmin": SYSADMIN in each.roles, **names}


def _members(frame: Frame, database: int) -> Iterator[Record]:
    members = principals(frame, database)
    return ({"role_principal_id": role, "member_principal_id": each.id} for each in members for role in each.roles)


def _permissions(frame: Frame, database: int) -> Iterator[Record]:
    visible = {principal.id for principal in principals(frame, database)}
    for each in frame.context.catalog(database).all(Permission):
        if each.grantee in visible:
            yield {
                "class": each.on,
                "class_desc": Class(each.on).name,
                "major_id": each.major,
                "grantee_principal_id": each.grantee,
                "grantor_principal_id": each.grantor,
                "type": _CODES.get(each.name, "").ljust(4),
                "permission_name": each.name,
                "state": each.state,
                "state_desc": _STATES[each.state],
            }


def _token_rows(frame: Frame, database: int) -> Iterator[Record]:
    token = _token(frame, database)
    user, role = ("SQL LOGIN", "SERVER ROLE") if database == SERVER else ("SQL USER", "ROLE")
    for each in sorted(token.catalog.all(Principal), key=lambda each: each is not token.principal):
        # dbo's rights do not come through db_owner.
        if each.id in token.ids and (each is token.principal or database == SERVER or not token.unchecked):
            kind = {"S": user, "R": role, "C": "USER MAPPED TO CERTIFICATE"}[each.kind]
            yield {"principal_id": each.id, "sid": each.sid, "name": each.name, "type": kind}


view("database_role_members", "role_principal_id int, member_principal_id int")(_members)
view("server_role_members", "role_principal_id int, member_principal_id int")(lambda frame, _: _members(frame, SERVER))
view("database_permissions", _PERMISSIONS)(_permissions)
view("server_permissions", _PERMISSIONS)(lambda frame, _: _permissions(frame, SERVER))
view("user_token", _TOKEN)(_token_rows)
view("login_token", _TOKEN)(lambda frame, _: _token_rows(frame, SERVER))


@view(
    "symmetric_keys",
    """name sysname, principal_id int, symmetric_key_id int, key_length int, key_algorithm char(2),
    algorithm_desc nvarchar(60), create_date datetime, modify_date datetime, key_guid uniqueidentifier""",
)
def _keys(frame: Frame, database: int) -> Iterator[Record]:
    for key in frame.context.catalog(database).all(Key):
        if keys.sees(frame, key, database):
            bits = int(key.algorithm[-3:])
            yield {
                "name": key.name,
                "principal_id": key.owner,
                "symmetric_key_id": key.id,
                "key_length": bits,
                "key_algorithm": f"A{bits // 64 - 1}",
                "algorithm_desc": key.algorithm,
                "create_date": key.created,
                "modify_date": key.created,
                "key_guid": guid.from_bytes(key.guid),
            }


@view(
    "certificates",
    """name sysname, certificate_id int, principal_id int, pvt_key_encryption_type char(2),
    pvt_key_encryption_type_desc nvarchar(60), issuer_name nvarchar(442), sid varbinary(85), subject nvarchar(4000),
    start_date datetime, thumbprint varbinary(32)""",
)
def _certificates(frame: Frame, database: int) -> Iterator[Record]:
    for each in frame.context.catalog(database).all(Certificate):
        if keys.sees(frame, each, database):
            yield {
                "name": each.name,
                "certificate_id": each.id,
                "principal_id": each.owner,
                "pvt_key_encryption_type": "PW" if each.by_password else "MK",
                "pvt_key_encryption_type_desc": f"ENCRYPTED_BY_{'PASSWORD' if each.by_password else 'MASTER_KEY'}",
                "issuer_name": each.subject,
                "sid": each.thumbprint,
                "subject": each.subject,
                "start_date": each.created,
                "thumbprint": each.thumbprint,
            }


@view(
    "openkeys",
    "database_id int, database_name sysname, key_id int, key_name sysname, key_guid uniqueidentifier, status "
    "smallint=1",
)
def _open_keys(frame: Frame, _: int) -> Iterator[Record]:
    context = frame.context
    for database, identifier in context.open_keys:
        for key in context.catalog(database).all(Key):
            if key.guid == identifier:
                names = {"database_name": context.record(database).name, "key_name": key.name}
                yield {"database_id": database, "key_id": key.id, "key_guid": guid.from_bytes(key.guid), **names}


empty_view("asymmetric_keys", "name sysname, principal_id int, asymmetric_key_id int, thumbprint varbinary(32)")
