"""xml values, stored as the text that SQL Server would give back."""

import re
from xml.sax.saxutils import escape

from lxml import etree

from ssisdb.localserver.errors import Ends, SqlError
from ssisdb.localserver.values import text

_DECLARATION = re.compile(r"\A\ufeff?<\?xml\s[^>]*\?>")
_DECLARED_ENCODING = re.compile(rb"<\?xml\s[^>]*encoding=[\"']([\w-]+)")
_XML_SPACE = " \t\r\n"


def parse(value: str) -> etree._Element:
    """An element that stands for the document node, since a value may hold any number of elements and texts."""
    # Inside an element a document type is a syntax error, so no entity is ever defined.
    content = _DECLARATION.sub("", text.to_python(value)).removeprefix("\ufeff")
    try:
        return etree.fromstring(f"<document>{content}</document>", etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise _malformed(error.msg) from None


def normalize(value: str | bytes, *, keep_space: bool = False) -> str:
    document = parse(value if isinstance(value, str) else _decode(value))
    if not keep_space:
        for node in document.iter():
            if isinstance(node.tag, str) and not (node.text or "").strip(_XML_SPACE):
                node.text = None
            if not (node.tail or "").strip(_XML_SPACE):
                node.tail = None
    children = (etree.tostring(child, encoding="unicode") for child in document)
    return text.from_python(escape(document.text or "") + "".join(children))


def _decode(data: bytes) -> str:
    declared = _DECLARED_ENCODING.match(data)
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff", b"<\0") else "utf-8"
    try:
        return text.from_python(data.decode(declared[1].decode() if declared else encoding))
    except (UnicodeError, LookupError):
        raise _malformed("illegal xml character") from None


def _malformed(reason: str) -> SqlError:
    return SqlError(9400, f"XML parsing: {reason}", ends=Ends.TRANSACTION)
