"""Connection managers."""

from tests.support.packages.elements import dts, element, flatten, guid

__all__ = [
    *("ado_net", "connection", "connection_id", "file_column", "file_connection", "flat_file", "ftp_connection"),
    *("odbc", "oledb", "smtp_connection"),
]

_SQL_CLIENT = (
    "ADO.NET:System.Data.SqlClient.SqlConnection, System.Data, Version=4.0.0.0, Culture=neutral,"
    " PublicKeyToken=b77a5c561934e089"
)


def connection_id(name):
    return guid(f"connection {name}")


def _manager(name, creation_name, data, parts):
    return dts(
        "ConnectionManager",
        parts,
        dts("ObjectData", data),
        refId=f"Package.ConnectionManagers[{name}]",
        CreationName=creation_name,
        DTSID=connection_id(name),
        ObjectName=name,
    )


def connection(name, creation_name, connection_string, *parts, password=None, inner=(), **attributes):
    """Any connection manager. `parts` are property expressions; `Retain=True` keeps one connection."""
    secret = None
    if password is not None:
        secret = dts("Password", Name="Password", text=password)
        secret.set("Sensitive", "1")
    data = dts("ConnectionManager", inner, secret, **attributes, ConnectionString=connection_string)
    return _manager(name, creation_name, data, parts)


def oledb(name, connection_string, *parts, **attributes):
    if "provider=" not in connection_string.lower():
        connection_string = connection_string.rstrip(";") + ";Provider=MSOLEDBSQL.1;"
    return connection(name, "OLEDB", connection_string, *parts, **attributes)


def ado_net(name, connection_string, *parts, **attributes):
    return connection(name, _SQL_CLIENT, connection_string, *parts, **attributes)


def odbc(name, connection_string, *parts, **attributes):
    return connection(name, "ODBC", connection_string, *parts, **attributes)


def file_connection(name, path, *parts, **attributes):
    return connection(name, "FILE", str(path), *parts, **attributes)


def smtp_connection(name, connection_string, *parts):
    return _manager(name, "SMTP", element("SmtpConnectionManager", ConnectionString=connection_string), parts)


def ftp_connection(name, host, port, user, password, *parts, **attributes):
    secret = dts("Property", Name="ServerPassword", text=password)
    secret.set("Sensitive", "1")
    ftp = dts("FtpConnection", secret, ServerName=host, ServerPort=port, ServerUserName=user, **attributes)
    return connection(name, "FTP", f"{host}:{port}", *parts, inner=ftp)


def _escape(text):
    return "".join(character if character.isalnum() else f"_x{ord(character):04X}_" for character in text)


def file_column(name, data_type=129, width=50, *, delimiter=None, **attributes):
    """A flat file's column; `data_type` is the DT_ number."""
    return dts(
        "FlatFileColumn",
        **{"ColumnType": "Delimited", "TextQualified": True, **attributes},
        ColumnDelimiter=None if delimiter is None else _escape(delimiter),
        MaximumWidth=width if data_type in (129, 130) else None,
        DataType=int(data_type),
        ObjectName=name,
        DTSID=guid(f"column {name}"),
        CreationName="",
    )


def flat_file(name, path, columns, *parts, delimiter=",", row_delimiter="\r\n", qualifier="<none>", **attributes):
    """A delimited file with a header row, unless the attributes say otherwise. Columns are names or `file_column`s."""
    wrapper = dts("FlatFileColumns", [file_column(c) if isinstance(c, str) else c for c in flatten(columns)])
    key = wrapper.tag.replace("FlatFileColumns", "ColumnDelimiter")
    for column in wrapper:
        if column.get(key) is None:
            column.set(key, _escape(row_delimiter if column is wrapper[-1] else delimiter))
    defaults = {
        "Format": "Delimited",
        "LocaleID": 1033,
        "HeaderRowDelimiter": _escape(row_delimiter),
        "ColumnNamesInFirstDataRow": True,
        "RowDelimiter": "",
        "TextQualifier": _escape(qualifier),
        "CodePage": 1252,
    }
    return connection(name, "FLATFILE", str(path), *parts, inner=wrapper, **{**defaults, **attributes})
