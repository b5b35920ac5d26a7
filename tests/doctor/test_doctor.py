"""`ssisdb doctor`, on healthy and on broken installations."""

import json

import pytest

from tests.support.catalog import InstalledCatalog
from tests.support.commands import run_command


@pytest.fixture
def doctor(tmp_path):
    def examine(address, code):
        lines = run_command(tmp_path, address, "doctor", "--json", code=code).stdout.splitlines()
        return {finding["check"]: f"{finding['verdict']}: {finding['text']}" for finding in map(json.loads, lines)}

    return examine


def test_a_healthy_installation_passes_and_is_left_as_it_was(doctor, catalog, agent):
    found = doctor(catalog.connection_string, 0)

    checks = [
        "server",
        "encryption",
        "catalog",
        "rights",
        "keys",
        "errors",
        "agent",
        "package",
        "bulk load",
        "clean-up",
    ]
    assert list(found) == checks
    assert (
        all(text.startswith("ok") for check, text in found.items() if check != "errors") and "27146" in found["errors"]
    )
    assert catalog.rows("SELECT name FROM catalog.folders WHERE name LIKE N'ssisdb doctor%'") == []


@pytest.mark.slow
def test_a_missing_agent_and_a_lost_key_each_come_with_their_fix(doctor, host):
    with InstalledCatalog(host) as catalog:
        catalog.execute("DROP SYMMETRIC KEY ssis_secrets")
        found = doctor(catalog.connection_string, 1)

        assert found["agent"].startswith("failed") and "`ssisdb agent`" in found["agent"]
        assert found["keys"].startswith("failed") and "OPEN MASTER KEY" in found["keys"]
        assert found["package"].startswith("skipped") and catalog.rows("SELECT name FROM catalog.folders") == []
        catalog.execute("UPDATE internal.installed_sources SET digest = 'other'")
        assert doctor(catalog.connection_string, 1)["catalog"].startswith("failed: Another release")


def test_a_login_without_rights_is_told_the_role(doctor, catalog):
    user = catalog.user()

    assert f"ALTER ROLE ssis_admin ADD MEMBER [{user.name}]" in doctor(user.connection_string, 1)["rights"]


def test_an_empty_database_is_told_to_install(database, tmp_path):
    printed = run_command(tmp_path, database.connection_string, "doctor", code=1).stdout

    assert "failed  catalog     This database has no catalog of ssisdb. Run `ssisdb install`." in printed
