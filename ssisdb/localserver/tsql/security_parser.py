"""Parses the statements on principals, permissions and keys."""

from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.parsing import StatementParser
from ssisdb.localserver.tsql.statements import Statement
from ssisdb.localserver.tsql.tokens import TokenKind


class SecurityParser(StatementParser):
    def principal(self, kind: str, *, alter: bool) -> Statement:
        cursor = self.cursor
        name = cursor.name()
        options: tree.Options = {}
        if alter and cursor.peek().key == "MEMBER":
            add = cursor.expect_any("ADD", "DROP") == "ADD"
            cursor.advance()
            return tree.ChangeMembership(name, self._principal_name(), add, kind == "SERVER ROLE")
        if cursor.accept_any("FOR", "FROM"):
            source = self.word()
            if source not in ("LOGIN", "CERTIFICATE", "CERT"):
                return self.refuse(f"CREATE {kind} ... FROM {source}")
            options["LOGIN" if source == "LOGIN" else "CERTIFICATE"] = cursor.name()
        elif cursor.accept("WITHOUT", "LOGIN"):
            options["WITHOUT LOGIN"] = ""
        elif cursor.accept("AUTHORIZATION"):
            options["AUTHORIZATION"] = cursor.name()
        elif alter and (word := cursor.accept_any("ENABLE", "DISABLE")):
            options[word] = ""
        if cursor.accept("WITH"):
            options |= self.options()
            if cursor.accept("OLD_PASSWORD", "="):
                options["OLD_PASSWORD"] = cursor.string()
        return tree.DefinePrincipal(kind, name, alter, options)

    def _principal_name(self) -> str:
        return "public" if self.cursor.accept("PUBLIC") else self.cursor.name()

    def permissions(self, action: str) -> Statement:
        cursor = self.cursor
        grant_option = cursor.accept("GRANT", "OPTION", "FOR")
        permissions = cursor.separated(self._permission)
        on = self._securable() if cursor.accept("ON") else None
        if columns := self.names():
            permissions = tuple((name, columns) for name, _ in permissions)
        cursor.expect_any("TO", "FROM")
        principals = cursor.separated(self._principal_name)
        grant_option |= cursor.accept("WITH", "GRANT", "OPTION")
        cascade = cursor.accept("CASCADE")
        if cursor.accept("AS"):
            cursor.name()
        return tree.ChangePermissions(action, permissions, on, principals, grant_option, cascade)

    def _permission(self) -> tuple[str, tuple[str, ...]]:
        words = [self.word()]
        while self.cursor.token.kind is TokenKind.WORD and self.cursor.token.key not in ("ON", "TO", "FROM"):
            words.append(self.word())
        name = " ".join(words)
        return {"EXEC": "EXECUTE", "ALL PRIVILEGES": "ALL"}.get(name, name), self.names()

    def _securable(self) -> tree.Securable:
        cursor = self.cursor
        kind = "OBJECT"
        for length in (1, 2, 3):
            if cursor.peek(length).key == "::":
                kind = " ".join(self.word() for _ in range(length))
                cursor.advance()
                break
        return tree.Securable(kind, self.object_name())

    def alter_authorization(self) -> Statement:
        self.cursor.expect("ON")
        on = self._securable()
        self.cursor.expect("TO")
        return tree.AlterAuthorization(on, None if self.cursor.accept("SCHEMA", "OWNER") else self.cursor.name())

    def create_key(self, kind: str) -> Statement:
        cursor = self.cursor
        name = "" if kind == "MASTER KEY" else cursor.name()
        options: tree.Options = {}
        protectors: tuple[tree.Protector, ...] = ()
        if cursor.accept("AUTHORIZATION"):
            options["AUTHORIZATION"] = cursor.name()
        if kind == "CERTIFICATE" and cursor.accept("FROM", "BINARY", "="):
            options["BINARY"] = cursor.take(TokenKind.BINARY).text
            if cursor.at("WITH"):
                return self.refuse("CREATE CERTIFICATE ... WITH PRIVATE KEY")
        if cursor.at("FROM"):
            return self.refuse(f"CREATE {kind} ... FROM")
        while cursor.token.key in ("WITH", "ENCRYPTION"):
            if cursor.accept("WITH"):
                options |= self.options()
            else:
                cursor.expect("ENCRYPTION", "BY")
                protectors = cursor.separated(self._protector)
        return tree.CreateKey(kind, name, options, protectors)

    def _protector(self) -> tree.Protector:
        cursor = self.cursor
        if cursor.accept("PASSWORD", "="):
            return tree.Protector("PASSWORD", cursor.string())
        kind = cursor.expect_any("CERTIFICATE", "SYMMETRIC", "ASYMMETRIC")
        if kind != "CERTIFICATE":
            kind += " " + cursor.expect_any("KEY")
        name = cursor.name()
        return tree.Protector(kind, name, cursor.string() if cursor.accept("WITH", "PASSWORD", "=") else None)

    def alter_master_key(self) -> Statement:
        cursor = self.cursor
        action = cursor.accept_any("ADD", "DROP")
        if action is None:
            return self.refuse("ALTER MASTER KEY REGENERATE")
        cursor.expect("ENCRYPTION", "BY")
        if cursor.accept("SERVICE", "MASTER", "KEY"):
            return tree.AlterMasterKey(action == "ADD", None)
        cursor.expect("PASSWORD", "=")
        return tree.AlterMasterKey(action == "ADD", cursor.string())

    def open_key(self) -> Statement:
        master = self.cursor.expect_any("MASTER", "SYMMETRIC") == "MASTER"
        self.cursor.expect("KEY")
        name = None if master else self.cursor.name()
        self.cursor.expect("DECRYPTION", "BY")
        return tree.OpenKey(name, self._protector())

    def close_key(self) -> Statement:
        if self.cursor.accept("ALL", "SYMMETRIC", "KEYS"):
            return tree.CloseKey(None)
        if self.cursor.accept("MASTER", "KEY"):
            return tree.CloseKey("")
        self.cursor.expect("SYMMETRIC", "KEY")
        return tree.CloseKey(self.cursor.name())

    def signature(self, *, add: bool) -> Statement:
        self.cursor.expect("TO" if add else "FROM")
        module = self._securable().name
        self.cursor.expect("BY")
        return tree.Sign(module, self._protector(), add)
