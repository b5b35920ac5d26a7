"""Command lines and configurations name no locale, so a value must mean the same in all."""

from datetime import datetime

import pytest

from ssisdb.dtsx.model import ConfigurationKind
from ssisdb.jobs.command import parse_step
from ssisdb.jobs.options import BadCommand
from tests.support.packages import assign, configuration, oledb, package, variable
from tests.support.running import run

V = r"\Package.Variables[User::v].Properties[Value]"
SAVED = datetime(2000, 1, 1)
AUSTRALIA = 3081


def par(text):
    return parse_step(rf'/ISServer \SSISDB\F\P\X.dtsx /Par "D(DateTime);{text}"').parameters["$Package::D"]


def set_to(text, saved=SAVED):
    return run(package(variable("v", saved)), overrides={V: text})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("25/10/2024 8:00:00 PM", datetime(2024, 10, 25, 20)),
        ("10/25/2024 8:00:00 PM", datetime(2024, 10, 25, 20)),
        ("10/10/2024", datetime(2024, 10, 10)),
        ("03.10.2024 08:00", datetime(2024, 10, 3, 8)),
        ("3 Oct 2024", datetime(2024, 10, 3)),
    ],
)
def test_a_date_that_can_mean_one_day_is_read(text, value):
    assert (par(text), set_to(text).variables["v"]) == (value.isoformat(), value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3/10/2024 8:00:00 AM", "cannot be told apart"),
        ("11/12/2024 8:00:00 AM", "cannot be told apart"),
        ("03/04/2024 08:00:00 AM", "cannot be told apart"),
        ("3-4-2024", "cannot be told apart"),
        ("24-03-05", "fewer than four digits"),
    ],
)
def test_a_date_that_can_mean_two_days_is_refused(text, cause):
    assert cause in set_to(text).errors[0]
    with pytest.raises(BadCommand, match=cause):
        par(text)


def test_a_comma_in_a_number_is_refused():
    assert "decimals or thousands" in set_to("2,250", 1.5).errors[0]


def test_the_package_s_own_date_has_the_month_first():
    copy = assign("Copy", "@[User::v] = @[System::CreationDate]")
    ran = run(package(variable("v", SAVED), copy, CreationDate="3/10/2024 8:00:00 AM", LocaleID=AUSTRALIA))
    assert ran.variables["v"] == datetime(2024, 3, 10, 8)


@pytest.fixture
def configured(tmp_path):
    def configured(value, tag="Configuration", start="", **attributes):
        entry = f'<{tag} Path="{V}" ValueType="DateTime"><ConfiguredValue>{value}</ConfiguredValue></{tag}>'
        (tmp_path / "a.dtsConfig").write_text(f"{start}<DTSConfiguration><!-- c -->{entry}</DTSConfiguration>")
        source = configuration("c", ConfigurationKind.XML_FILE, str(tmp_path / "a.dtsConfig"))
        return run(package(variable("v", SAVED), source, EnableConfig=True, **attributes))

    return configured


def test_a_configured_date_has_the_month_first_only_where_the_package_has(configured):
    assert configured("3/10/2024").variables["v"] == datetime(2024, 3, 10)
    assert configured("3.10.2024").variables["v"] == datetime(2024, 10, 3)
    assert "cannot be told apart" in configured("3/10/2024", LocaleID=AUSTRALIA).errors[0]


def test_a_table_s_date_is_read_as_a_file_s(database):
    database.execute(
        "CREATE TABLE c (ConfigurationFilter nvarchar(9), ConfiguredValue nvarchar(99), PackagePath nvarchar(99), "
        f"ConfiguredValueType nvarchar(20)); INSERT c VALUES ('f', '3/10/2024', '{V}', 'DateTime')"
    )
    parts = oledb("db", database.connection_string), configuration("c", ConfigurationKind.SQL_SERVER, '"db";"c";"f";')
    assert run(package(variable("v", SAVED), *parts, EnableConfig=True)).variables["v"] == datetime(2024, 3, 10)


@pytest.mark.parametrize(
    ("value", "options", "cause"),
    [
        ("2024-10-03", {"tag": "configuration"}, "<configuration> stands where"),
        ("2024-10-&x;3", {"start": '<!DOCTYPE a SYSTEM "a.dtd">'}, "Entity 'x' not defined"),
        ("2024-10-03", {"start": '<?xml version="1.0" encoding="utf-16"?>'}, "declares UTF-16"),
    ],
)
def test_a_configuration_file_that_would_be_misread_is_refused(configured, value, options, cause):
    assert cause in configured(value, **options).errors[0]
