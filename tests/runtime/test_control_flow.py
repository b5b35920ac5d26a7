import os
import threading

import pytest

from ssisdb.dtsx.model import Result
from ssisdb.runtime.events import EventName, Finished
from tests.support.packages import (
    assign,
    chain,
    constraint,
    executable,
    execute_process,
    expression,
    for_loop,
    handler,
    package,
    sequence,
    variable,
)
from tests.support.running import Recorder, run
from tests.support.waiting import stopped_once


def note(name, *parts, **attributes):
    return assign(name, f'@[User::log] = @[User::log] + "{name} "', *parts, **attributes)


def failing(name, *parts, **attributes):
    return assign(name, "@[User::zero] = 1 / @[User::zero]", *parts, **attributes)


def story(*parts, **attributes):
    attributes.setdefault("MaxConcurrentExecutables", 1)
    return run(package(variable("log", ""), variable("zero", 0), *parts, **attributes))


def test_a_chain_runs_in_order():
    ran = story(chain(note("c"), note("a"), note("b")))
    assert ran.succeeded
    assert ran.variables["log"] == "c a b "


def test_a_failure_path_runs_and_the_package_still_fails():
    edges = [constraint("x", "ok"), constraint("x", "bad", "Failure"), constraint("x", "any", "Completion")]
    ran = story(failing("x"), note("ok"), note("bad"), note("any"), edges)
    assert not ran.succeeded
    assert ran.variables["log"] == "bad any "
    assert [event.source.name for event in ran.events if event.name is EventName.TASK_FAILED] == ["x"]
    assert "MAXIMUMERRORCOUNTREACHED" in ran.warnings[0]


@pytest.mark.parametrize(
    ("operation", "first", "condition", "runs"),
    [
        (1, failing, "true", True),
        (1, note, "false", False),
        (3, note, "true", True),
        (3, failing, "true", False),
        (3, note, "false", False),
        (4, failing, "true", True),
        (4, note, "false", True),
        (4, failing, "false", False),
    ],
)
def test_result_and_expression_combine(operation, first, condition, runs):
    ran = story(first("a"), note("b"), constraint("a", "b", expression=condition, operation=operation))
    assert ("b" in ran.results) is runs


@pytest.mark.parametrize(("logical_and", "log"), [(True, "a yes "), (False, "a yes join ")])
def test_a_join_behind_exclusive_branches(logical_and, log):
    edges = [constraint("a", "yes", expression="true"), constraint("a", "no", expression="false")]
    joins = [constraint(name, "join", logical_and=logical_and) for name in ("yes", "no")]
    ran = story(*map(note, ["a", "yes", "no", "join"]), edges, joins)
    assert ran.succeeded
    assert ran.variables["log"] == log


def test_an_or_join_runs_once():
    joins = [constraint(name, "join", logical_and=False) for name in "ab"]
    assert story(note("a"), note("b"), note("join"), joins).variables["log"].count("join") == 1


def test_a_disabled_task_counts_as_success_and_is_no_obstacle():
    ran = story(chain(executable("wmi", "Microsoft.WmiDataReaderTask", Disabled=True), note("b")))
    assert ran.succeeded
    assert ran.variables["log"] == "b "


def test_disable_by_expression_is_read_when_the_task_is_due():
    assert story(chain(note("a"), note("b", expression("Disable", '@log != ""')), note("c"))).variables["log"] == "a c "


@pytest.mark.parametrize("delayed", [False, True])
def test_an_unsupported_task_is_refused_before_anything_runs(delayed):
    ran = story(chain(note("a"), executable("wmi", "Microsoft.WmiDataReaderTask", DelayValidation=delayed)))
    assert not ran.succeeded
    assert "WMI" in ran.errors[0]
    assert ran.variables["log"] == ""


@pytest.mark.parametrize(("delayed", "log"), [(False, ""), (True, "a ")])
def test_a_validation_error_stops_everything_unless_delayed(delayed, log):
    ran = story(chain(note("a"), assign("b", "@missing = 1", DelayValidation=delayed)))
    assert not ran.succeeded
    assert "missing" in ran.errors[0]
    assert ran.variables["log"] == log


def test_a_constraint_must_be_boolean_and_acyclic():
    assert "true or false" in story(note("a"), note("b"), constraint("a", "b", expression="1")).errors[0]
    assert "cycle" in story(note("a"), note("b"), constraint("a", "b"), constraint("b", "a")).errors[0]


def test_a_constraint_that_cannot_be_evaluated_fails_its_container():
    ran = story(note("a"), note("b"), constraint("a", "b", expression="1 / @zero > 0"), MaxErrorCount=9)
    assert not ran.succeeded
    assert 'from "a" to "b"' in ran.errors[0]


def test_below_its_error_limit_a_container_succeeds():
    ran = story(sequence("s", failing("x")), MaxErrorCount=2)
    assert ran.succeeded
    assert ran.results["s"] is Result.FAILURE


def test_the_failure_flags_overrule_the_limit():
    ran = story(sequence("s", failing("x", FailParentOnFailure=True), MaxErrorCount=9), MaxErrorCount=9)
    assert (ran.results["s"], ran.succeeded) == (Result.FAILURE, True)
    inner = sequence("s", failing("x", FailPackageOnFailure=True), note("later"), MaxErrorCount=9)
    ran = story(inner, MaxErrorCount=9)
    assert (ran.results["s"], ran.succeeded, ran.variables["log"]) == (Result.FAILURE, False, "")


def test_a_forced_failure_selects_the_path_and_counts_no_error():
    ran = story(note("a", ForceExecutionResult=1), note("b"), constraint("a", "b", "Failure"))
    assert ran.succeeded
    assert ran.variables["log"] == "a b "


