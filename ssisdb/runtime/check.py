"""Says whether a package can run, from the runtime's own validation, touching no server."""

from dataclasses import dataclass

from ssisdb.cancellation import Cancellation
from ssisdb.dtsx.model import Package, Project
from ssisdb.errors import SettingNeeded, SsisError, Unsupported
from ssisdb.runtime.events import Sink
from ssisdb.runtime.package_run import PackageRun
from ssisdb.runtime.run import Request, Run
from ssisdb.runtime.validation import inspect
from ssisdb.settings import Settings


@dataclass(frozen=True)
class Problem:
    path: str
    feature: str  # what is unsupported; empty where the package itself is at fault
    message: str


@dataclass(frozen=True)
class Need:
    kind: str  # server, path, secret or program
    name: str
    message: str


@dataclass(frozen=True)
class Verdict:
    problems: tuple[Problem, ...] = ()
    needs: tuple[Need, ...] = ()

    @property
    def runnable(self) -> bool:
        return not self.problems


def problem_of(path: str, error: SsisError) -> Problem:
    return Problem(path, error.feature if isinstance(error, Unsupported) else "", str(error))


def _as_reported(error: SsisError, whole_project: bool) -> SsisError:
    """An expression that names a parameter of an absent Project.params is not at fault itself."""
    cause: BaseException | None = error
    while cause and not (isinstance(cause, SettingNeeded) and cause.kind == "file"):
        cause = cause.__cause__ or cause.__context__
    if not isinstance(cause, SettingNeeded):
        return error
    return SsisError(str(error), error.code) if whole_project else cause


def check_package(package: Package, project: Project | None = None, settings: Settings | None = None) -> Verdict:
    run = Run(project, Request(), settings or Settings(), Sink(), Cancellation())
    try:
        root = PackageRun(package, run).root
        found = [(finding.node.definition.path, finding.error) for finding in inspect(root)]
        found += [("\\Package", slot.missing) for slot in root.variables.visible() if slot.missing]
    except SsisError as error:
        found = [("\\Package", error)]
    finally:
        run.close()
    # An .ispac or a .dtproj is the whole project, so what it lacks is a fault.
    whole = bool(project and project.properties)
    found = [(path, _as_reported(error, whole)) for path, error in found]
    needs = {
        (e.kind, e.name): Need(e.kind, e.name, run.masked(str(e))) for _, e in found if isinstance(e, SettingNeeded)
    }
    problems = [problem_of(path, error) for path, error in found if not isinstance(error, SettingNeeded)]
    masked = (Problem(problem.path, problem.feature, run.masked(problem.message)) for problem in problems)
    return Verdict(tuple(dict.fromkeys(masked)), tuple(needs.values()))
