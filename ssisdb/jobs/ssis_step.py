"""What a step of the subsystem SSIS reports. Its package runs as any execution does, on any agent."""

from dataclasses import replace

from ssisdb.catalog.codes import Status
from ssisdb.connections.paths import PathMap
from ssisdb.errors import SsisError
from ssisdb.jobs.records import Outcome
from ssisdb.jobs.step import Step, StepResult

_ENDINGS = {
    Status.SUCCEEDED: (Outcome.SUCCEEDED, "The step succeeded."),
    Status.CANCELED: (Outcome.CANCELED, "The step was stopped."),
}


def started(execution_id: int) -> StepResult:
    return StepResult(
        Outcome.SUCCEEDED, f"The step started its package, and did not wait. Execution ID: {execution_id}."
    )


def concluded(step: Step, paths: PathMap) -> StepResult:
    if step.execution_status is None:
        return StepResult(Outcome.FAILED, f"Execution {step.execution_id} was deleted, so its outcome is unknown.")
    failed = Outcome.FAILED, "The step failed. Package execution on IS Server failed."
    outcome, verdict = _ENDINGS.get(Status(step.execution_status), failed)
    # Monitoring scripts parse these words.
    verdict += f" Execution ID: {step.execution_id}, Execution Status:{step.execution_status}."
    result = StepResult(outcome, f"{verdict}\n{step.execution_errors}".strip())
    try:
        with step.output_file(paths) as file:
            if file:
                file.write(f"{result.message}\n")
    except SsisError as error:
        # The package has run. To fail the step now could have it run again.
        return replace(result, message=f"{result.message}\n{error}")
    return result
