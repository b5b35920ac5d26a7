"""What a worker does for each kind of operation."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timezone
from functools import lru_cache
from pathlib import Path

from ssisdb.agent.protocol import Ended
from ssisdb.cancellation import Cancellation
from ssisdb.catalog.codes import ObjectType, Status
from ssisdb.catalog.deployment import describe
from ssisdb.catalog.work import Deployment, Execution, ParameterValue, Validation, Work
from ssisdb.dtsx.load import parse_ispac
from ssisdb.dtsx.model import Project, Result
from ssisdb.errors import SsisError
from ssisdb.runtime.events import DataTap, Sink
from ssisdb.runtime.execution import run_package
from ssisdb.runtime.run import Request
from ssisdb.settings import Settings

CACHED_PROJECTS = 16


def perform(work: Work, ispac: bytes, settings: Settings, sink: Sink, cancellation: Cancellation) -> Ended:
    if isinstance(work, Deployment):
        return Ended(Status.SUCCEEDED, described=describe(work))
    project = _project(ispac)
    with _working_folder(settings, work.id):
        if isinstance(work, Validation):
            return _validate(work, project, settings, sink, cancellation)
        assert isinstance(work, Execution)
        package = project.packages[work.package_name]
        request = _request(work, settings)
        outcome = run_package(package, project, request, settings=settings, sink=sink, cancellation=cancellation)
    if outcome.result is Result.CANCELED:
        return Ended(Status.CANCELED)
    return Ended(Status.SUCCEEDED if outcome.succeeded else Status.FAILED)


@lru_cache(maxsize=CACHED_PROJECTS)
def _project(ispac: bytes) -> Project:
    return parse_ispac(ispac)


@contextmanager
def _working_folder(settings: Settings, operation_id: int) -> Iterator[None]:
    """A relative path means a folder of this execution's own. It stays if the package leaves anything there."""
    parent = settings.data / "executions"
    parent.mkdir(parents=True, exist_ok=True)
    folder = tempfile.mkdtemp(prefix=f"{operation_id}-", dir=parent)
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(parent)
        with suppress(OSError):
            os.rmdir(folder)


def _request(work: Execution, settings: Settings) -> Request:
    dumps = settings.data / "DataDumps"
    if work.taps:
        dumps.mkdir(exist_ok=True)
    return Request(
        parameters=_stored_values(work.values),
        untrusted_parameters={_name(value): value.value for value in work.values if value.untrusted},
        overrides={override.path: override.value for override in work.overrides},
        secrets=work.secrets,
        data_taps=[
            DataTap(tap.task, tap.path_id_string, str(dumps / Path(tap.file_name).name), tap.max_rows)
            for tap in work.taps
        ],
        execution_id=work.id,
        user_name=work.user_name,
        timezone=timezone(work.offset),
    )


def _name(value: ParameterValue) -> str:
    return f"{'$Project' if value.scope is ObjectType.PROJECT else '$Package'}::{value.name}"


def _stored_values(values: Sequence[ParameterValue]) -> dict[str, object]:
    stored = {_name(value): value.replaced if value.untrusted else value.value for value in values}
    return {name: value for name, value in stored.items() if value is not None}


def _validate(work: Validation, project: Project, settings: Settings, sink: Sink, cancellation: Cancellation) -> Ended:
    passed = {}
    unreadable = []
    for target in work.targets:
        request = Request(parameters=_stored_values(target.values), timezone=timezone(work.offset), validate_only=True)
        try:
            package = project.packages[target.package_name]
            outcome = run_package(package, project, request, settings=settings, sink=sink, cancellation=cancellation)
            passed[target.id] = outcome.succeeded
        except SsisError as error:
            passed[target.id] = False
            unreadable.append(str(error))
        if cancellation.requested:
            return Ended(Status.CANCELED)
    return Ended(Status.SUCCEEDED, reason=" ".join(unreadable) or None, passed=passed)
