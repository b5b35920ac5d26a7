"""Catalogs of a given size on one local server, each with an agent, and with rows in every table that grows."""

from benchmarks.catalog_scale import fill, prepare
from benchmarks.control_flow import counters
from benchmarks.workbench import Workbench
from tests.support.catalog import Host, running_agent
from tests.support.flows import Flow
from tests.support.packages import assign, chain, package, parameter, variable

SIZE = 5000  # executions
EXECUTIONS_A_PROJECT = 500
VERBOSE = 3

# The column that names the operation. One execution in ten gets a copy of the model's rows.
DETAILS = {
    "executable_statistics": "execution_id",
    "execution_executables": "execution_id",
    "execution_component_phases": "execution_id",
    "execution_data_statistics": "execution_id",
    "execution_data_taps": "execution_id",
    "execution_property_override_values": "execution_id",
    "operation_os_sys_info": "operation_id",
    "validations": "validation_id",
    "extended_operation_info": "operation_id",
}
OF_A_VALIDATION = ("validations", "extended_operation_info")
COLUMNS = "SELECT name FROM sys.columns WHERE object_id = OBJECT_ID(@table) AND is_identity = 0 AND name <> @key"
COPY_CONTEXTS = """
INSERT internal.event_message_context (operation_id, event_message_id, context_depth, property_name)
SELECT operation_id, event_message_id, 1, N'Name' FROM internal.event_messages WHERE event_message_id % 10 = 0"""
ADD_JOB = """
EXEC ssis_jobs.sp_add_job @name;
EXEC ssis_jobs.sp_add_jobstep @job_name = @name, @step_name = N'Step', @command = N'SELECT 1';
EXEC ssis_jobs.sp_add_jobschedule
    @job_name = @name, @name = @name, @freq_type = 4, @freq_interval = 1, @active_start_date = 20990101;
EXEC ssis_jobs.sp_add_jobserver @job_name = @name;
EXEC ssis_jobs.grant_job @name, @user;
INSERT internal.job_history (
    job_id, step_id, step_name, outcome, start_time, seconds, retries, sql_message_id, sql_severity, message
)
SELECT TOP (100) job_id, 0, N'(Job outcome)', 1, SYSDATETIMEOFFSET(), 1, 0, 0, 0, N'Done'
FROM internal.jobs CROSS JOIN dbo.numbers WHERE name = @name;
SELECT job_id FROM internal.jobs WHERE name = @name"""
# No agent holds it, so it stays.
PRETEND_RUNNING = """
UPDATE internal.operations SET status = 2 WHERE operation_id = @id;
INSERT internal.running (operation_id, session_id, claim_number, is_deployment) VALUES (@id, NEWID(), 1, 0)"""


def load(tasks=10):
    return package(parameter("Days", 1), variable("n", 0), chain(counters(tasks)))


class FullCatalogs(Workbench):
    def __init__(self):
        super().__init__()
        self.host = Host(self.database.server.connection_string())
        self._catalogs = {}

    def catalog(self, executions=SIZE):
        """Its `ordinary` user may read all of it. `model` and `validation` are ids, `project` and `job` the last."""
        if executions not in self._catalogs:
            self._catalogs[executions] = catalog = prepare(self.host, self, self.folder)
            options = "--workers", 1, "--map-server", f"localhost={catalog.connection_string}"
            self.enter_context(running_agent(catalog.connection_string, self.folder, *options))
            fill(catalog, executions)
            _add_projects(catalog, executions // EXECUTIONS_A_PROJECT)
            _add_details(catalog)
        return self._catalogs[executions]


def _add_projects(catalog, count):
    flow = Flow()
    flow.collect(flow.rows({"id": "I4"}, [(1,)]))
    catalog.flow = flow  # It keeps the file of its rows.
    failing = package(variable("n", 0), flow.parts, chain(flow.task(), assign("Divide", "@n = 1 / @n")))
    for _ in range(count):
        catalog.project = project = catalog.deploy({"Load.dtsx": load(), "Failing.dtsx": failing})
        catalog.client.create_environment(project.folder, "Live", {f"V{n}": n for n in range(10)})
        catalog.reference = catalog.client.create_reference(project.path, "Live")
        catalog.client.set_parameter(f"{project.path}/Load.dtsx", "Days", 2)
        catalog.grant(catalog.ordinary.principal_id, 1, project.folder_id, 1, 101, 103)
        catalog.job = catalog.value(ADD_JOB, name=project.folder, user=catalog.ordinary.name)


def validated(caller, procedure, **names):
    """Validate without an environment, and return the operation's id once it has succeeded."""
    id = caller.call(procedure, "validation_id", **names)
    caller.connection.call("ssis_queue.wait_for_end", operation_id=id, timeout_ms=600_000, fail_unserved=True)
    assert caller.status(id) == 7
    return id


def _add_details(catalog):
    user = catalog.ordinary
    catalog.execute(PRETEND_RUNNING, id=user.create(catalog.project))
    catalog.call("create_customized_logging_level", level_name="Quiet")
    catalog.model = model = user.create(catalog.project, "Failing.dtsx")
    user.set(model, 50, "LOGGING_LEVEL", VERBOSE)
    tap = {"task_package_path": r"\Package\Flow", "dataflow_path_id_string": "Paths[Rows.Output 1]"}
    catalog.call("add_data_tap", execution_id=model, **tap, data_filename="tap.csv")
    override = {"property_path": r"\Package.Variables[User::n].Value", "property_value": "0", "sensitive": False}
    catalog.call("set_execution_property_override_value", execution_id=model, **override)
    assert user.finish(model) == 4
    catalog.validation = validated(user, "validate_project", **catalog.project.names)
    catalog.execute(COPY_CONTEXTS)
    for table, key in DETAILS.items():
        columns = catalog.column(COLUMNS, table=f"internal.{table}", key=key)
        catalog.execute(
            f"""INSERT internal.{table} ({key}, {", ".join(columns)})
            SELECT e.execution_id, {", ".join(f"model.{column}" for column in columns)}
            FROM internal.executions AS e CROSS JOIN internal.{table} AS model
            WHERE e.execution_id % 10 = 0 AND e.execution_id < @model AND model.{key} = @source""",
            model=model,
            source=catalog.validation if table in OF_A_VALIDATION else model,
        )
