"""Runs a script that was written for msdb against the catalog's own jobs: all of it, or none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ssisdb.catalog.connection import CatalogError, Connection
from ssisdb.connections.batches import split_batches
from ssisdb.errors import SsisError
from ssisdb.jobs.command import parse_step
from ssisdb.jobs.msdb import SCHEMA, msdb_names
from ssisdb.jobs.script import Edit, Token, edited, line_of, tokens_of

_VERSIONS = """
SELECT j.job_id, j.name, j.version_number, (SELECT COUNT(*) FROM ssis_jobs.sysjobservers AS s WHERE s.job_id = j.job_id)
FROM ssis_jobs.sysjobs AS j ORDER BY j.name"""
_STEPS = "SELECT step_name, subsystem, command FROM ssis_jobs.sysjobsteps WHERE job_id = @id ORDER BY step_id"


@dataclass(frozen=True, slots=True)
class Imported:
    jobs: Sequence[str]  # added or changed
    warnings: Sequence[str]


def import_jobs(connection: Connection, script: str) -> Imported:
    batches = list(split_batches(for_catalog(script)))
    before = connection.rows(_VERSIONS)
    ((msdb_is_ours,),) = connection.rows("SELECT IIF(OBJECT_ID(N'msdb.dbo.sysjobs', N'SN') IS NULL, 0, 1)")
    jobs, warnings = [], []
    connection.execute("BEGIN TRANSACTION")
    try:
        for batch in batches:
            for _ in range(batch.repeat):
                _run_batch(connection, batch.text, batch.line)
        for job_id, name, _, has_server in [row for row in connection.rows(_VERSIONS) if row not in before]:
            jobs.append(name)
            if not has_server:
                warnings.append(f"The job {name} will not run until sp_add_jobserver is called for it.")
            for step, subsystem, command in connection.rows(_STEPS, id=job_id):
                place = f"Job {name}, step {step}"
                if subsystem == "SSIS":
                    _check_step(place, command)
                elif not msdb_is_ours and _uses_msdb_jobs(command or ""):
                    warnings.append(f"{place}: its command uses msdb's jobs. Ours are in the schema {SCHEMA}.")
        connection.execute("COMMIT TRANSACTION")
    finally:
        connection.execute("IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION")
    return Imported(jobs, warnings)


def _run_batch(connection: Connection, text: str, line: int) -> None:
    try:
        connection.execute(text)
    except CatalogError as error:
        raise CatalogError(f"Nothing was imported. In the batch at line {line}: {error}", error.number) from None
    if connection.rows("SELECT @@TRANCOUNT") != [(1,)]:
        raise SsisError(f"The import was stopped: the batch at line {line} ends its transaction, or leaves one open.")


def _check_step(place: str, command: str) -> None:
    try:
        parse_step(command)
    except SsisError as error:
        raise SsisError(f"Nothing was imported. {place}: {error}") from None


def _uses_msdb_jobs(command: str) -> bool:
    words = {token.word for token in tokens_of(command)}
    return SCHEMA not in words and not words.isdisjoint(msdb_names())


def for_catalog(script: str) -> str:
    """Point msdb's names at the schema ssis_jobs. Strings, and so the steps' commands, stay as they are."""
    return edited(script, _redirections(script))


def _redirections(script: str) -> Iterator[Edit]:
    before = None
    for name in _names(list(tokens_of(script))):
        first, last = name[0], name[-1]
        parts = [token.word for token in name if token.text != "."]
        if before and before.text.lower() == "use":
            if parts != ["msdb"] and parts != ["master"]:
                raise SsisError(f"Line {line_of(script, first)}: a script of jobs may USE only msdb.")
            yield Edit(before.start, last.end, "SET NOCOUNT ON")
        elif last.word in msdb_names() and parts[:-1] in ([], ["dbo"], ["msdb"], ["msdb", "dbo"]):
            yield Edit(first.start, last.end, f"{SCHEMA}.{last.word}")
        elif parts[0] == "msdb" and len(parts) > 1:
            written = script[first.start : last.end]
            raise SsisError(f"Line {line_of(script, first)}: {written} is not supported. Remove it from the script.")
        before = last


def _names(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """Group the parts of each dotted name; any other token stands alone."""
    name: list[Token] = []
    for token in tokens:
        if name and "." not in (token.text, name[-1].text):
            yield name
            name = []
        name.append(token)
    if name:
        yield name
