"""Whole columns convert exactly as their values do one by one, and ordinary ones without the slow path."""

import itertools
import math
import random
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import polars as pl
import pytest

from ssisdb.datatypes import locales
from ssisdb.datatypes.casts import can_cast, caster
from ssisdb.datatypes.columns import from_python, polars_type, to_python
from ssisdb.datatypes.convert import cause_of, convert, converted_by_kernel, iso_text, text_of
from ssisdb.datatypes.families import NUMBERS, TEMPORALS
from ssisdb.datatypes.moments import with_seventh_digit
from ssisdb.datatypes.names import parse_type
from ssisdb.datatypes.problems import ConversionError, Problem
from ssisdb.datatypes.types import DataType, Kind
from ssisdb.errors import Unsupported
from ssisdb.settings import Settings
from tests.support.flows import Flow
from tests.support.flows_transforms import derive
from tests.support.sample_values import TYPES, exactly, sample_values

TEXT = DataType(Kind.WSTR)
GERMAN, BRITISH, FRENCH, SWEDISH, BRAZILIAN = 1031, 2057, 1036, 1053, 1046
INVALID, TRUNCATED, OVERFLOW = Problem


def one(value, source, target, locale_id=1033, fast_parse=False):
    try:
        return None if value is None else caster(source, target, locale_id, fast_parse)(value), None
    except ConversionError as error:
        return error.value, error.problem


def assert_agrees(values, source, target, locale_id=1033, fast_parse=False):
    converted = convert(from_python(values, source), source, target, locale_id, fast_parse=fast_parse)
    assert converted.values.dtype == polars_type(target)
    problems = [None] * len(values) if converted.problems is None else converted.problems.to_list()
    for value, result, problem in zip(values, to_python(converted.values, target), problems, strict=True):
        expected, expected_problem = one(value, source, target, locale_id, fast_parse)
        assert (exactly(result), problem) == (exactly(expected), expected_problem), (value, target)


@pytest.mark.parametrize("name", TYPES)
def test_values_survive_a_column(name):
    values = sample_values(TYPES[name], 200)
    column = from_python(values, TYPES[name])
    assert list(map(exactly, to_python(column, TYPES[name]))) == list(map(exactly, values))


@pytest.mark.parametrize("name", TYPES)
def test_columns_convert_as_their_values_do(name):
    for target in TYPES.values():
        if can_cast(TYPES[name], target):
            assert_agrees(sample_values(TYPES[name], 250), TYPES[name], target)


def test_rare_spellings_are_not_taken_for_bad_values():
    texts = ["(12)", "(1", "12-", " $ 5", "€5", "1e3", ".5", "TRUE ", "-1", "May 5, 2021", "März 2021", "5 pm", "T1030"]
    texts += ["10:30", "{" + str(UUID(int=1)) + "} ", "\xa01", "n/a", "", " ", "May-2021 1:00"]
    texts += ["kr 5", "kr5", "R$ 5", "e5", "inf", "NaN", "[5]", "_5", "CHF 5"]
    locale_ids = (1033, GERMAN, FRENCH, SWEDISH, BRAZILIAN)
    for target, locale_id, fast_parse in itertools.product(TYPES.values(), locale_ids, (False, True)):
        assert_agrees(texts * 7, TEXT, target, locale_id, fast_parse)


@pytest.mark.parametrize(
    "name", ["CY", "NUMERIC,9,2", "NUMERIC,18,0", "NUMERIC,38,10", "DATE", "DBTIMESTAMP", "WSTR,60"]
)
def test_doubles_near_a_step_convert_as_one_by_one(name):
    source = random.Random(name)
    steps = [round(source.uniform(-1, 1) * 10 ** source.randint(0, 13), source.randint(0, 6)) for _ in range(2000)]
    steps += [10.0**power for power in range(-8, 18)]
    for limit in (math.inf, 1000):  # The margin of doubt follows the largest value.
        some = [step for step in steps if abs(step) < limit]
        assert_agrees([*some, *(math.nextafter(step, 0) for step in some), math.nan, limit], TYPES["R8"], TYPES[name])


def damaged(texts, source):
    def damage(text):
        at = source.randrange(len(text) + 1)
        return text[:at] + source.choice([*"09 .,-+e:/x", "60", ""]) + text[at + source.randint(0, 1) :]

    return [damage(text) if text and source.random() < 0.2 else text for text in texts]


