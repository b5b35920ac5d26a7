"""`ssisdb dtexec` with /ISServer: starts the package in a catalog."""

import os

import typer

from ssisdb.catalog.client import Catalog
from ssisdb.catalog.codes import NO_SUCH_PACKAGE, Status
from ssisdb.catalog.connection import CatalogError
from ssisdb.cli.dtexec_report import ExitCode, NotRun, Reporter
from ssisdb.cli.local import running_server
from ssisdb.cli.signals import StopRequests
from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.servers import find_mapping, normal_name
from ssisdb.jobs.command import CatalogRun
from ssisdb.jobs.options import BadCommand
from ssisdb.settings import Settings


def run_in_catalog(run: CatalogRun, settings: Settings, reporter: Reporter) -> ExitCode:
    with Catalog(_catalog_address(run, settings)) as catalog:
        try:
            stops = StopRequests()
            path = f"{run.folder}/{run.project}/{run.package}"
            execution_id = catalog.start(path, run.parameters, reference_id=run.reference_id, overrides=run.overrides)
            typer.echo(f"Execution ID: {execution_id}.")
            if not run.synchronized:
                typer.echo(f"It was started, and is not waited for. `ssisdb logs {execution_id} --follow` shows it.")
                return ExitCode.SUCCESS
            stops.pass_on(lambda: catalog.stop(execution_id, if_running=True))
            for message in catalog.follow(execution_id, fail_unserved=True):
                reporter.message(message)
            status = catalog.execution(execution_id).status
        except CatalogError as error:
            raise NotRun(
                str(error), ExitCode.NOT_FOUND if error.number == NO_SUCH_PACKAGE else ExitCode.FAILURE
            ) from None
    exit_code = {Status.SUCCEEDED: ExitCode.SUCCESS, Status.CANCELED: ExitCode.CANCELED}.get(status, ExitCode.FAILURE)
    if exit_code:
        typer.echo(f"Package execution on IS Server failed. Execution ID: {execution_id}, Execution Status:{status:d}.")
    reporter.summary("execution", exit_code)
    return exit_code


def _catalog_address(run: CatalogRun, settings: Settings) -> str:
    """A script that names another server must not run on whichever catalog happens to be configured."""
    name = normal_name(run.server or "localhost")
    configured = os.environ.get("SSISDB_SERVER") or settings.server or running_server(settings)
    if configured:
        own_name = normal_name(ConnectionString(configured).get("server", ""))
        if name.partition("\\")[0] == "localhost" or name.replace("localhost", "127.0.0.1") in (own_name, "127.0.0.1"):
            return configured
    mapping = find_mapping(settings.servers, name)
    if mapping is None:
        raise BadCommand(
            f"The server {name} is not the catalog of SSISDB_SERVER, ssisdb.toml or `ssisdb serve`. Name that one, "
            f"or map it with --map-server '{name}=Server=host,1433;User Id=name;Password=...'."
        )
    return mapping.updated({"Database": mapping.get("database") or run.database}).text()
