"""Windows code pages, and text measured as Windows measures it."""

import codecs
from functools import cache

from ssisdb.errors import Unsupported

_CODECS = {
    0: "cp1252",
    1200: "utf-16-le",
    1201: "utf-16-be",
    10000: "mac-roman",
    20127: "ascii",
    20866: "koi8-r",
    20932: "euc-jp",
    21866: "koi8-u",
    37: "cp037",
    51932: "euc-jp",
    51949: "euc-kr",
    54936: "gb18030",
    65001: "utf-8",
} | {28590 + part: f"iso8859-{part}" for part in (1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 15)}

# Windows passes the five bytes that 1252 leaves undefined as the control characters of the same number.
_WESTERN = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_WESTERN_BYTES = codecs.charmap_build(_WESTERN)


@cache
def codec_name(code_page: int) -> str:
    try:
        return codecs.lookup(_CODECS.get(code_page, f"cp{code_page}")).name
    except LookupError:
        raise Unsupported(f"Code page {code_page}") from None


def encode(text: str, code_page: int, errors: str = "strict") -> bytes:
    codec = codec_name(code_page)
    if codec == "cp1252":
        return codecs.charmap_encode(text, errors, _WESTERN_BYTES)[0]
    return text.encode(codec, errors)


def decode(data: bytes, code_page: int, errors: str = "strict") -> str:
    codec = codec_name(code_page)
    if codec == "cp1252":
        return codecs.charmap_decode(data, errors, _WESTERN)[0]
    return data.decode(codec, errors)


@cache
def single_byte_characters(code_page: int) -> str:
    """Return the characters that take one byte in the code page."""
    return "".join(decode(bytes([byte]), code_page, "ignore") for byte in range(256))


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_slice(text: str, start: int, stop: int, errors: str = "replace") -> str:
    """Slice by UTF-16 units, counted from 0. Half of a surrogate pair is handled as `errors` says."""
    if text.isascii():
        return text[start:stop]
    return text.encode("utf-16-le", "surrogatepass")[2 * start : 2 * stop].decode("utf-16-le", errors)
