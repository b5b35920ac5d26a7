"""The catalog's procedures: python -m benchmarks.procedures

Those that change a few rows run among 5,000 and 50,000 executions, against one bare UPDATE. Both sides run in a
transaction that is rolled back, so the disk is left out. Deployment and validation grow with the project instead.
"""

import io
import tempfile
import uuid
import zipfile
from pathlib import Path

from lxml import etree

from benchmarks.full_catalog import SIZE, FullCatalogs, load, validated
from benchmarks.ranking import Cases, Trial
from ssisdb.catalog.connection import output
from ssisdb.dtsx.load import parse_ispac
from ssisdb.runtime.check import check_package
from tests.support.packages import ispac

cases = Cases(__doc__, clock="wall", growth=1, repeats=5)

LIVE, VARIABLE = "{folder}, N'Live'", "{folder}, N'Live', N'V1'"
PROJECT, DAYS = "{folder}, N'Sales'", "@folder_name = {folder}, @project_name = N'Sales', @parameter_name = N'Days'"
DAYS += ", @object_type = 30, @object_name = N'Load.dtsx'"
GRANT = "2, {project}, {user}, 2"
GRANTED = "explicit_object_permissions WHERE object_type = 2 AND object_id = {project} AND permission_type = 2"
GRANTED += " AND principal_id = {user}"
OTHER = "create_folder N'Other'"
EXECUTION = "create_execution {folder}, N'Sales', N'Load.dtsx', @execution_id = @id OUTPUT"
ENVIRONMENT = "create_environment {folder}, N'New'"
TAP = r"add_data_tap @id, N'\Package\Flow', N'Paths[A.B]', N'tap.csv', NULL, @id OUTPUT"
GUID_TAP = f"add_data_tap_by_guid @id, '{uuid.UUID(int=1)}', N'Paths[A.B]', N'tap.csv'"
LEVEL = "create_customized_logging_level N'Mine'"

