"""The documents and XPaths that the XML Task and the NodeList enumerator are given."""

from collections.abc import Mapping
from typing import Any

from lxml import etree

from ssisdb.connections.text_files import read_text
from ssisdb.datatypes.variables import value_text
from ssisdb.dtsx.details import XmlSourceType
from ssisdb.dtsx.properties import Properties
from ssisdb.dtsx.xml import Element, parse_xml, read_file
from ssisdb.runtime.task import TaskContext


def operand_text(context: TaskContext, properties: Properties, kind: str, name: str) -> str:
    """The property `kind` says whether the property `name` is the text, a variable or a file connection."""
    text, source = properties.text(name), properties.choice(kind, XmlSourceType.DIRECT_INPUT)
    if not text or source is XmlSourceType.DIRECT_INPUT:
        return text
    if source is XmlSourceType.FILE_CONNECTION:
        return read_text(context.connection(text).path())
    value = context.variables.find(text).get()
    if isinstance(value, Element):  # as a NodeList loop leaves it
        return etree.tostring(value, encoding="unicode", with_tail=False)
    return value_text(value)


def operand_document(context: TaskContext, properties: Properties, kind: str, name: str) -> Element:
    if properties.choice(kind, XmlSourceType.DIRECT_INPUT) is not XmlSourceType.FILE_CONNECTION:
        return parse_xml(operand_text(context, properties, kind, name).lstrip("\ufeff"), name)
    path = context.connection(properties.text(name)).path()
    root = parse_xml(read_file(path), str(path))
    root.getroottree().docinfo.URL = str(path)  # A schema finds those that it includes by this.
    return root


def select_in_document(root: Element, xpath: str, namespaces: Mapping[str, str]) -> Any:
    """A relative path starts above the root element, as in .NET. lxml starts there only inside a predicate."""
    if xpath.strip() in (".", "/"):
        return [root]  # lxml has no object for the document's node.
    found: list[object] = []

    def keep(_: object, value: object) -> bool:
        found.append(value)
        return False

    etree.XPath(xpath)  # It must be one whole expression.
    root.xpath(f"/self::node()[keep({xpath})]", namespaces=dict(namespaces), extensions={(None, "keep"): keep})
    return found[0]
