"""The methods value, query, exist and nodes of xml, for the part of XQuery that is XPath 1.0."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from xml.sax.saxutils import escape

from lxml import etree

from ssisdb.localserver.compiler import coercion, scalars, serialization, table_functions
from ssisdb.localserver.compiler.scopes import Clause, Relation, Scope
from ssisdb.localserver.compiler.terms import Term
from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import names, nodes
from ssisdb.localserver.tsql.tokens import Cursor
from ssisdb.localserver.values import conversions, text, types, xml
from ssisdb.localserver.values.functions.call import check_count
from ssisdb.localserver.values.types import Column, Kind, Value

METHODS = frozenset({"value", "query", "exist"})

# A row of nodes() holds the node's own XML and, in hidden columns, its place and its whole document. The last two
# are read only for a path that leaves the node, since copying the document for each of its nodes is quadratic.
_PLACE, _DOCUMENT = "\0place", "\0document"

_NAMESPACE = re.compile(r"""\s*declare\s+namespace\s+([\w.-]+)\s*=\s*(["'])(.*?)\2\s*;""")
_TOKEN = re.compile(
    r"""sql:(?P<kind>variable|column)\(\s*["'](?P<name>[^"']*)["']\s*\)|"[^"]*"|'[^']*'"""
    r"""|(?P<root>(?:^|(?<=[(\[,|=<>])|(?<=\sand\s)|(?<=\sor\s))\s*/(?P<bare>\s*(?=$|[)\]]))?)|fn:|(?P<call>[\w:-]+)\s*\("""
)
_FUNCTIONS = frozenset(
    """text node comment position last count string contains concat substring string-length local-name namespace-uri
    not true false sum number floor ceiling round and or""".split()  # noqa: SIM905
)


class Path:
    """An XQuery path. `terms` give the values of its sql:variable() and sql:column() calls."""

    def __init__(self, written: str, scope: Scope) -> None:
        self.written = written
        self.terms: list[Term] = []
        self.leaves_node = ".." in written or "::" in written
        namespaces = {}
        while declared := _NAMESPACE.match(written):
            namespaces[declared[1]] = declared[3]
            written = written[declared.end() :]

        def translate(match: re.Match[str]) -> str:
            if match["kind"]:
                parts = tuple(part.strip("[]") for part in match["name"].split("."))
                node = nodes.Variable(match["name"]) if match["kind"] == "variable" else nodes.ColumnName(parts)
                self.terms.append(scalars.bind(node, scope))
                return f"$v{len(self.terms) - 1}"
            if match["root"]:
                self.leaves_node = True
                return "/document" if match["bare"] is not None else "/document/"
            if match["call"] and match["call"].rpartition("::")[2] not in _FUNCTIONS:
                if match["call"] != "data":
                    raise self.refused()
                return "("
            return "" if match[0] == "fn:" else match[0]

        try:
            self._xpath = etree.XPath(text.to_python(_TOKEN.sub(translate, written.strip())), namespaces=namespaces)
        except etree.XPathError:
            raise self.refused() from None
        self._forms = [(serialization.text_form(term.type), term.type.kind in types.NUMBERS) for term in self.terms]

    def refused(self) -> NotSupported:
        return NotSupported(f"XQuery beyond XPath 1.0 ('{self.written}')")

    def evaluate(self, context: Any, given: tuple[Value, ...]) -> list[Any]:
        variables: dict[str, Any] = {
            f"v{number}": [] if value is None else float(form(value)) if is_number else text.to_python(form(value))
            for number, (value, (form, is_number)) in enumerate(zip(given, self._forms, strict=True))
        }
        try:
            found = self._xpath(context, **variables)
        except etree.XPathError:
            raise self.refused() from None
        return found if isinstance(found, list) else [found]


_parsed = lru_cache(maxsize=4)(xml.parse)


def _target(node: nodes.Expression, path: Path, scope: Scope) -> list[Term]:
    """A document, and the place in it where the path starts: an XPath, or "" for its first element, if it has one."""
    term = scalars.bind(node, scope)
    if term.type.kind is not Kind.XML:
        raise CompileError(258, f"Cannot call methods on {term.type.name}.", severity=15)
    *qualifier, name = node.parts if isinstance(node, nodes.ColumnName) else ("",)
    owners = (each for level in scope.levels() for each in level.ranges if each.is_called(qualifier))
    rows = next((each for each in owners if name and each.field(name)), None)
    place, document = (rows.field(name + _PLACE), rows.field(name + _DOCUMENT)) if rows else (None, None)
    if place and document and path.leaves_node:
        return [document.term, place.term]
    return [term, scope.unit.constant(types.SYSNAME, "" if place else ".")]


def _context(document: str, place: str) -> Any:
    top = _parsed(document)
    if place in ("", "."):
        return top[0] if not place and len(top) else top
    if place == "-":
        raise NotSupported("An XQuery path that leaves an attribute or a text given by nodes()")
    found: Any = top
    for step in place.split("/")[1:]:
        found = found[int(step)]
    return found


def _string(item: Any) -> str:
    if isinstance(item, bool):
        return str(item).lower()
    if isinstance(item, float):
        return str(int(item)) if item.is_integer() else repr(item)
    return text.from_python(item if isinstance(item, str) else item.xpath("string()"))


def _markup(item: Any) -> str:
    if not isinstance(item, etree._Element):
        return escape(_string(item))
    if item.getparent() is None:
        return escape(item.text or "") + "".join(
            text.from_python(etree.tostring(each, encoding="unicode")) for each in item
        )
    return text.from_python(etree.tostring(item, encoding="unicode", with_tail=False))


def bind(node: nodes.MethodCall, scope: Scope) -> Term:
    if node.method not in METHODS:
        raise NotSupported(f"The method .{node.method}()")
    count = 2 if node.method == "value" else 1
    check_count(node.method, len(node.arguments), count, count)
    literals = []
    for number, argument in enumerate(node.arguments, 1):
        if not isinstance(argument, nodes.Literal) or argument.kind not in ("string", "nstring"):
            message = f'The argument {number} of the XML data type method "{node.method}" must be a string literal.'
            raise CompileError(8172, message)
        literals.append(argument.text)
    path = Path(literals[0], scope)
    terms = [*_target(node.target, path, scope), *path.terms]
    method, type = node.method, types.XML if node.method == "query" else types.BIT
    if method == "value":
        _check_singleton(path)
        type = scope.binder.type(names.type_name(Cursor(literals[1])), default_length=1)
        if type.kind in types.BINARIES or not type.is_comparable:
            raise NotSupported(f"The method .value() to {type.name}")
    convert = conversions.converter(types.NVARCHAR_MAX, type, explicit=True) or str

    def run(document: str | None, place: str, *given: Value) -> Any:
        if document is None:
            return None
        found = path.evaluate(_context(document, place), given)
        if method == "query":
            return "".join(map(_markup, found))
        if method == "exist":
            return int(bool(found))
        if len(found) > 1:
            raise _not_a_singleton()
        return convert(_string(found[0])) if found else None

    return coercion.inherit(scope, scope.unit.apply((method, path.written), type, run, terms), ())


def _check_singleton(path: Path) -> None:
    """SQL Server refuses a path that could give several nodes, whatever the data."""
    if re.fullmatch(r"\s*[./]*\w[\w/:-]*(/@[\w:-]+|/text\(\))?\s*", path.written):
        raise _not_a_singleton()


def _not_a_singleton() -> CompileError:
    message = (
        "XQuery [value()]: 'value()' requires a singleton (or empty sequence), found operand of type "
        "'xdt:untypedAtomic *'"
    )
    return CompileError(2389, message)


def bind_nodes(node: nodes.XmlNodes, outer: Scope) -> Relation:
    scope = outer.child((), Clause.FROM)
    path = Path(node.path, scope)
    inner = Path("..", scope)  # nodes that come of these may be asked for their parents
    terms = [*_target(node.target, inner, scope), *path.terms]

    def rows(document: str | None, place: str, *given: Value) -> Iterator[Row]:
        places: dict[Any, str] = {}

        def place_of(element: Any) -> str:
            parent = element.getparent()
            if parent is not None and element not in places:
                above = place_of(parent)
                places.update((child, f"{above}/{number}") for number, child in enumerate(parent))
            return places.get(element, ".")

        for item in path.evaluate(_context(document, place), given) if document is not None else ():
            yield _markup(item), place_of(item) if isinstance(item, etree._Element) else "-", document

    columns = (node.column, node.column + _PLACE, node.column + _DOCUMENT)
    return table_functions.of_function([Column(name, types.XML) for name in columns], rows, terms, scope)
