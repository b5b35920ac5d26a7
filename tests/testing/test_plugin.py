"""The `ssisdb` fixture, as a user's tests get it. examples/pytest has the whole story."""

import subprocess
import sys

import pytest

from ssisdb.catalog.records import ExecutionFailed
from tests.support.packages import ispac, oledb, package, sql


@pytest.mark.slow
@pytest.mark.parametrize("turn", [1, 2])
def test_each_test_has_a_fresh_server_that_stands_for_every_saved_one(ssisdb, turn):
    assert ssisdb.sql("SELECT name FROM catalog.folders") == []
    ssisdb.sql("CREATE DATABASE Sales\nGO\nUSE Sales\nCREATE TABLE t (n int PRIMARY KEY)")
    production = oledb("db", "Data Source=production.invalid;Initial Catalog=Sales;User ID=etl;Password=x")
    ssisdb.deploy(ispac("P", {"A.dtsx": package(production, sql("Add", "db", f"INSERT t VALUES ({turn})"))}), "F")

    ssisdb.run("F/P/A.dtsx")
    with pytest.raises(ExecutionFailed, match="duplicate key"):
        ssisdb.run("F/P/A.dtsx")
    assert ssisdb.sql("SELECT n FROM Sales.dbo.t WHERE n > @least", least=0) == [(turn,)]


def test_the_plugin_costs_other_test_suites_no_import():
    code = (
        "import sys, ssisdb.testing.plugin; print(*sorted(name for name in sys.modules if name.startswith('ssisdb')))"
    )

    assert subprocess.check_output([sys.executable, "-c", code]).split() == [
        b"ssisdb",
        b"ssisdb.testing",
        b"ssisdb.testing.plugin",
    ]
