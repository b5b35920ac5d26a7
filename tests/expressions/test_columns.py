"""An expression gives a column what it gives each row alone, errors included."""

import itertools
import random

import polars as pl
import pytest

from ssisdb.cli.eval import GivenScope, GivenVariable
from ssisdb.datatypes.columns import from_python, polars_type, to_python
from ssisdb.datatypes.families import DATES, NUMBERS, TEMPORALS
from ssisdb.expressions import ExpressionError, compile_expression
from ssisdb.expressions import columns as codes
from ssisdb.expressions.columns import InputColumn, compile_column_expression
from ssisdb.expressions.date_functions import DATE_PARTS
from tests.support.sample_values import TYPES, exactly, sample_values

ROWS = 150
NUMERIC = [name for name, data_type in TYPES.items() if data_type.kind in NUMBERS]
TEMPORAL = [name for name, data_type in TYPES.items() if data_type.kind in TEMPORALS]
TEXT = "WSTR,60"


def evaluated(text, **columns):
    """Evaluate over columns given as (type, values). The text spells them as variables."""
    inputs = [InputColumn(at, name, TYPES[type], name) for at, (name, (type, _)) in enumerate(columns.items())]
    batch = pl.DataFrame({name: from_python(values, TYPES[type]) for name, (type, values) in columns.items()})
    compiled = compile_column_expression(text.replace("@", ""), GivenScope([]), inputs)
    result = compiled.evaluate(batch)
    assert result.values.dtype == polars_type(compiled.type), text
    errors = [None] * batch.height if result.errors is None else result.errors.to_list()
    return list(zip(to_python(result.values, compiled.type), errors, strict=True))


def assert_agrees(text, *types):
    columns = {name: (type, sample_values(TYPES[type], ROWS, name)) for name, type in zip("abc", types, strict=False)}
    variables = [GivenVariable(f"User::{name}", TYPES[type], None) for name, (type, _) in columns.items()]
    scalar = compile_expression(text, GivenScope(variables))
    for index, (value, error) in enumerate(evaluated(text, **columns)):
        for variable, (_, values) in zip(variables, columns.values(), strict=True):
            variable.value = values[index]
        row = (text, types, [variable.value for variable in variables])
        try:
            expected = exactly(scalar.evaluate())
        except ExpressionError:
            assert error is not None, row
            assert value is None or error == codes.TRUNCATED, row
        else:
            if isinstance(expected, float) and text.startswith(("EXP", "LN", "LOG", "POWER")):
                expected = pytest.approx(expected, rel=1e-14)
            assert (exactly(value), error) == (expected, None), row


@pytest.mark.parametrize("operator", ["+", "-", "*", "/", "<", "=="])
def test_arithmetic_and_comparison(operator):
    pairs = [pair for pair in itertools.combinations_with_replacement(NUMERIC, 2) if "UI8" not in pair]
    for first, second in [*random.Random(operator).sample(pairs, 45), ("UI8", "UI8"), ("CY", "CY"), ("I8", "I8")]:
        assert_agrees(f"@a {operator} @b", first, second)
        assert_agrees(f"@b {operator} (DT_UI1)7", first, second)
        assert_agrees(f"-0.3 {operator} @a", first)


@pytest.mark.parametrize("text", ["@a % @b", "@a % -3", "@a & @b", "6 | @a", "@a ^ 5", "~@a", "-@a", "HEX(@a)"])
def test_integer_operators(text):
    for first, second in (("I1", "I1"), ("I2", "I4"), ("I8", "I8")):
        assert_agrees(text, first, second)


@pytest.mark.parametrize(
    "text",
    [f"{name}(@a)" for name in ["ABS", "CEILING", "FLOOR", "SIGN", "SQUARE", "SQRT", "EXP", "LN", "LOG"]]
    + ["ROUND(@a, 0)", "ROUND(@a, 1)", "ROUND(@a, @b)", "POWER(@a, @b)", "POWER(@a, 0.5)", "POWER(1, @a)"],
)
def test_mathematical_functions(text):
    for name in NUMERIC:
        assert_agrees(text, name, "I1")


