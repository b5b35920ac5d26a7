"""ssisdb install"""

import os
import re
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ssisdb.cli.files import write_private
from ssisdb.cli.options import Server, catalog_address
from ssisdb.errors import SsisError
from ssisdb.settings import load_settings

KEY_PASSWORD_VARIABLE = "SSISDB_KEY_PASSWORD"


def install_command(
    server: Server = None,
    script: Annotated[bool, typer.Option("--script", help="Print the install script, and touch no server.")] = False,
) -> None:
    """Create or upgrade the catalog, in the database that the connection string names or else in SSISDB.

    \b
    Example:
      export SSISDB_SERVER='Server=db;Database=SSISDB;User Id=dba;Password=...'
      ssisdb install
    """
    from ssisdb.catalog import install

    if script:
        typer.echo(install.script(), nl=False)
        return
    installed = install.install(catalog_address(server), key_password=os.environ.get(KEY_PASSWORD_VARIABLE))
    typer.echo(f"The catalog is installed in {'the new database ' * installed.created}{installed.database}.")
    if installed.key_password:
        try:
            file = _keep(installed.database, installed.key_password)
        except SsisError as error:
            typer.echo(
                f"The password of its new master key could not be saved ({error}). Give the key one that you know, "
                "before any backup: ALTER MASTER KEY ADD ENCRYPTION BY PASSWORD = '...';",
                err=True,
            )
        else:
            typer.echo(f"The password of its new master key is in {file}. A restore on another server needs it.")


def _keep(database: str, password: str) -> Path:
    """Save the password where its owner alone can read it; a terminal's output often ends up in a log."""
    folder = load_settings().data.parent / "keys"
    name = re.sub(r"\W", "_", database)
    file = folder / f"{name}-{datetime.now():%Y%m%d-%H%M%S-%f}.txt"
    write_private(file, password + "\n")
    return file
