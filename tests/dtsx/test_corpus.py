"""Packages that SSIS itself saved. The passwords are those in their authors' READMEs."""

import pytest

from ssisdb.dtsx.load import load_package, load_project

ENCRYPTED = "ShawnShiSS__data-engineering-ssis-etl"


@pytest.mark.slow
def test_every_package_loads_with_its_columns_joined_up(shared):
    corpus = shared / "corpus"
    packages = [load_package(file, "password" if ENCRYPTED in file.parts else None) for file in corpus.rglob("*.dtsx")]
    packages += [package for file in corpus.rglob("*.ispac") for package in load_project(file).packages.values()]
    assert len(packages) > 170 and {package.format_version for package in packages} >= {3, 6, 8}
    for flow in (task for package in packages for task in package.root.walk() if task.kind == "Pipeline"):
        for component in flow.details.components:
            assert not component.kind.startswith("{")
            for column in (column for port in (*component.inputs, *component.outputs) for column in port.columns):
                assert column.name and "#{Package" not in column.properties.text("Expression")


def test_triple_des_values_open(shared):
    folder = shared / "corpus/rtumaykin__ssis-build/example/SampleSSISProject/SampleSSISProject"
    assert load_project(folder).parameters[1].sealed
    project = load_project(folder, "ssis123")
    assert project.parameters[1].value == "master"
    assert not any(connection.sealed for connection in project.connections)


def test_an_aes_package_and_its_project_open(shared):
    project = load_project(shared / "corpus" / ENCRYPTED / "src/SSIS", "password")
    assert project.packages["Package.dtsx"].root.children
