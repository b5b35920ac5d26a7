"""`ssisdb run`."""

from pathlib import Path
from typing import Annotated

import typer

from ssisdb.cli.local import running_server, with_local_server
from ssisdb.cli.options import MapPath, MapServer, Password, Server, catalog_address, pairs, settings_from


def run_command(
    target: Annotated[str, typer.Argument(help="A .dtsx file, or FOLDER/PROJECT/PACKAGE.dtsx in the catalog.")],
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A parameter's value. Repeatable.")
    ] = None,
    sets: Annotated[
        list[str] | None, typer.Option("--set", metavar="PATH=VALUE", help="A property override. Repeatable.")
    ] = None,
    environment: Annotated[str | None, typer.Option(help="A catalog environment that the project references.")] = None,
    map_path: MapPath = None,
    map_server: MapServer = None,
    password: Password = None,
    server: Server = None,
) -> None:
    """Run a package and show its progress. Ctrl-C stops it.

    A file runs here, with the project files beside it. A package in the catalog runs on an agent.

    \b
    Examples:
      ssisdb run Load.dtsx --param Days=3 --map-path 'C:\\Data=/srv/data'
      ssisdb run EDW/ExpeditionDenali/2-OtherFeature.dtsx --environment Production
    """
    parameters, overrides = pairs(param, "--param"), pairs(sets, "--set")
    file = Path(target)
    if file.is_file():
        if environment:
            raise typer.BadParameter("it is for packages in the catalog. Use --param.", param_hint="--environment")
        if file.suffix.lower() in (".ispac", ".dtproj"):
            raise typer.BadParameter("name one .dtsx file, or deploy the project and run FOLDER/PROJECT/PACKAGE.dtsx.")
        from ssisdb.cli.run_file import run_with_progress
        from ssisdb.dtsx.load import load_package, load_project
        from ssisdb.runtime.run import Request

        settings = settings_from(map_path, map_server)
        settings = with_local_server(settings, running_server(settings))
        package, project = load_package(file, password), load_project(file, password)
        succeeded = run_with_progress(package, project, Request(parameters=parameters, overrides=overrides), settings)
    else:
        parts = target.replace("\\", "/").removeprefix("/SSISDB/").split("/")
        if len(parts) != 3 or {"", ".", ".."} & set(parts):
            raise typer.BadParameter(f"there is no file {target}, and it is not FOLDER/PROJECT/PACKAGE.dtsx.")
        if map_path or map_server:
            raise typer.BadParameter("a package in the catalog runs with its agent's mappings. Give them to the agent.")
        from ssisdb.cli.run_catalog import run_in_catalog

        succeeded = run_in_catalog(catalog_address(server), "/".join(parts), parameters, overrides, environment)
    raise typer.Exit(0 if succeeded else 1)
