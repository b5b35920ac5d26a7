"""What names mean at one place in a statement, and the bound forms of queries and FROM items."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from ssisdb.localserver.compiler.terms import Label, Term, Unit
from ssisdb.localserver.environment import Binder
from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.schema import Table, View
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import CLR_TYPES, INT, Column, Kind

# What a statement does to its target: INSERT, UPDATE, DELETE, or for MERGE several. None, for what it only reads.
Verbs = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Base:
    """A table, or a view with an INSTEAD OF trigger, beneath the target of a change.

    `columns` is the SQL of its rowid, then of its whole row. `visible` holds a query for each view above it that has
    WITH CHECK OPTION, which gives the rows that the view shows.
    """

    alias: str
    item: Table | View
    columns: tuple[str, ...]
    visible: tuple[str, ...] = ()


@dataclass(slots=True)
class Field:
    """A named column. `origin` is the `Base.alias` and the position of the table column that it passes on."""

    name: str
    term: Term
    identity: bool = False
    computed: bool = False
    rowguid: bool = False
    origin: tuple[str, int] | None = None

    @property
    def column(self) -> Column:
        type = INT if self.term.type.kind is Kind.NULL else self.term.type
        return Column(self.name, type, self.term.nullable, self.identity, self.computed)

    def read_as(self, sql: str) -> "Field":
        """The same column, seen from outside its query."""
        term = self.term
        type = replace(term.type, literal_digits=0) if term.type.literal_digits else term.type
        seen = Term(type, sql, None, term.nullable, min(term.label, Label.IMPLICIT), storage=term.storage)
        return Field(self.name, seen, self.identity, False, self.rowguid, self.origin)


@dataclass(slots=True)
class Range:
    """A FROM item. `names` is its alias alone, or its database, schema and name."""

    names: tuple[str, ...]
    alias: str
    fields: list[Field]
    bases: tuple[Base, ...] = ()
    is_target: bool = False
    item: Table | View | None = None
    written: str = ""  # a table's name as the query has it
    needs_qualifier: bool = False
    _index: dict[str, Field] | None = None

    @property
    def table(self) -> Table | None:
        return self.item if isinstance(self.item, Table) else None

    def is_called(self, qualifier: Sequence[str]) -> bool:
        if not qualifier:
            return not self.needs_qualifier
        given = zip(reversed(qualifier), reversed(self.names), strict=False)
        return len(qualifier) <= len(self.names) and all(not part or fold(part) == fold(own) for part, own in given)

    def field(self, name: str) -> Field | None:
        if self._index is None:
            self._index = {fold(each.name): each for each in self.fields}
        found = self._index.get(fold(name))
        if found is None and name.upper() in ("$IDENTITY", "IDENTITYCOL"):
            return next((each for each in self.fields if each.identity), None)
        if found is None and name.upper() in ("$ROWGUID", "ROWGUIDCOL"):
            return next((each for each in self.fields if each.rowguid), None)
        return found

    def optional(self) -> "Range":
        """As on the outer side of a join."""
        fields = [replace(each, term=replace(each.term, nullable=True), identity=False) for each in self.fields]
        return replace(self, fields=fields, _index=None)


@dataclass(frozen=True, slots=True)
class Item:
    """A FROM item. `columns` is the SQL of its c0, c1 and so on, and last of its rowid, if it has one.

    `kind` and `on` are those of the join that has it alone on the right. One that `is_free` may be read at any point.
    """

    sql: str
    alias: str
    columns: Sequence[str]
    has_rowid: bool
    kind: str = ""
    on: Term | None = None
    is_free: bool = True
    table: Table | None = None
    is_whole: bool = False  # as for a `Relation`
    source: "Source | None" = None


@dataclass(frozen=True, slots=True)
class Source:
    """The table of a query that only picks among its rows. `columns` holds the query's select list."""

    item: Item
    columns: Sequence[str]
    where: str


@dataclass(slots=True)
class Relation:
    """A query. `sql` names its columns c0, c1 and so on, and those of `bases` follow the visible ones.

    With `direct`, the rows are just these terms. `python` is a FROM item of `sqlite.python_rows` with the same rows.
    """

    sql: str
    fields: list[Field]
    direct: list[list[Term]] | None = None
    single: bool = False
    bases: tuple[Base, ...] = ()
    python: str = ""
    is_whole: bool = False  # SQLite works out all its values, whichever rows are then read
    source: Source | None = None


class Clause(Enum):
    SELECT = "select list"
    HAVING = "HAVING clause"
    ORDER = "ORDER BY clause"
    WHERE = "WHERE clause"
    ON = "ON clause"
    GROUP = "GROUP BY clause"
    FROM = "FROM clause"
    SET = "SET list"
    VALUES = "VALUES clause"
    OUTPUT = "OUTPUT clause"
    SCALAR = "expression"


@dataclass(slots=True)
class Grouping:
    """The aggregates of one SELECT, as SQL. The grouped rows go by `alias`, with aggregate n in column `a<n>`.

    `flags` holds the keys that GROUPING() asks about; the answer for key n is column `f<n>`.
    """

    alias: str
    aggregates: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    def column(self, prefix: str, sql: str) -> str:
        known = self.aggregates if prefix == "a" else self.flags
        if sql not in known:
            known.append(sql)
        return f"{self.alias}.{prefix}{known.index(sql)}"


