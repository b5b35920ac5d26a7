"""How TDS names types and collations."""

from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.types import Kind

NULL = 0x1F
INTN = 0x26
BITN = 0x68
FLTN = 0x6D
MONEYN = 0x6E
DATETIMN = 0x6F
GUID = 0x24
UDT = 0xF0
TABLE = 0xF3

PLP = 0xFFFF  # the declared length of a max type, whose values come in chunks
PLP_NULL = 2**64 - 1
PLP_UNKNOWN = 2**64 - 2  # in place of a value's total length

# Types of a fixed size that cannot be NULL. A sql_variant names its base type by these too.
FIXED = {
    0x30: t.TINYINT,
    0x32: t.BIT,
    0x34: t.SMALLINT,
    0x38: t.INT,
    0x3A: t.SMALLDATETIME,
    0x3B: t.REAL,
    0x3C: t.MONEY,
    0x3D: t.DATETIME,
    0x3E: t.FLOAT,
    0x7A: t.SMALLMONEY,
    0x7F: t.BIGINT,
}

# Their nullable forms, told apart by size.
NULLABLE = {
    (INTN, 1): t.TINYINT,
    (INTN, 2): t.SMALLINT,
    (INTN, 4): t.INT,
    (INTN, 8): t.BIGINT,
    (BITN, 1): t.BIT,
    (FLTN, 4): t.REAL,
    (FLTN, 8): t.FLOAT,
    (MONEYN, 4): t.SMALLMONEY,
    (MONEYN, 8): t.MONEY,
    (DATETIMN, 4): t.SMALLDATETIME,
    (DATETIMN, 8): t.DATETIME,
    (GUID, 16): t.UNIQUEIDENTIFIER,
}

# Every other type's code is its system_type_id.
OTHERS = {
    0x22: Kind.IMAGE,
    0x23: Kind.TEXT,
    0x28: Kind.DATE,
    0x29: Kind.TIME,
    0x2A: Kind.DATETIME2,
    0x2B: Kind.DATETIMEOFFSET,
    0x62: Kind.SQL_VARIANT,
    0x63: Kind.NTEXT,
    0x6A: Kind.DECIMAL,
    0x6C: Kind.NUMERIC,
    0xA5: Kind.VARBINARY,
    0xA7: Kind.VARCHAR,
    0xAD: Kind.BINARY,
    0xAF: Kind.CHAR,
    0xE7: Kind.NVARCHAR,
    0xEF: Kind.NCHAR,
    0xF1: Kind.XML,
}

# The types whose value is one field of the struct module.
FORMATS = {
    Kind.BIT: "?",
    Kind.TINYINT: "B",
    Kind.SMALLINT: "h",
    Kind.INT: "i",
    Kind.BIGINT: "q",
    Kind.REAL: "f",
    Kind.FLOAT: "d",
    Kind.SMALLMONEY: "i",
}

_US_ENGLISH = 0x409
_FLAGS = {"ci_as": 0x0D, "ci_ai": 0x0F, "cs_as": 0x0C, "cs_ai": 0x0E, "bin": 0x10}
_SORT_ORDERS = {"ci_as": 52, "cs_as": 51, "ci_ai": 54}


def collation_bytes(name: str) -> bytes:
    sensitivity = t.sensitivity(name)
    flags = 0x20 if name.endswith("BIN2") else _FLAGS[sensitivity]
    order = _SORT_ORDERS.get(sensitivity, 0) if name.startswith("SQL_") else 0
    return (_US_ENGLISH | flags << 20 | ("_100_" in name) << 29).to_bytes(4, "little") + bytes([order])
