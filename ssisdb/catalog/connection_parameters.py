"""The CM.* parameters, by which the catalog sets the properties of connection managers."""

import re
from contextlib import suppress

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.datatypes.types import VariableType
from ssisdb.dtsx.model import Connection, Parameter
from ssisdb.errors import SsisError

_TEXT, _FLAG, _NUMBER = VariableType.STRING, VariableType.BOOLEAN, VariableType.INT32

_LOGIN = {
    "InitialCatalog": _TEXT,
    "Password": _TEXT,
    "RetainSameConnection": _FLAG,
    "ServerName": _TEXT,
    "UserName": _TEXT,
}
_PROPERTIES = {
    "OLEDB": {**_LOGIN, "ConnectRetryCount": _NUMBER, "ConnectRetryInterval": _NUMBER},
    "ADO.NET": _LOGIN,
    "ODBC": _LOGIN,
    "EXCEL": {**_LOGIN, "ExcelFilePath": _TEXT, "FirstRowHasColumnName": _FLAG},
    "FLATFILE": {
        "AlwaysCheckForRowDelimiters": _FLAG,
        "CodePage": _NUMBER,
        "ColumnNamesInFirstDataRow": _FLAG,
        "DataRowsToSkip": _NUMBER,
        "Format": _TEXT,
        "HeaderRowDelimiter": _TEXT,
        "HeaderRowsToSkip": _NUMBER,
        "LocaleID": _NUMBER,
        "RowDelimiter": _TEXT,
        "TextQualifier": _TEXT,
        "Unicode": _FLAG,
    },
    "FTP": {
        "ChunkSize": _NUMBER,
        "Retries": _NUMBER,
        "ServerName": _TEXT,
        "ServerPassword": _TEXT,
        "ServerPort": _NUMBER,
        "ServerUserName": _TEXT,
        "Timeout": _NUMBER,
        "UsePassiveMode": _FLAG,
    },
    "SMTP": {"EnableSsl": _FLAG, "SmtpServer": _TEXT, "Timeout": _NUMBER, "UseWindowsAuthentication": _FLAG},
    "HTTP": {"ServerPassword": _TEXT, "ServerURL": _TEXT, "ServerUserName": _TEXT, "Timeout": _NUMBER},
    "ODATA": {"Password": _TEXT, "Url": _TEXT, "UserName": _TEXT},
}
_IN_STRING = {"ServerName": "server", "InitialCatalog": "database", "UserName": "user"}
_PASSWORD = re.compile(
    r"""\b(?:password|pwd)\s*=\s*(?:"(?:[^"]|"")*"|'(?:[^']|'')*'|\{(?:[^}]|\}\})*\}|[^;]*);?""", re.I
)


def connection_parameters(connection: Connection, listed: list[Parameter]) -> list[Parameter]:
    """Those that a built manifest lists for the connection, or else those that a build would list."""
    prefix = f"CM.{connection.name}"
    own = [parameter for parameter in listed if parameter.name.rpartition(".")[0] == prefix]
    return own or [
        Parameter(
            name=f"{prefix}.{name}",
            type=kind,
            value=_saved(connection, name, kind),
            sensitive=name.endswith("Password"),
        )
        for name, kind in {"ConnectionString": _TEXT, **_PROPERTIES.get(connection.kind, {})}.items()
    ]


def without_password(connection_string: str) -> str:
    return _PASSWORD.sub("", connection_string)


def _saved(connection: Connection, name: str, kind: VariableType) -> object:
    properties = connection.properties
    with suppress(SsisError):  # The run reports a value that cannot be read.
        if kind is _FLAG:
            return properties.flag(name, name == "AlwaysCheckForRowDelimiters")
        if name in properties:
            return properties.integer(name) if kind is _NUMBER else properties[name]
        if name in _IN_STRING:
            return ConnectionString(properties.text("ConnectionString")).get(_IN_STRING[name])
    return None
