"""Adds columns, constraints and indexes to a table's definition, with SQL Server's checks. No rows are touched."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.ddl import places
from ssisdb.localserver.ddl.filters import filter_sql
from ssisdb.localserver.errors import CompileError, Ends, NotSupported, SqlError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.schema import VARIABLES, Check, Default, ForeignKey, Identity, Index, Table, TableColumn
from ssisdb.localserver.storage.tables import new_storage
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import collated, fold
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.types import Kind, SqlType

MAX_COLUMNS = 1024
MAX_KEY_COLUMNS = 32
_CHANGING = frozenset(
    {
        *("GETDATE", "GETUTCDATE", "SYSDATETIME", "SYSUTCDATETIME", "SYSDATETIMEOFFSET", "CURRENT_TIMESTAMP", "NEWID"),
        *("RAND", "SUSER_SNAME", "SUSER_NAME", "USER_NAME", "SYSTEM_USER", "CURRENT_USER", "HOST_NAME", "DB_NAME"),
    }
)
_PADDED = (Kind.VARCHAR, Kind.VARBINARY, Kind.CHAR, Kind.BINARY)


def refused(number: int, message: str, state: int = 1) -> SqlError:
    return SqlError(number, message, state=state, ends=Ends.TRANSACTION)


def build_variable(binder: Binder, name: str, elements: Sequence[tree.TableElement], id: int = 0) -> Table:
    """A table variable or a table type."""
    for element in elements:
        if isinstance(element, tree.ForeignKeyDefinition):
            raise CompileError(156, "Incorrect syntax near the keyword 'REFERENCES'.", severity=15)
        is_index = isinstance(element, tree.IndexDefinition) and not element.constraint
        if not isinstance(element, tree.ColumnDefinition) and element.name and not is_index:
            raise CompileError(156, "Incorrect syntax near the keyword 'CONSTRAINT'.", severity=15)
    id = id or places.new_id(binder.frame, VARIABLES)
    return TableBuilder(binder, Table(id=id, name=name, database=VARIABLES, storage=new_storage(), columns=())).add(
        elements
    )


def columns_read(node: nodes.Node) -> set[str]:
    return {fold(each.parts[-1]) for each in node.walk() if isinstance(each, nodes.ColumnName)}


class TableBuilder:
    def __init__(self, binder: Binder, table: Table) -> None:
        self.table = table
        self._binder = binder
        self._frame = binder.frame

    def add(self, elements: Sequence[tree.TableElement]) -> Table:
        definitions = [each for each in elements if isinstance(each, tree.ColumnDefinition)]
        indexes = [each for each in elements if isinstance(each, tree.IndexDefinition)]
        keyed = {fold(name) for index in indexes if index.constraint == "PRIMARY KEY" for name, _ in index.columns}
        for definition in definitions:
            self._add_column(definition, fold(definition.name) in keyed)
        for definition in definitions:
            if definition.computed:
                self._type_computed(definition, fold(definition.name) in keyed)
        clustered = any(index.clustered for index in indexes)
        for index in indexes:
            self.add_index(index, may_cluster=not clustered)
        for element in elements:
            if isinstance(element, tree.DefaultDefinition):
                self._add_default(element)
            elif isinstance(element, tree.CheckDefinition):
                self._add_check(element)
            elif isinstance(element, tree.ForeignKeyDefinition):
                self._add_foreign_key(element)
        return self.table

    def put_column(self, column: TableColumn) -> None:
        columns = tuple(column if each.id == column.id else each for each in self.table.columns)
        self.table = replace(self.table, columns=columns)

    def declared_type(self, definition: tree.ColumnDefinition) -> SqlType:
        assert definition.type
        of = self._binder.type(definition.type, default_length=1)
        if definition.collation and fold(definition.collation) != "database_default":
            return collated(of, definition.collation, self._binder.collation)
        if of.kind in t.TEXTS and self.table.name[0] == "#" and not definition.collation:
            return replace(of, collation=t.DEFAULT_COLLATION)  # tempdb's
        if of.kind in _PADDED and "ANSI_PADDING" not in self._frame.context.switches:
            raise NotSupported(f"A {of.name} column under SET ANSI_PADDING OFF")
        return of

    def _add_column(self, definition: tree.ColumnDefinition, in_primary_key: bool) -> None:
        table, name = self.table, definition.name
        if table.column(name):
            message = f"Column names in each table must be unique. Column name '{name}' in table '{table.name}' is"
            raise refused(2705, f"{message} specified more than once.", 3)
        if len(table.columns) == MAX_COLUMNS:
            raise refused(
                1702, f"Column '{name}' in table '{table.name}' exceeds the maximum of {MAX_COLUMNS} columns."
            )
        column = TableColumn(id=table.last_column + 1, name=name, type=t.INT, computed=definition.computed)
        if definition.type:
            of, user_type = self.declared_type(definition), self._binder.user_type(definition.type)
            nullable = definition.nullable
            if nullable is None:
                nullable = user_type.nullable if user_type else "ANSI_NULL_DFLT_ON" in self._frame.context.switches
                nullable &= not (in_primary_key or definition.identity or of.kind is Kind.TIMESTAMP)
                nullable &= fold(definition.type.name) != "sysname"
            identity = Identity(*definition.identity) if definition.identity else None
            alias = self._binder.alias_id(definition.type)
            column = replace(
                column, type=of, nullable=nullable, identity=identity, alias_type=alias, rowguid=definition.rowguid
            )
            self._check_generated(column)
        self.table = replace(table, columns=(*table.columns, column), last_column=column.id)

    def _check_generated(self, column: TableColumn) -> None:
        table, of = self.table, column.type
        if of.kind is Kind.TIMESTAMP and any(each.type.kind is Kind.TIMESTAMP for each in table.columns):
            raise refused(2738, f"A table can only have one timestamp column. Table '{table.name}' already has one.", 2)
        if not column.identity:
            return
        if table.identity_column:
            message = f"Multiple identity columns specified for table '{table.name}'."
            raise refused(2744, f"{message} Only one identity column per table is allowed.", 2)
        if column.nullable:
            raise refused(
                8147, f"Could not create IDENTITY attribute on nullable column '{column.name}', table '{table.name}'."
            )
        check_identity_type(column.name, of)
        if not column.identity.increment:
            raise refused(2753, f"Identity column '{column.name}' contains invalid INCREMENT.")

    def _type_computed(self, definition: tree.ColumnDefinition, in_primary_key: bool) -> None:
        table, node = self.table, self._binder.expression(definition.computed)
        column = self._column(definition.name)
        for name in columns_read(node):
            if (other := table.column(name)) and other.computed:
                message = f"Computed column '{other.name}' in table '{table.name}' is not allowed to be used in another"
                raise refused(1759, f"{message} computed-column definition.", 0)
        if definition.persisted and self._changes(node):
            message = f"Computed column '{column.name}' in table '{table.name}' cannot be persisted because the column"
            raise refused(4936, f"{message} is non-deterministic.")
        compiled = compiler.compile_row_expression(node, table, self._binder.inside(table))
        of = compiled.type.as_column
        nullable = (
            compiled.nullable and definition.nullable is not False and not (in_primary_key and definition.persisted)
        )
        self.put_column(
            replace(column, type=of, nullable=nullable, persisted=definition.persisted, stored=definition.persisted)
        )

    def _changes(self, node: nodes.Node) -> bool:
        for each in node.walk():
            if isinstance(each, nodes.Call) and (each.name in _CHANGING or each.name.startswith("@@")):
                return True
            if isinstance(each, nodes.UserCall) and not getattr(self._binder.find(each.name), "schema_bound", False):
                return True
        return False

    def _column(self, name: str, number: int = 1911) -> TableColumn:
        column = self.table.column(name)
        if column is None:
            raise refused(number, f"Column name '{name}' does not exist in the target table or view.")
        return column

    def _identify(self, name: str | None, prefix: str, column: str = "") -> tuple[int, str]:
        """A constraint's id and name."""
        table = self.table
        if name is None:
            parts = (prefix, table.name[:9], column[:5], secrets.token_hex(4 if column else 8).upper())
            name = "__".join(filter(None, parts))
        elif table.database > 0:
            places.check_free(self._frame, places.Place(table.database, table.schema), name)
        if fold(name) in map(fold, (table.name, *(each.name for each in table.constraints))):
            raise refused(8168, f"Cannot create more than one column, constraint or index with the name '{name}'.", 0)
        return places.new_id(self._frame, table.database), name

    def _add_default(self, definition: tree.DefaultDefinition) -> None:
        column = self._column(definition.column, 1752)
        if column.default:
            raise refused(1781, "Column already has a DEFAULT bound to it.")
        if column.identity or column.computed or column.type.kind is Kind.TIMESTAMP:
            message = (
                f"Defaults cannot be created on generated columns. Table '{self.table.name}', column '{column.name}'."
            )
            raise refused(1754 if column.identity else 1755, message, 0)
        node = self._binder.expression(definition.text)
        if names := columns_read(node):
            message = f'The name "{min(names)}" is not permitted in this context. Column names are not permitted.'
            raise CompileError(128, message, severity=15)
        converter(compiler.compile_row_expression(node, self.table, self._binder.inside(self.table)).type, column.type)
        id, name = self._identify(definition.name, "DF", column.name)
        self.put_column(
            replace(column, default=Default(id=id, name=name, system_named=not definition.name, text=definition.text))
        )

    def _add_check(self, definition: tree.CheckDefinition) -> None:
        table, node = self.table, self._binder.condition(definition.text)
        compiler.compile_row_expression(node, table, self._binder.inside(table))
        read = columns_read(node)
        if definition.column and read - {fold(definition.column)}:
            message = f"Column CHECK constraint for column '{definition.column}' references another column, table"
            raise refused(8141, f"{message} '{table.name}'.", 0)
        only = self._column(min(read)) if len(read) == 1 else None
        id, name = self._identify(definition.name, "CK", only.name if only else "")
        check = Check(
            id=id, name=name, system_named=not definition.name, text=definition.text, column=only.id if only else 0
        )
        self.table = replace(table, checks=(*table.checks, check))

    def add_index(self, definition: tree.IndexDefinition, *, may_cluster: bool = True) -> None:
        table, primary = self.table, definition.constraint == "PRIMARY KEY"
        if primary and any(index.constraint == "PRIMARY KEY" for index in table.indexes):
            raise refused(1779, f"Table '{table.name}' already has a primary key defined on it.", 0)
        has_clustered = any(index.number == 1 for index in table.indexes)
        if definition.clustered and has_clustered:
            raise refused(1902, f"Cannot create more than one clustered index on table '{table.name}'.", 3)
        if any(fold(index.name) == fold(definition.name or "") for index in table.indexes):
            message = f"The operation failed because an index or statistics with name '{definition.name}' already"
            raise SqlError(1913, f"{message} exists on table '{table.name}'.")
        columns = [self._key_column(name, definition) for name, _ in definition.columns]
        if len({column.id for column in columns}) < len(columns):
            raise refused(1909, "Cannot use duplicate column names in index.")
        if len(columns) > MAX_KEY_COLUMNS and not definition.columnstore:
            raise refused(
                1904, f"The index has {len(columns)} columns in the key list. The maximum is {MAX_KEY_COLUMNS}."
            )
        if definition.constraint:
            id, name = self._identify(definition.name, "PK" if primary else "UQ")
        else:
            id, name = 0, definition.name or ""
        clustered = definition.clustered or (
            definition.clustered is None and primary and may_cluster and not has_clustered
        )
        index = Index(
            id=id,
            name=name,
            system_named=not definition.name,
            number=1 if clustered else max((1, *(each.number for each in table.indexes))) + 1,
            columns=tuple(column.id for column in columns),
            descending=tuple(column.id for column, (_, down) in zip(columns, definition.columns, strict=True) if down),
            included=tuple(self._column(name).id for name in definition.included),
            unique=definition.unique,
            constraint=definition.constraint,
            filter=definition.filter_text,
            filter_sql=filter_sql(definition.filter, self.table, self._binder) if definition.filter else "",
            ignore_duplicates=definition.options.get("IGNORE_DUP_KEY") == "ON",
            columnstore=definition.columnstore,
        )
        self.table = replace(self.table, indexes=(*table.indexes, index))

    def _key_column(self, name: str, index: tree.IndexDefinition) -> TableColumn:
        column, table = self._column(name), self.table.name
        if index.columnstore:
            return column
        if column.type.length == t.MAX:
            message = (
                f"Column '{name}' in table '{table}' is of a type that is invalid for use as a key column in an index."
            )
            raise refused(1919, message)
        if index.constraint == "PRIMARY KEY" and column.nullable:
            raise refused(8111, f"Cannot define PRIMARY KEY constraint on nullable column in table '{table}'.")
        self._store(column)
        return column

    def _store(self, column: TableColumn) -> None:
        if not column.stored:
            if self._changes(self._binder.expression(column.computed)):
                message = (
                    f"Column '{column.name}' in table '{self.table.name}' cannot be used in an index or statistics"
                )
                raise refused(2729, f"{message} or as a partition key because it is non-deterministic.")
            self.put_column(replace(column, stored=True))

    def _add_foreign_key(self, definition: tree.ForeignKeyDefinition) -> None:
        from ssisdb.localserver.ddl import references

        table = self.table
        if table.name[0] == "#":
            message = (
                f"Skipping FOREIGN KEY constraint '{definition.name or table.name}' definition for temporary table."
            )
            self._frame.context.inform(1756, f"{message} FOREIGN KEY constraints are not enforced on temporary tables.")
            return
        columns = [self._column(name, 1769) for name in definition.columns]
        if not all(column.persisted for column in columns if column.computed):
            raise refused(1764, "A computed column is invalid for use in a foreign key because it is not persisted.")
        id, name = self._identify(definition.name, "FK", definition.columns[0])
        parent, parent_columns = references.referenced(self._binder, table, definition, name, columns)
        key = ForeignKey(
            id=id,
            name=name,
            system_named=not definition.name,
            columns=tuple(column.id for column in columns),
            parent=parent.id,
            parent_columns=tuple(column.id for column in parent_columns),
            on_delete=definition.on_delete,
            on_update=definition.on_update,
        )
        self.table = replace(table, foreign_keys=(*table.foreign_keys, key))
        references.check_cascades(self._binder.catalog(table.database), self.table, key)


def check_identity_type(name: str, of: t.SqlType) -> None:
    if not of.is_whole:
        message = (
            f"Identity column '{name}' must be of data type int, bigint, smallint, tinyint, or decimal or "
            "numeric with a scale of 0, unencrypted, and constrained to be nonnullable."
        )
        raise refused(2749, message, 2)
