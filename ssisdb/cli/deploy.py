"""ssisdb deploy"""

from pathlib import Path
from typing import Annotated

import typer

from ssisdb.cli.options import Password, Server, catalog_address
from ssisdb.cli.terminal import printable
from ssisdb.errors import counted


def deploy_command(
    path: Annotated[Path, typer.Argument(help="An .ispac, a .dtproj, a project's folder, or one .dtsx.")],
    folder: Annotated[str, typer.Option("--folder", help="The catalog folder. It is created if need be.")],
    project: Annotated[
        str | None, typer.Option("--project", help="The name to deploy under. Default: its own.")
    ] = None,
    password: Password = None,
    server: Server = None,
) -> None:
    """Deploy a project as its new version. One .dtsx joins the other packages of an existing project.

    \b
    Example:
      ssisdb deploy bin/Development/Sales.ispac --folder Finance
    """
    from ssisdb.catalog.client import Catalog

    with Catalog(catalog_address(server)) as catalog:
        deployed = catalog.deploy(path, folder, project, password=password)
    for warning in deployed.warnings:
        typer.echo(f"warning: {printable(warning)}", err=True)
    count = len(deployed.packages)
    typer.echo(f"Deployed {deployed.folder_name}/{deployed.project_name}: {counted(count, 'package')}.")
