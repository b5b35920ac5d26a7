"""The objects of a database as system views show them: constraints among them, and only those that the user can see."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.errors import NotSupported
from ssisdb.localserver.interpreter.binder import SYSNAME_ID
from ssisdb.localserver.interpreter.frame import Frame, MemoryTable
from ssisdb.localserver.records import TEMPDB, DatabaseRecord, Schema
from ssisdb.localserver.schema import (
    DBO,
    IN_MEMORY,
    TEMPORARY,
    Check,
    Constraint,
    Default,
    ForeignKey,
    Index,
    Module,
    Routine,
    SchemaObject,
    SequenceObject,
    Synonym,
    Table,
    TableColumn,
    Trigger,
    UserType,
    View,
)
from ssisdb.localserver.security.tokens import Token
from ssisdb.localserver.system import registry
from ssisdb.localserver.values import metadata, python
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import Kind, SqlType, Value

KIND_NAMES = {
    "U": "USER_TABLE",
    "V": "VIEW",
    "P": "SQL_STORED_PROCEDURE",
    "FN": "SQL_SCALAR_FUNCTION",
    "IF": "SQL_INLINE_TABLE_VALUED_FUNCTION",
    "TF": "SQL_TABLE_VALUED_FUNCTION",
    "TR": "SQL_TRIGGER",
    "SN": "SYNONYM",
    "SO": "SEQUENCE_OBJECT",
    "PK": "PRIMARY_KEY_CONSTRAINT",
    "UQ": "UNIQUE_CONSTRAINT",
    "F": "FOREIGN_KEY_CONSTRAINT",
    "C": "CHECK_CONSTRAINT",
    "D": "DEFAULT_CONSTRAINT",
}
_KINDS = {Table: "U", MemoryTable: "V", View: "V", Trigger: "TR", Synonym: "SN", SequenceObject: "SO"}


def _widest(kind: Kind) -> SqlType:
    if kind in t.DECIMALS:
        return SqlType(kind, precision=t.MAX_PRECISION, scale=t.MAX_PRECISION)
    of = t.system_type(kind.value, (t.length_limit(kind),) if kind in t.STRINGS | t.BINARIES else ())
    assert of
    return of


SYSTEM_TYPES = {
    metadata.user_type_id(_widest(kind)): (kind.value, _widest(kind)) for kind in Kind if kind is not Kind.NULL
}
SYSTEM_TYPES[SYSNAME_ID] = ("sysname", t.SYSNAME)


class Listed(NamedTuple):
    """An object, or with `constraint`, one of its constraints."""

    item: SchemaObject
    constraint: Constraint | None = None

    @property
    def id(self) -> int:
        return (self.constraint or self.item).id

    @property
    def name(self) -> str:
        if self.item.database == TEMPORARY and not self.constraint:
            return f"{self.item.name:_<116}{-self.item.id:012X}"
        return (self.constraint or self.item).name

    @property
    def schema(self) -> int:
        return DBO if self.item.database == TEMPORARY else self.item.schema

    @property
    def is_system(self) -> bool:
        return self.item.database == IN_MEMORY

    @property
    def kind(self) -> str:
        if isinstance(self.constraint, Index):
            return "UQ" if self.constraint.constraint == "UNIQUE" else "PK"
        if self.constraint:
            return "C" if isinstance(self.constraint, Check) else "D" if isinstance(self.constraint, Default) else "F"
        return self.item.kind if isinstance(self.item, Routine) else _KINDS[type(self.item)]

    @property
    def columns(self) -> tuple[TableColumn, ...]:
        return self.item.columns if isinstance(self.item, Table | Module) and not self.constraint else ()


def token_in(frame: Frame, database: int) -> Token | None:
    return frame.context.find_token(database, frame.certificates if database == frame.context.database else ())


def is_visible(frame: Frame, item: SchemaObject) -> bool:
    if item.database <= 0 or item.name[0] == "#" or frame.context.sysadmin:
        return True
    token = token_in(frame, item.database)
    if token and isinstance(item, Trigger):
        item = token.catalog.get(SchemaObject, item.parent) or item
    return token is not None and token.sees(item)


def _candidates(catalog: Catalog, wanted: Value) -> list[SchemaObject]:
    """Scripts ask for one object before each CREATE, and would otherwise take quadratic time."""
    if isinstance(wanted, int):
        owner = catalog.constraint_ids[wanted][0] if wanted in catalog.constraint_ids else None
        return [item] if (item := catalog.get(SchemaObject, wanted) or owner) else []
    if isinstance(wanted, str) and wanted.isascii():
        keys = [(schema.id, fold(wanted)) for schema in catalog.all(Schema)]
        owners = [catalog.constraints[key][0] for key in keys if key in catalog.constraints]
        return [catalog.objects[key] for key in keys if key in catalog.objects] + owners
    return catalog.all(SchemaObject)


def objects(frame: Frame, database: int, *kinds: str, system: bool = False) -> list[Listed]:
    items = _candidates(frame.context.catalog(database), frame.wanted)
    if database == TEMPDB:
        items += frame.context.catalog(TEMPORARY).all(SchemaObject)
    if system:
        items += registry.all_objects(database)
    found = []
    for item in items:
        if is_visible(frame, item):
            found += [Listed(item), *(Listed(item, each) for each in getattr(item, "constraints", ()))]
    return [each for each in found if each.kind in kinds] if kinds else found


def tables(frame: Frame, database: int) -> list[Table]:
    return [each.item for each in objects(frame, database, "U") if isinstance(each.item, Table)]


def user_types(frame: Frame, database: int) -> list[UserType]:
    return [each for each in frame.context.catalog(database).all(UserType) if is_visible(frame, each)]


def by_id(frame: Frame, id: int | None, database: int | None = 0) -> Listed | None:
    if id is None or database is None or (database and not frame.server.get(DatabaseRecord, database)):
        return None
    database = database or frame.context.database
    if id < 0:
        return next((each for each in objects(frame, TEMPDB, system=True) if each.id == id), None)
    catalog = frame.context.catalog(database)
    item = catalog.get(SchemaObject, id)
    found = Listed(item) if item else Listed(*catalog.constraint_ids[id]) if id in catalog.constraint_ids else None
    return found if found and is_visible(frame, found.item) else None


def bracketed(parts: Iterable[str | None]) -> str:
    """A name of several parts, each in brackets."""
    return ".".join(f"[{part.replace(']', ']]')}]" if part else "" for part in parts).lstrip(".")


def parenthesized(text: str) -> str:
    """An expression as the catalog gives it: in one pair of parentheses, and a number in two."""
    while text.startswith("(") and text.endswith(")") and _is_balanced(text[1:-1]):
        text = text[1:-1].strip()
    if re.fullmatch(r"-?[\d.]+", text):
        return f"(({text}))"
    return f"({text.lower() if re.fullmatch(r'[A-Za-z_]+[(][)]', text) else text})"


def _is_balanced(text: str) -> bool:
    depth = 0
    for character in re.sub(r"'[^']*'", "", text):
        depth += (character == "(") - (character == ")")
        if depth < 0:
            return False
    return True


def definition(frame: Frame, found: Listed) -> str | None:
    item, constraint = found
    if item.database > 0 and not frame.context.sysadmin:
        token = token_in(frame, item.database)
        if not token or not (token.may_use("VIEW DEFINITION", item) or token.may_use("ALTER", item)):
            return None
    if isinstance(constraint, Check | Default):
        return parenthesized(constraint.text)
    return item.text or None if isinstance(item, Module) and not item.encrypted else None


def property_of(known: Mapping[str, Any], name: str | None, missing: str) -> Any:
    """NULL says that there is no such property. `missing` holds the starts of names for which that would be false."""
    folded = fold(name or "")
    if folded not in known and folded.startswith(tuple(missing.split())):
        raise NotSupported(f"The property {name}")
    return known.get(folded)


def as_variant(value: Any) -> Value:
    return python.from_python(int(value) if isinstance(value, bool) else value, t.SQL_VARIANT)


def type_facets(of: SqlType, alias: int = 0) -> dict[str, Any]:
    return {
        "system_type_id": metadata.system_type_id(of),
        "user_type_id": alias or metadata.user_type_id(of),
        "max_length": metadata.max_length(of),
        "precision": metadata.precision(of),
        "scale": metadata.scale(of),
        "collation_name": of.collation if of.kind in t.TEXTS else None,
    }


def referenced_index(frame: Frame, table: Table, key: ForeignKey) -> Index:
    indexes = frame.context.catalog(table.database).table(key.parent).indexes
    return next(index for index in indexes if index.unique and set(index.columns) == set(key.parent_columns))
