import pytest

from tests.support.catalog import refused
from tests.support.packages import package

VARIABLES = """SELECT v.name, v.type, v.value, v.description FROM catalog.environment_variables v
    JOIN catalog.environments e ON e.environment_id = v.environment_id
    JOIN catalog.folders f ON f.folder_id = e.folder_id WHERE f.name = @folder ORDER BY v.variable_id"""


@pytest.fixture
def prod(catalog):
    place = {"folder_name": catalog.folder(), "environment_name": "Prod"}
    catalog.call("create_environment", **place)
    return place


def test_an_environment_is_described_renamed_moved_and_deleted(catalog, prod):
    other = catalog.folder()
    with refused(27157):
        catalog.call("create_environment", **prod)
    with refused(27142):
        catalog.call("rename_environment", **prod, new_environment_name="a|b")
    with refused(27101):
        catalog.call("set_environment_property", **prod, property_name="NAME", property_value="x")

    catalog.call("set_environment_property", **prod, property_name="Description", property_value="Live")
    catalog.call("rename_environment", **prod, new_environment_name="Live")
    catalog.call(
        "move_environment", source_folder=prod["folder_name"], environment_name="Live", destination_folder=other
    )
    listed = """SELECT e.name, e.description FROM catalog.environments e
        JOIN catalog.folders f ON f.folder_id = e.folder_id WHERE f.name = @folder"""
    assert catalog.rows(listed, folder=other) == [("Live", "Live")]

    catalog.call("delete_environment", folder_name=other, environment_name="Live")
    assert catalog.rows(listed, folder=other) == []
    with refused(27182):
        catalog.call("delete_environment", **prod)


def test_a_variable_is_set_renamed_converted_and_deleted(catalog, prod):
    def change(name, property_name, value):
        catalog.call(
            "set_environment_variable_property",
            **prod,
            variable_name=name,
            property_name=property_name,
            property_value=value,
        )

    catalog.call(
        "create_environment_variable", **prod, variable_name="A", data_type="string", sensitive=False, value="x"
    )
    with refused(27210):
        change("A", "TYPE", "Int32")
    catalog.call("set_environment_variable_value", **prod, variable_name="a", value="42")
    change("A", "TYPE", "Int32")
    change("A", "NAME", "B")
    change("B", "DESCRIPTION", "The answer")
    assert catalog.rows(VARIABLES, folder=prod["folder_name"]) == [("B", "Int32", 42, "The answer")]

    catalog.call("delete_environment_variable", **prod, variable_name="B")
    with refused(27183):
        catalog.call("delete_environment_variable", **prod, variable_name="B")


@pytest.mark.parametrize(
    ("number", "name", "data_type", "value"),
    [(27173, "taken", "Int32", 1), (27159, "A", "Text", "a"), (27180, "@A", "Int32", 1), (27147, "A", "Int32", "1")],
)
def test_a_wrong_variable_is_refused(catalog, prod, number, name, data_type, value):
    catalog.client.set_variable(*prod.values(), "Taken", 0)
    with refused(number):
        catalog.call(
            "create_environment_variable", **prod, variable_name=name, data_type=data_type, sensitive=False, value=value
        )


def test_references_are_relative_or_absolute_and_survive_a_redeployment(catalog, agent, prod):
    project = catalog.deploy(package())
    reference = {**project.names, "environment_name": "Prod"}
    for number, arguments in [
        (27182, {"reference_type": "R"}),
        (27138, {"reference_type": "A"}),
        (27101, {"reference_type": "R", "environment_folder_name": prod["folder_name"]}),
    ]:
        with refused(number):
            catalog.call("create_environment_reference", "reference_id", **reference, **arguments)

    reference_id = catalog.client.create_reference(project.path, "Prod", prod["folder_name"])
    with refused(27204):
        catalog.client.create_reference(project.path, "Prod", prod["folder_name"])
    catalog.deploy(package(), folder=project.folder)
    used = "SELECT reference_type, environment_folder_name FROM catalog.executions WHERE execution_id = @id"
    assert catalog.rows(used, id=catalog.create(project, reference_id=reference_id)) == [("A", prod["folder_name"])]

    catalog.client.create_environment(project.folder, "Prod")
    catalog.call("set_environment_reference_type", reference_id=reference_id, reference_type="R")
    assert catalog.rows(used, id=catalog.create(project, reference_id=reference_id)) == [("R", None)]

    catalog.client.create_reference(project.path, "Prod", prod["folder_name"])
    with refused(50000, "several folders"):
        catalog.client.start(f"{project.path}/Load.dtsx", environment="Prod")
    assert catalog.client.run(f"{project.path}/Load.dtsx", environment=f"{prod['folder_name']}/Prod").succeeded

    catalog.call("delete_environment_reference", reference_id=reference_id)
    with refused(27114):
        catalog.call("delete_environment_reference", reference_id=reference_id)
    with refused(27111):
        catalog.call("set_environment_reference_type", reference_id=reference_id, reference_type="R")
