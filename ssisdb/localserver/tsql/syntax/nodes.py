"""The syntax tree of expressions, queries and data changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal as OneOf


@dataclass(frozen=True)
class Node:
    """Any part of the tree."""

    def children(self) -> Iterator["Node"]:
        pending = list(reversed(vars(self).values()))
        while pending:
            value = pending.pop()
            if isinstance(value, Node):
                yield value
            elif isinstance(value, tuple):
                pending.extend(reversed(value))

    def walk(self, *, queries: bool = True) -> Iterator["Node"]:
        """This node and all below it; without `queries`, the walk stays out of subqueries."""
        pending: list[Node] = [self]
        seen = set()  # BETWEEN and a simple CASE share their operand among several comparisons
        while pending:
            node = pending.pop()
            if id(node) in seen:
                continue
            seen.add(id(node))
            yield node
            if queries or not isinstance(node, Query):
                pending.extend(reversed(list(node.children())))


@dataclass(frozen=True)
class ObjectName(Node):
    """`server.database.schema.name`, unquoted and in the case it was written. A table variable keeps its @."""

    name: str
    schema: str | None = None
    database: str | None = None
    server: str | None = None

    def __str__(self) -> str:
        return ".".join(part or "" for part in (self.server, self.database, self.schema, self.name)).lstrip(".")


@dataclass(frozen=True)
class TypeName(Node):
    """A data type as written. Synonyms such as `double precision` are already resolved; `max` is -1."""

    name: str
    arguments: tuple[int, ...] = ()
    schema: str | None = None


# Expressions have a value.


class Expression(Node):
    """Anything that has a value."""


LiteralKind = OneOf["null", "number", "string", "nstring", "binary", "money"]


@dataclass(frozen=True)
class Literal(Expression):
    """`text` is a number's digits, a string's content, or a binary's hex digits."""

    kind: LiteralKind
    text: str = ""


@dataclass(frozen=True)
class Variable(Expression):
    name: str


@dataclass(frozen=True)
class ColumnName(Expression):
    parts: tuple[str, ...]


@dataclass(frozen=True)
class Default(Expression):
    """The word DEFAULT in a VALUES row, a SET clause or a function's arguments."""


@dataclass(frozen=True)
class Unary(Expression):
    operator: str
    operand: Expression


@dataclass(frozen=True)
class Arithmetic(Expression):
    """A left-to-right chain, kept flat because generated SQL joins hundreds of strings with +."""

    first: Expression
    rest: tuple[tuple[str, Expression], ...]


@dataclass(frozen=True)
class Case(Expression):
    """A searched CASE. The simple form and IIF are parsed into it."""

    branches: tuple[tuple["Condition", Expression], ...]
    otherwise: Expression | None


@dataclass(frozen=True)
class Cast(Expression):
    operand: Expression
    type: TypeName
    style: Expression | None = None
    tolerant: bool = False


@dataclass(frozen=True)
class Parse(Expression):
    operand: Expression
    type: TypeName
    culture: Expression | None
    tolerant: bool


@dataclass(frozen=True)
class Collate(Expression):
    operand: Expression
    collation: str


@dataclass(frozen=True)
class Ordering(Node):
    expression: Expression
    descending: bool = False


@dataclass(frozen=True)
class Window(Node):
    """`start` and `end` are frame bounds in standard SQL, such as `2 PRECEDING`. It adds to the window `base`."""

    partition: tuple[Expression, ...] = ()
    order: tuple[Ordering, ...] = ()
    unit: str | None = None
    start: str | None = None
    end: str | None = None
    base: str | None = None


@dataclass(frozen=True)
class Call(Expression):
    """A built-in function, its name in upper case. `@@ROWCOUNT` and `CURRENT_USER` are calls without arguments.

    A date part such as the `day` of DATEADD is a string literal in lower case.
    """

    name: str
    arguments: tuple[Expression, ...] = ()
    distinct: bool = False
    star: bool = False
    within: tuple[Ordering, ...] = ()
    window: Window | None = None


@dataclass(frozen=True)
class JsonConstructor(Expression):
    """JSON_OBJECT or, without `keys`, JSON_ARRAY."""

    keys: tuple[Expression, ...] | None
    values: tuple[Expression, ...]
    keeps_nulls: bool


