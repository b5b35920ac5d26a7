"""Jobs and their history, as the client returns them."""

from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from uuid import UUID


class Outcome(IntEnum):
    """sysjobhistory's run_status, which shows the last two as CANCELED."""

    FAILED = 0
    SUCCEEDED = 1
    RETRY = 2
    CANCELED = 3
    SKIPPED = 6  # The job was still running.
    MISSED = 7  # No agent started it in time.

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Job:
    job_id: UUID
    name: str
    enabled: bool
    description: str
    category: str
    state: str  # idle, queued, running or stopping
    last_outcome: Outcome | None
    last_run: datetime | None
    last_seconds: int | None
    schedules: tuple[str, ...]  # in words
    next_run: datetime | None


@dataclass(frozen=True, slots=True)
class HistoryRow:
    instance_id: int
    job_name: str
    step_id: int  # 0 for the job as a whole
    step_name: str
    outcome: Outcome
    started: datetime
    seconds: int
    retries: int
    message: str
    execution_id: int | None
