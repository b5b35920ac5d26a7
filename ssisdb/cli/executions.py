"""`ssisdb executions`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ssisdb.catalog.codes import Status
from ssisdb.cli.listing import print_json, print_table
from ssisdb.cli.options import Json, Server, catalog_address

if TYPE_CHECKING:
    from ssisdb.catalog.records import Execution

    _StatusName = StrEnum
else:
    _StatusName = StrEnum("_StatusName", {status.name: status.label.replace(" ", "-") for status in Status})

MOST_EXECUTIONS = 1_000_000


def executions_command(
    path: Annotated[str, typer.Argument(help="Only those of FOLDER, FOLDER/PROJECT or FOLDER/PROJECT/X.dtsx.")] = "",
    status: Annotated[_StatusName | None, typer.Option(case_sensitive=False, help="Only those in this state.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=MOST_EXECUTIONS, help="How many to list.")] = 20,
    as_json: Json = False,
    server: Server = None,
) -> None:
    """List executions, the newest first.

    \b
    Examples:
      ssisdb executions --status failed
      ssisdb executions EDW/ExpeditionDenali --limit 100 --json
    """
    from ssisdb.catalog.client import Catalog

    parts = [part for part in path.replace("\\", "/").removeprefix("/SSISDB/").split("/") if part]
    if len(parts) > 3:
        raise typer.BadParameter("write FOLDER, FOLDER/PROJECT or FOLDER/PROJECT/X.dtsx.", param_hint="PATH")
    folder, project, package = [*parts, None, None, None][:3]
    with Catalog(catalog_address(server)) as catalog:
        wanted = Status[status.name] if status else None
        found = catalog.executions(folder=folder, project=project, package=package, status=wanted, limit=limit)
    if as_json:
        for execution in found:
            print_json(execution, status_name=execution.status.label)
    elif found:
        print_table([("Id", "Status", "Created", "Seconds", "Caller", "Package"), *map(_cells, found)])
    else:
        typer.echo("No execution that you may see matches.", err=True)


def _cells(execution: "Execution") -> tuple[str, ...]:
    start, end = execution.start_time, execution.end_time
    seconds = f"{(end - start).total_seconds():.1f}" if start and end else ""
    created = f"{execution.created_time:%Y-%m-%d %H:%M:%S}"
    return str(execution.execution_id), execution.status.label, created, seconds, execution.caller_name, execution.path