@dataclass(frozen=True)
class UserCall(Expression):
    """A call with a dotted name: a user's function, or a method of an xml column."""

    name: ObjectName
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class MethodCall(Expression):
    target: Expression
    method: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class NextValue(Expression):
    sequence: ObjectName
    window: Window | None = None


@dataclass(frozen=True)
class IdentityColumn(Expression):
    """IDENTITY(type, seed, increment) in SELECT INTO."""

    type: TypeName
    seed: int
    increment: int


@dataclass(frozen=True)
class Subquery(Expression):
    query: "Query"


# Conditions are true, false or unknown. T-SQL never lets one stand for a value, or a value for one.


class Condition(Node):
    """Anything that is true, false or unknown."""


@dataclass(frozen=True)
class Comparison(Condition):
    """`operator` is one of = <> < <= > >=, IS and IS NOT (for IS [NOT] DISTINCT FROM)."""

    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Quantified(Condition):
    """`left operator ANY|ALL (query)`; IN (query) is `= ANY`."""

    operator: str
    left: Expression
    every: bool
    query: "Query"


@dataclass(frozen=True)
class InList(Condition):
    operand: Expression
    items: tuple[Expression, ...]


@dataclass(frozen=True)
class Like(Condition):
    operand: Expression
    pattern: Expression
    escape: Expression | None


@dataclass(frozen=True)
class IsNull(Condition):
    operand: Expression


@dataclass(frozen=True)
class Exists(Condition):
    query: "Query"


@dataclass(frozen=True)
class ColumnUpdated(Condition):
    """UPDATE(column) in a trigger."""

    column: str


@dataclass(frozen=True)
class CurrentOf(Condition):
    """The whole WHERE clause of a change to a cursor's row. A cursor variable keeps its @."""

    cursor: str
    is_global: bool


@dataclass(frozen=True)
class Not(Condition):
    operand: Condition


@dataclass(frozen=True)
class Logical(Condition):
    operator: OneOf["AND", "OR"]
    operands: tuple[Condition, ...]


# What FROM reads.


class Source(Node):
    """Anything that FROM can name."""


@dataclass(frozen=True)
class TableName(Source):
    """A table, view, synonym, common table expression or table variable. Hints are in upper case."""

    name: ObjectName
    alias: str | None = None
    hints: tuple[str, ...] = ()


@dataclass(frozen=True)
class JsonColumn(Node):
    name: str
    type: TypeName
    collation: str | None
    path: str | None
    as_json: bool


@dataclass(frozen=True)
class TableFunction(Source):
    name: ObjectName
    arguments: tuple[Expression, ...]
    alias: str | None = None
    columns: tuple[str, ...] = ()
    shape: tuple[JsonColumn, ...] = ()


@dataclass(frozen=True)
class XmlNodes(Source):
    target: Expression
    path: str
    alias: str
    column: str


@dataclass(frozen=True)
class BulkFile(Source):
    """OPENROWSET(BULK path, SINGLE_BLOB | SINGLE_CLOB | SINGLE_NCLOB)."""

    path: str
    form: str
    alias: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Derived(Source):
    query: "Query"
    alias: str
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Join(Source):
    """`kind` is INNER, LEFT, RIGHT, FULL, CROSS, CROSS APPLY or OUTER APPLY."""

    kind: str
    left: Source
    right: Source
    on: Condition | None = None


@dataclass(frozen=True)
class Pivot(Source):
    source: Source
    aggregate: Call
    key: ColumnName
    values: tuple[str, ...]
    alias: str


@dataclass(frozen=True)
class Unpivot(Source):
    source: Source
    value: str
    key: str
    columns: tuple[str, ...]
    alias: str


@dataclass(frozen=True)
class Unsupported(Expression, Condition, Source):
    """Valid T-SQL that the local server does not run. It parses, so that only a statement that uses it fails."""

    construct: str


# Queries.


@dataclass(frozen=True)
class Star(Node):
    qualifier: tuple[str, ...] = ()


@dataclass(frozen=True)
class SelectItem(Node):
    """An item of a select list; with `variable`, an assignment (`@v += x` is parsed as `@v = @v + x`)."""

    expression: Expression
    alias: str | None = None
    variable: str | None = None


