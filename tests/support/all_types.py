"""A table with a column of every type, and one row of it as T-SQL and as Python drivers give it."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

GUID = "6F9619FF-8B86-D011-B42D-00C04FC964FF"
LONG = "é" * 9000

COLUMNS = {
    "bit": ("1", True),
    "tinyint": ("255", 255),
    "smallint": ("-32768", -32768),
    "int": ("2147483647", 2147483647),
    "bigint": ("-9223372036854775807", -9223372036854775807),
    "real": ("1.5", 1.5),
    "float": ("-1e300", -1e300),
    "smallmoney": ("-1.2345", Decimal("-1.2345")),
    "money": ("-123456789012.3456", Decimal("-123456789012.3456")),
    "decimal(5,2)": ("-123.45", Decimal("-123.45")),
    "decimal(18,0)": ("9" * 18, Decimal("9" * 18)),
    "numeric(28,8)": ("-12345678901234567890.12345678", Decimal("-12345678901234567890.12345678")),
    "date": ("'9999-12-31'", date(9999, 12, 31)),
    "time(3)": ("'23:59:58.125'", time(23, 59, 58, 125000)),
    "smalldatetime": ("'2024-02-29 12:34'", datetime(2024, 2, 29, 12, 34)),
    "datetime": ("'1753-01-01 01:02:03.500'", datetime(1753, 1, 1, 1, 2, 3, 500000)),
    "datetime2(6)": ("'2024-02-29 01:02:03.123456'", datetime(2024, 2, 29, 1, 2, 3, 123456)),
    "datetimeoffset(0)": (
        "'2024-02-29 01:02:03 -05:30'",
        datetime(2024, 2, 29, 1, 2, 3, tzinfo=timezone(-timedelta(hours=5, minutes=30))),
    ),
    "char(3)": ("'é'", "é  "),
    "varchar(10)": ("'café'", "café"),
    "varchar(max)": (f"'{LONG}'", LONG),
    "nchar(2)": ("N'ж'", "ж "),
    "nvarchar(10)": ("N'ж😀'", "ж😀"),
    "nvarchar(max)": (f"N'{LONG}'", LONG),
    "text": ("'old'", "old"),
    "ntext": ("N'стар'", "стар"),
    "binary(3)": ("0x01", b"\x01\0\0"),
    "varbinary(5)": ("0x00FF", b"\0\xff"),
    "varbinary(max)": ("0x" + "AB" * 9000, b"\xab" * 9000),
    "image": ("0x0102", b"\x01\x02"),
    "uniqueidentifier": (f"'{GUID}'", UUID(GUID)),
    "xml": ("N'<a>ж</a>'", "<a>ж</a>"),
}


def create(database, name="everything", *, without=(), filled=True):
    """The table holds that row and a row of NULLs. Gives the rows that a driver should read."""
    kept = {of: pair for of, pair in COLUMNS.items() if of not in without}
    database.execute(f"CREATE TABLE {name} ({', '.join(f'c{index} {of} NULL' for index, of in enumerate(kept))})")
    if filled:
        database.execute(f"INSERT {name} VALUES ({', '.join(literal for literal, _ in kept.values())})")
        database.execute(f"INSERT {name} DEFAULT VALUES")
    return [tuple(value for _, value in kept.values()), (None,) * len(kept)]
