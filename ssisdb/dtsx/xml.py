"""The one XML parser: it resolves no entity, opens no other file, and bounds size and nesting."""

import re
from pathlib import Path

from lxml import etree

from ssisdb.errors import SsisError

Element = etree._Element

MAX_FILE_BYTES = 100 * 2**20
MAX_DEPTH = 256  # libxml2's own limit, as is that of 10 MB for one text or attribute

# .NET declares this in XML that it writes to a string, whatever the string is then saved as.
_FALSE_UTF_16 = re.compile(rb"""<\?xml[^>]{0,80}encoding=["']utf-16""", re.IGNORECASE)


class Malformed(SsisError):
    """A fault at an element. Whoever knows the file's name puts it in front."""

    def __init__(self, element: Element, text: str) -> None:
        super().__init__(f"line {element.sourceline}: {text}", 0xC0010018)


def safe_parser(encoding: str | None = None) -> etree.XMLParser:
    """Return a new parser; one cannot be shared between threads."""
    return etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, encoding=encoding)


def parse_xml(data: bytes | str, name: str) -> Element:
    """Parse a document; `name` is what its errors call it."""
    check_size(len(data), name)
    parser = safe_parser("utf-8" if isinstance(data, str) else None)
    try:
        root = etree.fromstring(data.encode() if isinstance(data, str) else data, parser)
    except etree.XMLSyntaxError as error:
        raise SsisError(unreadable(error, name, b"" if isinstance(data, str) else data), 0xC0011008) from None
    refuse_declared_entities(root, name)
    refuse_unknown_entities(parser.error_log, name)
    return root


def unreadable(error: etree.XMLSyntaxError, name: str, start: bytes) -> str:
    """Say why a document that starts with these bytes cannot be parsed."""
    cause = error.msg.rsplit(", line ", 1)[0].split(", use XML_PARSE_HUGE")[0].split(", try XML_PARSE_HUGE")[0]
    if _FALSE_UTF_16.match(start):
        cause = "it declares UTF-16, but was not saved so. Save it as Unicode, or correct its encoding declaration"
    elif error.code == etree.ErrorTypes.ERR_INVALID_ENCODING:
        cause = "it is not in the encoding that it declares, which by default is UTF-8. Save it in that encoding"
    elif "depth" in cause:
        cause = f"elements nest more than {MAX_DEPTH} deep"
    return f"{name}, line {error.lineno or 1}: the XML cannot be read: {cause.strip()}."


def refuse_declared_entities(element: Element, name: str) -> None:
    declarations = element.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise SsisError(f"{name} declares XML entities, which are never resolved. Write their text out in place.")


def refuse_unknown_entities(log: etree._ListErrorLog, name: str) -> None:
    """Where a document names a DTD, the parser only notes an entity such as &euml;, and its letter would be lost."""
    for entry in log.filter_types([etree.ErrorTypes.WAR_UNDECLARED_ENTITY, etree.ErrorTypes.ERR_UNDECLARED_ENTITY]):
        raise SsisError(f"{name}, line {entry.line}: {entry.message.strip()}. Write its text out in place.")


def read_file(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise SsisError(f"{path}: {error.strerror}.", 0xC0011002) from error


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise SsisError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")


def local_name(name: object) -> str:
    return str(name).rpartition("}")[2]


def attributes(element: Element) -> dict[str, str]:
    """Return the attributes without their namespaces, which differ by task and by version."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def text_of(element: Element) -> str:
    """Return an element's text. Blanks alone are indentation, unless the element says to keep them."""
    text = element.text or ""
    if text.isspace() and element.get("{http://www.w3.org/XML/1998/namespace}space") != "preserve":
        return ""
    return text
