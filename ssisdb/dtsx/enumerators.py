"""Reads the enumerator of a Foreach Loop."""

from enum import IntEnum

from ssisdb.dtsx.details import AdoEnumeration, NodeEnumeration, XmlSourceType
from ssisdb.dtsx.kinds import short_name
from ssisdb.dtsx.model import Enumerator, VariableMapping
from ssisdb.dtsx.properties import Properties
from ssisdb.dtsx.saved import DTS, Saved, members, object_data, property_expressions, renamed
from ssisdb.dtsx.values import read_value, variant_type
from ssisdb.dtsx.xml import Element, attributes

_KINDS = {
    "ForEachFileEnumerator": "File",
    "ForEachItemEnumerator": "Item",
    "ForEachADOEnumerator": "ADO",
    "ForEachFromVarEnumerator": "FromVariable",
    "ForEachNodeListEnumerator": "NodeList",
}

_NAMES = {
    "Folder": "Directory",
    "FileNameRetrievalType": "FileNameRetrieval",
    "VarName": "DataObjectVariable",
    "EnumType": "Type",
    "SourceType": "DocumentSourceType",
    "SourceDocument": "DocumentSource",
    "OuterXPathSourceType": "OuterXPathStringSourceType",
    "InnerXPathSourceType": "InnerXPathStringSourceType",
}

_ENUMERATIONS: dict[str, type[IntEnum]] = {
    "Type": AdoEnumeration,
    "EnumerationType": NodeEnumeration,
    "InnerElementType": NodeEnumeration,
    "DocumentSourceType": XmlSourceType,
    "OuterXPathStringSourceType": XmlSourceType,
    "InnerXPathStringSourceType": XmlSourceType,
}


def read_enumerator(loop: Element) -> Enumerator | None:
    element = loop.find(DTS + "ForEachEnumerator")
    if element is None:
        return None
    creation_name = Saved(element).text("CreationName")
    kind = _KINDS.get(short_name(creation_name) or "", creation_name.partition(",")[0])
    values: dict[str, str] = {}
    items: tuple[tuple[object, ...], ...] = ()
    if (data := object_data(element)) is not None:
        if kind == "Item":
            items = tuple(tuple(map(_item_value, row.iter("FEIEItemValue"))) for row in data.iter("FEIEItem"))
        else:
            for part in data.iter("*"):
                values.update(attributes(part))
    return Enumerator(
        kind=kind,
        properties=Properties(renamed(values, _NAMES, _ENUMERATIONS)),
        expressions=property_expressions(element),
        items=items,
        mappings=tuple(
            VariableMapping(variable=saved.text("VariableName"), index=saved.integer("ValueIndex"))
            for saved in map(Saved, members(loop, "ForEachVariableMapping"))
        ),
    )


def _item_value(element: Element) -> object:
    saved = Saved(element)
    return read_value(element, saved.text("Value"), variant_type(element, saved.integer("Type", 8)), "this item")
