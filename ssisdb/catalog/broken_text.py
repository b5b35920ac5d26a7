"""Has one pytds session read text that is not whole, where pytds would raise and lose the rest of the reply.

SQL Server cuts text inside a surrogate pair, and one such value in the queue would fail every claim.
"""

from codecs import CodecInfo
from functools import partial
from typing import Any

from pytds import tds_base, tds_types
from pytds.collate import ucs2_codec

from ssisdb.datatypes import code_pages


def mend_short_text(session: Any) -> None:
    reader = session._reader
    reader.read_str = lambda size, codec: _decoded(tds_base.readall(reader, size), codec)
    reader.read_ucs2 = lambda length: reader.read_str(2 * length, ucs2_codec)


def mend_long_text(column: Any) -> None:
    serializer = column.serializer
    if isinstance(serializer, tds_types.NVarCharMaxSerializer):
        serializer.read = partial(_read_chunks, ucs2_codec)
    elif isinstance(serializer, tds_types.VarCharMaxSerializer):
        serializer.read = partial(_read_chunks, serializer._codec)


def _read_chunks(codec: CodecInfo, reader: Any) -> str | None:
    value = tds_types.PlpReader(reader)
    return None if value.is_null() else _decoded(b"".join(value.chunks()), codec)


def _decoded(data: bytes, codec: CodecInfo) -> str:
    return code_pages.decode(data, 1252) if codec.name == "cp1252" else codec.decode(data, "replace")[0]
