"""sp_rename."""

from dataclasses import replace
from typing import Any

from ssisdb.localserver.ddl import databases, dependents, objects, places
from ssisdb.localserver.errors import NotSupported, SqlError
from ssisdb.localserver.instance import now
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.schema import Constraint, SchemaObject, Table
from ssisdb.localserver.system import listing
from ssisdb.localserver.system.metadata_functions import find_listed
from ssisdb.localserver.system.registry import procedure
from ssisdb.localserver.tsql.batch_parser import parse_name
from ssisdb.localserver.tsql.definitions import AlterDatabase
from ssisdb.localserver.tsql.syntax.nodes import ObjectName
from ssisdb.localserver.values.collation import fold

_CAUTION = "Caution: Changing any part of an object name could break scripts and stored procedures."


@procedure("sp_rename", "@objname nvarchar(1035), @newname sysname = NULL, @objtype varchar(13) = NULL")
def _rename(frame: Frame, old: str | None, new: str | None, kind: str | None) -> None:
    kind, name = kind and kind.upper(), parse_name(old or "")
    if not old or not new:
        raise SqlError(
            15223,
            f"Error: The input parameter '{'NewName' if old else 'OldName'}' is not allowed to be null.",
            severity=11,
        )
    if name is None:
        raise SqlError(15253, f"Syntax error parsing SQL identifier '{old}'.", severity=11)
    if kind == "DATABASE":
        databases.alter(AlterDatabase(name.name, {"NAME": new}), frame)
        return
    if kind == "STATISTICS":
        raise NotSupported("Renaming statistics")
    if kind and kind not in _RENAMERS:
        raise SqlError(15249, f"Error: Explicit @objtype '{kind.lower()}' is unrecognized.", severity=11)
    frame.context.begin_implicitly()
    with frame.context.transaction:
        if not any(renamer(frame, name, new) for each, renamer in _RENAMERS.items() if kind in (None, each)):
            if kind:
                message = f"Either the parameter @objname is ambiguous or the claimed @objtype ({kind}) is wrong."
                raise SqlError(15248, message, severity=11)
            message = f"No item by the name of '{old}' could be found in the current database"
            raise SqlError(
                15225,
                f"{message} '{frame.context.database_name}', given that @itemtype was input as '(null)'.",
                severity=11,
            )
    frame.context.inform(15477, _CAUTION)


def _taken(new: str, kind: str) -> SqlError:
    message = f"Error: The new name '{new}' is already in use as a {kind} name and would cause a duplicate"
    return SqlError(15335, f"{message} that is not permitted.", severity=11)


def _bound(name: ObjectName) -> SqlError:
    return SqlError(
        15336, f"Object '{name}' cannot be renamed because the object participates in enforced dependencies."
    )


def _owned(frame: Frame, name: ObjectName) -> SchemaObject | None:
    found = places.existing(frame, name)
    return found if found and found.database == frame.context.database else None


def _table_of(frame: Frame, name: ObjectName) -> Table | None:
    found = _owned(frame, ObjectName(name.schema, name.database, name.server)) if name.schema else None
    return found if isinstance(found, Table) else None


def _check_free(frame: Frame, schema: int, old: str, new: str) -> None:
    key = schema, fold(new)
    if fold(old) != fold(new) and (key in frame.catalog.objects or key in frame.catalog.constraints):
        raise _taken(new, "object")


def _with_constraint_renamed(table: Table, constraint: Constraint, new: str) -> Table:
    def renamed(each: Any) -> Any:
        return replace(each, name=new, system_named=False) if each is constraint else each

    return replace(
        table,
        columns=tuple(replace(column, default=renamed(column.default)) for column in table.columns),
        indexes=tuple(map(renamed, table.indexes)),
        checks=tuple(map(renamed, table.checks)),
        foreign_keys=tuple(map(renamed, table.foreign_keys)),
    )


def _rename_object(frame: Frame, name: ObjectName, new: str) -> bool:
    if name.server or (name.database and fold(name.database) != fold(frame.context.database_name)):
        return False
    places.locked(frame, frame.context.database)
    found = find_listed(frame, listing.bracketed((name.schema, name.name)))
    if found is None or found.item.database != frame.context.database or not frame.token().may_use("ALTER", found.item):
        return False
    item, constraint = found
    _check_free(frame, item.schema, found.name, new)
    if constraint and isinstance(item, Table):
        item = _with_constraint_renamed(item, constraint, new)
    elif dependents.of_object(frame.catalog, item):
        raise _bound(name)
    else:
        item = replace(item, name=new, modified=now())
    places.change(frame, item.database, [item])
    return True


def _rename_column(frame: Frame, name: ObjectName, new: str) -> bool:
    table = _table_of(frame, name)
    if table is None or (column := table.column(name.name)) is None:
        return False
    if table.column(new) not in (None, column):
        raise _taken(new, "COLUMN")
    if any(kind in ("check", "column", "module") for kind, _ in dependents.of_column(frame.catalog, table, column)):
        raise _bound(name)
    columns = tuple(replace(each, name=new) if each is column else each for each in table.columns)
    places.change(frame, table.database, [replace(table, columns=columns, modified=now())])
    return True


def _rename_index(frame: Frame, name: ObjectName, new: str) -> bool:
    table = _table_of(frame, name)
    indexes = {fold(index.name): index for index in table.indexes} if table else {}
    if table is None or (index := indexes.get(fold(name.name))) is None:
        return False
    if indexes.get(fold(new), index) is not index:
        raise _taken(new, "INDEX")
    if index.constraint:
        _check_free(frame, table.schema, index.name, new)
    places.change(frame, table.database, [_with_constraint_renamed(table, index, new)])
    return True


def _rename_type(frame: Frame, name: ObjectName, new: str) -> bool:
    found = objects.user_type(frame, name)
    if found is None:
        return False
    if frame.catalog.types.get((found.schema, fold(new)), found) is not found:
        raise _taken(new, "USERDATATYPE")
    places.change(frame, found.database, [replace(found, name=new)])
    return True


_RENAMERS = {"OBJECT": _rename_object, "COLUMN": _rename_column, "INDEX": _rename_index, "USERDATATYPE": _rename_type}
