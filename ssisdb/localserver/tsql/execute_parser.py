"""Parses EXECUTE."""

from dataclasses import replace

from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.parsing import StatementParser
from ssisdb.localserver.tsql.statements import Statement
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.tsql.syntax.expressions import LITERALS
from ssisdb.localserver.tsql.tokens import TokenKind


class ExecuteParser(StatementParser):
    def execute_statement(self) -> Statement:
        if not self.cursor.accept("AS"):
            return self.execute()
        context = self._context()
        if self.cursor.at("WITH", "COOKIE"):
            return self.refuse("EXECUTE AS ... WITH COOKIE")
        return replace(context, no_revert=self.cursor.accept("WITH", "NO", "REVERT"))

    def _context(self) -> tree.ExecuteAs:
        kind = self.cursor.expect_any("LOGIN", "USER", "CALLER")
        if kind == "CALLER":
            return tree.ExecuteAs(kind, None)
        self.cursor.expect("=")
        return tree.ExecuteAs(kind, self.expression())

    def execute(self) -> tree.Execute:
        cursor = self.cursor
        if cursor.accept("("):
            parts = [self.constant()]
            while cursor.accept("+"):
                parts.append(self.constant())
            if cursor.at(",") or cursor.at(")", "AT"):
                raise NotSupported("EXECUTE ... AT a linked server", line=cursor.token.line)
            cursor.expect(")")
            context = self._context() if cursor.accept("AS") else None
            return tree.Execute(None, text=tuple(parts), context=context, result_sets=self._execute_options())
        status = None
        if cursor.token.kind is TokenKind.VARIABLE and cursor.peek().key == "=":
            status = self.variable()
            cursor.advance()
        procedure = self.constant() if cursor.token.kind is TokenKind.VARIABLE else self.object_name()
        if cursor.at(";") and cursor.peek().text == "1" and cursor.peek().kind is TokenKind.NUMBER:
            cursor.position += 2
        token = cursor.token
        has_arguments = token.kind in LITERALS or token.kind is TokenKind.VARIABLE
        has_arguments |= token.key in ("-", "+", "NULL", "DEFAULT") or (token.is_name and cursor.peek().key != ":")
        arguments = cursor.separated(self._argument) if has_arguments else ()
        for position, argument in enumerate(arguments[1:], 1):
            if arguments[position - 1].name and not argument.name:
                message = (
                    f"Must pass parameter number {position + 1} and subsequent parameters as '@name = value'. "
                    "After the form '@name = value' has been used, all subsequent parameters must be passed in "
                    "the form '@name = value'."
                )
                raise CompileError(119, message, severity=15, line=token.line)
        return tree.Execute(procedure, arguments, status, result_sets=self._execute_options())

    def _argument(self) -> tree.CallArgument:
        cursor = self.cursor
        name = ""
        if cursor.token.kind is TokenKind.VARIABLE and cursor.peek().key == "=":
            name = self.variable()
            cursor.advance()
        value = self.argument_value()
        output = cursor.accept_any("OUT", "OUTPUT") is not None
        if output and not isinstance(value, nodes.Variable):
            message = "Cannot use the OUTPUT option when passing a constant to a stored procedure."
            raise CompileError(179, message, severity=15, line=cursor.token.line)
        return tree.CallArgument(name, value, output)

    def _execute_options(self) -> tuple[tuple[tree.ResultColumn, ...], ...] | None:
        cursor = self.cursor
        result_sets: tuple[tuple[tree.ResultColumn, ...], ...] | None = None
        more = cursor.peek().key in ("RECOMPILE", "RESULT") and cursor.accept("WITH")
        while more:
            if not cursor.accept("RECOMPILE"):
                cursor.expect("RESULT", "SETS")
                if cursor.accept("NONE"):
                    result_sets = ()
                elif not cursor.accept("UNDEFINED"):
                    result_sets = cursor.parenthesized(self.result_set)
            more = cursor.accept(",")
        return result_sets

    def result_set(self) -> tuple[tree.ResultColumn, ...]:
        if self.cursor.at("AS"):
            raise NotSupported("WITH RESULT SETS (AS ...)", line=self.cursor.token.line)
        return self.cursor.parenthesized(self._result_column)

    def _result_column(self) -> tree.ResultColumn:
        cursor = self.cursor
        name, type = cursor.name(), self.type_name()
        if cursor.accept("COLLATE"):
            cursor.name()
        cursor.accept("NULL")
        return tree.ResultColumn(name, type, not cursor.accept("NOT", "NULL"))
