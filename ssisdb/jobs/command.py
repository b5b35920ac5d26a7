"""What a dtexec command line asks for. `ssisdb dtexec`, job steps and `ssisdb jobs convert` all read it here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ssisdb.datatypes.types import VariableType
from ssisdb.errors import SsisError
from ssisdb.jobs.options import BadCommand, first_piece, read_options, unquoted
from ssisdb.runtime.command_line import split_arguments

SENSITIVE = "$Sensitive::"

_DEPLOY = "Export the package to a file and use /File, or deploy it and use /ISServer."
_LOGIN = "The login is in the catalog's connection string: SSISDB_SERVER, or the mapping of /Server."
_DUMP = "No dump files are written."
_REFUSED = {
    "SQL": _DEPLOY,
    "Dts": _DEPLOY,
    "User": _LOGIN,
    "Password": _LOGIN,
    "Dump": _DUMP,
    "DumpOnError": _DUMP,
    "ConsoleLog": "Use /Reporting.",
    "Sum": "Use /Reporting I, which gives the rows that each destination wrote.",
    "Logger": "Add the log provider to the package.",
    "VLog": "Use /Reporting V, and redirect the output.",
    "VerifySigned": "Signatures are not checked.",
}
_FOR_CATALOG = ("Parameter", "EnvReference", "Server")
_FOR_FILES = ("ConfigFile", "Decrypt", "Validate", "WarnAsError", "VerifyBuild", "VerifyPackageID", "VerifyVersionID")
_SCOPES = {"$package": "$Package", "$project": "$Project", "$serveroption": "$ServerOption"}
_TYPES = "Boolean Byte DateTime Decimal Double Int16 Int32 Int64 SByte Single String UInt32 UInt64"
_PARAMETER = re.compile(r"(?:(?P<scope>\$\w+)::)?(?P<name>[^:]+?)(?:\((?P<type>\w+)\))?")
_SYNCHRONIZED = "$ServerOption::SYNCHRONIZED"
_CHECKPOINT_USAGE = {"deny": "0", "ifpossible": "1", "force": "2"}


@dataclass(frozen=True)
class CatalogRun:
    """/ISServer. Its values are text, as catalog.run_package takes them."""

    database: str
    folder: str
    project: str
    package: str
    server: str | None = None
    reference_id: int | None = None
    parameters: Mapping[str, str] = field(default_factory=dict, repr=False)
    overrides: Mapping[str, str] = field(default_factory=dict, repr=False)
    synchronized: bool | None = None  # None if the command does not say


@dataclass(frozen=True)
class FileRun:
    """/File, or /Project with /Package."""

    path: str
    package: str | None = None  # in the project at `path`
    password: str | None = field(default=None, repr=False)
    overrides: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: Sequence[str] = field(default=(), repr=False)
    configuration_files: Sequence[str] = ()
    validate_only: bool = False
    warnings_are_errors: bool = False
    expected: Mapping[str, str] = field(default_factory=dict)  # what the /Verify options want of its properties


@dataclass(frozen=True)
class Command:
    run: CatalogRun | FileRun
    reporting: str = "EWP"
    unreported: frozenset[str] = frozenset()  # names of events, in lower case


def parse_step(line: str) -> CatalogRun:
    """Read the command of a job's SSIS step."""
    run = parse_command(read_options(split_arguments(line))).run
    if not isinstance(run, CatalogRun):
        raise BadCommand("A step without /ISServer is not supported. Deploy its package with `ssisdb deploy`.")
    return run


