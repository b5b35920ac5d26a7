"""Statements that set variables row by row: `SELECT @v = ...` and `UPDATE ... SET @v = ...`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ssisdb.localserver.compiler import common_tables, row_terms, scalars, selects
from ssisdb.localserver.compiler.scopes import Field, Scope
from ssisdb.localserver.compiler.sqlite import Statement
from ssisdb.localserver.compiler.terms import Run, Term
from ssisdb.localserver.environment import Frame, Slot
from ssisdb.localserver.errors import CompileError
from ssisdb.localserver.output import Row
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import conversions
from ssisdb.localserver.values.types import INT, SqlType, Value


class Fetched:
    """The select list from which Python evaluates some terms.

    A term that reads one of the variables being set must see the value that the row before left, so SQLite fetches
    only the columns that it needs.
    """

    def __init__(self, variables: Sequence[str], scope: Scope, columns: Sequence[str] = ()) -> None:
        self.columns = list(columns)
        self.defers = bool(variables)
        self._unit = scope.unit
        marks = [scalars.bind(nodes.Variable(name), scope).sql for name in variables]
        self._reads_variable = re.compile("|".join(rf"{mark}\b" for mark in marks) or "(?!)")

    def reader(self, term: Term) -> Run:
        start = len(self.columns)
        if not self._reads_variable.search(term.sql):
            self.columns.append(term.sql)
            return lambda frame, row: row[start]
        if term.run:
            return term.run
        statement = Statement(self._unit, f"SELECT {term.sql}")
        self.columns += statement.outer
        end = len(self.columns)
        return lambda frame, row: statement.value(frame, row[start:end])


def setter(slot: Slot, source: SqlType, read: Run) -> Run:
    """Sets the variable, and gives the unconverted value."""
    index, convert = slot.index, conversions.converter(source, slot.type)

    def run(frame: Frame, row: Row) -> Value:
        value: Value = read(frame, row)
        frame.values[index] = convert(value) if convert else value
        return value

    return run


def compile_select(query: nodes.Query, variables: Sequence[str], outer: Scope) -> Callable[[Frame], int]:
    if query.serialize:
        message = f"The FOR {query.serialize.format} clause is not allowed in a ASSIGNMENT statement."
        raise CompileError(6819, message, state=3)
    if not isinstance(query.body, nodes.Select):
        raise CompileError(156, "Incorrect syntax near the keyword 'ORDER'.", severity=15)
    outer = common_tables.declare(query.common, outer)
    chosen = selects.selection(query, outer)
    terms = [each.term for each in chosen.fields]
    if not chosen.rest and not query.body.top and all(term.run for term in terms):
        readers = [term.run for term in terms if term.run]
        chosen.fields = []
    else:
        fetched = Fetched([] if chosen.distinct or chosen.scope.has_window else variables, outer)
        readers = [fetched.reader(term) for term in terms]
        if not chosen.distinct:
            chosen = replace(chosen, fields=[Field("", Term(INT, sql)) for sql in fetched.columns or ["1"]])
    setters = [
        setter(outer.binder.variable(name), term.type, read)
        for name, term, read in zip(variables, terms, readers, strict=True)
    ]
    produce = row_terms.rows_of(selects.assemble(chosen, query, outer), outer)

    def assign(frame: Frame) -> int:
        count = 0
        for row in produce(frame):
            for each in setters:
                each(frame, row)
            count += 1
            if count == frame.row_limit:
                break
        return count

    return assign
