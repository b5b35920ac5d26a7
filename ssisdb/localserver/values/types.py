"""SQL Server's scalar types, and the one Python form that a value of each has.

The same form serves SQLite storage, variables, function arguments and the TDS codecs. NULL is None.

| Type                             | Value                                                       | SQLite orders it  |
|----------------------------------|-------------------------------------------------------------|-------------------|
| bit, tinyint ... bigint          | int                                                         | natively          |
| real, float                      | float (a real is rounded to single precision)               | natively          |
| money, smallmoney                | int, times 10**4                                            | natively          |
| decimal(p, s), p <= 18           | int, times 10**s                                            | natively          |
| decimal(p, s), p > 18            | 16 bytes, big-endian: (value times 10**s) + 2**127          | natively          |
| date, (small)datetime, datetime2 | int, ticks of 100 ns since 0001-01-01                       | natively          |
| time                             | int, ticks since midnight                                   | natively          |
| datetimeoffset                   | str: UTC ticks as 19 digits, then the offset, as in `+060`  | by its collation  |
| (n)(var)char, (n)text, xml       | str with one character per UTF-16 code unit (see `text.py`) | by its collation  |
| (var)binary, image, rowversion   | bytes                                                       | natively          |
| geography, geometry, hierarchyid | bytes                                                       | natively          |
| uniqueidentifier                 | 16 bytes, in the order in which SQL Server compares them    | natively          |
| sql_variant                      | str that holds the base type and value (see `variant.py`)   | by its collation  |

Declare SQLite columns without affinity (no type, or ANY). Wherever SQLite compares, sorts, groups or indexes a value,
add `COLLATE` with `SqlType.sqlite_collation` unless that is None; `collation.register` installs those collations.
Two values compare only after both are converted to the type that `operators.comparison_types` gives.
"""

from dataclasses import dataclass, field, replace
from enum import Enum

from ssisdb.localserver.errors import CompileError, SqlError

Value = None | int | float | str | bytes

MAX = -1
DEFAULT_COLLATION = "SQL_Latin1_General_CP1_CI_AS"
MAX_PRECISION = 38
MAX_NARROW_PRECISION = 18  # the digits that always fit SQLite's 64-bit integer
MAX_BYTES = 8000
MAX_VALUE_BYTES = 1_000_000_000  # the most that SQLite stores


class Kind(Enum):
    """A system type, named as in sys.types. Members are in order of precedence, lowest first."""

    NULL = "NULL"  # the bare NULL literal: converts to anything, and reaches a client as int
    BINARY = "binary"
    VARBINARY = "varbinary"
    CHAR = "char"
    VARCHAR = "varchar"
    NCHAR = "nchar"
    NVARCHAR = "nvarchar"
    UNIQUEIDENTIFIER = "uniqueidentifier"
    TIMESTAMP = "timestamp"
    IMAGE = "image"
    TEXT = "text"
    NTEXT = "ntext"
    BIT = "bit"
    TINYINT = "tinyint"
    SMALLINT = "smallint"
    INT = "int"
    BIGINT = "bigint"
    SMALLMONEY = "smallmoney"
    MONEY = "money"
    DECIMAL = "decimal"
    NUMERIC = "numeric"
    REAL = "real"
    FLOAT = "float"
    TIME = "time"
    DATE = "date"
    SMALLDATETIME = "smalldatetime"
    DATETIME = "datetime"
    DATETIME2 = "datetime2"
    DATETIMEOFFSET = "datetimeoffset"
    XML = "xml"
    SQL_VARIANT = "sql_variant"
    HIERARCHYID = "hierarchyid"
    GEOMETRY = "geometry"
    GEOGRAPHY = "geography"

    __hash__ = object.__hash__  # Enum's own is Python code, and kinds are looked up in sets all the time


PRECEDENCE = {kind: rank for rank, kind in enumerate(Kind)}

INTEGERS = frozenset({Kind.TINYINT, Kind.SMALLINT, Kind.INT, Kind.BIGINT})
MONEYS = frozenset({Kind.SMALLMONEY, Kind.MONEY})
DECIMALS = frozenset({Kind.DECIMAL, Kind.NUMERIC})
FLOATS = frozenset({Kind.REAL, Kind.FLOAT})
EXACT_NUMBERS = INTEGERS | MONEYS | DECIMALS | {Kind.BIT}
NUMBERS = EXACT_NUMBERS | FLOATS
STRINGS = frozenset({Kind.CHAR, Kind.VARCHAR, Kind.NCHAR, Kind.NVARCHAR})
TEXTS = STRINGS | {Kind.TEXT, Kind.NTEXT}
UNICODE = frozenset({Kind.NCHAR, Kind.NVARCHAR, Kind.NTEXT})
BINARIES = frozenset({Kind.BINARY, Kind.VARBINARY})
OLD_LOBS = frozenset({Kind.TEXT, Kind.NTEXT, Kind.IMAGE})
SPATIALS = frozenset({Kind.GEOMETRY, Kind.GEOGRAPHY})
CLR_TYPES = SPATIALS | {Kind.HIERARCHYID}  # their values are only carried, as the bytes that a client gave
OLD_DATETIMES = frozenset({Kind.SMALLDATETIME, Kind.DATETIME})
SCALED_TEMPORALS = frozenset({Kind.TIME, Kind.DATETIME2, Kind.DATETIMEOFFSET})
TEMPORALS = OLD_DATETIMES | SCALED_TEMPORALS | {Kind.DATE}

