"""`ssisdb dtexec` with /File or /Project: runs the package in this process."""

import os

from ssisdb.cli.dtexec_report import ExitCode, NotRun, Reporter
from ssisdb.cli.local import running_server, with_local_server
from ssisdb.cli.run_file import run_until_interrupted
from ssisdb.connections.paths import PathMap
from ssisdb.dtsx.load import load_package, load_project
from ssisdb.dtsx.model import Package, Project, Result
from ssisdb.errors import SsisError
from ssisdb.jobs.command import FileRun
from ssisdb.runtime.run import Request
from ssisdb.settings import Settings

_VERSION_DEFAULTS = {"VersionMajor": "1", "VersionMinor": "0", "VersionBuild": "0"}


def run_file(run: FileRun, settings: Settings, reporter: Reporter) -> ExitCode:
    package, project = _load(run, settings)
    request = Request(
        overrides=run.overrides,
        secrets=run.secrets,
        configuration_files=[str(PathMap(settings.paths).local(file)) for file in run.configuration_files],
        validate_only=run.validate_only,
        warnings_are_errors=run.warnings_are_errors,
    )
    settings = with_local_server(settings, running_server(settings))
    result = run_until_interrupted(package, project, request, settings, reporter)
    exit_code = {Result.FAILURE: ExitCode.FAILURE, Result.CANCELED: ExitCode.CANCELED}.get(result, ExitCode.SUCCESS)
    reporter.summary("validation" if run.validate_only else "execution", exit_code)
    return exit_code


def _load(run: FileRun, settings: Settings) -> tuple[Package, Project]:
    try:
        path = PathMap(settings.paths).local(run.path)
    except SsisError as error:
        raise NotRun(str(error), ExitCode.NOT_FOUND) from None
    if not path.exists():
        raise NotRun(f"There is no file {path}.", ExitCode.NOT_FOUND)
    password = run.password or os.environ.get("SSISDB_PACKAGE_PASSWORD")
    try:
        project = load_project(path, password)
        package = project.packages.get(run.package) if run.package else load_package(path, password)
    except SsisError as error:
        raise NotRun(str(error), ExitCode.NOT_LOADED) from None
    if package is None:
        raise NotRun(f"{path} has no package {run.package}. It has {', '.join(project.packages)}.", ExitCode.NOT_FOUND)
    for name, wanted in run.expected.items():
        found = package.root.id if name == "ID" else package.root.properties.text(name, _VERSION_DEFAULTS.get(name, ""))
        if found.strip("{}").upper().lstrip("0") != wanted.strip("{}").upper().lstrip("0"):
            raise NotRun(f"The {name} of {package.file_name} is {found}, not {wanted}.", ExitCode.NOT_LOADED)
    return package, project
