"""The Foreach NodeList enumerator: what an XPath finds in a document."""

from collections.abc import Iterable, Sequence
from typing import Any

from lxml import etree

from ssisdb.datatypes.variables import value_text
from ssisdb.dtsx.details import NodeEnumeration, XmlSourceType
from ssisdb.dtsx.properties import Properties
from ssisdb.dtsx.xml import Element, parse_xml, read_file
from ssisdb.errors import SsisError
from ssisdb.runtime.task import TaskContext


def node_list(context: TaskContext, properties: Properties) -> Iterable[Sequence[object]]:
    document = parse_xml(_operand(context, properties, "DocumentSource", "DocumentSourceType"), "The NodeList document")
    outer = _xpath(context, properties, "OuterXPathString")
    # A relative path starts above the root element, where lxml would start at it.
    found = _select(document, f"/{outer}" if outer[:1].isalpha() and "(" not in outer.split("/")[0] else outer)
    kind = properties.choice("EnumerationType", NodeEnumeration.NAVIGATOR)
    if kind is not NodeEnumeration.ELEMENT_COLLECTION:
        return [(_value(node, kind),) for node in found]
    inner = _xpath(context, properties, "InnerXPathString")
    inner_kind = properties.choice("InnerElementType", NodeEnumeration.NAVIGATOR)
    if not all(isinstance(node, Element) for node in found):
        raise SsisError(f"With ElementCollection, the outer XPath {outer} must find elements.")
    return [[_value(part, inner_kind) for part in _select(node, inner)] for node in found]


def _operand(context: TaskContext, properties: Properties, name: str, type_name: str) -> str | bytes:
    text = properties.text(name)
    match properties.choice(type_name, XmlSourceType.DIRECT_INPUT):
        case XmlSourceType.FILE_CONNECTION:
            return read_file(context.connection(text).path())
        case XmlSourceType.VARIABLE:
            value = context.variables.find(text).get()
            return etree.tostring(value, with_tail=False) if isinstance(value, Element) else value_text(value)
    return text


def _xpath(context: TaskContext, properties: Properties, name: str) -> str:
    text = _operand(context, properties, name, f"{name}SourceType")
    return (text.decode("utf-8-sig") if isinstance(text, bytes) else text).strip()


def _select(start: Element, xpath: str) -> list[Any]:
    prefixes = {prefix: uri for prefix, uri in start.nsmap.items() if prefix}
    try:
        found = start.xpath(xpath, namespaces=prefixes, smart_strings=False)
    except etree.XPathError as error:
        raise SsisError(f"The XPath {xpath} is not valid: {error}.") from error
    if not isinstance(found, list):
        raise SsisError(f"The XPath {xpath} gives a value, where the loop needs nodes.")
    return found


def _value(node: Element | str, kind: NodeEnumeration) -> object:
    if isinstance(node, str) or kind is not NodeEnumeration.NODE_TEXT:
        return node
    return str(node.xpath("string()"))
