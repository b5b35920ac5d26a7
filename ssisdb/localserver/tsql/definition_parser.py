"""Parses CREATE, ALTER and DROP."""

from abc import ABC, abstractmethod
from dataclasses import replace

from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.output import MAX_PARAMETERS
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.security_parser import SecurityParser
from ssisdb.localserver.tsql.statements import Block, Declaration, Statement
from ssisdb.localserver.tsql.syntax.nodes import ObjectName, TypeName
from ssisdb.localserver.tsql.table_parser import TableParser
from ssisdb.localserver.tsql.tokens import TokenKind

_MODULES = {"PROC": "PROCEDURE", "PROCEDURE": "PROCEDURE", "FUNCTION": "FUNCTION", "VIEW": "VIEW", "TRIGGER": "TRIGGER"}
_DROPPED = ("TABLE", "SCHEMA", "TYPE", "SYNONYM", "SEQUENCE", "DATABASE", "LOGIN", "USER", "ROLE", "CERTIFICATE")
# The first words of the other kinds of object that SQL Server has.
_OTHER_KINDS = frozenset(
    """
    AGGREGATE APPLICATION ASSEMBLY ASYMMETRIC AVAILABILITY BROKER CERTIFICATE COLUMN CONTRACT CREDENTIAL CRYPTOGRAPHIC
    DATABASE DEFAULT ENDPOINT EVENT EXTERNAL FULLTEXT MASTER MESSAGE PARTITION PRIMARY QUEUE REMOTE RESOURCE ROUTE RULE
    SEARCH SECURITY SELECTIVE SERVER SERVICE SPATIAL SYMMETRIC WORKLOAD XML
    """.split()  # noqa: SIM905
)
_TWO_WORD_KINDS = (
    "APPLICATION",
    "ASYMMETRIC",
    "EXTERNAL",
    "FULLTEXT",
    "MASTER",
    "PARTITION",
    "SERVER",
    "XML",
    "DATABASE",
)


