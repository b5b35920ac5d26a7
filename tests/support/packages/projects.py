"""Projects: as an .ispac, or as the designer's folder."""

import io
import zipfile
from datetime import datetime
from urllib.parse import quote

from lxml import etree

from tests.support.packages.elements import DTS, VARIANTS, element, flatten, guid, parameter_id

__all__ = ["ispac", "project_folder"]

_SSIS = "{www.microsoft.com/SqlServer/SSIS}"
_TYPE_CODES = {11: 3, 16: 5, 17: 6, 2: 7, 3: 9, 19: 10, 20: 11, 21: 12, 4: 13, 5: 14, 14: 15, 7: 16, 8: 18}


def _ssis(tag, *children, **attributes):
    return element(_SSIS + tag, *children, prefix="SSIS", **attributes)


def _properties(**values):
    return _ssis("Properties", [_ssis("Property", Name=k, text=str(v)) for k, v in values.items() if v is not None])


def _parameter(saved, scope):
    name, variant = saved.get(DTS + "ObjectName"), int(saved.get(DTS + "DataType"))
    value = saved.findtext(DTS + "Property")
    if value and variant == VARIANTS["Boolean"]:
        value = str(value != "0").lower()
    if value and variant == VARIANTS["DateTime"]:
        value = datetime.strptime(value, "%m/%d/%Y %I:%M:%S %p").isoformat()
    properties = _properties(
        ID=parameter_id(f"${scope}::{name}").lower(),
        CreationName="",
        Description=saved.get(DTS + "Description", ""),
        IncludeInDebugDump=0,
        Required=int(saved.get(DTS + "Required") == "True"),
        Sensitive=int(saved.get(DTS + "Sensitive") == "True"),
        Value=value,
        DataType=_TYPE_CODES[variant],
    )
    return _ssis("Parameter", properties, Name=name)


def _metadata(file_name, text):
    try:
        root = etree.fromstring(text.encode() if isinstance(text, str) else text)
    except etree.XMLSyntaxError:
        return None  # A test may want a broken package.
    properties = _properties(
        ID=root.get(DTS + "DTSID"),
        Name=root.get(DTS + "ObjectName"),
        VersionMajor=root.get(DTS + "VersionMajor", 1),
        VersionMinor=root.get(DTS + "VersionMinor", 0),
        VersionBuild=root.get(DTS + "VersionBuild", 0),
        VersionComments=root.get(DTS + "VersionComments", ""),
        VersionGUID=root.get(DTS + "VersionGUID"),
        PackageFormatVersion=8,
        Description=root.get(DTS + "Description", ""),
        ProtectionLevel=0,
    )
    parameters = [_parameter(saved, "Package") for saved in root.iter(DTS + "PackageParameter")]
    return _ssis("PackageMetaData", properties, _ssis("Parameters", parameters), Name=file_name)


def _document(root):
    return '<?xml version="1.0"?>\n' + etree.tostring(root, encoding="unicode", pretty_print=True)


def _files(name, packages, parts, description):
    parts = list(flatten(parts))
    connections = {}
    for part in parts:
        if part.tag == DTS + "ConnectionManager":
            saved = element("wrapper", part)[0]
            del saved.attrib[DTS + "refId"]
            connections[part.get(DTS + "ObjectName") + ".conmgr"] = _document(saved)
    parameters = [_parameter(part, "Project") for part in parts if part.tag == DTS + "PackageParameter"]
    manifest = _ssis(
        "Project",
        _properties(
            ID=guid(f"project {name}").lower(),
            Name=name,
            VersionMajor=1,
            VersionMinor=0,
            VersionBuild=0,
            VersionComments="",
            CreationDate="2024-01-05T09:30:00+00:00",
            Description=description,
            FormatVersion=1,
        ),
        _ssis("Packages", [_ssis("Package", Name=file, EntryPoint=1) for file in packages]),
        _ssis("ConnectionManagers", [_ssis("ConnectionManager", Name=file) for file in connections]),
        _ssis("DeploymentInfo", _ssis("PackageInfo", [_metadata(*item) for item in packages.items()])),
        ProtectionLevel="DontSaveSensitive",
    )
    return manifest, {**packages, **connections, "Project.params": _document(_ssis("Parameters", parameters))}


def ispac(name, packages, *parts, description=""):
    """Return an .ispac of `packages` (file name to text), with project parameters and connections as parts."""
    manifest, files = _files(name, packages, parts, description)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for file, text in {**files, "@Project.manifest": _document(manifest)}.items():
            archive.writestr(quote(file, safe="@()"), text)
    return buffer.getvalue()


def project_folder(folder, name, packages, *parts, description=""):
    """Write the same as a designer's project folder, and return the path of its .dtproj."""
    manifest, files = _files(name, packages, parts, description)
    options = element(
        "Options", element("OutputPath", text="bin"), element("TargetServerVersion", text="SQLServer2022")
    )
    project = element(
        "Project",
        element("DeploymentModel", text="Project"),
        element("ProductVersion", text="16.0.5397.1"),
        element("SchemaVersion", text="9.0.1.0"),
        element("DeploymentModelSpecificContent", element("Manifest", manifest)),
        element("Configurations", element("Configuration", element("Name", text="Development"), options)),
    )
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in {**files, f"{name}.dtproj": _document(project)}.items():
        (folder / file).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / f"{name}.dtproj"
