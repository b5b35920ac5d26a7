"""The Daily ETL of WideWorldImporters, between stand-ins that are made from what the package remembers."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from ssisdb.dtsx.load import load_project
from tests.corpus.tables import components, pick, records, sample_rows, saved_columns

pytestmark = pytest.mark.slow

FOLDER = "microsoft__sql-server-samples/samples/databases/wide-world-importers/wwi-ssis/wwi-ssis"
LINEAGE = (
    """CREATE TABLE Integration.Lineage (
        LineageKey int IDENTITY, TableName sysname, Cutoff datetime2(7), Done bit DEFAULT 0, Staged int)""",
    "CREATE TABLE Integration.Years (Year int)",
    "CREATE PROCEDURE Integration.PopulateDateDimensionForYear @Year int AS INSERT Integration.Years VALUES (@Year)",
    """CREATE PROCEDURE Integration.GetLineageKey @TableName sysname, @NewCutoffTime datetime2(7) AS
    SET NOCOUNT ON;
    INSERT Integration.Lineage (TableName, Cutoff) VALUES (@TableName, @NewCutoffTime);
    SELECT MAX(LineageKey) AS LineageKey FROM Integration.Lineage""",
    """CREATE PROCEDURE Integration.GetLastETLCutoffTime @TableName sysname AS
    SELECT ISNULL(MAX(Cutoff), '20121231') AS CutoffTime FROM Integration.Lineage
    WHERE TableName = @TableName AND Done = 1""",
)
UPDATES = """CREATE PROCEDURE Integration.Get{0}Updates
@LastCutoff datetime2(7) = NULL, @NewCutoff datetime2(7) = NULL AS
SET NOCOUNT ON;
SELECT {1} FROM dbo.[{0}] WHERE @LastCutoff IS NULL OR Changed > @LastCutoff AND Changed <= @NewCutoff"""
MIGRATE = """CREATE PROCEDURE Integration.MigrateStaged{0}Data AS
INSERT dbo.[{0}] SELECT * FROM Integration.{0}_Staging;
UPDATE Integration.Lineage SET Done = 1, Staged = (SELECT COUNT(*) FROM Integration.{0}_Staging) WHERE Done = 0"""


def test_each_of_13_tables_gets_the_changes_between_its_cutoffs(corpus, lab):
    lab.deploy(corpus / FOLDER)
    project = load_project(corpus / FOLDER)
    lab.create_tables(project)
    source, warehouse = lab.database("WideWorldImporters"), lab.database("WideWorldImportersDW")
    source.execute("CREATE SCHEMA Integration")
    warehouse.execute("DROP TABLE Integration.City_Staging")
    warehouse.create(
        "Integration.City_Staging", warehouse.tables["Integration.City_Staging"] | {"Location": "geography"}
    )
    warehouse.execute(*LINEAGE)
    now = datetime.now(UTC).replace(tzinfo=None)
    changed = [datetime(2012, 1, 1), now + timedelta(days=1), datetime(2013, 1, 1), now - timedelta(hours=1), now]
    changed[-1] -= timedelta(minutes=10)
    expected = {}
    package = project.packages["DailyETLMain.dtsx"]
    for reader, writer in zip(components(package, "OLEDBSource"), components(package, "OLEDBDestination"), strict=True):
        name = re.search(r"Get(\w+)Updates", reader.properties["SqlCommand"])[1]
        command = reader.properties["SqlCommand"]
        columns = {**saved_columns(reader), "Changed": "datetime2(7)"}
        # WITH RESULT SETS goes by position.
        order = re.findall(r"[(,]\s*(?:\[([^]]+)\]|([A-Za-z]\w+)) +\w", command.partition("SETS")[2])
        source.create(f"dbo.[{name}]", columns)
        rows = sample_rows(columns, 5, Changed=changed)
        source.insert(f"dbo.[{name}]", columns, rows)
        source.execute(UPDATES.format(name, ", ".join(f"[{quoted or bare}]" for quoted, bare in order)))
        warehouse.create(f"dbo.[{name}]", warehouse.tables[f"Integration.{name}_Staging"])
        warehouse.execute(MIGRATE.format(name))
        mapped = {column.name: column.external.name for column in writer.inputs[0].columns}
        due = rows if name == "StockHolding" else rows[2:]
        expected[name] = pick(records(columns, due), mapped), mapped.values()
    assert len(expected) == 13

    lab.run("DailyETLMain")

    for name, (rows, names) in expected.items():
        found = warehouse.select(f"dbo.[{name}]", names)
        assert sorted(found, key=repr) == sorted(rows, key=repr), name
    [(cutoff, count)] = warehouse.rows(
        "SELECT Cutoff, COUNT(*) FROM Integration.Lineage WHERE Done = 1 GROUP BY Cutoff"
    )
    assert count == 13 and cutoff.microsecond == 0 and now - timedelta(minutes=5, seconds=1) <= cutoff < now
    assert warehouse.rows("SELECT Year FROM Integration.Years") == [(now.year,)]

    lab.run("DailyETLMain")

    again = dict(
        warehouse.rows("SELECT TableName, Staged FROM Integration.Lineage WHERE LineageKey > 13 AND Staged > 0")
    )
    assert again == {"Stock Holding": 5, "Purchase": 3}  # The package empties the orders' table for the purchases.
