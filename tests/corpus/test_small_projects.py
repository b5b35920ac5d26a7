"""Projects of one or two packages, on made-up rows."""

import shutil
from datetime import date, datetime

import pytest

from ssisdb.catalog.records import ExecutionFailed
from ssisdb.dtsx.load import load_package, load_project
from tests.corpus.lab import VERBOSE
from tests.corpus.tables import components, sample_rows, saved_columns
from tests.support.packages import parameter, project_folder
from tests.support.scripts import needs_mono

pytestmark = pytest.mark.slow

TEST_TOOL = "Seddryck__NBi/NBi.Testing"


def deploy(lab, path, **options):
    lab.deploy(path)
    lab.create_tables(load_project(path), *([path.name] if path.suffix == ".dtsx" else []), **options)


def test_an_empty_package_of_ssis_2012_succeeds(corpus, lab):
    lab.deploy(corpus / "Eleven19__SSISManagement/examples/SampleSSISProject")
    [statistic] = lab.client.statistics(lab.run("EmptyParameterlessPackage"))
    assert (statistic.execution_path, statistic.execution_result) == (r"\EmptyParameterlessPackage", 0)


def test_a_table_is_copied_with_its_identity_and_nulls(corpus, lab):
    deploy(lab, corpus / "NowinskiK__ssdt-training/src/SSISDB/DemoForSSDT")
    source, copy = lab.database("AdventureWorks2014"), lab.database("AdventureWorks2014_copy")
    columns = source.tables["Production.Product"]
    copy.execute("DROP TABLE Production.Product")
    copy.create("Production.Product", columns, identity="ProductID")
    copy.execute("ALTER TABLE Production.Product ADD DEFAULT N'Grey' FOR Color")
    rows = sample_rows(columns, 2500, ProductID=range(7, 2507))
    source.insert("Production.Product", columns, rows)
    for _ in range(2):
        lab.run("Copy_AW2014")
        assert copy.select("Production.Product", columns) == rows


def test_the_tutorial_looks_up_currencies_and_dates(corpus, lab):
    deploy(lab, corpus / "ofuen__ssis-etl-package-tutorial/bin/Development/SSIS Tutorial.ispac")
    database = lab.database("AdventureWorksDW2017")
    database.create("dbo.DimCurrency", {"CurrencyKey": "int", "CurrencyAlternateKey": "nchar(3)"})
    database.create("dbo.DimDate", {"DateKey": "int", "FullDateAlternateKey": "date"})
    database.execute(
        "INSERT DimCurrency VALUES (1, 'USD'), (2, 'EUR'), (3, 'CHF')",
        "INSERT DimDate VALUES (20050903, '20050903'), (20051213, '20051213')",
    )
    file = lab.path(r"C:\Users\Oscar\Downloads\Creating a Simple ETL Package\Sample Data\SampleCurrencyData.txt")
    file.write_bytes(b"1.5\tUSD\t9/3/2005 0:00\t0.75\r\n2\tEUR\t12/13/2005 0:00\t1.25\r\n")
    lab.run("Lesson 1")
    found = database.select("dbo.NewFactCurrencyRate", ["DateKey", "AverageRate", "EndOfDayRate"])
    assert found == [(20050903, 1.5, 0.75), (20051213, 2, 1.25)]

    file.write_bytes(b"1\tCHF\t9/3/2005 0:00\t1\r\n")
    with pytest.raises(ExecutionFailed, match="Lookup Currency Key"):
        lab.run("Lesson 1")


def test_phones_are_filtered_through_parameterised_connections(corpus, lab):
    deploy(lab, corpus / "teach-for-america-archive__ssiscicd/SLN_AdventureWorksExample/AdventureWorksExample")
    source = lab.database("AdventureWorksSrc")
    columns = source.tables["Person.PersonPhone"]
    rows = sample_rows(columns, 6, PhoneNumber=["207-1", "1-207", "603-1", "802-1", "516-1", "555-603"])
    source.insert("Person.PersonPhone", columns, rows)
    # Both passwords were saved under their author's key.
    with pytest.raises(ExecutionFailed, match=r"\$Project::AdventureWorks\w+_Conn_Password"):
        lab.run("PKG_PersonPhone_Load")
    lab.run("PKG_PersonPhone_Load", {f"AdventureWorks{end}_Conn_Password": "unused" for end in ("Src", "Tgt")})
    assert lab.database("AdventureWorksTgt").select("Person.PersonPhone", columns) == [rows[5], rows[1]]


