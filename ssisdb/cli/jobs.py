"""`ssisdb jobs`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from ssisdb.cli.files import read_script
from ssisdb.cli.listing import print_json, print_table
from ssisdb.cli.options import Json, Server, catalog_address
from ssisdb.cli.terminal import printable
from ssisdb.errors import counted
from ssisdb.jobs.records import HistoryRow, Job, Outcome
from ssisdb.settings import load_settings

if TYPE_CHECKING:
    from ssisdb.jobs.client import Jobs

Name = Annotated[str, typer.Argument(metavar="JOB", help="The job's name.")]
Script = Annotated[Path, typer.Argument(metavar="FILE", help="What SSMS's Script Job as CREATE wrote; - is stdin.")]

jobs_command = typer.Typer(rich_markup_mode=None, add_completion=False)


def _address(context: typer.Context, server: str | None) -> str:
    """--server may stand before the subcommand too, and there it wins over the environment."""
    before = context.parent.params["server"] if context.parent and "server" in context.parent.params else None
    typed = context.get_parameter_source("server")
    return catalog_address(server if typed and typed.name == "COMMANDLINE" else before or server)


def _jobs(context: typer.Context, server: str | None) -> "Jobs":
    from ssisdb.jobs.client import Jobs

    return Jobs(_address(context, server))


@jobs_command.callback(invoke_without_command=True)
def _jobs_or_subcommand(context: typer.Context, as_json: Json = False, server: Server = None) -> None:
    """List, start and stop jobs, or bring them over from SQL Server Agent.

    \b
    Examples:
      ssisdb jobs
      ssisdb jobs import nightly.sql
      ssisdb jobs start 'Nightly load' --wait
    """
    if context.invoked_subcommand is None:
        _list(context, as_json, server)


@jobs_command.command("list")
def _list(context: typer.Context, as_json: Json = False, server: Server = None) -> None:
    """List jobs with their schedule, last outcome and next run."""
    with _jobs(context, server) as jobs:
        found = jobs.list()
    if as_json:
        for job in found:
            print_json(
                job, job_id=str(job.job_id), last_outcome=None if job.last_outcome is None else job.last_outcome.label
            )
    elif found:
        _print_jobs(found)
    else:
        typer.echo("There is no job that you may see. Add one with `ssisdb jobs import`.", err=True)


@jobs_command.command("start")
def _start(
    context: typer.Context,
    name: Name,
    step: Annotated[str | None, typer.Option(help="The name of the step to start with.")] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for its end, and exit with 1 unless it succeeded.")
    ] = False,
    server: Server = None,
) -> None:
    """Start a job. Ctrl-C while waiting leaves it running."""
    with _jobs(context, server) as jobs:
        if not wait:
            jobs.start(name, step)
            typer.echo(f"Started {name}.")
            return
        rows = jobs.run(name, step)
    _print_history(rows)
    raise typer.Exit(0 if rows and rows[-1].outcome is Outcome.SUCCEEDED else 1)


@jobs_command.command("stop")
def _stop(context: typer.Context, name: Name, server: Server = None) -> None:
    """Tell a running job to stop."""
    with _jobs(context, server) as jobs:
        jobs.stop(name)
    typer.echo(f"Told {name} to stop.")


@jobs_command.command("history")
def _history(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="[JOB]", help="Default: all jobs.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many rows to show.")] = 20,
    as_json: Json = False,
    server: Server = None,
) -> None:
    """Show the latest steps and runs, the newest last."""
    with _jobs(context, server) as jobs:
        rows = jobs.history(name, limit)[::-1]
    if as_json:
        for row in rows:
            print_json(row, outcome=row.outcome.label)
    elif rows:
        _print_history(rows)
    else:
        typer.echo("There is no history yet.", err=True)


@jobs_command.command("import")
def _import(context: typer.Context, file: Script, server: Server = None) -> None:
    """Add the jobs of a script that was written for msdb to the catalog: all of them, or none."""
    from ssisdb.catalog.connection import connect
    from ssisdb.jobs.importing import import_jobs

    script = read_script(file)
    with connect(_address(context, server)) as connection:
        imported = import_jobs(connection, script)
    for warning in imported.warnings:
        typer.echo(f"warning: {printable(warning)}", err=True)
    typer.echo("\n".join(f"Imported {name}." for name in imported.jobs) or "The script ran, and added no job.")


@jobs_command.command("convert")
def _convert(
    file: Script,
    database: Annotated[str | None, typer.Option(help="The catalog's database. Default: the one in /ISSERVER.")] = None,
) -> None:
    """Print a job's script with each SSIS step as a T-SQL step that calls catalog.run_package.

    That is for a server whose own SQL Server Agent should go on running the job.
    """
    from ssisdb.jobs.converting import convert

    converted = convert(read_script(file), database)
    sys.stdout.buffer.write(converted.script.encode("utf-8" if converted.script.isascii() else "utf-8-sig"))
    for warning in converted.warnings:
        typer.echo(f"warning: {printable(warning)}", err=True)
    typer.echo(f"Converted {counted(converted.steps, 'SSIS step')}.", err=True)


def _print_jobs(jobs: list[Job]) -> None:
    zone = load_settings().timezone
    lines = [("Job", "State", "Last outcome", "Last run", "Next run", "Schedule")]
    for job in jobs:
        state = job.state if job.enabled or job.state != "idle" else "disabled"
        outcome = "" if job.last_outcome is None else job.last_outcome.label
        schedules = "; ".join(job.schedules) or "On demand"
        lines.append((job.name, state, outcome, _time(job.last_run, zone), _time(job.next_run, zone), schedules))
    print_table(lines)


def _print_history(rows: list[HistoryRow]) -> None:

    zone = load_settings().timezone
    for row in rows:
        what = f"{row.job_name}, step {row.step_id} ({row.step_name})" if row.step_id else row.job_name
        text = f"{_time(row.started, zone)}  {row.outcome.label:<9}  {what}, {row.seconds} s\n{row.message}"
        print(printable(text).replace("\n", "\n    "))


def _time(moment: datetime | None, zone: str | None) -> str:
    """With its offset, because a schedule's zone need not be the server's."""
    if moment is None:
        return ""
    return (moment.astimezone(ZoneInfo(zone)) if zone else moment).isoformat(" ", "seconds")
