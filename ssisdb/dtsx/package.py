"""Reads a package's control flow: executables, constraints, handlers, configurations and logging."""

from contextlib import suppress

from ssisdb.dtsx.connections import read_connection
from ssisdb.dtsx.enumerators import read_enumerator
from ssisdb.dtsx.kinds import short_name, task_kind
from ssisdb.dtsx.model import (
    Configuration,
    ConfigurationKind,
    EvalOp,
    Executable,
    LogProvider,
    Package,
    PrecedenceConstraint,
    Result,
)
from ssisdb.dtsx.properties import Properties
from ssisdb.dtsx.saved import DTS, Saved, members, object_data, property_expressions, reference, renamed
from ssisdb.dtsx.tasks import read_task
from ssisdb.dtsx.values import read_date, read_package_parameter, read_variable
from ssisdb.dtsx.xml import Element, Malformed, attributes, local_name

FORMAT_VERSIONS = (2, 3, 5, 6, 8)

_NAMES = {
    "ObjectName": "Name",
    "DTSID": "ID",
    "Disabled": "Disable",
    "MaxErrorCount": "MaximumErrorCount",
    "ISOLevel": "IsolationLevel",
    "EnableConfig": "EnableConfigurations",
    "ForceExecValue": "ForceExecutionValue",
    "ExecValue": "ForcedExecutionValue",
}
_DESIGNER_ONLY = ("refId", "ExecutableType", "TaskContact", "ThreadHint", "PackagePassword")
_LOG_PROVIDERS = {
    "LogProviderTextFile": "Text",
    "LogProviderXMLFile": "XML",
    "LogProviderSQLServer": "SQLServer",
    "LogProviderEventLog": "EventLog",
}
_EXCLUSION_FILTER = 1
_LOGGED_EVENTS = frozenset(
    {
        *("OnError", "OnWarning", "OnInformation", "OnProgress", "OnTaskFailed", "OnExecStatusChanged"),
        *("OnPreValidate", "OnPostValidate", "OnPreExecute", "OnPostExecute", "OnQueryCancel"),
        *("OnVariableValueChanged", "Diagnostic", "ScriptTaskLogEntry", "ScriptComponentLogEntry"),
    }
)


def read_package(root: Element, file_name: str) -> Package:
    if root.tag != DTS + "Executable":
        raise Malformed(
            root, f"this is no SSIS package: it begins with <{local_name(root.tag)}>, not <DTS:Executable>."
        )
    version = Saved(root).integer("PackageFormatVersion", FORMAT_VERSIONS[-1])
    if version not in FORMAT_VERSIONS:
        raise Malformed(root, f"the package format {version} is unknown. Formats 2, 3, 5, 6 and 8 can be read.")
    return Package(
        file_name=file_name,
        root=_executable(root, "Package", ""),
        format_version=version,
        parameters=tuple(map(read_package_parameter, members(root, "PackageParameter"))),
        connections=tuple(map(read_connection, members(root, "ConnectionManager"))),
        configurations=tuple(_configuration(Saved(child)) for child in members(root, "Configuration")),
        log_providers=tuple(_log_provider(Saved(child)) for child in members(root, "LogProvider")),
    )


