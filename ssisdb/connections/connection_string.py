"""Connection strings in the ADO.NET, OLE DB and ODBC spellings."""

import ipaddress
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ssisdb.errors import SsisError

_SYNONYMS = {
    "server": ("data source", "address", "addr", "network address"),
    "database": ("initial catalog",),
    "user": ("user id", "uid", "userid", "username", "user name"),
    "password": ("pwd",),
    "integrated security": ("trusted_connection",),
    "encrypt": ("use encryption for data",),
    "trustservercertificate": ("trust server certificate",),
    "hostnameincertificate": ("host name in certificate",),
    "servercertificate": ("server certificate",),
    "application name": ("app",),
    "applicationintent": ("application intent",),
    "connect timeout": ("connection timeout", "logintimeout"),
    "workstation id": ("wsid",),
    "language": ("current language",),
    "serverspn": ("server spn",),
    "access token": ("accesstoken",),
    "attachdbfilename": ("initial file name",),
}
_KEYS = {synonym: key for key, synonyms in _SYNONYMS.items() for synonym in synonyms}
_NAMES_DRIVER = re.compile(r"(?:^|;)\s*(?:driver|dsn)\s*=", re.IGNORECASE)
_ODBC_LOGIN = re.compile(r"(?:^|;)\s*(?:uid|pwd)\s*=", re.IGNORECASE)
_KEY = re.compile(r"([^=;]+)=\s*")
_GAP = re.compile(r"[\s;]*")
_QUOTED = {
    '"': re.compile(r'"((?:[^"]|"")*+)"\s*(?=;|$)'),
    "'": re.compile(r"'((?:[^']|'')*+)'\s*(?=;|$)"),
    "{": re.compile(r"\{((?:[^}]|\}\})*+)\}\s*(?=;|$)"),
}
_LOCAL_NAMES = ("", ".", "(local)", "localhost")
DEFAULT_PORT = 1433


@dataclass(frozen=True, slots=True)
class Address:
    host: str
    instance: str = ""
    port: int | None = None

    def __str__(self) -> str:
        return self.host + (f"\\{self.instance}" if self.instance else "") + (f",{self.port}" if self.port else "")

    @property
    def is_loopback(self) -> bool:
        try:
            return self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False


def parse_address(text: str) -> Address:
    r"""Read `host`, `host\instance` or `tcp:host,port`."""
    name, _, port = re.sub(r"^(tcp|lpc|np):", "", text.strip(), flags=re.IGNORECASE).partition(",")
    host, _, instance = name.strip().partition("\\")
    if port and not (port.strip().isdecimal() and 0 < int(port) < 65536):
        raise SsisError(f"The server name {text!r} has no port number after its comma.")
    if found := re.fullmatch(r"([^:]+):(\d+)", host):
        raise SsisError(f"A server's port follows a comma: write {found[1]},{found[2]} for {text!r}.")
    host = "localhost" if host.lower() in _LOCAL_NAMES else host.strip("[]")
    return Address(host, instance, int(port) if port else None)


class ConnectionString(Mapping[str, str]):
    """Values by lower-case key, with one key for all its synonyms: server, database, user, password..."""

    def __init__(self, text: str = "") -> None:
        # Each key keeps its spelling, because an ODBC driver knows only its own.
        self._entries = {_key(spelling): (spelling, value) for spelling, value in _pairs(text)}

    def __getitem__(self, key: str) -> str:
        return self._entries[_key(key)][1]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"ConnectionString({', '.join(self._entries)})"  # Values may be secrets.

    @property
    def address(self) -> Address:
        return parse_address(self.get("server", ""))

    @property
    def integrated(self) -> bool:
        return self.get("integrated security", "").lower() == "sspi" or self.flag("integrated security")

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.get(key, "").lower()
        if value not in ("", "true", "yes", "1", "false", "no", "0"):
            raise SsisError(f"In a connection string, {self._entries[_key(key)][0]} is yes or no, not {value!r}.")
        return value in ("true", "yes", "1") if value else default

    def updated(self, values: Mapping[str, str | None]) -> "ConnectionString":
        """Return a copy with these values, and without the keys given as None."""
        result = ConnectionString()
        result._entries = dict(self._entries)
        for spelling, value in values.items():
            key = _key(spelling)
            if value is None:
                result._entries.pop(key, None)
            else:
                result._entries[key] = (self._entries.get(key, (spelling,))[0], value)
        return result

    def text(self) -> str:
        """Spell the string out, secrets included: for ODBC if it names a driver or a DSN, else for ADO.NET."""
        odbc = "driver" in self or "dsn" in self
        return "".join(f"{spelling}={_quote(value, odbc)};" for spelling, value in self._entries.values())


def _key(spelling: str) -> str:
    key = spelling.lower()
    return _KEYS.get(key, key)


def _quote(value: str, odbc: bool) -> str:
    if value == value.strip() and ";" not in value and not value.startswith("{" if odbc else ("{", '"', "'")):
        return value
    return "{" + value.replace("}", "}}") + "}" if odbc else '"' + value.replace('"', '""') + '"'


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    # ODBC quotes with braces alone and ADO.NET never does, so the other's marks are part of a value.
    odbc = bool(_NAMES_DRIVER.search(text))
    braces = odbc or bool(_ODBC_LOGIN.search(text))
    position, key = 0, ""
    while (gap := _GAP.match(text, position)) and gap.end() < len(text):
        named = _KEY.match(text, gap.end())
        if not named:
            # The stray text is not shown, because it is most often the rest of a password.
            place = f"after its {key}" if key else "at its start"
            raise SsisError(
                f"The connection string has text that is not Key=Value {place}. It should read like "
                'Server=host,1433;Database=name;User Id=name;Password="a;b".'
            )
        key, position = named[1].strip(), named.end()
        mark = text[position : position + 1]
        quoted = _QUOTED[mark].match(text, position) if mark in _QUOTED else None
        if quoted and ((braces or ";" in quoted[1]) if mark == "{" else not odbc):
            closer = "}" if mark == "{" else mark
            yield key, quoted[1].replace(closer * 2, closer)
            position = quoted.end()
        else:
            end = text.find(";", position)
            end = len(text) if end < 0 else end
            yield key, text[position:end].strip()
            position = end
