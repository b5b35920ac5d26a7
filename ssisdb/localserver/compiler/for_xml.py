"""Writing rows as FOR XML does, in the modes RAW, AUTO and PATH."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ssisdb.localserver.compiler import serialization
from ssisdb.localserver.compiler.scopes import Field
from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.types import BINARIES, Kind

_CONTROLS = {code: f"&#x{code:02X};" for code in range(32) if code not in (9, 10)}
_IN_TEXT = _CONTROLS | {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;"}
_IN_ATTRIBUTE = _IN_TEXT | {ord('"'): "&quot;", 9: "&#x09;", 10: "&#x0A;"}
_NOT_IN_A_NAME = re.compile(r"^[\d.-]|[^\w.:-]|_(?=x)")
_XSI = ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
_TEXT_NODES = ("", "*", "text()", "node()", "data()", "comment()")


@dataclass
class Element:
    """`content` holds elements, and columns by position, each with the kind of node that it makes."""

    name: str
    attributes: list[tuple[str, int]] = field(default_factory=list)
    content: list["Element | tuple[str, int]"] = field(default_factory=list)


def writer(
    clause: nodes.ForClause, fields: Sequence[Field], levels: Sequence["serialization.Level"]
) -> Callable[[Sequence[Row]], str]:
    shapes = _shapes(clause, fields, levels)
    forms = [serialization.text_form(each.term.type) for each in fields]
    is_markup = [each.term.type.kind is Kind.XML for each in fields]
    shows_nil = "XSINIL" in clause.options

    def content(element: Element, row: Row) -> str | None:
        parts: list[str] = []
        after_data = False
        for item in element.content:
            if isinstance(item, Element):
                parts += filter(None, [written(item, row, None)])
            elif (value := row[item[1]]) is not None:
                text = forms[item[1]](value)
                if item[0] == "comment()":
                    text = f"<!--{text}-->"
                elif not is_markup[item[1]]:
                    text = text.translate(_IN_TEXT)
                parts.append(" " + text if after_data and item[0] == "data()" else text)
            after_data = isinstance(item, tuple) and item[0] == "data()"
        return "".join(parts) if parts else None

    def written(element: Element, row: Row, children: str | None, declarations: str = "") -> str:
        """`children` is None except in a row's own element, which is written even when it is empty."""
        attributes = declarations + "".join(
            f' {name}="{forms[at](row[at]).translate(_IN_ATTRIBUTE)}"'
            for name, at in element.attributes
            if row[at] is not None
        )
        inner = content(element, row)
        if children:
            inner = (inner or "") + children
        if not element.name:
            return inner or ""
        if inner is not None and (inner or "TYPE" not in clause.options):
            return f"<{element.name}{attributes}>{inner}</{element.name}>"
        if inner is None and children is None and shows_nil and element.content:
            attributes += ' xsi:nil="true"'
        return f"<{element.name}{attributes}/>" if attributes or children is not None or inner == "" else ""

    last = shapes[0].content[-1] if shapes[0].content else None
    separator = " " if not shapes[0].name and isinstance(last, tuple) and last[0] == "data()" else ""
    namespace = _XSI if shows_nil else ""

    def elements(rows: Sequence[Row], depth: int) -> str:
        declared = namespace if depth == 0 and clause.root is None else ""
        if depth + 1 == len(shapes):
            return separator.join([written(shapes[depth], row, "", declared) for row in rows])
        groups = serialization.runs(rows, levels[depth])
        return "".join(written(shapes[depth], same[0], elements(same, depth + 1), declared) for same in groups)

    if clause.root is None:
        return lambda rows: elements(rows, 0)
    return lambda rows: f"<{clause.root}{namespace}>{elements(rows, 0)}</{clause.root}>"


