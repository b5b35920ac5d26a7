"""Decides where a connection that a package saved really goes, and with whose login."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ssisdb.connections.connection_string import DEFAULT_PORT, ConnectionString, parse_address
from ssisdb.errors import SettingNeeded, SsisError, Unsupported

_SQL_SERVER_PROVIDER = re.compile(r"(sqloledb|sqlncli|msoledbsql)\d*(\.\d+)?", re.IGNORECASE)
_SQL_SERVER_DRIVER = re.compile(r"sql server|sql native client|msodbcsql", re.IGNORECASE)
_REFUSED_PROVIDER = re.compile(
    r"msolap|sqlserver\.(ce|mobile)|sqlserverce|adsdsoobject|search\.collator", re.IGNORECASE
)
LOGIN_KEYS = ("user", "password", "integrated security", "authentication", "access token")
_KEPT_KEYS = ("database", "application name", "applicationintent", "language")
_DRIVER_KEYS = ("provider", "driver", "dsn")
_ALWAYS_ENCRYPTED = ("column encryption setting", "columnencryption")
_TLS_KEYS = ("encrypt", "trustservercertificate", "servercertificate", "hostnameincertificate")


@dataclass(frozen=True)
class Target:
    """What a driver is given."""

    options: ConnectionString = field(compare=False)
    text: str = field(repr=False)
    odbc: bool  # through pyodbc; else straight to SQL Server

    @cached_property
    def server(self) -> str:
        if self.odbc:
            return self.options.get("dsn") or f"{self.options.get('server', '')}/{self.options.get('database', '')}"
        return normal_name(self.options.get("server", ""))

    @cached_property
    def login(self) -> tuple[str, ...]:
        """Targets that agree in this can share a session. Each ODBC driver has keys of its own for its address."""
        if self.odbc:
            return (self.text,)
        return (self.server, *(self.options.get(key, "") for key in LOGIN_KEYS))


def normal_name(name: str) -> str:
    """One spelling for the names of one server."""
    try:
        address = parse_address(name)
    except SsisError:
        return name.strip().lower()  # Another driver's kind of name.
    return str(address).lower().removesuffix(f",{DEFAULT_PORT}")


def find_mapping(servers: Mapping[str, str], name: str, *, wildcard: bool = True) -> ConnectionString | None:
    r"""The exact name wins, then `host\*` (any instance), then `*`."""
    name = normal_name(name)
    by_name = {normal_name(saved): mapping for saved, mapping in servers.items()}
    for candidate in (name, name.partition("\\")[0] + "\\*", "*") if wildcard else (name,):
        if candidate in by_name:
            return ConnectionString(by_name[candidate])
    return None


def saved_name(saved: ConnectionString) -> str:
    return saved.get("dsn") or saved.get("server") or saved.get("host") or saved.get("dbq") or "localhost"


def resolve(saved: ConnectionString, creation_name: str, servers: Mapping[str, str], sealed: bool) -> Target:
    """`sealed` says that the package holds a password that we cannot read."""
    provider = saved.get("provider", "")
    if refused := _REFUSED_PROVIDER.search(provider) or _REFUSED_PROVIDER.search(creation_name):
        raise Unsupported(f"The provider {provider or refused[0]}")
    name = saved_name(saved)
    mapping = find_mapping(servers, name)
    if any(given.get(key, "").lower() == "enabled" for given in (saved, mapping or saved) for key in _ALWAYS_ENCRYPTED):
        raise Unsupported("Always Encrypted")  # Its columns would be read as ciphertext.
    options = _unmapped(saved, creation_name, name) if mapping is None else _mapped(saved, mapping)
    own_login = mapping is None or not any(key in mapping for key in LOGIN_KEYS)
    odbc = "dsn" in options or "driver" in options
    if own_login and not odbc:
        if options.integrated or not any(options.get(key) for key in ("user", "authentication", "access token")):
            raise _needed(name, f"{name} is reached with Windows authentication, so it needs a login here.")
        if not options.get("password") and (sealed or "password" not in options) and "authentication" not in options:
            raise SettingNeeded("secret", "Password", f"The package holds no readable password for {options['user']}.")
    return Target(options, options.text(), odbc)


def _needed(name: str, reason: str, example: str = "Server=host,1433;User Id=name;Password=...") -> SettingNeeded:
    return SettingNeeded("server", name, f"{reason} Map it with --map-server '{name}={example}'.")


def _unmapped(saved: ConnectionString, creation_name: str, name: str) -> ConnectionString:
    provider, driver = saved.get("provider", ""), saved.get("driver", "")
    managed = creation_name.partition(":")[2].partition(",")[0]
    if _SQL_SERVER_DRIVER.search(driver):
        secure = bool(re.search(r"driver (1[89]|[2-9]\d)", driver, re.IGNORECASE))
    elif driver or "dsn" in saved:
        return _for_odbc(saved.updated({"provider": None}))
    elif _SQL_SERVER_PROVIDER.fullmatch(provider) or (
        not provider and re.search(r"^$|^sql$|sqlclient", managed.lower())
    ):
        secure = provider.lower().startswith("msoledbsql19") or managed.startswith("Microsoft.")
    else:
        reason = f"{name} is reached with {provider or managed}, whose part an ODBC driver plays here."
        raise _needed(name, reason, "Driver={name};...")
    if name.lower().startswith(("(localdb)", "np:")):
        raise _needed(name, f"{name} cannot be reached over TCP.")
    # Older providers verify nothing unless asked, so their packages rely on self-signed certificates.
    secure = secure or "authentication" in saved and bool(saved["authentication"])
    encrypt = saved.get("encrypt") or ("yes" if secure else "no")
    return saved.updated({**dict.fromkeys(_DRIVER_KEYS), "Encrypt": encrypt})


def _mapped(saved: ConnectionString, mapping: ConnectionString) -> ConnectionString:
    """Of the package's keys, only those that cannot change where the mapping's login goes are kept."""
    if not any(key in mapping for key in ("server", "driver", "dsn")):
        raise SsisError(f"The mapping of {saved_name(saved)} names no Server, Driver or DSN.")
    odbc = "dsn" in mapping or not _SQL_SERVER_DRIVER.search(mapping.get("driver", "sql server"))
    kept = ["database"] if odbc else list(_KEPT_KEYS)
    if "dsn" in mapping:
        kept = []  # A DSN names its own database.
    if not any(key in mapping for key in LOGIN_KEYS):
        kept += LOGIN_KEYS
    options = mapping.updated({key: saved[key] for key in kept if key in saved and not mapping.get(key)})
    if odbc:
        return _for_odbc(options)
    if not any(key in mapping for key in _TLS_KEYS) and options.address.is_loopback:
        options = options.updated({"Encrypt": "no"})  # Nobody can stand between two programs on one machine.
    return options.updated(dict.fromkeys(_DRIVER_KEYS))


def _for_odbc(options: ConnectionString) -> ConnectionString:
    """Respell the keys that every ODBC driver knows by one name only."""
    respelled = {"UID": options.get("user"), "PWD": options.get("password"), "Database": options.get("database")}
    return options.updated(dict.fromkeys(respelled)).updated(respelled)
