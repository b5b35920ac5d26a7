"""The state that goes with an error, so that it can be understood after the run."""

from typing import TYPE_CHECKING

from ssisdb.datatypes.types import VariableType
from ssisdb.errors import SsisError
from ssisdb.runtime.events import ContextItem
from ssisdb.runtime.settable import is_secret

if TYPE_CHECKING:
    from ssisdb.runtime.node import Node

_LONGEST_VALUE = 2000


def error_context(source: "Node") -> list[ContextItem]:
    items = []

    def add(depth: int, kind: str, name: str, id: str, path: str, values: dict[str, str]) -> None:
        shown = {key: source.run.masked(text)[:_LONGEST_VALUE] for key, text in values.items() if not is_secret(key)}
        items.append(ContextItem(depth, kind, name, id, path, shown))

    node: Node | None = source
    depth = 1
    while node:
        own = node.definition
        add(depth, own.kind, own.name, own.id, own.path, dict(node.properties))
        for slot in node.variables.own:
            if slot.namespace != "System" and not slot.sensitive and slot.type is not VariableType.OBJECT:
                try:
                    value = str(slot.get())
                except SsisError:
                    continue
                path = f"{own.path}.Variables[{slot.qualified_name}]"
                add(depth, "Variable", slot.name, slot.id, path, {"Value": value})
        node, depth = node.parent, depth + 1
    for connection in {source.package.connections.find(name) for name in tuple(source.used_connections)}:
        saved = connection.definition
        add(1, "Connection", saved.name, saved.id, f"\\Package.Connections[{saved.name}]", connection.description())
    return items
