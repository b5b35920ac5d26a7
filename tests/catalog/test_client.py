import pickle

import pytest

from ssisdb.catalog.codes import Status
from ssisdb.catalog.records import ExecutionFailed
from ssisdb.errors import SsisError
from tests.support.catalog import refused
from tests.support.packages import assign, for_loop, ispac, package, variable


@pytest.fixture(scope="module")
def project(catalog, agent):
    number = variable("N", 0)
    packages = {
        "Load.dtsx": package(number, assign("Set", "@N = 1")),
        "Fail.dtsx": package(number, assign("Divide", "@N = 1 / @N")),
        "Endless.dtsx": package(number, for_loop("Loop", "@N = 0", "@N == 0", "@N = 0")),
    }
    return catalog.deploy(packages)


def test_a_failed_run_raises_with_its_errors_and_is_listed(catalog, project):
    with pytest.raises(ExecutionFailed, match="Divide:Error: ") as raised:
        catalog.client.run(rf"\SSISDB\{project.folder}\Sales\Fail.dtsx")

    assert catalog.client.executions(folder=project.folder, status=Status.FAILED) == [raised.value.execution]
    assert pickle.loads(pickle.dumps(raised.value.execution)) == raised.value.execution


def test_follow_yields_each_message_once_and_ends(catalog, project):
    execution_id = catalog.client.start(f"{project.path}/Load.dtsx")

    assert list(catalog.client.follow(execution_id)) == catalog.client.messages(execution_id) != []


def test_a_timeout_stops_the_run(catalog, project):
    with pytest.raises(TimeoutError):
        catalog.client.run(f"{project.path}/Endless.dtsx", timeout=0.2, logging_level=0)

    [execution] = catalog.client.executions(folder=project.folder, package="Endless.dtsx")
    assert catalog.client.wait(execution.execution_id).status is Status.CANCELED


def test_a_path_of_the_wrong_form_is_named(catalog):
    with pytest.raises(SsisError, match="FOLDER/PROJECT/X.dtsx"):
        catalog.client.start("Sales/Load.dtsx")


def test_a_failed_deployment_raises_with_its_reason(catalog, project):
    with refused(27203, r"^The deployment failed \(operation \d+\)\. .*holds the project Sales, not Other"):
        catalog.client.deploy(ispac("Sales", {"Load.dtsx": package()}), project.folder, "Other")
