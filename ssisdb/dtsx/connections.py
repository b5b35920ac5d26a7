"""Reads connection managers."""

import re

from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.details import CacheColumn
from ssisdb.dtsx.model import Connection, FlatFileColumn
from ssisdb.dtsx.properties import Properties
from ssisdb.dtsx.saved import DTS, Saved, is_sealed, members, object_data, property_expressions, renamed, unescape
from ssisdb.dtsx.xml import Element, attributes, local_name, text_of

_NAMES = {"Retain": "RetainSameConnection", "TimeOut": "Timeout"}
_ESCAPED = ("HeaderRowDelimiter", "RowDelimiter", "TextQualifier")
_WORKBOOK = re.compile(r"""Extended Properties\s*=\s*["']?Excel""", re.IGNORECASE)
_HAS_CODE_PAGE = (Kind.STR, Kind.TEXT)


def read_connection(element: Element) -> Connection:
    saved = Saved(element)
    creation_name = saved.required("CreationName")
    kind = creation_name.partition(":")[0].upper()
    values = {name: value for name, value in saved.values.items() if name in ("DelayValidation", "Description")}
    sealed: list[str] = []
    data = object_data(element)
    if data is None:
        data = element
    else:
        _collect(data, kind, values, sealed)
    values = renamed(values, _NAMES, {})
    for name in values.keys() & _ESCAPED:
        values[name] = unescape(values[name])
    if values.get("TextQualifier") == "<none>":
        values["TextQualifier"] = ""
    if kind == "OLEDB" and _WORKBOOK.search(values.get("ConnectionString", "")):
        kind = "EXCEL"  # Before SSIS 2012 this was the only way to an .xlsx.
    code_page = Saved(data).integer("CodePage")
    return Connection(
        name=saved.required("ObjectName"),
        id=saved.id,
        kind=kind,
        creation_name=creation_name,
        properties=Properties(values),
        expressions=property_expressions(element),
        columns=tuple(_flat_file_column(Saved(column), code_page) for column in members(data, "FlatFileColumn")),
        sealed=tuple(sealed),
        details=tuple(_cache_column(Saved(column)) for column in members(data, "CacheColumn")) or None,
    )


def _collect(data: Element, kind: str, values: dict[str, str], sealed: list[str]) -> None:
    values.update(Saved(data).values)
    password = "ServerPassword" if kind in ("FTP", "HTTP") else "Password"
    for child in data.iterchildren("*"):
        tag, saved = local_name(child.tag), attributes(child)
        if tag in ("FtpConnection", "HttpConnection"):
            _collect(child, kind, values, sealed)
        elif tag == "EncryptedData":
            sealed.append(password)
        elif tag == "Password" or "Sensitive" in saved or "Encrypted" in saved:
            name = password if tag == "Password" else saved.get("Name", tag)
            if is_sealed(child):
                sealed.append(name)
            elif child.tag != DTS + "Property" or name not in values:
                values[name] = text_of(child)


def _flat_file_column(saved: Saved, code_page: int) -> FlatFileColumn:
    kind = saved.choice("DataType", Kind.STR)
    width = saved.integer("ColumnWidth")
    return FlatFileColumn(
        name=saved.text("ObjectName"),
        type=DataType(
            kind,
            saved.integer("MaximumWidth") or (width if kind in (Kind.STR, Kind.WSTR) else 0),
            saved.integer("DataPrecision"),
            saved.integer("DataScale"),
            code_page if kind in _HAS_CODE_PAGE else 0,
        ),
        id=saved.id,
        delimiter=unescape(saved.text("ColumnDelimiter")),
        width=width,
        text_qualified=saved.flag("TextQualified"),
    )


def _cache_column(saved: Saved) -> CacheColumn:
    sizes = (saved.integer(name) for name in ("Length", "Precision", "Scale", "CodePage"))
    return CacheColumn(
        name=saved.text("ObjectName"),
        type=DataType(saved.choice("DataType", Kind.WSTR), *sizes),
        index_position=saved.integer("IndexPosition"),
    )
