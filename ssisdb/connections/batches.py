"""Finds the GO lines and the parameter markers of SQL text, outside its strings, quoted names and comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_QUOTED_OR_COMMENT = re.compile(r"""'[^']*+'|"[^"]*+"|\[(?:[^\]]|\]\])*+\]|--[^\r\n]*+|/\*""")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_GO = re.compile(r"(?<![^\r\n])[ \t]*+go(?:[ \t]++([0-9]++))?[ \t]*+;?[ \t]*+(?![^\r\n])", re.IGNORECASE)
_NOT_LINE_END = re.compile(r"[^\r\n]")


@dataclass(frozen=True, slots=True)
class Batch:
    text: str
    line: int  # where it starts in the whole text, from 1
    repeat: int = 1  # GO 3


def code_only(sql: str) -> str:
    """Return text of the same length, with each comment as blanks and each string or quoted name as quote marks."""
    pieces, position = [], 0
    while found := _QUOTED_OR_COMMENT.search(sql, position):
        start, end = found.span()
        if found[0] == "/*":
            end = _comment_end(sql, end)
            hidden = _NOT_LINE_END.sub(" ", sql[start:end])
        else:
            hidden = (" " if found[0][0] == "-" else '"') * (end - start)
        pieces += [sql[position:start], hidden]
        position = end
    return "".join(pieces) + sql[position:]


def _comment_end(sql: str, position: int) -> int:
    depth = 1
    for mark in _COMMENT_MARK.finditer(sql, position):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return position  # Left open: it goes to the server, which says so.


def split_batches(sql: str) -> Iterator[Batch]:
    """Yield each batch that holds more than blanks and comments."""
    code = code_only(sql)
    start, line = 0, 1
    for go in [*_GO.finditer(code), None]:
        end = go.start() if go else len(sql)
        if code[start:end].strip() or sql.count("/*", start, end) > sql.count("*/", start, end):
            yield Batch(sql[start:end], line, int(go[1]) if go and go[1] else 1)
        if go:
            following = go.end() + (2 if sql.startswith("\r\n", go.end()) else 1)
            line += sql.count("\n", start, following)
            start = following


def split_at_markers(sql: str) -> list[str]:
    """Return the text around the `?` markers: one piece more than there are markers."""
    pieces, position = [], 0
    for piece in code_only(sql).split("?"):
        pieces.append(sql[position : position + len(piece)])
        position += len(piece) + 1
    return pieces
