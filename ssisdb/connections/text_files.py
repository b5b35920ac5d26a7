"""Reads a file that a task takes its text from."""

import codecs
from pathlib import Path

from ssisdb.errors import SsisError

MAX_BYTES = 256 << 20


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SsisError(f"{path} cannot be read: {error.strerror}.", 0xC002F304) from None
    if len(data) > MAX_BYTES:
        raise SsisError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
    return data


def decoded(data: bytes) -> str:
    """As .NET reads text, and as SSMS saves it: UTF-8, unless a byte order mark says UTF-16."""
    return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")


def read_text(path: Path) -> str:
    data = read_bytes(path)
    try:
        return decoded(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SsisError(f"{path}, line {line}: the file is not UTF-8. Save it as UTF-8 or as Unicode.") from None
