"""The `ssisdb` command. A subcommand's module is imported only when it is called or listed."""

import io
import os
import sys
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ssisdb.errors import SsisError

# Each is the function, or Typer application, `NAME_command` of the module `ssisdb.cli.NAME`.
COMMANDS = (
    "demo",
    "serve",
    "check",
    "install",
    "agent",
    "deploy",
    "run",
    "executions",
    "logs",
    "stop",
    "jobs",
    "dtexec",
    "dashboard",
    "import",
    "doctor",
    "sql",
    "eval",
    "setup-scripts",
)


class _LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        module = "import_" if name == "import" else name
        target = resolve_name(f"ssisdb.cli.{module}:{name}_command")
        holder = typer.Typer(add_completion=False, rich_markup_mode=None)
        if isinstance(target, typer.Typer):
            holder.add_typer(target, name=cmd_name)
        else:
            holder.command(cmd_name, context_settings=getattr(target, "context_settings", None))(target)
        return typer.main.get_group(holder).commands[cmd_name]


app = typer.Typer(cls=_LazyGroup, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ssisdb {version('ssisdb')}")
        raise typer.Exit


@app.callback()
def _ssisdb(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The SSIS catalog for any SQL Server, and a runtime for .dtsx packages that needs no SSIS.

    Start with `ssisdb demo`, then `ssisdb check YOUR_PROJECT`.
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A scheduler's locale may hold only ASCII, and results hold any text.
    try:
        app(prog_name="ssisdb")
    except SsisError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more at exit.
        sys.exit(1)
