"""Resolves a statement's names, and notes what its plan depends on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.environment import ArgumentType, RowSource, Slot
from ssisdb.localserver.errors import CompileError, NotSupported, SqlError
from ssisdb.localserver.interpreter import writing
from ssisdb.localserver.interpreter.context import Namespace
from ssisdb.localserver.interpreter.frame import Frame, current
from ssisdb.localserver.records import MASTER, SERVER, TEMPDB, DatabaseRecord, Schema
from ssisdb.localserver.schema import (
    DBO,
    IN_MEMORY,
    TEMPORARY,
    VARIABLES,
    ForeignKey,
    Module,
    Routine,
    SchemaObject,
    SequenceObject,
    Synonym,
    Table,
    Trigger,
    UserType,
)
from ssisdb.localserver.system import registry as system
from ssisdb.localserver.tsql import batch_parser
from ssisdb.localserver.tsql.syntax.nodes import Condition, Expression, ObjectName, Query, TypeName
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.operation import Operand, Operation
from ssisdb.localserver.values.types import SqlType, Value

SYSNAME_ID = 256
_HOLDING_HINTS = frozenset({"UPDLOCK", "XLOCK", "HOLDLOCK", "SERIALIZABLE", "REPEATABLEREAD", "TABLOCKX"})
_FREE_HINTS = frozenset({"NOLOCK", "READUNCOMMITTED", "READCOMMITTED", "READCOMMITTEDLOCK"})


@dataclass
class Dependencies:
    catalogs: dict[int, Catalog] = field(default_factory=dict)
    scoped: dict[str, SchemaObject | None] = field(default_factory=dict)
    permissions: dict[tuple[SchemaObject, str], None] = field(default_factory=dict)
    entered: set[int] = field(default_factory=set)  # other databases whose system views it reads
    read: set[int] = field(default_factory=set)
    held: set[int] = field(default_factory=set)  # read with a hint that keeps locks
    tables: dict[Table, None] = field(default_factory=dict)
    written: set[int] = field(default_factory=set)
    locks_first: bool = False  # it writes at once, so `written` is locked before its plan is trusted
    touches_tables: bool = False
    missing: bool = False  # a name that an earlier statement may yet create


class Binder:
    def __init__(self, frame: Frame, *, scoped: bool = True) -> None:
        self.frame = frame
        self.context = frame.context
        self.namespace: Namespace = frame.namespace
        self.owner: SchemaObject | None = frame.module  # whose text this is, for ownership chaining
        self.needs = Dependencies()
        self.sees_temporary = scoped
        self._outer = True
        self._synonyms: dict[SchemaObject, Synonym] = {}  # by what each stands for

    @property
    def ansi_nulls(self) -> bool:
        return self.namespace.ansi_nulls

    @property
    def database(self) -> int:
        return self.namespace.database

    @property
    def collation(self) -> str:
        return self.namespace.collation

    def catalog(self, database: int) -> Catalog:
        # The server's catalog goes first, so that a plan notices a dropped database before it asks for that one's.
        if database not in (SERVER, self.namespace.database):
            self.catalog(SERVER)
        catalog = self.needs.catalogs[database] = self.context.catalog(database)
        return catalog

    def variable(self, name: str) -> Slot:
        slot = self.frame.program.slots.get(fold(name)) if self._outer else None
        if slot is None:
            raise undeclared(name)
        return slot

    def user_type(self, name: TypeName) -> UserType | None:
        if name.schema is None and t.system_type(name.name, name.arguments):
            return None
        catalog = self.catalog(self.namespace.database)
        found = (catalog.types.get((schema, fold(name.name))) for schema in self.schemas(catalog, name.schema))
        return next(filter(None, found), None)

    def type(self, name: TypeName, *, default_length: int = 30) -> SqlType:
        is_system = fold(name.schema or "sys") == "sys"
        if is_system and (found := t.system_type(name.name, name.arguments, default_length=default_length)):
            return self.collated(found)
        user_type = self.user_type(name) if default_length == 1 else None
        if user_type is None or user_type.table:
            self.needs.missing = True
            if default_length != 1:
                raise CompileError(243, f"Type {name.name} is not a defined system type.")
            raise CompileError(2715, f"Column, parameter, or variable #1: Cannot find data type {name.name}.", state=6)
        if name.arguments:
            raise CompileError(2716, f"Cannot specify a column width on data type {name.name}.")
        return user_type.type

    def alias_id(self, name: TypeName) -> int:
        user_type = self.user_type(name)
        return user_type.id if user_type else SYSNAME_ID if fold(name.name) == "sysname" else 0

    def collated(self, of: SqlType) -> SqlType:
        return replace(of, collation=self.collation) if of.kind in t.TEXTS and of.collation != self.collation else of

    def schemas(self, catalog: Catalog, name: str | None) -> tuple[int, ...]:
        if name is not None:
            schema = catalog.named(Schema, name)
            return (schema.id,) if schema else ()
        here = catalog is self.context.catalog(self.namespace.database)
        return (self.namespace.schema, DBO) if here else (DBO,)

    def database_of(self, name: ObjectName) -> int | None:
        if name.server is not None:
            raise NotSupported(f"The linked server {name.server}")
        if name.database is None:
            return self.namespace.database
        record = self.catalog(SERVER).named(DatabaseRecord, name.database)
        if record and "OFFLINE" in record.options:
            raise SqlError(942, f"Database '{record.name}' cannot be opened because it is offline.", severity=14)
        return record.id if record else None

    def find(self, name: ObjectName) -> SchemaObject | None:
        found = self.find_itself(name)
        if isinstance(found, Synonym):
            found = self._follow(found)
        if found is None:
            self.needs.missing = True
            system.refuse_if_known(name)
        return found

    def _follow(self, synonym: Synonym) -> SchemaObject:
        server, database, schema, target = synonym.target
        found = self.inside(synonym).find_itself(ObjectName(target, schema or None, database or None, server or None))
        if found is None or isinstance(found, Synonym):
            self.needs.missing = True
            raise CompileError(5313, f"Synonym '{synonym.name}' refers to an invalid object.")
        self._synonyms[found] = synonym
        return found

    def find_itself(self, name: ObjectName) -> SchemaObject | None:
        """Without following a synonym."""
        folded = fold(name.name)
        if folded.startswith("##"):
            return self.catalog(TEMPDB).objects.get((DBO, folded))
        if folded.startswith(("@", "#")) and (folded[0] == "#" or name.schema is None):
            return self._scoped(name.name, folded)
        if folded in ("inserted", "deleted") and name.schema is None and isinstance(self.owner, Trigger):
            from ssisdb.localserver.interpreter import modules

            parent = self.catalog(self.owner.database).get(SchemaObject, self.owner.parent)
            return modules.trigger_table(parent, folded) if parent else None
        database = self.database_of(name)
        if database is None:
            return None
        catalog = self.catalog(database)
        for schema in self.schemas(catalog, name.schema):
            if found := catalog.objects.get((schema, folded)):
                return found
        if found := system.find(database, name):
            if database != self.namespace.database:
                self.needs.entered.add(database)
            return found
        if folded.startswith("sp_") and database != MASTER and fold(name.schema or "dbo") == "dbo":
            return self.catalog(MASTER).objects.get((DBO, folded))
        return None

    def _scoped(self, name: str, folded: str) -> SchemaObject | None:
        if folded[0] == "#" and not self.sees_temporary:
            return None
        found = self.needs.scoped[folded] = self.frame.scoped_table(folded)
        if found is None and folded[0] == "@":
            raise CompileError(1087, f'Must declare the table variable "{name}".', severity=15, state=2)
        return found

    def names(self, item: SchemaObject) -> tuple[str, str, str]:
        return writing.names(self.context, item)

    def full_name(self, item: SchemaObject) -> str:
        return item.name if item.database == VARIABLES else ".".join(self.names(item))

    def demand(self, item: SchemaObject, permission: str, hints: Sequence[str] = ()) -> None:
        if isinstance(item, Table):
            self.needs.tables[item] = None
            if permission != "SELECT":
                self._check_writable(item)
        if permission != "SELECT" and item.database > 0:
            self.needs.written.add(item.database)
        self._chain(item, permission)
        self.needs.touches_tables |= item.database > 0 or item.database == TEMPORARY
        if item.database > 0 and not _FREE_HINTS.intersection(hints):
            self.needs.read.add(item.database)
        if item.database > 0 and _HOLDING_HINTS.intersection(hints):
            self.needs.read.add(item.database)
            self.needs.held.add(item.database)

    def _check_writable(self, table: Table) -> None:
        if table.database == IN_MEMORY:
            if table.name in ("inserted", "deleted"):
                raise CompileError(286, "The logical tables INSERTED and DELETED cannot be updated.")
            raise CompileError(259, "Ad hoc updates to system catalogs are not allowed.")
        for name, variable in self.frame.program.tables.items():
            if variable.template.read_only and self.needs.scoped.get(name) is table:
                raise CompileError(10700, f'The table-valued parameter "{name}" is READONLY and cannot be modified.')

    def _chain(self, item: SchemaObject, permission: str) -> None:
        """A module may use what its owner owns, whoever runs it."""
        caller = self.owner
        for link in filter(None, (self._synonyms.get(item), item)):
            if link.database > 0:
                catalog = self.catalog(link.database)
                if not caller or caller.database != link.database or catalog.owner(caller) != catalog.owner(link):
                    self.needs.permissions[link, permission] = None
            caller = link

    def demand_execute(self, item: SchemaObject) -> None:
        self._chain(item, "EXECUTE")

    def inside(self, item: SchemaObject) -> "Binder":
        inner = Binder(self.frame)
        inner.needs, inner.owner, inner._outer = self.needs, item, False
        inner.namespace = self.namespace
        if item.database > 0:
            ansi_nulls = item.ansi_nulls if isinstance(item, Module) else True
            inner.namespace = Namespace(
                item.database, item.schema, self.context.record(item.database).collation, ansi_nulls
            )
        return inner

    def definition(self, module: Module) -> tuple[Query, tuple[str, ...]]:
        tree = batch_parser.parse_module(module.text, module.quoted_identifier)
        assert tree.query
        return tree.query, tree.columns

    def parameter_default(self, routine: Routine, position: int) -> Expression | None:
        return batch_parser.parse_module(routine.text, routine.quoted_identifier).parameters[position].value

    def expression(self, text: str) -> Expression:
        return batch_parser.parse_expression(text)

    def condition(self, text: str) -> Condition:
        return batch_parser.parse_condition(text)

    def parent(self, table: Table, key: ForeignKey) -> Table:
        return self.catalog(table.database).table(key.parent)

    def children(self, table: Table) -> Sequence[tuple[Table, ForeignKey]]:
        return self.catalog(table.database).children.get(table.id, ()) if table.database > 0 else ()

    def triggers(self, target: SchemaObject, action: str) -> Sequence[Trigger]:
        if target.database <= 0:
            return ()
        triggers = self.catalog(target.database).all(Trigger)
        found = [each for each in triggers if each.parent == target.id and each.enabled and action in each.actions]
        return sorted(found, key=lambda each: (action in each.last) - (action in each.first))

    def function(self, name: str, operands: Sequence[Operand]) -> Operation | None:
        operation = system.function(name, operands)
        if operation and self.database != self.frame.namespace.database:
            return replace(operation, run=partial(_in_database, self.database, operation.run))
        return operation

    def scalar_function(self, routine: Routine, arguments: Sequence[ArgumentType]) -> Operation:
        from ssisdb.localserver.interpreter import modules

        self._chain(routine, "EXECUTE")
        assert routine.returns
        return Operation(routine.returns, modules.function_caller(self, routine, arguments), deterministic=False)

    def table_function(self, routine: Routine, arguments: Sequence[ArgumentType]) -> RowSource:
        from ssisdb.localserver.interpreter import modules

        self._chain(routine, "SELECT")
        columns = tuple(t.Column(each.name, each.type, each.nullable) for each in routine.columns)
        if isinstance(routine, system.SystemFunction):
            return RowSource(columns, routine.caller(arguments))
        return RowSource(columns, modules.function_caller(self, routine, arguments))

    def current_of(self, cursor: str, is_global: bool, table: SchemaObject) -> Operation:
        from ssisdb.localserver.interpreter import cursors

        return Operation(t.BIGINT, lambda: cursors.current_rowid(current(), cursor, is_global, table))

    def next_value(self, sequence: ObjectName) -> Operation:
        from ssisdb.localserver.ddl import sequences

        found = self.find(sequence)
        if found is None:
            raise invalid_object(sequence)
        if not isinstance(found, SequenceObject):
            raise CompileError(11726, f"Object '{sequence}' is not a sequence object.")
        self._chain(found, "UPDATE")
        return Operation(found.type, lambda: sequences.next_value(found), deterministic=False)


def _in_database(database: int, run: Callable[..., Value], *values: Value) -> Value:
    frame = current()
    context = frame.context
    saved = context.database, frame.certificates
    context.database, frame.certificates = database, ()
    try:
        return run(*values)
    finally:
        context.database, frame.certificates = saved


def undeclared(name: str, line: int = 0) -> CompileError:
    return CompileError(137, f'Must declare the scalar variable "{name}".', severity=15, state=2, line=line)


def invalid_object(name: ObjectName) -> CompileError:
    return CompileError(208, f"Invalid object name '{name}'.")
