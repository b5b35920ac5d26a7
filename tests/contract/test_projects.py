import io
import zipfile

import pytest

from ssisdb.dtsx.load import parse_ispac
from tests.support.catalog import LOGIN_PASSWORD, refused
from tests.support.packages import assign, executable, ispac, oledb, package, parameter, variable


def simple(*parts):
    return package(*parts, variable("V", 0), assign("Set", "@V = 1"))


def version(catalog, project):
    return catalog.value("SELECT object_version_lsn FROM catalog.projects WHERE project_id = @id", id=project.id)


def server_values(catalog, project):
    query = (
        "SELECT parameter_name, default_value FROM catalog.object_parameters WHERE project_id = @id AND value_set = 1"
    )
    return dict(catalog.rows(query, id=project.id))


def test_a_deployment_from_a_binary_literal_records_its_operation_packages_and_parameters(catalog, agent):
    folder = catalog.folder()
    stream = ispac(
        "Sales", {"Lösung 1.dtsx": simple(parameter("Days", 3))}, parameter("Region", "North"), description="All"
    )
    operation_id = catalog.value(
        f"""DECLARE @id bigint, @stream varbinary(max) = 0x{stream.hex()};
        EXEC catalog.deploy_project N'{folder}', N'Sales', @stream, @id OUTPUT; SELECT @id"""
    )

    [(kind, status, project_id)] = catalog.rows(
        "SELECT operation_type, status, object_id FROM catalog.operations WHERE operation_id = @id", id=operation_id
    )
    assert (kind, status) == (101, 7)
    assert catalog.value("SELECT description FROM catalog.projects WHERE project_id = @id", id=project_id) == "All"
    assert catalog.rows(
        """SELECT object_type, object_name, parameter_name FROM catalog.object_parameters
        WHERE project_id = @id ORDER BY object_type""",
        id=project_id,
    ) == [(20, "Sales", "Region"), (30, "Lösung 1.dtsx", "Days")]
    assert catalog.call("get_project", folder_name=folder, project_name="Sales") == [[(stream,)]]


@pytest.mark.parametrize(
    ("stream", "reason"),
    [(b"not a zip", "not an .ispac"), (ispac("Other", {"Load.dtsx": simple()}), "holds the project Other")],
    ids=["broken", "misnamed"],
)
def test_a_failed_deployment_gives_its_reason_and_leaves_no_project(catalog, agent, stream, reason):
    folder = catalog.folder()
    with refused(27203):
        catalog.call("deploy_project", folder_name=folder, project_name="Sales", project_stream=stream)

    operation_id = catalog.value("SELECT MAX(operation_id) FROM catalog.operations WHERE operation_type = 101")
    assert catalog.status(operation_id) == 4
    assert reason in catalog.client.errors(operation_id)[0]
    catalog.call("delete_folder", folder_name=folder)


def test_a_package_that_cannot_run_deploys_with_a_warning_and_fails_by_name(catalog, agent):
    folder = catalog.folder()
    packages = {"Load.dtsx": simple(), "Wmi.dtsx": package(executable("Read", "Microsoft.WmiDataReaderTask"))}
    deployed = catalog.client.deploy(ispac("Sales", packages), folder)

    [warning] = deployed.warnings
    assert warning.startswith("Wmi.dtsx cannot run.") and "wmi" in warning[10:].lower()
    assert catalog.client.run(f"{folder}/Sales/Load.dtsx").succeeded
    failed = catalog.client.run(f"{folder}/Sales/Wmi.dtsx", check=False)
    assert failed.status == 4 and "not supported" in catalog.client.errors(failed.execution_id)[0]


