"""The WHERE of a filtered index, as SQLite takes it."""

import apsw

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.interpreter.binder import Binder
from ssisdb.localserver.schema import Table, TableColumn
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values.conversions import convert


def filter_sql(condition: nodes.Condition, table: Table, binder: Binder) -> str:
    """SQL Server allows only comparisons of a column with constants, joined by AND."""

    def column_of(node: nodes.Expression) -> TableColumn:
        if not isinstance(node, nodes.ColumnName):
            raise _incorrect(table)
        column = table.column(node.parts[-1])
        if column is None:
            raise CompileError(207, f"Invalid column name '{node.parts[-1]}'.")
        if column.computed:
            raise CompileError(10609, f"The column '{column.name}' in the filter expression is a computed column.")
        return column

    def constant(node: nodes.Expression, column: TableColumn) -> str:
        if not all(isinstance(each, nodes.Literal | nodes.Unary | nodes.Cast | nodes.TypeName) for each in node.walk()):
            raise _incorrect(table)
        compiled = compiler.compile_expression(node, binder)
        return apsw.format_sql_value(convert(compiled.run(binder.frame), compiled.type, column.type))

    match condition:
        case nodes.Logical("AND", operands):
            return " AND ".join(filter_sql(operand, table, binder) for operand in operands)
        case nodes.IsNull(operand):
            return f"{column_of(operand).storage} IS NULL"
        case nodes.Not(nodes.IsNull(operand)):
            return f"{column_of(operand).storage} IS NOT NULL"
        case nodes.Comparison(operator, left, right):
            return f"{column_of(left).storage} {operator} {constant(right, column_of(left))}"
        case nodes.InList(operand, items):
            return (
                f"{column_of(operand).storage} IN ({', '.join(constant(item, column_of(operand)) for item in items)})"
            )
    raise _incorrect(table)


def _incorrect(table: Table) -> CompileError:
    return CompileError(10735, f"Incorrect WHERE clause for filtered index on table '{table.name}'.", severity=15)
