"""`ssisdb logs`."""

from typing import Annotated

import typer

from ssisdb.catalog.codes import MessageType
from ssisdb.cli.listing import print_json
from ssisdb.cli.options import Json, Server, catalog_address
from ssisdb.cli.terminal import printable

ExecutionId = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**63 - 1, help="The execution's id.")]

_COLOURS: dict[int, str] = {MessageType.ERROR: "red", MessageType.WARNING: "yellow"}


def logs_command(
    execution_id: ExecutionId,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on until it ends, and exit with 1 unless it succeeded.")
    ] = False,
    problems: Annotated[bool, typer.Option("--problems", help="Only errors and warnings.")] = False,
    as_json: Json = False,
    server: Server = None,
) -> None:
    """Print an execution's messages. Ctrl-C leaves it running.

    \b
    Examples:
      ssisdb logs 42 --problems
      ssisdb logs 42 --follow
    """
    from ssisdb.catalog.client import Catalog

    with Catalog(catalog_address(server)) as catalog:
        catalog.execution(execution_id)
        for message in catalog.follow(execution_id) if follow else catalog.messages(execution_id):
            if problems and message.message_type not in _COLOURS:
                continue
            if as_json:
                print_json(message)
            else:
                line = f"{message.message_time:%Y-%m-%d %H:%M:%S} {message.event_name or '':<14} {message.message}"
                typer.secho(printable(line), fg=_COLOURS.get(message.message_type))
        if follow and not (execution := catalog.execution(execution_id)).succeeded:
            typer.echo(f"Execution {execution_id}: {execution.status.label}.", err=True)
            raise typer.Exit(1)
