"""Writes an .ispac, as the designer's build does."""

import io
import zipfile
from collections.abc import Mapping
from datetime import datetime
from urllib.parse import quote

from lxml import etree

from ssisdb.dtsx.files import MANIFEST, PARAMETERS, ProjectFiles
from ssisdb.dtsx.model import Parameter, Project
from ssisdb.dtsx.project import read_project
from ssisdb.dtsx.protection import open_document, remove_secrets
from ssisdb.dtsx.saved import SSIS
from ssisdb.dtsx.values import TYPE_CODES
from ssisdb.dtsx.xml import Element

_CONTENT_TYPES = (
    '<?xml version="1.0" encoding="utf-8"?><Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
    + "".join(f'<Default Extension="{x}" ContentType="text/xml" />' for x in ("dtsx", "conmgr", "params", "manifest"))
    + "</Types>"
)
_NO_PARAMETERS = b'<?xml version="1.0"?>\n<SSIS:Parameters xmlns:SSIS="www.microsoft.com/SqlServer/SSIS" />'
_VERSION = {"VersionMajor": "1", "VersionMinor": "0", "VersionBuild": "0", "VersionComments": "", "Description": ""}
_CODES = {kind: str(code) for code, kind in TYPE_CODES.items()}


def write_ispac(files: ProjectFiles, password: str | None, *, keep_secrets: bool = True) -> bytes:
    """Zip a project. With a password, what it protected is written decrypted."""
    project = read_project(files, password)
    parts = {name: read() for name, read in (*files.packages.items(), *files.connections.items())}
    parts[PARAMETERS] = files.parameters() if files.parameters else _NO_PARAMETERS
    if files.built and files.manifest is not None:
        parts[MANIFEST] = etree.tostring(_named(files.manifest, files.name), encoding="utf-8")
    else:
        parts[MANIFEST] = etree.tostring(_manifest(project, files), encoding="utf-8", pretty_print=True)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            if password is not None or not keep_secrets:
                root = open_document(data, name, password)
                if not keep_secrets:
                    remove_secrets(root)
                data = etree.tostring(root, encoding="utf-8", xml_declaration=True)
            archive.writestr(zipfile.ZipInfo(quote(name, safe="@()")), data, zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("[Content_Types].xml"), _CONTENT_TYPES)
    return buffer.getvalue()


def _named(manifest: Element, name: str) -> Element:
    for item in manifest.iterfind(f"{SSIS}Properties/{SSIS}Property[@{SSIS}Name='Name']"):
        item.text = name
    return manifest


def _manifest(project: Project, files: ProjectFiles) -> Element:
    root = etree.Element(SSIS + "Project", nsmap={"SSIS": SSIS[1:-1]})
    saved_level = None if files.manifest is None else files.manifest.get(SSIS + "ProtectionLevel")
    root.set(SSIS + "ProtectionLevel", saved_level or "DontSaveSensitive")
    _properties(root, {**_VERSION, **project.properties, "Name": project.name, "FormatVersion": "1"})
    packages = _add(root, "Packages")
    connections = _add(root, "ConnectionManagers")
    for name in files.connections:
        _add(connections, "ConnectionManager", Name=name)
    package_info = _add(_add(root, "DeploymentInfo"), "PackageInfo")
    for name, package in project.packages.items():
        _add(packages, "Package", Name=name, EntryPoint=str(int(name in project.entry_points)))
        metadata = _add(package_info, "PackageMetaData", Name=name)
        defaults = {"ID": "", "Name": "", **_VERSION, "VersionGUID": "", "ProtectionLevel": "1"}
        values = {key: package.root.properties.text(key, default) for key, default in defaults.items()}
        _properties(metadata, {**values, "PackageFormatVersion": str(package.format_version)})
        parameters = _add(metadata, "Parameters")
        for parameter in package.parameters:
            _properties(_add(parameters, "Parameter", Name=parameter.name), _describe(parameter))
    return root


def _describe(parameter: Parameter) -> dict[str, str]:
    values = {
        "ID": parameter.id,
        "Description": parameter.description,
        "Required": str(int(parameter.required)),
        "Sensitive": str(int(parameter.sensitive)),
        "DataType": _CODES.get(parameter.type, "18"),
    }
    value = parameter.value
    if value is not None and not parameter.sensitive:
        text = value.isoformat() if isinstance(value, datetime) else str(value)
        values["Value"] = text.lower() if isinstance(value, bool) else text
    return values


def _properties(parent: Element, values: Mapping[str, str]) -> None:
    properties = _add(parent, "Properties")
    for name, value in values.items():
        item = _add(properties, "Property", Name=name)
        item.text = value
        if value.isspace():
            item.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return etree.SubElement(parent, SSIS + tag, {SSIS + name: value for name, value in attributes.items()})
