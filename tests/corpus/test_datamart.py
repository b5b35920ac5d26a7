"""The Cookbook's datamart: saved Script Components as sources, transformations and routers."""

from datetime import date, datetime, timedelta

import pytest

from ssisdb.dtsx.load import load_project
from tests.corpus.tables import components, saved_columns
from tests.support.scripts import needs_mono

pytestmark = [pytest.mark.slow, needs_mono]

FOLDER = "PacktPublishing__SQL-Server-2017-Integration-Services-Cookbook/Common files/Datamart/Datamart"


@pytest.fixture
def deploy(scripted, lab):
    def deploy(name, **options):
        file = scripted / FOLDER / f"{name}.dtsx"
        lab.deploy(file)
        lab.create_tables(project := load_project(file), file.name, **options)
        package, path = project.packages[file.name], f"{lab.folder}/{lab.project}"
        # The catalog takes no design value for a required parameter.
        for owner, parameters in ((path, project.parameters), (f"{path}/{file.name}", package.parameters)):
            for parameter in filter(lambda parameter: parameter.required, parameters):
                lab.client.set_parameter(owner, parameter.name, parameter.value)
        return package

    return deploy


@pytest.fixture
def warehouse(lab):
    return lab.database("AdventureWorksLTDW2016")


def test_a_source_makes_every_second_of_a_day(lab, deploy, warehouse):
    deploy("DimTime")
    warehouse.execute("INSERT DW.DimTime2 (TimeKey, AmPm) VALUES ('130509', 'no')")
    lab.run("DimTime")
    moments = (datetime.min + timedelta(seconds=n) for n in range(86_400))
    expected = [(f"{at:%H%M%S}", f"{at:%H:%M:%S}", "PM" if at.hour > 12 else "AM") for at in moments]
    assert warehouse.select("DW.DimTime2", ["TimeKey", "InternationalFullTime", "AmPm"]) == expected


def test_sources_and_transformations_make_a_calendar_in_two_languages(lab, deploy, warehouse):
    deploy("DimDate")
    lab.run("DimDate", {"StartDate": datetime(2023, 12, 1), "EndDate": datetime(2024, 3, 5)})
    days = [date(2023, 12, 1) + timedelta(n) for n in range(95)]
    names = ["FullDate", "DayOfYear", "DayOfTheWeek", "WeekOfYear", "CalendarYearMonth", "IsLastDayOfTheMonth"]
    assert warehouse.select("DW.DimDate", names) == [
        (
            day,
            int(f"{day:%j}"),
            int(f"{day:%w}") + 1,
            int(f"{day:%U}") + (date(day.year, 1, 1).isoweekday() != 7),
            f"{day:%Y%m}",
            (day + timedelta(1)).day == 1,
        )
        for day in days
    ]
    months = warehouse.rows("SELECT DISTINCT LanguageCode, MonthName FROM Util.DateTextTranslation")
    assert {(code, name.lower()) for code, name in months} == {
        *(("en", name) for name in ("december", "january", "february", "march")),
        *(("fr", name) for name in ("decembre", "janvier", "février", "mars")),
    }


def test_a_script_directs_changed_customers_to_a_new_version(lab, deploy, warehouse):
    package = deploy("DimCustomer", identity=lambda *_: "IDCustomer")
    staged = saved_columns(components(package, "OLEDBSource")[0])
    warehouse.create("Staging.StgCustomer", {**staged, "LoadExecutionId": "bigint"})
    rows = [(1, "Anvil", 1), (2, "Brick", 1), (1, "Anvil", 2), (2, None, 2), (3, "Cable", 2)]
    warehouse.insert("Staging.StgCustomer", ["CustomerID", "CompanyName", "LoadExecutionId"], rows)
    for load in (1, 2):
        lab.run("DimCustomer", {"SourceLoadExecutionId": load, "LoadExecutionDate": datetime(2024, 1, load)})
    found = warehouse.select("DW.DimCustomer", ["CustomerID", "CompanyName", "CustomerEffDate", "CustomerEndDate"])
    first, second = datetime(2024, 1, 1), datetime(2024, 1, 2)
    assert sorted(found) == [
        (1, "Anvil", first, None),
        (2, "Brick", first, second),
        (2, "Not available", second, None),
        (3, "Cable", second, None),
    ]
