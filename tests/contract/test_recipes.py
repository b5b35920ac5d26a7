"""The T-SQL in the docs, as a reader would send it."""

import re

import pytest

from ssisdb.connections.batches import split_batches
from tests.support.catalog import LOGIN_PASSWORD, InstalledCatalog, refused, running_agent, unique
from tests.support.checkout import ROOT
from tests.support.packages import assign, package, parameter, variable

pytestmark = pytest.mark.slow


def recipes(page):
    return re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def finance(host, tmp_path_factory):
    host.skip_on_babelfish("has no certificates, and cannot nest calls with OUTPUT parameters in INSERT...EXEC")
    with (
        InstalledCatalog(host) as catalog,
        running_agent(catalog.connection_string, tmp_path_factory.mktemp("agent"), "--workers", 1),
    ):
        catalog.call("create_folder", folder_name="Finance")
        load = package(parameter("Days", 1), variable("V", 0), assign("Divide", "@V = 1 / @[$Package::Days]"))
        catalog.deploy(load, parameter("Region", "North"), folder="Finance")
        catalog.client.run("Finance/Sales/Load.dtsx", {"Days": 0}, check=False)
        yield catalog


def test_the_recipes_for_running(finance):
    results = [rows for recipe in recipes("t-sql.md") for rows in finance.execute(recipe)]

    errors, slow_tasks = results
    assert errors[0][3].startswith("Divide:Error: ") and len(slow_tasks) == 2
    assert [each.status for each in finance.client.executions()] == [7, 7, 7, 7, 4]
    finance.call(
        "clear_object_parameter_value",
        folder_name="Finance",
        project_name="Sales",
        object_type=20,
        parameter_name="Region",
    )


def test_the_recipes_for_rights(finance, host):
    prefix, shop, clerk = unique("etl"), host.database(), host.login()
    names = {"etl_": f"{prefix}_", "Shop": shop, "SSISDB.": f"{finance.database}.", "<password>": LOGIN_PASSWORD}
    dba = finance.session()
    for recipe in recipes("security.md")[:-1]:  # The last one is for a restored database: see test_install.py.
        for batch in split_batches(re.sub("|".join(map(re.escape, names)), lambda name: names[name[0]], recipe)):
            dba.execute(batch.text)
    host.undo_later(f"DROP CERTIFICATE {prefix}_signer")
    for login in "agent", "runner", "signer":
        host.undo_later(f"DROP LOGIN {prefix}_{login}")
    dba.execute(f"USE {shop}; CREATE USER {clerk} FOR LOGIN {clerk}; GRANT EXECUTE ON dbo.load_sales TO {clerk};")

    caller = finance.session(shop, clerk)
    caller.execute("EXEC dbo.load_sales")
    [execution] = finance.client.executions(limit=1)
    assert (execution.status, execution.caller_name) == (7, f"{prefix}_runner")
    with refused(916):
        caller.execute(f"SELECT * FROM {finance.database}.catalog.executions")
