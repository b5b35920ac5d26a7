import psutil
import pytest

from ssisdb.catalog.codes import Status
from ssisdb.catalog.queue import Queue
from ssisdb.catalog.work import Batch
from tests.support.catalog import refused, unique
from tests.support.packages import ispac, package, parameter

FOLDER, PROJECT, ENVIRONMENT, OPERATION = 1, 2, 3, 4
READ, MODIFY, EXECUTE, MANAGE = 1, 2, 3, 4
CREATE_OBJECTS, READ_OBJECTS, EXECUTE_OBJECTS = 100, 101, 103
NO_PERMISSION = 229


def sees(user, view, column, key):
    return bool(user.rows(f"SELECT 1 FROM catalog.{view} WHERE {column} = @id", id=key))


def test_a_stranger_sees_nothing_and_gets_the_error_of_a_missing_package(catalog, sales):
    catalog.finish(catalog.create(sales))
    stranger = catalog.user()

    for view in "folders", "projects", "packages", "object_parameters", "executions", "event_messages", "worker_agents":
        assert catalog.value(f"SELECT COUNT(*) FROM catalog.{view}") > 0
        assert stranger.value(f"SELECT COUNT(*) FROM catalog.{view}") == 0
    with refused(27146):
        stranger.create(sales)


def test_a_sql_login_runs_a_package_and_sees_its_own_executions_only(catalog, sales, runner):
    mine, theirs = runner.create(sales), catalog.create(sales)
    runner.set(mine, 30, "Days", 5)

    assert runner.finish(mine) == 7
    assert runner.client.execution(mine).caller_name == runner.name
    assert runner.messages(mine)
    assert not sees(runner, "executions", "execution_id", theirs)
    with refused(27103):
        runner.start(theirs)
    with refused(27143):
        runner.call("stop_operation", operation_id=theirs)

    catalog.grant(runner.principal_id, OPERATION, theirs, READ)
    assert sees(runner, "executions", "execution_id", theirs)
    with refused(27103):
        runner.start(theirs)


def test_who_may_only_execute_cannot_change_what_runs(sales, runner):
    execution_id = runner.create(sales)
    with refused(50000, "MODIFY"):
        runner.set(execution_id, 20, "CM.Notes.ConnectionString", r"C:\elsewhere.txt")
    with refused(50000, "MODIFY"):
        runner.override(execution_id, "p", "v")
    with refused(27109):
        runner.client.set_parameter(sales.path, "Region", "South")
    with refused(27109):
        runner.call("deploy_project", **sales.names, project_stream=b"x")
    with refused(27206):
        runner.call("deploy_project", folder_name=sales.folder, project_name="New", project_stream=b"x")
    with refused(27209):
        runner.call("create_environment", folder_name=sales.folder, environment_name="Mine")
    with refused(27192):
        runner.grant(runner.principal_id, PROJECT, sales.id, MODIFY)


def test_reading_is_not_executing_and_an_environment_needs_read_too(catalog, agent):
    project, user = catalog.deploy(package()), catalog.user()
    catalog.client.create_environment(project.folder, "Prod")
    reference_id = catalog.client.create_reference(project.path, "Prod")
    catalog.grant(user.principal_id, FOLDER, project.folder_id, READ)
    catalog.grant(user.principal_id, PROJECT, project.id, READ)
    with refused(27178):
        user.create(project)

    catalog.grant(user.principal_id, FOLDER, project.folder_id, EXECUTE_OBJECTS)
    with refused(27182):
        user.create(project, reference_id=reference_id)
    catalog.grant(user.principal_id, FOLDER, project.folder_id, READ_OBJECTS)
    user.connection.close()  # Babelfish garbles this session's cached check of a foreign key.
    assert user.finish(user.create(project, reference_id=reference_id)) == 7


def test_a_deny_beats_a_grant_to_a_role_until_it_is_revoked(catalog, sales):
    catalog.host.skip_on_babelfish("gives roles no sid")
    catalog.execute("CREATE ROLE analysts")
    user, role_id = catalog.user("analysts"), catalog.value("SELECT DATABASE_PRINCIPAL_ID(N'analysts')")
    catalog.grant(role_id, FOLDER, sales.folder_id, READ_OBJECTS)
    assert user.rows("SELECT * FROM catalog.effective_object_permissions ORDER BY object_type") == [
        (FOLDER, sales.folder_id, READ_OBJECTS),
        (PROJECT, sales.id, READ),
    ]

    catalog.grant(user.principal_id, PROJECT, sales.id, READ, verb="deny")
    assert not sees(user, "projects", "project_id", sales.id)
    explicit = (
        "SELECT object_type, permission_type, is_deny FROM catalog.explicit_object_permissions WHERE principal_id = @id"
    )
    assert catalog.rows(explicit, id=user.principal_id) == [(PROJECT, READ, True)]

    catalog.grant(user.principal_id, PROJECT, sales.id, READ, verb="revoke")
    assert sees(user, "projects", "project_id", sales.id)


