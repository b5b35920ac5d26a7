"""The SSIS expression language: parse, type, evaluate. Only `columns` and its kernels need Polars."""

from ssisdb.expressions.errors import ExpressionError
from ssisdb.expressions.expression import Assignment, Expression, compile_assignment, compile_expression

__all__ = ["Assignment", "Expression", "ExpressionError", "compile_assignment", "compile_expression"]
