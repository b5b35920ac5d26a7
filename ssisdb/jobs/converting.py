"""Turns the SSIS steps of a scripted job into T-SQL steps that call catalog.run_package, for SQL Server Agent."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ssisdb.connections.statement import bracketed, literal
from ssisdb.errors import SsisError
from ssisdb.jobs.command import CatalogRun, parse_step
from ssisdb.jobs.script import Edit, Token, edited, line_of, tokens_of

# Both procedures start with these parameters, so a call may give them by position.
_PROCEDURES = ("sp_add_jobstep", "sp_update_jobstep")
_POSITIONS = ("@job_id", "@job_name", "@step_id", "@step_name", "@subsystem", "@command")
_ALL_OUTPUT_TO_HISTORY, _TSQL_OUTPUT_TO_HISTORY = 32, 4


@dataclass(frozen=True, slots=True)
class Converted:
    script: str
    steps: int
    warnings: Sequence[str]


def convert(script: str, database: str | None = None) -> Converted:
    """`database` is the catalog's, if not the one that /ISSERVER names. All else in the script stays as it is."""
    tokens = list(tokens_of(script))
    edits: list[Edit] = []
    steps, warnings = 0, []
    for index, token in enumerate(tokens):
        arguments = _arguments(tokens, index + 1) if token.word in _PROCEDURES else {}
        if "@subsystem" not in arguments:
            continue
        name = arguments["@step_name"].string if "@step_name" in arguments else None
        subsystem = arguments["@subsystem"].string
        if subsystem is not None and subsystem.upper() != "SSIS":
            continue
        place = f"Line {line_of(script, token)}" + (f", step {name}" if name else "")
        command = arguments["@command"].string if "@command" in arguments else None
        if subsystem is None or command is None:
            raise SsisError(f"{place}: @subsystem and @command must be written out as strings to be converted.")
        try:
            edits += _edits(arguments, tsql_command(parse_step(command), database))
        except SsisError as error:
            raise SsisError(f"{place}: {error}") from None
        steps += 1
        if "@proxy_name" in arguments or "@proxy_id" in arguments:
            warnings.append(f"{place}: a T-SQL step has no proxy. The job's owner must be allowed to run the package.")
    return Converted(edited(script, edits), steps, warnings)


def tsql_command(run: CatalogRun, database: str | None = None) -> str:
    arguments = {
        "folder_name": literal(run.folder),
        "project_name": literal(run.project),
        "package_name": literal(run.package),
    }
    if run.reference_id is not None:
        arguments["reference_id"] = str(run.reference_id)
    for name, values in (("parameters", run.parameters), ("overrides", run.overrides)):
        if values:
            arguments[name] = literal(json.dumps(values, ensure_ascii=False))
    if run.synchronized is False:
        arguments["wait"] = "0"
    lines = ",\n".join(f"    @{name} = {value}" for name, value in arguments.items())
    return f"EXEC {bracketed(database or run.database)}.catalog.run_package\n{lines};"


def _edits(arguments: dict[str, Token], command: str) -> Iterator[Edit]:
    values = {"@subsystem": "N'TSQL'", "@command": literal(command)}
    flags = arguments["@flags"].text if "@flags" in arguments else ""
    if flags.isdecimal() and int(flags) & _ALL_OUTPUT_TO_HISTORY:
        values["@flags"] = str(int(flags) & ~_ALL_OUTPUT_TO_HISTORY | _TSQL_OUTPUT_TO_HISTORY)
    for name, argument in arguments.items():
        if name in values:
            yield Edit(argument.start, argument.end, values[name])
        elif name in ("@proxy_name", "@proxy_id"):
            yield Edit(argument.start, argument.end, "NULL")


def _arguments(tokens: Sequence[Token], index: int) -> dict[str, Token]:
    """Read a call's arguments, from the token after the procedure's name."""

    def text(at: int) -> str:
        return tokens[at].text.lower() if at < len(tokens) else ""

    arguments: dict[str, Token] = {}
    while text(index):
        name = _POSITIONS[len(arguments)] if len(arguments) < len(_POSITIONS) else str(len(arguments))
        if text(index + 1) == "=" and text(index + 2):
            name, index = text(index), index + 2
        index += text(index) == "-" and bool(text(index + 1))
        arguments[name] = tokens[index]
        index += 2 if text(index + 1) in ("output", "out") else 1
        if text(index) != ",":
            break
        index += 1
    return arguments
