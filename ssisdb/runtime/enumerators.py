"""The collections that a Foreach Loop can walk. Each is listed once, before the first iteration."""

import ntpath
from collections.abc import Callable, Iterable, Sequence

from ssisdb.datatypes.recordset import Recordset
from ssisdb.dtsx.details import AdoEnumeration
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SsisError
from ssisdb.runtime.listing import list_folder
from ssisdb.runtime.node import Node
from ssisdb.runtime.node_list import node_list

Item = Sequence[object]

NO_FILES = 0x8001C004
_FULL_PATH, _NAME_AND_EXTENSION = 0, 1  # FileNameRetrieval; 2 is the name alone


def _files(node: Node, properties: Properties) -> Iterable[Item]:
    # A FileSpec may bring a folder of its own.
    folder, pattern = ntpath.split(
        ntpath.join(properties.text("Directory").strip(), properties.text("FileSpec").strip())
    )
    if not folder:
        raise SsisError("The Foreach File enumerator has no folder.")
    separator = "/" if properties.text("Directory").strip().startswith("/") else "\\"
    local = node.paths.local(folder)
    if not local.is_dir():
        node.warning(f"The For Each File enumerator is empty: the folder {folder} ({local}) does not exist.", NO_FILES)
        return []
    found = list_folder(local, pattern or "*", recurse=properties.flag("Recurse"))
    if not found:
        node.warning(f"The For Each File enumerator is empty: no file in {folder} matches {pattern}.", NO_FILES)
    retrieval = properties.integer("FileNameRetrieval", _FULL_PATH)
    if retrieval == _FULL_PATH:
        return [(separator.join([folder.rstrip("\\/"), *parts]),) for parts in found]
    return [(parts[-1] if retrieval == _NAME_AND_EXTENSION else ntpath.splitext(parts[-1])[0],) for parts in found]


def _items(node: Node, properties: Properties) -> Iterable[Item]:
    assert node.definition.enumerator
    return node.definition.enumerator.items


def _ado(node: Node, properties: Properties) -> Iterable[Item]:
    slot = node.variables.find(properties.text("DataObjectVariable"))
    value = slot.get()
    if hasattr(value, "recordset"):  # a DataTable or DataSet that a script left
        value = value.recordset()
    if not isinstance(value, Recordset):
        raise SsisError(f'Variable "{slot.qualified_name}" does not contain a valid data object.', 0xC001C00F)
    # A task stores only the first result set, so there is one table.
    mode = properties.choice("Type", AdoEnumeration.ENUMERATE_ROWS_IN_FIRST_TABLE)
    return [(value,)] if mode is AdoEnumeration.ENUMERATE_TABLES else value.rows


def _from_variable(node: Node, properties: Properties) -> Iterable[Item]:
    slot = node.variables.find(properties.text("VariableName"))
    value = slot.get()
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise SsisError(
            f'The object in the variable "{slot.qualified_name}" does not contain an enumerator.', 0xC001C005
        )
    return [(element,) for element in value]


ENUMERATORS: dict[str, Callable[[Node, Properties], Iterable[Item]]] = {
    "File": _files,
    "Item": _items,
    "ADO": _ado,
    "FromVariable": _from_variable,
    "NodeList": node_list,
}
