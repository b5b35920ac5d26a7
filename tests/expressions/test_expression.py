"""The rules of the language that the documented cases leave out, and its messages."""

import subprocess
import sys
from datetime import datetime
from decimal import Decimal

import pytest

from ssisdb.cli.eval import GivenScope, GivenVariable
from ssisdb.datatypes.types import VariableType
from ssisdb.expressions import ExpressionError, compile_assignment, compile_expression

STAMP = '(DT_DBTIMESTAMP)"2021-01-03 10:20:30.456"'


def evaluate(text):
    return compile_expression(text, GivenScope([])).evaluate()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 4 - 1", 2),
        ("-7 / 2", -3),
        ("FALSE ? 1 : TRUE ? 2 : 3", 2),
        ("TRUE ? FALSE ? 1 : 2 : 3", 2),
        ("TRUE ? 1 : 1 / 0", 1),
        ("(DT_I4)TRUE", -1),
        ("~170", -171),
        ("ROUND(2.345, 2)", Decimal("2.350")),
        ("(DT_CY)2 / (DT_CY)3", Decimal("0.6667")),
        ("(DT_NUMERIC,5,2)0.29e0", Decimal("0.29")),
        ("HEX((DT_I2)-1)", "FFFF"),
        ('LEN("\\xD83D\\xDE00")', 2),
        ('(DT_WSTR,2 + 1)"abc"', "abc"),
        ('REPLACENULL(NULL(DT_WSTR,1), "longer")', "longer"),
        ("(DT_DATE)-1.25", datetime(1899, 12, 29, 6)),
        (f'DATEPART("ms", {STAMP})', 457),
        (f'DATEPART("wk", {STAMP}) * 10 + DATEPART("dw", {STAMP})', 21),
        (f'DATEADD("ms", 1, {STAMP})', datetime(2021, 1, 3, 10, 20, 30, 457000)),
        (f'DATEDIFF("wk", (DT_DBDATE)"2021-01-02", {STAMP})', 1),
        (f'DATEDIFF("qq", {STAMP}, (DT_DBDATE)"2020-12-31")', -1),
        ('"x"' + ' + "x"' * 5000, "x" * 5001),
        ("FALSE ? 0 : " * 2000 + "1", 1),
        ("TRIM(" * 140 + '"a"' + ")" * 140, "a"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_values(text, expected):
    assert repr(evaluate(text)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ('"a" + 1', "+ 1", "cannot be applied to DT_WSTR and DT_I4"),
        ("TRUE ? 1 : LEN(5)", "5)", "must be a string or BLOB"),
        ("1 +\n  4 / (2 - 2)", "/ (2", "Division by zero. At line 2, character 5"),
        ('"C:\\data"', "\\d", "Write a backslash as \\\\"),
        ("3000000000", "3000", "End it with L"),
        ("(DT_WSTR)1", "(DT_", "(DT_WSTR, length)"),
        ("(DT_WSTR,1)12", "(DT_", "out of range"),
        ("1 == NULL", "NULL", "ISNULL"),
        ("2 = 2", "= 2", "=="),
        ("1 + ", " ", "the expression ends"),
        ("(" * 9000, "(", "nest at most"),
        ("1" + " + 1" * 9000, "+", "at most 300 steps"),
        ('REPLICATE("ab", 2000000000)', "REPL", "at most 100,000,000"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_points_at_its_place(text, place, cause):
    with pytest.raises(ExpressionError) as raised:
        evaluate(text)
    assert cause in str(raised.value)
    assert text[raised.value.position :].startswith(place)


def test_an_assignment_converts_and_a_decimal_variable_keeps_all_its_digits():
    price = GivenVariable("User::price", VariableType.DECIMAL, Decimal(1))
    step = compile_assignment("@price = @price * 1.05", GivenScope([price]))
    step.run()
    step.run()
    assert price.value == Decimal("1.1025")


def test_a_cast_follows_the_variable_that_gives_its_scale():
    scope = GivenScope([GivenVariable("User::places", VariableType.INT32, 1)])
    cut = compile_expression("(DT_NUMERIC, 5, @places)1.234", scope)
    assert cut.evaluate() == Decimal("1.2")
    compile_assignment("@places := @places + 1", scope).run()
    assert cut.evaluate() == Decimal("1.23")


def test_only_a_variable_s_own_expression_may_assign_to_it():
    scope = GivenScope([GivenVariable("User::n", VariableType.INT32, 1)])
    assert compile_expression("@n = 5", scope, assigning_to="User::n").evaluate() == 5
    with pytest.raises(ExpressionError, match="=="):
        compile_expression("@n = 5", scope)


def test_a_failure_does_not_show_a_sensitive_value():
    scope = GivenScope([GivenVariable("$Project::key", VariableType.STRING, "hunter2", sensitive=True)])
    with pytest.raises(ExpressionError) as raised:
        compile_expression("(DT_I4)@[$Project::key]", scope).evaluate()
    assert "hunter2" not in str(raised.value)


def test_variables_are_evaluated_without_polars():
    code = "import sys, ssisdb.cli.eval; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