STRING_EXPRESSIONS = """
    LEN(@a); UPPER(@a); LOWER(@a); TRIM(@a); LTRIM(@a); RTRIM(@a); REVERSE(@a); CODEPOINT(@a); @a + "-" + @b
    LEFT(@a, @c); LEFT(@a, 2); LEFT("abcdef", @c); RIGHT(@a, @c); RIGHT(@a, 0); RIGHT("abcdef", @c)
    SUBSTRING(@a, @c, 2); SUBSTRING(@a, 2, @c); SUBSTRING("abcdef", @c, 1); SUBSTRING("abcdef", 2, @c)
    SUBSTRING(@a, 0, 1)
    FINDSTRING(@a, "a", 1); FINDSTRING(@a, "aa", 2); FINDSTRING(@a, @b, 1); FINDSTRING("a,b", @a, 1)
    FINDSTRING(@a, "a", @c); FINDSTRING(@a, "", 1); FINDSTRING((DT_WSTR,9)@c, (DT_WSTR,1)(@c & 3), 2)
    REPLACE(@a, "a", "$1"); REPLACE(@a, "", "x"); REPLACE(@a, @b, "x"); REPLACE("banana", "a", @a)
    REPLICATE(@a, @c); REPLICATE("é0", @c); REPLICATE(@a, 2); REPLICATE(@a, 0)
    TOKEN(@a, ",^]", @c); TOKEN(@a, " ", 2); TOKEN(@a, @b, 1); TOKEN("a b c", " ", @c); TOKENCOUNT(@a, ", -")
    @a < @b; @a >= "b"; @a == @b; "a" != @a; (DT_WSTR,3)@a + "x"; (DT_STR,4,1252)@a
    REPLACENULL(@a, @b); REPLACENULL(@c, @a); REPLACENULL(@c, 0); REPLACENULL(5, @c); ISNULL(@a); ISNULL(1 / @c)
    @c == 0 ? 0 : 100 / @c; @c > 5 ? @a : @c > 0 ? "low" : @c < -9 ? NULL(DT_WSTR,1) : @b; TRUE ? @a : @b
    FALSE ? @c : 1; @c > 0 ? 1 / 0 : 1.5; 9 / @c > 1 ? 1 : 2; @c != 0 && 9 / @c > 1
    @c == 0 || 9 / @c > 1 || @a == ""; FALSE && 9 / @c > 1
    !(@a == "") && TRUE; (@c > 0) == (@a > "a"); NULL(DT_I4) + @c; (@c > 0 ? 1 : 2) + (DT_I4)@a; (DT_I4)(@c > 0)
"""


@pytest.mark.parametrize("text", [text.strip() for text in STRING_EXPRESSIONS.strip().replace("\n", ";").split(";")])
def test_strings_nulls_and_conditions(text):
    assert_agrees(text, TEXT, TEXT, "I1")


@pytest.mark.parametrize("part", sorted(set(DATE_PARTS.values())))
def test_date_functions(part):
    for name in TEMPORAL:
        assert_agrees(f'DATEPART("{part}", @a)', name)
        assert_agrees(f'DATEADD("{part}", @b, @a)', name, "I4")
        assert_agrees(f'DATEDIFF("{part}", @a, @b)', name, "DBTIMESTAMP")
    assert_agrees(f'DATEADD("{part}", -13, @a)', "DATE")
    assert_agrees(f'DATEADD("{part}", @a, (DT_DATE)"2020-01-31")', "I8")


def test_dates_of_different_types_compare_and_meet():
    for first, second in itertools.combinations([name for name in TEMPORAL if TYPES[name].kind in DATES], 2):
        assert_agrees("@a <= @b", first, second)
        assert_agrees("@c ? @a : @b", first, second, "BOOL")
        assert_agrees("@c ? @a : @a", second, first, "BOOL")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 / @a", (None, codes.DIVISION_BY_ZERO)),
        ("@a + 2147483647 + 1", (None, codes.OVERFLOW)),
        ("(DT_I2)(1 / @a)", (None, codes.CAST_FAILED)),
        ("@a == 0 ? 1 / @a : 1", (None, codes.CONDITIONAL_FAILED)),
        ('LEFT("a", @a - 1)', (None, codes.FUNCTION_FAILED)),
        ('(DT_WSTR,2)((DT_WSTR,1)@a + "abc") + "!"', ("0a!", codes.TRUNCATED)),
        ('(DT_I4)(DT_WSTR,2)((DT_WSTR,1)@a + "abc")', (None, codes.CAST_FAILED)),
    ],
)
def test_a_bad_row_gets_the_code_of_its_outermost_failure(text, expected):
    assert evaluated(text, a=("I4", [0, None])) == [expected, (None, None)]
