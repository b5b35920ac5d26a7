"""Joins on a string, without a call into Python for each step of SQLite's search.

Once a statement has searched a table often enough to pay for it, the table's rowids are hashed by key. SQLite then
asks Python once for each outer row, and fetches by rowid. The conditions stay where they were, and have the last word.
A view or derived table that only picks among one table's rows is searched as that table is.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import apsw

from ssisdb.localserver.compiler import coercion
from ssisdb.localserver.compiler.scopes import Item
from ssisdb.localserver.compiler.sqlite import Statement
from ssisdb.localserver.compiler.terms import Equality, Late, Storage, Term, Unit, free_aliases, free_columns
from ssisdb.localserver.environment import Frame, active
from ssisdb.localserver.schema import TEMPORARY
from ssisdb.localserver.values.grouping import folder
from ssisdb.localserver.values.types import TEXTS, Value, sensitivity

# So many look-ups are left to SQLite before a table without an index is hashed, since a scan is cheaper than that.
SCANS = 3
# Hashing so many rows costs about as much as one search of an index.
_ROWS_A_SEARCH = 8
# Counting a table's rows is not worth its time before so many searches.
_SEARCHES_UNCOUNTED = 100


def is_local(item: Item, unit: Unit) -> bool:
    """Whether SQLite will hold the table itself, and not read it through `storage.foreign`, which hashes by itself."""
    stored = {each.database for each in unit.tables if each.database > 0}
    table = _stored(item).table
    return table is not None and {table.database} == (stored or {TEMPORARY})


def _stored(item: Item) -> Item:
    return item.source.item if item.source else item


def _stored_sql(item: Item, sql: str) -> str:
    """`sql`, with what each column of a derived table stands for in place of that column."""
    if not item.source:
        return sql
    passed = dict(zip(item.columns, item.source.columns, strict=False))
    return re.sub(rf"{item.alias}\.c\d+", lambda column: passed.get(column[0], column[0]), sql)


def _stored_pairs(item: Item, pairs: Sequence[Equality]) -> list[Equality]:
    """Those whose first side is a column of the item's table, as that table names it."""
    named = [(replace(own, sql=_stored_sql(item, own.sql)), other) for own, other in pairs]
    return [(own, other) for own, other in named if own.sql in _stored(item).columns]


def with_rowid(sql: str, item: Item) -> str:
    """The FROM clause `sql`, in which a derived table shows its table's rowid too."""
    if not item.source:
        return sql
    return sql.replace(item.sql, item.sql.replace("SELECT", f"SELECT {item.source.item.alias}.rowid AS rowid,", 1), 1)


def by_unique_key(item: Item, pairs: Sequence[Equality], unit: Unit) -> str | None:
    """A condition that follows from `pairs` and gives the item's rowid. It leaves SQLite free to choose the order."""
    stored = _stored(item)
    assert stored.table
    # Under another collation, strings that the index tells apart may be equal.
    collations = {f"{stored.alias}.{column.storage}": column.type.collation for column in stored.table.columns}
    by_column = {
        own.sql: (own, other)
        for own, other in _stored_pairs(item, pairs)
        if own.type.kind not in TEXTS or sensitivity(own.type.collation) == sensitivity(collations.get(own.sql, ""))
    }
    for index in stored.table.indexes:
        key = [by_column[column] for id in index.columns if (column := f"{stored.alias}.c{id}") in by_column]
        is_unique = index.unique and index.enabled and not index.filter
        if is_unique and len(key) == len(index.columns) and _joins_on_text(key):
            return f"{item.alias}.rowid = {_Rowids(stored, key, unit, is_unique=True).sql}"
    return None


def by_any_key(sql: str, item: Item, pairs: Sequence[Equality], conditions: str, unit: Unit) -> str | None:
    """The FROM clause `sql` with a list of the matching rowids before the item, unless another order may be better."""
    stored, key = _stored(item), _stored_pairs(item, pairs)
    assert stored.table
    own_filter = item.source.where if item.source else ""
    if not _joins_on_text(key) or _is_searched_otherwise(stored, key, _stored_sql(item, conditions) + own_filter):
        return None
    if unit.is_filtered and stored.table.indexes:
        return None
    if item.kind == "LEFT":
        # Each listed row that ON then rejected would become a row of NULLs, so ON must hold nothing but the key.
        if not item.on or item.on.sql.count(" AND ") != len(key) - 1 or own_filter:
            return None
    elif any(other.storage is Storage.LEADING and other.sql not in free_columns(sql + conditions) for _, other in key):
        return None
    listed = unit.alias()
    rowids = f"json_each({_Rowids(stored, key, unit, is_unique=False).sql}) AS {listed}"
    joined = f"{'LEFT' if item.kind == 'LEFT' else 'CROSS'} JOIN {item.sql} ON {item.alias}.rowid = {listed}.value"
    if item.kind:
        return sql.replace(f"{item.sql} ON ", f"{rowids} {joined} AND ", 1)
    return re.sub(rf"{re.escape(item.sql)}\b", lambda _: f"{rowids} {joined}", sql, count=1)


