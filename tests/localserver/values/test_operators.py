from hypothesis import given
from hypothesis import strategies as st

from ssisdb.localserver.values import collation, like
from ssisdb.localserver.values import types as t
from tests.support.answers import answer, cases


@cases("""
    -7 / 2 => int: -3
    -7 % 2 => -1
    1 / 0 => Msg 8134
    1e0 / 0 => Msg 8134
    2147483647 + 1 => Msg 8115
    CAST(255 AS tinyint) + CAST(1 AS tinyint) => Msg 8115
    1 + '2' => 3
    '1' + '2' => 12
    1.5 + 2.25 => numeric(4,2): 3.75
    1.5 * 2.25 => numeric(6,3): 3.375
    2.0 / 3 => numeric(7,6): 0.666666
    5.5 % 2 => numeric(2,1): 1.5
    CAST(1 AS decimal(38,10)) * CAST(0.0000005 AS decimal(38,10)) => decimal(38,6): 0.000001
    $10 / 4 => money: 2.50
    CAST('2024-01-31' AS datetime) + 1.5 => Feb  1 2024 12:00PM
    CAST('2024-01-31' AS date) + 1 => Msg 206
    CAST(1 AS bit) + CAST(1 AS bit) => Msg 8117
    'a' - 'b' => Msg 8117
    1e0 % 2 => Msg 402
    CAST(1 AS sql_variant) + 1 => Msg 257
    12 & 10 | 1 => 9
    ~CAST(1 AS tinyint) => 254
    'a' + NULL => NULL
    LEN(REPLICATE('a', 5000) + REPLICATE('b', 5000)) => 8000
    COALESCE(1, 2.50) => numeric(3,2): 1.00
""")
def test_arithmetic(connection, expression, expected):
    assert answer(connection, expression, expected) == expected


@cases("""
    'abc' = 'ABC  ' => true
    N'é' = N'E' => false
    N'é' = N'E' COLLATE Latin1_General_CI_AI => true
    'a' = 'A' COLLATE Latin1_General_CS_AS => false
    'a' < 'A' COLLATE Latin1_General_CS_AS => true
    'a' < 'A' COLLATE Latin1_General_BIN => false
    N'é' < N'f' AND N'éa' < N'eb' AND '_' < '0' AND '9' < 'a' => true
    'co-p' < 'coop' AND N'coop' < N'co-op' AND N'co-op' < N'cop' => true
    N'coop' = N'co-op' => false
    1 = ' 1' AND 1.50 = 1.5 AND $1.5 > 1 => true
    CAST('2024-01-01 12:00 +02:00' AS datetimeoffset) = CAST('2024-01-01 10:00' AS datetime2) => true
    CAST(1 AS sql_variant) = CAST(1.0 AS sql_variant) => true
    CAST(9 AS sql_variant) < CAST(1e0 AS sql_variant) => true
    CAST(0x01 AS uniqueidentifier) < CAST(0x0000000000000000000001 AS uniqueidentifier) => true
    CAST('a' AS text) = 'a' => Msg 402
    'Smith' LIKE 's[l-n]_t%' => true
    'a1' LIKE '%[^a-z]%' => true
    'B' LIKE '[a-c]' COLLATE Latin1_General_CS_AS => true
    '5%' LIKE '_!%' ESCAPE '!' => true
    'a ' LIKE 'a' => true
    N'a ' LIKE N'a' => false
    'a[' LIKE 'a[' => false
    ']' LIKE '[a!]]' ESCAPE '!' => true
    'b' LIKE '[a!-c]' ESCAPE '!' => false
    '^' LIKE '[!^]' ESCAPE '!' => true
    '!' LIKE '[!^]' ESCAPE '!' => false
    '-' LIKE '[a-]' => true
    CAST(1 AS decimal(38, 0)) = 1.4 => false
    CAST(-1 AS decimal(38, 0)) IN (2.5, -1.0) => true
    CAST(REPLICATE('9', 38) AS decimal(38, 0)) > CAST(0.5 AS decimal(38, 38)) => true
    (SELECT COUNT(*) FROM (SELECT SUM(x) s FROM (VALUES (1.00)) v (x)) w WHERE s < 1.004 AND s > 0.996) = 1 => true
""")
def test_comparisons(connection, expression, expected):
    assert answer(connection, f"IIF({expression}, 'true', 'false')", expected) == expected


@given(st.text("aAbZ0 _-", max_size=4), st.text("aAbZ0 _-", max_size=4), st.sampled_from(collation.SENSITIVITIES[1:]))
def test_the_fast_key_of_ascii_orders_as_the_general_one(left, right, sensitivity):
    key = collation.text_key(sensitivity)
    assert (key(left) < key(right)) == (key("ж" + left) < key("ж" + right))


def test_a_pattern_with_many_wildcards_does_not_backtrack():
    assert like.matcher(t.VARCHAR_MAX)("a" * 5000, "%a" * 50 + "%b") is False
