from tests.support.answers import answer, cases

MOMENT = "CAST('2024-03-05 14:07:09.25' AS datetime2(2))"


@cases("""
    LEN('ab  ') => 2
    LEN(N'😀') => 2
    UNICODE(RIGHT(N'😀', 1)) => 56832
    NCHAR(55357) + NCHAR(56832) => 😀
    ASCII('€') => 128
    DATALENGTH(N'ab ') => 6
    LEFT(12345, 2) + RIGHT('abc', 5) => 12abc
    LEFT('abc', 0 - LEN('a')) => Msg 537
    SUBSTRING('abcdef', -1, 4) => ab
    SUBSTRING(123, 1, 1) => Msg 8116
    UPPER(N'straße') => STRAßE
    TRIM('  a ') + LTRIM(' b') + RTRIM('c ') => abc
    REPLACE('aXbx', 'x', '--') => a--b--
    CHARINDEX('B', 'abcb', 3) => 4
    PATINDEX('%[0-9][0-9]%', 'a1b23') => 4
    STUFF('abc', '1', 1, 'x') => Msg 8116
    TRIM(12) => Msg 8116
    STUFF('abcdef', 2, 3, NULL) => aef
    STUFF('abc', 4, 1, 'x') => NULL
    TRANSLATE('2*[3+4]', '[]', '()') => 2*(3+4)
    CONCAT('a', NULL, 1, 2.50) => a12.50
    CONCAT_WS('-', 'a', NULL, 'b') => a-b
    LEN(REPLICATE('abc', 9000)) => 7998
    REPLICATE(CAST('a' AS varchar(max)), 2000000000) => Msg 7119
    QUOTENAME('a]b') + QUOTENAME('c''d', '''') => [a]]b]'c''d'
    PARSENAME('[a.b].c..d', 4) => a.b
    PARSENAME('a.b.c.d.e', 1) => NULL
    STR(123.456, 8, 2) => '  123.46'
    STR(12345, 3) => ***
    SOUNDEX('Robert') => R163
    FORMATMESSAGE('%-3s|%05d|%x|%s|%%', 'a', 42, 255, NULL) => a  |00042|ff|(null)|%
    FORMATMESSAGE('%d', 'a') => Msg 2786
    CONCAT(ISNUMERIC('1e5'), ISNUMERIC('$'), ISNUMERIC(''), ISNUMERIC('1x')) => 1100
    LEN('a', 'b') => Msg 174
""")
def test_strings(connection, expression, expected):
    assert answer(connection, expression, expected) == expected


@cases("""
    ROUND(123.455, 2) => numeric(6,3): 123.460
    ROUND(123.459, 2, 1) => 123.450
    ROUND(-150, -2) => -200
    ROUND(9.5, 0) => Msg 8115
    ROUND(2.5e0, 0) => 3
    CEILING(-1.5) => numeric(2,0): -1
    FLOOR(-1.5) => -2
    ABS(CAST(-2147483648 AS int)) => Msg 8115
    SIGN(-2.5) => -1.0
    POWER(2, 10) => int: 1024
    POWER(2.0, -1) => numeric(38,1): 0.5
    SQRT(-1) => Msg 3623
    LOG(8, 2) => 3
    CONCAT_WS(' ', BIT_COUNT(-1), GET_BIT(4, 2), SET_BIT(0, 3), LEFT_SHIFT(1, 31)) => 32 1 8 -2147483648
    RAND(1) => 0.713592
    CONVERT(varchar(40), HASHBYTES('MD5', 'abc'), 2) => 900150983CD24FB0D6963F7D28E17F72
    BINARY_CHECKSUM('abc') => 26435
    CHECKSUM('abc') - CHECKSUM('ABC ') => 0
    CAST(DECOMPRESS(COMPRESS('abc')) AS varchar) => abc
    SQL_VARIANT_PROPERTY(N'abc', 'MaxLength') => 6
""")
def test_numbers_and_hashes(connection, expression, expected):
    assert answer(connection, expression, expected) == expected


