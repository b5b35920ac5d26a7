"""`ssisdb dashboard`."""

from typing import Annotated

import typer

from ssisdb.cli.options import Server, catalog_address, settings_from
from ssisdb.cli.signals import StopRequests


def dashboard_command(
    server: Server = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 8433. 0 takes a free one.")] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. It speaks plain HTTP: put a TLS proxy before any other.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A host name under which browsers reach it. Repeatable.")
    ] = None,
    link: Annotated[
        bool, typer.Option("--link", help="Print a link that signs one browser in as the connection string's login.")
    ] = False,
) -> None:
    """Serve read-only web reports on the catalog, until stopped.

    Each viewer signs in with a SQL login of their own, so the connection string needs no credentials.

    \b
    Examples:
      ssisdb dashboard --server 'Server=db;Database=SSISDB'
      ssisdb dashboard --server 'Server=db;Integrated Security=SSPI' --link
    """
    from ssisdb.agent.logs import configure_logging
    from ssisdb.dashboard.server import serving

    settings = settings_from(dashboard_port=port)
    configure_logging()
    stops = StopRequests()
    with serving(catalog_address(server), settings.dashboard_port, host, allow_host or ()) as dashboard:
        print(f"ready on {dashboard.one_time_link() if link else dashboard.url}", flush=True)
        stops.wait()
