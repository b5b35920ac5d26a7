"""ssisdb sql"""

from pathlib import Path
from typing import Annotated

import typer

from ssisdb.cli.files import read_script
from ssisdb.cli.options import Server, catalog_address
from ssisdb.cli.reply import print_reply


def sql_command(
    query: Annotated[str | None, typer.Option("-Q", "--query", help="The T-SQL to run.")] = None,
    file: Annotated[Path | None, typer.Option("-i", "--input-file", help="A file of T-SQL; - is stdin.")] = None,
    database: Annotated[str | None, typer.Option("-d", "--database", help="Default: the connection string's.")] = None,
    server: Server = None,
) -> None:
    """Run batches that GO separates, as `sqlcmd -b` does: the first batch with an error is the last.

    \b
    Example:
      ssisdb sql -d SSISDB -Q "SELECT TOP (5) execution_id, status FROM catalog.executions"
    """
    from ssisdb.catalog.connection import Connection
    from ssisdb.connections.batches import split_batches
    from ssisdb.connections.connection_string import ConnectionString

    if (query is None) == (file is None):
        raise typer.BadParameter("give either -Q TEXT or -i FILE.")
    text = read_script(file) if file else query or ""
    options = ConnectionString(catalog_address(server))
    with Connection(options.updated({"Database": database}) if database else options).open() as connection:
        for batch in split_batches(text):
            for _ in range(batch.repeat):
                if not print_reply(connection.stream(batch.text), batch.line):
                    raise typer.Exit(1)
