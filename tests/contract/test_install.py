from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from ssisdb.catalog.client import Catalog
from ssisdb.catalog.install import install, is_current, script
from ssisdb.catalog.sources import SqlFile, read_sources
from ssisdb.connections.batches import split_batches
from tests.support.catalog import LOGIN_PASSWORD, Caller, InstalledCatalog, refused, running_agent, unique
from tests.support.packages import assign, package, parameter, variable

pytestmark = pytest.mark.slow

KEY = "SELECT modify_date, key_guid FROM sys.symmetric_keys WHERE name = N'##MS_DatabaseMasterKey##'"


@pytest.fixture(scope="module", autouse=True)
def _needs_create_or_alter(host):
    host.skip_on_babelfish("has no CREATE OR ALTER")


@pytest.fixture
def empty(host):
    caller = Caller(host.connection_string(host.database()))
    yield caller
    caller.close()


@pytest.fixture(scope="module")
def used(host):
    with InstalledCatalog(host) as installed:
        installed.call("create_folder", folder_name="Kept")
        yield installed


def upgraded(*texts):
    sources = read_sources()
    return replace(sources, migrations=(*sources.migrations, SqlFile("migrations/900_next.sql", "\nGO\n".join(texts))))


def test_two_installs_at_once_make_one_new_database_and_one_key(host):
    name = unique("ssisdb_test")
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(install, [host.connection_string(name)] * 2))
    host.drop_later(name)

    assert sorted(result.created for result in results) == [False, True]
    assert sorted(bool(result.key_password) for result in results) == [False, True]
    assert is_current(host.connection_string(name))


def test_installing_again_keeps_data_and_grants_and_mends_a_dropped_procedure(used):
    user = used.user()
    used.execute(f"GRANT EXECUTE ON catalog.add_execution_worker TO {user.name}; DROP PROCEDURE catalog.rename_folder;")

    assert install(used.connection_string).key_password is None
    used.call("rename_folder", old_name="Kept", new_name="KEPT")
    with refused(27138):
        user.execute("EXEC catalog.add_execution_worker NULL, NULL")


def test_an_upgrade_that_fails_leaves_the_old_schema_working(used):
    with refused(8134):
        install(
            used.connection_string,
            sources=upgraded("DROP VIEW catalog.folders", "CREATE TABLE internal.next (n int)", "SELECT 1 / 0"),
        )

    assert used.value("SELECT COUNT(*) FROM catalog.folders") == 1
    assert used.value("SELECT OBJECT_ID(N'internal.next')") is None and is_current(used.connection_string)


def test_a_migration_runs_once_and_an_older_release_then_refuses(host):
    with InstalledCatalog(host) as catalog:
        for _ in range(2):
            install(catalog.connection_string, sources=upgraded("CREATE TABLE internal.next (n int)"))

        assert not is_current(catalog.connection_string)
        with refused(50000, "newer than this release"):
            install(catalog.connection_string)


@pytest.mark.parametrize(
    ("table", "reason"), [("catalog_properties", "Microsoft's SSIS catalog"), ("orders", "already uses a schema")]
)
def test_a_database_of_someone_else_is_left_alone(empty, table, reason):
    empty.execute("CREATE SCHEMA internal")
    empty.execute(f"CREATE TABLE internal.{table} (n int)")
    with refused(50000, reason):
        install(empty.connection_string)

    assert empty.column("SELECT name FROM sys.tables") == [table]


def test_a_db_owner_installs_beside_existing_tables_and_becomes_an_administrator(empty, host):
    name = host.login()
    empty.execute(f"CREATE TABLE dbo.orders (n int); INSERT dbo.orders VALUES (7); CREATE USER {name} FOR LOGIN {name}")
    empty.execute(f"ALTER ROLE db_owner ADD MEMBER {name}")
    address = host.connection_string(empty.value("SELECT DB_NAME()"), name)
    install(address)

    with Catalog(address) as client:
        client.create_folder("Mine")
        client.create_environment("Mine", "Prod")
        client.set_variable("Mine", "Prod", "Key", "s3cret", sensitive=True)
        assert client.rows("SELECT sensitive, n FROM catalog.environment_variables, dbo.orders") == [(True, 7)]


def test_a_system_database_is_refused(host):
    with refused(50000, "system database"):
        install(host.connection_string("master"))


def test_the_script_installs_the_same_and_leaves_an_existing_master_key_alone(empty):
    empty.execute("CREATE MASTER KEY ENCRYPTION BY PASSWORD = 'Their-own-Passw0rd'")
    before = empty.rows(KEY)
    results = [empty.execute(batch.text) for batch in split_batches(script())]

    assert results == [[], []] and is_current(empty.connection_string)
    assert empty.rows(KEY) == before


def test_a_database_that_heeds_case_takes_the_catalog(host, tmp_path):
    name = host.database(options="COLLATE Latin1_General_CS_AS")
    with InstalledCatalog(host, name) as catalog, running_agent(catalog.connection_string, tmp_path, "--workers", 1):
        project = catalog.deploy(package(parameter("Days", 1), variable("V", 0), assign("Set", "@V = 1")))

        assert catalog.client.run(f"{project.path}/load.dtsx".upper(), {"Days": 2}).succeeded


def test_after_a_move_to_another_server_only_secrets_wait_for_the_one_documented_step(empty, host, tmp_path):
    password = install(empty.connection_string).key_password
    name = empty.value("SELECT DB_NAME()")
    with InstalledCatalog(host, name) as catalog, running_agent(catalog.connection_string, tmp_path, "--workers", 1):
        project = catalog.deploy({"Plain.dtsx": package(), "Secret.dtsx": host.package_that_logs_in()})
        catalog.client.set_parameter(f"{project.path}/Secret.dtsx", "Token", LOGIN_PASSWORD)
        # This is the state of a restored database: the server's own key does not open it.
        catalog.execute("ALTER MASTER KEY DROP ENCRYPTION BY SERVICE MASTER KEY")

        assert catalog.client.run(f"{project.path}/Plain.dtsx").succeeded
        failed = catalog.client.run(f"{project.path}/Secret.dtsx", check=False)
        assert "ALTER MASTER KEY ADD ENCRYPTION BY SERVICE MASTER KEY" in catalog.client.errors(failed.execution_id)[0]

        catalog.execute(
            f"""OPEN MASTER KEY DECRYPTION BY PASSWORD = '{password}';
            ALTER MASTER KEY ADD ENCRYPTION BY SERVICE MASTER KEY;"""
        )
        assert catalog.client.run(f"{project.path}/Secret.dtsx").succeeded
