"""`ssisdb dtexec`."""

import traceback
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from ssisdb.cli.files import read_script
from ssisdb.cli.options import MapPath, MapServer, settings_from
from ssisdb.connections.paths import PathMap
from ssisdb.errors import SsisError
from ssisdb.jobs.options import BadCommand, read_options, unquoted
from ssisdb.runtime.command_line import split_arguments
from ssisdb.settings import Settings

DEEPEST_COMMAND_FILE = 8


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
    from ssisdb.cli.dtexec_report import ExitCode, NotRun, Reporter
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
            from ssisdb.cli.dtexec_file import run_file

            exit_code = run_file(command.run, settings, reporter)
        elif map_path:
            raise BadCommand("A package in the catalog runs with its agent's paths. Give --map-path to the agent.")
        else:
            from ssisdb.cli.dtexec_catalog import run_in_catalog

            exit_code = run_in_catalog(command.run, settings, reporter)
    except (SsisError, typer.BadParameter) as error:
        typer.echo(f"error: {error}", err=True)
        exit_code = error.exit_code if isinstance(error, NotRun) else ExitCode.BAD_COMMAND
    except Exception:
        traceback.print_exc()
        exit_code = ExitCode.BAD_COMMAND  # dtexec's code for an internal error too.
    raise typer.Exit(exit_code)


dtexec_command.context_settings = {"ignore_unknown_options": True}  # type: ignore[attr-defined]


def _options(arguments: Sequence[str], settings: Settings, depth: int = 0) -> Iterator[tuple[str, str]]:
    for name, value in read_options(arguments):
        if name != "CommandFile":
            yield name, value
        elif depth < DEEPEST_COMMAND_FILE:
            text = read_script(PathMap(settings.paths).local(unquoted(value)))
            yield from _options(split_arguments(text), settings, depth + 1)
        else:
            raise BadCommand(f"Command files name each other more than {DEEPEST_COMMAND_FILE} deep.")
