"""validate_project and validate_package."""

import pytest

from tests.support.catalog import refused
from tests.support.packages import assign, package, parameter, variable
from tests.support.waiting import eventually


def validated(catalog, project, procedure="validate_project", **arguments):
    validation_id = catalog.call(procedure, "validation_id", **project.names, **arguments)
    status = "SELECT status FROM catalog.validations WHERE validation_id = @id AND status NOT IN (1, 2, 5)"
    [final] = eventually(lambda: catalog.column(status, id=validation_id))
    detail = "SELECT object_name, status FROM catalog.extended_operation_info WHERE operation_id = @id ORDER BY info_id"
    return final, catalog.rows(detail, id=validation_id), " ".join(catalog.client.errors(validation_id))


def test_validation_finds_missing_values_and_broken_packages(catalog, agent):
    broken = package(variable("V", 0), assign("Set", "@V = @Missing"))
    project = catalog.deploy(
        {"Load.dtsx": package(parameter("Key", "", required=True, sensitive=True)), "Broken.dtsx": broken}
    )

    status, detail, errors = validated(catalog, project)
    assert (status, detail) == (4, [("Load.dtsx", 4), ("Broken.dtsx", 4)])
    assert "'Key' is required" in errors and "Missing" in errors

    for name in "Prod", "Test":
        catalog.client.create_environment(project.folder, name)
    catalog.client.set_variable(project.folder, "Prod", "Key", "k-123", sensitive=True)
    prod, _ = (catalog.client.create_reference(project.path, name) for name in ("Prod", "Test"))
    catalog.client.set_parameter(f"{project.path}/Load.dtsx", "Key", variable="Key")
    one = {"procedure": "validate_package", "package_name": "Load.dtsx"}
    assert validated(catalog, project, **one, environment_scope="S", reference_id=prod) == (7, [("Load.dtsx", 7)], "")
    status, detail, errors = validated(catalog, project, **one, environment_scope="A")
    assert (status, detail) == (4, [("Load.dtsx", 7), ("Load.dtsx", 4)])
    assert "variable 'Key', which is missing" in errors


@pytest.mark.parametrize(
    "arguments", [{"validate_type": "D"}, {"environment_scope": "S"}, {"reference_id": 1}, {"environment_scope": "X"}]
)
def test_validation_checks_its_arguments(catalog, sales, arguments):
    with refused(27101):
        catalog.call("validate_project", "validation_id", **sales.names, **arguments)
