from tests.support.answers import answer, cases

MOMENT = "CAST('2024-01-02 15:04:05.123' AS datetime)"
ZONED = "CAST('2024-01-02 03:04:05.1234567 +05:30' AS datetimeoffset)"


@cases("""
    CAST(' + 7 ' AS int) => 7
    CAST('' AS int) => 0
    CAST('1.5' AS int) => Msg 245
    CAST('x' AS bigint) => Msg 8114
    CAST('256' AS tinyint) => Msg 244
    CAST('2147483648' AS int) => Msg 248
    CAST(300 AS tinyint) => Msg 220
    CAST(2147483648 AS int) => Msg 8115
    CAST('True' AS bit) => 1
    CAST(-0.1 AS bit) => 1
    CAST(-2.9 AS int) => -2
    CAST($2.5 AS int) => 3
    CAST(2.9e0 AS int) => 2
    CAST(2.345 AS decimal(5,2)) => 2.35
    CAST('-2.345' AS decimal(5,2)) => -2.35
    CAST('' AS decimal(5,2)) => Msg 8114
    CAST('1e2' AS decimal(5,2)) => Msg 8114
    CAST(999.995 AS decimal(5,2)) => Msg 8115
    CAST(12345678901234567890.5 AS decimal(38,10)) => 12345678901234567890.5000000000
    CAST('$1,234.56789' AS money) => 1234.57
    CAST(N'₩12.5' AS money) + ¢1 => 13.50
    CAST('abc' AS money) => Msg 235
    CAST('2 Jan, 2024' AS date) => 2024-01-02
    CAST('Jan, 2 2024' AS date) => Msg 241
    CAST(CAST('Jan, 2 2024' AS datetime) AS date) => 2024-01-02
    CAST('2024, Jan 2' AS datetime) => Msg 242
    CONVERT(varchar, $1234567.891, 1) => 1,234,567.89
    CONVERT(varchar, $1.5, 2) => 1.5000
    1234567e0 => 1.23457e+006
    0.0001e0 => 0.0001
    CONVERT(varchar, 1.5e0, 1) => 1.5000000e+000
    CAST(123 AS varchar(2)) => *
    CAST(123 AS nvarchar(2)) => Msg 8115
    CAST(1.25 AS varchar(3)) => Msg 8115
    TRY_CAST('x' AS int) => NULL
    TRY_CAST(1 AS date) => Msg 529
""")
def test_numbers(connection, expression, expected):
    assert answer(connection, expression, expected) == expected


@cases(f"""
    {MOMENT} => Jan  2 2024  3:04PM
    CONVERT(varchar, {MOMENT}, 1) => 01/02/24
    CONVERT(varchar, {MOMENT}, 104) => 02.01.2024
    CONVERT(varchar, {MOMENT}, 107) => Jan 02, 2024
    CONVERT(varchar, {MOMENT}, 109) => Jan  2 2024  3:04:05:123PM
    CONVERT(varchar, {MOMENT}, 112) => 20240102
    CONVERT(varchar, {MOMENT}, 114) => 15:04:05:123
    CONVERT(varchar(10), {MOMENT}, 120) => 2024-01-02
    CONVERT(varchar, {MOMENT}, 126) => 2024-01-02T15:04:05.123
    CONVERT(varchar, {MOMENT}, 15) => Msg 281
    CONVERT(varchar, {MOMENT}, 131) => Msg 40514
    {ZONED} => 2024-01-02 03:04:05.1234567 +05:30
    CONVERT(varchar(40), {ZONED}, 127) => 2024-01-01T21:34:05.1234567Z
    CAST({ZONED} AS datetime2(2)) => 2024-01-02 03:04:05.12
    CONVERT(varchar, CAST('03:04' AS time), 100) => 3:04AM
    CAST({MOMENT} AS datetime2) => 2024-01-02 15:04:05.1233333
    CONVERT(varchar, CAST('2024-12-31 23:59:59.999' AS datetime), 121) => 2025-01-01 00:00:00.000
    CONVERT(varchar, CAST('2024-12-31 23:59:59.995' AS datetime), 121) => 2024-12-31 23:59:59.997
    CONVERT(varchar, CAST('10:11:29.999' AS smalldatetime), 120) => 1900-01-01 10:12:00
    CAST('23:59:59.9999999' AS time(0)) => 23:59:59
    CAST('1/2/49' AS date) => 2049-01-02
    CAST('2 january, 2024' AS date) => 2024-01-02
    CAST('02-JAN-24' AS date) => 2024-01-02
    CAST('20240102 3pm' AS datetime2(0)) => 2024-01-02 15:00:00
    CAST('2024-01-02T03:04:05Z' AS datetimeoffset(0)) => 2024-01-02 03:04:05 +00:00
    CAST('' AS date) => 1900-01-01
    CONVERT(date, '31/12/2024', 103) => 2024-12-31
    CONVERT(date, '31/12/24', 103) => Msg 241
    CAST('13/1/2024' AS datetime) => Msg 242
    CAST('13/1/2024' AS date) => Msg 241
    CAST('1752-12-31' AS datetime) => Msg 242
    CAST('2024-01-02 03:04:05.1234' AS datetime) => Msg 241
    CAST('x' AS smalldatetime) => Msg 295
    CAST(1.5 AS datetime) => Jan  2 1900 12:00PM
    CAST(CAST('1900-01-02 12:00' AS datetime) AS int) => 2
""")
def test_dates(connection, expression, expected):
    assert answer(connection, expression, expected) == expected


@cases("""
    CAST('ab' AS char(4)) => 'ab  '
    CAST(N'Łódź ж€' AS varchar) => Lódz ?€
    N'a😀' => a😀
    CONVERT(varchar, CAST(258 AS binary(6)), 1) => 0x000000000102
    CONVERT(varchar, CAST(N'ab' AS binary(6)), 2) => 610062000000
    CONVERT(varchar, CAST(CAST(12.5 AS numeric(12,3)) AS varbinary), 1) => 0x0C030001D4300000
    CAST(CONVERT(varbinary, '0x4142', 1) AS varchar) => AB
    CONVERT(varbinary, '414', 2) => Msg 8114
    CAST(0xFFFFFFFF AS int) => -1
    CAST('{6f9619ff-8b86-d011-b42d-00c04fc964ff}' AS uniqueidentifier) => 6F9619FF-8B86-D011-B42D-00C04FC964FF
    CAST(0x00112233445566778899AABBCCDDEEFF AS uniqueidentifier) => 33221100-5544-7766-8899-AABBCCDDEEFF
    CAST('x' AS uniqueidentifier) => Msg 8169
    CAST('<a  b=''1''> <c></c></a>x' AS xml) => <a b="1"><c/></a>x
    CAST('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>' AS xml) => Msg 9400
    CAST(CAST('12' AS sql_variant) AS int) => 12
    CAST(CAST(1 AS sql_variant) AS date) => Msg 529
    CAST(CAST('a' AS varchar(max)) AS sql_variant) => Msg 529
""")
def test_text_binary_and_variants(connection, expression, expected):
    assert answer(connection, expression, expected) == expected
