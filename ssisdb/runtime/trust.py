"""Keeps a stored login from following a server address that an untrusted caller changed."""

from collections.abc import Mapping

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.manager import DATABASE_KINDS, ConnectionManager
from ssisdb.connections.servers import find_mapping, saved_name
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SsisError
from ssisdb.runtime.settable import Settable, is_secret

_ADDRESS_PROPERTIES = ("ServerName", "ServerPort", "SmtpServer", "ServerURL", "Url")
# Any other key might redirect a driver: a failover partner, a DSN, a port.
_HARMLESS_KEYS = ("database", "application name", "connect timeout", "user", "password")
# These log in as the agent's own account.
_AMBIENT_KEYS = ("integrated security", "authentication")


def refuse_redirection(
    manager: ConnectionManager, settable: Settable, before: Properties, now: Properties, servers: Mapping[str, str]
) -> None:
    """`before` is what the properties were without that caller's values."""
    changed = sorted({slot.qualified_name for slot in settable.sources() if slot.untrusted})
    if (
        changed
        and _route(manager, before) != _route(manager, now)
        and _has_stored_login(manager, settable, now, servers)
    ):
        raise SsisError(
            f'The value of {", ".join(changed)} changes where connection "{manager.name}" leads, and its stored login '
            "does not follow. That takes MODIFY permission on the project, or a mapping of the new server."
        )


def _route(manager: ConnectionManager, properties: Properties) -> list[object]:
    text = properties.text("ConnectionString")
    route: list[object] = [properties.text(name).lower() for name in _ADDRESS_PROPERTIES]
    if manager.kind not in DATABASE_KINDS:
        return [*route, text]
    return [*route, {key: value.lower() for key, value in ConnectionString(text).items() if key not in _HARMLESS_KEYS}]


def _has_stored_login(
    manager: ConnectionManager, settable: Settable, properties: Properties, servers: Mapping[str, str]
) -> bool:
    if manager.kind in DATABASE_KINDS:
        saved = ConnectionString(properties.text("ConnectionString"))
        if find_mapping(servers, properties.text("ServerName") or saved_name(saved)) is not None:
            return False
        # A driver or DSN can load code, and reach logins stored on this machine.
        if manager.target(properties).odbc or saved.get("password") or any(key in saved for key in _AMBIENT_KEYS):
            return True

    def callers_own(name: str) -> bool:
        sources = list(settable.sources(name))
        return bool(sources) and all(slot.untrusted for slot in sources)

    return any(value and is_secret(name) and not callers_own(name) for name, value in properties.items())
