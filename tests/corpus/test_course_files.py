"""Book and classroom packages that come with their input files."""

import csv
from datetime import date

import pytest

from ssisdb.catalog.records import ExecutionFailed
from ssisdb.dtsx.load import load_project
from tests.support.running import run

pytestmark = pytest.mark.slow

DATA_SCIENCE = "PacktPublishing__Hands-On-Data-Science-with-SQL-Server-2017"
CLASSROOM = "JonathanPollyn__SSIS-ETL-Packages"
TRAINING = r"C:\Business\Lectures\Materials\Lecture Materials\Database Development and Reporting\SSIS Training"


def read(file):
    return list(csv.reader(file.read_text("utf-8-sig").splitlines()))[1:]


@pytest.mark.parametrize("directly", [False, True])
def test_product_transformations_gives_its_published_output(corpus, lab, directly):
    chapter = corpus / DATA_SCIENCE / "Chapter08"
    files = lab.copy(chapter / "CSVs", r"C:\SQLDS\CH9_Data_Transformations_with_Other_Tools\CSVs")
    output = files / "ProductsWithCategories.csv"
    published = output.read_text("utf-8-sig").splitlines()
    output.unlink()
    if directly:
        assert run(next(chapter.rglob("ProductTransformations.dtsx")), paths={"C:\\": lab.files}).errors == []
    else:
        lab.deploy(next(chapter.rglob("*.ispac")))
        lab.run("ProductTransformations")
    # The published file was saved again as UTF-8, and SSIS leaves the order of ties undefined.
    written = output.read_text("utf-16").splitlines()
    assert (len(written), written[0], sorted(written)) == (296, published[0], sorted(published))


def test_customers_load_once_the_profiling_task_is_disabled(corpus, lab):
    chapter = corpus / DATA_SCIENCE / "Chapter04"
    files = lab.copy(chapter / "CSVs", r"C:\SQLDS\CSVs")
    database = lab.database("DemoCust")
    lab.deploy(next(chapter.rglob("*.ispac")))
    with pytest.raises(ExecutionFailed, match="Data Profiling Task"):
        lab.run("Package")
    assert database.rows("SELECT OBJECT_ID('Customers')") == [(None,)]

    changes = {r"\Package\Data Profiling Task.Properties[Disable]": "True"}
    changes[r"\Package\Data Flow Task.Properties[DelayValidation]"] = "True"  # Its table is not there yet.
    lab.run("Package", overrides=changes)
    people = enumerate(read(files / "cust_en.txt"), 1)
    expected = [(id, first, last, int(age), int(income)) for id, (first, last, age, income) in people]
    assert database.rows("SELECT * FROM Customers ORDER BY Id") == expected


def deploy_lesson(corpus, lab, name):
    file = corpus / CLASSROOM / "Introduction to SSIS" / f"{name}.dtsx"
    lab.deploy(file)
    lab.create_tables(load_project(file), file.name)


def test_a_first_load_copies_the_airlines(corpus, lab):
    file = lab.copy(corpus / CLASSROOM / "Destination/airlines.csv", rf"{TRAINING}\SSIS Training\Data\airlines.csv")
    deploy_lesson(corpus, lab, "My First SSIS Data Load")
    lab.run("My First SSIS Data Load")
    found = lab.database("etltraining").select("dbo.airlines", ["IATA_CODE", "AIRLINE"])
    assert sorted(found) == sorted(map(tuple, read(file))) and len(found) == 14


def test_a_loop_loads_and_archives_each_matching_file(corpus, lab):
    sources = lab.copy(corpus / CLASSROOM / "Archive", rf"{TRAINING}\SSIS Training\Sources")
    archive = lab.path(rf"{TRAINING}\SSIS Training\Archive\file").parent
    deploy_lesson(corpus, lab, "ForEachLoopCont")
    lab.run("ForEachLoopCont")

    assert [file.name for file in sources.iterdir()] == ["dynamic_data_02.csv"]
    expected = [
        (int(id), title, date.fromisoformat(born), status, gender, date.fromisoformat(hired), int(hours))
        for file in archive.iterdir()
        for id, title, born, status, gender, hired, hours in read(file)
    ]
    found = lab.database("AdventureWorks2014").rows("SELECT * FROM dbo.ContainerTable")
    assert sorted(found) == sorted(expected) and len(found) == 580