def test_a_for_loop_numbers_its_iterations_in_the_execution_path():
    ran = story(variable("i", 0), for_loop("Loop", "@i = 1", "@i <= 3", "@i = @i + 1", note("a")), name="Load")
    paths = [report.source.execution_path for report in ran.reports if isinstance(report, Finished)]
    assert paths == [r"\Load\Loop[1]\a", r"\Load\Loop[2]\a", r"\Load\Loop[3]\a", r"\Load\Loop", r"\Load"]


@pytest.mark.parametrize(("propagate", "iterations"), [(True, 1), (False, 3)])
def test_propagate_lets_a_loop_survive_a_bad_iteration(propagate, iterations):
    body = failing("x", handler("OnError", note("caught"), propagate=propagate))
    ran = story(variable("i", 0), for_loop("Loop", None, "@i < 3", "@i = @i + 1", body))
    assert ran.succeeded is not propagate
    assert ran.variables["log"] == "caught " * iterations


def test_an_error_climbs_with_its_source_and_text():
    record = assign("r", '@log = @log + @[System::SourceName] + ":" + @[System::ErrorDescription]')
    ran = story(sequence("s", failing("x"), handler("OnError", note("inner"))), handler("OnError", record))
    assert ran.variables["log"] == f"inner x:{ran.errors[0]}"


def test_a_package_handler_runs_for_every_executable_but_not_for_its_own():
    record = assign("r", '@log = @log + @[System::SourceName] + " "')
    ran = story(sequence("s", assign("t", "@zero = 0")), handler("OnPostExecute", record))
    assert ran.variables["log"] == "t s Package "


def test_a_handler_of_an_event_that_is_never_raised_is_refused():
    ran = story(note("a"), handler("OnQueryCancel", note("h")))
    assert (ran.errors, ran.variables["log"]) == (["OnQueryCancel event handler is not supported."], "")


def test_disable_event_handlers():
    assert story(failing("x", handler("OnError", note("h")), DisableEventHandlers=True)).variables["log"] == ""


def test_a_failing_handler_fails_the_package_and_reaches_on_error():
    ran = story(handler("OnPostExecute", failing("x")), handler("OnError", note("told")))
    assert not ran.succeeded
    assert ran.variables["log"] == "told "


def test_a_failing_error_handler_does_not_call_itself():
    assert len(story(failing("x"), handler("OnError", failing("y"))).errors) == 2


def test_a_changed_variable_raises_its_event_once_for_each_change():
    steps = chain(assign("a", "@v = 1"), assign("b", "@v = 1"), assign("c", "@v = 2"))
    ran = story(variable("v", 0, RaiseChangedEvent=True), steps, handler("OnVariableValueChanged", note("changed")))
    assert ran.variables["log"] == "changed changed "


def test_branches_run_side_by_side_up_to_the_limit():
    meeting = threading.Barrier(3, timeout=20)

    class Watcher(Recorder):
        running = most = 0
        lock = threading.Lock()

        def write(self, report):
            super().write(report)
            step = {EventName.PRE_EXECUTE: 1, EventName.POST_EXECUTE: -1}.get(getattr(report, "name", None))
            if step and report.source.kind == "ExpressionTask":
                with self.lock:
                    self.running += step
                    self.most = max(self.most, self.running)
                if step == 1:
                    meeting.wait()

    groups = [sequence(group, [assign(f"{group}{n}", "@v = 1") for n in range(3)]) for group in "ab"]
    watcher = Watcher()
    assert run(package(variable("v", 0), groups, MaxConcurrentExecutables=3), sink=watcher).succeeded
    assert watcher.most == 3


def program(name, folder, script="exec sleep 600", **attributes):
    """It leaves a file of its name in the folder as it starts."""
    return execute_process(name, "sh", f'-c "touch {name}; {script}"', WorkingDirectory=str(folder), **attributes)


def two_pairs(*arguments, **attributes):
    """Four programs, of which two run at a time."""
    boxes = [sequence(box, [program(box + n, *arguments, **attributes) for n in "12"]) for box in "ab"]
    return package(boxes, MaxConcurrentExecutables=2)


def started(ran):
    return [
        event for event in ran.events if (event.name, event.source.kind) == (EventName.PRE_EXECUTE, "ExecuteProcess")
    ]


def test_cancellation_ends_a_running_task_and_starts_no_other(tmp_path):
    steps = [program("wait", tmp_path), assign("b", "@v = 1"), constraint("wait", "b", "Completion")]
    with stopped_once((tmp_path / "wait").exists) as stop:
        ran = run(package(variable("v", 0), steps), cancellation=stop)
    assert ran.results == {"wait": Result.CANCELED, "Package": Result.CANCELED}
    assert not ran.errors


def test_a_task_that_waits_for_its_turn_does_not_start_after_a_stop(tmp_path):
    with stopped_once(lambda: len(os.listdir(tmp_path)) >= 2) as stop:
        ran = run(two_pairs(tmp_path), cancellation=stop)
    assert len(started(ran)) == 2


def test_a_task_that_waits_for_its_turn_does_not_start_after_the_package_has_failed():
    def slow_failure(name):
        return execute_process(name, "sh", '-c "sleep 0.2; exit 1"', FailPackageOnFailure=True)

    boxes = [sequence(box, [slow_failure(box + n) for n in "12"]) for box in "ab"]
    ran = run(package(boxes, MaxConcurrentExecutables=2))
    assert ran.outcome.result is Result.FAILURE
    assert len(ran.errors) <= 2
