"""CREATE, ALTER and DROP INDEX."""

from dataclasses import replace

from ssisdb.localserver.ddl import places, rebuilding
from ssisdb.localserver.ddl.table_builder import TableBuilder
from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import runs
from ssisdb.localserver.schema import Index, Table, View
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.syntax.nodes import ObjectName
from ssisdb.localserver.values.collation import fold


def _table(frame: Frame, name: ObjectName) -> Table:
    found = places.existing(frame, name)
    if isinstance(found, View):
        raise NotSupported("An index on a view")
    if not isinstance(found, Table):
        raise places.not_found(name, 1088)
    return found


def _named(table: Table, name: str | None) -> Index | None:
    return next((index for index in table.indexes if fold(index.name) == fold(name or "")), None)


def _without(table: Table, index: Index) -> Table:
    return replace(table, indexes=tuple(each for each in table.indexes if each is not index))


def check_unreferenced(frame: Frame, table: Table, index: Index) -> None:
    """A foreign key needs a unique index on the columns that it references."""
    others = [set(each.columns) for each in table.indexes if each is not index and each.unique and not each.filter]
    for child, key in frame.context.catalog(table.database).children.get(table.id, ()):
        dropped_too = child.id == table.id and key not in table.foreign_keys
        if set(key.parent_columns) not in others and not dropped_too:
            message = (
                f"The constraint '{index.name}' is being referenced by table '{child.name}', foreign key constraint"
            )
            raise SqlError(3725, f"{message} '{key.name}'.", state=0)


@runs(tree.CreateIndex)
def _create(node: tree.CreateIndex, frame: Frame) -> None:
    old = start = _table(frame, node.table)
    replaced = _named(old, node.index.name) if node.index.options.get("DROP_EXISTING") == "ON" else None
    if replaced:
        start = _without(old, replaced)
    builder = TableBuilder(Binder(frame), start)
    builder.add_index(node.index)
    new = builder.table
    if replaced and replaced.constraint:
        index = new.indexes[-1]
        if not index.unique or index.columns != replaced.columns:
            message = f"Cannot recreate index '{index.name}'. The new index definition does not match the constraint"
            raise SqlError(1907, f"{message} being enforced by the existing index.")
        new = replace(new, indexes=(*new.indexes[:-1], replace(index, id=replaced.id, constraint=replaced.constraint)))
    rebuilding.alter(frame, old, new)


@runs(tree.AlterIndex)
def _alter(node: tree.AlterIndex, frame: Frame) -> None:
    table = _table(frame, node.table)
    chosen = _named(table, node.name)
    if node.name and chosen is None:
        raise SqlError(2727, f"Cannot find index '{node.name}'.", severity=11)

    def switched(index: Index) -> Index:
        if chosen and index is not chosen:
            return index
        if node.refuses_duplicates and not index.constraint:
            index = replace(index, ignore_duplicates=False)
        elif node.refuses_duplicates and index.ignore_duplicates:
            raise NotSupported("Changing IGNORE_DUP_KEY of a constraint")
        if node.action not in ("DISABLE", "REBUILD"):
            return index
        if node.action == "DISABLE":
            if index.number == 1:
                raise NotSupported("Disabling a clustered index")
            check_unreferenced(frame, table, index)
        return replace(index, enabled=node.action == "REBUILD")

    rebuilding.alter(frame, table, replace(table, indexes=tuple(map(switched, table.indexes))))


@runs(tree.DropIndex)
def _drop(node: tree.DropIndex, frame: Frame) -> None:
    for table_name, name in node.indexes:
        table = places.existing(frame, table_name)
        index = _named(table, name) if isinstance(table, Table) else None
        if not isinstance(table, Table) or index is None:
            if node.if_exists:
                continue
            message = (
                f"Cannot drop the index '{table_name}.{name}', because it does not exist or you do not have permission."
            )
            raise SqlError(3701, message, severity=11, state=7)
        if index.constraint:
            message = f"An explicit DROP INDEX is not allowed on index '{table_name}.{name}'. It is being used for"
            raise SqlError(3723, f"{message} {index.constraint} constraint enforcement.", state=4)
        check_unreferenced(frame, table, index)
        rebuilding.alter(frame, table, _without(table, index))