@dataclass(frozen=True, slots=True)
class Context:
    """What holds throughout one text: a statement, a view or an inline function.

    `common` binds a common table anew at each use. `arguments` are an inline function's parameters.
    """

    unit: Unit
    binder: Binder
    common: Mapping[str, Callable[[Verbs], Relation]] = field(default_factory=dict)
    arguments: Mapping[str, Term | Table] = field(default_factory=dict)
    depth: int = 0


@dataclass(slots=True)
class Scope:
    """One level of a query. `capture` may swap the columns found here for others."""

    context: Context
    ranges: Sequence[Range] = ()
    parent: "Scope | None" = None
    clause: Clause = Clause.SCALAR
    grouping: Grouping | None = None
    capture: Callable[[Field], Field] | None = None
    has_window: bool = False
    windows: Sequence[tuple[str, nodes.Window]] = ()

    @property
    def unit(self) -> Unit:
        return self.context.unit

    @property
    def binder(self) -> Binder:
        return self.context.binder

    def child(self, ranges: Sequence[Range], clause: Clause) -> "Scope":
        return Scope(self.context, ranges, self, clause)

    def levels(self) -> list["Scope"]:
        """This scope, then each one around it."""
        levels = [self]
        while levels[-1].parent:
            levels.append(levels[-1].parent)
        return levels

    def find(self, parts: Sequence[str]) -> Field | None:
        *qualifier, name = parts
        for level in self.levels():
            ranges = [each for each in level.ranges if each.is_called(qualifier)]
            found = [match for each in ranges if (match := each.field(name))]
            if len(found) > 1:
                raise CompileError(209, f"Ambiguous column name '{name}'.")
            if found:
                return level.capture(found[0]) if level.capture else found[0]
            if qualifier and ranges:
                raise unknown_column(name)
        return None

    def field(self, node: nodes.ColumnName) -> Field:
        found = self.find(node.parts)
        if found is None and len(node.parts) > 1:
            if (owner := self.find(node.parts[:-1])) and owner.term.type.kind in CLR_TYPES:
                raise NotSupported(f"The property .{node.parts[-1]}")
            raise CompileError(4104, f'The multi-part identifier "{".".join(node.parts)}" could not be bound.')
        if found is None:
            raise unknown_column(node.parts[0])
        return found

    def star(self, node: nodes.Star) -> list[Field]:
        for level in self.levels() if node.qualifier else [self]:
            fields = [each for item in level.ranges if item.is_called(node.qualifier) for each in item.fields]
            if hidden := next((each.name for each in fields if "\0" in each.name), None):
                name = hidden.partition("\0")[0]
                message = f"The column '{name}' that was returned from the nodes() method cannot be used directly."
                raise CompileError(493, message)
            if fields:
                return list(map(level.capture, fields)) if level.capture else fields
        if not node.qualifier:
            raise CompileError(263, "Must specify table to select from.")
        message = (
            f"The column prefix '{'.'.join(node.qualifier)}' does not match with a table name or alias name used in "
            "the query."
        )
        raise CompileError(107, message, severity=15)


def unknown_column(name: str) -> CompileError:
    return CompileError(207, f"Invalid column name '{name}'.")


def select_list(columns: Sequence[str]) -> str:
    return ", ".join(f"{sql} AS c{position}" for position, sql in enumerate(columns))


def column_names(count: int) -> str:
    return ", ".join(f"c{position}" for position in range(count))


def as_range(relation: Relation, unit: Unit, names: tuple[str, ...]) -> tuple[str, Range]:
    """A query as a FROM item: its SQL and its columns."""
    alias = unit.alias()
    fields = [each.read_as(f"{alias}.c{position}") for position, each in enumerate(relation.fields)]
    bases, position = [], len(fields)
    for base in relation.bases:
        count = len(base.columns)
        bases.append(replace(base, columns=tuple(f"{alias}.c{at}" for at in range(position, position + count))))
        position += count
    return f"({relation.sql}) AS {alias}", Range(names, alias, fields, tuple(bases))


def of_python(item: str, fields: list[Field]) -> Relation:
    """The rows of a `sqlite.python_rows` item. The OFFSET keeps SQLite from making them again for each joined row."""
    return Relation(f"SELECT {column_names(len(fields))} FROM {item} LIMIT -1 OFFSET 0", fields, python=item)


def renamed(relation: Relation, columns: Sequence[str], alias: str) -> Relation:
    """A derived table under its column list. Each column must have a name of its own."""
    fields = relation.fields
    if columns and len(columns) != len(fields):
        number, word = (8158, "more") if len(fields) > len(columns) else (8159, "fewer")
        raise CompileError(number, f"'{alias}' has {word} columns than were specified in the column list.")
    if columns:
        fields = [replace(each, name=name) for each, name in zip(fields, columns, strict=True)]
    seen = set()
    for number, each in enumerate(fields, 1):
        if not each.name:
            raise CompileError(8155, f"No column name was specified for column {number} of '{alias}'.", state=2)
        if fold(each.name) in seen:
            raise CompileError(8156, f"The column '{each.name}' was specified multiple times for '{alias}'.")
        seen.add(fold(each.name))
    return replace(relation, fields=fields)
