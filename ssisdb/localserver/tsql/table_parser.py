"""Parses the statements that define tables and indexes."""

from dataclasses import replace

from ssisdb.localserver.errors import CompileError, NotSupported
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.parsing import StatementParser
from ssisdb.localserver.tsql.statements import Statement
from ssisdb.localserver.tsql.syntax.nodes import ObjectName, TypeName
from ssisdb.localserver.tsql.tokens import TokenKind

_CONSTRAINT_STARTS = ("CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "REFERENCES", "CHECK", "DEFAULT", "INDEX")
_REFUSED_COLUMN_WORDS = ("FILESTREAM", "GENERATED", "MASKED", "ENCRYPTED", "COLUMN_SET")


class TableParser(StatementParser):
    def create_table(self) -> Statement:
        name = self.object_name()
        if self.cursor.at("AS"):
            return self.refuse("CREATE TABLE AS")
        elements = self.table_elements()
        if self._storage_options().get("SYSTEM_VERSIONING") == "ON":
            return self.refuse("A system-versioned table")
        return tree.CreateTable(name, elements)

    def table_elements(self) -> tuple[tree.TableElement, ...]:
        self.cursor.expect("(")
        elements = self._elements()
        self.cursor.expect(")")
        return elements

    def _elements(self) -> tuple[tree.TableElement, ...]:
        cursor = self.cursor
        elements: list[tree.TableElement] = []
        while True:
            if cursor.at("PERIOD", "FOR"):
                raise NotSupported("A system-versioned table", line=cursor.token.line)
            if cursor.token.key not in _CONSTRAINT_STARTS:
                elements.extend(self._column())
            while cursor.token.key in _CONSTRAINT_STARTS:
                elements.append(self._constraint(None))
            if not cursor.accept(",") or cursor.at(")"):
                return tuple(elements)

    def _column(self) -> list[tree.TableElement]:
        cursor = self.cursor
        name = cursor.name()
        if cursor.accept("AS"):
            column = tree.ColumnDefinition(name, None, computed=self._expression_text())
        elif name.lower() == "timestamp" and cursor.token.key in (",", ")", "NOT", "NULL"):
            column = tree.ColumnDefinition(name, TypeName("timestamp"))
        else:
            column = tree.ColumnDefinition(name, self.type_name())
        constraints: list[tree.TableElement] = []
        while True:
            if cursor.accept("NOT", "FOR", "REPLICATION") or cursor.accept("SPARSE"):
                continue
            if cursor.at("NULL") or cursor.at("NOT", "NULL"):
                if column.nullable is not None:
                    raise CompileError(8150, f"Multiple NULL constraints were specified for column '{name}'.")
                column = replace(column, nullable=not cursor.accept("NOT"))
                cursor.advance()
            elif cursor.accept("COLLATE"):
                column = replace(column, collation=cursor.name())
            elif cursor.accept("IDENTITY"):
                numbers = cursor.parenthesized(cursor.integer) if cursor.at("(") else (1, 1)
                if len(numbers) != 2:
                    raise cursor.error()
                column = replace(column, identity=(numbers[0], numbers[1]))
            elif cursor.accept("PERSISTED"):
                column = replace(column, persisted=True)
            elif cursor.accept("ROWGUIDCOL"):
                column = replace(column, rowguid=True)
            elif cursor.at("CONSTRAINT") and cursor.peek(2).key in ("NULL", "NOT"):
                cursor.position += 2
            elif cursor.token.key in _CONSTRAINT_STARTS:
                constraints.append(self._constraint(name))
            elif cursor.token.key in _REFUSED_COLUMN_WORDS:
                raise NotSupported(f"A {cursor.token.key} column", line=cursor.token.line)
            else:
                return [column, *constraints]

    def _expression_text(self) -> str:
        start = self.cursor.position
        self.expression()
        return self.cursor.text_since(start)

    def _constraint(self, column: str | None) -> tree.TableElement:
        cursor = self.cursor
        if cursor.accept("INDEX"):
            name: str | None = cursor.name()
            index = self._index_kind(name)
            return self._index_body(index, column)
        name = cursor.name() if cursor.accept("CONSTRAINT") else None
        if cursor.accept("DEFAULT"):
            text = self._expression_text()
            if column is None:
                cursor.expect("FOR")
                column = cursor.name()
            return tree.DefaultDefinition(name, column, text, cursor.accept("WITH", "VALUES"))
        if cursor.accept("CHECK"):
            cursor.accept("NOT", "FOR", "REPLICATION")
            cursor.expect("(")
            start = cursor.position
            self.condition()
            text = cursor.text_since(start)
            cursor.expect(")")
            return tree.CheckDefinition(name, text, column)
        if cursor.token.key in ("FOREIGN", "REFERENCES"):
            return self._foreign_key(name, column)
        constraint = "UNIQUE"
        if not cursor.accept("UNIQUE"):
            cursor.expect("PRIMARY", "KEY")
            constraint = "PRIMARY KEY"
        return self._index_body(replace(self._index_kind(name), unique=True, constraint=constraint), column)

    def _foreign_key(self, name: str | None, column: str | None) -> tree.ForeignKeyDefinition:
        cursor = self.cursor
        columns = self.names() if cursor.accept("FOREIGN", "KEY") else ()
        if not columns and column is None:
            raise cursor.error()
        cursor.expect("REFERENCES")
        parent, parent_columns = self.object_name(), self.names()
        actions = {"DELETE": "NO ACTION", "UPDATE": "NO ACTION"}
        while cursor.at("ON") and cursor.peek().key in actions:
            cursor.advance()
            event, action = cursor.advance().key, cursor.expect_any("NO", "CASCADE", "SET")
            if action != "CASCADE":
                action += " " + (
                    cursor.expect_any("ACTION") if action == "NO" else cursor.expect_any("NULL", "DEFAULT")
                )
            actions[event] = action
        cursor.accept("NOT", "FOR", "REPLICATION")
        columns = columns or (column or "",)
        return tree.ForeignKeyDefinition(name, columns, parent, parent_columns, actions["DELETE"], actions["UPDATE"])

    def _index_kind(self, name: str | None) -> tree.IndexDefinition:
        cursor = self.cursor
        unique = cursor.accept("UNIQUE")
        word = cursor.accept_any("CLUSTERED", "NONCLUSTERED")
        cursor.accept("HASH")
        clustered = None if word is None else word == "CLUSTERED"
        return tree.IndexDefinition(name, (), unique, clustered=clustered, columnstore=cursor.accept("COLUMNSTORE"))

    def _index_body(self, index: tree.IndexDefinition, column: str | None) -> tree.IndexDefinition:
        cursor = self.cursor
        if cursor.at("("):
            index = replace(index, columns=cursor.parenthesized(self._index_column))
        elif column is not None:
            index = replace(index, columns=((column, False),))
        elif not (index.columnstore and index.clustered):
            raise cursor.error()
        if cursor.accept("INCLUDE"):
            index = replace(index, included=self.names())
        if cursor.accept("WHERE"):
            start = cursor.position
            index = replace(index, filter=self.condition(), filter_text=cursor.text_since(start))
        return replace(index, options=self._storage_options())

    def _index_column(self) -> tuple[str, bool]:
        return self.cursor.name(), self.cursor.accept_any("ASC", "DESC") == "DESC"

    def _storage_options(self) -> tree.Options:
        cursor = self.cursor
        options: tree.Options = {}
        while True:
            if cursor.at("WITH", "("):
                cursor.advance()
                options |= self.options_in_parentheses()
            elif cursor.at("WITH") and cursor.peek().key in ("FILLFACTOR", "PAD_INDEX", "IGNORE_DUP_KEY"):
                cursor.advance()
                name = self.word()
                options[name] = cursor.advance().text if cursor.accept("=") else "ON"
            elif cursor.accept_any("ON", "TEXTIMAGE_ON", "FILESTREAM_ON"):
                cursor.take(TokenKind.WORD, TokenKind.QUOTED, TokenKind.STRING)
                if cursor.at("(") and cursor.peek(2).key == ")":
                    self.names()
            else:
                return options

    def alter_table(self) -> Statement:
        cursor = self.cursor
        table = self.object_name()
        check = cursor.expect_any("CHECK", "NOCHECK") if cursor.accept("WITH") else None
        if cursor.accept("ADD"):
            return tree.AddToTable(table, self._elements(), check != "NOCHECK")
        if cursor.accept("ALTER", "COLUMN"):
            if cursor.peek().key in ("ADD", "DROP"):
                cursor.position += 2
                return self.refuse("ALTER COLUMN ... ADD or DROP")
            column, *constraints = self._column()
            if constraints or not isinstance(column, tree.ColumnDefinition) or column.identity or column.computed:
                raise CompileError(156, "Incorrect syntax in ALTER COLUMN.", severity=15, line=cursor.token.line)
            self._storage_options()
            return tree.AlterColumn(table, column)
        if cursor.accept("DROP"):
            return tree.DropFromTable(table, self._dropped_items())
        if word := cursor.accept_any("CHECK", "NOCHECK"):
            cursor.expect("CONSTRAINT")
            names = () if cursor.accept("ALL") else cursor.separated(cursor.name)
            return tree.EnableConstraints(table, names, word == "CHECK", check == "CHECK")
        if cursor.token.key in ("ENABLE", "DISABLE") and cursor.peek().key == "TRIGGER":
            enabled = cursor.advance().key == "ENABLE"
            cursor.advance()
            return tree.EnableTriggers(table, () if cursor.accept("ALL") else cursor.separated(cursor.name), enabled)
        if cursor.accept("REBUILD") or cursor.at("SET", "(", "LOCK_ESCALATION"):
            cursor.accept("SET")
            self.skip_statement()
            return tree.Maintain(table)
        return self.refuse(f"ALTER TABLE ... {cursor.expect_any('SET', 'SWITCH', 'ENABLE', 'DISABLE')}")

    def _dropped_items(self) -> tuple[tuple[str, str, bool], ...]:
        cursor = self.cursor
        items = []
        kind, if_exists = "CONSTRAINT", False
        while True:
            if word := cursor.accept_any("COLUMN", "CONSTRAINT"):
                kind, if_exists = word, cursor.accept("IF", "EXISTS")
            items.append((kind, cursor.name(), if_exists))
            self._storage_options()
            if not cursor.accept(","):
                return tuple(items)

    def create_index(self) -> Statement:
        index = self._index_kind(None)
        self.cursor.expect("INDEX")
        index = replace(index, name=self.cursor.name())
        self.cursor.expect("ON")
        return tree.CreateIndex(self.object_name(), self._index_body(index, None))

    def alter_index(self) -> Statement:
        cursor = self.cursor
        name = None if cursor.accept("ALL") else cursor.name()
        cursor.expect("ON")
        table = self.object_name()
        action = cursor.expect_any("REBUILD", "DISABLE", "REORGANIZE", "SET")
        if cursor.accept("PARTITION", "="):
            cursor.advance()
        options = self.options_in_parentheses() if action == "SET" else self._storage_options()
        if options.get("IGNORE_DUP_KEY") == "ON":
            return self.refuse("Changing IGNORE_DUP_KEY")
        return tree.AlterIndex(table, name, action, options.get("IGNORE_DUP_KEY") == "OFF")

    def drop_index(self) -> Statement:
        if_exists = self.cursor.accept("IF", "EXISTS")
        return tree.DropIndex(self.cursor.separated(self._dropped_index), if_exists)

    def _dropped_index(self) -> tuple[ObjectName, str]:
        name = self.object_name()
        if self.cursor.accept("ON"):
            table = self.object_name()
            self._storage_options()
            return table, name.name
        if name.schema is None:
            message = "Must specify the table name and index name for the DROP INDEX statement."
            raise CompileError(159, message, severity=15, line=self.cursor.token.line)
        return ObjectName(name.schema, name.database, name.server), name.name
