"""The For Loop and Foreach Loop containers."""

from collections.abc import Iterator
from contextlib import contextmanager

from ssisdb.datatypes.types import VariableType
from ssisdb.datatypes.variables import DB_NULL
from ssisdb.errors import SsisError, Unsupported
from ssisdb.expressions import Assignment, Expression, compile_assignment
from ssisdb.runtime.constraints import compile_condition
from ssisdb.runtime.enumerators import ENUMERATORS, Item
from ssisdb.runtime.node import Node
from ssisdb.runtime.precedence import must_stop, run_children
from ssisdb.runtime.variables import Slot

MAPPING_FAILED = 0xC001C012


def check_loop(node: Node) -> None:
    if node.definition.kind == "ForLoop":
        _for_expressions(node)
    elif node.definition.kind == "ForEachLoop":
        _mappings(node)


def _for_expressions(node: Node) -> tuple[Assignment | None, Expression, Assignment | None]:
    def assignment(name: str) -> Assignment | None:
        text = node.properties.text(name)
        return compile_assignment(text, node.variables) if text.strip() else None

    condition = compile_condition(node.properties.text("EvalExpression"), node.variables, "The loop's EvalExpression")
    return assignment("InitExpression"), condition, assignment("AssignExpression")


def _mappings(node: Node) -> list[tuple[Slot, int]]:
    enumerator = node.definition.enumerator
    if enumerator is None:
        raise SsisError("The Foreach Loop has no enumerator.", 0xC001C010)
    if enumerator.kind not in ENUMERATORS:
        raise Unsupported(f"Foreach {enumerator.kind} enumerator")
    return [(node.variables.find(mapping.variable), mapping.index) for mapping in enumerator.mappings]


@contextmanager
def _counting_iterations(node: Node) -> Iterator[None]:
    try:
        yield
    finally:
        node.iteration = 0


def _goes_on(node: Node) -> bool:
    return not (must_stop(node) or (node.errors and node.error_limit_reached))


def run_for_loop(node: Node) -> None:
    initialize, condition, advance = _for_expressions(node)
    if initialize:
        initialize.run()
    with _counting_iterations(node):
        while _goes_on(node) and condition.evaluate_as(VariableType.BOOLEAN):
            node.iteration += 1
            run_children(node)
            if advance and _goes_on(node):
                advance.run()


def run_foreach_loop(node: Node) -> None:
    mappings = _mappings(node)
    assert node.definition.enumerator and node.enumerator
    items = ENUMERATORS[node.definition.enumerator.kind](node, node.enumerator.current())
    with _counting_iterations(node):
        for item in items:
            if not _goes_on(node):
                break
            node.iteration += 1
            for number, (slot, index) in enumerate(mappings, 1):
                try:
                    _map(item, index, slot)
                except SsisError as error:
                    raise SsisError(
                        f'ForEach Variable Mapping number {number} to variable "{slot.qualified_name}" cannot be '
                        f"applied to item {node.iteration}: {error}",
                        MAPPING_FAILED,
                    ) from error
            run_children(node)


def _map(item: Item, index: int, slot: Slot) -> None:
    if not -1 <= index < len(item):
        raise SsisError(f"its index is {index}, but the item has {len(item)} value(s), counted from 0.")
    value = item if index == -1 and len(item) != 1 else item[index]
    if value is None or value is DB_NULL:
        if slot.type not in (VariableType.STRING, VariableType.OBJECT):
            raise SsisError(f"the value is NULL, which a variable of type {slot.type.value} cannot hold.")
        value = "" if slot.type is VariableType.STRING else DB_NULL
    slot.assign(value)