def _executable(element: Element, kind: str | None, parent_path: str) -> Executable:
    saved = Saved(element)
    creation_name = saved.text("CreationName") or saved.text("ExecutableType")
    if kind == "Package":
        name, path = saved.text("ObjectName", "Package"), "\\Package"
    elif kind == "EventHandler":
        name = saved.text("EventName") or saved.required("CreationName")
        path = f"{parent_path}.EventHandlers[{name}]"
    else:
        kind = task_kind(creation_name or saved.required("CreationName"))
        name = saved.required("ObjectName")
        path = f"{parent_path}\\{name}"

    values: dict[str, str] = {}
    details = None
    if (data := object_data(element)) is not None:
        values, details = read_task(kind, data)
    values.update(renamed(saved.values, _NAMES, {}))
    for unused in _DESIGNER_ONLY:
        if unused in saved.values:
            del values[unused]
    if values.get("LocaleID") == "-1":  # inherited
        del values["LocaleID"]
    if values.get("CreationDate"):
        with suppress(ValueError, ArithmeticError):  # It only describes the package.
            values["CreationDate"] = read_date(values["CreationDate"]).isoformat()
    logged_events, log_providers = _logging(element, values)

    elements = list(members(element, "Executable"))
    children = tuple(_executable(child, None, path) for child in elements)
    return Executable(
        name=name,
        id=saved.id,
        kind=kind,
        path=path,
        creation_name=creation_name,
        properties=Properties(values),
        expressions=property_expressions(element),
        variables=tuple(map(read_variable, members(element, "Variable"))),
        children=children,
        constraints=_constraints(element, elements, children) if children else (),
        handlers=tuple(_executable(child, "EventHandler", path) for child in members(element, "EventHandler")),
        enumerator=read_enumerator(element) if kind == "ForEachLoop" else None,
        logged_events=logged_events,
        log_providers=log_providers,
        details=details,
    )


def _constraints(
    container: Element, elements: list[Element], children: tuple[Executable, ...]
) -> tuple[PrecedenceConstraint, ...]:
    names: dict[str, str] = {}
    taken: set[str] = set()
    for element, child in zip(elements, children, strict=True):
        if child.name in taken:
            raise Malformed(element, f"two executables of one container are called {child.name}.")
        taken.add(child.name)
        names[child.id] = names[element.get(DTS + "refId", child.id)] = child.name
    constraints = []
    for saved in map(Saved, members(container, "PrecedenceConstraint")):
        ends = {True: saved.text("From"), False: saved.text("To")}
        for end in map(Saved, saved.element.iterchildren(DTS + "Executable")):
            ends[end.flag("IsFrom")] = end.text("IDREF").upper()
        for label in ends.values():
            if not label or label not in names:
                raise Malformed(saved.element, f"this precedence constraint names {label!r}, which is not beside it.")
        constraints.append(
            PrecedenceConstraint(
                source=names[ends[True]],
                target=names[ends[False]],
                value=saved.choice("Value", Result.SUCCESS),
                operation=saved.choice("EvalOp", EvalOp.CONSTRAINT),
                expression=saved.text("Expression"),
                logical_and=saved.flag("LogicalAnd"),
            )
        )
    return tuple(constraints)


def _logging(element: Element, values: dict[str, str]) -> tuple[frozenset[str], tuple[str, ...]]:
    options = next(element.iterchildren(DTS + "LoggingOptions"), None)
    if options is None:
        return frozenset(), ()
    saved = Saved(options)
    values["LoggingMode"] = saved.text("LoggingMode", "0")
    # The filter is a count, then each event's length and name.
    events = frozenset(saved.text("EventFilter").split(",")[2::2])
    if saved.integer("FilterKind", _EXCLUSION_FILTER) == _EXCLUSION_FILTER:
        events = _LOGGED_EVENTS - events
    selected = members(options, "SelectedLogProvider")
    return events, tuple(attributes(provider).get("InstanceID", "").upper() for provider in selected)


def _configuration(saved: Saved) -> Configuration:
    return Configuration(
        name=saved.text("ObjectName"),
        kind=saved.choice("ConfigurationType", ConfigurationKind.PARENT_VARIABLE),
        source=saved.text("ConfigurationString"),
        target=saved.text("ConfigurationVariable"),
    )


def _log_provider(saved: Saved) -> LogProvider:
    creation_name = saved.text("CreationName")
    return LogProvider(
        name=saved.text("ObjectName"),
        id=saved.id,
        kind=_LOG_PROVIDERS.get(short_name(creation_name) or "", creation_name),
        properties=Properties({"ConfigString": reference(saved.text("ConfigString"))}),
        expressions=property_expressions(saved.element),
    )
