"""`ssisdb dtexec`."""

import os
import threading
import traceback
from collections.abc import Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ssisdb.cli.options import MapPath, MapServer, settings_from
from ssisdb.cli.signals import StopRequests
from ssisdb.errors import SsisError
from ssisdb.jobs.options import BadCommand, read_options, unquoted
from ssisdb.settings import Settings

if TYPE_CHECKING:
    from ssisdb.catalog.client import Catalog
    from ssisdb.cli.dtexec_report import Reporter
    from ssisdb.dtsx.model import Package, Project
    from ssisdb.jobs.command import CatalogRun, FileRun

DEEPEST_COMMAND_FILE = 8

_VERSION_DEFAULTS = {"VersionMajor": "1", "VersionMinor": "0", "VersionBuild": "0"}
_NO_SUCH_PACKAGE = 27146


class ExitCode(IntEnum):
    SUCCESS = 0
    FAILURE = 1
    CANCELED = 3
    NOT_FOUND = 4
    NOT_LOADED = 5
    BAD_COMMAND = 6


class _NotRun(SsisError):
    def __init__(self, message: str, exit_code: ExitCode) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def dtexec_command(
    context: typer.Context,
    arguments: Annotated[list[str] | None, typer.Argument(metavar="/OPTION VALUE", show_default=False)] = None,
    map_path: MapPath = None,
    map_server: MapServer = None,
) -> None:
    """Run a package with dtexec's options and exit codes.

    \b
    Package:   /F[ile] X.dtsx | /Proj[ect] X.ispac /Pack[age] X.dtsx
               | /ISServer '\\SSISDB\\folder\\project\\X.dtsx' [/Ser[ver] NAME]
    Values:    /Set 'PATH;VALUE'  /Conn[ection] 'NAME;STRING'  /M[axConcurrent] N
    Restart:   /CheckP[ointing] on|off  /CheckF[ile] FILE
               /Res[tart] deny|force|ifPossible
    Files:     /Conf[igFile] FILE  /De[crypt] PASSWORD  /Va[lidate]  /W[arnAsError]
               /VerifyB[uild]  /VerifyP[ackageID]  /VerifyV[ersionID]
    Catalog:   /Par[ameter] 'NAME[(TYPE)];VALUE'  /Env[Reference] ID  /Ca[llerInfo]
    Other:     /Rep[orting] N|V|EWICDP  /Com[mandFile] FILE  /Rem TEXT  /X86

    Exit codes: 0 succeeded, 1 failed, 3 canceled, 4 not found, 5 not loaded, 6 a wrong command line.

    \b
    Examples:
      ssisdb dtexec /F Load.dtsx /Set '\\Package.Variables[User::Days].Value;3'
      ssisdb dtexec /ISServer '\\SSISDB\\EDW\\Sales\\Load.dtsx' /Par 'Days(Int32);3' \\
        /Par '$ServerOption::SYNCHRONIZED(Boolean);True'
    """
    from ssisdb.cli.dtexec_report import Reporter
    from ssisdb.jobs.command import CatalogRun, parse_command

    try:
        settings = settings_from(map_path, map_server)
        options = list(_options(arguments or (), settings))
        if any(name in ("?", "Help") for name, _ in options):
            typer.echo(context.get_help())
            return
        command = parse_command(options)
        reporter = Reporter(command.reporting, command.unreported)
        if not isinstance(command.run, CatalogRun):
            exit_code = _run_file(command.run, settings, reporter)
        elif map_path:
            raise BadCommand("A package in the catalog runs with its agent's paths. Give --map-path to the agent.")
        else:
            exit_code = _run_in_catalog(command.run, settings, reporter)
    except (SsisError, typer.BadParameter) as error:
        typer.echo(f"error: {error}", err=True)
        exit_code = error.exit_code if isinstance(error, _NotRun) else ExitCode.BAD_COMMAND
    except Exception:
        traceback.print_exc()
        exit_code = ExitCode.BAD_COMMAND  # dtexec's code for an internal error too.
    raise typer.Exit(exit_code)


dtexec_command.context_settings = {"ignore_unknown_options": True}  # type: ignore[attr-defined]


def _options(arguments: Sequence[str], settings: Settings, depth: int = 0) -> Iterator[tuple[str, str]]:
    from ssisdb.cli.sql import read_script
    from ssisdb.runtime.command_line import split_arguments

    for name, value in read_options(arguments):
        if name != "CommandFile":
            yield name, value
        elif depth < DEEPEST_COMMAND_FILE:
            yield from _options(split_arguments(read_script(_local(unquoted(value), settings))), settings, depth + 1)
        else:
            raise BadCommand(f"Command files name each other more than {DEEPEST_COMMAND_FILE} deep.")


