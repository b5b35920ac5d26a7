"""One version of all that a database defines. A change makes a new version, so readers need no lock."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar

from ssisdb.localserver.records import ExtendedProperty, Message, Named, Permission, Schema
from ssisdb.localserver.schema import DBO, Constraint, ForeignKey, SchemaObject, Table, Trigger, UserType
from ssisdb.localserver.values.collation import fold

Entry = SchemaObject | Named | Permission | ExtendedProperty | Message
E = TypeVar("E", bound=Entry)
N = TypeVar("N", bound=Named)


def family(entry: Entry) -> type:
    """The class within which the entry's key and name are unique."""
    return SchemaObject if isinstance(entry, SchemaObject) and not isinstance(entry, UserType) else type(entry)


class Catalog:
    def __init__(self, entries: dict[type, dict[Any, Any]] | None = None) -> None:
        self._entries = entries or {}
        self._names: dict[type, dict[str, Any]] = {}
        self.tokens: dict[object, Any] = {}  # security tokens, which hold for as long as this version does

    def changed(self, put: Iterable[Entry] = (), remove: Iterable[Entry] = ()) -> "Catalog":
        entries = {kind: dict(members) for kind, members in self._entries.items()}
        for entry in remove:
            entries.get(family(entry), {}).pop(entry.key, None)
        for entry in put:
            entries.setdefault(family(entry), {})[entry.key] = entry
        return Catalog(entries)

    def all(self, kind: type[E]) -> list[E]:
        if kind is not UserType and issubclass(kind, SchemaObject):
            return [item for item in self._entries.get(SchemaObject, {}).values() if isinstance(item, kind)]
        return list(self._entries.get(kind, {}).values())

    def get(self, kind: type[E], key: object) -> E | None:
        """By id; `kind` is a family."""
        members: dict[object, E] | None = self._entries.get(kind)
        return members.get(key) if members else None

    def named(self, kind: type[N], name: str) -> N | None:
        names: dict[str, N] | None = self._names.get(kind)
        if names is None:
            names = self._names[kind] = {fold(entry.name): entry for entry in self.all(kind)}
        return names.get(fold(name))

    def name_of(self, kind: type[Named], id: int | None) -> str | None:
        entry = self.get(kind, id)
        return entry.name if entry else None

    def table(self, id: int) -> Table:
        item = self.get(SchemaObject, id)
        assert isinstance(item, Table)
        return item

    def owner(self, item: SchemaObject) -> int:
        if isinstance(item, Trigger):
            item = self.get(SchemaObject, item.parent) or item
        if item.owner is not None:
            return item.owner
        schema = self.get(Schema, item.schema)
        return schema.owner if schema else DBO

    @cached_property
    def objects(self) -> dict[tuple[int, str], SchemaObject]:
        """By schema and folded name."""
        return {(item.schema, fold(item.name)): item for item in self.all(SchemaObject)}

    @cached_property
    def types(self) -> dict[tuple[int, str], UserType]:
        return {(item.schema, fold(item.name)): item for item in self.all(UserType)}

    @cached_property
    def constraints(self) -> dict[tuple[int, str], tuple[Table, Constraint]]:
        """They share their namespace with objects."""
        return {(t.schema, fold(each.name)): (t, each) for t in self.all(Table) for each in t.constraints}

    @cached_property
    def constraint_ids(self) -> dict[int, tuple[Table, Constraint]]:
        return {pair[1].id: pair for pair in self.constraints.values()}

    @cached_property
    def children(self) -> dict[int, list[tuple[Table, ForeignKey]]]:
        """The foreign keys that reference each table."""
        children: dict[int, list[tuple[Table, ForeignKey]]] = {}
        for table in self.all(Table):
            for key in table.foreign_keys:
                children.setdefault(key.parent, []).append((table, key))
        return children

    @cached_property
    def permissions(self) -> dict[tuple[int, int], list[Permission]]:
        """By the securable's class and id."""
        permissions: dict[tuple[int, int], list[Permission]] = {}
        for permission in self.all(Permission):
            permissions.setdefault((permission.on, permission.major), []).append(permission)
        return permissions

    def attached_to(self, on: int, major: int) -> list[Entry]:
        """The permissions and properties that go when a securable does."""
        properties = [each for each in self.all(ExtendedProperty) if (each.on, each.major) == (on, major)]
        return [*self.permissions.get((on, major), ()), *properties]