# The range of the stored integer; for money that is the amount times 10**4.
INTEGER_RANGES = {
    Kind.BIT: (0, 1),
    Kind.TINYINT: (0, 255),
    Kind.SMALLINT: (-(2**15), 2**15 - 1),
    Kind.INT: (-(2**31), 2**31 - 1),
    Kind.BIGINT: (-(2**63), 2**63 - 1),
    Kind.SMALLMONEY: (-(2**31), 2**31 - 1),
    Kind.MONEY: (-(2**63), 2**63 - 1),
}


@dataclass(frozen=True, slots=True)
class SqlType:
    """A type with its facets. Facets that a kind does not take are 0; `metadata.py` has those of sys.columns."""

    kind: Kind
    length: int = 0  # characters or bytes, or MAX; also MAX for text, ntext, image and xml
    precision: int = 0  # decimal and numeric
    scale: int = 0  # decimal, numeric, money (4), time, datetime2, datetimeoffset
    collation: str = DEFAULT_COLLATION
    # Beside a decimal, the literal 25 counts as decimal(2, 0) and not as an int's decimal(10, 0).
    literal_digits: int = field(default=0, compare=False)
    # The result of JSON_QUERY goes into other JSON as it is, and not as a string.
    is_json: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        if self.kind in STRINGS or self.kind in BINARIES:
            return f"{self.name}({'max' if self.length == MAX else self.length})"
        if self.kind in DECIMALS:
            return f"{self.name}({self.precision},{self.scale})"
        if self.kind in SCALED_TEMPORALS:
            return f"{self.name}({self.scale})"
        return self.name

    @property
    def name(self) -> str:
        return self.kind.value

    @property
    def is_whole(self) -> bool:
        """Whether an identity or a sequence may have it."""
        return self.kind in INTEGERS or (self.kind in DECIMALS and not self.scale)

    @property
    def as_column(self) -> "SqlType":
        """The type of a column that an expression of this type fills. A bare NULL makes an int."""
        return INT if self.kind is Kind.NULL else replace(self, literal_digits=0)

    @property
    def is_wide(self) -> bool:
        """Whether this is a decimal that is kept as bytes."""
        return self.precision > MAX_NARROW_PRECISION

    @property
    def is_comparable(self) -> bool:
        return self.kind not in OLD_LOBS and self.kind not in SPATIALS and self.kind is not Kind.XML

    @property
    def sorts_words(self) -> bool:
        """Whether hyphens and apostrophes only break ties. That changes the order of texts, never their equality."""
        windows_rules = self.kind in UNICODE or not self.collation.startswith("SQL_")
        return windows_rules and sensitivity(self.collation) != "bin"

    @property
    def sqlite_collation(self) -> str | None:
        if self.kind in TEXTS:
            return "tsql_" + sensitivity(self.collation) + "_words" * self.sorts_words
        if self.kind is Kind.DATETIMEOFFSET or self.kind is Kind.SQL_VARIANT:
            return "tsql_" + self.name
        return None


@dataclass(frozen=True, slots=True)
class Column:
    """A column of a result set, a table-valued parameter or a bulk load. An unnamed one has the name ""."""

    name: str
    type: SqlType
    nullable: bool = True
    identity: bool = False
    computed: bool = False


def sensitivity(collation: str) -> str:
    """What a collation tells apart: "bin", "ci_as", "ci_ai", "cs_as" or "cs_ai"."""
    parts = collation.lower().split("_")
    if "bin" in parts or "bin2" in parts:
        return "bin"
    return ("cs" if "cs" in parts else "ci") + ("_ai" if "ai" in parts else "_as")


def varchar(length: int) -> SqlType:
    return SqlType(Kind.VARCHAR, length)


def nvarchar(length: int) -> SqlType:
    return SqlType(Kind.NVARCHAR, length)


def varbinary(length: int) -> SqlType:
    return SqlType(Kind.VARBINARY, length)


def numeric(precision: int, scale: int = 0) -> SqlType:
    return SqlType(Kind.NUMERIC, precision=precision, scale=scale)


