"""Turns a script into an assembly that the host can load: the saved one, or else its source compiled."""

import hashlib
import ntpath
import re
import tempfile
from pathlib import Path

from ssisdb.dtsx.details import Script
from ssisdb.dtsx.xml import attributes, local_name, parse_xml
from ssisdb.errors import SsisError, Unsupported
from ssisdb.scripting.toolchain import (
    HOST,
    VB_COMPILER,
    Toolchain,
    build_once,
    has_visual_basic,
    setup_needed,
    visual_basic_folder,
)

_LINKED = "script.dll"
_MAX_PROBLEMS = 10
_REFERENCES = ("System", "System.Core", "System.Data", "System.Xml", "System.Xml.Linq", "System.Data.DataSetExtensions")
_VB_IMPORTS = ("Microsoft.VisualBasic", "System", "System.Collections", "System.Data", "System.Windows.Forms")
_VB_GLOBALS = """
Module _ApplicationObjects
    Public Dts As Global.Microsoft.SqlServer.Dts.Tasks.ScriptTask.ScriptObjectModel
End Module
"""


def assembly_of(script: Script, toolchain: Toolchain) -> Path:
    """Return the script's assembly, which is built once and then kept under its hash."""
    if script.language == "VisualBasic" and (script.assembly or script.files) and not has_visual_basic():
        raise setup_needed("Visual Basic")
    content = script.assembly or repr((script.language, sorted(script.files.items()))).encode()
    name = "Script_" + hashlib.sha256(content).hexdigest()[:32]

    def build(folder: Path) -> None:
        if has_visual_basic():  # C# may use it too, as for TextFieldParser.
            toolchain.link_basic_library()
        with tempfile.TemporaryDirectory() as scratch:
            unlinked = Path(scratch, f"{name}.dll")
            if script.assembly:
                unlinked.write_bytes(script.assembly)
            else:
                _compile(script, toolchain, unlinked)
            missing = toolchain.link(unlinked, folder / _LINKED, name)
        if missing:
            listed = ", ".join(missing[:_MAX_PROBLEMS]) + (" and more" if len(missing) > _MAX_PROBLEMS else "")
            raise Unsupported(
                f"Script use of {missing[0]}",
                f"The script uses {listed}, which cannot be had here. If that is in a library of your own, put the "
                "library's folder in MONO_PATH.",
            )

    build_once(toolchain.folder / name, build)
    return toolchain.folder / name / _LINKED


def _compile(script: Script, toolchain: Toolchain, output: Path) -> None:
    is_basic = script.language == "VisualBasic"
    suffixes = (".vb", ".vsaitem") if is_basic else (".cs",)
    # The designer's resource and settings files hold nothing that a script can use without its designer.
    sources = {
        name: text
        for name, text in script.files.items()
        if name.lower().endswith(suffixes) and not re.search(r"(my project|properties)\\", name, re.IGNORECASE)
    }
    if not sources:
        raise SsisError("The script has no code. Open it in the designer, and save it.")
    project = _project_items(script)
    if is_basic:
        sources["_ApplicationObjects.vb"] = _VB_GLOBALS
    # A saved name could climb out of the folder or read as an option, so the compiler gets numbered files.
    names = {f"source{number}{suffixes[0]}": name for number, name in enumerate(sources)}
    for file, name in names.items():
        (output.parent / file).write_text(sources[name], encoding="utf-8-sig")

    wanted = {*_REFERENCES, *(name.partition(",")[0] for name in project.get("Reference", []))}
    wanted -= {"System.Windows.Forms", "mscorlib"}
    libraries = [toolchain.folder / HOST, *filter(None, (_library(name, toolchain) for name in sorted(wanted)))]
    options = ["-nologo", "-noconfig", "-target:library", "-optimize+", f"-out:{output.name}"]
    options += [f"-r:{library}" for library in libraries]
    if is_basic:
        command = [toolchain.mono, str(visual_basic_folder() / VB_COMPILER), *options]
        command += _basic_options(project, toolchain)
    else:
        command = [toolchain.mcs, *options, "-warn:0", "-langversion:latest", "-r:Microsoft.CSharp"]
    succeeded, printed = toolchain.run([*command, *names], output.parent)
    if not succeeded:
        raise SsisError(f"The script does not compile. {_problems(printed, names)}")


def _library(name: str, toolchain: Toolchain) -> Path | None:
    files = (folder / f"{ntpath.basename(name)}.dll" for folder in toolchain.libraries)
    return next((file for file in files if file.exists()), None)


def _project_items(script: Script) -> dict[str, list[str]]:
    """Read the references, imports and options of the script's project file, by their element's name."""
    items: dict[str, list[str]] = {}
    for name, text in script.files.items():
        if name.lower().endswith((".csproj", ".vbproj", ".vsaproj")):
            for element in parse_xml(text.lstrip("\ufeff \r\n"), name).iter("*"):
                saved = attributes(element)
                value = saved.get("Include") or saved.get("AssemblyName") or saved.get("Namespace") or element.text
                if value and value.strip():
                    items.setdefault(local_name(element.tag), []).append(value.strip())
    return items


def _basic_options(project: dict[str, list[str]], toolchain: Toolchain) -> list[str]:
    def option(name: str, default: str) -> str:
        return project.get(name, [default])[0].lower()

    imports = dict.fromkeys([*project.get("Import", _VB_IMPORTS), "Ssisdb.Globals"])
    return [
        f"-sdkpath:{toolchain.framework}",
        f"-vbruntime:{toolchain.basic_library}",
        f"-imports:{','.join(imports)}",
        f"-rootnamespace:{project.get('RootNamespace', ['Script'])[0]}",
        f"-optioncompare:{'text' if option('OptionCompare', 'binary') == 'text' else 'binary'}",
        f"-optionexplicit{'-' if option('OptionExplicit', 'on') == 'off' else '+'}",
        f"-optioninfer{'-' if option('OptionInfer', 'on') == 'off' else '+'}",
        r"-define:_MYTYPE=\"Custom\",_MYCOMPUTERTYPE=\"Windows\"",
        "-nowarn",
        "-quiet",
        "-utf8output",
    ]


def _problems(printed: str, names: dict[str, str]) -> str:
    found = re.findall(r"(source\d+\.\w+)\((\d+)[,\d]*\) ?: error (.*)", printed)
    lines = [f"{ntpath.basename(names[file])}, line {line}: {text.strip()}" for file, line, text in found]
    return "\n".join(lines[:_MAX_PROBLEMS]) or printed.strip()
