"""The Foreach NodeList enumerator: what an XPath finds in a document."""

from collections.abc import Iterable, Sequence
from typing import Any

from lxml import etree

from ssisdb.dtsx.details import NodeEnumeration
from ssisdb.dtsx.properties import Properties
from ssisdb.dtsx.xml import Element
from ssisdb.errors import SsisError
from ssisdb.runtime.task import TaskContext
from ssisdb.runtime.xml_operands import operand_document, operand_text, select_in_document


def node_list(context: TaskContext, properties: Properties) -> Iterable[Sequence[object]]:
    document = operand_document(context, properties, "DocumentSourceType", "DocumentSource")
    outer = operand_text(context, properties, "OuterXPathStringSourceType", "OuterXPathString")
    found = _select(document, outer, whole_document=True)
    kind = properties.choice("EnumerationType", NodeEnumeration.NAVIGATOR)
    if kind is not NodeEnumeration.ELEMENT_COLLECTION:
        return [(_value(node, kind),) for node in found]
    inner = operand_text(context, properties, "InnerXPathStringSourceType", "InnerXPathString")
    inner_kind = properties.choice("InnerElementType", NodeEnumeration.NAVIGATOR)
    if not all(isinstance(node, Element) for node in found):
        raise SsisError(f"With ElementCollection, the outer XPath {outer} must find elements.")
    return [[_value(part, inner_kind) for part in _select(node, inner)] for node in found]


def _select(start: Element, xpath: str, *, whole_document: bool = False) -> list[Any]:
    prefixes = {prefix: uri for prefix, uri in start.nsmap.items() if prefix}
    try:
        found = (
            select_in_document(start, xpath, prefixes) if whole_document else start.xpath(xpath, namespaces=prefixes)
        )
    except etree.XPathError as error:
        raise SsisError(f"The XPath {xpath} is not valid: {error}.") from error
    if not isinstance(found, list):
        raise SsisError(f"The XPath {xpath} gives a value, where the loop needs nodes.")
    return found


def _value(node: Element | str, kind: NodeEnumeration) -> object:
    if isinstance(node, str):
        return str(node)  # lxml's own strings keep their document.
    return str(node.xpath("string()")) if kind is NodeEnumeration.NODE_TEXT else node
