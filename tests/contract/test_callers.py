"""The places that real calls come from: procedures, triggers, transactions and sessions with odd settings."""

import pytds
import pytest

from ssisdb.connections import login
from tests.support.catalog import refused, unique
from tests.support.waiting import eventually

OPEN_TRANSACTION = "cannot see the work of an open transaction"


def starting(catalog, project, synchronized=0):
    return f"""
        DECLARE @id bigint;
        EXEC {catalog.database}.catalog.create_execution N'{project.folder}', N'Sales', N'Load.dtsx',
            @execution_id = @id OUTPUT;
        EXEC {catalog.database}.catalog.set_execution_parameter_value @id, 50, N'SYNCHRONIZED', {synchronized};
        EXEC {catalog.database}.catalog.start_execution @id;"""


@pytest.fixture(scope="module")
def application(catalog, sales, runner):
    """Another database, not trustworthy, with a procedure that the runner may call."""
    catalog.host.skip_on_babelfish("looks a procedure's own references up in the caller's database")
    name = catalog.host.database()
    owner = catalog.session(name)
    owner.execute(f"CREATE PROCEDURE dbo.load AS SET NOCOUNT ON; {starting(catalog, sales, 1)} SELECT @id;")
    owner.execute(f"CREATE USER {runner.name} FOR LOGIN {runner.name}; GRANT EXECUTE ON dbo.load TO {runner.name};")
    return name


def test_from_a_procedure_of_another_database_by_someone_who_is_no_sysadmin(catalog, runner, application):
    execution = catalog.client.execution(catalog.session(application, runner.name).value("EXEC dbo.load"))

    assert (execution.status, execution.caller_name) == (7, runner.name)


def test_the_owner_of_another_database_is_nobody_in_the_catalog(catalog, sales):
    catalog.host.skip_on_babelfish("has no ALTER AUTHORIZATION")
    user, name = catalog.user(), catalog.host.database()
    catalog.execute(f"ALTER AUTHORIZATION ON DATABASE::{name} TO {user.name}")
    owner = catalog.session(name, user.name)

    assert owner.value("SELECT USER_NAME()") == "dbo"
    assert owner.rows(f"SELECT name FROM {catalog.database}.catalog.projects") == []
    with refused(27146):
        owner.execute(starting(catalog, sales))


def test_an_administrator_is_one_from_another_database_too(catalog, sales):
    catalog.host.skip_on_babelfish("looks a view's roles up in the caller's database")
    admin = catalog.session("master", catalog.user("ssis_admin").name)

    assert (sales.folder,) in admin.rows(f"SELECT name FROM {catalog.database}.catalog.folders")


def test_under_execute_as_login(catalog, runner, application):
    execution_id = catalog.session(application).value(f"EXECUTE AS LOGIN = '{runner.name}'; EXEC dbo.load; REVERT;")

    assert runner.client.execution(execution_id).succeeded


def test_from_a_procedure_that_executes_as_a_user_without_a_login(catalog, sales):
    catalog.host.skip_on_babelfish("has no EXECUTE AS")
    proxy, caller = unique("proxy"), catalog.user()
    catalog.execute(f"CREATE USER {proxy} WITHOUT LOGIN")
    proxy_id = catalog.value(f"SELECT DATABASE_PRINCIPAL_ID(N'{proxy}')")
    catalog.grant(proxy_id, 1, sales.folder_id, 1)
    catalog.grant(proxy_id, 2, sales.id, 1, 3)
    catalog.execute(
        f"CREATE PROCEDURE dbo.{proxy}_load WITH EXECUTE AS '{proxy}' AS {starting(catalog, sales, 1)} SELECT @id;"
    )
    catalog.execute(f"GRANT EXECUTE ON dbo.{proxy}_load TO {caller.name}")

    assert catalog.status(caller.value(f"EXEC dbo.{proxy}_load")) == 7
    with refused(27146):
        caller.create(sales)


def test_from_a_trigger(catalog, sales):
    table = unique("arrivals")
    catalog.execute(f"CREATE TABLE dbo.{table} (n int); CREATE TABLE dbo.{table}_runs (id bigint);")
    catalog.execute(
        f"""CREATE TRIGGER {table}_load ON dbo.{table} AFTER INSERT AS {starting(catalog, sales)}
        INSERT dbo.{table}_runs VALUES (@id);"""
    )
    catalog.execute(f"INSERT dbo.{table} VALUES (1)")

    assert catalog.client.wait(catalog.value(f"SELECT id FROM dbo.{table}_runs")).succeeded


