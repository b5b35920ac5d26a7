"""NOT NULL, CHECK and the referring side of foreign keys. Storage itself keeps keys unique."""

from collections.abc import Collection, Sequence
from operator import itemgetter

from ssisdb.localserver.compiler import conditions, row_terms
from ssisdb.localserver.compiler.scopes import Context
from ssisdb.localserver.compiler.sqlite import Statement, given_rows, rows_argument
from ssisdb.localserver.compiler.terms import Run
from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import ForeignKey, Table
from ssisdb.localserver.tsql.syntax import nodes


def conflict(verb: str, kind: str, name: str, table: Table, columns: Sequence[int], context: Context) -> str:
    """The text of error 547. It names a column only if there is just one."""
    database, schema, own = context.binder.names(table)
    column = f", column '{table.column_by_id(columns[0]).name}'" if len(columns) == 1 else ""
    return (
        f'The {verb} statement conflicted with the {kind} constraint "{name}". The conflict occurred in database '
        f'"{database}", table "{schema}.{own}"{column}.'
    )


class RowChecks:
    """What each new row must satisfy by itself. Only constraints on the `changed` positions are tested."""

    def __init__(self, table: Table, changed: Collection[int], verb: str, context: Context, checks: bool) -> None:
        self._table, self._name = table, context.binder.full_name(table)
        self._verb = "INSERT" if verb == "INSERT" else "UPDATE"
        self._required = [at for at in changed if not table.columns[at].nullable and table.columns[at].stored]
        self._checks: list[tuple[Run, str]] = []
        enabled = [check for check in table.checks if check.enabled and checks]
        if not enabled:
            return
        scope = row_terms.row_scope(table, row_terms.inside(table, context))
        for check in enabled:
            condition = scope.binder.condition(check.text)
            read = [table.column(each.parts[-1]) for each in condition.walk() if isinstance(each, nodes.ColumnName)]
            if len(changed) == len(table.columns) or any(each and table.positions[each.id] in changed for each in read):
                message = conflict(verb, "CHECK", check.name, table, [check.column] if check.column else [], context)
                self._checks.append((row_terms.runner(conditions.bind(condition, scope)), message))

    def check_nulls(self, rows: Sequence[Row]) -> None:
        for position in self._required:
            if None in map(itemgetter(position), rows):
                message = (
                    f"Cannot insert the value NULL into column '{self._table.columns[position].name}', table "
                    f"'{self._name}'; column does not allow nulls. {self._verb} fails."
                )
                raise SqlError(515, message, state=2)

    def check(self, frame: Frame, rows: Sequence[Row]) -> None:
        for run, message in self._checks:
            for row in rows:
                verdict = run(frame, row)
                if verdict is not None and not verdict:
                    raise SqlError(547, message, state=0)


def keys_of(rows: Sequence[Row], positions: Sequence[int]) -> list[Row]:
    """The distinct keys that hold no NULL."""
    keys = dict.fromkeys(zip(*[map(itemgetter(position), rows) for position in positions], strict=True))
    return [key for key in keys if None not in key]


class MissingKeys:
    """Finds which of some keys no row of a table has."""

    def __init__(self, table: Table, columns: Sequence[int], context: Context) -> None:
        unit = context.unit
        given, keys, rows = unit.alias(), unit.alias(), unit.alias()

        def exists(alias: str) -> str:
            same = (f"{rows}.{table.column_by_id(id).storage} = {alias}.c{at}" for at, id in enumerate(columns))
            return f"EXISTS (SELECT 1 FROM {unit.table(table)} AS {rows} WHERE {' AND '.join(same)})"

        self._one = Statement(unit, f"SELECT {exists(given)}")
        source = given_rows(len(columns), f"{given}.rows")
        self._many = Statement(unit, f"SELECT * FROM {source} AS {keys} WHERE NOT {exists(keys)}")

    def among(self, frame: Frame, keys: Sequence[Row]) -> Sequence[Row]:
        if len(keys) > 2:
            return self._many.all(frame, [rows_argument(keys)])
        return [key for key in keys if not self._one.value(frame, key)]


class ParentCheck:
    """That the rows of a table refer to rows that exist."""

    def __init__(self, table: Table, key: ForeignKey, verb: str, context: Context) -> None:
        parent = context.binder.parent(table, key)
        self._positions = [table.positions[id] for id in key.columns]
        self._missing = MissingKeys(parent, key.parent_columns, context)
        kind = "FOREIGN KEY SAME TABLE" if parent.id == table.id else "FOREIGN KEY"
        self._message = conflict(verb, kind, key.name, parent, key.parent_columns, context)

    def check(self, frame: Frame, rows: Sequence[Row]) -> None:
        if self._missing.among(frame, keys_of(rows, self._positions)):
            raise SqlError(547, self._message, state=0)
