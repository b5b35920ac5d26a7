"""Splits a Windows command line as a program started with it would."""

import re

_PIECE = re.compile(r'(?P<slashes>\\*)(?P<quotes>"+)|(?P<space>[ \t\r\n]+)|(?P<text>[^\\" \t\r\n]+|\\+)')


def split_arguments(line: str) -> list[str]:
    """Backslashes are literal unless a quote follows them; inside quotes, a doubled quote is a quote."""
    arguments: list[str] = []
    current: list[str] = []
    quoted = False
    for piece in _PIECE.finditer(line):
        if piece["quotes"]:
            pairs, escaped = divmod(len(piece["slashes"]), 2)
            current.append("\\" * pairs + '"' * escaped)
            left = len(piece["quotes"]) - escaped
            while left:
                if quoted and left > 1:
                    current.append('"')
                    left -= 2
                else:
                    quoted = not quoted
                    left -= 1
        elif piece["text"] or quoted:
            current.append(piece.group())
        elif current:
            arguments.append("".join(current))
            current = []
    return [*arguments, "".join(current)] if current else arguments
