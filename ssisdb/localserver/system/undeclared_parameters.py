"""sp_describe_undeclared_parameters, which ODBC drivers ask for the types of NULLs and of parameter arrays."""

import re
from collections.abc import Iterator, Sequence

from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.interpreter.binder import Binder, invalid_object
from ssisdb.localserver.interpreter.data import send
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.schema import Routine, Table, TableColumn, View
from ssisdb.localserver.system.describing import tds_length
from ssisdb.localserver.system.registry import Record, columns_of, procedure, rows_of
from ssisdb.localserver.tds.encoding import type_info
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.batch_parser import parse_batch, parse_parameters
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import metadata
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.types import SqlType

_COLUMNS = """
    parameter_ordinal int, name sysname, suggested_system_type_id int, suggested_system_type_name nvarchar(256),
    suggested_max_length smallint, suggested_precision tinyint, suggested_scale tinyint, suggested_user_type_id int,
    suggested_user_type_database sysname, suggested_user_type_schema sysname, suggested_user_type_name sysname,
    suggested_assembly_qualified_type_name nvarchar(4000), suggested_xml_collection_id int,
    suggested_xml_collection_database sysname, suggested_xml_collection_schema sysname,
    suggested_xml_collection_name sysname, suggested_is_xml_document bit=0, suggested_is_case_sensitive bit=0,
    suggested_is_fixed_length_clr_type bit=0, suggested_is_input bit=1, suggested_is_output bit=0,
    formal_parameter_name sysname, suggested_tds_type_id int, suggested_tds_length int
"""

Uses = Iterator[tuple[nodes.Node, SqlType | None]]


class _Deduction:
    """A parameter takes the type of the column, parameter or cast that it directly meets."""

    def __init__(self, statement: tree.Statement, binder: Binder) -> None:
        self._binder = binder
        self._nodes = list(statement.walk())
        self._tables = [node for node in self._nodes if isinstance(node, nodes.TableName)]

    def uses(self) -> Uses:
        for node in self._nodes:
            match node:
                case nodes.Insert(source=nodes.Query(body=nodes.Values(rows=rows))):
                    yield from self._inserted(node.target, node.columns, rows)
                case nodes.Insert(source=nodes.Query(body=nodes.Select(items=items))):
                    if all(isinstance(item, nodes.SelectItem) for item in items):
                        yield from self._inserted(
                            node.target, node.columns, [[next(item.children()) for item in items]]
                        )
                case nodes.Merge():
                    for clause in node.clauses:
                        yield from self._inserted(node.target, clause.columns, [clause.values])
                case nodes.Assignment(column=nodes.ColumnName() as column):
                    yield node.value, self._type(column)
                case nodes.Comparison():
                    yield from ((node.left, self._type(node.right)), (node.right, self._type(node.left)))
                case nodes.InList():
                    yield from ((item, self._type(node.operand)) for item in node.items)
                case nodes.Cast():
                    yield node.operand, self._type(node)
                case nodes.Top():
                    yield node.count, t.BIGINT
                case tree.Execute(procedure=nodes.ObjectName() as name):
                    yield from self._passed(name, node.arguments)

    def _columns(self, table: nodes.TableName) -> Sequence[TableColumn]:
        found = self._binder.find(table.name)
        return found.columns if isinstance(found, Table | View) else ()

    def _inserted(self, table: nodes.TableName, names: Sequence[str], rows: Sequence[Sequence[nodes.Node]]) -> Uses:
        columns = self._columns(table)
        if not columns:
            raise invalid_object(table.name)
        by_name = {fold(column.name): column.type for column in columns}
        implied = [column.type for column in columns if not column.identity and not column.computed]
        types = [by_name.get(fold(name)) for name in names] or implied
        for row in rows:
            if row and len(row) != len(types):
                raise CompileError(213, "Column name or number of supplied values does not match table definition.")
            yield from zip(row, types, strict=False)

    def _passed(self, name: nodes.ObjectName, arguments: Sequence[tree.CallArgument]) -> Uses:
        routine = self._binder.find(name)
        formals = routine.parameters if isinstance(routine, Routine) else ()
        for position, argument in enumerate(arguments):
            for at, formal in enumerate(formals):
                is_it = fold(formal.name) == fold(argument.name) if argument.name else at == position
                if is_it and not formal.table_type:
                    yield argument.value, formal.type

    def _type(self, node: nodes.Expression) -> SqlType | None:
        if isinstance(node, nodes.Cast):
            return self._binder.type(node.type)
        if not isinstance(node, nodes.ColumnName):
            return None
        *qualifiers, name = map(fold, node.parts)
        tables = [each for each in self._tables if qualifiers[-1:] in ([], [fold(each.alias or each.name.name)])]
        types = {column.type for table in tables for column in self._columns(table) if fold(column.name) == name}
        return types.pop() if len(types) == 1 else None


def _record(ordinal: int, name: str, of: SqlType) -> Record:
    return {
        "parameter_ordinal": ordinal,
        "name": name,
        "suggested_system_type_id": metadata.system_type_id(of),
        "suggested_system_type_name": str(of),
        "suggested_max_length": metadata.max_length(of),
        "suggested_precision": metadata.precision(of),
        "suggested_scale": metadata.scale(of),
        "suggested_tds_type_id": type_info(of)[0],
        "suggested_tds_length": tds_length(of),
    }


@procedure("sp_describe_undeclared_parameters", "@tsql nvarchar(max), @params nvarchar(max) = NULL")
def _describe(frame: Frame, text: str | None, parameters: str | None) -> None:
    statements = parse_batch(text or "")
    everything = [node for statement in statements for node in statement.walk()]
    declarations = [*parse_parameters(parameters or ""), *everything]
    declared = {fold(node.name) for node in declarations if isinstance(node, tree.Declaration)}
    wanted = {fold(node.name): node.name for node in everything if isinstance(node, nodes.Variable)}
    types: dict[str, SqlType] = {}
    for statement in statements:
        for node, of in _Deduction(statement, Binder(frame)).uses():
            if of and isinstance(node, nodes.Variable):
                types.setdefault(fold(node.name), of)
    records: list[Record] = []
    for folded in dict.fromkeys(map(fold, re.findall(r"@[\w@#$]+", text or ""))):
        if folded in wanted and folded not in declared:
            if folded not in types:
                raise NotSupported(f"Deducing the type of {wanted[folded]} from this use of it")
            records.append(_record(len(records) + 1, wanted[folded], types[folded]))
    send(frame, columns_of(_COLUMNS)[0], rows_of(_COLUMNS, records))
