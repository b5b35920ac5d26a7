"""Hash look-ups for the equalities that SQLite would answer with a scan for every outer row.

SQLite builds an index of its own only on the plain columns of an inner or left join. It builds none for a correlated
subquery, the right side of a RIGHT or FULL join, or a computed key. There the FROM item gives way to a virtual table of
its rows that may match. The conditions stay where they were, and have the last word.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ssisdb.localserver.compiler import text_joins
from ssisdb.localserver.compiler.scopes import Item
from ssisdb.localserver.compiler.sqlite import Statement, packed, python_rows
from ssisdb.localserver.compiler.terms import Equality, Storage, Term, Unit, free_aliases
from ssisdb.localserver.environment import Frame, active
from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.values.grouping import RowsByKey
from ssisdb.localserver.values.types import Value


def clauses(sql: str, items: Sequence[Item], where: Term | None, unit: Unit) -> str:
    """The FROM and WHERE clauses, with look-ups for those items of `sql` that need one."""
    tests = [where.sql if where else "1"]
    conditions = [where, *[item.on for item in items if item.is_free]]
    shared = [pair for condition in conditions if condition for pair in condition.equalities]
    if not shared and not any(item.on for item in items):
        return f"FROM {sql} WHERE {tests[0]}"
    written = " ".join(each.sql for each in [where, *[item.on for item in items]] if each)
    keeps_right = any(item.kind in ("RIGHT", "FULL") for item in items)
    aliases = [item.alias for item in items]
    reads = {item.alias: free_aliases(item.sql) for item in items}
    # An item that depends only on outer columns, such as the row of a recursive query, is as good as outer.
    siblings = [alias for alias in aliases if not reads[alias] or reads[alias] & set(aliases)]
    outer_like = {item.alias for item in items if item.is_free} - set(siblings)
    whole: list[tuple[Item, list[Equality]]] = []
    for position, item in enumerate(items):
        if reads[item.alias]:
            continue
        later = set(aliases[position:]) - (outer_like if item.is_free else set())
        equalities = shared if item.is_free else item.on.equalities if item.on else ()
        if not (item.is_free and keeps_right) and not _is_copied(item) and text_joins.is_local(item, unit):
            if test := text_joins.by_unique_key(item, _searching(equalities, item.alias, later), unit):
                if item.is_free:
                    tests.append(test)
                else:
                    sql = sql.replace(f"{item.sql} ON ", f"{item.sql} ON {test} AND ", 1)
                sql = text_joins.with_rowid(sql, item)
                continue
            earlier = list(_keyed(equalities, item.alias, set(aliases[position:])))
            can_list = (item.is_free or item.kind == "LEFT") and not keeps_right
            if can_list and (listing := text_joins.by_any_key(sql, item, earlier, written, unit)):
                sql = text_joins.with_rowid(listing, item)
                continue
        pairs = list(_keyed(equalities, item.alias, later))
        if _needs_hash(item, pairs, set(siblings)):
            sql = _replaced(sql, item, pairs, unit)
        elif item.is_whole and not keeps_right and not unit.is_filtered:
            whole.append((item, pairs))
    sql = f"FROM {sql} WHERE {' AND '.join(tests)}"
    for item, pairs in whole:
        sql = text_joins.by_added_keys(sql, item, pairs, written, unit)
    return sql


def _searching(equalities: Iterable[Equality], alias: str, later: set[str]) -> list[Equality]:
    """As `_keyed`, also with a later item that has no index of its own, since SQLite reads that one first."""
    pairs = _keyed(equalities, alias, {alias})
    return [pair for pair in pairs if pair[1].storage is Storage.COLUMN or not free_aliases(pair[1].sql) & later]


def _keyed(equalities: Iterable[Equality], alias: str, later: set[str]) -> Iterator[Equality]:
    """Those with one side that reads only the item, which comes first, and one that is known before it."""
    for pair in equalities:
        for own, other in (pair, pair[::-1]):
            is_steady = not own.volatile and not other.volatile
            if is_steady and free_aliases(own.sql) == {alias} and not free_aliases(other.sql) & later:
                yield own, other


def _is_copied(item: Item) -> bool:
    """SQLite copies a derived table on the right of such a join, and so loses its table's indexes and rowids."""
    return not item.table and item.kind in ("RIGHT", "FULL")


