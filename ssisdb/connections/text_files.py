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


def read_text(path: Path, code_page: int = 1252) -> str:
    """As .NET reads text: by its byte order mark, or else in the code page."""
    data = read_bytes(path)
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    code_page = _MARKS.get(mark, code_page)
    if not mark and code_page != 65001 and not data.isascii() and data.decode(errors="ignore").encode() == data:
        raise SsisError(
            f"{path} looks like UTF-8 but has no byte order mark, so it would be misread as code page {code_page}. "
            "Save it as UTF-8 with signature."
        )
    try:
        return code_pages.decode(data[len(mark) :], code_page)
    except UnicodeError:
        raise SsisError(f"{path} is not text in code page {code_page}.") from None
