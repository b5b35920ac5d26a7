"""Reads a file as blocks of UTF-8, by its byte-order mark or else its declared code page."""

import codecs
import re
from collections.abc import Iterator
from functools import cache
from typing import BinaryIO

from ssisdb.dataflow.flatfile.layout import UTF_8, UTF_16
from ssisdb.datatypes.code_pages import codec_name, decode
from ssisdb.errors import SsisError

_MARKS = {codecs.BOM_UTF8: UTF_8, codecs.BOM_UTF16_LE: UTF_16, codecs.BOM_UTF16_BE: 1201}
_CTRL_Z = b"\x1a"
_MARKED_LINE = re.compile(b"([\r\n])%s*%s" % (_CTRL_Z, codecs.BOM_UTF8))


@cache
def is_single_byte(code_page: int) -> bool:
    decoder = codecs.getincrementaldecoder(codec_name(code_page))
    return all(decoder("replace").decode(bytes([byte])) for byte in range(128, 256))


def utf8_blocks(file: BinaryIO, code_page: int, size: int) -> Iterator[bytes]:
    """Yield blocks that may end anywhere in a row, but not inside a character. Refuse what would be garbled."""
    held, previous = b"", b"\n"
    for block in _decoded_blocks(file, code_page, size):
        block, held = held + block, b""
        # Joined files each bring their mark. Looking for one byte first is much quicker.
        if b"\xef" in block and codecs.BOM_UTF8 in block:
            block = _MARKED_LINE.sub(rb"\1", previous + block)[1:]
        # Ctrl-Z ends files from old programs and from `copy a+b`. It is data only if more follows.
        if _CTRL_Z in block and block.rstrip(b"\r\n").endswith(_CTRL_Z):
            end = len(block.rstrip(b"\r\n").rstrip(_CTRL_Z))
            block, held = block[:end], block[end:]
        previous = block[-1:] or previous
        yield block


def _decoded_blocks(file: BinaryIO, code_page: int, size: int) -> Iterator[bytes]:
    block = file.read(max(size, 4))
    if mark := next((mark for mark in _MARKS if block.startswith(mark)), None):
        code_page, block = _MARKS[mark], block[len(mark) :]
    elif code_page == UTF_16 and block and b"\0" not in block:
        raise SsisError("The file is not UTF-16, but its connection manager has Unicode set.")
    elif code_page != UTF_16 and block[1:4:2] == b"\0\0":
        raise SsisError("The file is UTF-16. Set Unicode on its connection manager.")
    codec = codec_name(code_page)
    decoder = codecs.getincrementaldecoder(codec)()
    single_byte, ascii_is_itself = is_single_byte(code_page), b"a,".decode(codec, "replace") == "a,"
    accents_seen = False
    try:
        while block:
            if ascii_is_itself and block.isascii() and not decoder.getstate()[0]:
                yield block
            elif single_byte:
                if not accents_seen:
                    block += file.read(3)  # The first accent must be whole to be judged.
                    _refuse_utf8(block, code_page)
                accents_seen = True
                if b"\n" + codecs.BOM_UTF8 in block:
                    raise SsisError(f"A UTF-8 file has been joined to text in code page {code_page}. Save all in one.")
                yield decode(block, code_page).encode()
            else:
                yield decoder.decode(block).encode()
            block = file.read(size)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.end + 10].decode(codec, "replace")
        expected = "UTF-8" if code_page == UTF_8 else "UTF-16" if code_page == UTF_16 else f"code page {code_page}"
        raise SsisError(
            f"The file is not in {expected}, as its byte-order mark says, near {near!r}."
            if mark
            else f"The file is not in {expected}, as its connection manager says, near {near!r}. "
            "Set the CodePage that it was saved in."
        ) from None


def _refuse_utf8(block: bytes, code_page: int) -> None:
    # Every byte means something in a single-byte code page, so decoding alone would garble each accent unnoticed.
    try:
        text = codecs.utf_8_decode(block, "strict", False)[0]
    except UnicodeDecodeError:
        return
    if not text.isascii():
        example = next(character for character in text if not character.isascii())
        raise SsisError(
            f"The file is UTF-8, but its connection manager says code page {code_page}, in which {example!r} would "
            f"become {decode(example.encode(), code_page, 'replace')!r}. Set CodePage to 65001."
        )
