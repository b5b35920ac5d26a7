"""A batch or a module's body as a flat list of steps, each with the plans compiled for it so far."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ssisdb.localserver.catalog import Catalog
from ssisdb.localserver.environment import Slot
from ssisdb.localserver.errors import CompileError, Ends, NotSupported, SchemaChanged, SqlError
from ssisdb.localserver.interpreter import writing
from ssisdb.localserver.interpreter.binder import Binder, Dependencies
from ssisdb.localserver.interpreter.context import Context, Namespace
from ssisdb.localserver.interpreter.registry import Action
from ssisdb.localserver.records import MASTER, MSDB
from ssisdb.localserver.schema import IN_MEMORY, VARIABLES, Module, Routine, Table
from ssisdb.localserver.storage import tables
from ssisdb.localserver.values.types import Value

if TYPE_CHECKING:
    from ssisdb.localserver.interpreter.frame import Frame

_PLANS_PER_STEP = 8
_UNKNOWN_COLUMN = 207
# Readers take no lock, so a table may go from under one. The new catalog shows a moment after its commit.
_ATTEMPTS, _CATALOG_DELAY_SECONDS = 100, 0.005
_MAX_IDLE_VARIABLE_TABLES = 300
_LOCKING_LEVELS = ("REPEATABLE READ", "SERIALIZABLE")


@contextmanager
def refusing_unknown_columns(binder: Binder) -> Iterator[None]:
    """Where a system view lacks a column, SQL Server's own may well have it."""
    try:
        yield
    except CompileError as error:
        views = [table.name for table in binder.needs.tables if table.database == IN_MEMORY and table.id]
        if error.number == _UNKNOWN_COLUMN and views:
            column = error.message.removeprefix("Invalid column name ").removesuffix(".")
            raise NotSupported(f"The column {column}, if the system view {' or '.join(views)} has one,") from None
        raise


class Plan:
    __slots__ = ("action", "guarded", "namespace", "needs")

    def __init__(self, action: Action, namespace: Namespace, needs: Dependencies) -> None:
        self.action = action
        self.namespace = namespace
        self.needs = needs
        self.guarded = bool(needs.catalogs or needs.scoped)

    def holds(self, frame: "Frame") -> bool:
        if not unchanged(frame.context, self.needs.catalogs):
            return False
        return all(frame.scoped_table(name) is table for name, table in self.needs.scoped.items())

    def admit(self, frame: "Frame") -> bool:
        """Check permissions and take locks. False if a definition has changed while it waited for them."""
        context, needs = frame.context, self.needs
        if not context.sysadmin:
            for database in needs.entered:
                frame.token(database)
            for item, permission in needs.permissions:
                frame.require(item, permission)
        if not needs.touches_tables or "FMTONLY" in context.switches:
            return True
        context.begin_implicitly()
        valid = False
        try:
            valid = not self._lock(context) or unchanged(context, needs.catalogs)
        finally:
            if not valid:
                context.transaction.settle()
        return valid

    def _lock(self, context: Context) -> bool:
        """False if it needs no lock."""
        needs, isolation, transaction = self.needs, context.settings.isolation, context.transaction
        kept = (needs.read if isolation in _LOCKING_LEVELS else needs.held) if transaction.count else ()
        written = sorted(needs.written) if needs.locks_first else ()
        for database in kept:
            transaction.lock(context.store(database), keep=True)
        for database in written:
            transaction.lock(context.store(database))
        if isolation == "SNAPSHOT":
            for table in needs.tables:
                if table.database in needs.read:
                    _read_snapshot(context, table)
        return bool(kept or written)


def _read_snapshot(context: Context, table: Table) -> None:
    record = context.record(table.database)
    if record.options.get("ALLOW_SNAPSHOT_ISOLATION") != "ON" and record.id not in (MASTER, MSDB):
        message = (
            f"Snapshot isolation transaction failed accessing database '{record.name}' because snapshot isolation is "
            "not allowed in this database. Use ALTER DATABASE to allow snapshot isolation."
        )
        raise SqlError(3952, message, ends=Ends.TRANSACTION)
    if context.transaction.count:
        context.transaction.read_snapshot(context.store(table.database), table)


