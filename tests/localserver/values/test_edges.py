"""Whatever the operands, the result is a value of the stated type or one of SQL Server's errors."""

import itertools
import random
from contextlib import suppress

import pytest

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.tds.decoding import read_type
from ssisdb.localserver.tds.encoding import column_encoder, type_info
from ssisdb.localserver.tds.fields import Reader
from ssisdb.localserver.values import functions, operators
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.conversions import converter
from ssisdb.localserver.values.operation import Operand
from tests.support.values import SAMPLES

PARTS = ("year", "qq", "month", "dy", "day", "week", "iso_week", "dw", "hour", "second", "ms", "mcs", "ns", "tz")


def assert_survives_the_wire(value, of):
    data = column_encoder(of)([value])[0]
    _, read = read_type(Reader(type_info(of)), bulk=of.kind in t.OLD_LOBS)
    assert read(data, 0) == (value, len(data)), of


@pytest.mark.parametrize("of", SAMPLES, ids=str)
def test_every_value_is_read_back_from_its_wire_form(of):
    for value in (*SAMPLES[of], None):
        assert_survives_the_wire(value, of)


@pytest.mark.parametrize("style", [None, 2, 109, 126])
def test_conversions(style):
    answered = set()
    for source, target in itertools.product(SAMPLES, repeat=2):
        for value in (*SAMPLES[source], None):
            try:
                convert = converter(source, target, explicit=True, style=style)
                result = convert(value) if convert else value
            except SqlError:
                continue
            assert_survives_the_wire(result, target)
            if result is not None:
                answered.add(target)
    assert answered == set(SAMPLES)


@pytest.mark.parametrize("operator", "+-*/%&")
def test_arithmetic(operator):
    answered = set()
    for left, right in itertools.product(SAMPLES, repeat=2):
        for values in itertools.product(SAMPLES[left][:4], SAMPLES[right][:4]):
            try:
                operation = operators.binary(operator, left, right)
                result = operation.run(*values)
            except SqlError:
                continue
            assert_survives_the_wire(result, operation.type)
            answered.add((left, right))
    assert (t.INT, t.INT) in answered


def test_less_than_mirrors_greater_than():
    answers = set()
    for left, right in itertools.product(SAMPLES, repeat=2):
        for a, b in itertools.product(SAMPLES[left][:3], SAMPLES[right][:3]):
            with suppress(SqlError):
                answers.add(less := operators.comparison("<", left, right)(a, b))
                assert less == operators.comparison(">", right, left)(b, a)
    assert answers >= {True, False}


@pytest.mark.parametrize("name", functions.BINDERS)
def test_functions(name):
    chance = random.Random(name)
    usual = [t.INT, t.varchar(60)] * 15 + [t.DATETIME, t.DATETIMEOFFSET, t.FLOAT] * 3 + list(SAMPLES)
    usual.remove(t.NVARCHAR_MAX if name == "REPLICATE" else t.INT)
    counts, answered = list(range(2 if name == "AT TIME ZONE" else 0, 3 if name == "AT TIME ZONE" else 11)), 0
    for _ in range(500):
        types = chance.choices([t.INT] if name.endswith("PARTS") else usual, k=chance.choice(counts))
        values = [chance.choice([*SAMPLES[of], *SAMPLES[of], None]) for of in types]
        if types and name.startswith("DATE") and not name.endswith("PARTS"):
            types[0], values[0] = t.varchar(9), chance.choice(PARTS)
        try:
            operation = functions.bind(name, [Operand(*pair) for pair in zip(types, values, strict=True)])
            result = operation.run(*values)
        except SqlError as error:
            if error.number in (174, 189):
                counts.remove(len(types))
            continue
        answered += 1
        assert_survives_the_wire(result, operation.type)
    assert answered
