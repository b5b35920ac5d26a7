"""The built-in functions that read the catalog: ids, names and properties of objects, columns and types."""

from typing import Any

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter.binder import SYSNAME_ID, Binder
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import SERVER, Class, DatabaseRecord, Schema
from ssisdb.localserver.schema import Index, Module, SchemaObject, Synonym, Table, TableColumn, Trigger, UserType
from ssisdb.localserver.security.permissions import Target, find_target
from ssisdb.localserver.system import listing
from ssisdb.localserver.system.listing import Listed
from ssisdb.localserver.system.registry import scalar
from ssisdb.localserver.tsql.batch_parser import parse_name
from ssisdb.localserver.tsql.definitions import Securable
from ssisdb.localserver.tsql.syntax.nodes import ObjectName, TypeName
from ssisdb.localserver.values import decimals, metadata
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import Value

_NAME = "nvarchar(776)"
_MISSING_OF_OBJECTS = """isdeterministic isindexable isprecise issystemverified execisfirst execislast hasafter
    hasinstead cnstiscolumn tableinsert tableupdate tabledelete"""
_KIND_PROPERTIES = {
    "istable": ("U",),
    "isusertable": ("U",),
    "isview": ("V",),
    "isprocedure": ("P",),
    "istrigger": ("TR",),
    "isscalarfunction": ("FN",),
    "isinlinefunction": ("IF",),
    "istablefunction": ("IF", "TF"),
    "isprimarykey": ("PK",),
    "isuniquecnst": ("UQ",),
    "isforeignkey": ("F",),
    "ischeckcnst": ("C",),
    "isdefaultcnst": ("D",),
    "isconstraint": ("PK", "UQ", "F", "C", "D"),
    "isexecuted": ("V", "P", "TR", "FN", "IF", "TF"),
    **dict.fromkeys(("issystemtable", "isextendedproc", "isrule", "isdefault", "isreplproc", "isqueue"), ()),
}


def find_listed(frame: Frame, text: str | None) -> Listed | None:
    """An object or a constraint that the user can see, by a name in a string."""
    name = parse_name(text or "")
    if name is None or name.server or name.name[0] == "@":
        return None
    if name.name[0] == "#" and fold(name.database or frame.context.database_name) != "tempdb":
        return None
    binder = Binder(frame)
    binder.owner, binder.namespace = None, frame.context.namespace()
    if item := binder.find_itself(name):
        found = Listed(item)
    else:
        database = binder.database_of(name)
        if database is None:
            return None
        catalog = frame.context.catalog(database)
        schemas = (catalog.constraints.get((id, fold(name.name))) for id in binder.schemas(catalog, name.schema))
        if not (pair := next(filter(None, schemas), None)):
            return None
        found = Listed(*pair)
    return found if listing.is_visible(frame, found.item) else None


@scalar("OBJECT_ID", "int", _NAME, "nvarchar(2)?")
def _object_id(frame: Frame, name: str | None, kind: str | None = None) -> int | None:
    found = find_listed(frame, name)
    return found.id if found and (kind is None or kind.strip().upper() == found.kind) else None


@scalar("OBJECT_NAME", "sysname", "int", "int?")
def _object_name(frame: Frame, id: int | None, database: int | None = 0) -> str | None:
    found = listing.by_id(frame, id, database)
    return found.name if found else None


@scalar("OBJECT_SCHEMA_NAME", "sysname", "int", "int?")
def _object_schema(frame: Frame, id: int | None, database: int | None = 0) -> str | None:
    found = listing.by_id(frame, id, database)
    return Binder(frame).names(found.item)[1] if found else None


@scalar("OBJECT_DEFINITION", "nvarchar(max)", "int")
def _object_definition(frame: Frame, id: int | None) -> str | None:
    found = listing.by_id(frame, id)
    return listing.definition(frame, found) if found else None