class DefinitionParser(TableParser, SecurityParser, ABC):
    in_module = False

    @abstractmethod
    def statements(self, *, until_end: bool) -> tuple[Statement, ...]: ...

    def create(self) -> Statement:
        cursor = self.cursor
        start = cursor.position - 1
        mode = "CREATE OR ALTER" if cursor.accept("OR", "ALTER") else "CREATE"
        if cursor.token.key in _MODULES or mode != "CREATE":
            return self._module(mode, start)
        if cursor.token.key in ("UNIQUE", "CLUSTERED", "NONCLUSTERED", "COLUMNSTORE", "INDEX"):
            return self.create_index()
        if cursor.accept("TABLE"):
            return self.create_table()
        if cursor.accept("SCHEMA"):
            return self._schema(start)
        if cursor.accept("TYPE"):
            return self._type()
        if cursor.accept("SYNONYM"):
            name = self.object_name()
            cursor.expect("FOR")
            return tree.CreateSynonym(name, self.object_name())
        if cursor.accept("STATISTICS"):
            cursor.name()
            cursor.expect("ON")
            return self.maintain()
        if cursor.token.key == "DATABASE" and cursor.peek().key not in ("SCOPED", "AUDIT", "ENCRYPTION"):
            return self._create_database()
        for kind in ("MASTER KEY", "CERTIFICATE", "SYMMETRIC KEY"):
            if cursor.accept(*kind.split()):
                return self.create_key(kind)
        return self._create_or_alter("CREATE")

    def alter(self) -> Statement:
        cursor = self.cursor
        if cursor.token.key in _MODULES:
            return self._module("ALTER", cursor.position - 1)
        if cursor.accept("TABLE"):
            return self.alter_table()
        if cursor.accept("INDEX"):
            return self.alter_index()
        if cursor.accept("AUTHORIZATION"):
            return self.alter_authorization()
        if cursor.accept("SCHEMA"):
            schema = cursor.name()
            cursor.expect("TRANSFER")
            moved = self._securable()
            return tree.Transfer(schema, moved.kind, moved.name)
        if cursor.accept("DATABASE"):
            return self._alter_database()
        if cursor.accept("MASTER", "KEY"):
            return self.alter_master_key()
        return self._create_or_alter("ALTER")

    def _create_or_alter(self, verb: str) -> Statement:
        if self.cursor.accept("SEQUENCE"):
            return self._sequence(alter=verb == "ALTER")
        for kind in ("LOGIN", "USER", "ROLE", "SERVER ROLE"):
            if self.cursor.accept(*kind.split()):
                return self.principal(kind, alter=verb == "ALTER")
        return self._other_kind(verb)

    def _other_kind(self, verb: str) -> Statement:
        if self.cursor.token.key not in _OTHER_KINDS:
            raise self.cursor.error()
        kind = self.word()
        if kind in _TWO_WORD_KINDS:
            kind += " " + self.word()
        self.cursor.accept("IF", "EXISTS")
        return self.refuse(f"{verb} {kind}")

    def drop(self) -> Statement:
        cursor = self.cursor
        if cursor.accept("INDEX"):
            return self.drop_index()
        if cursor.accept("SIGNATURE"):
            return self.signature(add=False)
        if cursor.accept("MASTER", "KEY"):
            return tree.Drop("MASTER KEY", (ObjectName(""),), False)
        if cursor.accept("STATISTICS"):
            cursor.separated(self.object_name)
            return tree.Maintain(None)
        if cursor.at("SYMMETRIC", "KEY") or cursor.at("SERVER", "ROLE"):
            kind = f"{self.word()} {self.word()}"
        elif word := cursor.accept_any(*_MODULES, *_DROPPED):
            kind = _MODULES.get(word, word)
        else:
            return self._other_kind("DROP")
        if_exists = cursor.accept("IF", "EXISTS")
        names = cursor.separated(self.object_name)
        if kind == "TRIGGER" and cursor.at("ON"):
            return self.refuse("A DDL or logon trigger")
        return tree.Drop(kind, names, if_exists)

    def maintain(self) -> Statement:
        table = self.object_name()
        self.skip_statement()
        return tree.Maintain(table)

    def _must_be_first(self, start: int, what: str) -> None:
        if any(token.key != ";" for token in self.cursor.tokens[:start]):
            message = f"'{what}' must be the first statement in a query batch."
            raise CompileError(111, message, severity=15, line=self.cursor.tokens[start].line)

    def _must_be_last(self) -> None:
        while self.cursor.accept(";"):
            pass
        if not self.cursor.at_end:
            raise self.cursor.error()

    def _module(self, mode: str, start: int) -> Statement:
        cursor = self.cursor
        word = _MODULES[cursor.expect_any(*_MODULES)]
        self._must_be_first(start, "CREATE/ALTER PROCEDURE" if word == "PROCEDURE" else f"{mode.split()[0]} {word}")
        name = self.object_name()
        if name.database:
            message = (
                f"'CREATE/ALTER {word}' does not allow specifying the database name as a prefix to the object name."
            )
            raise CompileError(166, message, severity=15, line=cursor.token.line)
        module = tree.CreateModule(kind="P", mode=mode, name=name, text=cursor.text, options={})
        parse = {"PROCEDURE": self._procedure, "FUNCTION": self._function, "VIEW": self._view, "TRIGGER": self._trigger}
        self.in_module = True
        module = parse[word](module)
        self._must_be_last()
        return module

    def _procedure(self, module: tree.CreateModule) -> tree.CreateModule:
        if self.cursor.at(";") and self.cursor.peek().kind is TokenKind.NUMBER:
            raise NotSupported("A numbered procedure")
        parenthesized = self.cursor.accept("(")
        parameters = self.parameters()
        if parenthesized:
            self.cursor.expect(")")
        return replace(module, parameters=parameters, options=self._module_options(), body=self._body())

    def _body(self) -> tuple[Statement, ...]:
        self.cursor.expect("AS")
        self._refuse_clr()
        return self.statements(until_end=False)

    def _refuse_clr(self) -> None:
        if self.cursor.at("EXTERNAL"):
            raise NotSupported("A CLR module")

    def parameters(self) -> tuple[Declaration, ...]:
        found = self.cursor.separated(self._parameter) if self.cursor.token.kind is TokenKind.VARIABLE else ()
        if len(found) > MAX_PARAMETERS:
            message = f"There are too many parameters in this statement. The maximum number is {MAX_PARAMETERS}."
            raise CompileError(180, message, severity=15, line=self.cursor.token.line)
        return found

    def _parameter(self) -> Declaration:
        cursor = self.cursor
        name = self.variable()
        cursor.accept("AS")
        type = TypeName("cursor") if cursor.accept("CURSOR") else self.type_name()
        cursor.accept("VARYING")
        cursor.accept("NULL")
        default = self.argument_value() if cursor.accept("=") else None
        output = cursor.accept_any("OUT", "OUTPUT") is not None
        return Declaration(name, type, default, output, cursor.accept("READONLY"))

    def _module_options(self) -> tree.Options:
        cursor = self.cursor
        options = dict(cursor.separated(self._module_option)) if cursor.accept("WITH") else {}
        cursor.accept("FOR", "REPLICATION")
        return options

    def _module_option(self) -> tuple[str, str]:
        cursor = self.cursor
        if cursor.accept_any("EXEC", "EXECUTE"):
            cursor.expect("AS")
            if cursor.token.is_string:
                return "USER", cursor.string()
            return cursor.expect_any("CALLER", "SELF", "OWNER"), ""
        if cursor.accept("RETURNS", "NULL", "ON", "NULL", "INPUT"):
            return "NULL ON NULL", ""
        if cursor.accept("CALLED", "ON", "NULL", "INPUT"):
            return "CALLED", ""
        if cursor.accept("INLINE", "="):
            return "INLINE", cursor.expect_any("ON", "OFF")
        if cursor.at("NATIVE_COMPILATION"):
            raise NotSupported("NATIVE_COMPILATION")
        return cursor.expect_any("ENCRYPTION", "RECOMPILE", "SCHEMABINDING", "VIEW_METADATA"), ""

    def _function(self, module: tree.CreateModule) -> tree.CreateModule:
        cursor = self.cursor
        cursor.expect("(")
        module = replace(module, parameters=self.parameters())
        cursor.expect(")", "RETURNS")
        if cursor.accept("TABLE"):
            options = self._module_options()
            cursor.accept("AS")
            cursor.expect("RETURN")
            wrapped = cursor.at("(", "WITH") and cursor.accept("(")
            query = self.query()
            if wrapped:
                cursor.expect(")")
            return replace(module, kind="IF", options=options, query=query)
        if cursor.token.kind is TokenKind.VARIABLE:
            name = self.variable()
            cursor.expect("TABLE")
            module = replace(module, kind="TF", returns=tree.DeclareTable(name, self.table_elements()))
        else:
            module = replace(module, kind="FN", returns=self.type_name())
        options = self._module_options()
        cursor.accept("AS")
        self._refuse_clr()
        cursor.expect("BEGIN")
        body = self.statements(until_end=True)
        cursor.expect("END")
        return replace(module, options=options, body=body)

    def _view(self, module: tree.CreateModule) -> tree.CreateModule:
        columns, options = self.names(), self._module_options()
        self.cursor.expect("AS")
        query = self.query()
        if self.cursor.accept("WITH", "CHECK", "OPTION"):
            options["CHECK OPTION"] = ""
        return replace(module, kind="V", columns=columns, options=options, query=query)

    def _trigger(self, module: tree.CreateModule) -> tree.CreateModule:
        cursor = self.cursor
        cursor.expect("ON")
        if cursor.token.key in ("DATABASE", "ALL"):
            raise NotSupported("A DDL or logon trigger")
        parent, options = self.object_name(), self._module_options()
        instead = cursor.accept("INSTEAD", "OF")
        if not instead:
            cursor.expect_any("FOR", "AFTER")
        actions = cursor.separated(lambda: cursor.expect_any("INSERT", "UPDATE", "DELETE"))
        cursor.accept("NOT", "FOR", "REPLICATION")
        module = replace(module, kind="TR", parent=parent, options=options, actions=actions, instead=instead)
        return replace(module, body=self._body())

    def _schema(self, start: int) -> Statement:
        cursor = self.cursor
        self._must_be_first(start, "CREATE SCHEMA")
        name = None if cursor.at("AUTHORIZATION") else cursor.name()
        owner = cursor.name() if cursor.accept("AUTHORIZATION") else None
        name = name or owner or ""
        body: list[Statement] = [tree.CreateSchema(name, owner, line=cursor.token.line)]
        while cursor.accept("CREATE", "TABLE"):
            table = self.create_table()
            if isinstance(table, tree.CreateTable):
                table = replace(table, name=replace(table.name, schema=table.name.schema or name))
            body.append(table)
        if cursor.token.key in ("CREATE", "GRANT", "DENY", "REVOKE"):
            raise NotSupported("A view or a permission inside CREATE SCHEMA")
        if not cursor.at(";"):
            self._must_be_last()
        return Block(tuple(body))

    def _type(self) -> Statement:
        cursor = self.cursor
        name = self.object_name()
        if cursor.accept("AS", "TABLE"):
            elements = self.table_elements()
            self._storage_options()
            return tree.CreateType(name, None, False, elements)
        if cursor.at("EXTERNAL"):
            return self.refuse("A CLR type")
        cursor.expect("FROM")
        base = self.type_name()
        cursor.accept("NULL")
        return tree.CreateType(name, base, not cursor.accept("NOT", "NULL"), ())

    def _sequence(self, *, alter: bool) -> Statement:
        cursor = self.cursor
        name, type = self.object_name(), None
        options: dict[str, int | None] = {}
        while True:
            if cursor.accept("AS"):
                type = self.type_name()
            elif cursor.accept("START", "WITH"):
                options["START"] = cursor.integer()
            elif cursor.accept("RESTART"):
                options["RESTART"] = cursor.integer() if cursor.accept("WITH") else None
            elif cursor.accept("INCREMENT", "BY"):
                options["INCREMENT"] = cursor.integer()
            elif word := cursor.accept_any("MINVALUE", "MAXVALUE"):
                options[word] = cursor.integer()
            elif cursor.accept("NO"):
                options[cursor.expect_any("MINVALUE", "MAXVALUE", "CYCLE", "CACHE")] = None
            elif cursor.accept("CYCLE"):
                options["CYCLE"] = 1
            elif cursor.accept("CACHE"):
                if cursor.token.kind is TokenKind.NUMBER:
                    cursor.advance()
            else:
                return tree.DefineSequence(name, alter, type, options)

    def _create_database(self) -> Statement:
        cursor = self.cursor
        cursor.expect("DATABASE")
        name, collation = cursor.name(), None
        # The rest places and sizes files, which the data folder does its own way.
        while not self.at_statement_end:
            if cursor.at("FOR", "ATTACH") or cursor.at("AS"):
                return self.refuse("CREATE DATABASE from files, a snapshot or a copy")
            if cursor.accept("COLLATE"):
                collation = cursor.name()
            elif cursor.at("("):
                cursor.skip_parentheses()
            else:
                cursor.advance()
        return tree.CreateDatabase(name, collation)

    def _alter_database(self) -> Statement:
        cursor = self.cursor
        if cursor.accept("SCOPED", "CONFIGURATION"):
            cursor.accept("FOR", "SECONDARY")
            cursor.accept("SET")
            self.skip_statement()
            return tree.Maintain(None)
        name = None if cursor.accept("CURRENT") else cursor.name()
        if cursor.accept("MODIFY", "NAME", "="):
            return tree.AlterDatabase(name, {"NAME": cursor.name()})
        if cursor.accept("COLLATE"):
            return tree.AlterDatabase(name, {"COLLATE": cursor.name()})
        if cursor.accept_any("MODIFY", "ADD", "REMOVE"):
            self.skip_statement()
            return tree.AlterDatabase(name, {})
        cursor.expect("SET")
        options = dict(cursor.separated(self._database_option))
        disconnect = cursor.accept("WITH", "ROLLBACK")
        if disconnect or cursor.at("WITH", "NO_WAIT"):
            self.skip_statement()
        return tree.AlterDatabase(name, options, disconnect)

    def _database_option(self) -> tuple[str, str]:
        cursor = self.cursor
        name, value = self.word(), ""
        cursor.accept("=")
        while not self.at_statement_end and cursor.token.key not in (",", "WITH"):
            if cursor.at("("):
                cursor.skip_parentheses()
            else:
                value = value or cursor.token.text.upper()
                cursor.advance()
        return name, value
