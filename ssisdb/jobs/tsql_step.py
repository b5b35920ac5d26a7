"""Runs a step of the subsystem TSQL, through the server mapping of localhost."""

from contextlib import closing
from typing import TextIO

from ssisdb.cancellation import Cancellation
from ssisdb.connections.batches import split_batches
from ssisdb.connections.connection_string import ConnectionString
from ssisdb.connections.link import DatabaseError
from ssisdb.connections.paths import PathMap
from ssisdb.connections.servers import resolve
from ssisdb.connections.sqlserver.link import SqlServerLink
from ssisdb.connections.sqlserver.response import Token
from ssisdb.connections.sqlserver.stream import BATCH
from ssisdb.connections.statement import literal
from ssisdb.errors import Canceled, SsisError
from ssisdb.jobs.records import Outcome
from ssisdb.jobs.step import Step, StepResult
from ssisdb.settings import Settings

KEPT_CHARACTERS = 50_000  # Of a step's output in the history. Its output file gets all.

_ROWS_IN_HISTORY = 4 | 8 | 16 | 32
# A step can outlive its agent's lease. Its session holds this lock, so that the job's next run does not overlap it.
# It is taken in tempdb, which all of the job's steps share, unless the server is Azure SQL Database.
_LOCK = """
DECLARE @granted int, @take nvarchar(400) = N'EXEC @granted = sp_getapplock N''ssisdb job {job_id}'', N''Exclusive'',
    N''Session'', {milliseconds};';
IF CAST(SERVERPROPERTY('EngineEdition') AS int) <> 5
    SET @take = N'USE tempdb; ' + @take;
EXEC sp_executesql @take, N'@granted int OUTPUT', @granted OUTPUT;
SELECT @granted;"""
_LOCK_MILLISECONDS = 3000  # The session of the step before may still be closing.


class _Output:
    def __init__(self, file: TextIO | None, keeps_rows: bool) -> None:
        self._file = file
        self._keeps_rows = keeps_rows
        self._lines: list[str] = []
        self._room = KEPT_CHARACTERS

    @property
    def wants_rows(self) -> bool:
        return self._file is not None or (self._keeps_rows and self._room > 0)

    def add(self, line: str, *, is_row: bool = False) -> None:
        if self._file:
            self._file.write(f"{line}\n")
        if self._room > 0 and (self._keeps_rows or not is_row):
            self._lines.append(line[: self._room])
            self._room -= len(line) + 1

    def result(self, outcome: Outcome, verdict: str, number: int = 0, severity: int = 0) -> StepResult:
        """The verdict comes first, because sysjobhistory cuts a message short."""
        if self._file:
            self._file.write(f"{verdict}\n")
        cut = ["(The rest of the output is left out.)"] if self._room <= 0 else []
        return StepResult(outcome, "\n".join([verdict, *self._lines, *cut]), number, severity)


def run_tsql_step(step: Step, settings: Settings, cancellation: Cancellation) -> StepResult:
    command = step.expanded(step.command)
    with step.output_file(PathMap(settings.paths)) as file:
        output = _Output(file, bool(step.flags & _ROWS_IN_HISTORY))
        try:
            with closing(_connect(step, settings)) as link:
                _run(link, step, command, output, cancellation)
        except Canceled:
            return output.result(Outcome.CANCELED, "The step was stopped.")
        except DatabaseError as error:
            verdict = f"The step failed. {error} (Error {error.number})"
            return output.result(Outcome.FAILED, verdict, error.number, error.severity)
        except SsisError as error:
            return output.result(Outcome.FAILED, f"The step failed. {error}")
        return output.result(Outcome.SUCCEEDED, "The step succeeded.")


def _connect(step: Step, settings: Settings) -> SqlServerLink:
    target = resolve(
        ConnectionString("Data Source=localhost;Integrated Security=SSPI"), "OLEDB", settings.servers, False
    )
    if target.odbc:
        raise SsisError("A T-SQL step needs localhost mapped to a SQL Server, not to a DSN or another ODBC driver.")
    # Monitoring scripts find a job's sessions by this name.
    name = f"SQLAgent - TSQL JobStep (Job {step.binary_job_id} : Step {step.step_id})"
    return SqlServerLink(target.options.updated({"Database": step.database_name, "Application Name": name}))


def _run(link: SqlServerLink, step: Step, command: str, output: _Output, cancellation: Cancellation) -> None:
    link.cancellation = cancellation
    try:
        if _number(link, _LOCK.format(job_id=step.job_id, milliseconds=_LOCK_MILLISECONDS)) < 0:
            raise SsisError("A step of this job's last run, whose agent stopped answering, still has its session open.")
        link.run("SET QUOTED_IDENTIFIER OFF")  # As SQL Server Agent has it.
        if step.database_user_name:
            link.run(f"EXECUTE AS USER = {literal(step.database_user_name)}")
        for batch in split_batches(command):
            for _ in range(batch.repeat):
                _run_batch(link, batch.text, output)
        if _number(link, "SELECT @@TRANCOUNT"):
            raise SsisError("It left a transaction open, which was rolled back.")
    finally:
        link.rollback()  # Before a retry, or the next step, meets its locks.


def _number(link: SqlServerLink, query: str) -> int:
    first = link.run(query).first
    assert first is not None
    return int(str(first.rows[0][0]))


def _run_batch(link: SqlServerLink, text: str, output: _Output) -> None:
    with link.request(BATCH, [text.encode("utf-16-le", "surrogatepass")]) as response:
        for token in response:
            link.cancellation.check()
            if token == Token.INFO:
                output.add(response.info)
            elif token == Token.COLUMNS:
                output.add("\t".join(field.name for field in response.fields), is_row=True)
            elif output.wants_rows:
                values = ("NULL" if value is None else str(value) for value in response.read_row(token))
                output.add("\t".join(values), is_row=True)
            else:
                response.skip_row(token)
    if error := response.take_error():
        raise error