def _properties(frame: Frame, found: Listed) -> dict[str, Any]:
    item, constraint = found
    catalog = frame.context.catalog(item.database) if item.database > 0 else frame.catalog
    known: dict[str, Any] = {name: found.kind in kinds for name, kinds in _KIND_PROPERTIES.items()}
    known |= {"schemaid": found.schema, "ownerid": catalog.owner(item), "ismsshipped": found.is_system}
    if constraint:
        known["cnstisdisabled"] = not getattr(constraint, "enabled", True)
        known["cnstisnottrusted"] = not getattr(constraint, "trusted", True)
        known["cnstisclustkey"] = isinstance(constraint, Index) and constraint.number == 1
        known["cnstisnonclustkey"] = isinstance(constraint, Index) and constraint.number > 1
        known["cnstisdeletecascade"] = getattr(constraint, "on_delete", "") == "CASCADE"
        known["cnstisupdatecascade"] = getattr(constraint, "on_update", "") == "CASCADE"
    elif isinstance(item, Table):
        triggers = [trigger for trigger in catalog.all(Trigger) if trigger.parent == item.id]
        has: dict[str, object] = {
            "identity": item.identity_column,
            "index": item.indexes,
            "primarykey": [index for index in item.indexes if index.constraint == "PRIMARY KEY"],
            "uniquecnst": [index for index in item.indexes if index.constraint == "UNIQUE"],
            "clustindex": [index for index in item.indexes if index.number == 1],
            "nonclustindex": [index for index in item.indexes if index.number > 1],
            "foreignkey": item.foreign_keys,
            "foreignref": catalog.children.get(item.id),
            "checkcnst": item.checks,
            "defaultcnst": [column for column in item.columns if column.default],
            "timestamp": [column for column in item.columns if column.type.kind is t.Kind.TIMESTAMP],
            "textimage": [column for column in item.columns if column.type.kind in t.OLD_LOBS],
            "rowguidcol": [column for column in item.columns if column.rowguid],
        }
        for action in ("INSERT", "UPDATE", "DELETE"):
            has[f"{action.lower()}trigger"] = [trigger for trigger in triggers if action in trigger.actions]
        known |= {f"tablehas{name}": bool(parts) for name, parts in has.items()}
        known |= {"isindexed": bool(item.indexes), "isansinullson": 1, "isquotedidenton": 1}
        known |= {"tableismemoryoptimized": 0, "tabletemporaltype": 0, "tableisfake": 0}
    elif isinstance(item, Module):
        known |= {"isschemabound": item.schema_bound, "isencrypted": item.encrypted}
        known |= dict.fromkeys(("isansinullson", "execisansinullson"), item.ansi_nulls)
        known |= dict.fromkeys(("isquotedidenton", "execisquotedidenton"), item.quoted_identifier)
    if isinstance(item, Trigger):
        known |= {f"execis{each.lower()}trigger": each in item.actions for each in ("INSERT", "UPDATE", "DELETE")}
        known |= {"execistriggerdisabled": not item.enabled, "execisinsteadoftrigger": item.instead}
        known["execisaftertrigger"] = not item.instead
    return known


@scalar("OBJECTPROPERTY", "int", "int", "sysname")
def _object_property(frame: Frame, id: int | None, name: str | None) -> Any:
    found = listing.by_id(frame, id)
    return listing.property_of(_properties(frame, found), name, _MISSING_OF_OBJECTS) if found else None


@scalar("OBJECTPROPERTYEX", "sql_variant", "int", "sysname")
def _extended_object_property(frame: Frame, id: int | None, name: str | None) -> Value:
    found = listing.by_id(frame, id)
    if found and fold(name or "") == "basetype":
        if isinstance(found.item, Synonym):
            found = find_listed(frame, listing.bracketed(found.item.target))
        return listing.as_variant(found.kind.ljust(2)) if found else None
    return listing.as_variant(_object_property(frame, id, name))


def _column(found: Listed | None, name: str | None) -> TableColumn | None:
    return next((each for each in (found.columns if found else ()) if fold(each.name) == fold(name or "")), None)


@scalar("COL_NAME", "sysname", "int", "int")
def _column_name(frame: Frame, id: int | None, number: int | None) -> str | None:
    found = listing.by_id(frame, id)
    return next((column.name for column in (found.columns if found else ()) if column.id == number), None)


@scalar("COL_LENGTH", "smallint", _NAME, "sysname")
def _column_length(frame: Frame, table: str | None, name: str | None) -> int | None:
    column = _column(find_listed(frame, table), name)
    return metadata.max_length(column.type) if column else None


@scalar("COLUMNPROPERTY", "int", "int", "sysname", "sysname")
def _column_property(frame: Frame, id: int | None, name: str | None, wanted: str | None) -> Any:
    found = listing.by_id(frame, id)
    column = _column(found, name)
    if found is None or column is None:
        return None
    of = column.type
    known = {
        "allowsnull": column.nullable,
        "columnid": column.id,
        "ordinal": found.columns.index(column) + 1,
        "isidentity": bool(column.identity),
        "iscomputed": bool(column.computed),
        "isrowguidcol": column.rowguid,
        "precision": of.length or metadata.precision(of),
        "scale": metadata.scale(of) if of.kind in t.EXACT_NUMBERS | t.TEMPORALS and of.kind is not t.Kind.BIT else None,
        "charmaxlen": of.length or None,
        **dict.fromkeys(("issparse", "ishidden", "iscolumnset", "generatedalwaystype", "isidnotforrepl"), 0),
    }
    return listing.property_of(known, wanted, "isdeterministic isindexable isprecise usesansitrim")


