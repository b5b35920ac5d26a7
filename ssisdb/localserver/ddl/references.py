"""The rules that a new foreign key must meet."""

from collections.abc import Sequence

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.ddl.table_builder import refused
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.records import Schema
from ssisdb.localserver.schema import ForeignKey, Table, TableColumn
from ssisdb.localserver.tsql.definitions import ForeignKeyDefinition
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold


def referenced(
    binder: Binder, table: Table, definition: ForeignKeyDefinition, name: str, columns: Sequence[TableColumn]
) -> tuple[Table, list[TableColumn]]:
    parent = _parent(binder, table, definition, name)
    if definition.parent_columns:
        found = [parent.column(each) for each in definition.parent_columns]
        if None in found:
            missing = definition.parent_columns[found.index(None)]
            raise refused(
                1770,
                f"Foreign key '{name}' references invalid column '{missing}' in referenced table '{parent.name}'.",
                0,
            )
        keys = [column for column in found if column]
    else:
        primary = next((index for index in parent.indexes if index.constraint == "PRIMARY KEY"), None)
        if primary is None:
            message = f"Foreign key '{name}' has implicit reference to object '{parent.name}' which does not have a"
            raise refused(1773, f"{message} primary key defined on it.", 0)
        keys = [parent.column_by_id(id) for id in primary.columns]
    if len(keys) != len(columns):
        message = "Number of referencing columns in foreign key differs from number of referenced columns, table"
        raise refused(8139, f"{message} '{table.name}'.", 0)
    ids = {column.id for column in keys}
    if not any(index.unique and not index.filter and set(index.columns) == ids for index in parent.indexes):
        message = (
            f"There are no primary or candidate keys in the referenced table '{definition.parent}' that match the "
            f"referencing column list in the foreign key '{name}'."
        )
        raise refused(1776, message, 0)
    for column, key in zip(columns, keys, strict=True):
        _check_pair(f"{table.name}.{column.name}", column.type, f"{definition.parent}.{key.name}", key.type, name)
        if "SET NULL" in (definition.on_delete, definition.on_update) and not column.nullable:
            message = f'Cannot create the foreign key "{name}" with the SET NULL referential action, because one or'
            raise refused(1761, f"{message} more referencing columns are not nullable.", 0)
    return parent, keys


def _parent(binder: Binder, table: Table, definition: ForeignKeyDefinition, name: str) -> Table:
    wanted = definition.parent
    if wanted.database and binder.database_of(wanted) != table.database:
        raise refused(1763, f"Cross-database foreign key references are not supported. Foreign key '{name}'.", 0)
    schema = binder.catalog(table.database).name_of(Schema, table.schema) or ""
    if fold(wanted.name) == fold(table.name) and fold(wanted.schema or schema) == fold(schema):
        return table
    parent = binder.inside(table).find_itself(wanted)
    if not isinstance(parent, Table) or parent.database != table.database:
        raise refused(1767, f"Foreign key '{name}' references invalid table '{wanted}'.", 0)
    binder.frame.require(parent, "REFERENCES")
    return parent


def _check_pair(child: str, child_type: t.SqlType, parent: str, parent_type: t.SqlType, name: str) -> None:
    ending = f"as referencing column '{child}' in foreign key '{name}'."
    if child_type.kind is not parent_type.kind:
        raise refused(1778, f"Column '{parent}' is not the same data type {ending}", 0)
    if child_type.collation != parent_type.collation:
        raise refused(1757, f"Column '{parent}' is not of same collation {ending}", 0)
    if child_type != parent_type:
        raise refused(1753, f"Column '{parent}' is not the same length or scale {ending}", 0)


def check_cascades(catalog: Catalog, table: Table, key: ForeignKey) -> None:
    """The actions that one DELETE or UPDATE sets off must form a tree."""
    for event in ("on_delete", "on_update"):
        if getattr(key, event) == "NO ACTION":
            continue
        edges: dict[int, list[tuple[int, bool]]] = {}
        for child in [*(each for each in catalog.all(Table) if each.id != table.id), table]:
            for each in child.foreign_keys:
                if (action := getattr(each, event)) != "NO ACTION":
                    edges.setdefault(each.parent, []).append((child.id, action == "CASCADE"))
        if not all(_is_tree(edges, root) for root in edges):
            message = (
                f"Introducing FOREIGN KEY constraint '{key.name}' on table '{table.name}' may cause cycles or multiple "
                "cascade paths. Specify ON DELETE NO ACTION or ON UPDATE NO ACTION, or modify other FOREIGN KEY "
                "constraints."
            )
            raise refused(1785, message, 0)


def _is_tree(edges: dict[int, list[tuple[int, bool]]], root: int) -> bool:
    seen, pending = {root}, [root]
    while pending:
        for child, goes_on in edges.get(pending.pop(), ()):
            if child in seen:
                return False
            seen.add(child)
            if goes_on:
                pending.append(child)
    return True
