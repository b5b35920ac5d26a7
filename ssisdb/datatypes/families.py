"""The families of the DT_ types, and the limits of their members."""

from ssisdb.datatypes.types import DataType, Kind

INTEGER_BITS = {
    Kind.I1: 8,
    Kind.I2: 16,
    Kind.I4: 32,
    Kind.I8: 64,
    Kind.UI1: 8,
    Kind.UI2: 16,
    Kind.UI4: 32,
    Kind.UI8: 64,
}
SIGNED = frozenset({Kind.I1, Kind.I2, Kind.I4, Kind.I8})
INTEGERS = frozenset(INTEGER_BITS)
UNSIGNED = INTEGERS - SIGNED
FLOATS = frozenset({Kind.R4, Kind.R8})
DECIMALS = frozenset({Kind.CY, Kind.DECIMAL, Kind.NUMERIC})
NUMBERS = INTEGERS | FLOATS | DECIMALS
STRINGS = frozenset({Kind.STR, Kind.WSTR})
TEXTS = STRINGS | {Kind.TEXT, Kind.NTEXT}
BINARIES = frozenset({Kind.BYTES, Kind.IMAGE})
BLOBS = frozenset({Kind.IMAGE, Kind.TEXT, Kind.NTEXT})
TIMES = frozenset({Kind.DBTIME, Kind.DBTIME2})
DATETIMES = frozenset({Kind.DATE, Kind.DBTIMESTAMP, Kind.FILETIME, Kind.DBTIMESTAMP2, Kind.DBTIMESTAMPOFFSET})
DATES = DATETIMES | {Kind.DBDATE}
TEMPORALS = DATES | TIMES

MAX_PRECISION = 38

_INTEGER_DIGITS = {8: 3, 16: 5, 32: 10, 64: 19}
_FRACTION_DIGITS = {Kind.DBDATE: 0, Kind.DBTIME: 0, Kind.DATE: 0, Kind.DBTIMESTAMP: 3, Kind.FILETIME: 3}


def integer_range(kind: Kind) -> tuple[int, int]:
    bits = INTEGER_BITS[kind]
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if kind in SIGNED else (0, (1 << bits) - 1)


def digits(data_type: DataType) -> tuple[int, int]:
    """Return the precision and scale that an integer or decimal type counts as."""
    kind = data_type.kind
    if kind is Kind.NUMERIC:
        return data_type.precision or MAX_PRECISION, data_type.scale
    if kind is Kind.DECIMAL:
        return 29, data_type.scale
    if kind is Kind.CY:
        return 19, 4
    return 20 if kind is Kind.UI8 else _INTEGER_DIGITS[INTEGER_BITS[kind]], 0


def unscaled_range(data_type: DataType) -> tuple[int, int]:
    """Return the least and greatest value of an integer or decimal type, in units of its last digit."""
    if data_type.kind in INTEGERS:
        return integer_range(data_type.kind)
    if data_type.kind is Kind.CY:
        return integer_range(Kind.I8)
    greatest = (1 << 96) - 1 if data_type.kind is Kind.DECIMAL else 10 ** digits(data_type)[0] - 1
    return -greatest, greatest


def fraction_digits(data_type: DataType) -> int:
    """Return how many digits of a second a date or time type keeps."""
    return _FRACTION_DIGITS.get(data_type.kind, data_type.scale)
