"""Runs a package in this process, with its progress on the console."""

import threading
from concurrent.futures import Future

from ssisdb.cancellation import Cancellation
from ssisdb.cli.progress import Progress
from ssisdb.cli.signals import StopRequests
from ssisdb.dtsx.model import Package, Project, Result
from ssisdb.runtime.events import Sink
from ssisdb.runtime.execution import run_package
from ssisdb.runtime.run import Request
from ssisdb.settings import Settings


def run_until_interrupted(
    package: Package, project: Project | None, request: Request, settings: Settings, sink: Sink
) -> Result:
    """Ctrl-C cancels the package, and a second one stops waiting for it."""
    cancellation, stops = Cancellation(), StopRequests()
    result: Future[Result] = Future()

    def run() -> None:
        try:
            outcome = run_package(package, project, request, settings=settings, sink=sink, cancellation=cancellation)
            result.set_result(outcome.result)
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while not result.done():
        if stops.repeated():
            return Result.CANCELED
        if stops.count and not cancellation.requested:
            threading.Thread(target=cancellation.request, daemon=True).start()
        thread.join(0.1)
    return result.result()


def run_with_progress(package: Package, project: Project | None, request: Request, settings: Settings) -> bool:
    with Progress() as progress:
        result = run_until_interrupted(package, project, request, settings, progress)
    word = {Result.FAILURE: "failed", Result.CANCELED: "was canceled"}.get(result, "succeeded")
    progress.summary(package.file_name, word, word == "succeeded")
    return word == "succeeded"