def _local(path: str, settings: Settings) -> Path:
    from ssisdb.connections.paths import PathMap

    return PathMap(settings.paths).local(path)


def _run_file(run: "FileRun", settings: Settings, reporter: "Reporter") -> ExitCode:
    from ssisdb.cli.local import running_server, with_local_server
    from ssisdb.cli.run_file import run_until_interrupted
    from ssisdb.dtsx.model import Result
    from ssisdb.runtime.run import Request

    package, project = _load(run, settings)
    request = Request(
        overrides=run.overrides,
        secrets=run.secrets,
        configuration_files=[str(_local(file, settings)) for file in run.configuration_files],
        validate_only=run.validate_only,
        warnings_are_errors=run.warnings_are_errors,
    )
    settings = with_local_server(settings, running_server(settings))
    result = run_until_interrupted(package, project, request, settings, reporter)
    exit_code = {Result.FAILURE: ExitCode.FAILURE, Result.CANCELED: ExitCode.CANCELED}.get(result, ExitCode.SUCCESS)
    reporter.summary("validation" if run.validate_only else "execution", exit_code.name, exit_code)
    return exit_code


def _load(run: "FileRun", settings: Settings) -> tuple["Package", "Project"]:
    from ssisdb.dtsx.load import load_package, load_project

    try:
        path = _local(run.path, settings)
    except SsisError as error:
        raise _NotRun(str(error), ExitCode.NOT_FOUND) from None
    if not path.exists():
        raise _NotRun(f"There is no file {path}.", ExitCode.NOT_FOUND)
    password = run.password or os.environ.get("SSISDB_PACKAGE_PASSWORD")
    try:
        project = load_project(path, password)
        package = project.packages.get(run.package) if run.package else load_package(path, password)
    except SsisError as error:
        raise _NotRun(str(error), ExitCode.NOT_LOADED) from None
    if package is None:
        raise _NotRun(f"{path} has no package {run.package}. It has {', '.join(project.packages)}.", ExitCode.NOT_FOUND)
    for name, wanted in run.expected.items():
        found = package.root.id if name == "ID" else package.root.properties.text(name, _VERSION_DEFAULTS.get(name, ""))
        if found.strip("{}").upper().lstrip("0") != wanted.strip("{}").upper().lstrip("0"):
            raise _NotRun(f"The {name} of {package.file_name} is {found}, not {wanted}.", ExitCode.NOT_LOADED)
    return package, project


def _run_in_catalog(run: "CatalogRun", settings: Settings, reporter: "Reporter") -> ExitCode:
    from ssisdb.catalog.client import Catalog
    from ssisdb.catalog.codes import Status
    from ssisdb.catalog.connection import CatalogError

    with Catalog(_catalog_address(run, settings)) as catalog:
        try:
            stops = StopRequests()
            path = f"{run.folder}/{run.project}/{run.package}"
            execution_id = catalog.start(path, run.parameters, reference_id=run.reference_id, overrides=run.overrides)
            typer.echo(f"Execution ID: {execution_id}.")
            if not run.synchronized:
                typer.echo(f"It was started, and is not waited for. `ssisdb logs {execution_id} --follow` shows it.")
                return ExitCode.SUCCESS
            threading.Thread(target=_stop_when_asked, args=(catalog, execution_id, stops), daemon=True).start()
            for message in catalog.follow(execution_id, fail_unserved=True):
                reporter.message(message)
            status = catalog.execution(execution_id).status
        except CatalogError as error:
            raise _NotRun(
                str(error), ExitCode.NOT_FOUND if error.number == _NO_SUCH_PACKAGE else ExitCode.FAILURE
            ) from None
    exit_code = {Status.SUCCEEDED: ExitCode.SUCCESS, Status.CANCELED: ExitCode.CANCELED}.get(status, ExitCode.FAILURE)
    if exit_code:
        typer.echo(f"Package execution on IS Server failed. Execution ID: {execution_id}, Execution Status:{status:d}.")
    reporter.summary("execution", exit_code.name, exit_code)
    return exit_code


def _stop_when_asked(catalog: "Catalog", execution_id: int, stops: StopRequests) -> None:
    stops.wait()
    catalog.stop(execution_id, if_running=True)
    stops.exit_on_repeat()


def _catalog_address(run: "CatalogRun", settings: Settings) -> str:
    """A script that names another server must not run on whichever catalog happens to be configured."""
    from ssisdb.cli.local import running_server
    from ssisdb.connections.connection_string import ConnectionString
    from ssisdb.connections.servers import find_mapping, normal_name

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