@scalar("INDEXPROPERTY", "int", "int", "sysname", "sysname")
def _index_property(frame: Frame, id: int | None, name: str | None, wanted: str | None) -> Any:
    found = listing.by_id(frame, id)
    for index in found.item.indexes if found and isinstance(found.item, Table) else ():
        if fold(index.name) == fold(name or ""):
            known = {"indexid": index.number, "isclustered": index.number == 1, "isunique": index.unique}
            known |= {"isdisabled": not index.enabled, "iscolumnstore": index.columnstore, "indexfillfactor": 0}
            known |= {"isstatistics": 0, "isautostatistics": 0, "ishypothetical": 0}
            return listing.property_of(known, wanted, "indexdepth isfulltextkey ispad ispagelock isrowlock isoptimized")
    return None


@scalar("INDEX_COL", "sysname", _NAME, "int", "int")
def _index_column(frame: Frame, name: str | None, number: int | None, position: int | None) -> str | None:
    found = find_listed(frame, name)
    if found and isinstance(table := found.item, Table):
        for index in table.indexes:
            if index.number == number and position and 1 <= position <= len(index.columns):
                return table.column_by_id(index.columns[position - 1]).name
    return None


def _identity_reader(part: str) -> Any:
    def read(frame: Frame, name: str | None) -> Value:
        found = find_listed(frame, name)
        column = found.item.identity_column if found and isinstance(found.item, Table) else None
        if not found or not column or not column.identity:
            return None
        counters = frame.context.store(found.item.database).database.counters
        last, _ = counters.get(found.id, (column.identity.seed, False))
        return decimals.pack(getattr(column.identity, part, last), t.numeric(38))

    return read


for _name, _part in (("IDENT_CURRENT", "last"), ("IDENT_SEED", "seed"), ("IDENT_INCR", "increment")):
    scalar(_name, "numeric(38,0)", _NAME)(_identity_reader(_part))


@scalar("SCHEMA_ID", "int", "sysname?")
def _schema_id(frame: Frame, *name: str | None) -> int | None:
    if not name:
        return frame.context.default_schema
    schema = frame.catalog.named(Schema, name[0] or "")
    return schema.id if schema else None


@scalar("SCHEMA_NAME", "sysname", "int?")
def _schema_name(frame: Frame, *id: int | None) -> str | None:
    return frame.catalog.name_of(Schema, id[0] if id else frame.context.default_schema)


@scalar("TYPE_ID", "int", _NAME)
def _type_id(frame: Frame, text: str | None) -> int | None:
    name = parse_name(text or "")
    if name is None:
        return None
    if fold(name.schema or "sys") == "sys" and (of := t.system_type(name.name)):
        return SYSNAME_ID if fold(name.name) == "sysname" else metadata.user_type_id(of)
    found = Binder(frame).user_type(TypeName(name.name, (), name.schema))
    return found.id if found and listing.is_visible(frame, found) else None


@scalar("TYPE_NAME", "sysname", "int")
def _type_name(frame: Frame, id: int | None) -> str | None:
    found = frame.catalog.get(UserType, id)
    return found.name if found else listing.SYSTEM_TYPES[id][0] if id in listing.SYSTEM_TYPES and id else None


@scalar("DB_ID", "smallint", "sysname?")
def _database_id(frame: Frame, *name: str | None) -> int | None:
    if not name:
        return frame.context.database
    record = frame.server.named(DatabaseRecord, name[0] or "")
    return record.id if record else None


@scalar("DB_NAME", "sysname", "int?")
def _database_name(frame: Frame, id: int | None = SERVER) -> str | None:
    return frame.server.name_of(DatabaseRecord, frame.context.database if id == SERVER else id)


@scalar("HAS_DBACCESS", "int", "sysname")
def _has_access(frame: Frame, name: str | None) -> bool | None:
    record = frame.server.named(DatabaseRecord, name or "")
    if record is None:
        return None
    return "OFFLINE" not in record.options and frame.context.find_token(record.id) is not None


@scalar("HAS_PERMS_BY_NAME", "int", _NAME, "sysname", "sysname", "sysname?", "sysname?")
def _has_permission(frame: Frame, name: str | None, kind: str | None, permission: str | None, *_: Any) -> bool | None:
    kind, permission = (kind or "SERVER").upper(), (permission or "").upper()
    if kind == "SERVER":
        return Target(Class.SERVER).held(frame, permission)
    if kind == "DATABASE":
        record = frame.server.named(DatabaseRecord, name or frame.context.database_name)
        token = record and frame.context.find_token(record.id)
        return bool(token and (permission == "ANY" or token.may(permission)))
    try:
        target = find_target(frame, Securable(kind, parse_name(name or "") or ObjectName("?")))
        if target and isinstance(item := target.entry, SchemaObject) and (item.database <= 0 or permission == "ANY"):
            return listing.is_visible(frame, item)
    except SqlError:
        return None
    return bool(target and target.held(frame, permission))


@scalar("FILEGROUP_NAME", "sysname", "int")
def _filegroup_name(_: Frame, id: int | None) -> str | None:
    return "PRIMARY" if id == 1 else None
