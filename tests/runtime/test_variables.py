from datetime import UTC, datetime, timedelta, timezone

import pytest

from ssisdb.settings import Settings
from tests.support.packages import (
    assign,
    chain,
    package,
    parameter,
    sequence,
    variable,
)
from tests.support.running import run


def test_the_nearest_variable_of_a_name_wins():
    inner = sequence("s", variable("v", 2), assign("t", "@seen = @v"))
    ran = run(package(variable("v", 1), variable("seen", 0), inner))
    assert (ran.variables["v"], ran.variables["seen"]) == (1, 2)


def test_names_are_case_sensitive_and_the_error_says_so():
    assert '"User::Total"' in run(package(variable("Total", 0), assign("t", "@total = 1"))).errors[0]


def test_an_expression_variable_is_computed_at_each_read():
    steps = chain(assign("a", "@n = 5"), assign("b", "@seen = @twice"), assign("c", "@n = 7"))
    ran = run(package(variable("n", 1), variable("twice", 0, expression="@n * 2"), variable("seen", 0), steps))
    assert (ran.variables["seen"], ran.variables["twice"]) == (10, 14)


def test_an_expression_task_without_an_assignment_only_evaluates():
    assert run(package(variable("v", 2), assign("t", "1 / @v"))).variables["v"] == 2
    assert not run(package(variable("v", 0), assign("t", "1 / @v"))).succeeded


def test_in_its_own_expression_a_variable_is_its_stored_value():
    assert run(package(variable("v", "a", expression='@[User::v] + "b"'))).variables["v"] == "ab"


def test_expression_variables_that_depend_on_each_other_are_named():
    circle = [variable("a", 0, expression="@b"), variable("b", 0, expression="@a"), variable("c", 0)]
    assert "User::a -> User::b -> User::a" in run(package(circle, assign("t", "@c = @a"))).errors[0]


@pytest.mark.parametrize("target", ["$Package::p", "User::fixed", "System::PackageName"])
def test_what_is_read_only_cannot_be_assigned(target):
    ran = run(package(parameter("p", ""), variable("fixed", "", ReadOnly=True), assign("t", f'@[{target}] = "x"')))
    assert target in ran.errors[0]


def test_system_variables_describe_the_package_and_the_task():
    text = "@v = @[System::PackageName] + @[System::TaskName] + (DT_WSTR,9)@[System::ServerExecutionID]"
    assert (
        run(package(variable("v", ""), assign("Step", text), name="Load"), execution_id=7).variables["v"] == "LoadStep7"
    )


@pytest.mark.parametrize(("setting", "hours"), [(None, -8), ("Asia/Tokyo", 9)])
def test_the_clock_follows_the_setting_or_else_the_server(setting, hours):
    clock = package(variable("now", datetime(2000, 1, 1)), assign("t", "@now = GETDATE()"))
    ran = run(clock, settings=Settings(timezone=setting), timezone=timezone(timedelta(hours=-8)))
    offset = ran.variables["now"] - datetime.now(UTC).replace(tzinfo=None)
    assert round(offset / timedelta(hours=1)) == hours


def test_parameters_are_parsed_to_their_types():
    parts = [
        parameter("days", 1),
        parameter("full", False),
        variable("v", 0, expression="@[$Package::full] ? @[$Package::days] : 0"),
    ]
    assert run(package(parts), parameters={"days": "30", "$Package::full": "true"}).variables["v"] == 30
    assert "Int32" in run(package(parts), parameters={"days": "many"}).errors[0]
    assert "$Package::days" in run(package(parts), parameters={"Days": "1"}).errors[0]


def test_a_sensitive_parameter_reaches_no_variable_and_no_message():
    parts = [parameter("key", sensitive=True), variable("v", "")]
    ran = run(package(parts, assign("t", "@v = @[$Package::key]")), parameters={"key": "hunter22"})
    assert "sensitive" in ran.errors[0]
    ran = run(package(parts, assign("t", '@v = (DT_WSTR,9)(DT_I4)"hunter22"')), parameters={"key": "hunter22"})
    assert not ran.succeeded
    assert "hunter22" not in repr(ran.reports)
