"""Bound expressions. Each is SQLite SQL and, unless it reads a column of a FROM clause, a Python closure too.

The SQL holds three kinds of mark, which `sqlite.Statement` resolves: `§7` is the alias of a FROM item (`§7.c2` one of
its columns), `¶3` a parameter and `†1` a table. Aliases are unique in a statement, so the text of a fragment tells
which columns it takes from outside, and equal expressions have equal text. No other non-ASCII text is ever inlined.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any
from weakref import WeakKeyDictionary

import apsw

from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Table
from ssisdb.localserver.values.operation import Operand
from ssisdb.localserver.values.types import SqlType, Value

Run = Callable[[Frame, Row], Any]

# Views, common tables and simple CASEs are expanded where they are used, which can multiply a short text.
MAX_STEPS = 1_000_000
MAX_ALIASES = 20_000
MAX_SQL_LENGTH = 20_000_000

_ALIAS = re.compile(r"(§\d+)(\.\w+)?")


class Label(IntEnum):
    """How firmly a string holds its collation."""

    COERCIBLE = 0
    IMPLICIT = 1
    EXPLICIT = 2


class Storage(IntEnum):
    """How well SQLite can search by a term."""

    COMPUTED = 0
    COLUMN = 1
    INDEXED = 2
    LEADING = 3  # the first column of an index


@dataclass(slots=True)
class Term:
    """A value, or a condition of type bit. `sql` needs no parentheses round it. `nullable` is only metadata.

    A condition is true only where each pair of its `equalities` is equal.
    """

    type: SqlType
    sql: str
    run: Run | None = None
    nullable: bool = True
    label: Label = Label.COERCIBLE
    volatile: bool = False
    storage: Storage = Storage.COMPUTED
    is_constant: bool = False
    constant: Value = None
    equalities: tuple["Equality", ...] = ()

    @property
    def is_indexed(self) -> bool:
        return self.storage >= Storage.INDEXED

    @property
    def compared(self) -> str:
        """The SQL to compare, sort or group by."""
        collation = self.type.sqlite_collation
        return f"{self.sql} COLLATE {collation}" if collation else self.sql

    @property
    def operand(self) -> Operand:
        return Operand(self.type, self.constant)


Equality = tuple[Term, Term]


@dataclass(frozen=True, slots=True)
class Late:
    """A parameter that is evaluated each time its statement starts."""

    run: Run


class Unit:
    """What the marks in one T-SQL statement's SQL stand for."""

    def __init__(self, max_recursion: int | None = None) -> None:
        self.max_recursion = 100 if max_recursion is None else max_recursion
        self.draws_from_sequence = False
        # Whether what is being bound lies in a FROM clause whose WHERE SQLite may move into it, and so use an index.
        self.is_filtered = False
        self.random_calls: set[str] = set()  # the SQL of each NEWID() and its kin
        self.parameters: list[Any] = []
        self.tables: list[Table] = []
        # What the hash look-ups have read, for each frame that is running the statement.
        self.found: WeakKeyDictionary[Frame, dict[object, Any]] = WeakKeyDictionary()
        self._marks: dict[Hashable, str] = {}
        self._aliases = 0
        self._steps = 0

    def found_by(self, frame: Frame) -> dict[object, Any]:
        return self.found.get(frame) or self.found.setdefault(frame, {})

    def alias(self) -> str:
        self._aliases += 1
        if self._aliases > MAX_ALIASES:
            raise too_complex()
        return f"§{self._aliases}"

    def step(self, term: Term) -> Term:
        self._steps += 1
        if self._steps > MAX_STEPS or len(term.sql) > MAX_SQL_LENGTH:
            raise too_complex()
        return term

    def is_random(self, terms: Sequence[Term]) -> bool:
        return any(call in term.sql for call in self.random_calls for term in terms)

    def table(self, table: Table) -> str:
        self.tables.append(table)
        return f"†{len(self.tables) - 1}"

    def parameter(self, key: Hashable, value: object) -> str:
        if key not in self._marks:
            self._marks[key] = f"¶{len(self.parameters)}"
            self.parameters.append(value)
        return self._marks[key]

    def pointer(self, function: Callable[..., Any], key: Hashable = None) -> str:
        """A Python function for SQLite to call. Functions with equal keys must do the same."""
        return self.parameter(key or function, apsw.pyobject(function))

    def call(self, function: Callable[..., Any], *arguments: str, key: Hashable = None, volatile: bool = False) -> str:
        return f"{'call_each' if volatile else 'call'}({', '.join((self.pointer(function, key), *arguments))})"

    def constant(self, type: SqlType, value: Value) -> Term:
        if value is None:
            sql = "NULL"
        elif isinstance(value, int):
            sql = str(value) if value >= 0 else f"({value})"
        elif isinstance(value, str) and value.isascii() and value.isprintable() and len(value) < 1000:
            sql = "'" + value.replace("'", "''") + "'"
        else:
            sql = self.parameter(("constant", value), value)
        return Term(type, sql, lambda frame, row: value, value is None, is_constant=True, constant=value)

    def apply(
        self, key: Hashable, type: SqlType, function: Callable[..., Any], terms: Sequence[Term], volatile: bool = False
    ) -> Term:
        """`function` of the terms' values. `key` and the terms' types must settle what the function does."""
        key = (key, type, *[term.type for term in terms])
        sql = self.call(function, *[term.sql for term in terms], key=key, volatile=volatile)
        return combine(type, sql, terms, lambda *runs: _calling(function, runs), volatile)


def combine(type: SqlType, sql: str, terms: Sequence[Term], build: Callable[..., Run], volatile: bool = False) -> Term:
    """A term made of others. `build` makes its closure of theirs, if they all have one."""
    runs = [term.run for term in terms]
    run = None if None in runs else build(*runs)
    return Term(type, sql, run, volatile=volatile or any(term.volatile for term in terms))


def _calling(function: Callable[..., Any], runs: Sequence[Run]) -> Run:
    if not runs:
        return lambda frame, row: function()
    first = runs[0]
    if len(runs) == 1:
        return lambda frame, row: function(first(frame, row))
    second = runs[1]
    if len(runs) == 2:
        return lambda frame, row: function(first(frame, row), second(frame, row))
    return lambda frame, row: function(*[run(frame, row) for run in runs])


def free_columns(sql: str) -> list[str]:
    """The columns that `sql` reads from FROM items that it does not itself declare."""
    found = dict.fromkeys(_ALIAS.findall(sql))
    return [alias + column for alias, column in found if column and (alias, "") not in found]


def free_aliases(sql: str) -> set[str]:
    return {column.partition(".")[0] for column in free_columns(sql)}


def too_complex() -> CompileError:
    message = (
        "The query processor ran out of internal resources and could not produce a query plan. Simplify the query."
    )
    return CompileError(8623, message)
