"""Each command and each method of the Python client: python -m benchmarks.commands

A command's baseline is a Python process with the same libraries that does the bare work. A method's is the bare work
on an open connection. `benchmarks.jobs` has dtexec, and the listing and import of jobs.
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

from benchmarks.full_catalog import FullCatalogs, load
from benchmarks.jobs import SCRIPT
from benchmarks.ranking import Cases, Trial
from ssisdb.catalog.codes import Status
from ssisdb.catalog.values import as_variant
from tests.support.catalog import InstalledCatalog, running_agent, unique
from tests.support.commands import command, environment, in_background, run_command
from tests.support.jobs import Msdb, tsql
from tests.support.packages import assign, for_loop, ispac, package, project_folder, variable
from tests.support.server import PASSWORD
from tests.support.waiting import eventually

cases = Cases(__doc__, clock="wall", repeats=2)

START = """import sys, typer
def command(first: int = 0): pass
holder = typer.Typer()
holder.command()(command)
holder(["--first", "1"], standalone_mode=False)
"""
QUERY = """import pytds
port, database, password, text = sys.argv[1:]
cursor = pytds.connect("127.0.0.1", database, "sa", password, port=int(port), autocommit=True).cursor()
cursor.execute(text)
for row in cursor.fetchall() if cursor.description else (): print(*row)"""
PARSE = """import pathlib, lxml.etree
for file in pathlib.Path(sys.argv[1]).glob("*.dtsx"): print(lxml.etree.parse(file))"""
RUN = """import pathlib
from ssisdb.dtsx.load import load_package
from ssisdb.runtime.execution import run_package
assert run_package(load_package(pathlib.Path(sys.argv[1]))).succeeded"""
EXECUTIONS = "SELECT TOP ({}) execution_id, status, created_time, start_time, end_time, caller_name, package_name"
EXECUTIONS += " FROM catalog.executions ORDER BY execution_id DESC"
MESSAGES = "SELECT message_time, event_name, message FROM catalog.event_messages WHERE operation_id = {}"
STATISTICS = "SELECT * FROM catalog.executable_statistics WHERE execution_id = {}"


def python(script="", *arguments):
    """A baseline that starts as a Typer command does. It raises if it fails, so it needs no other check."""

    def run():
        subprocess.run([sys.executable, "-c", START + script, *map(str, arguments)], check=True, capture_output=True)

    return run


def bare_query(bench, text):
    return python(QUERY, bench.database.server.port, bench.catalog().database, PASSWORD, text)


def against(bench, baseline, words, expected, times=1, server=None, **options):
    """A trial of a command, which must print `expected` at least so many times."""

    def ours():
        done = run_command(bench.folder, server or bench.catalog().connection_string, *words())
        return done.stdout + done.stderr

    words = words if callable(words) else partial(list, words)
    return Trial(ours, baseline, lambda text: text is None or text.count(expected) >= times, **options)


@cases.add("--version", None, "Typer", ["--version"], "ssisdb")
@cases.add("--help", None, "Typer", ["--help"], "Commands:")
@cases.add("eval", None, "Typer", ["eval", 'UPPER("a") + (DT_WSTR,9)(6 * 7)'], "A42")
@cases.add("install --script", None, "Typer", ["install", "--script"], "CREATE OR ALTER")
def alone(bench, _, words, expected):
    return against(bench, python(), words, expected)


@cases.add("jobs convert, jobs", 20, "Typer")
def convert(bench, jobs):
    (bench.folder / "jobs.sql").write_text(SCRIPT.read_text() * jobs)
    return against(bench, python(), ["jobs", "convert", "jobs.sql"], "run_package", jobs)


def project(bench, packages):
    return project_folder(bench.fresh("P"), "P", {f"{number}.dtsx": load() for number in range(packages)}).parent


@cases.add("check, packages of 10 tasks", 30, "lxml")
def check(bench, packages):
    folder = project(bench, packages)
    return against(bench, python(PARSE, folder), ["check", folder], f"{packages} of {packages} packages can run")


@cases.add("deploy, packages of 10 tasks", 30, "lxml")
def deploy(bench, packages):
    folder = project(bench, packages)
    return against(bench, python(PARSE, folder), ["deploy", folder, "--folder", "F"], f"{packages} packages")


@cases.add("run a file, tasks", 500, "run_package")
def run_file(bench, tasks):
    (file := bench.folder / "Load.dtsx").write_text(load(tasks))
    return against(bench, python(RUN, file), ["run", file], "Task ", tasks)


def deployed(bench, tasks):
    """The path of a package, and the T-SQL that runs it."""
    found = bench.catalog().deploy(load(tasks))
    return f"{found.path}/Load.dtsx", f"EXEC catalog.run_package N'{found.folder}', N'{found.name}', N'Load.dtsx'"


@cases.add("run in the catalog, tasks", 50, "pytds")
def run_in_catalog(bench, tasks):
    path, call = deployed(bench, tasks)
    return against(bench, bare_query(bench, call), ["run", path], "Task ", tasks)


def logged(bench, messages):
    """The id of an execution with so many messages, or a few more."""
    return bench.catalog().client.run(deployed(bench, messages // 4)[0]).execution_id


@cases.add("logs, messages", 500, "pytds")
@cases.add("logs --json, messages", 500, "pytds", "--json")
@cases.add("logs --follow, messages", 500, "pytds", "--follow")
def logs(bench, messages, *options):
    id = logged(bench, messages)
    return against(bench, bare_query(bench, MESSAGES.format(id)), ["logs", id, *options], "\n", messages)


@cases.add("executions, rows", 200, "pytds")
@cases.add("executions --json, rows", 200, "pytds", "--json")
def executions(bench, rows, *options):
    words = ["executions", "--limit", rows, *options]
    return against(bench, bare_query(bench, EXECUTIONS.format(rows)), words, ".dtsx", rows)


@cases.add("sql, rows", 1000, "pytds")
def sql(bench, rows):
    query = f"SELECT TOP ({rows}) * FROM catalog.operation_messages"
    return against(bench, bare_query(bench, query), ["sql", "-Q", query], f"({rows} rows affected)")


@cases.add("stop", None, "pytds")
def stop(bench, _):
    catalog, ids = bench.catalog(), []
    endless = catalog.deploy(package(variable("n", 0), for_loop("Loop", None, "true", None, assign("Spin", "@n = 1"))))

    def reset():
        ids.append(catalog.client.start(f"{endless.path}/Load.dtsx", logging_level=0))
        eventually(lambda: catalog.status(ids[-1]) == Status.RUNNING)

    def theirs():
        bare_query(bench, f"EXEC catalog.stop_operation {ids[-1]}; EXEC ssis_queue.wait_for_end {ids[-1]}, NULL, 1")()

    return against(bench, theirs, lambda: ["stop", ids[-1]], "canceled", reset=reset)


@cases.add("jobs history, rows", 10, "pytds")
def history(bench, rows):
    with Msdb(bench.catalog().connection_string) as msdb:
        for _ in range(rows // 10):
            msdb.client.run(msdb.job(*[tsql("SELECT 1")] * 9))
    query = f"SELECT TOP ({rows}) * FROM ssis_jobs.job_history ORDER BY instance_id DESC"
    return against(bench, bare_query(bench, query), ["jobs", "history", "--limit", rows], "Job_", rows)


@cases.add("jobs start --wait", None, "pytds, SELECT 1")
def start_job(bench, _):
    with Msdb(bench.catalog().connection_string) as msdb:
        job = msdb.job(tsql("SELECT 1"))
    return against(bench, bare_query(bench, "SELECT 1"), ["jobs", "start", job, "--wait"], "succeeded")


@cases.add("doctor", None, "pytds and Polars")
def doctor(bench, _):
    return against(bench, python("import pytds, polars"), ["doctor"], "ok", 5)


@cases.add("install", None, "sql, its script")
def install(bench, _):
    (bench.folder / "install.sql").write_text(run_command(bench.folder, None, "install", "--script").stdout, "utf-8")

    def anew(*words):
        run_command(bench.folder, bench.host.connection_string(name := bench.host.database()), *words)
        return name

    return Trial(
        lambda: anew("install"),
        lambda: anew("sql", "-i", "install.sql"),
        lambda name: bench.host.master.value(f"SELECT COUNT(*) FROM {name}.catalog.catalog_properties") > 0,
    )


@cases.add("import, projects of 5 packages", 2, "deploy by Python")
def import_(bench, projects):
    source, target = (bench.enter_context(InstalledCatalog(bench.host)) for _ in range(2))
    stream = ispac("P", {f"{number}.dtsx": load() for number in range(5)})
    for each in source, target:
        bench.enter_context(running_agent(each.connection_string, bench.folder, "--workers", 1))

    def furnish(catalog):
        for number in range(projects):
            catalog.client.deploy(stream, f"F{number}")

    def reset():
        for folder in target.column("SELECT name FROM catalog.folders"):
            target.call("delete_project", folder_name=folder, project_name="P")
            target.call("delete_folder", folder_name=folder)

    furnish(source)
    start = python("import pytds, lxml.etree")
    words, options = (
        ["import", "--from", source.connection_string],
        {"server": target.connection_string, "reset": reset},
    )
    return against(bench, lambda: start() or furnish(target), words, "Deployed", projects, **options)


@cases.add("serve, until ready", None, "pytds and Polars", "serve", "--port", 0, "--no-dashboard")
@cases.add("agent, until ready", None, "pytds and Polars", "agent")
@cases.add("dashboard, until ready", None, "pytds and Polars", "dashboard", "--port", 0)
def service(bench, _, *words):
    home, running = bench.fresh("home"), bench.enter_context(ExitStack())
    variables = environment(home, None if words[0] == "serve" else bench.catalog().connection_string)
    return Trial(
        lambda: running.enter_context(in_background(command(*words), home, variables, home / "log")),
        python("import pytds, polars"),
        lambda process: running.close() or process is None or process.returncode == 0,
    )


@cases.add("demo", None, "pytds and Polars")
def demo(bench, _):
    return against(bench, python("import pytds, polars"), ["demo"], "That server was temporary")


def twin(bench, method, text, least):
    """A trial of a method that gives at least so many things."""
    catalog = bench.catalog()
    return Trial(lambda: list(method(catalog.client)), lambda: catalog.rows(text), lambda found: len(found) >= least)


@cases.add("Catalog.messages", 500, "its query")
@cases.add("Catalog.follow", 500, "its query", "follow")
def messages(bench, count, method="messages"):
    id = logged(bench, count)
    return twin(bench, lambda client: getattr(client, method)(id), MESSAGES.format(id), count)


@cases.add("Catalog.statistics", 125, "its query")
def statistics(bench, count):
    id = logged(bench, count * 4)
    return twin(bench, lambda client: client.statistics(id), STATISTICS.format(id), count)


@cases.add("Catalog.executions", 500, "its query")
def list_executions(bench, rows):
    return twin(bench, lambda client: client.executions(limit=rows), EXECUTIONS.format(rows), rows)


@cases.add("Catalog.run, tasks", 50, "run_package")
def run(bench, tasks):
    path, call = deployed(bench, tasks)
    return twin(bench, lambda client: [client.run(path)], f"{call}; SELECT 1", 1)


@cases.add("Catalog.deploy, packages", 30, "deploy_project")
def deploy_stream(bench, packages):
    stream, catalog = ispac("P", {f"{number}.dtsx": load() for number in range(packages)}), bench.catalog()
    folders = []
    return Trial(
        lambda: catalog.client.deploy(stream, folders[-1]),
        lambda: catalog.call("deploy_project", folder_name=folders[-1], project_name="P", project_stream=stream),
        lambda _: len(catalog.client.packages(folders[-1], "P")) == packages,
        lambda: folders.append(catalog.folder()),
    )


@cases.add("Catalog.create_environment, variables", 20, "the procedures")
def create_environment(bench, count):
    catalog, values = bench.catalog(), {f"V{number}": f"Text {number}" for number in range(count)}
    folder = catalog.folder()

    def ours():
        catalog.client.create_environment(folder, name := unique("E"), values)
        return name

    def theirs():
        catalog.execute("EXEC catalog.create_environment @f, @e", f=folder, e=(name := unique("E")))
        for variable_name, value in values.items():
            call = "EXEC catalog.create_environment_variable @f, @e, @n, N'String', 0, @v"
            catalog.execute(call, f=folder, e=name, n=variable_name, v=as_variant(value))
        return name

    query = """SELECT COUNT(*) FROM catalog.environment_variables
        WHERE environment_id = (SELECT environment_id FROM catalog.environments WHERE name = @name)"""
    return Trial(ours, theirs, lambda name: catalog.value(query, name=name) == count)


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package is not compiled at each start.
    cases.run(FullCatalogs)
