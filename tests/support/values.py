"""Edge values of every type of the local server, in their stored form."""

from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.text import from_python

TEXTS = (
    *("", " ", "0", "-1", "1.5", "1e5", "$1,000.50", "9" * 50, "abc", "ß µ ÿ é", "%[a-z]_[^", "true", "0x0A", "+05:30"),
    *("2024-02-29 23:59:59.999", "0001-01-01", "9999-12-31 23:59:59.9999999 +14:00", "Jan 2 24 3PM", "10:11"),
    *("6F9619FF-8B86-D011-B42D-00C04FC964FF", "<a b='1'>x</a>", '{"a":[1,{"b":null}],"c":"\\ud83d"}', "$.a[1]"),
    *("append $.a", "strict $.x", "N2", "#,##0.00;(0)", "yyyy-MM-dd", "0.0E+0", "%s %5d %", "MD5", "UTC", "de-DE"),
)
_MOMENTS = ("0001-01-01", "1753-01-01", "1900-01-01", "2024-02-29 12:34:56.997", "9999-12-31 23:59:59.997")
_SPELLED = {
    "bit": ("0", "1"),
    "tinyint": ("0", "255"),
    "smallint": ("-32768", "7"),
    "int": ("-2147483648", "-1", "0", "2", "2147483647"),
    "bigint": ("-9223372036854775808", "9223372036854775807"),
    "smallmoney": ("-214748.3648", "1.5"),
    "money": ("-922337203685477.5808", "0", "12.3456"),
    "decimal 5 2": ("-999.99", "0", "1.25"),
    "numeric 18 18": ("0.999999999999999999",),
    "numeric 38 0": ("9" * 38, "-1"),
    "numeric 38 38": ("-0." + "9" * 38,),
    "real": ("3.4e38", "0.1"),
    "float": ("-1.7e308", "1e-300", "0", "2.5"),
    "date": _MOMENTS,
    "time 0": ("00:00", "23:59:59"),
    "time": ("23:59:59.9999999",),
    "smalldatetime": ("1900-01-01", "2079-06-06 23:59"),
    "datetime": _MOMENTS[1:],
    "datetime2 3": _MOMENTS,
    "datetime2": ("9999-12-31 23:59:59.9999999",),
    "datetimeoffset": ("0001-01-01 00:00 -14:00", "9999-12-31 23:59:59.9999999 +14:00"),
    "char 3": ("a", "12"),
    "varchar 60": TEXTS,
    "nchar 2": ("é",),
    "nvarchar 60": ("", "a😀", "2"),
    "nvarchar -1": ("", "x" * 9000),
    "text": ("abc",),
    "ntext": ("ж",),
    "binary 4": ("ab",),
    "varbinary 20": ("", "\x07" * 9, "\xff" * 17),
    "varbinary -1": ("x" * 9000,),
    "image": ("abc",),
    "timestamp": ("12345678",),
    "uniqueidentifier": ("6F9619FF-8B86-D011-B42D-00C04FC964FF",),
    "xml": ("<a>é</a>", ""),
}


def _samples():
    for spelling, texts in _SPELLED.items():
        name, *arguments = spelling.split()
        of = t.system_type(name, tuple(map(int, arguments)))
        read = converter(t.NVARCHAR_MAX if of.kind in t.UNICODE else t.VARCHAR_MAX, of, explicit=True) or str
        yield of, [read(from_python(text)) for text in texts]


SAMPLES = dict(_samples())
SAMPLES[t.SQL_VARIANT] = [
    converter(of, t.SQL_VARIANT)(values[-1])
    for of, values in SAMPLES.items()
    if of.length != t.MAX and of is not t.TIMESTAMP
]