def test_through_insert_exec(catalog, sales):
    catalog.host.skip_on_babelfish("cannot nest calls with OUTPUT parameters in INSERT...EXEC")
    name = unique("load")
    catalog.execute(f"CREATE PROCEDURE dbo.{name} AS {starting(catalog, sales)} SELECT @id;")
    catalog.execute(f"CREATE PROCEDURE dbo.{name}_and_wait AS {starting(catalog, sales, 1)} SELECT @id;")
    batch = "DECLARE @ids TABLE (id bigint); INSERT @ids EXEC dbo.{}; SELECT id FROM @ids;"

    assert catalog.client.wait(catalog.value(batch.format(name))).succeeded
    with refused(50000, OPEN_TRANSACTION):
        catalog.execute(batch.format(f"{name}_and_wait"))


def test_a_start_inside_a_transaction_is_queued_by_its_commit_and_gone_with_its_rollback(catalog, sales):
    caller = catalog.session()
    for ending in "ROLLBACK", "COMMIT":
        caller.execute("BEGIN TRANSACTION")
        execution_id = caller.start(caller.create(sales))
        assert (caller.status(execution_id), caller.value("SELECT @@TRANCOUNT")) == (5, 1)
        caller.execute(ending)
        if ending == "ROLLBACK":
            assert catalog.rows("SELECT 1 FROM catalog.operations WHERE operation_id = @id", id=execution_id) == []

    eventually(lambda: catalog.status(execution_id) == 7)


def test_a_start_that_is_not_committed_holds_up_nobody_else(catalog, sales):
    if not catalog.host.is_named:
        pytest.skip("the local server has one writer at a time in each database")
    caller = catalog.session()
    caller.execute(f"BEGIN TRANSACTION; {starting(catalog, sales)}")
    try:
        assert catalog.finish(catalog.create(sales)) == 7
    finally:
        caller.execute("ROLLBACK")


@pytest.mark.parametrize("opening", ["BEGIN TRANSACTION", "SET IMPLICIT_TRANSACTIONS ON"])
def test_waiting_inside_a_transaction_fails_at_once_and_says_why(catalog, sales, opening):
    caller = catalog.session()
    caller.execute(opening)
    for batch in (
        starting(catalog, sales, 1),
        f"EXEC catalog.run_package N'{sales.folder}', N'Sales', N'Load.dtsx'",
        f"EXEC catalog.deploy_project N'{sales.folder}', N'Sales', 0x00",
    ):
        with refused(50000, OPEN_TRANSACTION):
            caller.execute(batch)
    caller.execute("IF @@TRANCOUNT > 0 ROLLBACK")


def test_a_driver_that_opens_a_transaction_by_itself_starts_on_commit_and_cannot_wait(catalog, sales):
    def last_id(batch):
        cursor.execute(f"{batch} SELECT @id;")
        return cursor.fetchall()[0][0]

    with login.connect(catalog.connection_string) as connection:
        connection.autocommit = False
        cursor = connection.cursor()
        execution_id = last_id(starting(catalog, sales))
        connection.commit()
        assert catalog.client.wait(execution_id).succeeded

        with pytest.raises(pytds.Error, match=OPEN_TRANSACTION):
            last_id(starting(catalog, sales, 1))


def test_a_refusal_leaves_the_callers_transaction_as_it_was(catalog, sales):
    caller, name = catalog.session(), unique("Kept")
    caller.execute("BEGIN TRANSACTION")
    caller.call("create_folder", folder_name=name)
    with refused(27146):
        caller.create(sales, "Missing.dtsx")
    caller.execute("COMMIT")

    assert catalog.rows("SELECT 1 FROM catalog.folders WHERE name = @name", name=name)


@pytest.mark.parametrize(
    "settings",
    [
        "SET ROWCOUNT 1",
        "SET XACT_ABORT ON; SET TEXTSIZE 512",
        "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE",
        "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED",
        "SET DATEFORMAT dmy; SET ANSI_WARNINGS OFF; SET ARITHABORT OFF; SET ANSI_NULLS OFF; SET QUOTED_IDENTIFIER OFF",
    ],
)
def test_the_callers_settings_change_nothing(catalog, sales, settings):
    if "SERIALIZABLE" in settings or "DATEFORMAT" in settings:
        catalog.host.skip_on_babelfish("lacks these settings")
    caller = catalog.session()
    caller.execute(settings)
    execution_id = caller.value(f"{starting(catalog, sales, 1)} SELECT @id;")

    count = "SELECT COUNT(*) FROM catalog.execution_parameter_values WHERE execution_id = @id"
    assert catalog.status(execution_id) == 7
    assert catalog.value(count, id=execution_id) == catalog.value(count, id=catalog.create(sales))
