"""An agent's calls to the catalog about jobs. Each raises Unreachable if it should be tried again, and may be."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from ssisdb.catalog.connection import Client, Row, typed
from ssisdb.catalog.queue import REPLY_SECONDS
from ssisdb.jobs.command import CatalogRun
from ssisdb.jobs.plan import Advance, Plan
from ssisdb.jobs.schedule import Stretch
from ssisdb.jobs.step import Step, StepResult


@dataclass(frozen=True, slots=True)
class Turn:
    """One agent's hold on a job's run. Its number is never used again."""

    job_id: UUID
    number: int


@dataclass(frozen=True, slots=True)
class Poll:
    now: datetime  # the server's
    zone_name: str
    turns: Mapping[Turn, bool]  # those that this agent holds, and whether each should stop
    plans: Sequence[Plan]  # those to advance


class JobQueue(Client):
    def __init__(self, connection_string: str, session_id: UUID) -> None:
        super().__init__(connection_string, REPLY_SECONDS)
        self._session_id = session_id

    def _call(self, procedure: str, /, **arguments: object) -> list[list[Row]]:
        return self._connection().call(f"ssis_queue.{procedure}", session_id=self._session_id, **arguments).results

    def join(self, timezone: str | None, offset_minutes: int | None) -> None:
        self._call("join_jobs", timezone=timezone, offset_minutes=typed(offset_minutes, "int"))

    def poll(self, accepting: bool) -> Poll:
        ((now, zone_name),), turns, plans = self._call("poll_jobs", accepting=accepting)
        held = {Turn(job_id, number): bool(stopping) for job_id, number, stopping in turns}
        return Poll(now, zone_name, held, [Plan.from_row(row) for row in plans])

    def advance(self, plan: Plan, zone_name: str, advance: Advance) -> None:
        """Does nothing if another agent was first, or the schedule has changed."""
        self._call(
            "advance_schedule",
            job_id=plan.job_id,
            schedule_id=plan.schedule_id,
            plan_version=plan.version,
            zone=zone_name,
            handled_until=typed(advance.handled_until, "datetime2"),
            next_run=typed(advance.next_run, "datetimeoffset"),
            occurrence=advance.fires and str(advance.fires),
            missed=advance.missed and _missed_text(plan.schedule_id, advance.missed),
        )

    def read_step(self, turn: Turn) -> Step | None:
        """None if the turn is this agent's no longer."""
        found = self._call("read_job_step", job_id=turn.job_id, turn=turn.number)[0]
        return Step(turn.job_id, *found[0]) if found else None

    def start_execution(self, turn: Turn, run: CatalogRun, *, hand_back: bool) -> int | None:
        """None if the job was stopped first."""
        found = self._call(
            "start_job_execution",
            job_id=turn.job_id,
            turn=turn.number,
            folder_name=run.folder,
            project_name=run.project,
            package_name=run.package,
            reference_id=typed(run.reference_id, "bigint"),
            parameters=json.dumps(run.parameters) if run.parameters else None,
            overrides=json.dumps(run.overrides) if run.overrides else None,
            hand_back=hand_back,
        )[0]
        return int(found[0][0]) if found else None

    def end_turn(self, turn: Turn, result: StepResult) -> None:
        self._call(
            "end_job_turn",
            job_id=turn.job_id,
            turn=turn.number,
            outcome=int(result.outcome),
            message=result.message.encode("utf-8", "replace").decode(),
            sql_message_id=result.number,
            sql_severity=result.severity,
        )


def _missed_text(schedule_id: int, missed: Stretch) -> str:
    if missed.count == 1:
        return f"Schedule {schedule_id} was due at {missed.first}, and no agent started it in time."
    return (
        f"Schedule {schedule_id} was due {missed.count:,} times from {missed.first} to {missed.last}, "
        "and no agent started it in time."
    )
