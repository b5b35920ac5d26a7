from datetime import datetime
from decimal import Decimal

import pytest

from ssisdb.datatypes.types import VariableType
from ssisdb.datatypes.variables import DB_NULL, convert_value, fits, parse_value, value_text
from ssisdb.errors import SsisError


@pytest.mark.parametrize(
    ("text", "type", "value"),
    [
        ("-1", "Boolean", True),
        ("false", "Boolean", False),
        ("0.", "Double", 0.0),
        ("0.80000000000000004", "Double", 0.8),
        ("18446744073709551615", "UInt64", 2**64 - 1),
        ("1.2500", "Decimal", Decimal("1.2500")),
        ("2/28/2014 12:29:00 PM", "DateTime", datetime(2014, 2, 28, 12, 29)),
        ("2017-12-25T01:02:03.5000000-05:00", "DateTime", datetime(2017, 12, 25, 1, 2, 3, 500000)),
    ],
)
def test_saved_values_are_read(text, type, value):
    assert repr(parse_value(text, VariableType(type))) == repr(value)
    assert fits(value, VariableType(type))


@pytest.mark.parametrize("value", ["hunter2", 2**31, None, DB_NULL, [1]])
def test_a_refusal_does_not_show_the_value(value):
    with pytest.raises(SsisError, match="Int32") as refusal:
        convert_value(value, VariableType.INT32)
    assert "hunter2" not in str(refusal.value)


def test_types_are_strict():
    assert not any(fits(value, VariableType.BYTE) for value in (256, True, 1.0, "1", None))


def test_values_as_text():
    values = [True, 0.1, 5.0, Decimal("1.50"), datetime(2020, 4, 2, 16, 37, 17), DB_NULL]
    assert list(map(value_text, values)) == ["True", "0.1", "5", "1.50", "4/2/2020 4:37:17 PM", ""]