def test_server_values_carry_over_unless_the_parameter_changed_and_a_restore_keeps_todays(catalog, agent):
    project = catalog.deploy(simple(), parameter("Kept", "a"), parameter("Retyped", 1), parameter("Required", 1))
    first = version(catalog, project)
    for name, value in {"Kept": "b", "Retyped": 2, "Required": 2}.items():
        catalog.client.set_parameter(project.path, name, value)

    changed = parameter("Kept", "a"), parameter("Retyped", "1"), parameter("Required", 1, required=True)
    assert catalog.deploy(simple(), *changed, folder=project.folder) == project
    assert server_values(catalog, project) == {"Kept": "b"}

    catalog.client.set_parameter(project.path, "Kept", "c")
    catalog.call("restore_project", **project.names, object_version_lsn=first)
    assert (version(catalog, project), server_values(catalog, project)["Kept"]) == (first, "c")
    versions = "SELECT IIF(restored_by IS NULL, 0, 1) FROM catalog.object_versions WHERE object_id = @id"
    assert catalog.column(f"{versions} ORDER BY object_version_lsn", id=project.id) == [1, 0]
    with refused(27155):
        catalog.call("restore_project", **project.names, object_version_lsn=first)
    with refused(27179):
        catalog.call("restore_project", **project.names, object_version_lsn=10**9)


def test_deploy_packages_adds_and_replaces_packages_as_a_new_version(catalog, agent):
    project = catalog.deploy({"Load.dtsx": simple(parameter("Old", 1)), "Kept.dtsx": simple(parameter("Kept", 1))})
    batch = """DECLARE @packages catalog.Package_Table_Type;
        INSERT @packages VALUES (N'load.dtsx', @first), (N'New.dtsx', @second);
        EXEC catalog.deploy_packages @folder, @project, @packages;"""
    streams = {"first": simple(parameter("New", 2)).encode(), "second": simple().encode()}
    catalog.execute(batch, folder=project.folder, project="Sales", **streams)

    assert catalog.client.packages(project.folder, "Sales") == ["Load.dtsx", "Kept.dtsx", "New.dtsx"]
    names = catalog.column("SELECT parameter_name FROM catalog.object_parameters WHERE project_id = @id", id=project.id)
    assert sorted(names) == ["Kept", "New"]
    assert catalog.client.run(f"{project.path}/New.dtsx").succeeded
    with refused(27187):
        catalog.execute(batch, folder=project.folder, project="Missing", **streams)
    with refused(27231):
        catalog.execute(batch, folder=project.folder, project="Sales", first=b"<broken", second=b"<broken")


def test_secrets_in_a_deployed_stream_run_but_are_in_no_view_or_export(catalog, agent):
    with_password = oledb("Other", "Data Source=localhost;User ID=u;", password="pw-5512")
    project = catalog.deploy(catalog.host.package_that_logs_in(with_password, token=LOGIN_PASSWORD))

    [[(stream,)]] = catalog.call("get_project", **project.names)
    archive = zipfile.ZipFile(io.BytesIO(stream))
    shown = str(catalog.rows("SELECT * FROM internal.object_parameters WHERE project_id = @id", id=project.id))
    shown += "".join(archive.read(name).decode() for name in archive.namelist())
    assert LOGIN_PASSWORD not in shown and "pw-5512" not in shown
    assert list(parse_ispac(stream).packages) == ["Load.dtsx"]
    assert catalog.client.run(f"{project.path}/Load.dtsx").succeeded


def test_a_project_moves_and_is_deleted_but_its_executions_stay(catalog, agent):
    project, other = catalog.deploy(simple()), catalog.deploy(simple())
    execution_id = catalog.client.run(f"{project.path}/Load.dtsx").execution_id
    move = {"source_folder": project.folder, "project_name": "Sales"}
    with refused(27196):
        catalog.call("delete_folder", folder_name=project.folder)
    with refused(27181):
        catalog.call("move_project", **move, destination_folder=other.folder)
    with refused(27115):
        catalog.call("move_project", **move, destination_folder="Nowhere")

    catalog.call("delete_project", **other.names)
    catalog.call("move_project", **move, destination_folder=other.folder)
    assert catalog.client.packages(other.folder, "Sales") == ["Load.dtsx"]
    catalog.call("delete_project", **other.names)
    with refused(27109):
        catalog.call("delete_project", **other.names)
    assert len(catalog.rows("SELECT 1 FROM catalog.executables WHERE execution_id = @id", id=execution_id)) == 2