def unchanged(context: Context, catalogs: dict[int, Catalog]) -> bool:
    for database, catalog in catalogs.items():  # noqa: SIM110 - this runs for every statement
        if context.catalog(database) is not catalog:
            return False
    return True


@dataclass(eq=False, slots=True)
class Step:
    """Positions are indexes into the program's steps."""

    compile: Callable[[Binder], Action]
    line: int = 0
    rowcount: int | None = None
    sets_error: bool = False
    describes: bool = False
    is_change: bool = False
    rebinds: bool = False  # names may mean something else after it, so later steps cannot be checked beforehand
    target: int = 0  # where it may jump
    after: int = 0  # where to go on when it fails
    handler: int | None = None  # the CATCH block of the innermost TRY around it
    catch: int | None = None  # the innermost CATCH block around it
    plans: tuple[Plan, ...] = ()

    def plan(self, frame: "Frame") -> Plan:
        for plan in self.plans:
            if plan.namespace == frame.namespace and (not plan.guarded or plan.holds(frame)):
                return plan
        return self.replan(Binder(frame))

    def replan(self, binder: Binder) -> Plan:
        with refusing_unknown_columns(binder):
            plan = Plan(self.compile(binder), binder.namespace, binder.needs)
        self.plans = (plan, *self.plans[: _PLANS_PER_STEP - 1])
        return plan

    def run(self, frame: "Frame", attempts: int = _ATTEMPTS) -> object:
        plan = self.plan(frame)
        while plan.guarded and not plan.admit(frame):
            plan = self.plan(frame)
        try:
            return plan.action(frame)
        except SchemaChanged as error:
            # One that has a line comes from a module that it called, and may have done part of its work.
            if error.line or frame.context.open_result or not attempts:
                raise
        time.sleep(_CATALOG_DELAY_SECONDS)
        frame.context.ticks += 1
        return self.run(frame, attempts - 1)


class TableVariable:
    """A declaration. Its SQLite table is emptied and used again; recursion takes one more."""

    def __init__(self, template: Table) -> None:
        self.template = template
        self._instances: list[Table] = []

    def acquire(self, context: Context) -> Table:
        known = context.variable_tables
        if len(known) > _MAX_IDLE_VARIABLE_TABLES and not context.transaction.in_statement:
            self._forget_idle(context)
        table = next((table for table in self._instances if not known.get(table.storage)), None)
        if table is None:
            table = replace(self.template, database=VARIABLES, storage=tables.new_storage())
            self._instances.append(table)
        if table.storage not in known:
            with context.store(VARIABLES) as store:
                tables.create(store.connection, table)
        known[table.storage] = True
        return table

    @staticmethod
    def _forget_idle(context: Context) -> None:
        from ssisdb.localserver.interpreter.frame import current

        if not any(context.variable_tables.values()) and not current().program.is_function:
            context.close_store(VARIABLES)
            context.variable_tables.clear()

    @staticmethod
    def release(context: Context, table: Table) -> None:
        with context.store(VARIABLES) as store:
            tables.clear(store.connection, table)
        store.database.set_counter(writing.counter_key(table), None)
        context.variable_tables[table.storage] = False


@dataclass(frozen=True, slots=True)
class Formal:
    """A parameter: a scalar with a slot, or else a table."""

    name: str
    slot: Slot | None
    output: bool = False
    has_default: bool = False
    default: Value = None


@dataclass(eq=False)
class Program:
    module: Module | None = None
    steps: list[Step] = field(default_factory=list)
    slots: dict[str, Slot] = field(default_factory=dict)
    tables: dict[str, TableVariable] = field(default_factory=dict)
    cursor_variables: set[str] = field(default_factory=set)
    formals: tuple[Formal, ...] = ()
    catalogs: dict[int, Catalog] = field(default_factory=dict)  # those that gave it user-defined types
    checked: bool = False  # all of its statements have been compiled once

    def __post_init__(self) -> None:
        self.is_function = isinstance(self.module, Routine) and self.module.kind != "P"