NULL = SqlType(Kind.NULL)
BIT = SqlType(Kind.BIT)
TINYINT = SqlType(Kind.TINYINT)
SMALLINT = SqlType(Kind.SMALLINT)
INT = SqlType(Kind.INT)
BIGINT = SqlType(Kind.BIGINT)
SMALLMONEY = SqlType(Kind.SMALLMONEY, scale=4)
MONEY = SqlType(Kind.MONEY, scale=4)
REAL = SqlType(Kind.REAL)
FLOAT = SqlType(Kind.FLOAT)
DATE = SqlType(Kind.DATE)
TIME = SqlType(Kind.TIME, scale=7)
SMALLDATETIME = SqlType(Kind.SMALLDATETIME)
DATETIME = SqlType(Kind.DATETIME)
DATETIME2 = SqlType(Kind.DATETIME2, scale=7)
DATETIMEOFFSET = SqlType(Kind.DATETIMEOFFSET, scale=7)
UNIQUEIDENTIFIER = SqlType(Kind.UNIQUEIDENTIFIER)
TIMESTAMP = SqlType(Kind.TIMESTAMP, 8)
TEXT = SqlType(Kind.TEXT, MAX)
NTEXT = SqlType(Kind.NTEXT, MAX)
IMAGE = SqlType(Kind.IMAGE, MAX)
XML = SqlType(Kind.XML, MAX)
SQL_VARIANT = SqlType(Kind.SQL_VARIANT)
SYSNAME = nvarchar(128)
VARCHAR_MAX = varchar(MAX)
NVARCHAR_MAX = nvarchar(MAX)
VARBINARY_MAX = varbinary(MAX)
JSON_TEXT = SqlType(Kind.NVARCHAR, MAX, is_json=True)

_FACETLESS = (
    *(BIT, TINYINT, SMALLINT, INT, BIGINT, SMALLMONEY, MONEY, REAL, DATE, SMALLDATETIME, DATETIME),
    *(UNIQUEIDENTIFIER, TIMESTAMP, TEXT, NTEXT, IMAGE, XML, SQL_VARIANT),
    *(SqlType(Kind.HIERARCHYID, 892), SqlType(Kind.GEOMETRY, MAX), SqlType(Kind.GEOGRAPHY, MAX)),
)
_WITHOUT_ARGUMENTS = {each.name: each for each in _FACETLESS} | {"sysname": SYSNAME, "double precision": FLOAT}
_KINDS = {kind.value: kind for kind in Kind}
_SYNONYMS = {
    "integer": "int",
    "dec": "decimal",
    "rowversion": "timestamp",
    "character": "char",
    "char varying": "varchar",
    "character varying": "varchar",
    "binary varying": "varbinary",
    "national char": "nchar",
    "national character": "nchar",
    "nchar varying": "nvarchar",
    "national char varying": "nvarchar",
    "national character varying": "nvarchar",
    "national text": "ntext",
}


def length_limit(kind: Kind) -> int:
    """The greatest length short of MAX."""
    return MAX_BYTES // 2 if kind in UNICODE else MAX_BYTES


def check_size(length: int, of: SqlType) -> None:
    if length * (2 if of.kind in UNICODE else 1) > MAX_VALUE_BYTES:
        raise SqlError(7119, f"Attempting to grow LOB beyond maximum allowed size of {MAX_VALUE_BYTES} bytes.")


def system_type(name: str, arguments: tuple[int, ...] = (), *, default_length: int = 1) -> SqlType | None:
    """The type written as `name(arguments)`, or None if no system type has that name.

    `default_length` is 1 in a declaration and 30 in CAST and CONVERT.
    """
    name = name.lower()
    name = _SYNONYMS.get(name, name)
    if name in _WITHOUT_ARGUMENTS:
        if arguments:
            raise CompileError(2716, f"Cannot specify a column width on data type {name}.")
        return _WITHOUT_ARGUMENTS[name]
    kind = _KINDS.get(name)
    if kind is None:
        return None
    if len(arguments) > (2 if kind in DECIMALS else 1):
        raise CompileError(192, "The scale must be less than or equal to the precision.", severity=15)
    if MAX in arguments and kind not in (Kind.VARCHAR, Kind.NVARCHAR, Kind.VARBINARY):
        raise CompileError(102, "Incorrect syntax near 'max'.", severity=15)
    if kind in SCALED_TEMPORALS:
        scale = arguments[0] if arguments else 7
        if scale > 7:
            raise CompileError(1002, f"Specified scale {scale} is invalid.", severity=15)
        return SqlType(kind, scale=scale)
    if arguments and arguments[0] == 0:
        raise CompileError(1001, "Length or precision specification 0 is invalid.", severity=15)
    if kind is Kind.FLOAT:
        bits = _checked_precision(arguments[0] if arguments else 53, 53)
        return REAL if bits <= 24 else FLOAT
    if kind in DECIMALS:
        precision = _checked_precision(arguments[0] if arguments else 18, MAX_PRECISION)
        scale = arguments[1] if len(arguments) == 2 else 0
        if scale > precision:
            raise CompileError(192, "The scale must be less than or equal to the precision.", severity=15)
        return SqlType(kind, precision=precision, scale=scale)
    length = arguments[0] if arguments else default_length
    if length > MAX_BYTES:
        message = (
            f"The size ({length}) given to the type '{name}' exceeds the maximum allowed for any data type (8000)."
        )
        raise CompileError(131, message, severity=15, state=3)
    if length > length_limit(kind):
        raise CompileError(2717, f"The size ({length}) given to the type '{name}' exceeds the maximum allowed (4000).")
    return SqlType(kind, length)


def _checked_precision(precision: int, limit: int) -> int:
    if precision > limit:
        message = f"Specified column precision {precision} is greater than the maximum precision of {limit}."
        raise CompileError(2750, message)
    return precision
