"""7045kHz/dtsx: configurations, logging, audits, a cache and exported files, on made-up rows."""

import csv
import shutil
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from ssisdb.dtsx.load import load_package, load_project
from tests.corpus.tables import components, sample_rows, saved_columns
from tests.support.scripts import needs_mono

pytestmark = pytest.mark.slow

FOLDER = "7045kHz__dtsx/SSIS_EXAMPLES"
HOME = r"C:\Users\U00001"
COLOR = r"\Package.Variables[User::Color].Properties[Value]"
CONFIGURATION = f"""<?xml version="1.0"?><DTSConfiguration>
<Configuration ConfiguredType="Property" Path="{COLOR}" ValueType="String"><ConfiguredValue>Red</ConfiguredValue>
</Configuration></DTSConfiguration>"""


@pytest.fixture
def deploy(corpus, lab):
    def deploy(name):
        file = corpus / FOLDER / f"{name}.dtsx"
        lab.deploy(file)
        lab.create_tables(load_project(file), file.name)
        return load_package(file)

    return deploy


@pytest.mark.parametrize(("package", "row"), [("ConfigFile", 1), ("ConfigTables", 2)])
def test_the_last_configuration_chooses_the_colour(lab, deploy, package, row):
    columns = saved_columns(components(deploy(package), "OLEDBSource")[0])
    database = lab.database("AdventureWorks2022")
    database.create("Production.Product", columns)
    rows = sample_rows(columns, 5, Color=["Silver", "Red", "Blue", "Black", None], Weight=[Decimal("1.50")] * 5)
    database.insert("Production.Product", columns, rows)
    names = ["ConfigurationFilter", "ConfiguredValue", "PackagePath", "ConfiguredValueType"]
    database.create("dbo.[SSIS Configurations]", dict.fromkeys(names, "nvarchar(255)"))
    database.insert("dbo.[SSIS Configurations]", names, [("Color", "Blue", COLOR, "String")])
    lab.path(rf"{HOME}\source\repos\SSIS.DEMO\SSIS\ColorConfig.dtsConfig").write_text(CONFIGURATION)
    output = lab.path(rf"{HOME}\Desktop\configfile-out.csv")

    lab.run(package)

    [written] = csv.DictReader(output.read_text("cp1252").splitlines())
    expected = dict(zip(columns, map(str, rows[row]), strict=True))
    assert written == expected | {"rowguid": f"{{{expected['rowguid'].upper()}}}"}


def test_loaded_releases_go_one_way_with_duplicates_and_another_without(corpus, lab, tmp_path):
    for name in ("Loader.dtsx", "DupeAlertFail.dtsx"):
        shutil.copy(corpus / FOLDER / name, tmp_path)
    lab.deploy(tmp_path)
    lab.create_tables(load_project(tmp_path), identity=lambda *_: "Id")
    for text in ("1,a\r\n2,b\r\n", "3,c\r\n4,d\r\n3,e\r\n"):
        lab.path(rf"{HOME}\Desktop\inbound.csv").write_text("releaseid,Category\r\n" + text)
        lab.run("Loader")
        lab.run("DupeAlertFail")

    database, columns = lab.database("SSIS"), ["Category", "releaseid", "InsertedBy"]
    assert database.select("demo.DESC_NODUPES", columns) == [("a", 1, "DupeAlertFail"), ("b", 2, "DupeAlertFail")]
    assert database.select("demo.DEST_DUPES", columns) == [("c", 3, "DupeAlertFail"), ("e", 3, "DupeAlertFail")]
    [(started,)] = database.rows("SELECT DISTINCT InsertedAt FROM demo.DEST_DUPES")
    assert abs(started - datetime.now()) < timedelta(days=1)


def test_descriptions_are_appended_to_the_files_that_their_rows_name(lab, deploy):
    deploy("ExportColumn")
    rows = [("crème", r"C:\Out\a.txt"), ("one", r"C:\Out\b.txt"), (" brûlée", r"C:\Out\a.txt")]
    lab.database("SSIS").insert("demo.export_column", ["Description", "FilePath"], rows)
    folder = lab.path(r"C:\Out\a.txt").parent
    lab.run("ExportColumn")
    assert {file.name: file.read_text("cp1252") for file in folder.iterdir()} == {
        "a.txt": "crème brûlée",
        "b.txt": "one",
    }


def test_a_package_exports_its_own_log_as_ssis_did(corpus, lab):
    lab.deploy(corpus / FOLDER / "Expressions.dtsx")
    database = lab.database("PROTO")
    database.execute("CREATE SCHEMA ETC", "CREATE PROCEDURE ETC.GetUtcDate AS SELECT GETUTCDATE() AS UTC_DATE")
    output = lab.path(rf"{HOME}\source\repos\gossisMCP\Documents\SSIS_EXAMPLES\Expressions.csv")
    lab.run("Expressions")  # This makes sysssislog.

    # The published file is what SSIS made of such rows.
    published = (corpus / FOLDER / "Expressions.csv").read_text().splitlines()[:2]
    names = published[0].split(",")[1:]
    values = [None if text == "" else text for text in published[1].split(",", len(names))[1:]]
    database.execute("TRUNCATE TABLE sysssislog")
    database.insert("sysssislog", [n for n in names if n != "databytes"], [[v for v in values if v is not None]])
    lab.run("Expressions")
    assert output.read_text().splitlines()[:2] == published


@needs_mono
def test_a_cache_feeds_a_lookup_and_a_script_lists_the_environment(scripted, lab):
    file = scripted / FOLDER / "Scanner.dtsx"
    lab.deploy(file)
    lab.create_tables(load_project(file), file.name)
    sales = lab.database("AdventureWorks2022")
    sales.insert("Production.Product", ["ProductID", "Name", "Color", "ListPrice"], [(7, "Bell", None, Decimal("2.5"))])
    columns = ["SalesOrderID", "SalesOrderDetailID", "OrderQty", "ProductID", "LineTotal"]
    sales.insert("Sales.SalesOrderDetail", columns, [(1, 2, 3, 7, Decimal("7.5")), (4, 5, 6, 8, Decimal(1))])
    output = lab.path(rf"{HOME}\Desktop\testL.csv")
    lab.run("Scanner")

    assert output.read_text().splitlines() == ["1,2,3,7,7.500000,7,Bell,,2.5"]
    found = dict(lab.database("SSIS").select("temp.LOG", ["Variable", "Value"]))
    assert found["_runtime.Is64Bit"] == "True" and "PATH" in found
    assert not any(lab.server.password in (value or "") for value in found.values())
