"""Reads the projects of Script Tasks and Script Components."""

import base64
from collections.abc import Mapping, Sequence

from ssisdb.dtsx.details import Script
from ssisdb.dtsx.xml import Element, Malformed

_ENCODINGS = ("UTF8", "UTF16LE", "UTF16BE")


def read_task_script(project: Element) -> Script:
    return _script(
        project,
        project.get("Language", ""),
        project.get("Name", ""),
        {item.get("Name", ""): item.text or "" for item in project.iterchildren("ProjectItem")},
        {item.get("Name", ""): item.text or "" for item in project.iterchildren("BinaryItem")},
    )


def read_component_script(component: Element, values: Mapping[str, str], arrays: Mapping[str, Sequence[str]]) -> Script:
    source, binary = arrays.get("SourceCode", ()), arrays.get("BinaryCode", ())
    # From SSIS 2012 on, a file's encoding stands between its name and its text.
    step = 3 if len(source) > 1 and source[1] in _ENCODINGS else 2
    return _script(
        component,
        values.get("ScriptLanguage", "VisualBasic"),
        values.get("VSTAProjectName", values.get("VsaProjectName", "")),
        dict(zip(source[::step], source[step - 1 :: step], strict=False)),
        dict(zip(binary[::2], binary[1::2], strict=False)),
    )


def _script(element: Element, language: str, name: str, files: dict[str, str], binaries: dict[str, str]) -> Script:
    encoded = next((text for file, text in binaries.items() if file.lower().endswith(".dll")), "")
    try:
        assembly = base64.b64decode(encoded) or None
    except ValueError:
        raise Malformed(element, "the script's compiled code is damaged. Save the script again.") from None
    is_c_sharp = "CSharp" in language or "C#" in language
    return Script(language="CSharp" if is_c_sharp else "VisualBasic", name=name, files=files, assembly=assembly)
