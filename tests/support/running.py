"""Runs a package directly, and keeps all that it reports."""

from dataclasses import dataclass
from pathlib import Path

from ssisdb.cancellation import Cancellation
from ssisdb.dtsx.load import load_package, load_project, parse_ispac, parse_package
from ssisdb.runtime.events import Event, EventName, Finished, Sink
from ssisdb.runtime.execution import Outcome, run_package
from ssisdb.runtime.run import Request
from ssisdb.settings import Settings


class Recorder(Sink):
    def __init__(self):
        self.reports = []

    def wants(self, name):
        return True

    def wants_context(self, name):
        return name is EventName.ERROR

    def write(self, report):
        self.reports.append(report)


class Stopper(Recorder):
    """Requests its `cancellation` at the first report for which `is_last(reports so far)` holds."""

    def __init__(self, is_last):
        super().__init__()
        self.cancellation, self._is_last = Cancellation(), is_last

    def write(self, report):
        super().write(report)
        if self._is_last(self.reports):
            self.cancellation.request()


@dataclass(repr=False)
class Ran:
    outcome: Outcome
    reports: list

    def __repr__(self):
        return f"Ran({self.outcome.result.name}, errors={self.errors})"

    @property
    def succeeded(self):
        return self.outcome.succeeded

    @property
    def variables(self):
        return self.outcome.variables

    @property
    def events(self):
        return [report for report in self.reports if isinstance(report, Event)]

    def texts(self, name):
        return [event.text for event in self.events if event.name == name]

    @property
    def errors(self):
        return self.texts(EventName.ERROR)

    @property
    def warnings(self):
        return self.texts(EventName.WARNING)

    @property
    def results(self):
        """The result of each executable that ran, by name, in the order in which they ended."""
        return {report.source.name: report.result for report in self.reports if isinstance(report, Finished)}


def run(package, *, project=None, paths=None, servers=None, settings=None, cancellation=None, sink=None, **request):
    """`package` is XML, a path, or with `project` (the bytes of an .ispac) a file name. Request takes the rest."""
    if project is not None:
        project = parse_ispac(project)
        loaded = project.packages[package]
    elif isinstance(package, Path):
        project, loaded = load_project(package), load_package(package)
    else:
        loaded = parse_package(package.encode() if isinstance(package, str) else package, "Package.dtsx")
    paths = {saved: str(local) for saved, local in (paths or {}).items()}
    settings = settings or Settings(paths=paths, servers=servers or {})
    sink = sink or Recorder()
    outcome = run_package(loaded, project, Request(**request), settings=settings, sink=sink, cancellation=cancellation)
    return Ran(outcome, sink.reports)
