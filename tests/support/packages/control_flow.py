"""Packages, containers, loops, constraints and handlers."""

from itertools import pairwise

from lxml import etree

from tests.support.packages.elements import (
    DTS,
    VARIANTS,
    dts,
    element,
    flatten,
    guid,
    qualified,
    saved_text,
    type_name,
    variable,
)

__all__ = [
    *("chain", "configuration", "constraint", "executable", "for_each", "for_each_ado", "for_each_file"),
    *("for_each_item", "for_each_node", "for_each_variable", "for_loop", "handler", "log_provider", "logging"),
    *("package", "sequence"),
]

# The designer's order; True where a plural element wraps the kind.
_PARTS = {
    "Property": False,
    "ConnectionManager": True,
    "Configuration": True,
    "LogProvider": True,
    "PackageParameter": True,
    "Variable": True,
    "LoggingOptions": False,
    "PropertyExpression": False,
    "ForEachEnumerator": False,
    "Executable": True,
    "PrecedenceConstraint": True,
    "EventHandler": True,
    "ForEachVariableMapping": True,
    "ObjectData": False,
}
_RESULTS = {"Success": None, "Failure": 1, "Completion": 2}


def _arranged(parts):
    groups = {tag: [] for tag in _PARTS}
    for part in flatten(parts):
        groups[part.tag.removeprefix(DTS)].append(part)
    for tag, group in groups.items():
        if group or tag == "Variable":
            yield dts(tag + "s", group) if _PARTS[tag] else group


def executable(name, creation_name, *parts, **attributes):
    defaults = {"refId": "", "CreationName": creation_name, "DTSID": "", "ExecutableType": creation_name}
    return dts("Executable", list(_arranged(parts)), **{**defaults, "LocaleID": -1, **attributes}, ObjectName=name)


def package(*parts, name="Package", **attributes):
    """Return the text of a .dtsx file."""
    defaults = {
        "CreationDate": "1/5/2024 9:30:00 AM",
        "DTSID": guid(f"package {name}"),
        "LastModifiedProductVersion": "16.0.5397.1",
        "LocaleID": 1033,
        "PackageType": 5,
        "ProtectionLevel": 0,
        "VersionBuild": 1,
        "VersionGUID": guid(f"version {name}"),
    }
    version = dts("Property", Name="PackageFormatVersion", text="8")
    root = executable(name, "Microsoft.Package", version, *parts, **{**defaults, **attributes})
    _place(root, "Package", name)
    return '<?xml version="1.0"?>\n' + etree.tostring(root, encoding="unicode", pretty_print=True)


def _place(container, path, package_name):
    """Give everything the refId and id that follow from where it stands."""
    container.set(DTS + "refId", path)
    if not container.get(DTS + "DTSID"):
        container.set(DTS + "DTSID", guid(package_name + path))
    for child in container.iterfind(f"{DTS}Executables/*"):
        _place(child, f"{path}\\{child.get(DTS + 'ObjectName')}", package_name)
    for child in container.iterfind(f"{DTS}EventHandlers/*"):
        _place(child, f"{path}.EventHandlers[{child.get(DTS + 'EventName')}]", package_name)
    for number, link in enumerate(container.iterfind(f"{DTS}PrecedenceConstraints/*")):
        name = f"Constraint {number}" if number else "Constraint"
        link.set(DTS + "refId", f"{path}.PrecedenceConstraints[{name}]")
        link.set(DTS + "DTSID", guid(package_name + path + name))
        link.set(DTS + "ObjectName", name)
        for end in ("From", "To"):
            link.set(DTS + end, f"{path}\\{link.get(DTS + end)}")


def constraint(source, target, on="Success", *, expression=None, operation=None, logical_and=True):
    """Join two executables by name. With an expression the default operation is 3: result and expression."""
    return dts(
        "PrecedenceConstraint",
        refId="",
        CreationName="",
        EvalOp=operation or (3 if expression else None),
        Expression=expression,
        From=source,
        LogicalAnd=logical_and or None,
        To=target,
        Value=_RESULTS[on],
    )


def chain(*executables):
    """The executables, each to run when the one before it has succeeded."""
    steps = list(flatten(executables))
    return [steps, [constraint(a.get(DTS + "ObjectName"), b.get(DTS + "ObjectName")) for a, b in pairwise(steps)]]


