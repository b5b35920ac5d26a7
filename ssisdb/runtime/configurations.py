"""Package configurations: values read at the start from files, the environment, a table or the parent."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ssisdb.connections.link import Parameter
from ssisdb.datatypes.locales import locale_of
from ssisdb.datatypes.types import DataType, Kind, VariableType
from ssisdb.datatypes.variables import convert_value, value_text
from ssisdb.dtsx.model import Configuration, ConfigurationKind
from ssisdb.dtsx.xml import parse_xml, read_file, text_of
from ssisdb.errors import SsisError, Unsupported
from ssisdb.runtime.environment import package_environment
from ssisdb.runtime.node import Node
from ssisdb.runtime.overrides import PathNotFound, set_by_path

_INDIRECT = {
    ConfigurationKind.INDIRECT_PARENT_VARIABLE: ConfigurationKind.PARENT_VARIABLE,
    ConfigurationKind.INDIRECT_XML_FILE: ConfigurationKind.XML_FILE,
    ConfigurationKind.INDIRECT_REGISTRY: ConfigurationKind.REGISTRY,
    ConfigurationKind.INDIRECT_SQL_SERVER: ConfigurationKind.SQL_SERVER,
}
_TABLE_SOURCE = re.compile(r'\s*"(.*?)";"(.*?)";"(.*)";?\s*')


class _Missing(SsisError):
    """A source that is not there. SSIS warns, and keeps the saved value."""


def _kind(configuration: Configuration) -> ConfigurationKind:
    return _INDIRECT.get(configuration.kind, configuration.kind)


def _enabled(root: Node) -> Sequence[Configuration]:
    return root.package.definition.configurations if root.properties.flag("EnableConfigurations") else ()


def _registry_refusal(configuration: Configuration) -> Unsupported:
    return Unsupported(
        "Registry configuration",
        f'The configuration "{configuration.name}" reads the Windows registry, which is not supported. '
        "Use an environment variable instead.",
    )


def configuration_problems(root: Node) -> Iterator[SsisError]:
    for configuration in _enabled(root):
        try:
            if _kind(configuration) is ConfigurationKind.REGISTRY:
                yield _registry_refusal(configuration)
            elif configuration.kind is ConfigurationKind.XML_FILE:
                root.paths.require_mapped(configuration.source)
        except SsisError as error:
            yield error


def apply_configurations(root: Node, *, quietly: bool = False) -> None:
    """`quietly` is for the pass before the overrides, which may yet repair a source."""
    for configuration in _enabled(root):
        if _kind(configuration) is not ConfigurationKind.PARENT_VARIABLE:
            _apply(root, configuration, quietly)


def apply_parent_variables(root: Node) -> None:
    for configuration in _enabled(root):
        if _kind(configuration) is ConfigurationKind.PARENT_VARIABLE:
            _apply(root, configuration, False)


def apply_file(root: Node, file: Path) -> None:
    for path, value in _from_file(root, file):
        set_by_path(root, path, value)


def _apply(root: Node, configuration: Configuration, quietly: bool) -> None:
    warnings: list[SsisError] = []
    try:
        for path, value in _values(root, configuration):
            try:
                set_by_path(root, path, value)
            except PathNotFound as error:
                warnings.append(error)  # One file often serves several packages.
    except _Missing as error:
        warnings.append(error)
    except SsisError as error:
        if not quietly:
            raise SsisError(f'The configuration "{configuration.name}" failed: {error}', error.code) from error
    if warnings and not quietly:
        failed = root.system["FailedConfigurations"]
        failed.stored = f"{failed.stored}{configuration.name};"
        for warning in warnings:
            root.warning(f'Configuration "{configuration.name}": {warning}', warning.code)


def _values(root: Node, configuration: Configuration) -> Sequence[tuple[str, object]]:
    source = _environment(configuration.source) if configuration.kind in _INDIRECT else configuration.source
    match _kind(configuration):
        case ConfigurationKind.ENVIRONMENT_VARIABLE:
            return [(configuration.target, _environment(source))]
        case ConfigurationKind.PARENT_VARIABLE:
            return [(configuration.target, _parent_variable(root, source))]
        case ConfigurationKind.XML_FILE:
            file = root.paths.local(source)
            if not file.exists():
                raise _Missing(f"The configuration file {source} ({file}) cannot be found.", 0x80012014)
            return _from_file(root, file)
        case ConfigurationKind.SQL_SERVER:
            return _from_table(root, source)
    raise _registry_refusal(configuration)


def _environment(name: str) -> str:
    """Windows ignores the case of these names."""
    visible = package_environment()
    matches = [found for found in (name, *visible) if found.upper() == name.upper() and found in visible]
    if not matches:
        raise _Missing(f'The configuration environment variable "{name}" was not found.', 0x80019003)
    return visible[matches[0]]


def _parent_variable(root: Node, name: str) -> object:
    caller = root.package.caller
    if caller is None:
        raise _Missing(f'The parent variable "{name}" was not used, because there is no parent package.', 0x8001201A)
    try:
        slot = caller.variables.find(name)
    except SsisError:
        raise _Missing(f'The parent package has no variable "{name}".', 0x8001201C) from None
    return slot.get()


def _from_file(root: Node, file: Path) -> list[tuple[str, object]]:
    document = parse_xml(read_file(file), str(file))
    if document.tag != "DTSConfiguration":
        raise SsisError(f"{file} is not a configuration file: its root element is not DTSConfiguration.")
    values = []
    for entry in document.iterchildren("{*}*"):
        if entry.tag == "DTSConfigurationHeading":
            continue
        if entry.tag != "Configuration":  # Passing over it would leave the saved value in use.
            raise SsisError(f"{file}, line {entry.sourceline}: <{entry.tag!s}> stands where <Configuration> should.")
        path, value = entry.get("Path"), entry.find("ConfiguredValue")
        if not path or value is None:
            raise SsisError(f"{file}, line {entry.sourceline}: a Configuration needs a Path and a ConfiguredValue.")
        values.append((path, _typed(root, text_of(value), entry.get("ValueType"))))
    return values


def _from_table(root: Node, source: str) -> list[tuple[str, object]]:
    parts = _TABLE_SOURCE.fullmatch(source)
    if not parts:
        raise SsisError('its source must read "connection";"table";"filter";.')
    connection, table, wanted = parts.groups()
    query = f"SELECT * FROM {table} WHERE ConfigurationFilter = ?"
    with root.database(connection) as database:
        found = database.execute(query, [Parameter(DataType(Kind.WSTR), wanted)]).first
    if not found or not found.rows:
        raise _Missing(f'{table} has no row with the filter "{wanted}".', 0x80012059)
    rows = [{field.name.lower(): value for field, value in zip(found.fields, row, strict=True)} for row in found.rows]
    if not {"packagepath", "configuredvalue"} <= rows[0].keys():
        raise SsisError(f"{table} needs the columns PackagePath and ConfiguredValue.")
    return [
        (str(row["packagepath"]), _typed(root, value_text(row["configuredvalue"]), row.get("configuredvaluetype")))
        for row in rows
    ]


def _typed(root: Node, text: str, value_type: object) -> object:
    """The designer saves 2/3/2024 with the month first. Where the package's locale has not, it may have been typed."""
    if value_type == "DateTime" and "/" in text:
        with suppress(SsisError):
            locale = locale_of(root.locale_id)
            if not (locale.day_first or locale.year_first):
                return convert_value(text, VariableType.DATETIME)
    return text
