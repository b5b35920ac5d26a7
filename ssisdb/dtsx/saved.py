"""Reads the runtime's objects alike in every format.

Formats 2 and 3 keep properties in child elements and have no plural wrappers; later ones use attributes and wrappers.
"""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum

from ssisdb.dtsx.properties import TextValues
from ssisdb.dtsx.xml import Element, Malformed, attributes, local_name, text_of

DTS = "{www.microsoft.com/SqlServer/Dts}"
SSIS = "{www.microsoft.com/SqlServer/SSIS}"

_DPAPI_HEADER = "AQAAANCMnd8"
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


class Saved(TextValues):
    """The saved properties of one element."""

    __slots__ = ("element", "values")

    def __init__(self, element: Element) -> None:
        self.element = element
        self.values = self._values = attributes(element)
        for child in element.iterchildren(DTS + "Property"):
            if not is_sealed(child):
                self.values[child.get(DTS + "Name", "")] = text_of(child)

    def required(self, name: str) -> str:
        if not self.values.get(name):
            raise Malformed(self.element, f"this {local_name(self.element.tag)} has no {name}.")
        return self.values[name]

    def _refusal(self, name: str, value: object) -> Malformed:
        return Malformed(self.element, f"{name} cannot be {value!r}.")

    @property
    def id(self) -> str:
        return self.text("DTSID").upper()


def members(element: Element, name: str) -> Iterator[Element]:
    """Yield the children called `name`, whether or not their plural wraps them."""
    tag = DTS + name
    for child in element.iterchildren(tag, tag + "s"):
        if child.tag == tag:
            yield child
        else:
            yield from child.iterchildren(tag)


def object_data(element: Element) -> Element | None:
    """Return the element in which a task, connection or enumerator keeps what is its own."""
    for wrapper in element.iterchildren(DTS + "ObjectData"):
        return next(wrapper.iterchildren("*"), None)
    return None


def property_expressions(element: Element) -> dict[str, str]:
    return {
        child.get(DTS + "Name", ""): text
        for child in element.iterchildren(DTS + "PropertyExpression")
        if (text := text_of(child))
    }


def is_sealed(element: Element) -> bool:
    """Whether the value of an element is still encrypted."""
    # In a project's own files a value under a user key has no mark, but it is always a DPAPI blob.
    return (
        not attributes(element).keys().isdisjoint(("Encrypted", "Salt"))
        or (element.text or "").startswith(_DPAPI_HEADER)
        or any(is_sealed(child) for child in element.iterchildren("*"))
    )


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


def reference(text: str) -> str:
    """Normalise the id or name of a connection manager or variable."""
    return text[:38].upper() if text.startswith("{") and text[37:38] == "}" else text


def renamed(
    values: Mapping[str, str], names: Mapping[str, str], enumerations: Mapping[str, type[IntEnum]]
) -> dict[str, str]:
    """Give saved values the names that property expressions use, and enumerations their numbers."""
    result = {names.get(name, name): value for name, value in values.items()}
    for name in enumerations.keys() & result.keys():
        numbers = {member.name.replace("_", ""): str(member.value) for member in enumerations[name]}
        # An unknown word stays, so that the task refuses it by name.
        result[name] = numbers.get(result[name].rpartition("_")[2].upper(), result[name])
    return result
