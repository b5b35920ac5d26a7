"""Jobs for Python programs. Each method calls the procedures and views of the schema ssis_jobs."""

import time
from collections import defaultdict
from datetime import datetime
from uuid import UUID

from ssisdb.catalog.connection import CatalogError, Client, Row
from ssisdb.jobs.records import HistoryRow, Job, Outcome

_LONGEST_PAUSE_SECONDS = 0.5
_AGENT_START_SECONDS = 3.0
_MOST_ROWS = 2000  # More than a job keeps.

_JOBS = """
SELECT job_id, name, enabled, description, category, state, last_outcome, last_run, last_seconds
FROM ssis_jobs.job_states ORDER BY name"""
_PLANS = """
SELECT
    words, enabled, is_active, server_time, zone_name, job_id, schedule_id, plan_version, changed_time, planned_zone,
    handled_until, freq_type, freq_interval, freq_subday_type, freq_subday_interval, freq_relative_interval,
    freq_recurrence_factor, active_start_date, active_end_date, active_start_time, active_end_time
FROM ssis_jobs.job_plans ORDER BY schedule_id"""
_STATE = "SELECT job_id, ended_run, has_agent FROM ssis_jobs.job_states WHERE"
_HISTORY = """
SELECT TOP (@limit)
    instance_id, job_name, step_id, step_name, outcome, start_time, seconds, retries, message, execution_id
FROM ssis_jobs.job_history"""


class Jobs(Client):
    """Any thread may call. Methods raise CatalogError if the catalog refuses."""

    def start(self, name: str, step: str | None = None) -> None:
        """Does not wait. With no agent running, the job waits for one."""
        self._connection().call("ssis_jobs.sp_start_job", job_name=name, step_name=step)

    def stop(self, name: str) -> None:
        """Does not wait."""
        self._connection().call("ssis_jobs.sp_stop_job", job_name=name)

    def run(self, name: str, step: str | None = None) -> list[HistoryRow]:
        """Start a job, wait for its end, and return the rows of that run: oldest first, so its outcome last."""
        job_id = self._id(name)
        before = max((row.instance_id for row in self.history(name, 1)), default=0)
        self.start(name, step)
        pause, served = 0.02, time.monotonic()
        while True:
            time.sleep(pause := min(pause * 1.2, _LONGEST_PAUSE_SECONDS))
            if not (found := self._rows(f"{_STATE} job_id = @id", id=job_id)):
                raise CatalogError(
                    f"The job {name} was deleted, with its outcome: by somebody, or by its @delete_level."
                )
            _, ended_run, has_agent = found[0]
            if (ended_run or 0) > before:
                break
            if has_agent:
                served = time.monotonic()
            elif time.monotonic() > served + _AGENT_START_SECONDS:
                raise CatalogError(f"No agent is running, so the job {name} waits. Start one with `ssisdb agent`.")
        clauses = "WHERE job_id = @id AND instance_id > @before AND outcome < 6 ORDER BY instance_id"
        rows = self._history(clauses, limit=_MOST_ROWS, id=job_id, before=before)
        # A schedule may have started it again since.
        return rows[: next((at + 1 for at, row in enumerate(rows) if row.step_id == 0), None)]

    def history(self, name: str | None = None, limit: int = 100) -> list[HistoryRow]:
        """The newest first."""
        if name is None:
            return self._history("ORDER BY instance_id DESC", limit=limit)
        return self._history("WHERE job_id = @id ORDER BY instance_id DESC", limit=limit, id=self._id(name))

    def _history(self, clauses: str, **values: object) -> list[HistoryRow]:
        return [
            HistoryRow(instance_id, job, step_id, step, Outcome(outcome), *rest)
            for instance_id, job, step_id, step, outcome, *rest in self._rows(f"{_HISTORY} {clauses}", **values)
        ]

    def _id(self, name: str) -> UUID:
        if found := self._rows(f"{_STATE} name = @name", name=name):
            return UUID(str(found[0][0]))
        raise CatalogError(f"The job {name} does not exist, or you may not see it. `ssisdb jobs` lists them.")

    def _rows(self, sql: str, /, **values: object) -> list[Row]:
        return self._connection().rows(sql, **values)

    def list(self) -> list[Job]:
        """By name. The next run is worked out here, so that it shows before an agent has planned it."""
        from ssisdb.jobs.plan import Plan, advance

        schedules: defaultdict[UUID, tuple[str, ...]] = defaultdict(tuple)
        next_runs: dict[UUID, datetime] = {}
        for words, enabled, is_active, now, zone_name, *columns in self._rows(_PLANS):
            plan = Plan.from_row(tuple(columns))
            schedules[plan.job_id] += (words if enabled else f"{words} (disabled)",)
            if is_active and (next_run := advance(plan, now, zone_name).next_run):
                next_runs[plan.job_id] = min(next_run, next_runs.get(plan.job_id, next_run))
        return [
            Job(
                job_id,
                name,
                bool(enabled),
                description,
                category,
                state,
                None if outcome is None else Outcome(outcome),
                last_run,
                seconds,
                schedules[job_id],
                next_runs.get(job_id),
            )
            for job_id, name, enabled, description, category, state, outcome, last_run, seconds in self._rows(_JOBS)
        ]
