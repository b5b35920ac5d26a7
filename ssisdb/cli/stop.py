"""`ssisdb stop`."""

import typer

from ssisdb.cli.logs import ExecutionId
from ssisdb.cli.options import Server, catalog_address


def stop_command(execution_id: ExecutionId, server: Server = None) -> None:
    """Stop a queued or running execution, and wait until it has ended.

    \b
    Example:
      ssisdb stop 42
    """
    from ssisdb.catalog.client import Catalog

    with Catalog(catalog_address(server)) as catalog:
        catalog.stop(execution_id)
        execution = catalog.wait(execution_id)
    typer.echo(f"Execution {execution_id}: {execution.status.label}.")
