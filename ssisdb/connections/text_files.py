"""Reads a file that a task takes its text from."""

import codecs
from pathlib import Path

from ssisdb.datatypes import code_pages
from ssisdb.errors import SsisError

MAX_BYTES = 256 << 20
_MARKS = {codecs.BOM_UTF8: 65001, codecs.BOM_UTF16_LE: 1200, codecs.BOM_UTF16_BE: 1201}


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SsisError(f"{path} cannot be read: {error.strerror}.", 0xC002F304) from None
    if len(data) > MAX_BYTES:
        raise SsisError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
    return data


def code_page_by_mark(data: bytes, code_page: int) -> tuple[bytes, int]:
    """Take a byte order mark off the start of a file. As in .NET, it overrides the code page."""
    for mark, marked in _MARKS.items():
        if data.startswith(mark):
            return data[len(mark) :], marked
    return data, code_page


def read_text(path: Path, code_page: int = 65001) -> str:
    data, code_page = code_page_by_mark(read_bytes(path), code_page)
    try:
        return code_pages.decode(data, code_page)
    except UnicodeError:
        raise SsisError(f"{path} is not text in code page {code_page}. Save it as UTF-8 with a signature.") from None