@pytest.mark.parametrize("folder", ["Acceptance/Resources/Etl", "Integration/SqlServer/IntegrationService/Resources"])
def test_currencies_go_to_the_unicode_file_that_a_parameter_names(corpus, lab, folder):
    lab.deploy(corpus / TEST_TOOL / folder / "Sample.dtsx")
    database = lab.database("AdventureWorks2012")
    database.create("Sales.Currency", columns := {"CurrencyCode": "nchar(3)", "Name": "nvarchar(50)"})
    database.insert("Sales.Currency", columns, [("PLN", "Złoty")])
    file = lab.path(r"C:\Out\Currencies.txt")
    lab.run("Sample", {"DestinationPath": r"C:\Out\Currencies.txt"})
    assert file.read_bytes() == "\ufeffCurrencyCode;Name\r\nPLN;Złoty\r\n".encode("utf-16-le")


def test_orders_are_split_by_variables_of_three_types(corpus, lab):
    deploy(lab, corpus / TEST_TOOL / "Acceptance/Resources/Etl/DateTime.dtsx")
    limit = datetime(2014, 2, 13, 10)
    orders = [(1211, 1, limit), (1210, 1, limit), (1212, 2, limit), (1213, 1, date(2014, 2, 13)), (1214, 1, limit)]
    columns = ["SalesOrderID", "RevisionNumber", "OrderDate"]
    lab.database("AdventureWorks2012").insert("Sales.SalesOrderHeader", columns, orders)
    sent = """SELECT SUM(rows_sent) FROM catalog.execution_data_statistics
        WHERE execution_id = @id AND destination_component_name = N'Union All'"""
    assert lab.catalog.value(sent, id=lab.run("DateTime", logging_level=VERBOSE)) == 2


def test_a_file_is_filtered_by_a_project_parameter(corpus, lab, tmp_path):
    file = corpus / TEST_TOOL / "Integration/SqlServer/IntegrationService/Resources/SampleCatalogPackage.dtsx"
    lab.deploy(project_folder(tmp_path, "Sample", {file.name: file.read_bytes()}, parameter("CountyFilter", "")))
    header = ",".join(saved_columns(components(load_package(file), "FlatFileSource")[0]))
    rows = [f"{n},FL,{county}{',0' * 15}" for n, county in enumerate(["CLAY", "clay", "LEE", "CLAY"])]
    home = r"C:\Users\pedro morais\Desktop\SampleProject"
    lab.path(rf"{home}\Source Data\FL_insurance_sample.csv").write_text("\r\n".join([header, *rows]))
    output = lab.path(rf"{home}\Destination\Destination.csv")
    lab.run(file.stem, {"CountyFilter": "CLAY"})
    assert output.read_text().splitlines() == [header, rows[0], rows[3]]


@needs_mono
def test_the_framework_s_children_say_who_they_are(scripted, lab, tmp_path):
    for file in (scripted / "aleonard763__SSIS-Framework-Community-Edition-File").rglob("Child?.dtsx"):
        shutil.copy(file, tmp_path)
    lab.deploy(tmp_path)
    for child in ("Child1", "Child3"):
        assert lab.information(lab.run(child), "SCR Who Am I?") == [f"I am {child}.dtsx"]
    with pytest.raises(ExecutionFailed, match=r"Succeed Package\? False"):
        lab.run("Child2")
    execution = lab.run("Child2", overrides={r"\Package.Variables[User::SucceedPackage].Value": "True"})
    assert lab.information(execution, "SCR Succeed Package?") == ["Succeed Package? True"]
