"""Finds what would keep an executable from running. `ssisdb check` reports the same findings."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ssisdb.errors import Canceled, SettingNeeded, SsisError, Unsupported
from ssisdb.runtime.events import EventName
from ssisdb.runtime.loops import check_loop
from ssisdb.runtime.node import Node

VALIDATION_FAILED = 0xC0024107


@dataclass(frozen=True)
class Finding:
    node: Node
    error: SsisError
    # It may depend on a value that the package sets before it gets there.
    provisional: bool = False


def validate(node: Node) -> bool:
    """Validate an executable that is about to run, with all in it that is not delayed. Failures raise OnError."""
    try:
        return _validate(node)
    except Canceled:
        return False


def _refuse_unsupported(root: Node) -> bool:
    """Delayed validation does not delay a refusal: half a load must not run."""
    refusals = [finding for finding in inspect(root, delayed_only=True) if isinstance(finding.error, Unsupported)]
    for finding in refusals:
        finding.node.fail(finding.error)
    return bool(refusals)


def _validate(node: Node) -> bool:
    node.cancellation.check()
    node.locate()
    node.fire(EventName.PRE_VALIDATE)
    # A saved path that a loop is going to replace need not be mapped.
    errors: list[Exception] = [
        finding.error
        for finding in _own_findings(node)
        if not (finding.provisional and isinstance(finding.error, SettingNeeded) and finding.error.kind == "path")
    ]
    before = node.errors
    if node.is_task and not errors:
        try:
            node.task.validate(node)
        except Exception as error:
            node.cancellation.check()
            errors.append(error)
    for failure in errors:
        node.fail(failure)
    valid = not errors and node.errors == before
    if not valid and node.is_task:
        node.error("There were errors during task validation.", VALIDATION_FAILED)
    for inner in (*node.children.values(), *node.handlers.values()):
        if not _is_disabled(inner) and not _is_delayed(inner) and not inner.validated:
            valid = _validate(inner) and valid
    if node.parent is None and _refuse_unsupported(node):
        valid = False
    node.validated = valid
    node.fire(EventName.POST_VALIDATE)
    return valid


def inspect(node: Node, *, delayed_only: bool = False) -> Iterator[Finding]:
    """Everything that shows without touching a server or a file, in this executable and below it."""
    if _is_disabled(node):
        return
    delayed = node.parent is not None and _is_delayed(node)
    if delayed or not delayed_only:
        for finding in _own_findings(node):
            # Under DelayValidation, the saved values of variables are never used.
            if not (delayed and finding.provisional and type(finding.error) is SsisError):
                yield finding
    for inner in (*node.children.values(), *node.handlers.values()):
        yield from inspect(inner, delayed_only=delayed_only)


def _is_delayed(node: Node) -> bool:
    """A delayed container's children are each validated when their own turn comes."""
    return node.settable.saved.flag("DelayValidation") or (node.parent is not None and _is_delayed(node.parent))


def _is_disabled(node: Node) -> bool:
    try:
        return node.disabled
    except SsisError:
        return False  # Its own validation reports why.


def _own_findings(node: Node) -> Iterator[Finding]:
    static = list(_expression_problems(node))
    yield from (Finding(node, error) for error in static)
    node.used_connections.clear()
    found = []
    try:
        node.properties = node.settable.current()
    except SsisError as error:
        if not static:
            found.append(error)
    if node.is_task:
        found += _caught(lambda: node.task.check(node))
        for reference in sorted(node.used_connections):
            told = " ".join(map(str, found))
            found += [error for error in _caught(node.connection(reference).check) if str(error) not in told]
    else:
        found += _caught(lambda: check_loop(node))
        yield from (Finding(node, error) for error in _caught(lambda: node.constraints.problems()))
    if node.is_handler and node.children and node.definition.name == EventName.QUERY_CANCEL:
        yield Finding(node, Unsupported("OnQueryCancel event handler"))  # Tasks are interrupted; they never ask.
    if node.parent is None:
        yield from (Finding(node, error) for error in _caught(node.package.problems))
    provisional = bool(found) and _reads_variables(node)
    yield from (Finding(node, error, provisional) for error in {str(one): one for one in found}.values())


def _expression_problems(node: Node) -> Iterator[SsisError]:
    for settable in filter(None, (node.settable, node.enumerator)):
        for name in settable.expressions:
            try:
                for slot in settable.sources(name):
                    if slot.missing:
                        yield slot.missing
            except SsisError as error:
                yield error


def _caught(check: Callable[[], Iterable[SsisError] | None]) -> list[SsisError]:
    found: list[SsisError] = []
    try:
        for error in check() or ():
            found.append(error)
    except SsisError as error:
        found.append(error)
    return found


def _reads_variables(node: Node) -> bool:
    """Whether what the executable is going to use can still change."""
    settables = [node.settable, *(node.package.connections.find(name).settable for name in node.used_connections)]
    try:
        if any(not slot.read_only for settable in settables for slot in settable.sources()):
            return True
    except SsisError:
        return False
    names = {slot.qualified_name for slot in node.variables.visible() if not slot.read_only}
    pipeline = getattr(node.definition.details, "components", ())
    return any(names.intersection(owner.properties.values()) for owner in (node, *pipeline))
