"""`ssisdb serve`."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from ssisdb.cli.local import PASSWORD_FILE, announced, local_password, with_local_server
from ssisdb.cli.options import MapPath, MapServer, Workers, settings_from
from ssisdb.cli.signals import StopRequests
from ssisdb.errors import SsisError


def serve_command(
    data: Annotated[Path | None, typer.Option(help="The folder of its databases. Default: ~/.ssisdb/data.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 1433. 0 takes a free one.")] = None,
    workers: Workers = None,
    no_agent: Annotated[bool, typer.Option("--no-agent", help="Run no packages.")] = False,
    no_dashboard: Annotated[bool, typer.Option("--no-dashboard", help="Serve no web reports.")] = False,
    map_path: MapPath = None,
    map_server: MapServer = None,
) -> None:
    """Run a local T-SQL server with the catalog, an agent and the dashboard, for development and tests.

    It listens on loopback. The login is sa, with the password in SSISDB_PASSWORD or else a generated one.

    \b
    Example:
      ssisdb serve --port 14330 --map-path 'C:\\Data=/srv/data'
    """
    from ssisdb.agent.agent import Agent
    from ssisdb.agent.logs import configure_logging
    from ssisdb.cli.stack import local_catalog

    settings = settings_from(map_path, map_server, data=data, port=port, workers=workers)
    configure_logging()
    stops = StopRequests()
    with ExitStack() as stack:
        port, address = stack.enter_context(local_catalog(settings, local_password(settings.data)))
        stack.enter_context(announced(settings.data, port))
        if not no_agent:
            agent = Agent(address, with_local_server(settings, address), "local")
            agent.start()
            stack.callback(agent.stop, stops.repeated)
        reports = "" if no_dashboard else f", dashboard at {_start_dashboard(stack, address, settings.dashboard_port)}"
        password = "SSISDB_PASSWORD" if os.environ.get("SSISDB_PASSWORD") else settings.data / PASSWORD_FILE
        print(f"ready on 127.0.0.1,{port} (login sa, password in {password}){reports}", flush=True)
        stops.wait()


def _start_dashboard(stack: ExitStack, address: str, port: int) -> str:
    from ssisdb.dashboard.server import serving

    try:
        return stack.enter_context(serving(address, port)).url
    except SsisError:  # A second local server finds the port taken.
        return stack.enter_context(serving(address, 0)).url