@pytest.mark.parametrize(("locale_id", "fast_parse"), [(1033, False), (GERMAN, False), (BRITISH, False), (1033, True)])
@pytest.mark.parametrize("family", [NUMBERS, TEMPORALS], ids=["numbers", "dates"])
def test_written_values_and_damaged_ones_are_read_as_one_by_one(family, locale_id, fast_parse):
    source = random.Random(locale_id)
    types = [data_type for data_type in TYPES.values() if data_type.kind in family]
    for written in types:
        values = sample_values(written, 300)
        texts = text_of(from_python(values, written), written, locale_id).to_list()
        assert texts == [one(value, written, TEXT, locale_id)[0] for value in values]
        for target in (written, *source.sample(types, 3)):
            assert_agrees(damaged(texts, source), TEXT, target, locale_id, fast_parse)
            assert_agrees([text and f" {text}  " for text in texts], TEXT, target, locale_id, fast_parse)


ORDINARY = [
    ("-12", "I4", 1033, -12),
    ("   12", "I4", 1033, 12),
    ("12.00", "I4", 1033, 12),
    ("$1,234.50", "CY", 1033, Decimal("1234.5")),
    ("1.239", "NUMERIC,9,2", 1033, Decimal("1.23")),
    ("1.234,56", "NUMERIC,9,2", GERMAN, Decimal("1234.56")),
    ("1 234,5", "R8", FRENCH, 1234.5),
    ("9" * 28 + "." + "9" * 10, "NUMERIC,38,10", 1033, Decimal("9" * 28 + "." + "9" * 10)),
    ("2020-02-29", "DBDATE", GERMAN, date(2020, 2, 29)),
    ("01.02.2020", "DBDATE", GERMAN, date(2020, 2, 1)),
    ("1/2/2020", "DBDATE", BRITISH, date(2020, 2, 1)),
    ("1/2/2020 4:37:17 PM", "DATE", 1033, datetime(2020, 1, 2, 16, 37, 17)),
    ("2020-04-02 16:37:17.250000000", "DBTIMESTAMP", 1033, datetime(2020, 4, 2, 16, 37, 17, 250000)),
    ("2020-04-02T16:37:17", "DBTIMESTAMP", GERMAN, datetime(2020, 4, 2, 16, 37, 17)),
    ("2020-04-02T16:37:17.25Z", "DBTIMESTAMP", 1033, datetime(2020, 4, 2, 16, 37, 17, 250000)),
    ("16:37", "DBTIME", 1033, time(16, 37)),
    ("9999-12-31 23:59:59.9999999", "DBTIMESTAMP2,7", 1033, with_seventh_digit(datetime.max, 9)),
    (
        "2020-01-02 03:04:05 -03:30",
        "DBTIMESTAMPOFFSET,0",
        1033,
        datetime(2020, 1, 2, 3, 4, 5, 0, timezone(-timedelta(hours=3.5))),
    ),
    ("café", "STR,4,1252", 1033, "café"),
]


@pytest.mark.parametrize(("text", "name", "locale_id", "expected"), ORDINARY)
def test_ordinary_text_is_read_by_a_kernel(text, name, locale_id, expected):
    target = parse_type(f"DT_{name}")
    result = converted_by_kernel(pl.Series([text] * 100), TEXT, target, locale_id)
    assert set(map(exactly, to_python(result, target))) == {exactly(expected)}
    assert_agrees(damaged([text] * 300, random.Random(text)), TEXT, target, locale_id)


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("2.5", "I4", (2, None)),
        ("(12)", "I4", (-12, None)),
        ("1,5", "R8", (None, INVALID)),
        ("1_000", "I4", (None, INVALID)),
        ("nan", "R8", (None, INVALID)),
        ("", "I4", (None, INVALID)),
        ("256", "UI1", (None, OVERFLOW)),
        ("1e999", "R8", (None, OVERFLOW)),
        ("13/1/2020", "DBDATE", (None, INVALID)),
        ("13/1/20", "DBDATE", (None, INVALID)),
        ("1/2/30", "DBDATE", (date(1930, 1, 2), None)),
        ("05-Mar-21", "DBDATE", (date(2021, 3, 5), None)),
        ("March 5, 2021", "DBDATE", (date(2021, 3, 5), None)),
        ("20200102", "DBDATE", (None, INVALID)),
        ("2020-02-30", "DBDATE", (None, INVALID)),
        ("2020-01-02 00:00:00.129", "DBTIMESTAMP2,2", (datetime(2020, 1, 2, 0, 0, 0, 120000), TRUNCATED)),
        ("a😀", "WSTR,2", ("a", TRUNCATED)),
        ("a日", "STR,9,1252", ("a?", TRUNCATED)),
        ("日本", "STR,3,932", ("日", TRUNCATED)),
    ],
)
def test_unusual_text(text, name, expected):
    assert one(text, TEXT, parse_type(f"DT_{name}")) == expected