@dataclass(frozen=True)
class Top(Node):
    count: Expression
    percent: bool = False
    ties: bool = False


class QueryBody(Node):
    """A query without its WITH, ORDER BY and FOR clauses."""


@dataclass(frozen=True)
class Select(QueryBody):
    """`groups` holds the grouping sets, with ROLLUP and CUBE expanded; a plain GROUP BY has one."""

    items: tuple[SelectItem | Star, ...]
    sources: tuple[Source, ...] = ()
    where: Condition | None = None
    groups: tuple[tuple[Expression, ...], ...] = ()
    having: Condition | None = None
    distinct: bool = False
    top: Top | None = None
    into: ObjectName | None = None
    windows: tuple[tuple[str, Window], ...] = ()


@dataclass(frozen=True)
class Values(QueryBody):
    rows: tuple[tuple[Expression, ...], ...]


@dataclass(frozen=True)
class SetOperation(QueryBody):
    """`operator` is UNION, UNION ALL, EXCEPT or INTERSECT, applied left to right."""

    operator: str
    operands: tuple[QueryBody, ...]


@dataclass(frozen=True)
class CommonTable(Node):
    name: str
    columns: tuple[str, ...]
    query: "Query"


@dataclass(frozen=True)
class ForClause(Node):
    """FOR XML or FOR JSON. `element` is the row element's name; `options` holds words such as TYPE and ELEMENTS."""

    format: str
    mode: str
    element: str | None = None
    root: str | None = None
    options: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Query(QueryBody):
    body: QueryBody
    order: tuple[Ordering, ...] = ()
    offset: Expression | None = None
    fetch: Expression | None = None
    serialize: ForClause | None = None
    common: tuple[CommonTable, ...] = ()
    max_recursion: int | None = None

    @property
    def first_select(self) -> Select | None:
        """The SELECT that names the columns, and holds INTO or the assignments."""
        body = self.body
        while isinstance(body, SetOperation | Query):
            body = body.operands[0] if isinstance(body, SetOperation) else body.body
        return body if isinstance(body, Select) else None


# Data changes.


@dataclass(frozen=True)
class Output(Node):
    items: tuple[SelectItem | Star, ...]
    into: ObjectName | None = None
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assignment(Node):
    """`column = value`, `@variable = value` or `@variable = column = value`."""

    column: ColumnName | None
    value: Expression
    variable: str | None = None


@dataclass(frozen=True, kw_only=True)
class Change(Node):
    """What INSERT, UPDATE, DELETE and MERGE share."""

    target: TableName
    top: Top | None = None
    outputs: tuple[Output, ...] = ()
    common: tuple[CommonTable, ...] = ()
    max_recursion: int | None = None


@dataclass(frozen=True, kw_only=True)
class Insert(Change):
    """Without a source it is DEFAULT VALUES, or, with `from_execute`, the EXEC that follows gives the rows."""

    columns: tuple[str, ...] = ()
    source: Query | None = None
    from_execute: bool = False


@dataclass(frozen=True, kw_only=True)
class Update(Change):
    assignments: tuple[Assignment, ...]
    sources: tuple[Source, ...] = ()
    where: Condition | None = None


@dataclass(frozen=True, kw_only=True)
class Delete(Change):
    sources: tuple[Source, ...] = ()
    where: Condition | None = None


@dataclass(frozen=True)
class MergeClause(Node):
    """An INSERT without `values` is DEFAULT VALUES."""

    when: OneOf["MATCHED", "NOT MATCHED", "NOT MATCHED BY SOURCE"]
    condition: Condition | None
    action: OneOf["INSERT", "UPDATE", "DELETE"]
    assignments: tuple[Assignment, ...] = ()
    columns: tuple[str, ...] = ()
    values: tuple[Expression, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Merge(Change):
    source: Source
    on: Condition
    clauses: tuple[MergeClause, ...]


@dataclass(frozen=True)
class ChangeOutput(Source):
    """`(MERGE ... OUTPUT ...) AS alias`, the source of an INSERT."""

    change: Change
    alias: str
    columns: tuple[str, ...]


DataStatement = Query | Change
