"""The code page of a collation (MS-TDS 2.2.5.1.2). pytds's tables lack some, and give 1252 for those."""

import struct
from functools import lru_cache

from ssisdb.errors import Unsupported

_UTF_8_FLAG = 1 << 26
_SORT_ORDERS = {
    437: [*range(30, 36)],
    850: [*range(40, 46), 49, *range(55, 62)],
    874: [204, 205, 206],
    932: [192, 193, 200],
    936: [198, 199, 203],
    949: [194, 195, 201],
    950: [196, 197, 202],
    1250: [*range(80, 99)],
    1251: [*range(104, 109)],
    1252: [*range(50, 55), *range(71, 76), *range(183, 187), *range(210, 220)],
    1253: [112, 113, 114, 120, 121, 122, 124],
    1254: [128, 129, 130],
    1255: [136, 137, 138],
    1256: [144, 145, 146],
    1257: [*range(152, 161)],
}
# A number under 0x400 stands for a language in every country that is not listed by itself. The rest use 1252.
_LANGUAGES = {
    874: [0x1E],
    932: [0x11],
    936: [0x804, 0x1004],
    949: [0x12],
    950: [0x04],
    1250: [0x05, 0x0E, 0x15, 0x18, 0x1A, 0x1B, 0x1C, 0x24, 0x42],
    1251: [0x02, 0x19, 0x22, 0x23, 0x28, 0x2F, 0x3F, 0x40, 0x44, 0x50, 0x6D, 0x85, 0x82C, 0x843, 0xC1A, 0x1C1A, 0x201A],
    1253: [0x08],
    1254: [0x1F, 0x2C, 0x43],
    1255: [0x0D],
    1256: [0x01, 0x20, 0x29, 0x80, 0x8C],
    1257: [0x25, 0x26, 0x27],
    1258: [0x2A],
}


@lru_cache(maxsize=64)
def code_page_of(collation: bytes) -> int:
    flags, sort_order = struct.unpack("<IB", collation)
    if flags & _UTF_8_FLAG:
        return 65001
    if not sort_order:
        # The locale's upper four bits choose among a language's ways to sort.
        return _find(_LANGUAGES, flags & 0xFFFF) or _find(_LANGUAGES, flags & 0x3FF) or 1252
    if code_page := _find(_SORT_ORDERS, sort_order):
        return code_page
    raise Unsupported(f"The SQL collation with sort order {sort_order}")


def _find(table: dict[int, list[int]], number: int) -> int | None:
    return next((code_page for code_page, numbers in table.items() if number in numbers), None)