@pytest.mark.parametrize(
    ("value", "name", "text"),
    [
        (0.0011, "R4", "0.0011"),
        (0.00097, "R4", "9.6999999E-4"),
        (0.8, "R8", "0.80000000000000004"),
        (0.05, "R8", "5.0000000000000003E-2"),
        (-120.0, "R8", "-120"),
        (Decimal("-0.5"), "NUMERIC,9,2", "-.50"),
        (Decimal("120"), "CY", "120"),
        (datetime(2020, 4, 2), "DATE", "4/2/2020"),
        (datetime(2020, 4, 2, 0, 7), "DATE", "4/2/2020 12:07:00 AM"),
    ],
)
def test_text_forms(value, name, text):
    column = from_python([value] * 2000, TYPES[name])
    assert set(converted_by_kernel(column, TYPES[name], TEXT, 1033)) == {text}


@pytest.mark.parametrize("name", ["R4", "R8"])
def test_long_columns_of_floats_are_written_as_one_by_one(name):
    assert_agrees(sample_values(TYPES[name], 5000), TYPES[name], TEXT)


def test_iso_text_keeps_the_first_year_and_the_seventh_digit():
    data_type = TYPES["DBTIMESTAMP2,7"]
    column = from_python([with_seventh_digit(datetime.min, 1), None], data_type)
    assert iso_text(column, data_type).to_list() == ["0001-01-01 00:00:00.0000001", None]


@pytest.mark.parametrize(
    ("text", "name", "locale_id", "cause"),
    [
        ("25/03/2024", "DBDATE", 1033, "month first"),
        ("03/25/2024 10:00", "DBTIMESTAMP", BRITISH, "day first"),
        ("02/01/2024", "DBDATE", 1053, "year first"),
        ("20240325", "DBTIMESTAMP", 1033, "FastParse"),
        ("1.234,5", "R8", 1033, 'decimals with "."'),
        ("1.5", "CY", GERMAN, 'decimals with ","'),
    ],
)
def test_text_of_another_locale_is_not_guessed_at(text, name, locale_id, cause):
    column = pl.Series([text] * 100)
    assert set(convert(column, TEXT, TYPES[name], locale_id).problems) == {INVALID}
    assert cause in cause_of(column, 7, TEXT, TYPES[name], locale_id, False)


def test_a_time_takes_the_date_of_the_execution_s_time_zone():
    flow = Flow()
    flow.collect(derive(flow, flow.rows({"t": "DBTIME"}, [(time(9),)]), {"d": ("DBTIMESTAMP", "(DT_DBTIMESTAMP){t}")}))
    # These two are 26 hours apart, so they never share a date.
    east, west = (flow.run(settings=Settings(timezone=zone)).rows()[0][1] for zone in ("Etc/GMT-14", "Etc/GMT+12"))
    assert (east - west).days in (1, 2) and east.time() == time(9)


def test_the_fraction_of_a_dt_date_is_never_a_truncation():
    moment = datetime(2024, 1, 2, 3, 4, 5, 817521)
    assert one(moment, TYPES["DATE"], TYPES["DBTIMESTAMP"]) == (moment.replace(microsecond=817000), None)


@pytest.mark.parametrize("locale_id", locales._LOCALES)
def test_each_locale_reads_what_it_writes(locale_id):
    for name, value in (("DATE", datetime(2021, 3, 4, 15, 6, 7)), ("CY", Decimal("-1234.5"))):
        text = text_of(from_python([value] * 70, TYPES[name]), TYPES[name], locale_id)
        assert set(convert(text, TEXT, TYPES[name], locale_id).values) == {value}


def test_an_unknown_locale_is_refused_by_name():
    with pytest.raises(Unsupported, match="locale 1234"):
        convert(pl.Series(["1"]), TEXT, TYPES["R8"], 1234)
