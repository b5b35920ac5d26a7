"""Applies a Data Flow Task's `[Component].[Property]` values, which expressions and configurations set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ssisdb.dtsx.pipeline import Column, Component, Port
from ssisdb.dtsx.properties import Properties
from ssisdb.errors import SsisError


def overridden(components: Sequence[Component], properties: Properties) -> Sequence[Component]:
    values = {name: value for name, value in properties.items() if name.startswith("[")}
    if not values:
        return components
    result = [_component(component, values) for component in components]
    if values:
        raise SsisError(f"The data flow has no property {next(iter(values))}.", 0xC0017005)
    return result


def _taken(values: dict[str, str], prefix: str) -> Mapping[str, str]:
    """Remove and return the values of the object that `prefix` names."""
    own = [name for name in values if name.startswith(prefix + ".[") and "].[" not in name[len(prefix) + 2 :]]
    return {name[len(prefix) + 2 : -1]: values.pop(name) for name in own}


def _component(component: Component, values: dict[str, str]) -> Component:
    prefix = f"[{component.name}]"
    if not any(name.startswith(prefix) for name in values):
        return component
    return replace(
        component,
        properties=component.properties.updated(_taken(values, prefix)),
        inputs=tuple(_port(port, values, prefix) for port in component.inputs),
        outputs=tuple(_port(port, values, prefix) for port in component.outputs),
    )


def _port(port: Port, values: dict[str, str], parent: str) -> Port:
    prefix = f"{parent}.[{port.name}]"
    return replace(
        port,
        properties=_updated(port.properties, _taken(values, prefix)),
        columns=tuple(_column(column, values, prefix) for column in port.columns),
    )


def _column(column: Column, values: dict[str, str], parent: str) -> Column:
    own = _taken(values, f"{parent}.[{column.name}]")
    return replace(column, properties=_updated(column.properties, own)) if own else column


def _updated(properties: Properties, values: Mapping[str, str]) -> Properties:
    if "FriendlyExpression" in values:  # The designer offers only this spelling, and SSIS derives the other from it.
        values = {"Expression": values["FriendlyExpression"], **values}
    return properties.updated(values)
