"""The facets of a type as sys.types and sys.columns give them."""

from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Kind, SqlType

# system_type_id, then max_length, precision and scale where the type's own facets don't decide them.
_FACETS = {
    Kind.NULL: (56, 4, 10, 0),
    Kind.IMAGE: (34, 16, 0, 0),
    Kind.TEXT: (35, 16, 0, 0),
    Kind.UNIQUEIDENTIFIER: (36, 16, 0, 0),
    Kind.DATE: (40, 3, 10, 0),
    Kind.TIME: (41, 3, 8, 0),
    Kind.DATETIME2: (42, 6, 19, 0),
    Kind.DATETIMEOFFSET: (43, 8, 26, 0),
    Kind.TINYINT: (48, 1, 3, 0),
    Kind.SMALLINT: (52, 2, 5, 0),
    Kind.INT: (56, 4, 10, 0),
    Kind.SMALLDATETIME: (58, 4, 16, 0),
    Kind.REAL: (59, 4, 24, 0),
    Kind.MONEY: (60, 8, 19, 4),
    Kind.DATETIME: (61, 8, 23, 3),
    Kind.FLOAT: (62, 8, 53, 0),
    Kind.SQL_VARIANT: (98, 8016, 0, 0),
    Kind.NTEXT: (99, 16, 0, 0),
    Kind.BIT: (104, 1, 1, 0),
    Kind.DECIMAL: (106, 0, 0, 0),
    Kind.NUMERIC: (108, 0, 0, 0),
    Kind.SMALLMONEY: (122, 4, 10, 4),
    Kind.BIGINT: (127, 8, 19, 0),
    Kind.VARBINARY: (165, 0, 0, 0),
    Kind.VARCHAR: (167, 0, 0, 0),
    Kind.BINARY: (173, 0, 0, 0),
    Kind.CHAR: (175, 0, 0, 0),
    Kind.TIMESTAMP: (189, 8, 0, 0),
    Kind.NVARCHAR: (231, 0, 0, 0),
    Kind.NCHAR: (239, 0, 0, 0),
    Kind.HIERARCHYID: (240, 892, 0, 0),
    Kind.GEOMETRY: (240, -1, 0, 0),
    Kind.GEOGRAPHY: (240, -1, 0, 0),
    Kind.XML: (241, -1, 0, 0),
}


def system_type_id(of: SqlType) -> int:
    return _FACETS[of.kind][0]


def user_type_id(of: SqlType) -> int:
    return {Kind.HIERARCHYID: 128, Kind.GEOMETRY: 129, Kind.GEOGRAPHY: 130}.get(of.kind) or system_type_id(of)


def max_length(of: SqlType) -> int:
    """In bytes, or -1."""
    if of.kind in t.STRINGS or of.kind in t.BINARIES:
        return of.length * 2 if of.kind in t.UNICODE and of.length != t.MAX else of.length
    if of.kind in t.DECIMALS:
        return 5 + 4 * sum(of.precision > limit for limit in (9, 19, 28))
    if of.kind in t.SCALED_TEMPORALS:
        return _FACETS[of.kind][1] + (of.scale > 2) + (of.scale > 4)
    return _FACETS[of.kind][1]


def precision(of: SqlType) -> int:
    if of.kind in t.SCALED_TEMPORALS and of.scale:
        return _FACETS[of.kind][2] + 1 + of.scale
    return of.precision or _FACETS[of.kind][2]


def scale(of: SqlType) -> int:
    return of.scale or _FACETS[of.kind][3]
