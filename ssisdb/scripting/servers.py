"""Answers a script's questions about connection managers and servers."""

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.manager import DATABASE_KINDS, ConnectionManager
from ssisdb.connections.servers import Target
from ssisdb.datatypes.variables import value_text
from ssisdb.dtsx.model import Connection
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SsisError, Unsupported
from ssisdb.runtime.settable import is_secret
from ssisdb.runtime.task import TaskContext

_PARTS = {"ServerName": "server", "InitialCatalog": "database", "UserName": "user"}
_PLAIN_KINDS = ("FILE", "FLATFILE", "MULTIFILE", "MULTIFLATFILE", "SMTP")
_SQL_CLIENT_KEYS = {
    "server": "Data Source",
    "database": "Initial Catalog",
    "user": "User ID",
    "password": "Password",
    "application name": "Application Name",
    "connect timeout": "Connect Timeout",
    "applicationintent": "ApplicationIntent",
    "language": "Current Language",
}


class Servers:
    def __init__(self, context: TaskContext) -> None:
        self._context = context

    def ask_connections(self) -> list[str]:
        return list(self._context.connection_names())

    def ask_connection(self, reference: str) -> list[str]:
        definition = self._context.connection(reference).definition
        return [definition.name, definition.id, definition.creation_name]

    def ask_property(self, reference: str, name: str) -> str:
        manager = self._context.connection(reference)
        if is_secret(name):
            raise SsisError(f"The property {name} of a connection manager can only be written.")
        if name == "ConnectionString":
            return manager.connection_string
        if name in _PARTS and manager.kind in DATABASE_KINDS:
            return ConnectionString(manager.connection_string).get(_PARTS[name], "")
        if name in ("SmtpServer", "ServerName") and manager.kind == "SMTP":
            return manager.properties.text(name) or ConnectionString(manager.connection_string).get("smtpserver", "")
        if name not in manager.properties and name != "Description":
            raise Unsupported(f"The property {name} of a {manager.kind} connection manager in a script")
        return manager.properties.text(name)

    def ask_set_property(self, reference: str, name: str, value: object) -> None:
        self._context.set_connection_property(reference, name, value_text(value))

    def ask_transaction(self) -> str | None:
        return "Transaction" if self._context.transaction else None

    def ask_acquire(self, reference: str, in_transaction: bool) -> list[object]:
        """Return whether the script gets a SqlConnection, and its connection string or the manager's text."""
        manager = self._context.connection(reference)
        if manager.kind in _PLAIN_KINDS:
            return [False, manager.connection_string]
        if manager.kind not in DATABASE_KINDS:
            raise Unsupported(f"AcquireConnection on a {manager.kind} connection manager")
        # The script's connection is one of its own, which would silently stay outside either.
        if in_transaction:
            raise Unsupported("A script's connection inside the package's transaction")
        if manager.properties.flag("RetainSameConnection"):
            raise Unsupported("AcquireConnection on a connection manager with RetainSameConnection")
        # Unpooled, so that closing it ends whatever transaction the script left open.
        return [True, _for_sql_client(manager.target()) + ";Pooling=False"]

    def ask_database(self, text: str) -> str:
        """Map a connection string that the script has put together, or read from a connection manager."""
        for name in self._context.connection_names():
            manager = self._context.connection(name)
            try:
                same = manager.kind in DATABASE_KINDS and manager.connection_string == text
            except SsisError:
                continue  # Its expression may need a value that a later task sets.
            if same:
                return _for_sql_client(manager.target())
        return _for_sql_client(self._manager("ADO.NET", text).target())

    def ask_mail_server(self, host: str | None, port: int, encrypt: bool) -> list[object]:
        server = self._manager("SMTP", "", SmtpServer=f"{host or ''}:{port}", EnableSsl=str(encrypt)).endpoint()
        return [server.host, server.port, server.encrypt, server.user, server.password]

    def _manager(self, kind: str, text: str, **more: str) -> ConnectionManager:
        properties = Properties({"ConnectionString": text, **more})
        definition = Connection(name="of the script", id="", kind=kind, creation_name=kind, properties=properties)
        return ConnectionManager(definition, lambda: properties, self._context.settings, self._context.paths)


def _for_sql_client(target: Target) -> str:
    options = target.options
    if target.odbc:
        raise Unsupported("A script's connection through ODBC")
    if options.integrated or options.get("authentication") or options.get("access token"):
        raise Unsupported("A script's connection without a SQL login")
    if options.get("servercertificate") or options.get("hostnameincertificate"):
        raise Unsupported("ServerCertificate or HostNameInCertificate in a script's connection")
    values = {name: options[key] for key, name in _SQL_CLIENT_KEYS.items() if key in options}
    values["Data Source"] = str(options.address)
    values["Encrypt"] = str(options.get("encrypt", "yes").lower() not in ("no", "false", "optional"))
    values["TrustServerCertificate"] = str(options.flag("trustservercertificate"))
    values["MultipleActiveResultSets"] = str(options.flag("multipleactiveresultsets"))
    return ";".join(f"{name}='{value.replace(chr(39), chr(39) * 2)}'" for name, value in values.items())
