"""What can be told about one batch of SQL without a server."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ssisdb.connections.batches import code_only, split_at_markers
from ssisdb.errors import SsisError

_CACHED_CHARACTERS = 20_000
_WORD = re.compile(r"[\w@#$]+")
_CALL = re.compile(r"\s*\{\s*(\?\s*=)?\s*call\s+([^\s(}]+)\s*(?:\((.*)\))?\s*\}[\s;]*", re.IGNORECASE | re.DOTALL)
_PROCEDURE = re.compile(r'\s*(?:\?\s*=\s*)?([\w#$]++|"++)[\w#$."]*+(?!\s*[:(])')
_WHOLE_DATABASE = re.compile(r"\b(?:drop|alter|restore)\s+database\b|\bsp_(?:detach_db|renamedb)\b", re.IGNORECASE)
_OUTLASTS_RESET = re.compile(r"\b(?:isolation\s+level|exec(?:ute)?\s+as|setuser|sp_setapprole)\b")
_CHANGE = re.compile(r'\s*(?:update|delete(?:\s+from)?)\s+([\w$."]+)\s+(?:set|where)\b')
_NAMED_ARGUMENT = re.compile(r"(@\w+)\s*=\s*$")
_NAME_PART = re.compile(r"""\s*(?:\[((?:[^\]]|\]\])+)\]|"((?:[^"]|"")+)"|`([^`]+)`|([^.\[\]"`]*))\s*(\.|$)""")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_STARTS_STATEMENT = _words(
    "add alter backup begin break bulk checkpoint close commit continue copy create dbcc deallocate declare delete "
    "deny disable drop enable end exec execute fetch get goto grant if insert kill merge move open print raiserror "
    "readtext receive reconfigure rename restore return revert revoke rollback save select send set setuser shutdown "
    "throw truncate update updatetext use waitfor while with writetext"
)
_MAY_WRITE = _words(
    "alter backup bulk call copy create dbcc delete deny disable drop enable exec execute grant insert into merge "
    "receive rename restore revoke send truncate update updatetext writetext"
)
_BEYOND_ONE_TABLE = _STARTS_STATEMENT - {"end"} | _words("from output next default")
_SIMPLE = _words("exec execute insert update delete merge select with if")
_BOUND_TO_BATCH = _words(
    "declare goto return use create alter drop print try tran transaction commit rollback scope_identity @@rowcount "
    "rowcount nocount xact_abort identity_insert dateformat datefirst language"
)


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    pieces: tuple[str, ...]  # the T-SQL around its markers, with a bare or {call} procedure written as EXEC
    words: frozenset[str]  # in lower case, outside strings, quoted names and comments
    first_word: str
    is_call: bool  # {call p(?)}, which needs no OUTPUT keyword
    needs_database_alone: bool
    outlasts_reset: bool  # SQL Server's reset keeps the isolation level, and drops a session that changed its user.
    changed_table: str  # its name, if this is one UPDATE or DELETE that names no other table and draws on no sequence

    @property
    def markers(self) -> int:
        return len(self.pieces) - 1

    @property
    def argument_names(self) -> list[str]:
        """For each marker, the `@name` of `@name = ?` in lower case, or else nothing."""
        return [found[1].lower() if (found := _NAMED_ARGUMENT.search(piece)) else "" for piece in self.pieces[:-1]]

    @property
    def may_write(self) -> bool:
        draws_from_sequence = {"next", "value", "for"} <= self.words
        return self.first_word == "exec" or draws_from_sequence or not self.words.isdisjoint(_MAY_WRITE)

    @property
    def repeatable(self) -> bool:
        """Whether many copies in one batch mean the same as one batch for each."""
        words = self.words
        sets_option = "set" in words and "update" not in words
        makes_table = {"select", "into"} <= words and any(word.startswith("#") for word in words)
        return self.first_word in _SIMPLE and not (sets_option or makes_table or words & _BOUND_TO_BATCH)

    def with_names(self, names: Sequence[str], outputs: Sequence[bool]) -> str:
        """Write the T-SQL with a name in place of each marker."""
        self.require_markers(len(names))
        written = [self.pieces[0]]
        for name, output, piece in zip(names, outputs, self.pieces[1:], strict=True):
            after = piece.lstrip()[:3].lower()
            keyword = " OUTPUT" if output and self.is_call and not after.startswith(("=", "out")) else ""
            written.append(f" {name}{keyword} {piece}")
        return "".join(written)

    def require_markers(self, count: int) -> None:
        if count != self.markers:
            raise SsisError(f"The SQL has {self.markers} parameter markers (?), but {count} are bound.", 0xC0207013)


def parse_statement(sql: str) -> Statement:
    return _parse_cached(sql) if len(sql) <= _CACHED_CHARACTERS else _parse(sql)


def _parse(sql: str) -> Statement:
    code = code_only(sql).replace("\u0130", "i").lower()  # The one letter that grows in lower case.
    first = _WORD.search(code)
    first_word, tsql = first[0] if first else "", sql
    if call := _CALL.fullmatch(code):
        result, name, arguments = (sql[slice(*call.span(group))] for group in (1, 2, 3))
        first_word, tsql = "exec", f"EXEC {result} {name} {arguments}"
    elif (bare := _PROCEDURE.match(code)) and bare[1] not in _STARTS_STATEMENT:
        first_word, tsql = "exec", f"EXEC {sql}"
    return Statement(
        sql,
        tuple(split_at_markers(tsql)) if "?" in code else (tsql,),
        frozenset(_WORD.findall(code)),
        first_word,
        call is not None,
        _WHOLE_DATABASE.search(code) is not None,
        _OUTLASTS_RESET.search(code) is not None,
        _changed_table(sql, code),
    )


def _changed_table(sql: str, code: str) -> str:
    found = _CHANGE.match(code)
    is_plain = found and _BEYOND_ONE_TABLE.isdisjoint(_WORD.findall(code, found.end()))
    return sql[slice(*found.span(1))] if found and is_plain else ""


_parse_cached = lru_cache(maxsize=512)(_parse)


def name_parts(name: str) -> list[str]:
    """Split a table's or procedure's name at its dots, and take the quotes off."""
    parts, position = [], 0
    while found := _NAME_PART.match(name, position):
        bracketed, quoted, ticked, plain, dot = found.groups()
        parts.append(
            bracketed.replace("]]", "]")
            if bracketed
            else quoted.replace('""', '"')
            if quoted
            else ticked or plain.strip()
        )
        position = found.end()
        if not dot:
            if parts[-1] and len(parts) <= 4:
                return parts
            break
    raise SsisError(f"{name!r} is not the name of a table or procedure.", 0xC0202042)


def bracketed(name: str) -> str:
    return "[" + name.replace("]", "]]") + "]"


def literal(text: str) -> str:
    return "N'" + text.replace("'", "''") + "'"