@cases(f"""
    DATEADD(month, 1, CAST('2024-01-31' AS date)) => 2024-02-29
    DATEADD(day, 1.9, '2024-01-31') => datetime: Feb  1 2024 12:00AM
    DATEADD(hour, 1, CAST('2024-01-31' AS date)) => Msg 9810
    DATEADD(hour, -2, CAST('01:00' AS time(0))) => 23:00:00
    DATEADD(year, 8000, {MOMENT}) => Msg 517
    DATEADD(month, DATEDIFF(month, 0, {MOMENT}), 0) => Mar  1 2024 12:00AM
    DATEDIFF(year, '2023-12-31', '2024-01-01') => 1
    DATEDIFF(week, '2024-01-06', '2024-01-07') => 1
    DATEDIFF(hour, '2024-01-01 00:00 +02:00', '2024-01-01') => 2
    DATEDIFF(ms, '2000-01-01', '2024-01-01') => Msg 535
    DATEDIFF_BIG(s, '1970-01-01', '2100-01-01') => 4102444800
    CONCAT_WS(' ', DATEPART(dw, {MOMENT}), DATEPART(wk, {MOMENT}), DATEPART(dy, {MOMENT})) => 3 10 65
    DATEPART(isowk, '2021-01-03') => 53
    DATEPART(ms, CAST('00:00:00.007' AS datetime)) => 7
    DATENAME(weekday, {MOMENT}) + DATENAME(month, {MOMENT}) => TuesdayMarch
    DATETRUNC(quarter, {MOMENT}) => 2024-01-01 00:00:00.00
    DATE_BUCKET(minute, 15, {MOMENT}) => 2024-03-05 14:00:00.00
    DATE_BUCKET(month, 6, {MOMENT}) => 2024-01-01 00:00:00.00
    EOMONTH('2024-01-15', 1) => 2024-02-29
    DATEFROMPARTS(2023, 2, 29) => Msg 289
    DATETIMEOFFSETFROMPARTS(2024, 1, 2, 3, 4, 5, 6, -5, -30, 2) => 2024-01-02 03:04:05.06 -05:30
    SWITCHOFFSET(TODATETIMEOFFSET({MOMENT}, 60), '-08:00') => 2024-03-05 05:07:09.25 -08:00
    CAST('2024-03-10 02:30' AS datetime2(0)) AT TIME ZONE 'Pacific Standard Time' => 2024-03-10 03:30:00 -07:00
    {MOMENT} AT TIME ZONE 'UTC' AT TIME ZONE 'India Standard Time' => 2024-03-05 19:37:09.25 +05:30
    {MOMENT} AT TIME ZONE 'Mars' => Msg 9820
    DATEDIFF(minute, SYSDATETIMEOFFSET(), SYSUTCDATETIME()) / 2 => 0
    CONCAT(ISDATE('2024-02-29'), ISDATE('2023-02-29'), ISDATE('')) => 100
""")
def test_dates(connection, expression, expected):
    assert answer(connection, expression, expected) == expected


@cases(f"""
    FORMAT(1234567.895, 'N2') => 1,234,567.90
    FORMAT(-1234.5, 'C') => ($1,234.50)
    FORMAT(1234.5, 'C', 'de-DE') => 1.234,50 €
    FORMAT(42, 'D5') + FORMAT(255, 'X') => 00042FF
    FORMAT(1.5, 'D') => NULL
    FORMAT(0.256, '0.0%') => 25.6%
    FORMAT(-5, '#,##0.00;(0);zero') + FORMAT(0, '0;(0);zero') => (5)zero
    FORMAT(1234567, '#,##0,') => 1,235
    FORMAT(5551234567, '(###) ###-####') => (555) 123-4567
    FORMAT(12345e0, 'E2') => 1.23E+004
    FORMAT(0.5, '#.##') => .5
    FORMAT(1, 'N', 'ja-JP') => Msg 40514
    FORMAT({MOMENT}, 'yyyy-MM-dd HH:mm:ss.fff') => 2024-03-05 14:07:09.250
    FORMAT({MOMENT}, 'ddd d MMM yy h tt') => Tue 5 Mar 24 2 PM
    FORMAT({MOMENT}, 'G') => 3/5/2024 2:07:09 PM
    FORMAT({MOMENT}, 'D', 'fr-FR') => mardi 5 mars 2024
    FORMAT(CAST({MOMENT} AS time), 'hh\\:mm') => 14:07
    FORMAT(CAST({MOMENT} AS time), 'hh:mm') => NULL
    PARSE('1.234,5' AS decimal(6,1) USING 'de-DE') => 1234.5
    PARSE('Monday, 13 December 2010' AS date) => 2010-12-13
    PARSE('01/02/2010' AS date USING 'en-GB') => 2010-02-01
    PARSE('x' AS int) => Msg 9819
    TRY_PARSE('1.5' AS int) => NULL
""")
def test_cultures(connection, expression, expected):
    assert answer(connection, expression, expected) == expected


@cases(r"""
    JSON_VALUE('{"a":[1.50,{"b c":"x\ny"}]}', '$.a[0]') => 1.50
    JSON_VALUE('{"a":[1,{"b c":"\ud83d\ude00"}]}', '$.a[1]."b c"') => 😀
    JSON_VALUE('{"a":{}}', '$.a') => NULL
    JSON_VALUE('{"a":1}', 'strict $.A') => Msg 13608
    JSON_VALUE('{"a" 1}', '$.a') => Msg 13609
    JSON_VALUE('{}', 'a') => Msg 13607
    JSON_QUERY('{"a": [1, 2]}', '$.a') => [1, 2]
    CONCAT(ISJSON('[1]'), ISJSON('1'), ISJSON('[1,]'), ISJSON('[NaN]'), ISJSON('{} x')) => 10000
    CONCAT(ISJSON('[]', ARRAY), ISJSON('[]', OBJECT), ISJSON('1', SCALAR), ISJSON('true', VALUE)) => 1011
    JSON_MODIFY('{"a":1}', '$.b', 'x"') => {"a":1,"b":"x\""}
    JSON_MODIFY('{"a":1,"b":2}', '$.b', NULL) => {"a":1}
    JSON_MODIFY('{"a":[1]}', 'append $.a', 2) => {"a":[1,2]}
    JSON_MODIFY('{}', '$.a', JSON_QUERY('[1]')) => {"a":[1]}
    JSON_MODIFY('{}', '$.a', CAST('[1]' AS nvarchar(max))) => {"a":"[1]"}
    STRING_ESCAPE('a/"', 'json') => a\/\"
""")
def test_json(connection, expression, expected):
    assert answer(connection, expression, expected) == expected
