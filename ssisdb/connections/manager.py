"""A connection manager at run time: its current properties, and the file or server that they lead to."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ssisdb.connections.connection_string import ConnectionString, parse_address
from ssisdb.connections.paths import PathMap
from ssisdb.connections.servers import Target, find_mapping, resolve, saved_name
from ssisdb.dtsx.model import Connection
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SettingNeeded, SsisError, Unsupported
from ssisdb.settings import Settings

DATABASE_KINDS = ("OLEDB", "ADO", "ADO.NET", "ODBC")
_FILE_KINDS = ("FILE", "FLATFILE", "MULTIFILE", "MULTIFLATFILE")
_OTHER_KINDS = ("EXCEL", "CACHE", "ODATA", "HTTP")  # The task or component that uses one checks it.
_PARTS = {
    "ServerName": "Data Source",
    "InitialCatalog": "Initial Catalog",
    "UserName": "User ID",
    "Password": "Password",
}


@dataclass(frozen=True)
class Endpoint:
    """A mail or FTP server."""

    host: str
    port: int
    user: str = ""
    password: str = field(default="", repr=False)
    encrypt: bool = False
    verify: bool = True


class ConnectionManager:
    def __init__(
        self,
        definition: Connection,
        current_properties: Callable[[], Properties],
        settings: Settings,
        paths: PathMap,
        changed: Container[str] = (),
    ) -> None:
        self.definition = definition
        self.name = definition.name
        self.kind = definition.kind
        self._current = current_properties
        self._settings = settings
        self._paths = paths
        self._changed = changed
        self._last: tuple[tuple[str | None, ...], Target] | None = None

    @property
    def properties(self) -> Properties:
        return self._current()

    @property
    def locale_for_run(self) -> int:
        """A LocaleID that is set for the run, or 0. Components follow it, as the designer gave them the saved one."""
        return self.properties.integer("LocaleID") if "LocaleID" in self._changed else 0

    @property
    def connection_string(self) -> str:
        """As the package sees it: before any mapping, and without a password."""
        if self.kind not in DATABASE_KINDS:
            return self.properties.text("ConnectionString")
        return _saved(self.properties).updated({"password": None}).text()

    def check(self) -> Iterator[SsisError]:
        try:
            if self.kind in DATABASE_KINDS:
                self.target()
            elif self.kind in _FILE_KINDS:
                for path in filter(str.strip, self.properties.text("ConnectionString").split("|")):
                    self._paths.require_mapped(path)
            elif self.kind in ("SMTP", "FTP"):
                self.endpoint()
            elif self.kind not in _OTHER_KINDS:
                raise Unsupported(f"{self.kind} connection manager")
        except SsisError as problem:
            yield problem

    def require(self, *kinds: str) -> None:
        if self.kind not in kinds:
            raise SsisError(
                f'The connection manager "{self.name}" is of type {self.kind}, where {" or ".join(kinds)} is needed.',
                0xC020801B,
            )

    def path(self) -> Path:
        saved = self.properties.text("ConnectionString")
        if not saved.strip():
            raise SsisError(f'The connection manager "{self.name}" names no file.', 0xC001401E)
        return self._paths.local(saved)

    def target(self, properties: Properties | None = None) -> Target:
        """Where a database connection goes now. Its `options.text()` is a connection string for a script."""
        self.require(*DATABASE_KINDS)
        properties = self.properties if properties is None else properties
        given = tuple(map(properties.get, ("ConnectionString", *_PARTS)))
        last = self._last
        if last is None or last[0] != given:
            last = self._last = given, self._resolve(_saved(properties))
        return last[1]

    def endpoint(self) -> Endpoint:
        """Where an SMTP or FTP connection goes now."""
        self.require("SMTP", "FTP")
        read = _mail_server if self.kind == "SMTP" else _ftp_server
        saved = read(self.properties)
        mapping = find_mapping(self._settings.servers, saved.host, wildcard=False)
        mapping = mapping or find_mapping(self._settings.servers, f"{self.kind}:*", wildcard=False)
        if mapping is not None:
            address = parse_address(mapping.get("server", ""))
            user, password = (
                (mapping["user"], mapping.get("password", "")) if "user" in mapping else (saved.user, saved.password)
            )
            encrypt, verify = (
                mapping.flag("encrypt", saved.encrypt or (self.kind == "SMTP" and bool(password))),
                not mapping.flag("trustservercertificate"),
            )
            found = Endpoint(address.host, address.port or saved.port, user, password, encrypt, verify)
        elif not saved.host:
            raise SsisError(f'The connection manager "{self.name}" names no server.')
        elif "*" in self._settings.servers:
            # Whoever maps every server does not want the saved ones reached, but `*` leads to a database.
            raise SettingNeeded(
                "server",
                saved.host,
                f"The mapping of * is for databases. Map the {self.kind} server too, with "
                f"--map-server '{saved.host}=Server=host,{saved.port}'.",
            )
        else:
            found = saved
        if not found.password and "ServerPassword" in self.definition.sealed and found.user == saved.user:
            raise self._secret_needed("ServerPassword", f"The package holds no readable password for {found.user}.")
        return found

    def _resolve(self, saved: ConnectionString) -> Target:
        sealed = "Password" in self.definition.sealed
        try:
            return resolve(saved, self.definition.creation_name, self._settings.servers, sealed)
        except SettingNeeded as needed:
            if needed.kind == "secret":
                raise self._secret_needed("Password", str(needed), saved_name(saved)) from None
            raise

    def _secret_needed(self, property: str, reason: str, server: str = "its server") -> SettingNeeded:
        name = f"CM.{self.name}.{property}"
        return SettingNeeded("secret", name, f"{reason} Set the parameter {name}, or map {server} with a login.")


def _saved(properties: Properties) -> ConnectionString:
    saved = ConnectionString(properties.text("ConnectionString"))
    parts: dict[str, str | None] = {key: properties[name] for name, key in _PARTS.items() if properties.get(name)}
    if "dsn" in saved and "Data Source" in parts:
        parts["dsn"] = parts.pop("Data Source")
    return saved.updated(parts)


def _host_and_port(text: str, default: int) -> tuple[str, int]:
    host, _, port = text.strip().rpartition(":")
    return (host, int(port)) if host and port.isdecimal() else (text.strip(), default)


def _mail_server(properties: Properties) -> Endpoint:
    saved = ConnectionString(properties.text("ConnectionString"))
    host, port = _host_and_port(properties.text("SmtpServer") or saved.get("smtpserver", ""), 25)
    return Endpoint(host, port, encrypt=properties.flag("EnableSsl", saved.flag("enablessl")))


def _ftp_server(properties: Properties) -> Endpoint:
    host, port = _host_and_port(properties.text("ConnectionString"), 21)
    host, port = _host_and_port(properties.text("ServerName") or host, port)
    user = properties.text("ServerUserName") or "anonymous"
    return Endpoint(host, properties.integer("ServerPort", port), user, properties.text("ServerPassword"))