def sequence(name, *parts, **attributes):
    return executable(name, "STOCK:SEQUENCE", *parts, **attributes)


def for_loop(name, init, condition, assign, *parts, **attributes):
    expressions = {"InitExpression": init, "EvalExpression": condition, "AssignExpression": assign}
    return executable(name, "STOCK:FORLOOP", *parts, **expressions, **attributes)


def for_each(name, enumerator, data, into, *parts, enumerator_expressions=(), **attributes):
    """`into` names the variable of each index: one name, a list, or a dict of index to name."""
    targets = into if isinstance(into, dict) else dict(enumerate([into] if isinstance(into, str) else into))
    mappings = [
        dts("ForEachVariableMapping", CreationName="", ValueIndex=index, VariableName=qualified(target))
        for index, target in targets.items()
    ]
    creation_name = f"Microsoft.ForEach{enumerator}Enumerator"
    own = dts(
        "ForEachEnumerator",
        enumerator_expressions,
        dts("ObjectData", data),
        CreationName=creation_name,
        DTSID=guid(name + creation_name),
        ObjectName=guid(name + creation_name),
    )
    return executable(name, "STOCK:FOREACHLOOP", own, mappings, *parts, **attributes)


def for_each_file(name, folder, pattern, into, *parts, recurse=False, retrieval=0, **attributes):
    values = {"Folder": folder, "FileSpec": pattern, "FileNameRetrievalType": retrieval, "Recurse": -int(recurse)}
    data = element("ForEachFileEnumeratorProperties", [element("FEFEProperty", **{k: v}) for k, v in values.items()])
    return for_each(name, "File", data, into, *parts, **attributes)


def for_each_ado(name, source, into, *parts, mode="EnumerateRowsInFirstTable", **attributes):
    return for_each(
        name, "ADO", element("FEEADO", EnumType=mode, VarName=qualified(source)), into, *parts, **attributes
    )


def for_each_item(name, rows, into, *parts, **attributes):
    def cell(value):
        return element("FEIEItemValue", Type=VARIANTS[type_name(value)], Value=saved_text(value, type_name(value)))

    data = element("FEIEItems", [element("FEIEItem", [cell(value) for value in flatten([row])]) for row in rows])
    return for_each(name, "Item", data, into, *parts, **attributes)


def for_each_variable(name, source, into, *parts, **attributes):
    return for_each(name, "FromVar", element("FEEFVE", VariableName=qualified(source)), into, *parts, **attributes)


def for_each_node(name, document, xpath, into, *parts, **enumerator):
    """Keywords are the enumerator's: SourceType, EnumerationType, InnerXPathString..."""
    defaults = {"EnumerationType": "NodeText", "OuterXPathSourceType": "DirectInput", "SourceType": "DirectInput"}
    data = element("FEENODELIST", **{**defaults, **enumerator}, OuterXPathString=xpath, SourceDocument=document)
    return for_each(name, "NodeList", data, into, *parts)


def handler(event, *parts, propagate=True, **attributes):
    inner = list(_arranged([variable("System::Propagate", propagate), parts]))
    return dts("EventHandler", inner, refId="", CreationName=event, EventName=event, LocaleID=-1, **attributes)


def configuration(name, kind, source, target=None):
    """`kind` is the ConfigurationType number. The package needs `EnableConfig=True`."""
    return dts(
        "Configuration",
        ConfigurationString=source,
        ConfigurationType=int(kind),
        ConfigurationVariable=target,
        DTSID=guid(f"configuration {name}"),
        ObjectName=name,
    )


def log_provider(name, kind, connection=""):
    """`kind` is TextFile, XMLFile, SQLServer or EventLog."""
    return dts(
        "LogProvider",
        ConfigString=connection,
        CreationName=f"Microsoft.LogProvider{kind}",
        DTSID=guid(f"log {name}"),
        ObjectName=name,
    )


def logging(events, providers, mode=1):
    listed = ",".join([str(len(events)), *(f"{len(event)},{event}" for event in events)])
    return dts(
        "LoggingOptions",
        dts("Property", DataType=8, Name="EventFilter", text=listed),
        dts("SelectedLogProviders", [dts("SelectedLogProvider", InstanceID=guid(f"log {name}")) for name in providers]),
        FilterKind=0,
        LoggingMode=mode,
    )
