"""`ssisdb import`."""

from collections import Counter
from typing import Annotated

import typer

from ssisdb.cli.options import Server, catalog_address
from ssisdb.cli.terminal import printable
from ssisdb.errors import counted


def import_command(
    source: Annotated[
        str,
        typer.Option(
            "--from",
            envvar="SSISDB_IMPORT_FROM",
            metavar="SERVER",
            help="The connection string of the SSISDB to copy. A server's bare name means a Kerberos login.",
        ),
    ],
    server: Server = None,
) -> None:
    """Copy another catalog's folders, projects, environments, server values and references, with their ids.

    The source is only read, and nothing here is overwritten. It needs a running agent, and prints the T-SQL that
    enters the secrets again.

    \b
    Example:
      ssisdb import --from 'Server=old;User Id=dba;Password=...' > secrets.sql
    """
    from ssisdb.importing.copy import copy_catalog
    from ssisdb.importing.secrets import BLANK, secrets_script

    def say(text: str) -> None:
        typer.echo(printable(text), err=True)

    address = source if "=" in source else f"Server={source};Integrated Security=SSPI"
    outcome = copy_catalog(address, catalog_address(server), say)
    for failure in outcome.failures:
        say(f"error: {failure}")
    say(f"Copied {_counted(outcome.copied) or 'nothing'}.")
    if kept := _counted(outcome.kept):
        say(f"Already here, and left as they are: {kept}.")
    if lines := list(secrets_script(outcome)):
        say(f"Secrets cannot be read from a catalog. Fill in each {BLANK} of the printed T-SQL, and run it.")
        typer.echo(printable("\n".join(lines)))
    raise typer.Exit(1 if outcome.failures else 0)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(counted(count, kind) for kind, count in counts.items() if count)
