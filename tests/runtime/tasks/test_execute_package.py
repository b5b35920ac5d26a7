from tests.support.packages import (
    assign,
    executable,
    execute_package,
    expression,
    handler,
    ispac,
    package,
    parameter,
    variable,
)
from tests.support.running import run


def family(child, *parent_parts, **binding):
    parent = package(
        variable("n", 3), execute_package("Run", "Child.dtsx", parameters=binding), *parent_parts, name="Parent"
    )
    return run("Parent.dtsx", project=ispac("P", {"Parent.dtsx": parent, "Child.dtsx": child}, parameter("rate", 10)))


def test_a_child_gets_its_bindings_and_the_project_and_continues_the_path():
    child = package(parameter("p", 0), assign("t", "@n = @[$Package::p] * @[$Project::rate]"), name="Child")
    ran = family(child, p="n")
    assert ran.variables["n"] == 30
    assert {event.source.execution_path for event in ran.events if event.source.name == "t"} == {r"\Parent\Run\Child\t"}


def test_a_failing_child_fails_its_task_and_reaches_the_parents_handlers():
    child = package(variable("z", 0), assign("t", "@z = 1 / @z", handler("OnError", propagate=False)), name="Child")
    ran = family(child, handler("OnTaskFailed", assign("count", "@n = @n + 1")))
    assert not ran.succeeded
    assert ran.variables["n"] == 5


def test_an_unsupported_child_is_refused_before_the_parent_starts():
    ran = family(package(executable("q", "Microsoft.MessageQueueTask"), name="Child"), assign("other", "@n = 0"))
    assert "Child.dtsx" in ran.errors[0]
    assert ran.variables["n"] == 3


def test_a_package_that_calls_itself_for_ever_is_stopped():
    endless = package(execute_package("Again", "A.dtsx", expression("Description", '"x"')))
    assert "32 deep" in run("A.dtsx", project=ispac("P", {"A.dtsx": endless})).errors[0]