def test_a_creator_owns_a_project_and_may_share_it(catalog, agent):
    catalog.host.skip_on_babelfish("has no EXECUTE AS, without which a user finds no other user")
    folder, creator, friend = catalog.folder(), catalog.user(), catalog.user()
    folder_id = catalog.value("SELECT folder_id FROM catalog.folders WHERE name = @name", name=folder)
    catalog.grant(creator.principal_id, FOLDER, folder_id, READ, CREATE_OBJECTS)
    creator.client.deploy(ispac("Own", {"Load.dtsx": package()}), folder)

    owned = creator.rows(
        "SELECT object_id, permission_type FROM catalog.effective_object_permissions WHERE object_type = 2"
    )
    assert sorted(permission for _, permission in owned) == [READ, MODIFY, EXECUTE, MANAGE]
    creator.grant(friend.principal_id, PROJECT, owned[0][0], READ)
    assert friend.column("SELECT name FROM catalog.projects") == ["Own"]


@pytest.mark.parametrize(("object_type", "permission"), [(ENVIRONMENT, EXECUTE), (PROJECT, READ_OBJECTS), (FOLDER, 5)])
def test_a_permission_must_fit_its_object(catalog, runner, object_type, permission):
    with refused(27191):
        catalog.grant(runner.principal_id, object_type, 1, permission)


def test_a_log_reader_sees_logs_and_projects_but_no_settings(catalog, sales):
    execution_id, reader = catalog.create(sales), catalog.user("ssis_logreader")
    catalog.finish(execution_id)

    assert reader.messages(execution_id) == catalog.messages(execution_id)
    assert sees(reader, "packages", "project_id", sales.id)
    assert not sees(reader, "folders", "folder_id", sales.folder_id)
    assert not sees(reader, "object_parameters", "project_id", sales.id)


def test_an_administrator_is_not_bound_by_a_deny(catalog, sales):
    admin = catalog.user("ssis_admin")
    catalog.grant(admin.principal_id, PROJECT, sales.id, READ, EXECUTE, verb="deny")

    assert admin.finish(admin.create(sales)) == 7


@pytest.mark.parametrize("role", ["ssis_admin", "ssis_agent", "ssis_logreader"])
def test_no_role_reaches_the_tables_or_the_key(catalog, role):
    catalog.host.skip_on_babelfish("has no ownership chaining for procedures")
    user = catalog.user(role)
    for statement in (
        "SELECT * FROM internal.environment_variables",
        "UPDATE internal.operations SET status = 7",
        "DECLARE @text nvarchar(max); EXEC internal.decrypt 0x, @text OUTPUT",
    ):
        with refused(NO_PERMISSION):
            user.execute(statement)
    with refused():
        user.execute("OPEN SYMMETRIC KEY ssis_secrets DECRYPTION BY CERTIFICATE ssis_secrets")


def test_a_database_wide_grant_of_execute_makes_nobody_an_agent_or_an_administrator(catalog):
    catalog.host.skip_on_babelfish("has no DENY")
    user = catalog.user()
    catalog.execute(f"GRANT EXECUTE TO {user.name}")

    with refused(NO_PERMISSION):
        user.execute("DECLARE @text nvarchar(max); EXEC internal.decrypt 0x, @text OUTPUT")
    with refused(27188):
        user.call("create_folder", folder_name="Mine")
    queue = Queue(user.connection_string)
    for act in (lambda: queue.register(1), lambda: queue.claim(1), lambda: queue.project(1), queue.clean_up):
        with refused(50000, "ssis_agent"):
            act()
    queue.close()


def test_an_administrator_is_no_agent(catalog):
    queue = Queue(catalog.user("ssis_admin").connection_string)
    for act in (lambda: queue.claim(1), lambda: queue.write(1, 1, Batch(), Status.SUCCEEDED), lambda: queue.project(1)):
        with refused(match="permission"):
            act()
    queue.close()


def test_a_name_in_wide_letters_is_no_way_to_a_connection_parameter(sales, runner):
    with refused(match="MODIFY|no parameter"):
        runner.set(runner.create(sales), 20, "\uff23\uff2d.Notes.ConnectionString", r"C:\elsewhere.txt")


def test_a_secret_is_in_no_table_message_log_or_process(catalog, agent):
    catalog.host.skip_on_babelfish("has no encryption")
    secret = unique("hunter2")
    project = catalog.deploy(catalog.host.package_that_logs_in(parameter("Bound", "", sensitive=True), token=secret))
    owner = f"{project.path}/Load.dtsx"
    catalog.client.create_environment(project.folder, "Prod")
    catalog.client.set_variable(project.folder, "Prod", "Bound", secret, sensitive=True)
    catalog.client.create_reference(project.path, "Prod")
    catalog.client.set_parameter(owner, "Bound", variable="Bound")
    catalog.client.set_parameter(owner, "CM.Db.Password", secret)
    override = {r"$Sensitive::\Package.Connections[Db].Properties[Password]": secret}
    failed = catalog.client.run(
        owner, {"Token": secret}, environment="Prod", overrides=override, logging_level=3, check=False
    )
    assert "Login failed" in catalog.client.errors(failed.execution_id)[0]

    tables = catalog.column("SELECT name FROM sys.tables WHERE schema_id = SCHEMA_ID(N'internal')")
    cells = [cell for table in tables for row in catalog.rows(f"SELECT * FROM internal.{table}") for cell in row]
    processes = [psutil.Process(agent.pid), *psutil.Process(agent.pid).children(recursive=True)]
    cells += [agent.log.read_text(), *((process.cmdline(), process.environ()) for process in processes)]
    everything = b"".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)
    assert project.folder.encode() in everything
    assert [encoding for encoding in ("utf-8", "utf-16-le") if secret.encode(encoding) in everything] == []
    assert catalog.rows("SELECT 1 FROM sys.openkeys") == []
