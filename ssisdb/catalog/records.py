"""Rows of the catalog's views, as the client returns them. Each field is named after its column."""

from dataclasses import dataclass
from datetime import datetime

from ssisdb.catalog.codes import Status
from ssisdb.errors import SsisError


@dataclass(frozen=True, slots=True)
class Execution:
    execution_id: int
    folder_name: str
    project_name: str
    package_name: str
    environment_name: str | None
    status: Status
    created_time: datetime
    start_time: datetime | None
    end_time: datetime | None
    caller_name: str
    machine_name: str | None

    @property
    def path(self) -> str:
        return f"{self.folder_name}/{self.project_name}/{self.package_name}"

    @property
    def succeeded(self) -> bool:
        return self.status is Status.SUCCEEDED


@dataclass(frozen=True, slots=True)
class Message:
    event_message_id: int
    message_time: datetime
    message_type: int  # see codes.MessageType
    message: str
    event_name: str | None
    package_name: str | None
    message_source_name: str | None
    subcomponent_name: str | None
    execution_path: str | None
    message_code: int | None


@dataclass(frozen=True, slots=True)
class Statistic:
    execution_path: str
    start_time: datetime
    end_time: datetime
    execution_duration: int  # milliseconds
    execution_result: int  # 0 success, 1 failure, 2 completion, 3 canceled
    execution_value: object


@dataclass(frozen=True, slots=True)
class Deployed:
    operation_id: int
    folder_name: str
    project_name: str
    packages: tuple[str, ...]
    warnings: tuple[str, ...]


class ExecutionFailed(SsisError):
    """A run did not succeed. The text holds its first errors."""

    def __init__(self, execution: Execution, errors: list[str]) -> None:
        head = f"{execution.path} {execution.status.label} (execution {execution.execution_id})."
        super().__init__("\n".join([head, *errors[:3]]))
        self.execution = execution
        self.errors = errors
