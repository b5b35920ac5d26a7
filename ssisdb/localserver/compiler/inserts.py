"""INSERT, and the loading of rows that come from elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ssisdb.localserver.compiler import changes, coercion, common_tables, outputs, row_terms, scalars, selects, sources
from ssisdb.localserver.compiler.new_rows import InsertedRows, LoadOptions
from ssisdb.localserver.compiler.scopes import Clause, Field, Range, Scope, of_python
from ssisdb.localserver.compiler.sqlite import Statement, given_rows, rows_argument
from ssisdb.localserver.compiler.targets import CompiledChange, RowLimit, Store, Target, named_fields
from ssisdb.localserver.compiler.terms import Label, Term
from ssisdb.localserver.compiler.writer import Changes, Plan
from ssisdb.localserver.environment import Frame
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.output import Row
from ssisdb.localserver.schema import Table, View
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.types import NULL, Kind, SqlType

_VERBS = ("INSERT",)


def listed_fields(rows: Range, names: Sequence[str], count: int, name: nodes.ObjectName) -> list[Field]:
    """The columns that `count` values go to."""
    if names:
        fields = named_fields(rows, names)
        if count != len(fields):
            number, word = (120, "fewer") if count < len(fields) else (121, "more")
            message = (
                f"The select list for the INSERT statement contains {word} items than the insert list. The number of "
                "SELECT values must match the number of INSERT columns."
            )
            raise CompileError(number, message, severity=15)
        return fields
    writable = [each for each in rows.fields if not (each.computed and rows.table)]
    fields = [each for each in writable if not each.identity]
    if count in (0, len(fields)):
        return fields[:count]
    if count > len(fields) < len(writable):
        message = (
            f"An explicit value for the identity column in table '{name}' can only be specified when a column list is "
            "used and IDENTITY_INSERT is ON."
        )
        raise CompileError(8101, message)
    raise CompileError(213, "Column name or number of supplied values does not match table definition.")


def value_terms(
    rows: Sequence[Sequence[nodes.Expression]], target: Target, positions: Sequence[int], scope: Scope
) -> list[list[Term]]:
    """The terms of VALUES rows, column by column, each column of one type."""
    columns = []
    for position, listed in zip(positions, zip(*rows, strict=True), strict=True):
        column = target.layout[position]
        if column.identity and any(node in (nodes.Default(), nodes.Literal("null")) for node in listed):
            raise CompileError(339, "DEFAULT or NULL are not allowed as explicit identity values.")
        terms = [scalars.bind(node, scope) for node in listed if not isinstance(node, nodes.Default)]
        if len(terms) > 1:
            terms = coercion.unify(scope.unit, terms, "UNION ALL")
        if len(terms) < len(listed):
            if column.type.kind is Kind.TIMESTAMP:
                default = scope.unit.constant(NULL, None)
            else:
                default = row_terms.default(target.item, column, scope.context)
                terms = [row_terms.assigned(term, target.item, column, scope.context) for term in terms]
            given = iter(terms)
            terms = [default if isinstance(node, nodes.Default) else next(given) for node in listed]
        columns.append(terms)
    return columns


class Load:
    """Inserts rows of the given types."""

    def __init__(
        self,
        table: nodes.TableName | Table | View,
        names: Sequence[str],
        types: Sequence[SqlType] | Callable[[Target, Sequence[int]], Sequence[SqlType]],
        outer: Scope,
        options: LoadOptions = LoadOptions(),  # noqa: B008
        count: int | None = None,
    ) -> None:
        if isinstance(table, nodes.TableName):
            rows, name = sources.bind(table, outer, _VERBS).ranges[0], table.name
        else:
            name = nodes.ObjectName(table.name)
            rows = sources.bind_object(table, nodes.TableName(name), outer, _VERBS).ranges[0]
        fields = listed_fields(rows, names, (count or 0) if callable(types) else len(types), name)
        self.target = Target(rows, fields, name)
        positions = self.target.positions(fields)
        given = types(self.target, positions) if callable(types) else types
        self._rows = InsertedRows(self.target.item, positions, given, outer.context, options)
        self.store = Store(self.target, Plan("INSERT", _VERBS, options=options), outer.context)

    def check_takes_output(self) -> None:
        item, start = self.target.item, f"The target table '{self.target.name}' of the OUTPUT INTO clause cannot"
        if self.target.rows.table is None:
            raise CompileError(
                330,
                f"The target '{self.target.name}' of the OUTPUT INTO clause cannot be a view or common table "
                "expression.",
            )
        if self.store.writer.has_triggers:
            raise CompileError(331, f"{start} have any enabled triggers.")
        assert isinstance(item, Table)
        if key := next((key for key in item.foreign_keys if key.enabled), None):
            message = (
                f"{start} be on either side of a (primary key, foreign key) relationship. Found reference constraint "
                f"'{key.name}'."
            )
            raise CompileError(332, message)
        if check := next((check for check in item.checks if check.enabled), None):
            message = (
                f"{start} have any enabled check constraints or any enabled rules. Found check constraint or rule "
                f"'{check.name}'."
            )
            raise CompileError(333, message)

    def run(self, frame: Frame, rows: Sequence[Row], output: Callable[[Sequence[Row]], None] | None = None) -> int:
        writer = self.store.writer
        writer.lock(frame)
        if writer.is_trapped:
            made = Changes(self._rows.make(frame, rows, stored=False))
            if writer.divert(frame, made):
                if output:
                    output(made.inserted)
                return len(rows)
        made = Changes(self._rows.make(frame, rows))
        self.store.apply(frame, made, (lambda: output(made.inserted)) if output else None)
        return len(made.inserted)


def compile_insert(node: nodes.Insert, outer: Scope) -> CompiledChange:
    load, produce = _source(node, outer)
    limit = RowLimit(node.top, outer)
    clauses = outputs.Outputs(node, load.target, _VERBS, (), outer, load.store.writer.has_triggers)

    def run(frame: Frame) -> tuple[int, Sequence[Row]]:
        load.store.writer.lock(frame)
        rows = limit.take(frame, produce(frame))
        if not clauses:
            return load.run(frame, rows), ()
        returned: list[Row] = []
        return load.run(frame, rows, lambda new: returned.extend(clauses.write(frame, new))), returned

    return CompiledChange(clauses.columns, run)


def _source(node: nodes.Insert, outer: Scope) -> tuple[Load, Callable[[Frame], Iterator[Row]]]:
    query = node.source
    if query is None or isinstance(query.body, nodes.Values):
        return _values(node, query.body.rows if query and isinstance(query.body, nodes.Values) else [()], outer)
    first = query.first_select
    nested = next((each for each in first.sources if isinstance(each, nodes.ChangeOutput)), None) if first else None
    if nested:
        return _output_of(nested, node, query, outer)
    relation = selects.bind(query, outer)
    load = Load(node.target, node.columns, [each.term.type for each in relation.fields], outer)
    return load, row_terms.rows_of(relation, outer)


def _values(
    node: nodes.Insert, rows: Sequence[Sequence[nodes.Expression]], outer: Scope
) -> tuple[Load, Callable[[Frame], Iterator[Row]]]:
    columns: list[list[Term]] = []

    def types(target: Target, positions: Sequence[int]) -> list[SqlType]:
        columns.extend(value_terms(rows, target, positions, outer.child((), Clause.VALUES)))
        return [column[0].type for column in columns]

    load = Load(node.target, node.columns, types, outer, count=len(rows[0]))
    return load, row_terms.evaluated(list(zip(*columns, strict=True)) or [()])


def _output_of(
    nested: nodes.ChangeOutput, node: nodes.Insert, query: nodes.Query, outer: Scope
) -> tuple[Load, Callable[[Frame], Iterator[Row]]]:
    """INSERT ... SELECT ... FROM (MERGE ... OUTPUT ...)."""
    inner = changes.compile_change(nested.change, outer)
    if inner.columns is None:
        message = "A nested INSERT, UPDATE, DELETE, or MERGE statement must have an OUTPUT clause."
        raise CompileError(10716, message, severity=15)
    fields = [Field(each.name, Term(each.type, "", label=Label.IMPLICIT)) for each in inner.columns]
    given = of_python(given_rows(len(fields), f"{outer.unit.alias()}.rows"), fields)
    context = common_tables.with_table(outer.context, sources.OUTPUT_ROWS, lambda change: given)
    relation = selects.bind(query, replace(outer, context=context))
    statement = Statement(outer.unit, relation.sql)
    load = Load(node.target, node.columns, [each.term.type for each in relation.fields], outer)
    return load, lambda frame: statement.stream(frame, [rows_argument(inner.run(frame)[1])])
