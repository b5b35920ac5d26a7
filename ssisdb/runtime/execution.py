"""Runs a package."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from ssisdb.cancellation import Cancellation
from ssisdb.dtsx.model import Package, Project, Result
from ssisdb.errors import SsisError
from ssisdb.runtime.events import Sink
from ssisdb.runtime.package_run import PackageRun
from ssisdb.runtime.run import Request, Run
from ssisdb.settings import Settings


@dataclass(frozen=True)
class Outcome:
    result: Result
    # The final values of the package's own variables, by `Name` for the User namespace and by `Namespace::Name`.
    variables: Mapping[str, object] = field(default_factory=dict, repr=False)

    @property
    def succeeded(self) -> bool:
        return self.result in (Result.SUCCESS, Result.COMPLETION)


def run_package(
    package: Package,
    project: Project | None = None,
    request: Request | None = None,
    *,
    settings: Settings | None = None,
    sink: Sink | None = None,
    cancellation: Cancellation | None = None,
) -> Outcome:
    """Run to the end. What goes wrong in the package reaches the sink as events, and is not raised."""
    run = Run(project, request or Request(), settings or Settings(), sink or Sink(), cancellation or Cancellation())
    try:
        package_run = PackageRun(package, run)
        result = package_run.start({})
    finally:
        run.close()
    variables = {}
    for slot in package_run.root.variables.own:
        if not slot.sensitive:
            with suppress(SsisError):
                variables[slot.qualified_name] = value = slot.get()
                if slot.namespace == "User":
                    variables[slot.name] = value
    return Outcome(result, variables)
