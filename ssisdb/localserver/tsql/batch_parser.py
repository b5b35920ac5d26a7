"""Parses a batch into statements."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.tsql import definitions
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.cursor_parser import CursorParser
from ssisdb.localserver.tsql.definition_parser import DefinitionParser
from ssisdb.localserver.tsql.execute_parser import ExecuteParser
from ssisdb.localserver.tsql.statements import Statement
from ssisdb.localserver.tsql.syntax import changes, names, nodes
from ssisdb.localserver.tsql.syntax.nodes import Expression, Literal
from ssisdb.localserver.tsql.syntax.queries import assigned_value
from ssisdb.localserver.tsql.tokens import Cursor, TokenKind

MAX_BATCH_CHARACTERS = 32 * 2**20

_DATA_STARTS = ("SELECT", "WITH", "(", "INSERT", "UPDATE", "DELETE", "MERGE")
_VALUE_OPTIONS = (
    *("DATEFIRST", "DATEFORMAT", "DEADLOCK_PRIORITY", "LOCK_TIMEOUT", "LANGUAGE", "ROWCOUNT", "TEXTSIZE"),
    *("CONTEXT_INFO", "QUERY_GOVERNOR_COST_LIMIT"),
)
_REFUSED = ("BACKUP", "RESTORE", "SHUTDOWN", "SETUSER", "READTEXT", "WRITETEXT", "UPDATETEXT", "SEND", "RECEIVE")


def parse_batch(text: str, *, quoted_identifier: bool = True) -> tuple[Statement, ...]:
    if len(text) > MAX_BATCH_CHARACTERS:
        raise NotSupported(f"A batch of more than {MAX_BATCH_CHARACTERS:,} characters")
    return BatchParser(Cursor(text, quoted_identifier=quoted_identifier)).batch()


@lru_cache(maxsize=1024)
def parse_module(text: str, quoted_identifier: bool) -> definitions.CreateModule:
    """The stored text of a view, procedure, function or trigger."""
    (module,) = parse_batch(text, quoted_identifier=quoted_identifier)
    assert isinstance(module, definitions.CreateModule)
    return module


def parse_parameters(text: str) -> tuple[tree.Declaration, ...]:
    """The parameter list of sp_executesql."""
    parser = BatchParser(Cursor(text))
    parameters = parser.parameters()
    if not parser.cursor.at_end:
        raise parser.cursor.error()
    return parameters


@lru_cache(maxsize=2048)
def parse_name(text: str) -> nodes.ObjectName | None:
    """A name that came as a string, as OBJECT_ID takes it; None if it is not one."""
    try:
        parser = BatchParser(Cursor(text))
        name = parser.object_name()
        if parser.cursor.at_end:
            return name
    except CompileError:
        pass
    # In a string, names need no quotes even if they are keywords or hold spaces.
    parts = [part[1:-1] if part[:1] == "[" and part[-1:] == "]" else part for part in text.split(".")]
    if len(parts) > 4 or not parts[-1]:
        return None
    return names.name_of(parts, line=1)


@lru_cache(maxsize=2048)
def parse_expression(text: str) -> Expression:
    return BatchParser(Cursor(text)).expression()


@lru_cache(maxsize=2048)
def parse_condition(text: str) -> nodes.Condition:
    return BatchParser(Cursor(text)).condition()


class BatchParser(DefinitionParser, ExecuteParser, CursorParser):
    _branch_start = -1  # the position of the statement that the last IF, ELSE or WHILE governs

    def batch(self) -> tuple[Statement, ...]:
        cursor = self.cursor
        first: tuple[Statement, ...] = ()
        # The first statement may call a procedure without EXEC.
        is_name = cursor.token.is_name and cursor.peek().key not in (":", "TRIGGER")
        if cursor.at(".") or (is_name and cursor.token.key not in _STATEMENTS):
            line = cursor.token.line
            first = (replace(self.execute(), line=line),)
        return first + self.statements(until_end=False)

    def statements(self, *, until_end: bool) -> tuple[Statement, ...]:
        cursor = self.cursor
        body: list[Statement] = []
        while True:
            while cursor.accept(";"):
                pass
            if cursor.at("END") if until_end else cursor.at_end:
                return tuple(body)
            body.append(self._statement())

    def _statement(self) -> Statement:
        cursor = self.cursor
        token = cursor.token
        statement: Statement
        if token.is_name and cursor.peek().key == ":":
            statement = tree.Label(cursor.name())
            cursor.advance()
        elif cursor.accept("INSERT", "BULK"):
            statement = self._insert_bulk()
        elif cursor.accept("UPDATE", "STATISTICS"):
            statement = self.maintain()
        elif token.key in _DATA_STARTS:
            statement = self._data()
        elif token.key in _STATEMENTS:
            cursor.advance()
            with cursor.nested():
                statement = _STATEMENTS[token.key](self)
        elif token.key in _REFUSED:
            statement = self.refuse(cursor.advance().key)
        else:
            raise cursor.error()
        return replace(statement, line=token.line)

    def _data(self) -> Statement:
        cursor = self.cursor
        if cursor.at("WITH") and cursor.position and cursor.tokens[cursor.position - 1].key not in _BEFORE_WITH:
            self._check_terminated()
        statement = changes.data_statement(cursor)
        if isinstance(statement, nodes.Insert) and statement.from_execute:
            cursor.expect_any("EXEC", "EXECUTE")
            return tree.Data(statement, self.execute())
        return tree.Data(statement)

    def _check_terminated(self) -> None:
        if self.cursor.position != self._branch_start:
            message = (
                "Incorrect syntax near the keyword 'with'. If this statement is a common table expression, "
                "the previous statement must be terminated with a semicolon."
            )
            raise CompileError(319, message, severity=15, line=self.cursor.token.line)

    def _branch(self) -> Statement:
        self._branch_start = self.cursor.position
        statement = self._statement()
        if isinstance(statement, tree.Label):
            with self.cursor.nested():
                return tree.Block((statement, self._branch()))
        return statement

    def _if(self) -> Statement:
        cursor = self.cursor
        condition, then = self.condition(), self._branch()
        has_else = cursor.accept("ELSE") or cursor.accept(";", "ELSE")
        return tree.If(condition, then, self._branch() if has_else else None)

    def _while(self) -> Statement:
        return tree.While(self.condition(), self._branch())

    def _begin(self) -> Statement:
        cursor = self.cursor
        if cursor.accept("DISTRIBUTED") or cursor.token.key in ("TRAN", "TRANSACTION"):
            return self._transaction("BEGIN")
        if cursor.at("DIALOG") or cursor.at("CONVERSATION"):
            return self.refuse("Service Broker")
        is_try = cursor.accept("TRY")
        body = self.statements(until_end=True)
        if not body:
            raise cursor.error()
        cursor.expect("END")
        if not is_try:
            return tree.Block(body)
        cursor.expect("TRY", "BEGIN", "CATCH")
        handler = self.statements(until_end=True)
        cursor.expect("END", "CATCH")
        return tree.Try(body, handler)

    def _transaction(self, action: str) -> Statement:
        cursor = self.cursor
        name: Expression | None = None
        if cursor.accept_any("TRAN", "TRANSACTION"):
            if cursor.token.kind is TokenKind.VARIABLE:
                name = nodes.Variable(self.variable())
            elif cursor.token.is_name and cursor.peek().key != ":":
                name = Literal("nstring", cursor.name())
            if action == "BEGIN" and cursor.accept("WITH", "MARK") and cursor.token.is_string:
                cursor.advance()
        elif action in ("BEGIN", "SAVE"):
            raise cursor.error()
        else:
            cursor.accept("WORK")
        if action == "SAVE" and name is None:
            raise cursor.error()
        if action == "COMMIT" and cursor.accept("WITH"):
            cursor.skip_parentheses()
        return tree.TransactionControl(action, name)

    def _return(self) -> Statement:
        cursor = self.cursor
        bare = self.at_statement_end or cursor.at("WITH")
        return tree.Return(None if bare else self.expression())

    def _throw(self) -> Statement:
        cursor = self.cursor
        before = cursor.tokens[cursor.position - 2].key if cursor.position > 1 else ";"
        if before not in _BEFORE_WITH and before != "END" and cursor.position - 1 != self._branch_start:
            cursor.position -= 1
            raise cursor.error()
        if cursor.token.kind not in (TokenKind.NUMBER, TokenKind.VARIABLE) and not cursor.at("-"):
            return tree.Throw(())
        arguments = cursor.separated(self.constant)
        if len(arguments) != 3:
            raise cursor.error()
        return tree.Throw(arguments)

    def _raiserror(self) -> Statement:
        cursor = self.cursor
        arguments = cursor.parenthesized(self.constant)
        if len(arguments) < 3:
            cursor.position -= 1
            raise cursor.error()
        options: tuple[str, ...] = ()
        if cursor.accept("WITH"):
            options = cursor.separated(lambda: cursor.expect_any("LOG", "NOWAIT", "SETERROR"))
        return tree.RaiseError(arguments, options)

    def _waitfor(self) -> Statement:
        if self.cursor.at("("):
            return self.refuse("WAITFOR (RECEIVE)")
        return tree.WaitFor(self.cursor.expect_any("DELAY", "TIME") == "DELAY", self.constant())

    def _declare(self) -> Statement:
        cursor = self.cursor
        if cursor.token.kind is not TokenKind.VARIABLE:
            return self.cursor_definition(cursor.name())
        if cursor.peek().key == "TABLE" or (cursor.peek().key == "AS" and cursor.peek(2).key == "TABLE"):
            name = self.variable()
            cursor.accept("AS")
            cursor.advance()
            return definitions.DeclareTable(name, self.table_elements())
        return tree.Declare(cursor.separated(self._declaration))

    def _declaration(self) -> tree.Declaration:
        name = self.variable()
        self.cursor.accept("AS")
        if self.cursor.accept("CURSOR"):
            return tree.Declaration(name, nodes.TypeName("cursor"))
        type = self.type_name()
        return tree.Declaration(name, type, self.expression() if self.cursor.accept("=") else None)

    def _open(self) -> Statement:
        if self.cursor.peek().key == "KEY":
            return self.open_key()
        return tree.CursorControl("OPEN", *names.cursor_name(self.cursor))

    def _close(self) -> Statement:
        if self.cursor.peek().key == "KEY" or self.cursor.at("ALL"):
            return self.close_key()
        return tree.CursorControl("CLOSE", *names.cursor_name(self.cursor))

    def _set(self) -> Statement:
        cursor = self.cursor
        if cursor.token.kind is TokenKind.VARIABLE:
            return self._set_variable()
        if cursor.accept("IDENTITY_INSERT"):
            return tree.SetIdentityInsert(self.object_name(), cursor.expect_any("ON", "OFF") == "ON")
        if cursor.accept_any("TRANSACTION", "TRAN"):
            cursor.expect("ISOLATION", "LEVEL")
            level = cursor.expect_any("READ", "REPEATABLE", "SNAPSHOT", "SERIALIZABLE")
            if level in ("READ", "REPEATABLE"):
                level += " " + cursor.expect_any(*(("COMMITTED", "UNCOMMITTED") if level == "READ" else ("READ",)))
            return tree.SetOption(("ISOLATION",), Literal("string", level))
        if name := cursor.accept_any(*_VALUE_OPTIONS):
            return tree.SetOption((name,), self.argument_value())
        prefix = "STATISTICS " if cursor.accept("STATISTICS") else ""
        options = tuple(prefix + name for name in cursor.separated(self.word))
        on = cursor.expect_any("ON", "OFF") == "ON"
        if "QUOTED_IDENTIFIER" in options and not self.in_module:
            cursor.set_quoted_identifier(on)
        return tree.SetOption(options, on)

    def _set_variable(self) -> Statement:
        cursor = self.cursor
        name = self.variable()
        if cursor.accept("."):
            return self.refuse(f"SET {name}.{cursor.name()}()")
        if cursor.at("=", "CURSOR"):
            cursor.advance()
            return self.cursor_definition(name)
        return tree.SetVariable(name, assigned_value(cursor, nodes.Variable(name)))

    def _enable(self, enabled: bool) -> Statement:
        cursor = self.cursor
        cursor.expect("TRIGGER")
        triggers = () if cursor.accept("ALL") else tuple(name.name for name in cursor.separated(self.object_name))
        cursor.expect("ON")
        if cursor.token.key in ("DATABASE", "ALL"):
            return self.refuse("A DDL or logon trigger")
        return definitions.EnableTriggers(self.object_name(), triggers, enabled)

    def _truncate(self) -> Statement:
        self.cursor.expect("TABLE")
        table = self.object_name()
        return self.refuse("TRUNCATE of partitions") if self.cursor.at("WITH", "(") else definitions.Truncate(table)

    def _bulk(self) -> Statement:
        cursor = self.cursor
        cursor.expect("INSERT")
        table = self.object_name()
        cursor.expect("FROM")
        path = cursor.string()
        options = self.options_in_parentheses() if cursor.accept("WITH") else {}
        for name in ("FIRSTROW", "LASTROW"):
            if not re.fullmatch(r"[0-9]{1,18}", options.get(name, "1")):
                raise CompileError(102, f"Incorrect syntax near '{name}'.", severity=15)
        return tree.BulkInsert(table, path, (), options)

    def _insert_bulk(self) -> Statement:
        cursor = self.cursor
        table = self.object_name()
        columns = tuple(column.name for column in self.result_set()) if cursor.at("(") else ()
        return tree.BulkInsert(table, None, columns, self.options_in_parentheses() if cursor.accept("WITH") else {})

    def _dbcc(self) -> Statement:
        cursor = self.cursor
        command = self.word()
        arguments = cursor.parenthesized(self._dbcc_argument) if cursor.at("(") else ()
        return tree.Dbcc(command, arguments, tuple(self.options()) if cursor.accept("WITH") else ())

    def _dbcc_argument(self) -> Expression:
        if self.cursor.token.is_name:
            return Literal("nstring", str(self.object_name()))
        return self.constant()

    def _housekeeping(self) -> Statement:
        self.skip_statement()
        return definitions.Maintain(None)

    def _add(self) -> Statement:
        self.cursor.expect("SIGNATURE")
        return self.signature(add=True)


# WITH and THROW are not taken for the start of a statement unless the one before has ended.
_BEFORE_WITH = (";", "BEGIN", "TRY", "CATCH", "AS", ":", "END")

_STATEMENTS: dict[str, Callable[[BatchParser], Statement]] = {
    "ADD": BatchParser._add,
    "ALTER": BatchParser.alter,
    "BEGIN": BatchParser._begin,
    "BREAK": lambda parser: tree.Break(),
    "BULK": BatchParser._bulk,
    "CHECKPOINT": BatchParser._housekeeping,
    "CLOSE": BatchParser._close,
    "COMMIT": lambda parser: parser._transaction("COMMIT"),
    "CONTINUE": lambda parser: tree.Continue(),
    "CREATE": BatchParser.create,
    "DBCC": BatchParser._dbcc,
    "DEALLOCATE": lambda parser: tree.CursorControl("DEALLOCATE", *names.cursor_name(parser.cursor)),
    "DECLARE": BatchParser._declare,
    "DENY": lambda parser: parser.permissions("DENY"),
    "DISABLE": lambda parser: parser._enable(False),
    "DROP": BatchParser.drop,
    "ENABLE": lambda parser: parser._enable(True),
    "EXEC": BatchParser.execute_statement,
    "EXECUTE": BatchParser.execute_statement,
    "FETCH": BatchParser.fetch,
    "GOTO": lambda parser: tree.Goto(parser.cursor.name()),
    "GRANT": lambda parser: parser.permissions("GRANT"),
    "IF": BatchParser._if,
    "KILL": lambda parser: tree.Kill(parser.cursor.integer()),
    "OPEN": BatchParser._open,
    "PRINT": lambda parser: tree.Print(parser.expression()),
    "RAISERROR": BatchParser._raiserror,
    "RECONFIGURE": BatchParser._housekeeping,
    "RETURN": BatchParser._return,
    "REVERT": lambda parser: tree.Revert(),
    "REVOKE": lambda parser: parser.permissions("REVOKE"),
    "ROLLBACK": lambda parser: parser._transaction("ROLLBACK"),
    "SAVE": lambda parser: parser._transaction("SAVE"),
    "SET": BatchParser._set,
    "THROW": BatchParser._throw,
    "TRUNCATE": BatchParser._truncate,
    "USE": lambda parser: tree.Use(parser.cursor.name()),
    "WAITFOR": BatchParser._waitfor,
    "WHILE": BatchParser._while,
}
