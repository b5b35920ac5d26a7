"""The pages about executions."""

from collections import defaultdict
from statistics import fmean

from flask import Blueprint, abort, render_template

from ssisdb.catalog.codes import ObjectType, Status
from ssisdb.catalog.named_queries import Record
from ssisdb.dashboard import arguments
from ssisdb.dashboard.data_flows import data_flows
from ssisdb.dashboard.formats import elapsed
from ssisdb.dashboard.sign_in import viewer
from ssisdb.dashboard.timeline import timeline

EXECUTIONS_A_PAGE = 50
MESSAGES_A_PAGE = 200
SHOWN_FAILURES = 10
SHOWN_EXECUTABLES = 200
LONGEST_HOURS = 24 * 3660

_EXECUTION = f"/executions/<int(max={arguments.LARGEST_ID}):execution_id>"

pages = Blueprint("executions", __name__)


@pages.get("/")
def today() -> str:
    query = viewer().query
    failures = query("recent_failures", limit=SHOWN_FAILURES)
    for failure in failures:
        failure.error = _first_error(failure.execution_id)
    return render_template(
        "today.html",
        counts={row.status: row.count for row in query("status_counts")},
        failures=failures,
        work=query("work", limit=EXECUTIONS_A_PAGE),
        queue=query("queue")[0],
        agents=query("agents"),
    )


@pages.get("/executions")
def listing() -> str:
    rows = viewer().query(
        "executions",
        limit=EXECUTIONS_A_PAGE + 1,
        before=arguments.number("before"),
        status=arguments.number("status", max(Status)),
        hours=arguments.number("hours", LONGEST_HOURS),
        day=arguments.day("day"),
        **{name: arguments.text(name) for name in ("folder", "project", "package")},
    )
    return render_template(
        "executions.html",
        rows=rows[:EXECUTIONS_A_PAGE],
        more=len(rows) > EXECUTIONS_A_PAGE,
        statuses=[(status.value, status.label) for status in Status],
    )


@pages.get(_EXECUTION)
def overview(execution_id: int) -> str:
    query = viewer().query
    execution = _execution(execution_id)
    running = [] if Status(execution.status).ended else query("running_executables", id=execution_id)
    finished = query("finished_executables", id=execution_id, limit=SHOWN_EXECUTABLES)
    parameters = query("parameters_used", id=execution_id)
    # Each connection manager has a dozen properties, nearly all as designed.
    main = [
        row
        for row in parameters
        if row.object_type != ObjectType.SYSTEM and (row.value_set or not row.parameter_name.startswith("CM."))
    ]
    return render_template(
        "overview.html",
        execution=execution,
        error=_first_error(execution_id),
        totals=query("totals", id=execution_id)[0],
        bars=timeline(finished, running, execution.now),
        flows=data_flows(viewer(), execution, running),
        parameters=main,
        other_parameters=[row for row in parameters if row not in main],
        overrides=query("overrides_used", id=execution_id),
    )


@pages.get(f"{_EXECUTION}/messages")
def messages(execution_id: int) -> str:
    execution = _execution(execution_id)
    rows = viewer().query(
        "messages",
        id=execution_id,
        limit=MESSAGES_A_PAGE + 1,
        after=arguments.number("after"),
        type=arguments.number("type", 1000),
        search=arguments.text("search"),
    )
    more = len(rows) > MESSAGES_A_PAGE
    return render_template("messages.html", execution=execution, rows=rows[:MESSAGES_A_PAGE], more=more)


@pages.get(f"{_EXECUTION}/performance")
def performance(execution_id: int) -> str:
    execution = _execution(execution_id)
    package = {"folder": execution.folder_name, "project": execution.project_name, "package": execution.package_name}
    runs = viewer().query("last_runs", id=execution_id, **package)[::-1]
    seconds = [elapsed(run) or 0 for run in runs]
    # A run that failed early would pull the average down.
    good = [taken for run, taken in zip(runs, seconds, strict=True) if run.status == Status.SUCCEEDED]
    return render_template(
        "performance.html",
        execution=execution,
        runs=runs,
        average=fmean(good) if good else None,
        longest=max(seconds, default=0) or 1,
        components=viewer().query("component_times", id=execution_id),
    )


def _execution(execution_id: int) -> Record:
    found = viewer().query("execution", id=execution_id)
    if not found:
        abort(404, f"There is no execution {execution_id}, or you may not see it.")
    return found[0]


def _first_error(execution_id: int) -> Record | None:
    found = viewer().query("first_error", id=execution_id)
    if not found:
        return None
    [error] = found
    error.context = defaultdict(list)
    for row in viewer().query("error_context", message_id=error.event_message_id):
        error.context[row.kind, row.context_source_name, row.package_path].append(row)
    return error
