"""Splits a dtexec command line into its options and their values."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum

from ssisdb.errors import SsisError


class BadCommand(SsisError):
    """A command line that is wrong, or cannot be honoured. Its text quotes no value, as that may be a secret."""


class _Value(Enum):
    NONE = 0
    OPTIONAL = 1
    REQUIRED = 2


# What is in brackets may be cut short.
_SPELLINGS = {
    _Value.NONE: "DumpOnErr[or] Su[m] Va[lidate] VerifyS[igned] W[arnAsError] X86",
    _Value.OPTIONAL: "? CheckF[ile] CheckP[ointing] Cons[oleLog] H[elp] Rem Res[tart] VLog",
    _Value.REQUIRED: """Ca[llerInfo] Com[mandFile] Conf[igFile] Conn[ection] D[ts] De[crypt] Dump Env[Reference] F[ile]
        ISServer L[ogger] M[axConcurrent] P[assword] Pack[age] Par[ameter] Proj[ect] Rep[orting] Ser[ver] Set SQ[L]
        U[ser] VerifyB[uild] VerifyP[ackageID] VerifyV[ersionID]""",
}
_QUOTED_PIECE = re.compile(r'"((?:[^"]|"")*+)"(?:;|\Z)')


def _abbreviations() -> Iterator[tuple[str, tuple[str, _Value]]]:
    for value, spellings in _SPELLINGS.items():
        for spelling in spellings.split():
            shortest, _, rest = spelling.rstrip("]").partition("[")
            for length in range(len(rest) + 1):
                yield (shortest + rest[:length]).lower(), (shortest + rest, value)


_OPTIONS = dict(_abbreviations())


def _option(argument: str) -> tuple[str, _Value] | None:
    return _OPTIONS.get(argument[1:].lower()) if argument.startswith(("/", "-")) else None


def read_options(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each option's full name with its value, which is empty if it has none."""
    position, name = 0, ""
    while position < len(arguments):
        found = _option(arguments[position])
        if found is None:
            raise BadCommand(_stray(arguments[position], name))
        name, takes = found
        position += 1
        # A value may start as an option does: /srv/load.dtsx, or -1.
        has_value = position < len(arguments) and _option(arguments[position]) is None
        if takes is _Value.REQUIRED and not has_value:
            raise BadCommand(f"/{name} needs a value.")
        if has_value and takes is not _Value.NONE:
            yield name, arguments[position]
            position += 1
        else:
            yield name, ""


def _stray(argument: str, before: str) -> str:
    if re.fullmatch(r"(/|--?)[A-Za-z][\w-]{0,30}", argument):
        return f"There is no option {argument}. `ssisdb dtexec /?` lists them."
    place = f"after /{before}" if before else "at its start"
    return f"The command line has text that is no option {place}. Put a value that holds spaces in quotes."


def unquoted(text: str) -> str:
    """Take off dtexec's own quotes, which are still there when the shell has taken off its."""
    if whole := _QUOTED_PIECE.fullmatch(text):
        return whole[1].replace('""', '"')
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def first_piece(text: str) -> tuple[str, str | None]:
    """Split at the first semicolon outside quotes. The rest is None if there is none."""
    if quoted := _QUOTED_PIECE.match(text):
        return quoted[1].replace('""', '"'), text[quoted.end() :] if quoted[0].endswith(";") else None
    piece, semicolon, rest = text.partition(";")
    return piece, rest if semicolon else None
