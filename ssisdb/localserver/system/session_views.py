"""The system views of sessions and their requests."""

from collections.abc import Iterator
from typing import Any

from ssisdb.localserver.interpreter.context import Context
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.settings import ISOLATION_LEVELS
from ssisdb.localserver.system.registry import Record, under_old_names, view


def _visible_sessions(frame: Frame) -> list[Context]:
    context = frame.context
    return list(context.instance.sessions.values()) if context.server_token.may("VIEW SERVER STATE") else [context]


def _session(session: Context) -> dict[str, Any]:
    blocker = session.instance.locks.blocker(session.locker)
    return {
        "session_id": session.id,
        "login_time": session.client.connected,
        "connect_time": session.client.connected,
        "encrypt_option": "TRUE" if session.client.encrypted else "FALSE",
        "host_name": session.client.host,
        "program_name": session.client.application,
        "host_process_id": session.client.process_id,
        "security_id": session.login.sid,
        "login_name": session.login.name,
        "original_login_name": session.login.name,
        "status": "running" if session.busy.locked() else "sleeping",
        "context_info": session.context_info,
        "text_size": session.settings.textsize,
        "date_format": session.settings.dateformat,
        "date_first": session.settings.datefirst,
        "transaction_isolation_level": ISOLATION_LEVELS.index(session.settings.isolation) + 1,
        "lock_timeout": session.settings.lock_timeout,
        "deadlock_priority": session.settings.deadlock_priority,
        "database_id": session.database,
        "open_transaction_count": session.transaction.count,
        "blocking_session_id": blocker,
        "wait_type": "LCK_M_X" if blocker else None,
        **{name.lower(): True for name in session.switches},
    }


_SESSION_OPTIONS = """context_info varbinary(128), text_size int, language sysname='us_english',
    date_format nvarchar(3), date_first smallint, quoted_identifier bit=0, arithabort bit=0, ansi_null_dflt_on bit=0,
    ansi_warnings bit=0, ansi_padding bit=0, ansi_nulls bit=0, concat_null_yields_null bit=0,
    transaction_isolation_level smallint, lock_timeout int, deadlock_priority int, database_id smallint,
    open_transaction_count int"""


@view(
    "dm_exec_sessions",
    f"""session_id smallint, login_time datetime, host_name sysname, program_name sysname, host_process_id int,
    security_id varbinary(85), login_name sysname, status nvarchar(30), is_user_process bit=1,
    original_login_name sysname, {_SESSION_OPTIONS}""",
)
def _sessions(frame: Frame, _: int) -> Iterator[Record]:
    return map(_session, _visible_sessions(frame))


@view(
    "dm_exec_requests",
    f"""session_id smallint, request_id int=0, status nvarchar(30), blocking_session_id smallint,
    wait_type nvarchar(60), {_SESSION_OPTIONS}""",
)
def _requests(frame: Frame, _: int) -> Iterator[Record]:
    running = (_session(session) for session in _visible_sessions(frame) if session.busy.locked())
    return (each | {"status": "suspended"} if each["wait_type"] else each for each in running)


view(
    "dm_exec_connections",
    """session_id int, connect_time datetime, net_transport nvarchar(40)='TCP', protocol_type nvarchar(40)='TSQL',
    encrypt_option nvarchar(40), auth_scheme nvarchar(40)='SQL'""",
)(_sessions)


@view(
    "sysprocesses",
    """spid smallint, blocked smallint, dbid smallint, login_time datetime, open_tran smallint, status nchar(30),
    hostname nchar(128), program_name nchar(128), loginame nchar(128)""",
)
def _processes(frame: Frame, database: int) -> Iterator[Record]:
    for each in _sessions(frame, database):
        yield under_old_names(
            each,
            spid="session_id",
            blocked="blocking_session_id",
            dbid="database_id",
            hostname="host_name",
            open_tran="open_transaction_count",
            loginame="login_name",
        )
