"""What stands in the way of dropping or changing an object or a column."""

from collections.abc import Iterator

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.ddl.table_builder import columns_read
from ssisdb.localserver.records import Schema
from ssisdb.localserver.schema import Module, Routine, SchemaObject, Table, TableColumn
from ssisdb.localserver.tsql import batch_parser
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.collation import fold


def _names(catalog: Catalog, root: nodes.Node, item: SchemaObject) -> bool:
    """Bound references always have two parts."""
    wanted = fold(catalog.name_of(Schema, item.schema) or ""), fold(item.name)
    names = (node for node in root.walk() if isinstance(node, nodes.ObjectName))
    return any((fold(name.schema or "dbo"), fold(name.name)) == wanted for name in names)


def _bound_modules(catalog: Catalog, item: SchemaObject) -> Iterator[tuple[Module, nodes.Node]]:
    for module in catalog.all(Module):
        if module.schema_bound and module.id != item.id:
            tree = batch_parser.parse_module(module.text, module.quoted_identifier)
            if _names(catalog, tree, item):
                yield module, tree


def of_object(catalog: Catalog, item: SchemaObject) -> str | None:
    """The name of a schema-bound module, a constraint or a computed column's table that uses `item`."""
    for module, _ in _bound_modules(catalog, item):
        return module.name
    if isinstance(item, Table) or (isinstance(item, Routine) and item.kind != "FN"):
        return None
    for table in catalog.all(Table):
        for column in table.columns:
            if column.default and _names(catalog, batch_parser.parse_expression(column.default.text), item):
                return column.default.name
            if column.computed and _names(catalog, batch_parser.parse_expression(column.computed), item):
                return table.name
        for check in table.checks:
            if _names(catalog, batch_parser.parse_condition(check.text), item):
                return check.name
    return None


def of_column(catalog: Catalog, table: Table, column: TableColumn) -> Iterator[tuple[str, str]]:
    """Each with its kind: default, check, index, key, column or module."""
    name = fold(column.name)
    if column.default:
        yield "default", column.default.name
    for check in table.checks:
        if name in columns_read(batch_parser.parse_condition(check.text)):
            yield "check", check.name
    for index in table.indexes:
        if index.filter and name in columns_read(batch_parser.parse_condition(index.filter)):
            yield "check", index.name
        elif column.id in (*index.columns, *index.included):
            yield "index", index.name
    yield from (("key", key.name) for key in table.foreign_keys if column.id in key.columns)
    yield from (("key", key.name) for _, key in catalog.children.get(table.id, ()) if column.id in key.parent_columns)
    for other in table.columns:
        if other.computed and name in columns_read(batch_parser.parse_expression(other.computed)):
            yield "column", other.name
    yield from (
        ("module", module.name) for module, tree in _bound_modules(catalog, table) if name in columns_read(tree)
    )
