"""Reads an XML document as the XML Source's tables, without holding the document in memory.

The outputs say all that is needed of the schema. Each is an element, whose columns are its attributes, its simple
children and its own text. `Name_Id` numbers the element called Name: this one, or the one that it is inside.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO

from lxml import etree

from ssisdb.dtsx.xml import Element, local_name, refuse_declared_entities, refuse_unknown_entities, unreadable
from ssisdb.errors import SsisError


@dataclass
class XmlTable:
    name: str
    columns: Sequence[str]
    declared: Collection[str] = ()  # the columns that the schema has, read or not
    rows: list[list[str | None]] = field(default_factory=list)
    repeats: dict[int, int] = field(default_factory=dict)  # a row's index -> a column that it has twice
    total: int = 0

    def __post_init__(self) -> None:
        self.positions = {column: position for position, column in enumerate(self.columns)}
        self.unread: set[str] = set()  # other names that its elements were seen to hold
        own_text = (name for name in ("text", f"{self.name}_text", f"{self.name}_Text", self.name))
        self.text_position = next((self.positions[name] for name in own_text if name in self.positions), None)
        self.keys = [(name[:-3], position) for name, position in self.positions.items() if name.endswith("_Id")]

    def check_spelling(self, document: str) -> None:
        """A name in another case would leave its column NULL in every row."""
        columns = {column.casefold(): column for column in self.columns}
        for name in sorted(self.unread.difference(self.declared)):
            if column := columns.get(name.casefold()):
                raise SsisError(f"{document} has {name} where the schema has {column}; XML is case-sensitive.")


class _LocalNames(dict[object, str]):
    def __missing__(self, tag: object) -> str:
        self[tag] = local_name(tag)
        return self[tag]


def read_tables(
    file: BinaryIO, name: str, tables: Mapping[str, XmlTable], batch_rows: int, encoding: str | None = None
) -> Iterator[XmlTable]:
    """Yield a table whenever it holds a batch, and at the end. The caller empties it."""
    events = etree.iterparse(
        file,
        events=("start", "end"),
        tag=[f"{{*}}{table}" for table in tables],
        encoding=encoding,
        remove_comments=True,
        remove_pis=True,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
    )
    names = _LocalNames()
    opened: list[tuple[str, str]] = []  # the name and the id of each table element that is open
    count = 0
    try:
        for event, element in events:
            table = tables[names[element.tag]]
            if event == "start":
                if not count:
                    refuse_declared_entities(element, name)
                count += 1
                opened.append((table.name, str(count)))
                continue
            outer = tables[opened[-2][0]] if len(opened) > 1 else None
            # An element may be a table in one place and a column of its parent in another.
            is_column = outer is not None and table.name in outer.positions and not len(element)
            if not is_column:
                _add_row(table, element, names, opened)
                element.clear()
                previous, parent = element.getprevious(), element.getparent()
                if previous is not None and parent is not None and previous.tag == element.tag:
                    parent.remove(previous)
                if len(table.rows) >= batch_rows:
                    refuse_unknown_entities(events.error_log, name)
                    yield table
            opened.pop()
    except etree.XMLSyntaxError as error:
        refuse_unknown_entities(events.error_log, name)
        start = b""
        if encoding is None and file.seekable():
            file.seek(0)
            start = file.read(200)
        raise SsisError(unreadable(error, name, start), 0xC02092AF) from None
    refuse_unknown_entities(events.error_log, name)
    if not count and events.root is not None and len(events.root):
        found = dict.fromkeys(names[child.tag] for child in events.root[:100])
        if near := [tag for tag in found for table in tables if tag.casefold() == table.casefold()]:
            raise SsisError(f"{name} has <{near[0]}>, but names in XML are case-sensitive: {', '.join(tables)}.")
    yield from (table for table in tables.values() if table.rows)


def _add_row(table: XmlTable, element: Element, names: _LocalNames, opened: Sequence[tuple[str, str]]) -> None:
    positions = table.positions
    row: list[str | None] = [None] * len(table.columns)
    for attribute, value in element.items():
        if (position := positions.get(names[attribute])) is not None:
            row[position] = value
        else:
            table.unread.add(names[attribute])
    for child in element:
        if (position := positions.get(names[child.tag])) is None:
            table.unread.add(names[child.tag])
        elif row[position] is not None:
            table.repeats.setdefault(len(table.rows), position)
        else:
            row[position] = ("".join(child.itertext()) if len(child) else child.text) or None
    if table.text_position is not None and row[table.text_position] is None and not len(element):
        row[table.text_position] = element.text
    for owner, position in table.keys:
        if row[position] is None:
            row[position] = next((id for open_name, id in reversed(opened) if open_name == owner), None)
    table.rows.append(row)
    table.total += 1