# The calls, of which the last is timed, and rows of a view whose number it changes.
CALLS = [
    (OTHER, "folders"),
    (OTHER, "delete_folder N'Other'", "folders"),
    ("rename_folder {folder}, N'New'", "folders WHERE name = N'New'"),
    ("set_folder_description {folder}, N'New'", "folders WHERE description = N'New'"),
    (OTHER, f"move_project {PROJECT}, N'Other'", "projects WHERE folder_id = {folder_id}"),
    (f"delete_project {PROJECT}", "projects"),
    (f"set_object_parameter_value {DAYS}, @parameter_value = 9", "object_parameters WHERE default_value = 9"),
    (f"clear_object_parameter_value {DAYS}", "object_parameters WHERE value_set = 1"),
    (ENVIRONMENT, "environments"),
    (f"delete_environment {LIVE}", "environments"),
    (f"rename_environment {LIVE}, N'New'", "environments WHERE name = N'New'"),
    (OTHER, f"move_environment {LIVE}, N'Other'", "environments WHERE folder_id = {folder_id}"),
    (f"set_environment_property {LIVE}, N'DESCRIPTION', N'New'", "environments WHERE description = N'New'"),
    (f"create_environment_variable {LIVE}, N'New', N'String', 0, N'text'", "environment_variables"),
    (f"delete_environment_variable {VARIABLE}", "environment_variables"),
    (f"set_environment_variable_value {VARIABLE}, 99", "environment_variables WHERE value = 99"),
    (f"set_environment_variable_property {VARIABLE}, N'Name', N'New'", "environment_variables WHERE name = N'New'"),
    (f"set_environment_variable_protection {VARIABLE}, 1", "environment_variables WHERE sensitive = 1"),
    (ENVIRONMENT, f"create_environment_reference {PROJECT}, N'New', 'R', NULL, @id OUTPUT", "environment_references"),
    ("set_environment_reference_type {reference}, 'A', {folder}", "environment_references WHERE reference_type = 'A'"),
    ("delete_environment_reference {reference}", "environment_references"),
    (f"grant_permission {GRANT}", GRANTED),
    (f"deny_permission {GRANT}", GRANTED),
    (f"grant_permission {GRANT}", f"revoke_permission {GRANT}", GRANTED),
    ("configure_catalog N'RETENTION_WINDOW', 99", "catalog_properties WHERE property_value = N'99'"),
    (LEVEL, "customized_logging_levels"),
    (LEVEL, "rename_customized_logging_level N'Mine', N'New'", "customized_logging_levels WHERE name = N'New'"),
    (
        LEVEL,
        "set_customized_logging_level_value N'Mine', N'EVENTS_VALUE', 2",
        "customized_logging_levels WHERE events_value = 2",
    ),
    (LEVEL, "delete_customized_logging_level N'Mine'", "customized_logging_levels"),
    (EXECUTION, "executions WHERE execution_id > {model}"),
    (
        EXECUTION,
        "set_execution_parameter_value @id, 30, N'Days', 9",
        "execution_parameter_values WHERE execution_id > {model} AND parameter_value = 9",
    ),
    (
        EXECUTION,
        r"set_execution_property_override_value @id, N'\Package.Disable', N'True', 0",
        "execution_property_override_values WHERE execution_id > {model}",
    ),
    (EXECUTION, TAP, "execution_data_taps WHERE execution_id > {model}"),
    (EXECUTION, TAP, "remove_data_tap @id", "execution_data_taps WHERE execution_id > {model}"),
    (EXECUTION, GUID_TAP, "execution_data_taps WHERE execution_id > {model}"),
    ("startup", "operations WHERE operation_id > {model}"),
    ("check_schema_version 0", "operations WHERE operation_id > {model}"),
    ("ssis_jobs.sp_add_job N'New'", "ssis_jobs.sysjobs"),
    ("ssis_jobs.sp_update_job @job_name = {folder}, @enabled = 0", "ssis_jobs.sysjobs WHERE enabled = 0"),
    ("ssis_jobs.sp_delete_job @job_name = {folder}", "ssis_jobs.sysjobs"),
    ("ssis_jobs.sp_add_jobstep @job_name = {folder}, @step_name = N'New'", "ssis_jobs.sysjobsteps"),
    ("ssis_jobs.sp_delete_jobstep @job_name = {folder}, @step_id = 1", "ssis_jobs.sysjobsteps"),
    ("ssis_jobs.sp_add_jobschedule @job_name = {folder}, @name = N'New', @freq_type = 64", "ssis_jobs.sysschedules"),
    ("ssis_jobs.sp_delete_jobschedule @job_name = {folder}, @name = {folder}", "ssis_jobs.sysjobschedules"),
    ("ssis_jobs.sp_start_job {folder}", "ssis_jobs.job_states WHERE state = N'idle'"),
    ("ssis_jobs.sp_purge_jobhistory {folder}", "ssis_jobs.sysjobhistory"),
]
# Those that only read, against a SELECT of as many rows.
READS = [
    f"get_parameter_values {PROJECT}, N'Load.dtsx'",
    *(f"ssis_jobs.sp_help_{what} @job_name = {{folder}}" for what in ("job", "jobstep", "jobschedule", "jobactivity")),
    "ssis_jobs.sp_help_jobhistory @job_name = {folder}",
]


def qualified(text):
    return text if text.startswith("ssis_jobs.") else f"catalog.{text}"


def rolled_back(catalog, ours, theirs, rows, before=""):
    """A trial in which both statements must change the number of the rows that they are given with."""
    state = {}

    def counts():
        return [catalog.value(f"SELECT COUNT(*) FROM {each}") for each in rows]

    def reset():
        catalog.execute("BEGIN TRANSACTION")
        state["id"] = catalog.value(f"DECLARE @id bigint; {before} SELECT @id")
        state["counts"] = counts()

    def check(side):
        changed = counts()[side] != state["counts"][side]
        catalog.execute("ROLLBACK")
        return changed

    def side(number, statement):
        catalog.execute(statement, id=state["id"] or 0)
        return number

    return Trial(lambda: side(0, ours), lambda: side(1, theirs), check, reset)


def change(bench, executions, texts):
    catalog = bench.catalog(executions)
    project, user = catalog.project, catalog.ordinary.principal_id
    names = {"folder": f"N'{project.folder}'", "folder_id": project.folder_id, "project": project.id, "user": user}
    *before, call, rows = (text.format(**names, reference=catalog.reference, model=catalog.model) for text in texts)
    bare = f"UPDATE internal.folders SET description = N'Bare' WHERE name = {names['folder']}"
    counted = qualified(rows), "internal.folders WHERE description = N'Bare'"
    prepared = "".join(f"EXEC {qualified(each)};" for each in before)
    return rolled_back(catalog, f"EXEC {qualified(call)}", bare, counted, prepared)


