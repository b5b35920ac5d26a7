"""BryceStPierre/ActivityAnalysis: quoted CSV files become tabbed text, which a loop bulk-inserts."""

import csv

import pytest

from ssisdb.dtsx.load import load_project

pytestmark = pytest.mark.slow

FOLDER = "BryceStPierre__ActivityAnalysis/DataSetETL"


def test_every_export_is_converted(corpus, lab):
    lab.deploy(corpus / FOLDER)
    packages = load_project(corpus / FOLDER).packages
    converters = [package for name, package in packages.items() if name.startswith("Convert")]
    assert len(converters) == 10
    for package in converters:
        source, target = package.connections
        names = [column.name for column in source.columns]
        rows = [{name: f'é, "{n}" {at}' if at != n else "" for at, name in enumerate(names)} for n in range(3)]
        with lab.path(r"C:\In\a.csv").open("w", encoding="cp1252", newline="") as file:
            file.write(
                f"A title{source.properties['HeaderRowDelimiter']}" * source.properties.integer("HeaderRowsToSkip")
            )
            writer = csv.DictWriter(file, names, lineterminator=source.columns[-1].delimiter)
            if source.properties.flag("ColumnNamesInFirstDataRow"):
                writer.writeheader()
            writer.writerows(rows)

        lab.run(package.file_name.removesuffix(".dtsx"), {"sInputPath": r"C:\In\a.csv", "sOutputPath": r"C:\In\a.txt"})

        lines = lab.path(r"C:\In\a.txt").read_text("cp1252").splitlines()
        written = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
        assert written == [{name.strip(): text for name, text in row.items()} for row in rows], package.file_name
        assert list(written[0]) == [column.name for column in target.columns]


def test_a_loop_bulk_inserts_each_listed_file_into_its_table(corpus, lab):
    lab.deploy(corpus / FOLDER)
    listed, stage = lab.database("ActivityAnalysisMeta"), lab.database("ActivityAnalysisStage")
    listed.create("Integration.ExtractDataSets", columns := {"SourceTable": "varchar(102)", "FilePath": "varchar(250)"})
    listed.insert("Integration.ExtractDataSets", columns, [("Source.A", r"C:\In\a.txt"), ("Source.B", r"C:\In\b.txt")])
    stage.create("Source.A", {"n": "int", "text": "nvarchar(9)"})
    stage.create("Source.B", {"text": "nvarchar(9)"})
    stage.execute("INSERT Source.B VALUES ('old')")
    lab.path(r"C:\In\a.txt").write_bytes("n\ttext\r\n1\tZoë\r\n2\t\r\n".encode())
    lab.path(r"C:\In\b.txt").write_bytes(b"text\r\nnew\r\n")
    lab.path(r"C:\Users\bryce\Data\__Active\ApplePodcasts\Your Podcasts.txt").touch()
    lab.run("ExtractTextDataSets")
    assert stage.select("Source.A", ["n", "text"]) == [(1, "Zoë"), (2, None)]
    assert stage.select("Source.B", ["text"]) == [("new",)]
