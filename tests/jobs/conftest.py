import pytest

from tests.support.catalog import unique
from tests.support.jobs import Msdb
from tests.support.packages import assign, chain, for_loop, package, parameter, variable


@pytest.fixture
def msdb(catalog):
    with Msdb(catalog.connection_string) as own:
        yield own
        own.delete_all()


@pytest.fixture
def table(catalog):
    name = unique("notes")
    catalog.execute(f"CREATE TABLE {name} (note nvarchar(200))")
    return name


@pytest.fixture(scope="session")
def etl(catalog, agent):
    packages = {
        "Load.dtsx": package(
            parameter("Days", 1),
            variable("Entity", 0),
            variable("n", 0),
            chain(assign("Divide", "@n = 1 / @[$Package::Days]")),
        ),
        "Endless.dtsx": package(variable("n", 0), for_loop("Loop", None, "true", None, assign("Spin", "@n = 1"))),
    }
    project = catalog.deploy(packages, parameter("Region", "North"), parameter("Target", "dev"), name="Nightly ETL")
    catalog.client.create_environment(project.folder, "Production", {"Target": "prod"})
    return project


@pytest.fixture(scope="session")
def reference_id(catalog, etl):
    """Binding a parameter makes the reference necessary, so this is a project of its own."""
    load = package(parameter("Days", 1), variable("Entity", 0))
    bound = catalog.deploy(
        load, parameter("Region", "North"), parameter("Target", "dev"), name="Bound", folder=etl.folder
    )
    catalog.client.set_parameter(bound.path, "Target", variable="Target")
    return catalog.client.create_reference(bound.path, "Production")


@pytest.fixture
def given(catalog):
    """What an execution was given: its parameters and its overrides."""

    def read(execution_id):
        query = (
            "SELECT parameter_name, parameter_value FROM catalog.execution_parameter_values WHERE execution_id = @id"
        )
        overrides = "SELECT property_path, property_value FROM catalog.execution_property_override_values"
        found = dict(catalog.rows(query, id=execution_id))
        return found | dict(catalog.rows(f"{overrides} WHERE execution_id = @id", id=execution_id))

    return read
