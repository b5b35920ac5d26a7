"""The procedures that keep extended properties, and fn_listextendedproperty."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ssisdb.localserver.ddl import places
from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import Class, ExtendedProperty, Principal, Schema
from ssisdb.localserver.schema import Routine, SchemaObject, Table, Trigger
from ssisdb.localserver.security.permissions import Target
from ssisdb.localserver.system import listing, messages
from ssisdb.localserver.system.registry import Record, procedure, table_function
from ssisdb.localserver.values.collation import fold

_LEVELS = ", ".join(f"@level{n}type varchar(128) = NULL, @level{n}name sysname = NULL" for n in range(3))
_KINDS = {
    "TABLE": ("U",),
    "VIEW": ("V",),
    "PROCEDURE": ("P",),
    "FUNCTION": ("FN", "IF", "TF"),
    "SYNONYM": ("SN",),
    "SEQUENCE": ("SO",),
}


class _Holder(NamedTuple):
    """Something that can have properties. `target` is what decides who may read or change them."""

    kind: str | None
    name: str | None
    place: tuple[Class, int, int]
    target: Target


def _members(frame: Frame, parent: _Holder, kind: str) -> list[_Holder]:
    catalog, entry = frame.catalog, parent.target.entry
    if entry is None and kind in ("SCHEMA", "USER"):
        on = Class.SCHEMA if kind == "SCHEMA" else Class.DATABASE_PRINCIPAL
        entries = catalog.all(Schema) if kind == "SCHEMA" else catalog.all(Principal)
        return [_Holder(kind, each.name, (on, each.id, 0), Target(on, each)) for each in entries]
    if isinstance(entry, Schema) and (kind == "TYPE" or kind in _KINDS):
        on = Class.TYPE if kind == "TYPE" else Class.OBJECT_OR_COLUMN
        items: Sequence[SchemaObject] = (
            listing.user_types(frame, frame.context.database)
            if kind == "TYPE"
            else [each.item for each in listing.objects(frame, frame.context.database, *_KINDS[kind])]
        )
        return [
            _Holder(kind, each.name, (on, each.id, 0), Target(on, each)) for each in items if each.schema == entry.id
        ]
    if isinstance(entry, SchemaObject):
        return [_Holder(kind, name, place, parent.target) for name, place in _parts(frame, entry, kind)]
    raise NotSupported(f"An extended property on a {kind} at this level")


def _parts(frame: Frame, item: SchemaObject, kind: str) -> list[tuple[str, tuple[Class, int, int]]]:
    whole = Class.OBJECT_OR_COLUMN
    if kind == "COLUMN":
        return [(each.name, (whole, item.id, each.id)) for each in listing.Listed(item).columns]
    if kind == "PARAMETER" and isinstance(item, Routine):
        return [(each.name, (Class.PARAMETER, item.id, id)) for id, each in enumerate(item.parameters, 1)]
    if kind == "INDEX" and isinstance(item, Table):
        return [(each.name, (Class.INDEX, item.id, each.number)) for each in item.indexes]
    if kind == "CONSTRAINT" and isinstance(item, Table):
        return [(each.name, (whole, each.id, 0)) for each in item.constraints]
    if kind == "TRIGGER":
        return [(each.name, (whole, each.id, 0)) for each in frame.catalog.all(Trigger) if each.parent == item.id]
    return []


def _holders(frame: Frame, levels: Sequence[str | None]) -> list[_Holder]:
    """`levels` alternates kinds and names. A kind without a name means all of that kind."""
    found = [_Holder(None, None, (Class.DATABASE, 0, 0), Target(Class.DATABASE))]
    for kind, name in zip(levels[::2], levels[1::2], strict=True):
        if not kind:
            break
        members = (member for parent in found for member in _members(frame, parent, kind.upper().rstrip()))
        found = [member for member in members if name is None or fold(name) == fold(member.name or "")]
    return found


def _keep(action: str, frame: Frame, name: str | None, value: str | None, *levels: str | None) -> None:
    if not name or any(bool(kind) != bool(named) for kind, named in zip(levels[::2], levels[1::2], strict=True)):
        raise messages.error(15600, f"sp_{action}extendedproperty")
    shown = ".".join(filter(None, levels[1::2])) or "object specified"
    frame.context.begin_implicitly()
    with frame.context.transaction:
        catalog = places.locked(frame, frame.context.database)
        holder = next((each for each in _holders(frame, levels) if each.target.held(frame, "ALTER")), None)
        if holder is None:
            message = f"Object is invalid. Extended properties are not permitted on '{shown}', or the object does not"
            raise SqlError(15135, f"{message} exist.")
        on, major, minor = holder.place
        new = ExtendedProperty(on=on.value, major=major, minor=minor, name=name, value=value)
        old = catalog.get(ExtendedProperty, new.key)
        if old and action == "add":
            raise SqlError(15233, f"Property cannot be added. Property '{name}' already exists for '{shown}'.")
        if not old and action != "add":
            message = f"Property cannot be updated or deleted. Property '{name}' does not exist for '{shown}'."
            raise SqlError(15217, message)
        places.change(frame, frame.context.database, [] if action == "drop" else [new], [old] if old else [])


for _action in ("add", "update"):
    _parameters = f"@name sysname, @value sql_variant = NULL, {_LEVELS}"
    procedure(f"sp_{_action}extendedproperty", _parameters)(partial(_keep, _action))


@procedure("sp_dropextendedproperty", f"@name sysname, {_LEVELS}")
def _drop(frame: Frame, name: str | None, *levels: str | None) -> None:
    _keep("drop", frame, name, None, *levels)


@table_function(
    "fn_listextendedproperty", ["sysname"] * 7, "objtype varchar(128), objname sysname, name sysname, value sql_variant"
)
def _list(frame: Frame, name: str | None, *levels: str | None) -> Iterator[Record]:
    holders = {holder.place: holder for holder in _holders(frame, levels)}
    for each in frame.catalog.all(ExtendedProperty):
        holder = holders.get((Class(each.on), each.major, each.minor))
        if holder and (name is None or fold(name) == fold(each.name)):
            yield {"objtype": holder.kind, "objname": holder.name, "name": each.name, "value": each.value}