def parse_command(options: Iterable[tuple[str, str]]) -> Command:
    """The last of a repeated setting wins."""
    given: dict[str, str] = {}
    parameters: dict[str, str] = {}
    overrides: dict[str, str] = {}
    configuration_files = []
    for name, value in options:
        if name in _REFUSED:
            raise BadCommand(f"/{name} is not supported. {_REFUSED[name]}")
        if name in ("CommandFile", "Help", "?"):
            raise BadCommand(f"/{name} is for `ssisdb dtexec`, not for a job step.")
        given[name] = unquoted(value)
        if name == "Parameter":
            parameters |= _parameter(*_pair(name, value))
        elif name == "Set":
            _override(overrides, *_pair(name, value))
        elif name == "Connection":
            for manager, text in _connections(value):
                _override(overrides, f"\\Package.Connections[{manager}].Properties[ConnectionString]", text)
        elif name == "ConfigFile":
            configuration_files.append(given[name])
    for name, value in _package_properties(given).items():
        _override(overrides, f"\\Package.Properties[{name}]", value)

    if sum(name in given for name in ("File", "Project", "ISServer")) != 1:
        raise BadCommand("Name one package: with /File, with /Project and /Package, or with /ISServer.")
    if ("Project" in given) != ("Package" in given):
        raise BadCommand("/Project and /Package go together.")
    if "ISServer" in given:
        return Command(_catalog_run(given, parameters, overrides), *_reporting(given))
    return Command(_file_run(given, overrides, configuration_files), *_reporting(given))


def _pair(option: str, text: str) -> tuple[str, str]:
    name, value = first_piece(text)
    if value is None or not name.strip():
        raise BadCommand(f"/{option} takes a name, a semicolon and a value. In a shell, put them in quotes.")
    return name.strip(), unquoted(value)


def _override(overrides: dict[str, str], path: str, value: str) -> None:
    marked = path.lower().startswith(SENSITIVE.lower())
    path = path[len(SENSITIVE) :] if marked else path
    for earlier in (path, SENSITIVE + path):
        overrides.pop(earlier, None)
    holds_password = re.search(r"password\]?$", path, re.I) or re.search(r"\b(password|pwd)\s*=", value, re.I)
    overrides[SENSITIVE + path if marked or holds_password else path] = value


def _connections(text: str) -> list[tuple[str, str]]:
    pieces: list[str] = []
    rest: str | None = text
    while rest is not None:
        piece, rest = first_piece(rest)
        # No manager's name holds "=", so this is more of a connection string that lacks its own quotes.
        if pieces and len(pieces) % 2 == 0 and ("=" in piece or not piece.strip()):
            pieces[-1] = unquoted(first_piece(text)[1] or "") if len(pieces) == 2 else f"{pieces[-1]};{piece}"
            if len(pieces) == 2:
                break
        else:
            pieces.append(piece)
    if len(pieces) % 2 or not pieces[0]:
        raise BadCommand(
            "/Connection takes a name, a semicolon and a connection string. In a shell, put them in quotes."
        )
    return list(zip(pieces[::2], pieces[1::2], strict=True))


def _parameter(written: str, value: str) -> dict[str, str]:
    parts = _PARAMETER.fullmatch(written)
    scope = _SCOPES.get((parts["scope"] or "$package").lower()) if parts else None
    if not parts or not scope:
        raise BadCommand(
            f"/Parameter {written}: a name may start with $Package::, $Project:: or $ServerOption::. "
            "In a shell, put it in 'single quotes', or $Project is lost."
        )
    kind = (parts["type"] or "String").lower()
    if kind not in _TYPES.lower().split():
        raise BadCommand(f"/Parameter {written}: the types are {', '.join(_TYPES.split())}.")
    return {f"{scope}::{parts['name']}": _iso_date(written, value) if kind == "datetime" else value}


def _iso_date(name: str, text: str) -> str:
    """SSMS writes a date in its user's culture, which the command does not name."""
    if not re.match(r"\s*\d\d?\D", text):
        return text
    from ssisdb.datatypes.variables import parse_value

    try:
        return str(parse_value(text, VariableType.DATETIME).isoformat())
    except SsisError as error:
        raise BadCommand(f"/Parameter {name}: {error}") from None


def _word(given: Mapping[str, str], option: str, default: str, *others: str) -> str:
    word = given[option].lower() or default
    if word not in (default, *others):
        raise BadCommand(f"/{option} takes {' or '.join((default, *others))}.")
    return word


