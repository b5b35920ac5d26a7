"""Runs the children of a container in the order that their precedence constraints allow."""

import queue
import threading
from collections import deque

from ssisdb.dtsx.model import Result
from ssisdb.errors import SsisError
from ssisdb.runtime.node import Node


def must_stop(node: Node) -> bool:
    """Asked while a container has work left. One that an ancestor's failure cuts short has not succeeded."""
    above: Node | None = node
    while above and not above.failed_by_child and not above.is_handler:
        above = above.parent
    if above and above.failed_by_child:
        node.failed_by_child = True
    return node.failed_by_child or node.cancellation.requested


def run_children(node: Node) -> None:
    constraints = node.constraints
    limit = node.package.concurrency
    needed = dict(constraints.needed)
    ready = deque(constraints.first)
    ended: queue.SimpleQueue[tuple[str, Result | BaseException]] = queue.SimpleQueue()
    running = 0
    fault: BaseException | None = None

    def run_branch(name: str) -> None:
        try:
            ended.put((name, node.package.execute(node.children[name])))
        except BaseException as error:
            ended.put((name, error))

    while True:
        if ready and (fault or must_stop(node)):
            ready.clear()
        if ready and not running and (len(ready) == 1 or limit == 1):
            running += 1
            run_branch(ready.popleft())  # A chain needs no threads.
        while ready and running < limit:
            running += 1
            threading.Thread(target=run_branch, args=(ready.popleft(),), daemon=True).start()
        if not running:
            break
        name, result = ended.get()
        running -= 1
        if isinstance(result, BaseException):
            fault = result
            continue
        for constraint in constraints.outgoing[name]:
            try:
                if needed[constraint.target] and constraints.holds(constraint, result):
                    needed[constraint.target] -= 1
                    if not needed[constraint.target]:
                        ready.append(constraint.target)
            except SsisError as error:
                node.fail(error)
                node.failed_by_child = True
    if fault:
        raise fault
