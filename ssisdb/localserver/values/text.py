"""Text as SQL Server counts it: one character for each UTF-16 code unit, and code page 1252 for varchar.

SQLite cannot take a surrogate, so each is kept 0x100000 higher, in a private-use plane. No other character lies
outside the basic plane. Text enters and leaves that form at the edges: the wire, and files.
"""

import codecs
import re
import unicodedata

SURROGATE_SHIFT = 0x100000
CURRENCY_SIGN = "[$¢-¥\u09f2\u09f3\u0e3f\u17db\u20a0-\u20b1\ufdfc\ufe69\uff04\uffe0\uffe1\uffe5\uffe6]"  # a pattern

_ASTRAL_OR_SURROGATE = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")
_SHIFTED = re.compile("[\U0010d800-\U0010dfff]")

# Windows maps the five bytes that code page 1252 leaves undefined to the control characters of the same number.
_CODE_PAGE = "".join(bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(256))
_ENCODING = codecs.charmap_build(_CODE_PAGE)
_OUTSIDE_CODE_PAGE = re.compile(f"[^{re.escape(_CODE_PAGE)}]")
_BEST_FIT = dict(zip("ĐđŁłĦħıŦŧ‐‑−′αβμ∞", "ÐdLlHhiTt---'aßµ8", strict=True))


def from_unit(code: int) -> str:
    return chr(code + SURROGATE_SHIFT if 0xD800 <= code <= 0xDFFF else code)


def to_unit(character: str) -> int:
    return ord(character) & 0xFFFF


def _split(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code <= 0xFFFF:
        return from_unit(code)
    high, low = divmod(code - 0x10000, 0x400)
    return from_unit(0xD800 + high) + from_unit(0xDC00 + low)


def from_python(text: str) -> str:
    return text if text.isascii() else _ASTRAL_OR_SURROGATE.sub(_split, text)


def to_python(text: str) -> str:
    """Ordinary Unicode, in which half a surrogate pair becomes the replacement character."""
    return text if text.isascii() else encode_utf16(text).decode("utf-16-le", "replace")


def encode_utf16(text: str) -> bytes:
    data = codecs.utf_16_le_encode(text, "surrogatepass")[0]
    if len(data) == 2 * len(text):
        return data
    return _SHIFTED.sub(lambda match: chr(to_unit(match[0])), text).encode("utf-16-le", "surrogatepass")


def decode_utf16(data: bytes) -> str:
    text = codecs.utf_16_le_decode(data + b"\0" if len(data) % 2 else data, "surrogatepass", True)[0]
    return text if text.isascii() else from_python(text)


def encode_code_page(text: str) -> bytes:
    return text.encode() if text.isascii() else codecs.charmap_encode(text, "replace", _ENCODING)[0]


def decode_code_page(data: bytes) -> str:
    return data.decode() if data.isascii() else codecs.charmap_decode(data, "strict", _CODE_PAGE)[0]


def _best_fit(match: re.Match[str]) -> str:
    base = unicodedata.normalize("NFKD", match[0])
    if base[0].isascii() and all(map(unicodedata.combining, base[1:])):
        return base[0]
    return _BEST_FIT.get(match[0], "?")


def to_code_page(text: str) -> str:
    """The text as a varchar holds it: a letter outside the code page loses its accent, or becomes `?`."""
    return text if text.isascii() else _OUTSIDE_CODE_PAGE.sub(_best_fit, text)


def upper(text: str) -> str:
    """Upper case, character for character: ß stays."""
    result = text.upper()
    if len(result) == len(text) and "µ" not in text:
        return result
    return "".join(each if len(each.upper()) > 1 or each == "µ" else each.upper() for each in text)


def lower(text: str) -> str:
    """Lower case, character for character, and with no rule for a final sigma."""
    return text.replace("İ", "i").replace("Σ", "σ").lower()