def _number(given: Mapping[str, str], option: str, pattern: str = "[0-9]{1,18}") -> str:
    if not re.fullmatch(pattern, given[option]):
        raise BadCommand(f"/{option} takes a whole number.")
    return given[option]


def _package_properties(given: Mapping[str, str]) -> dict[str, str]:
    properties = {}
    if "MaxConcurrent" in given:
        properties["MaxConcurrentExecutables"] = _number(given, "MaxConcurrent", "-1|[0-9]{1,9}")
    if "CheckFile" in given:
        properties["CheckpointFileName"] = given["CheckFile"]
    if "CheckPointing" in given:
        on = _word(given, "CheckPointing", "on", "off") == "on"
        properties |= {"SaveCheckpoints": str(on), "CheckpointUsage": _CHECKPOINT_USAGE["force" if on else "deny"]}
    if "Restart" in given:
        properties["CheckpointUsage"] = _CHECKPOINT_USAGE[_word(given, "Restart", "force", "deny", "ifpossible")]
    return properties


def _reporting(given: Mapping[str, str]) -> tuple[str, frozenset[str]]:
    levels, *unreported = given.get("Reporting", "EWP").split(";")
    if not re.fullmatch("N|V|[EWICDP]+", levels.upper()):
        raise BadCommand("/Reporting takes N, V, or any of E, W, I, C, D and P.")
    return levels.upper(), frozenset(unquoted(name).lower() for name in unreported)


def _catalog_run(given: Mapping[str, str], parameters: dict[str, str], overrides: dict[str, str]) -> CatalogRun:
    if misplaced := [name for name in _FOR_FILES if name in given]:
        raise BadCommand(f"/{misplaced[0]} is for a package in a file. It is not supported with /ISServer.")
    parts = given["ISServer"].replace("/", "\\").removeprefix("\\").split("\\")
    if len(parts) != 4 or not all(parts):
        raise BadCommand(r"/ISServer takes \SSISDB\folder\project\package.dtsx. In a shell, put it in 'single quotes'.")
    synchronized = parameters.pop(_SYNCHRONIZED, None)
    if synchronized is not None and synchronized.lower() not in ("true", "false", "1", "0"):
        raise BadCommand(f"/Parameter {_SYNCHRONIZED} is True or False.")
    if "CallerInfo" in given:
        parameters["$ServerOption::CALLER_INFO"] = given["CallerInfo"]
    database, folder, project, package = parts
    return CatalogRun(
        database,
        folder,
        project,
        package,
        server=given.get("Server"),
        reference_id=int(_number(given, "EnvReference")) if "EnvReference" in given else None,
        parameters=parameters,
        overrides=overrides,
        synchronized=None if synchronized is None else synchronized.lower() in ("true", "1"),
    )


def _file_run(given: Mapping[str, str], overrides: dict[str, str], configuration_files: list[str]) -> FileRun:
    if misplaced := [name for name in _FOR_CATALOG if name in given]:
        hint = r" Use /Set '\Package.Variables[$Package::Name];value'." if misplaced[0] == "Parameter" else ""
        raise BadCommand(f"/{misplaced[0]} works only with /ISServer.{hint}")
    expected = {}
    if "VerifyBuild" in given:
        numbers = _number(given, "VerifyBuild", "[0-9]{1,9}(;[0-9]{1,9}){0,2}").split(";")
        expected = dict(zip(("VersionMajor", "VersionMinor", "VersionBuild"), numbers, strict=False))
    for option, name in (("VerifyPackageID", "ID"), ("VerifyVersionID", "VersionGUID")):
        if option in given:
            expected[name] = given[option]
    return FileRun(
        given.get("File") or given.get("Project", ""),
        given.get("Package"),
        password=given.get("Decrypt"),
        overrides={path.removeprefix(SENSITIVE): value for path, value in overrides.items()},
        secrets=[value for path, value in overrides.items() if path.startswith(SENSITIVE)],
        configuration_files=configuration_files,
        validate_only="Validate" in given,
        warnings_are_errors="WarnAsError" in given,
        expected=expected,
    )