def read(bench, executions, text):
    catalog = bench.catalog(executions)
    call = f"EXEC {qualified(text.format(folder=f'N{catalog.project.folder!r}'))}"
    count = sum(map(len, catalog.execute(call)))
    bare = f"SELECT TOP ({count}) * FROM internal.job_history"
    return Trial(
        lambda: catalog.execute(call), lambda: catalog.execute(bare), lambda sets: sum(map(len, sets)) == count > 0
    )


for texts in CALLS:
    cases.add(texts[-2].split()[0], SIZE, "a bare UPDATE", texts)(change)
for text in READS:
    cases.add(text.split()[0], SIZE, "a bare SELECT", text)(read)


@cases.add("clean-up of the oldest 100 executions", SIZE, "a bare DELETE", lambda _: 100)
@cases.add("clean-up of one execution in 50", SIZE, "a bare DELETE", lambda size: size // 50, growth=10)
def clean_up(bench, executions, share):
    old = f"WHERE operation_type = 200 AND operation_id < {share(executions)}"
    aged = f"UPDATE internal.operations SET created_time = '2001-01-01', end_time = '2001-01-01' {old};"
    ours, theirs = "EXEC internal.cleanup_server_retention_window", f"DELETE internal.operations {old}"
    return rolled_back(bench.catalog(executions), ours, theirs, [f"internal.operations {old}"] * 2, aged)


def parsed(stream):
    with zipfile.ZipFile(io.BytesIO(stream)) as archive:
        return sum(etree.fromstring(archive.read(name)) is not None for name in archive.namelist() if ".dtsx" in name)


def checked(stream):
    """What `ssisdb check` does. `benchmarks.commands` sets that against lxml."""
    project = parse_ispac(stream)
    return sum(check_package(package, project).runnable for package in project.packages.values())


def deploy(catalog, names, stream):
    catalog.connection.call("catalog.deploy_project", **names, project_stream=stream, operation_id=output("bigint"))


def deploy_package(catalog, names, stream):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "0.dtsx")).write_text(load())
        catalog.client.deploy(file, *names.values())


def restore(catalog, names, stream):
    other = """SELECT MAX(v.object_version_lsn) FROM catalog.object_versions AS v
        JOIN catalog.projects AS p ON p.project_id = v.object_id AND p.object_version_lsn <> v.object_version_lsn
        WHERE p.folder_id = (SELECT folder_id FROM catalog.folders WHERE name = @folder)"""
    catalog.call("restore_project", **names, object_version_lsn=catalog.value(other, folder=names["folder_name"]))


def get(catalog, names, stream):
    assert len(catalog.call("get_project", **names)[0][0][0]) == len(stream)


def validate_project(catalog, names, stream):
    validated(catalog, "validate_project", **names)


def validate_package(catalog, names, stream):
    validated(catalog, "validate_package", **names, package_name="0.dtsx")


@cases.add("deploy_project, packages of 10 tasks", 30, "check_package", deploy, checked, growth=10)
@cases.add("deploy_packages, one among so many", 20, "unzip and lxml", deploy_package, parsed, growth=10)
@cases.add("restore_project, packages", 20, "unzip and lxml", restore, parsed, growth=10)
@cases.add("get_project, packages", 20, "unzip and lxml", get, parsed, growth=10)
@cases.add("validate_project, packages", 30, "check_package", validate_project, checked, growth=10)
@cases.add("validate_package, one among so many", 20, "unzip and lxml", validate_package, parsed, growth=10)
def whole_project(bench, count, work, baseline):
    catalog, packages = bench.catalog(), {f"{number}.dtsx": load() for number in range(count)}
    names, stream = catalog.deploy(packages).names, ispac("Sales", packages)
    deploy(catalog, names, stream)
    return Trial(
        lambda: work(catalog, names, stream),
        lambda: baseline(stream),
        lambda found: (found or len(catalog.client.packages(*names.values()))) == count,
    )


if __name__ == "__main__":
    cases.run(FullCatalogs)
