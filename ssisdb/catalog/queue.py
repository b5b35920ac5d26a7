"""The agent's calls to the catalog, one for each procedure of the ssis_queue schema.

Each call raises Unreachable if it should be tried again, and is safe to repeat with the same arguments.
"""

import getpass
import json
import socket
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import psutil

from ssisdb.catalog import levels, sealing
from ssisdb.catalog.codes import ObjectType, OperationType, Status
from ssisdb.catalog.connection import CatalogError, Client, Row, Unreachable, typed
from ssisdb.catalog.sources import migration_names
from ssisdb.catalog.values import read_value
from ssisdb.catalog.work import (
    Batch,
    Deployment,
    Described,
    Execution,
    Override,
    ParameterValue,
    Tap,
    Validation,
    ValidationTarget,
    Work,
)
from ssisdb.datatypes.types import VariableType
from ssisdb.errors import SsisError

REPLY_SECONDS = 30.0
LOOK_MILLISECONDS = 25
_KEY_NOT_OPEN = 15581


@dataclass(frozen=True, slots=True)
class Registration:
    worker_agent_id: uuid.UUID
    offset: timedelta  # the server's, from UTC


@dataclass(frozen=True, slots=True)
class Heartbeat:
    enabled: bool
    stop: frozenset[int]  # asked to stop
    lost: frozenset[int]  # of those reported as running: declared dead meanwhile
    expired: int  # how many runs of other agents this call marked as ended unexpectedly
    queue_depth: int
    queue_age_seconds: float


