"""Sets what a property path names, for /Set, property overrides and configurations."""

import re

from ssisdb.datatypes.variables import value_text
from ssisdb.dtsx.details import PROPERTY_NAMES
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SsisError
from ssisdb.runtime.node import Node
from ssisdb.runtime.parameters import store
from ssisdb.runtime.settable import Settable, is_secret
from ssisdb.runtime.variables import Slot

NOT_FOUND = 0x80012017

# `\Child`, `.Property` or `.Collection[item]`. A component's property is an item that holds brackets itself.
_STEP = re.compile(r"\\(?P<child>[^\\.]+)|\.(?P<member>\w+)(?:\[(?P<item>.*?)\](?=$|\\|\.\w))?")
# A configuration may list every property of a variable. These change nothing in a run.
_DESCRIPTIVE = {"Name", "Namespace", "Description", "IncludeInDebugDump"}
# dtexec's own examples write these in lower case.
_WORDS = (
    "Properties",
    "Variables",
    "Parameters",
    "Connections",
    "LogProviders",
    "EventHandlers",
    "Executables",
    "Value",
)
_MEMBERS = {word.lower(): word for word in _WORDS}

_Target = Node | Settable | Slot


class PathNotFound(SsisError):
    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"The package path {path} cannot be set: {cause}", NOT_FOUND)


def set_by_path(root: Node, path: str, value: object) -> None:
    target, name, owner = _resolve(root, path)
    if is_secret(name):
        root.run.keep_secret(value)
    if isinstance(target, Slot):
        _set_on_variable(target, name or "Value", value, owner, path)
        return
    if not name:
        raise PathNotFound(path, "it names no property.")
    settable = target.settable if isinstance(target, Node) else target
    if not (_has_property(target, name) if isinstance(target, Node) else target.has(name)):
        raise PathNotFound(path, f'"{settable.owner}" has no property {name}.')
    settable.override(name, value_text(value))
    if isinstance(target, Node):
        target.properties = settable.saved


def _has_property(node: Node, name: str) -> bool:
    kind = node.definition.kind
    if kind == "Pipeline" and name.startswith("["):
        return True  # The data flow checks its components' properties.
    return name in node.properties or name in PROPERTY_NAMES["Executable"] or name in PROPERTY_NAMES.get(kind, ())


def _resolve(root: Node, path: str) -> tuple[_Target, str, Node]:
    """Return the object, the property's name if the path has one, and the nearest executable."""
    start = re.match(r"\\(Package|Project)(?=$|[\\.])", path, re.IGNORECASE)
    if not start:
        raise PathNotFound(path, "a path starts with \\Package.")
    target: _Target = root
    owner, name, position = root, "", start.end()
    while position < len(path):
        step = _STEP.match(path, position)
        if not step or name:
            raise PathNotFound(path, f"{path[position:]} is not understood.")
        position = step.end()
        child, member, item = step.group("child", "member", "item")
        member = _MEMBERS.get((member or "").lower(), member)
        if member == "Properties" and item is not None:
            name = item
        elif member and item is None and member != "ForEachEnumerator":
            name = member
        elif isinstance(target, Node) and (found := _member(target, child, member, item)):
            target = found
            owner = found if isinstance(found, Node) else owner
        else:
            raise PathNotFound(path, f'there is no {step.group().lstrip(".")} in "{owner.definition.name}".')
    return target, name, owner


def _member(node: Node, child: str | None, member: str | None, item: str | None) -> _Target | None:
    if child is not None:
        return node.children.get(child)
    if member == "ForEachEnumerator":
        return node.enumerator
    assert item is not None
    if member in ("Variables", "Parameters"):
        try:
            return node.variables.find(item)
        except SsisError:
            return None
    if member == "Connections":
        connection = node.package.connections.get(item)
        return connection.settable if connection else None
    if member == "LogProviders":
        return node.package.log_settings.get(item)
    return {"EventHandlers": node.handlers, "Executables": node.children}.get(member or "", {}).get(item)


def _set_on_variable(slot: Slot, name: str, value: object, owner: Node, path: str) -> None:
    def flag() -> bool:
        return Properties({name: value_text(value)}).flag(name)

    if name == "Value":
        store(slot, value, owner.run)
    elif name == "Expression":
        slot.redefine(value_text(value), evaluated=slot.wants_expression)
    elif name == "EvaluateAsExpression":
        slot.redefine(slot.expression_text, evaluated=flag())
    elif name == "ReadOnly":
        slot.read_only = flag()
    elif name == "RaiseChangedEvent":
        slot.on_change = owner.variable_changed if flag() else None
    elif name not in _DESCRIPTIVE:
        raise PathNotFound(path, f"a variable has no property {name}.")
