"""The options that several commands share."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ssisdb.cli.local import running_server
from ssisdb.errors import SsisError
from ssisdb.settings import Settings, load_settings

Server = Annotated[
    str | None,
    typer.Option(
        "--server",
        envvar="SSISDB_SERVER",
        metavar="CONNECTION_STRING",
        help="The catalog's SQL Server. Default: `server` in ssisdb.toml, or else the running local server.",
    ),
]
MapPath = Annotated[
    list[str] | None,
    typer.Option("--map-path", metavar="WINDOWS=LOCAL", help="Where a Windows folder is on this machine. Repeatable."),
]
MapServer = Annotated[
    list[str] | None,
    typer.Option(
        "--map-server", metavar="NAME=CONNECTION_STRING", help="What a saved server name means; * is any. Repeatable."
    ),
]
Password = Annotated[
    str | None,
    typer.Option(
        "--password", envvar="SSISDB_PACKAGE_PASSWORD", help="The password of a protected package or project."
    ),
]
Workers = Annotated[int | None, typer.Option("--workers", min=1, help="How many packages may run at once. Default: 4.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def pairs(items: Sequence[str] | None, option: str) -> dict[str, str]:
    """Read repeated NAME=VALUE options. The message leaves the item out, as it may be a secret."""
    result = {}
    for item in items or ():
        name, equals, value = item.partition("=")
        if not equals or not name.strip():
            raise typer.BadParameter("write it as NAME=VALUE.", param_hint=option)
        result[name.strip()] = value
    return result


def settings_from(
    map_path: Sequence[str] | None = None, map_server: Sequence[str] | None = None, **given: Any
) -> Settings:
    """ssisdb.toml, with the options that were given laid over it."""
    settings = load_settings()
    paths = pairs(map_path, "--map-path")
    if not all(local.strip() for local in paths.values()):
        raise typer.BadParameter("the local folder after = is empty.", param_hint="--map-path")
    return dataclasses.replace(
        settings,
        paths={**settings.paths, **{saved: str(Path(local).expanduser().absolute()) for saved, local in paths.items()}},
        servers={**settings.servers, **pairs(map_server, "--map-server")},
        **{name: value for name, value in given.items() if value is not None},
    )


def catalog_address(server: str | None) -> str:
    """The connection string of the catalog that a command should use."""
    settings = load_settings()
    address = server or settings.server or running_server(settings)
    if not address:
        raise SsisError(
            "No catalog is named, and no local server is running. Start one with `ssisdb serve`, or give "
            "--server (or SSISDB_SERVER) a connection string."
        )
    return address