class Queue(Client):
    """One run of one agent."""

    def __init__(self, connection_string: str, *, lease_seconds: float = 15.0) -> None:
        super().__init__(connection_string, REPLY_SECONDS)
        self.session_id = uuid.uuid4()
        self._lease_seconds = lease_seconds
        self._claiming = threading.Lock()
        self._claim_number = 1

    def _call(self, procedure: str, /, **arguments: object) -> list[list[Row]]:
        return self._connection().call(f"ssis_queue.{procedure}", session_id=self.session_id, **arguments).results

    def register(self, workers: int, name: str | None = None) -> Registration:
        """Join catalog.worker_agents. Raises a plain SsisError if the schema is not this release's."""
        known = migration_names()
        memory, swap = psutil.virtual_memory(), psutil.swap_memory()
        installed = {row[0] for row in self._connection().call("ssis_queue.list_migrations").results[0]}
        if installed - known:
            raise SsisError("The catalog's schema is newer than this agent. Upgrade ssisdb on this machine.")
        if known - installed:
            raise SsisError("The catalog's schema is older than this agent. Upgrade it with `ssisdb install`.")
        ((worker_agent_id, minutes),) = self._call(
            "register",
            name=name,
            machine_name=socket.gethostname(),
            account=_account(),
            workers=workers,
            lease_ms=round(self._lease_seconds * 1000),
            total_memory_kb=memory.total // 1024,
            total_page_file_kb=swap.total // 1024,
            cpu_count=psutil.cpu_count() or 1,
            **_free_memory(),
        )[0]
        return Registration(worker_agent_id, timedelta(minutes=minutes))

    def wait(self, seconds: float, slots: int = 1) -> bool:
        """Wait on the server until `claim(slots)` would find work, and say whether it would.

        Waiting takes nothing, so an agent that dies in this call strands nothing.
        """
        milliseconds = round(min(seconds, REPLY_SECONDS * 0.8) * 1000)
        found = self._call("wait_for_work", slots=slots, wait_ms=milliseconds, look_ms=LOOK_MILLISECONDS)
        return bool(found[0][0][0])

    def claim(self, slots: int) -> list[Work]:
        """Take up to `slots` operations, oldest first, and set them running.

        Beyond that, each execution of this agent may have one that it started itself taken too, so a package that waits
        for another cannot starve it, and one deployment is taken.
        The catalog knows a package's connections by their HOST_NAME(), ssisdb:<its id>.
        After Unreachable, call again before any `wait`: it returns what the lost reply held.
        """
        with self._claiming:
            operations, values, overrides, taps = self._call("claim", claim_number=self._claim_number, slots=slots)
            claimed = []
            for row in operations:
                try:
                    with _key_explained():
                        claimed.append(self._work(row, *(_of(row[0], rows) for rows in (values, overrides, taps))))
                except Unreachable:
                    raise
                except SsisError as error:
                    self.write(row[0], 1, Batch(), Status.FAILED, reason=str(error))
            self._claim_number += 1
            return claimed

    def heartbeat(self, running: Sequence[int], *, accepting: bool = True) -> Heartbeat:
        """Renew the lease, and end the runs of agents whose own has run out. Call it about once a second.

        `running` is what has been claimed and has no final status yet; read it before the call.
        """
        state, owned = self._call("heartbeat", accepting=accepting, **_free_memory())
        ((enabled, expired, depth, age_seconds),) = state
        return Heartbeat(
            enabled=bool(enabled),
            stop=frozenset(operation_id for operation_id, stopping in owned if stopping),
            lost=frozenset(running) - {operation_id for operation_id, _ in owned},
            expired=expired,
            queue_depth=depth,
            queue_age_seconds=float(age_seconds or 0),
        )

    def project(self, version: int) -> bytes:
        """Return the .ispac of a project version, which never changes."""
        with _key_explained():
            found = self._call("read_project", version=version)[0]
        if not found:
            raise CatalogError(f"Version {version} of the project was deleted before it could run.")
        data, key = found[0]
        return sealing.decrypt(data, key) if key else bytes(data)

    def write(
        self,
        operation_id: int,
        number: int,
        batch: Batch,
        status: Status | None = None,
        *,
        reason: str | None = None,
        process_id: int | None = None,
    ) -> bool:
        """Store a batch, and with `status` end the operation; `reason` becomes its last message, as an error.

        Number an operation's batches from 1, and send each only when the one before has returned. False means that the
        operation was declared dead: its messages are still kept, and a late status is logged as one more.
        """
        ending = {"status": int(status), "reason": reason} if status else {}
        process = {"process_id": process_id} if process_id else {}
        stored = self._call("write_batch", operation_id=operation_id, number=number, **batch.rows, **ending, **process)
        return bool(stored[0][0][0])

    def finish_deployment(self, operation_id: int, described: Described) -> None:
        """Make the new version current and end the operation. If reading it failed, call `write` with FAILED."""
        encrypted, key = sealing.encrypt(described.secret_stream) if described.secret_stream else (None, None)
        try:
            with _key_explained():
                self._call(
                    "finish_deployment",
                    operation_id=operation_id,
                    stream=typed(described.stream, "varbinary(max)"),
                    encrypted_stream=typed(encrypted, "varbinary(max)"),
                    stream_key=key,
                    description=described.description,
                    packages=described.packages,
                    parameters=described.parameters,
                    warnings=described.warnings,
                )
        except Unreachable:
            raise
        except CatalogError as error:
            self.write(operation_id, 1, Batch(), Status.FAILED, reason=str(error))

    def record_validation(self, operation_id: int, passed: Mapping[int, bool]) -> Status:
        """Store the outcome of each target by its id, and return the status with which `write` should end it."""
        results = json.dumps([{"info_id": target, "passed": int(outcome)} for target, outcome in passed.items()])
        return Status(self._call("record_validation", operation_id=operation_id, results=results)[0][0][0])

    def clean_up(self) -> bool:
        """Delete one small batch of what is past its retention, and say whether to call again."""
        return bool(self._call("clean_up")[0][0][0])

    def leave(self) -> None:
        """Sign off. Whatever this agent still holds has ended unexpectedly."""
        self._call("leave")

    def _work(self, row: Row, values: list[Row], overrides: list[Row], taps: list[Row]) -> Work:
        operation_id, kind, folder, project, package, version, user, parent_id, minutes, level, events, profile = row
        common: dict[str, Any] = {
            "id": operation_id,
            "folder_name": folder,
            "project_name": project,
            "offset": timedelta(minutes=minutes),
        }
        if kind in (OperationType.DEPLOY_PROJECT, OperationType.DEPLOY_PACKAGES):
            ((stream, current),), packages = self._call("read_deployment", operation_id=operation_id)
            if stream is None and current is None:
                raise CatalogError(f"The project {project} was deleted during the deployment.")
            return Deployment(
                **common, stream=self.project(current) if stream is None else stream, packages=tuple(packages)
            )
        common |= {"version": version, "logging": levels.logging_of(level, events, profile)}
        if kind != OperationType.EXECUTION:
            return Validation(**common, targets=self._targets(operation_id))
        secrets = {}
        if any(value[5] for value in values) or any(override[3] for override in overrides):
            secrets = {(key, place): text for key, place, text in self._secrets(operation_id)}
        return Execution(
            **common,
            package_name=package,
            user_name=user,
            parent_id=parent_id,
            values=tuple(_parameter(value, secrets) for value in values),
            overrides=tuple(
                Override(path, secrets[key, "override"] if sensitive else text, bool(sensitive))
                for key, path, text, sensitive in overrides
            ),
            taps=tuple(Tap(task or f"{{{str(guid).upper()}}}", *rest) for task, guid, *rest in taps),
        )

    def _secrets(self, operation_id: int) -> list[Row]:
        return self._call("read_secrets", operation_id=operation_id)[0]

    def _targets(self, operation_id: int) -> tuple[ValidationTarget, ...]:
        targets, rows = self._call("read_validation", operation_id=operation_id)
        values = defaultdict(list)
        for target, scope, name, type_name, value, sensitive in rows:
            kind = VariableType(type_name)
            values[target].append(
                ParameterValue(ObjectType(scope), name, kind, read_value(name, value, kind), bool(sensitive))
            )
        return tuple(ValidationTarget(target, package, tuple(values[target])) for target, package in targets)


def _of(operation_id: int, rows: list[Row]) -> list[Row]:
    return [row[1:] for row in rows if row[0] == operation_id]


def _parameter(row: Row, secrets: Mapping[tuple[int, str], str]) -> ParameterValue:
    key, scope, name, type_name, value, sensitive, untrusted, replaced = row
    kind = VariableType(type_name)
    if sensitive:
        value, replaced = secrets.get((key, "value")), secrets.get((key, "replaced"))
    return ParameterValue(
        ObjectType(scope),
        name,
        kind,
        read_value(name, value, kind),
        bool(sensitive),
        bool(untrusted),
        read_value(name, replaced, kind),
    )


@contextmanager
def _key_explained() -> Iterator[None]:
    try:
        yield
    except CatalogError as error:
        if error.number != _KEY_NOT_OPEN:
            raise
        raise CatalogError(
            "This server cannot open the database's master key (error 15581), as after a restore or a failover. Run "
            f"once: {sealing.REPAIR_MASTER_KEY}",
            error.number,
        ) from None


def _free_memory() -> dict[str, int]:
    return {
        "available_memory_kb": psutil.virtual_memory().available // 1024,
        "available_page_file_kb": psutil.swap_memory().free // 1024,
    }


def _account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return ""
