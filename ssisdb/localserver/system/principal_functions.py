"""The built-in functions that name logins and users, and tell of their roles."""

from collections.abc import Sequence

from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import DB_OWNER, SERVER_PUBLIC, SYSADMIN, Principal
from ssisdb.localserver.schema import DBO
from ssisdb.localserver.security.tokens import by_sid, with_roles
from ssisdb.localserver.system.registry import scalar


@scalar("SUSER_SNAME", "sysname", "varbinary(85)?")
def _login_by_sid(frame: Frame, *sid: bytes | None) -> str | None:
    if not sid:
        return frame.context.login_name
    login = by_sid(frame.server, sid[0])
    return login.name if login else None


@scalar("SUSER_NAME", "sysname", "int?")
def _login_by_id(frame: Frame, *id: int | None) -> str | None:
    return frame.server.name_of(Principal, id[0]) if id else frame.context.login_name


def _login(frame: Frame, name: Sequence[str | None]) -> Principal | None:
    return (
        frame.server.named(Principal, name[0] or "") if name else by_sid(frame.server, frame.context.identities[-1].sid)
    )


@scalar("SUSER_SID", "varbinary(85)", "sysname?", "int?")
def _login_sid(frame: Frame, *name: str | None) -> bytes | None:
    if not name:
        return frame.context.identities[-1].sid
    login = _login(frame, name)
    return login.sid if login else None


@scalar("SUSER_ID", "int", "sysname?")
def _login_id(frame: Frame, *name: str | None) -> int | None:
    login = _login(frame, name)
    return login.id if login else None


@scalar("USER_NAME", "sysname", "int?")
def _user_name(frame: Frame, *id: int | None) -> str | None:
    return frame.catalog.name_of(Principal, id[0]) if id else frame.token().principal.name


@scalar("USER_ID DATABASE_PRINCIPAL_ID", "int", "sysname?")
def _user_id(frame: Frame, *name: str | None) -> int | None:
    user = frame.catalog.named(Principal, name[0] or "") if name else frame.token().principal
    return user.id if user else None


@scalar("USER_SID", "varbinary(85)", "int?")
def _user_sid(frame: Frame, *id: int | None) -> bytes | None:
    user = frame.catalog.get(Principal, id[0]) if id else frame.token().principal
    return user.sid if user else None


@scalar("IS_MEMBER IS_ROLEMEMBER", "int", "sysname", "sysname?")
def _is_member(frame: Frame, name: str | None, *member: str | None) -> bool | None:
    catalog, token = frame.catalog, frame.token()
    role, user = (
        catalog.named(Principal, name or ""),
        catalog.named(Principal, member[0] or "") if member else token.principal,
    )
    if role is None or user is None:
        return None
    # dbo counts as a member of each fixed role that grants rights, and of no role that users made.
    if user.id == DBO and role.id >= DB_OWNER:
        return not role.name.startswith("db_deny")
    return role.id == 0 or role.id in (with_roles(catalog, [user.id]) if member else token.ids)


@scalar("IS_SRVROLEMEMBER", "int", "sysname", "sysname?")
def _is_server_member(frame: Frame, name: str | None, *member: str | None) -> bool | None:
    server = frame.server
    role, login = (
        server.named(Principal, name or ""),
        _login(frame, member) if member else frame.context.server_token.principal,
    )
    if role is None or role.kind != "R" or login is None:
        return None
    roles = with_roles(server, [login.id, SERVER_PUBLIC])
    return role.id in roles or (role.fixed and SYSADMIN in roles)
