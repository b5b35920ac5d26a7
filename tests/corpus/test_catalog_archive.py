"""aleonard763/SSIS-Catalog-Archive: a controller and 21 children copy what is new in 16 tables."""

import shutil

import pytest

from ssisdb.dtsx.load import load_project
from tests.corpus.tables import sample_rows

pytestmark = pytest.mark.slow


def test_each_run_archives_the_rows_that_are_new(corpus, lab, tmp_path):
    # The .dtproj lists a package that the repository lacks.
    saved = corpus / "aleonard763__SSIS-Catalog-Archive/Archive_SSISDB"
    folder = shutil.copytree(saved, tmp_path / "Archive", ignore=shutil.ignore_patterns("*.dtproj"))
    lab.deploy(folder)
    lab.create_tables(load_project(folder))
    source, archive = lab.database("SSISDB"), lab.database("SSISDBArchive")
    tables = {name: columns for name, columns in archive.tables.items() if name.startswith("internal.")}
    assert len(tables) == 16
    rows = {}
    for table, columns in tables.items():
        source.create(table, columns)
        # Row n of every table belongs to operation n, to execution n, and so on.
        keys = {name: range(1, 6) for name, type in columns.items() if name.endswith("id") and type.kind.name == "I8"}
        rows[table] = sample_rows(columns, 5, **keys)

    for new in (slice(0, 2), slice(2, 5)):
        for table, columns in tables.items():
            source.insert(table, columns, rows[table][new])
        lab.run("_SSISDBArchive_Controller")
        for table, columns in tables.items():
            assert sorted(archive.select(table, columns), key=repr) == sorted(source.select(table, columns), key=repr)
    assert archive.select("etl.operation_id", ["operation_id", "status_flag"]) == [(n, "P") for n in range(1, 6)]
