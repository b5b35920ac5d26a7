"""Each view, read by an ordinary user among 5,000 and 50,000 executions: python -m benchmarks.views

The baseline reads the same rows from a table that holds no others. A growth of 1 means that the size does not matter.
"""

from benchmarks.full_catalog import SIZE, FullCatalogs
from benchmarks.ranking import Cases, Trial

cases = Cases(__doc__, clock="wall", growth=1, repeats=5)

# How users pick the rows of one thing, and the column by which they find the newest.
VIEWS = {
    "executions": ("execution_id = @model", "execution_id"),
    "operations": ("operation_id = @model", "operation_id"),
    "operation_messages": ("operation_id = @model", "operation_message_id"),
    "event_messages": ("operation_id = @model", "event_message_id"),
    "event_message_context": ("event_message_id = @error", "context_id"),
    "executables": ("execution_id = @model", "execution_id"),
    "executable_statistics": ("execution_id = @model", "statistics_id"),
    "execution_parameter_values": ("execution_id = @model", "execution_parameter_id"),
    "execution_property_override_values": ("execution_id = @model", "property_id"),
    "execution_data_statistics": ("execution_id = @model", "data_stats_id"),
    "execution_component_phases": ("execution_id = @model", "phase_stats_id"),
    "execution_data_taps": ("execution_id = @model", "data_tap_id"),
    "validations": ("validation_id = @validation", "validation_id"),
    "extended_operation_info": ("operation_id = @validation", "info_id"),
    "folders": ("folder_id = @folder", "folder_id"),
    "projects": ("folder_id = @folder", "project_id"),
    "packages": ("project_id = @project", "package_id"),
    "object_versions": ("object_id = @project", "object_version_lsn"),
    "object_parameters": ("project_id = @project", "parameter_id"),
    "environments": ("folder_id = @folder", "environment_id"),
    "environment_variables": ("environment_id = @environment", "variable_id"),
    "environment_references": ("project_id = @project", "reference_id"),
    "explicit_object_permissions": ("object_type = 2 AND object_id = @project", None),
    "effective_object_permissions": ("object_type = 2 AND object_id = @project", None),
}
HISTORY = ("sysjobhistory", "job_history")
OF_A_JOB = ("sysjobs", "sysjobs_view", "sysjobsteps", "sysjobservers", "sysjobschedules", "sysjobactivity")
OF_A_JOB += ("job_states", "job_plans", *HISTORY)
NEWEST = "SELECT TOP (10) * FROM catalog.{} ORDER BY {} DESC"
QUERIES = {
    **{f"{view}, by id": f"SELECT * FROM catalog.{view} WHERE {where}" for view, (where, _) in VIEWS.items()},
    **{f"{view}, the newest": NEWEST.format(view, key) for view, (_, key) in VIEWS.items() if key},
    "operation_messages, the newest by time": NEWEST.format("operation_messages", "message_time"),
    "executions, the newest that succeeded": NEWEST.format("executions WHERE status = 7", "execution_id"),
    "executions, the newest that are running": NEWEST.format("executions WHERE status = 2", "execution_id"),
    "executions, the newest by time": NEWEST.format("executions", "created_time"),
    "executions, the newest of a package": NEWEST.format(
        "executions WHERE package_name = N'Load.dtsx'", "execution_id"
    ),
    "executables with their statistics, by id": """
        SELECT x.executable_name, s.execution_duration FROM catalog.executables AS x
        JOIN catalog.executable_statistics AS s ON s.executable_id = x.executable_id AND s.execution_id = x.execution_id
        WHERE x.execution_id = @model""",
    "event_messages with their context, by id": """
        SELECT m.message, c.property_name FROM catalog.event_messages AS m
        JOIN catalog.event_message_context AS c ON c.event_message_id = m.event_message_id
        WHERE m.operation_id = @model""",
    "event_messages of the last execution": """
        SELECT * FROM catalog.event_messages WHERE operation_id = (SELECT MAX(execution_id) FROM catalog.executions)""",
    "executables of the last failure": """
        SELECT * FROM catalog.executables
        WHERE execution_id = (SELECT MAX(execution_id) FROM catalog.executions WHERE status = 4)""",
    "ssis_queue.path_rows, by id": "SELECT * FROM ssis_queue.path_rows WHERE execution_id = @model",
    "catalog_properties": "SELECT * FROM catalog.catalog_properties",
    "customized_logging_levels": "SELECT * FROM catalog.customized_logging_levels",
    "ssis_queue.work": "SELECT * FROM ssis_queue.work",
    "performance counters": "SELECT * FROM catalog.dm_execution_performance_counters(NULL)",
    **{f"ssis_jobs.{view}, by id": f"SELECT * FROM ssis_jobs.{view} WHERE job_id = @job" for view in OF_A_JOB},
    **{
        f"ssis_jobs.{view}, the newest": f"SELECT TOP (10) * FROM ssis_jobs.{view} ORDER BY instance_id DESC"
        for view in HISTORY
    },
    "ssis_jobs.syscategories": "SELECT * FROM ssis_jobs.syscategories",
}
LISTED_WHOLE = ("folders", "projects", "packages", "object_parameters", "environments", "environment_variables")
ADMINISTRATORS = {
    "worker_agents": "SELECT * FROM catalog.worker_agents",
    "ssis_queue.agents": "SELECT * FROM ssis_queue.agents",
    "ssis_jobs.job_grants, by id": "SELECT * FROM ssis_jobs.job_grants WHERE job_id = @job",
}


def read(bench, executions, query, ordinary):
    catalog = bench.catalog(executions)
    caller = catalog.ordinary if ordinary else catalog
    errors = "SELECT MIN(event_message_id) FROM catalog.event_messages WHERE operation_id = @id AND message_type = 120"
    ids = {
        "model": catalog.model,
        "validation": catalog.validation,
        "error": catalog.value(errors, id=catalog.model),
        "job": catalog.job,
        "folder": catalog.project.folder_id,
        "project": catalog.project.id,
        "environment": catalog.value("SELECT MAX(environment_id) FROM catalog.environments"),
    }
    ids = {name: id for name, id in ids.items() if f"@{name}" in query}
    caller.execute(f"DROP TABLE IF EXISTS #bare; SELECT * INTO #bare FROM ({written_out(query, ids)}) AS found")
    count = caller.value("SELECT COUNT(*) FROM #bare")
    return Trial(
        lambda: caller.rows(query, **ids),
        lambda: caller.rows("SELECT * FROM #bare"),
        lambda rows: len(rows) == count > 0,
    )


def written_out(query, ids):
    """A temporary table would not outlive a batch that has parameters."""
    for name, id in ids.items():
        query = query.replace(f"@{name}", str(id) if isinstance(id, int) else f"'{id}'")
    return query


for label, query in (QUERIES | ADMINISTRATORS).items():
    cases.add(label, SIZE, "a bare SELECT", query, label in QUERIES)(read)
for view in LISTED_WHOLE:
    cases.add(f"{view}, all", SIZE, "a bare SELECT", f"SELECT * FROM catalog.{view}", True, growth=10)(read)
for view in ("sysjobs", "sysschedules", "job_states"):
    cases.add(f"ssis_jobs.{view}, all", SIZE, "a bare SELECT", f"SELECT * FROM ssis_jobs.{view}", True, growth=10)(read)

if __name__ == "__main__":
    cases.run(FullCatalogs)