def _shapes(clause: nodes.ForClause, fields: Sequence[Field], levels: Sequence["serialization.Level"]) -> list[Element]:
    if refused := {clause.mode, *clause.options} & {"EXPLICIT", "XMLDATA", "XMLSCHEMA"}:
        raise NotSupported(f"FOR XML {min(refused)}")
    if clause.root == "":
        raise CompileError(6861, "Empty root tag name can't be specified with FOR XML.")
    name = "row" if clause.element is None else clause.element
    for given in filter(None, (clause.root, name)):
        _check_name(given, "Row" if given is name else "ROOT")
    if clause.mode == "AUTO" and not levels:
        message = (
            "FOR XML AUTO requires at least one table for generating XML tags. Use FOR XML RAW or add a FROM clause "
            "with a table name."
        )
        raise CompileError(6800, message)
    if (
        clause.mode == "AUTO"
        and "BASE64" not in clause.options
        and any(each.term.type.kind in BINARIES for each in fields)
    ):
        raise NotSupported("FOR XML AUTO of binary data without BINARY BASE64")
    as_elements = "ELEMENTS" in clause.options
    if clause.mode == "PATH":
        shapes = [_paths(name, fields)]
    elif levels:
        shapes = [_flat(_encoded(level.name), level.positions, fields, as_elements) for level in levels]
    else:
        shapes = [_flat(name, range(len(fields)), fields, as_elements)]
    if not shapes[0].name and shapes[0].attributes:
        message = "Row tag omission (empty row tag name) cannot be used with attribute-centric FOR XML serialization."
        raise CompileError(6864, message)
    return shapes


def _encoded(name: str) -> str:
    return _NOT_IN_A_NAME.sub(lambda match: f"_x{ord(match[0]):04X}_", name)


def _check_name(name: str, role: str, whole: str = "") -> None:
    if fault := re.search(r"^[\d.-]|[^\w.:-]", name):
        message = (
            f"{role} name '{whole or name}' contains an invalid XML identifier as required by FOR XML; "
            f"'{fault[0]}'(0x{ord(fault[0]):04X}) is the first character at fault."
        )
        raise CompileError(6850, message)


def _flat(name: str, positions: Sequence[int], fields: Sequence[Field], as_elements: bool) -> Element:
    element = Element(name)
    for position in positions:
        each = fields[position]
        is_markup = each.term.type.kind is Kind.XML
        if not each.name and not (is_markup or as_elements):
            message = (
                "Unnamed tables cannot be used as XML identifiers as well as unnamed columns cannot be used for "
                "attribute names. Name unnamed columns/tables using AS in the SELECT statement."
            )
            raise CompileError(6809, message)
        if not each.name:
            element.content.append(("", position))
        elif as_elements or is_markup:
            element.content.append(Element(_encoded(each.name), content=[("", position)]))
        else:
            _add_attribute(element, _encoded(each.name), position, each)
    return element


def _add_attribute(element: Element, name: str, position: int, column: Field) -> None:
    if any(name == other for other, _ in element.attributes):
        message = (
            f"Column name '{column.name}' is repeated. The same attribute cannot be generated more than once on the "
            "same XML tag."
        )
        raise CompileError(6810, message)
    element.attributes.append((name, position))


def _paths(name: str, fields: Sequence[Field]) -> Element:
    top = Element(name)
    for position, each in enumerate(fields):
        *steps, leaf = each.name.split("/")
        if leaf.startswith("processing-instruction("):
            raise NotSupported("FOR XML PATH with processing-instruction()")
        if leaf not in _TEXT_NODES and not leaf.startswith("@"):
            steps, leaf = [*steps, leaf], ""
        element = top
        for step in steps:
            _check_name(step or "/", "Column", each.name)
            last = element.content[-1] if element.content else None
            if not isinstance(last, Element) or last.name != step:
                last = Element(step)
                element.content.append(last)
            element = last
        if not leaf.startswith("@"):
            element.content.append((leaf, position))
            continue
        _check_name(leaf[1:] or "@", "Column", each.name)
        if each.term.type.kind is Kind.XML:
            raise CompileError(
                6851,
                f"Column '{each.name}' has invalid data type for attribute-centric XML serialization in FOR XML PATH.",
            )
        if element.content:
            message = (
                f"Attribute-centric column '{each.name}' must not come after a non-attribute-centric sibling in XML "
                "hierarchy in FOR XML PATH."
            )
            raise CompileError(6852, message)
        _add_attribute(element, leaf[1:], position, each)
    return top
