"""The types of data flow columns, and of variables and parameters."""

from dataclasses import dataclass
from enum import Enum, IntEnum


class Kind(IntEnum):
    """A DT_ type, with the number that SSIS gives it."""

    NULL = 1
    I2 = 2
    I4 = 3
    R4 = 4
    R8 = 5
    CY = 6
    DATE = 7
    BOOL = 11
    DECIMAL = 14
    I1 = 16
    UI1 = 17
    UI2 = 18
    UI4 = 19
    I8 = 20
    UI8 = 21
    FILETIME = 64
    GUID = 72
    BYTES = 128
    STR = 129
    WSTR = 130
    NUMERIC = 131
    DBDATE = 133
    DBTIME = 134
    DBTIMESTAMP = 135
    DBTIME2 = 145
    DBTIMESTAMPOFFSET = 146
    IMAGE = 301
    TEXT = 302
    NTEXT = 303
    DBTIMESTAMP2 = 304


@dataclass(frozen=True, slots=True)
class DataType:
    kind: Kind
    length: int = 0
    precision: int = 0
    scale: int = 0
    code_page: int = 0


class VariableType(Enum):
    """The type of a variable or parameter, under the name that the designer and the catalog show."""

    BOOLEAN = "Boolean"
    SBYTE = "SByte"
    BYTE = "Byte"
    INT16 = "Int16"
    INT32 = "Int32"
    INT64 = "Int64"
    UINT32 = "UInt32"
    UINT64 = "UInt64"
    SINGLE = "Single"
    DOUBLE = "Double"
    DECIMAL = "Decimal"
    DATETIME = "DateTime"
    STRING = "String"
    CHAR = "Char"
    DBNULL = "DBNull"
    OBJECT = "Object"
