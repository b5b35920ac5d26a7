"""Makes text safe to print."""

import re


def printable(text: str) -> str:
    """A package's text must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text.replace("\r\n", "\n").rstrip())
