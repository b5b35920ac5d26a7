"""Gives parameters their design values, and then the caller's."""

from collections.abc import Mapping, Sequence

from ssisdb.datatypes.types import VariableType
from ssisdb.datatypes.variables import convert_value, default_value, parse_value, value_text
from ssisdb.dtsx.model import Parameter
from ssisdb.errors import SettingNeeded, SsisError
from ssisdb.runtime.connections import Connections
from ssisdb.runtime.run import Run
from ssisdb.runtime.settable import is_secret
from ssisdb.runtime.variables import Scope, Slot


def add_parameters(scope: Scope, namespace: str, parameters: Sequence[Parameter], run: Run) -> None:
    for saved in parameters:
        value = default_value(saved.type) if saved.value is None else saved.value
        slot = Slot(
            namespace,
            saved.name,
            saved.type,
            value,
            id=saved.variable_id,
            description=saved.description,
            read_only=True,
            sensitive=saved.sensitive,
        )
        if saved.sealed:
            slot.missing = SettingNeeded(
                "secret",
                slot.qualified_name,
                f"The value of {slot.qualified_name} was saved encrypted, and cannot be read here. Give the package's "
                f"--password if it has one, or set it in the catalog or with --param '{slot.qualified_name}=...'.",
            )
        if saved.sensitive:
            run.keep_secret(value)
        scope.add(slot)


def store(slot: Slot, value: object, run: Run) -> None:
    """Set a variable or parameter from outside the package, which may set read-only ones too."""
    if slot.sensitive:
        run.keep_secret(value)
    try:
        if isinstance(value, str) and slot.type not in (VariableType.STRING, VariableType.OBJECT):
            slot.stored = parse_value(value, slot.type)
        else:
            slot.stored = convert_value(value, slot.type)
    except SsisError as error:
        cause = "." if slot.sensitive else f": {error}"
        raise SsisError(f"{slot.qualified_name} needs a value of type {slot.type.value}{cause}", 0xC0017004) from None
    slot.missing = None


def set_parameters(
    values: Mapping[str, object], scope: Scope, connections: Connections, run: Run, *, untrusted: bool = False
) -> None:
    for name, value in values.items():
        namespace, _, bare = name.rpartition("::")
        if bare.startswith("CM."):
            _set_connection_property(bare, value, connections, run)
            continue
        parameters = [slot for slot in scope.visible() if slot.is_parameter]
        matches = [slot for slot in parameters if slot.name == bare and namespace in ("", slot.namespace)]
        if len(matches) > 1:
            raise SsisError(
                f"Both the project and the package have a parameter {bare}. Write $Project::{bare} or $Package::{bare}."
            )
        if not matches:
            known = ", ".join(slot.qualified_name for slot in parameters) or "none"
            raise SsisError(f"There is no parameter {name}. Names are case-sensitive; the parameters are: {known}.")
        slot, before = matches[0], matches[0].stored
        store(slot, value, run)
        slot.untrusted = untrusted and slot.stored != before


def _set_connection_property(name: str, value: object, connections: Connections, run: Run) -> None:
    manager, _, property_name = name.removeprefix("CM.").rpartition(".")
    if is_secret(property_name):
        run.keep_secret(value)
    connections.find(manager).settable.override(property_name, value_text(value))
