"""AndreyQC/CrimeStat.SSIS, from its CSV files through staging to the warehouse."""

import csv
from collections import Counter
from datetime import date

import pytest

from ssisdb.catalog.records import ExecutionFailed
from ssisdb.dtsx.load import load_project
from tests.corpus.lab import SHARE

pytestmark = pytest.mark.slow

YEARS = range(1960, 2016)  # The files go on to 2018, so that some dates are unknown.
# The author left an expression on the variable that the loop sets, so as saved it reads one file six times.
EVERY_FILE = {r"\Package.Variables[User::currentUNCrimeFileName].Properties[EvaluateAsExpression]": "False"}


def read(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.reader(lines))


def integer(text):
    """What TRY_CAST(text AS int) gives, which for a blank or a bare sign is 0."""
    return 0 if text.strip() in ("", "-") else int(text) if text.strip().isdecimal() else None


@pytest.fixture
def sources(corpus, lab):
    folder = corpus / "AndreyQC__CrimeStat.SSIS"
    lab.deploy(folder)
    lab.create_tables(load_project(folder), identity=lambda table, _: f"{table.partition('.')[2]}Key")
    return lab.copy(folder / "CrimeStat.Sources", rf"{SHARE}\CrimeStat.ETL.WorkFolder\DEV")


@pytest.fixture
def database(lab, sources):
    database = lab.database("CrimeStat_DEV")
    # The packages remember these both with text and with numbers, and only text holds the files' blanks and dashes.
    for table in (
        f"staging.{name}" for name in ("UNCrime_typed", "WorldBankPopulation_typed", "WorldBankPopulation_unpivoted")
    ):
        database.execute(f"DROP TABLE {table}")
        database.create(table, dict.fromkeys(database.tables[table], "nvarchar(255)"))
    database.create("dwh.DimDate", {"DateKey": "int", "FullDate": "date"})
    days = [f"({year}0101, '{year}0101')" for year in YEARS]
    database.execute(f"CREATE PROCEDURE dwh.usp_DimDate_Populate AS INSERT dwh.DimDate VALUES {', '.join(days)}")
    for package in ("Staging_Load_Countries", "Staging_Transform_Country", "dwh_Load_DimCountry", "dwh_Load_DimDate"):
        lab.run(package)
    return database


@pytest.fixture
def countries(sources):
    return read(sources / "CrimeStat.Source.Countries/ISOcountries.csv")[1:]


def test_dimensions_are_loaded_once(lab, database, countries):
    lab.run("dwh_Load_DimCountry")
    lab.run("dwh_Load_DimDate")
    loaded = database.select("dwh.DimCountry", ["CountryISOCode", "Country", "Region", "SubRegion"])
    assert sorted(loaded) == sorted([(row[2], row[0], row[5], row[6]) for row in countries] + [("Unknown",) * 4])
    assert database.select("dwh.DimDate", ["FullDate"]) == [(date(year, 1, 1),) for year in YEARS]
    assert ("PackageEnd", 6) in database.rows("SELECT event, COUNT(*) FROM dbo.sysssislog GROUP BY event")


def test_crimes_reach_their_fact_table(lab, sources, database, countries):
    # One file has Year and Rate the other way round, and SSIS would load each as the other.
    folder = sources / "CrimeStat.Source.UNCrime/ConvertedToCSV"
    with pytest.raises(ExecutionFailed, match=r"serious_assault\.csv: The columns are in another order"):
        lab.run("Staging_Load_UNCrime", overrides=EVERY_FILE)
    rows = [(*row[:4], row[5], row[4]) for row in read(folder / "serious_assault.csv")]
    with (folder / "serious_assault.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)

    lab.run("Staging_Load_UNCrime", overrides=EVERY_FILE)
    for package in ("Staging_Transform_UNCrime", "dwh_Load_DimCrimeType", "dwh_Load_FactCrime"):
        lab.run(package)

    known = {row[0].upper(): row[0] for row in countries}
    expected = Counter(
        (
            file.stem.replace("_", " "),
            known.get(country.upper(), "Unknown"),
            int(f"{year}0101") if integer(year) in YEARS else -1,
            integer(count),
        )
        for file in folder.iterdir()
        for _, _, country, count, _, year in read(file)[1:]
        if integer(count) is not None
    )
    found = database.rows("""SELECT t.CrimeTypeName, c.Country, f.DimDateKey, f.NumOfCrime FROM dwh.FactCrime f
        JOIN dwh.DimCrimeType t ON t.DimCrimeTypeKey = f.DimCrimeTypeKey
        JOIN dwh.DimCountry c ON c.DimCountryKey = f.DimCountryKey""")
    assert len(found) > 5000 and Counter(found) == expected


def test_populations_are_unpivoted_into_their_fact_table(lab, sources, database, countries):
    for package in ("Staging_Load_WorldBank", "Staging_Transform_WorldBank", "dwh_Load_FactPopulation"):
        lab.run(package)

    header, *rows = read(sources / "CrimeStat.Source.WorldBank/WorldBankPopulation.csv")
    codes = {row[2] for row in countries}
    expected = Counter(
        (row[1], int(f"{year}0101") if int(year) in YEARS else -1, integer(people))
        for row in rows
        for year, people in zip(header[4:-1], row[4:-1], strict=True)
        if row[1] in codes
    )
    found = database.rows("""SELECT c.CountryISOCode, f.DimDateKey, f.Population FROM dwh.FactPopulation f
        JOIN dwh.DimCountry c ON c.DimCountryKey = f.DimCountryKey""")
    assert len(found) > 10_000 and Counter(found) == expected
