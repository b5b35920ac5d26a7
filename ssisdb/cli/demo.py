"""`ssisdb demo`."""

import dataclasses
import secrets
import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ssisdb.cli.reply import print_reply
from ssisdb.errors import SsisError
from ssisdb.settings import Settings

if TYPE_CHECKING:
    from ssisdb.catalog.connection import Connection

_PACKAGE = Path(__file__).parent.parent
_EXAMPLES = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent / "examples"
EXAMPLE = _EXAMPLES / "ExpeditionDenali"

START = """\
DECLARE @execution_id bigint
EXEC [SSISDB].[catalog].[create_execution] @package_name=N'2-OtherFeature.dtsx',
  @execution_id=@execution_id OUTPUT, @folder_name=N'EDW', @project_name=N'ExpeditionDenali',
  @use32bitruntime=False, @reference_id=1
SELECT @execution_id
DECLARE @var0 smallint = 1
EXEC [SSISDB].[catalog].[set_execution_parameter_value] @execution_id, @object_type=50,
  @parameter_name=N'LOGGING_LEVEL', @parameter_value=@var0
EXEC [SSISDB].[catalog].[start_execution] @execution_id"""

_EXECUTION = """SELECT execution_id, package_name, status, DATEDIFF(ms, start_time, end_time) AS milliseconds
FROM catalog.executions WHERE execution_id = {}"""
_MESSAGES = """SELECT event_name, message FROM catalog.event_messages
WHERE operation_id = {} AND {} ORDER BY event_message_id"""
_FAILURES = "SELECT execution_path FROM catalog.executable_statistics WHERE execution_id = {} AND execution_result = 1"


def demo_command() -> None:
    """Run an example package from T-SQL on a temporary local server, and show what the catalog recorded.

    \b
    Example:
      ssisdb demo
    """
    from ssisdb.agent.agent import Agent
    from ssisdb.cli.local import with_local_server
    from ssisdb.cli.stack import local_catalog

    with tempfile.TemporaryDirectory(prefix="ssisdb-demo-") as folder:
        files = shutil.copytree(EXAMPLE / "files", Path(folder, "files"))
        settings = Settings(data=Path(folder, "data"), port=0, workers=1)
        settings = dataclasses.replace(settings, paths={"C:\\ExpeditionDenali": str(files)})
        _step("Starting a local T-SQL server and an agent, and installing the catalog")
        with local_catalog(settings, secrets.token_urlsafe()) as (_, address):
            agent = Agent(address, with_local_server(settings, address))
            agent.start()
            try:
                _tour(address)
            finally:
                agent.stop(lambda: True)
    _say_what_next()


def _tour(address: str) -> None:
    from ssisdb.catalog.client import Catalog
    from ssisdb.catalog.connection import connect
    from ssisdb.connections.batches import split_batches

    with Catalog(address) as catalog, connect(address) as connection:
        _step("Deploying the example project")
        deployed = catalog.deploy(EXAMPLE, "EDW")
        print(f"EDW/{deployed.project_name}: {', '.join(deployed.packages)}")
        for script in ("environment.sql", "setup.sql"):
            for batch in split_batches((EXAMPLE / script).read_text(encoding="utf-8-sig")):
                connection.execute(batch.text)
        connection.execute("USE SSISDB")

        _step("Starting a package with the batch that SSMS scripts")
        typer.secho(START, fg="cyan")
        ((execution_id,),) = connection.rows(START)
        succeeded = catalog.wait(execution_id).succeeded
        _step("Reading what happened (status 7 is success)")
        _query(connection, _EXECUTION.format(execution_id))
        _query(connection, _MESSAGES.format(execution_id, "message_type IN (30, 40, 120)"))
        if not succeeded:
            raise SsisError("The example package failed.")
        _step("The rows that it wrote")
        _query(connection, "SELECT * FROM ExpeditionDenali.dbo.ScaledSalary")

        _step("Running 6-Failure.dtsx, which fails on purpose (status 4)")
        failed = catalog.run("EDW/ExpeditionDenali/6-Failure.dtsx", environment="Production", check=False).execution_id
        _query(connection, _EXECUTION.format(failed))
        _query(connection, _FAILURES.format(failed))
        _query(connection, _MESSAGES.format(failed, "event_name = 'OnError'"))


def _step(title: str) -> None:
    typer.secho(f"\n== {title}", bold=True)


def _query(connection: "Connection", query: str) -> None:
    typer.secho(query, fg="cyan")
    if not print_reply(connection.stream(f"SET NOCOUNT ON; {query}"), 1):
        raise typer.Exit(1)
    print()


def _say_what_next() -> None:
    program = "ssisdb" if shutil.which("ssisdb") else Path(sys.executable).with_name("ssisdb")
    _step("That server was temporary. To keep one running")
    print(f"""  {program} serve

It prints its address and where its password is. Connect with SSMS, sqlcmd or any driver (127.0.0.1,1433, login sa,
trust the server certificate), or from another terminal:

  {program} check YOUR_PROJECT
  {program} deploy YOUR_PROJECT --folder ETL
  {program} sql -Q "SELECT name FROM SSISDB.catalog.packages\"""")
