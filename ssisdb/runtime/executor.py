"""Runs one executable from OnPreExecute to OnPostExecute, and decides its result."""

from contextlib import nullcontext

from ssisdb.dtsx.model import Result
from ssisdb.errors import Canceled, SsisError
from ssisdb.runtime.events import EventName, Finished
from ssisdb.runtime.loops import run_for_loop, run_foreach_loop
from ssisdb.runtime.node import Node
from ssisdb.runtime.precedence import must_stop, run_children
from ssisdb.runtime.system_variables import whole_seconds
from ssisdb.runtime.transactions import SERIALIZABLE, TransactionOption
from ssisdb.runtime.validation import validate

TOO_MANY_ERRORS = 0x80019002

_BODIES = {"ForLoop": run_for_loop, "ForEachLoop": run_foreach_loop}
_EXECUTING, _COMPLETED, _ABORTED = 3, 4, 6  # DTSExecStatus


def execute(node: Node) -> Result:
    if node.cancellation.requested:
        return Result.CANCELED
    node.errors = 0
    node.failed_by_child = False
    node.execution_value = None
    node.locate()
    checkpoint = node.package.checkpoint
    try:
        if node.disabled or (checkpoint and checkpoint.finished(node)):
            return Result.SUCCESS
    except Exception as error:
        node.fail(error)
        return Result.FAILURE
    with node.package.task_slot(node) if node.is_task else nullcontext():
        if node.is_task and node.parent and must_stop(node.parent):  # It may have waited long for its turn.
            return Result.CANCELED
        return _execute_enabled(node)


def _execute_enabled(node: Node) -> Result:
    start = node.now()
    node.system["ContainerStartTime"].stored = whole_seconds(start)
    above = node.parent or node.package.caller
    inherited = above.transaction if above else None
    node.transaction = inherited if node.settable.saved.integer("TransactionOption", 1) else None
    if node.validated or validate(node):
        node.fire(EventName.PRE_EXECUTE)
        _status_changed(node, _EXECUTING)
        result = _in_transaction(node)
        if result is Result.FAILURE and node.is_task:
            node.fire(EventName.TASK_FAILED, values={"ExecutionValue": node.execution_value})
        _status_changed(node, _ABORTED if result is Result.CANCELED else _COMPLETED)
        result = _after_post_execute(node, result)
        if node.parent is None and result in (Result.SUCCESS, Result.COMPLETION):
            try:
                node.run.pool.require_committed(node.package.managers)
            except SsisError as error:
                result = _result_of(node, error)
    else:
        result = Result.CANCELED if node.cancellation.requested else Result.FAILURE
        if result is Result.FAILURE and node.is_task:
            node.fire(EventName.TASK_FAILED)
    if result is Result.FAILURE:
        _fail_ancestors(node)
    elif result is Result.SUCCESS and node.package.checkpoint:
        node.package.checkpoint.record(node)
    node.report(Finished(node.source, start, node.now(), result, node.execution_value))
    return result


def _after_post_execute(node: Node, result: Result) -> Result:
    """An OnPostExecute handler that fails must not leave its owner looking successful."""
    before = node.errors
    node.fire(EventName.POST_EXECUTE)
    if result is Result.SUCCESS and node.errors > before:
        return _decide(node, result)
    return result


def _in_transaction(node: Node) -> Result:
    started = None
    try:
        node.properties = node.settable.current()
        option = node.properties.choice("TransactionOption", TransactionOption.SUPPORTED)
        if option is TransactionOption.NOT_SUPPORTED:
            node.transaction = None
        elif option is TransactionOption.REQUIRED and node.transaction is None:
            started = node.transaction = node.run.pool.begin(node.properties.integer("IsolationLevel", SERIALIZABLE))
        result = _run_body(node)
    except Exception as error:
        result = _result_of(node, error)
    result = _decide(node, result)
    if started:
        node.transaction = None
        try:
            if result in (Result.SUCCESS, Result.COMPLETION):
                started.commit()
            else:
                started.rollback()
        except Exception as error:
            result = _result_of(node, error)
    return result


def _run_body(node: Node) -> Result:
    if not node.is_task:
        _BODIES.get(node.definition.kind, run_children)(node)
        node.cancellation.check()
        return Result.SUCCESS
    result = node.task.execute(node) or Result.SUCCESS
    if node.properties.flag("ForceExecutionValue"):
        node.execution_value = node.properties.text("ForcedExecutionValue")
    if (target := node.properties.text("ExecValueVariable")) and node.execution_value is not None:
        node.variables.find(target).assign(node.execution_value)
    return result


def _result_of(node: Node, error: Exception) -> Result:
    # An interrupted driver raises its own error, which is no news.
    if isinstance(error, Canceled) or node.cancellation.requested:
        return Result.CANCELED
    node.fail(error)
    return Result.FAILURE


def _decide(node: Node, result: Result) -> Result:
    if result is Result.CANCELED:
        return result
    if result is Result.SUCCESS and node.errors and node.error_limit_reached:
        limit = node.properties.integer("MaximumErrorCount", 1)
        node.fire(
            EventName.WARNING,
            f"SSIS Warning Code DTS_W_MAXIMUMERRORCOUNTREACHED. The number of errors raised ({node.errors}) reached "
            f"the maximum allowed ({limit}), so this fails. Fix the errors or change MaximumErrorCount.",
            TOO_MANY_ERRORS,
        )
        result = Result.FAILURE
    if node.failed_by_child:
        result = Result.FAILURE
    forced = node.properties.integer("ForceExecutionResult", -1)
    return Result(forced) if 0 <= forced <= Result.COMPLETION else result


def _fail_ancestors(node: Node) -> None:
    if node.parent and node.properties.flag("FailParentOnFailure"):
        node.parent.failed_by_child = True
    if node.properties.flag("FailPackageOnFailure"):
        node.package.root.failed_by_child = True


def _status_changed(node: Node, status: int) -> None:
    if EventName.STATUS_CHANGED in node.package.handled_events:
        node.fire(EventName.STATUS_CHANGED, values={"ExecutionStatus": status})
