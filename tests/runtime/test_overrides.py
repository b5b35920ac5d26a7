"""Properties that a caller sets by their paths."""

import pytest

from tests.support.packages import (
    assign,
    chain,
    for_each_file,
    oledb,
    package,
    sequence,
    variable,
)
from tests.support.running import run


@pytest.mark.parametrize(
    "path",
    [
        r"\Package.Variables[User::v].Value",
        r"\Package.Variables[User::v].Properties[Value]",
        r"\Package.Variables[User::v]",
        r"\package.Variables[v].Value",
    ],
)
def test_a_variable_is_set_by_any_spelling_of_its_path(path):
    assert run(package(variable("v", 1)), overrides={path: "5"}).variables["v"] == 5


def test_overrides_reach_tasks_and_inner_variables():
    inner = sequence("My box", variable("step", 1), chain(assign("a", "@v = @v + @step"), assign("b", "@v = 0")))
    overrides = {r"\Package\My box.Variables[User::step].Value": "10", r"\Package\My box\b.Properties[Disable]": "True"}
    assert run(package(variable("v", 1), inner), overrides=overrides).variables["v"] == 11


@pytest.mark.parametrize(
    "path",
    [r"\Package.Variables[User::w].Value", r"\Package\Nope.Disable", "v", r"\Package\t.Properties[Disabel]"],
)
def test_a_path_that_names_nothing_fails_the_run(path):
    ran = run(package(variable("v", 1), assign("t", "@v = 2")), overrides={path: "1"})
    assert path in ran.errors[0]
    assert ran.variables["v"] == 1


@pytest.mark.parametrize(
    "given",
    [
        {"parameters": {"CM.db.Servername": "prod"}},
        {"overrides": {r"\Package.Connections[db].Properties[Servername]": "prod"}},
        {"overrides": {r"\Package\L.ForEachEnumerator.Properties[Servername]": "prod"}},
    ],
)
def test_a_property_that_a_connection_or_enumerator_lacks_fails_the_run(tmp_path, given):
    loop = for_each_file("L", str(tmp_path), "*", "v")
    ran = run(package(variable("v", ""), oledb("db", "Data Source=dev"), loop), **given)
    assert "has no property Servername" in ran.errors[0]
