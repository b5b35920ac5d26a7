"""Reads a deployed .ispac into the rows of the catalog. It parses what a user sent, so a worker process runs it."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from lxml import etree

from ssisdb.catalog.codes import ObjectType
from ssisdb.catalog.connection_parameters import connection_parameters, without_password
from ssisdb.catalog.reports import to_json
from ssisdb.catalog.values import LONGEST_TEXT, value_text
from ssisdb.catalog.work import Deployment, Described
from ssisdb.dtsx.files import ispac_files
from ssisdb.dtsx.ispac import write_ispac
from ssisdb.dtsx.load import without_secrets
from ssisdb.dtsx.model import Connection, Executable, Package, Parameter, Project
from ssisdb.dtsx.project import read_project
from ssisdb.dtsx.saved import SSIS
from ssisdb.dtsx.values import read_project_parameter
from ssisdb.dtsx.xml import Element, Malformed
from ssisdb.errors import SsisError, Unsupported
from ssisdb.runtime.check import check_package

_STREAM = "The project stream"
_LONGEST_PARAMETER_NAME = 128
_LONGEST_PACKAGE_NAME = 260
_PROBLEMS_SHOWN = 10

_Row = dict[str, object]


def describe(deployment: Deployment) -> Described:
    """Raises SsisError if a file is broken. A package that was sent, and is whole but cannot run, is a warning."""
    stream = _with_packages(deployment.stream, deployment.packages) if deployment.packages else deployment.stream
    files = ispac_files(stream, _STREAM, None)
    project = read_project(files, None)
    if project.name.casefold() != deployment.project_name.casefold():
        raise SsisError(
            f"The .ispac holds the project {project.name}, not {deployment.project_name}. Deploy it under that name, "
            "or rename it with `ssisdb deploy --project`."
        )

    warnings: list[str] = []
    sent = {_file_name(name).casefold() for name, _ in deployment.packages}
    packages = [
        _package(project, name, warnings, check=not sent or name.casefold() in sent) for name in project.packages
    ]
    of_project = [] if files.manifest is None else files.manifest.findall(f"*/{SSIS}ProjectConnectionParameters")
    metadata = _metadata(files.manifest)
    owners: list[tuple[ObjectType, str, Project | Package]] = [(ObjectType.PROJECT, project.name, project)]
    owners += [(ObjectType.PACKAGE, package.file_name, package) for package in packages]
    parameters = [
        _parameter_row(scope, name, parameter)
        for scope, name, owner in owners
        for parameter in _parameters(owner, of_project if owner is project else metadata[name.casefold()], warnings)
    ]
    secret = any(_holds_secrets(owner) for _, _, owner in owners)
    return Described(
        stream=without_secrets(stream) if secret else stream if deployment.packages else None,
        secret_stream=stream if secret else None,
        description=project.properties.text("Description"),
        packages=_numbered(_package_row(package, project) for package in packages),
        parameters=_numbered(parameters),
        warnings=_numbered({"message": warning} for warning in warnings),
    )


def _numbered(rows: Iterable[_Row]) -> str:
    return to_json([{"n": number, **row} for number, row in enumerate(rows)])


def _package(project: Project, name: str, warnings: list[str], *, check: bool) -> Package:
    if len(name) > _LONGEST_PACKAGE_NAME:
        raise SsisError(f"The package name {name[:40]}... is longer than {_LONGEST_PACKAGE_NAME} characters.")
    try:
        package = project.packages[name]
    except Unsupported as error:
        if check:
            warnings.append(f"{name} cannot run. {error}")
        return Package(file_name=name, root=Executable(name=name, id="", kind="Package", path="\\Package"))
    if not check:
        return package
    problems = [f"{problem.path}: {problem.message}" for problem in check_package(package, project).problems]
    if problems:
        more = f" And {len(problems) - _PROBLEMS_SHOWN} more." if len(problems) > _PROBLEMS_SHOWN else ""
        warnings.append(f"{name} cannot run. {' '.join(problems[:_PROBLEMS_SHOWN])}{more}")
    return package


def _package_row(package: Package, project: Project) -> _Row:
    properties = package.root.properties
    return {
        "name": package.file_name,
        "guid": _guid(package.root.id),
        "description": properties.text("Description"),
        "format_version": package.format_version,
        "major": properties.integer("VersionMajor", 1),
        "minor": properties.integer("VersionMinor"),
        "build": properties.integer("VersionBuild"),
        "comments": properties.text("VersionComments"),
        "version_guid": _guid(properties.text("VersionGUID")),
        "entry_point": int(package.file_name in project.entry_points),
    }


def _guid(text: str) -> str:
    try:
        return str(uuid.UUID(text))
    except ValueError:
        return str(uuid.UUID(int=0))


def _parameters(owner: Project | Package, in_manifest: list[Element], warnings: list[str]) -> Iterator[Parameter]:
    listed = list(_listed(in_manifest))
    of_connections = [each for connection in owner.connections for each in connection_parameters(connection, listed)]
    for parameter in (*owner.parameters, *of_connections):
        if len(parameter.name) <= _LONGEST_PARAMETER_NAME:
            yield parameter
        else:
            warnings.append(f"{parameter.name} cannot be set: its name is over {_LONGEST_PARAMETER_NAME} characters.")


def _listed(places: list[Element]) -> Iterator[Parameter]:
    for element in (element for place in places for element in place.iter(SSIS + "Parameter")):
        with suppress(Malformed, SsisError):  # A property of a type that the catalog has no name for.
            yield read_project_parameter(element)


def _metadata(manifest: Element | None) -> defaultdict[str, list[Element]]:
    """What the manifest says of each package, by its folded name."""
    found = defaultdict(list)
    for metadata in () if manifest is None else manifest.iterfind(f"*/{SSIS}PackageInfo/{SSIS}PackageMetaData"):
        found[metadata.get(SSIS + "Name", "").casefold()].append(metadata)
    return found


def _parameter_row(scope: ObjectType, object_name: str, parameter: Parameter) -> _Row:
    text = None if parameter.sensitive or parameter.value is None else value_text(parameter.value)
    if text and parameter.name.startswith("CM.") and parameter.name.endswith(".ConnectionString"):
        text = without_password(text)
    return {
        "object_type": int(scope),
        "object_name": object_name,
        "name": parameter.name,
        "data_type": parameter.type.value,
        "required": int(parameter.required),
        "sensitive": int(parameter.sensitive),
        "description": parameter.description,
        # Only shown: a run takes its design default from the package, so a longer one still works.
        "value": text if text is None or len(text) <= LONGEST_TEXT else None,
    }


def _holds_secrets(owner: Project | Package) -> bool:
    holders: list[Connection | Executable] = [*owner.connections]
    if isinstance(owner, Package):
        holders += owner.root.walk()
    return any(parameter.sensitive and parameter.value not in (None, "") for parameter in owner.parameters) or any(
        name.endswith("Password") and value for holder in holders for name, value in holder.properties.items()
    )


def _file_name(package: str) -> str:
    return package if package.lower().endswith(".dtsx") else f"{package}.dtsx"


def _with_packages(stream: bytes, packages: Sequence[tuple[str, bytes]]) -> bytes:
    """Put packages into an .ispac. The rest of its manifest stays, as it holds the other packages' built values."""
    files = ispac_files(stream, _STREAM, None)
    spellings = {name.casefold(): name for name in files.packages}
    added = {}
    for given, data in packages:
        name = _file_name(given)
        added[spellings.setdefault(name.casefold(), name)] = partial(bytes, data)

    manifest = files.manifest
    fresh = ispac_files(write_ispac(replace(files, packages=added, built=False), None), _STREAM, None).manifest
    assert manifest is not None and fresh is not None
    old_metadata, new_metadata = _metadata(manifest), _metadata(fresh)
    for name in added:
        for outdated in old_metadata[name.casefold()]:
            _child(_child(manifest, "DeploymentInfo"), "PackageInfo").remove(outdated)
        _child(_child(manifest, "DeploymentInfo"), "PackageInfo").extend(new_metadata[name.casefold()])
        if name not in files.packages:
            etree.SubElement(
                _child(manifest, "Packages"), SSIS + "Package", {SSIS + "Name": name, SSIS + "EntryPoint": "1"}
            )
    return write_ispac(replace(files, packages={**files.packages, **added}), None)


def _child(parent: Element, name: str) -> Element:
    found = parent.find(SSIS + name)
    return etree.SubElement(parent, SSIS + name) if found is None else found
