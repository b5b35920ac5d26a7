"""`ssisdb agent`."""

from typing import Annotated

import typer

from ssisdb.cli.local import running_server, with_local_server
from ssisdb.cli.options import MapPath, MapServer, Server, Workers, catalog_address, settings_from
from ssisdb.cli.signals import StopRequests


def agent_command(
    server: Server = None,
    workers: Workers = None,
    map_path: MapPath = None,
    map_server: MapServer = None,
    name: Annotated[str | None, typer.Option(help="Its name in catalog.worker_agents. Default: the machine's.")] = None,
    metrics_port: Annotated[int | None, typer.Option(min=0, max=65535, help="Serve /health and /metrics here.")] = None,
) -> None:
    """Run the packages that the catalog's callers start, until stopped.

    Start as many agents as you like, on any machines. SIGTERM or Ctrl-C lets running packages finish; a second one
    cancels them.

    \b
    Example:
      export SSISDB_SERVER='Server=db;Database=SSISDB;User Id=ssis_agent;Password=...'
      ssisdb agent --workers 8 --map-path 'C:\\Data=/srv/data'
    """
    from ssisdb.agent.agent import Agent
    from ssisdb.agent.logs import configure_logging

    settings = settings_from(map_path, map_server, workers=workers, metrics_port=metrics_port)
    address = catalog_address(server)
    if not (server or settings.server):
        settings = with_local_server(settings, running_server(settings))
    configure_logging()
    stops = StopRequests()
    agent = Agent(address, settings, name)
    agent.start()
    metrics = f", metrics on port {agent.metrics_port}" if agent.metrics_port else ""
    print(f"ready: {settings.workers} workers{metrics}", flush=True)
    stops.wait()
    agent.stop(stops.repeated)
