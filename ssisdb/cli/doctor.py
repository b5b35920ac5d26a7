"""`ssisdb doctor`."""

from contextlib import closing

import typer

from ssisdb.cli.listing import print_json
from ssisdb.cli.options import Json, Server, catalog_address
from ssisdb.cli.terminal import printable

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


def doctor_command(server: Server = None, as_json: Json = False) -> None:
    """Prove an installation on your own server, and say how to fix what fails.

    It checks encryption, rights, keys, error numbers and the agents, runs a package and bulk loads extreme values.
    It works in a folder of its own and in temporary tables, and removes both.

    \b
    Example:
      ssisdb doctor --server 'Server=db;Database=SSISDB;User Id=dba;Password=...'
    """
    from ssisdb.doctor.checks import Verdict, examine

    healthy = True
    with closing(examine(catalog_address(server))) as findings:
        for finding in findings:
            healthy = healthy and finding.verdict is not Verdict.FAILED
            if as_json:
                print_json(finding)
            else:
                verdict = typer.style(f"{finding.verdict:<8}", fg=_COLOURS.get(finding.verdict))
                typer.echo(f"{verdict}{finding.check:<12}{printable(finding.text)}")
    raise typer.Exit(0 if healthy else 1)