def by_added_keys(clauses: str, item: Item, pairs: Sequence[Equality], conditions: str, unit: Unit) -> str:
    """The clauses with a column of keys added to a derived table, for SQLite to index in place of the strings."""
    key = [(own, other) for own, other in pairs if own.sql in item.columns and free_aliases(other.sql)]
    # SQLite could no longer move another condition into the derived table, nor read it first and search the other.
    if conditions.count(f"{item.alias}.") > len(key) or any(other.storage is Storage.LEADING for _, other in key):
        return clauses
    added: list[str] = []
    for own, other in key:
        if own.type.kind in TEXTS:
            name = f"k{len(added)}"
            added.append(f"{coercion.text_key(own.sql, own.type, unit)} AS {name}")
            equality = f"({item.alias}.{name} = {coercion.text_key(other.sql, own.type, unit)})"
            sides = "|".join(re.escape(f"{left.sql} = {right.sql}") for left, right in ((own, other), (other, own)))
            clauses = equality.join(re.split(rf"\((?:{sides}) COLLATE \w+\)", clauses))
    keyed = f"(SELECT *, {', '.join(added)} FROM {item.sql} LIMIT -1 OFFSET 0) AS {item.alias}"
    return clauses.replace(item.sql, keyed, 1) if added else clauses


def _joins_on_text(key: Sequence[Equality]) -> bool:
    return any(own.type.kind in TEXTS and free_aliases(other.sql) for own, other in key)


def _is_searched_otherwise(item: Item, key: Sequence[Equality], conditions: str) -> bool:
    """Whether the conditions name the first column of an index, other than as a string to join on."""
    assert item.table
    leading = {f"{item.alias}.c{index.columns[0]}" for index in item.table.indexes if not index.columnstore}
    joined = [own.sql for own, other in key if _joins_on_text([(own, other)])]
    return any(len(re.findall(rf"{column}\b", conditions)) > joined.count(column) for column in leading)


class _Rowids:
    """`sql` gives the rowid of a unique key, or else a JSON array of rowids."""

    def __init__(self, item: Item, key: Sequence[Equality], unit: Unit, *, is_unique: bool) -> None:
        self._unit, self._is_unique = unit, is_unique
        self._fold = folder([own.type for own, _ in key])
        self._is_indexed = any(own.storage is Storage.LEADING for own, _ in key)
        rowid = f"{item.alias}.rowid"
        self._count = Statement(unit, f"SELECT count(*) FROM {item.sql}", nested=True)
        self._keys = Statement(unit, f"SELECT {rowid}, {_listed(own for own, _ in key)} FROM {item.sql}", nested=True)
        matching = " AND ".join(f"{own.compared} = {other.sql}" for own, other in key)
        search = f"SELECT {rowid if is_unique else f'json_group_array({rowid})'} FROM {item.sql} WHERE {matching}"
        finder = unit.parameter(self, Late(self._finder))
        self.sql = f"coalesce(call({finder}, {_listed(other for _, other in key)}), ({search}))"

    def _finder(self, frame: Frame, _: object) -> Any:
        found = self._unit.found_by(frame)
        return found.get(self) or found.setdefault(self, apsw.pyobject(self._new_finder()))

    def _new_finder(self) -> Callable[..., Value]:
        """The function of a key that gives NULL for as long as SQLite should search by itself."""
        hashed: dict[Any, Value] | None = None
        searches, allowed = 0, _SEARCHES_UNCOUNTED if self._is_indexed else SCANS
        fold = self._fold

        def find(*key: Value) -> Value:
            nonlocal hashed, searches, allowed
            if hashed is None:
                searches += 1
                if searches == _SEARCHES_UNCOUNTED:
                    allowed = self._count.all(active.frame)[0][0] // _ROWS_A_SEARCH
                if searches <= allowed:
                    return None
                hashed = self._hashed(active.frame)
            # An empty array equals no rowid either.
            return "[]" if None in key else hashed.get(fold(*key), "[]")

        return find

    def _hashed(self, frame: Frame) -> dict[Any, Value]:
        rows = ((self._fold(*row[1:]), row[0]) for row in self._keys.stream(frame) if None not in row)
        if self._is_unique:
            return dict(rows)
        groups: dict[Any, list[Value]] = {}
        for key, rowid in rows:
            groups.setdefault(key, []).append(rowid)
        return {key: str(rowids) for key, rowids in groups.items()}


def _listed(terms: Iterable[Term]) -> str:
    return ", ".join(term.sql for term in terms)
