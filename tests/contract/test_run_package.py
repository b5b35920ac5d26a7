import json

import pytest

from tests.support.catalog import refused
from tests.support.waiting import eventually


def run(catalog, project, package, **arguments):
    return catalog.call("run_package", "execution_id", **project.names, package_name=package, **arguments)


def test_one_call_sets_typed_parameters_and_waits(catalog, sales):
    parameters = {"Days": 3, "$Project::Region": "Süd", "LOGGING_LEVEL": "2"}
    execution_id = run(catalog, sales, "Load.dtsx", parameters=json.dumps(parameters))

    assert catalog.status(execution_id) == 7
    given = "SELECT parameter_name, parameter_value FROM catalog.execution_parameter_values WHERE execution_id = @id"
    assert dict(catalog.rows(f"{given} AND runtime_override = 1", id=execution_id)) == {
        "Days": 3,
        "Region": "Süd",
        "LOGGING_LEVEL": 2,
    }


def test_a_failure_raises_the_packages_own_error(catalog, sales):
    with refused(50000, r"(?s)Fail\.dtsx failed \(execution \d+\)\. Divide:Error: .*zero"):
        run(catalog, sales, "Fail.dtsx")


def test_a_timeout_stops_the_run(catalog, sales):
    with refused(50000, "timed out after 1 s"):
        run(catalog, sales, "Slow.dtsx", timeout_seconds=1)

    [execution] = catalog.client.executions(folder=sales.folder, package="Slow.dtsx", limit=1)
    eventually(lambda: catalog.status(execution.execution_id) == 3)


@pytest.mark.parametrize(
    ("parameters", "number", "text"),
    [
        ('{"Dais": 3}', 27176, "Dais"),
        ('{"Days": "three"}', 50000, "'Days' is not a valid Int32"),
        ('{"Days": ""}', 50000, "'Days' is not a valid Int32"),
        ('{"Days": 1.5}', 50000, "'Days' is not a valid Int32"),
        ('{"Days": null}', 50000, "'Days' is not a valid Int32"),
        ('{"Days": 3000000000}', 50000, "'Days' is not a valid Int32"),
        ('{"Region": ["a"]}', 50000, "'Region' is not a valid String"),
        ("Days=3", 27101, "parameters"),
        ("[3]", 27101, "parameters"),
    ],
)
def test_a_wrong_parameter_is_named_and_nothing_runs(catalog, sales, parameters, number, text):
    before = catalog.value("SELECT MAX(operation_id) FROM catalog.operations")
    with refused(number, text):
        run(catalog, sales, "Load.dtsx", parameters=parameters)

    started = "SELECT 1 FROM catalog.executions WHERE execution_id > @id AND (status <> 4 OR start_time IS NOT NULL)"
    assert catalog.rows(started, id=before) == []


def test_an_environment_without_a_reference_is_named(catalog, sales):
    with refused(50000, "no reference to an environment 'Prod'"):
        run(catalog, sales, "Load.dtsx", environment_name="Prod")
