"""`ssisdb executions`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ssisdb.catalog.codes import Status
from ssisdb.cli.listing import print_json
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
        _print_table(found)
    else:
        typer.echo("No execution that you may see matches.", err=True)


def _print_table(executions: list["Execution"]) -> None:
    from ssisdb.cli.progress import printable

    lines = [("Id", "Status", "Created", "Seconds", "Caller", "Package")]
    for each in executions:
        seconds = (
            f"{(each.end_time - each.start_time).total_seconds():.1f}" if each.start_time and each.end_time else ""
        )
        created = f"{each.created_time:%Y-%m-%d %H:%M:%S}"
        lines.append((str(each.execution_id), each.status.label, created, seconds, each.caller_name, each.path))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(printable("  ".join(map(str.ljust, line, widths))))