def _needs_hash(item: Item, pairs: Sequence[Equality], siblings: set[str]) -> bool:
    if not _is_copied(item) and any(own.storage is Storage.LEADING for own, _ in pairs):
        return False
    joining = [(own, other, read) for own, other in pairs if (read := free_aliases(other.sql))]
    for own, other, read in joining if item.kind not in ("RIGHT", "FULL") else ():
        if read & siblings and (own.storage or (other.storage and item.is_free)):
            return False
    return bool(joining)


def _replaced(sql: str, item: Item, pairs: Sequence[Equality], unit: Unit) -> str:
    joining = [pair for pair in pairs if free_aliases(pair[1].sql)]
    # The rows of a RIGHT or FULL join that match nothing are wanted too.
    keeps_all = item.kind in ("RIGHT", "FULL")
    fixed = [] if keeps_all else [pair for pair in pairs if not free_aliases(pair[1].sql)]
    look_up = _LookUp(item, joining, fixed, unit, scans=0 if keeps_all or "call_each" in item.sql else text_joins.SCANS)
    width, keys = len(item.columns) - item.has_rowid, [other.sql for _, other in joining]
    if not keeps_all:
        return sql.replace(item.sql, f"{python_rows(unit, width, look_up.rows, keys)} AS {item.alias}", 1)
    whole = f"rows_{width}({unit.pointer(look_up.rows)}) AS {item.alias}"
    return sql.replace(f"{item.sql} ON ", f"{whole} ON {item.alias}.arguments = {packed(unit, keys)} AND ")


@dataclass(slots=True)
class _Found:
    """What one run of a statement has read so far. Without `groups`, every row may match."""

    scans: int = 0
    rows: list[Row] | None = None
    groups: RowsByKey | None = None


class _LookUp:
    def __init__(
        self, item: Item, joining: Sequence[Equality], fixed: Sequence[Equality], unit: Unit, scans: int
    ) -> None:
        self._unit, self._scans, self._count = unit, scans, len(item.columns)
        self._has_rowid = item.has_rowid
        self._types = [own.type for own, _ in joining]
        given = [f"{unit.alias()}.key" for _ in joining]
        columns, keys = ", ".join(item.columns), ", ".join(own.sql for own, _ in joining)
        where = " AND ".join(["1", *[f"{own.compared} = {other.sql}" for own, other in fixed]])
        matching = " AND ".join(f"{own.compared} = {key}" for (own, _), key in zip(joining, given, strict=True))
        self._scan = Statement(
            unit, f"SELECT {columns} FROM {item.sql} WHERE {where} AND {matching}", given, nested=True
        )
        self._keyed = Statement(unit, f"SELECT {columns}, {keys} FROM {item.sql} WHERE {where}", nested=True)
        self._every = Statement(unit, f"SELECT {columns} FROM {item.sql}", nested=True)

    def rows(self, *key: Value) -> Sequence[Row]:
        """Those that may have the key, or without one all."""
        if None in key:
            return ()
        frame = active.frame
        everything = self._unit.found_by(frame)
        found = everything.get(self) or everything.setdefault(self, _Found())
        if found.rows is None:
            try:
                if found.scans < self._scans:
                    found.scans += 1
                    return self._scan.all(frame, key)
                self._build(frame, found)
            except SqlError:
                # A key failed on some row, which another condition may yet rule out.
                found.rows = self._numbered(self._every.all(frame))
        return found.groups[key] if key and found.groups is not None else found.rows or ()

    def _build(self, frame: Frame, found: _Found) -> None:
        keyed = self._keyed.all(frame)
        found.rows = self._numbered(keyed)
        found.groups = RowsByKey(self._types, zip((read[self._count :] for read in keyed), found.rows, strict=True))

    def _numbered(self, rows: list[tuple[Any, ...]]) -> list[Row]:
        """SQLite tells by their rowids which rows of a RIGHT join have matched."""
        return list(rows) if self._has_rowid else [(*row[: self._count], number) for number, row in enumerate(rows)]
