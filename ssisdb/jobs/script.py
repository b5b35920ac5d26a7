"""The tokens of a script that defines jobs, each with its place, so that the script can be edited and else kept."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ssisdb.connections.batches import code_only

_TOKEN = re.compile(
    r"""[Nn]?'(?:[^']++|'')*+'|\[(?:[^\]]++|\]\])*+\]|"(?:[^"]++|"")*+"|[\w@#$]+|\S""",
)
_NOT_BLANK = re.compile(r"\S")


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def word(self) -> str:
        """A name, without its quotes and in lower case."""
        return (self.text[1:-1] if self.text[0] in '["' else self.text).lower()

    @property
    def string(self) -> str | None:
        """What a string literal holds."""
        quoted = self.text.lstrip("Nn")
        return quoted[1:-1].replace("''", "'") if len(quoted) > 1 and quoted[0] == "'" else None


@dataclass(frozen=True, slots=True)
class Edit:
    start: int
    end: int
    text: str


def tokens_of(script: str) -> Iterator[Token]:
    """All but comments."""
    code, position = code_only(script), 0
    while (start := _NOT_BLANK.search(code, position)) and (token := _TOKEN.match(script, start.start())):
        yield Token(token[0], token.start())
        position = token.end()


def edited(script: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        pieces += [script[position : edit.start], edit.text]
        position = edit.end
    return "".join(pieces) + script[position:]


def line_of(script: str, token: Token) -> int:
    return script.count("\n", 0, token.start) + 1
