"""Runs a package through the catalog, with its progress on the console."""

from collections import deque
from collections.abc import Mapping

from ssisdb.catalog.client import Catalog
from ssisdb.catalog.codes import MessageType, Status
from ssisdb.catalog.records import Message
from ssisdb.cli.progress import Progress
from ssisdb.cli.signals import StopRequests
from ssisdb.dtsx.model import Result
from ssisdb.runtime.events import EventName

_SHOWN = {
    MessageType.ERROR: (EventName.ERROR, "Error: "),
    MessageType.WARNING: (EventName.WARNING, "Warning: "),
    MessageType.INFORMATION: (EventName.INFORMATION, "Information: "),
}
_ENDED = """SELECT statistics_id, execution_path, execution_result, execution_duration
FROM catalog.executable_statistics
WHERE execution_id = @id AND statistics_id > @after ORDER BY statistics_id"""


def run_in_catalog(
    address: str, package: str, parameters: Mapping[str, str], overrides: Mapping[str, str], environment: str | None
) -> bool:
    with Catalog(address) as catalog:
        stops = StopRequests()
        execution_id = catalog.start(package, parameters, environment=environment, overrides=overrides)
        stops.pass_on(lambda: catalog.stop(execution_id, if_running=True))
        return show_execution(catalog, execution_id)


def show_execution(catalog: Catalog, execution_id: int) -> bool:
    with Progress() as progress:
        results = _Results(catalog, execution_id, progress)
        for message in catalog.follow(execution_id, fail_unserved=True):
            path = message.execution_path or "catalog"
            if message.message_type == MessageType.PRE_EXECUTE:
                progress.started(path)
            elif message.message_type == MessageType.POST_EXECUTE:
                results.show_up_to(path)
            elif message.message_type in _SHOWN:
                name, prefix = _SHOWN[MessageType(message.message_type)]
                progress.message(name, path, _text(message, prefix), message.subcomponent_name or "")
        results.show_up_to(None)
    status = catalog.execution(execution_id).status
    outcome = "was canceled" if status is Status.CANCELED else status.label
    progress.summary(f"Execution {execution_id}", outcome, status is Status.SUCCEEDED)
    return status is Status.SUCCEEDED


def _text(message: Message, prefix: str) -> str:
    return (message.message or "").removeprefix(f"{message.message_source_name}:{prefix}")


class _Results:
    """Results are in another view than messages, and are shown in step with them."""

    def __init__(self, catalog: Catalog, execution_id: int, progress: Progress) -> None:
        self._catalog = catalog
        self._execution_id = execution_id
        self._progress = progress
        self._after = 0
        self._waiting: deque[tuple[str, int, int]] = deque()

    def show_up_to(self, last_path: str | None) -> None:
        if not self._waiting or last_path is None:
            rows = self._catalog.rows(_ENDED, id=self._execution_id, after=self._after)
            self._waiting.extend(row[1:] for row in rows)
            self._after = rows[-1][0] if rows else self._after
        while self._waiting:
            path, result, milliseconds = self._waiting.popleft()
            self._progress.ended(path, Result(result), milliseconds / 1000)
            if path == last_path:
                return
