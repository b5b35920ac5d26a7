"""Finds the files of a project: in an .ispac, from a .dtproj, in a folder, or beside a package."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from ssisdb.dtsx.protection import open_document
from ssisdb.dtsx.saved import SSIS
from ssisdb.dtsx.xml import Element, check_size, read_file
from ssisdb.errors import SsisError

MANIFEST = "@Project.manifest"
PARAMETERS = "Project.params"
MAX_PROJECT_BYTES = 1000 * 2**20  # unzipped
MAX_PROJECT_FILES = 10_000

_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)

Read = Callable[[], bytes]


@dataclass(frozen=True, kw_only=True)
class ProjectFiles:
    name: str
    manifest: Element | None
    packages: Mapping[str, Read]
    connections: Mapping[str, Read]
    parameters: Read | None
    built: bool = False  # A .dtproj holds only a cache of its packages' parameters; an .ispac's manifest is binding.


def find_files(path: Path, password: str | None) -> ProjectFiles:
    if path.is_dir():
        projects = _with_suffix(_listing(path), ".dtproj")
        if len(projects) > 1:
            raise SsisError(f"{path} holds several projects: {', '.join(projects)}. Name one of them.")
        files = _dtproj(path / projects[0], password) if projects else _folder(path)
        if not files.packages:
            raise SsisError(f"{path} holds no .dtproj and no .dtsx file.")
        return files
    suffix = path.suffix.lower()
    if suffix == ".ispac":
        return ispac_files(read_file(path), str(path), password)
    if suffix == ".dtproj":
        return _dtproj(path, password)
    if not path.exists():
        raise SsisError(f"{path}: No such file or directory.", 0xC0011002)
    if suffix == ".dtsx":
        return _folder(path.parent)
    raise SsisError(f"{path} is not an .ispac, a .dtproj, a .dtsx or a project's folder.")


def ispac_files(data: bytes, label: str, password: str | None) -> ProjectFiles:
    check_size(len(data), label)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _BROKEN_ZIP as error:
        raise SsisError(f"{label} is not an .ispac file, which is a zip archive: {error}.") from error
    entries = archive.infolist()
    if len(entries) > MAX_PROJECT_FILES:
        raise SsisError(f"{label} holds more than the limit of {MAX_PROJECT_FILES:,} files.")
    # zipfile reads no more of an entry than its stated size.
    if sum(entry.file_size for entry in entries) > MAX_PROJECT_BYTES:
        raise SsisError(f"{label} unzips to more than the limit of {MAX_PROJECT_BYTES >> 20:,} MB.")
    for entry in entries:
        check_size(entry.file_size, f"{unquote(entry.filename)} in {label}")

    def read(entry: zipfile.ZipInfo) -> bytes:
        try:
            with archive.open(entry) as stream:
                return stream.read(entry.file_size + 1)
        except _BROKEN_ZIP as error:
            raise SsisError(f"{label} is damaged: {unquote(entry.filename)} cannot be unzipped ({error}).") from error

    files: dict[str, Read] = {unquote(entry.filename).casefold(): partial(read, entry) for entry in entries}
    if MANIFEST.casefold() not in files:
        raise SsisError(f"{label} is not an .ispac file: it has no {MANIFEST}.")
    manifest = open_document(files[MANIFEST.casefold()](), MANIFEST, password)
    if manifest.tag != SSIS + "Project":
        raise SsisError(f"{label} is not an .ispac file: its {MANIFEST} describes no project.")
    return _listed(manifest, files, label, built=True)


def _dtproj(path: Path, password: str | None) -> ProjectFiles:
    root = open_document(read_file(path), str(path), password)
    files: dict[str, Read] = {name.casefold(): partial(read_file, path.parent / name) for name in _listing(path.parent)}
    manifest = next(root.iter(SSIS + "Project"), None)
    if manifest is not None:
        return _listed(manifest, files, str(path), built=False)
    names = [package.findtext("Name", "") for package in root.iter("DtsPackage")]  # the package deployment model
    if not names:
        raise SsisError(f"{path} lists no packages. If the whole project is encrypted, give its --password.")
    packages = _pick(names, files, str(path))
    return ProjectFiles(name=path.stem, manifest=None, packages=packages, connections={}, parameters=None)


def _folder(folder: Path) -> ProjectFiles:
    names = _listing(folder)
    projects = _with_suffix(names, ".dtproj")
    parameters = next((name for name in names if name.casefold() == PARAMETERS.casefold()), None)
    return ProjectFiles(
        name=Path(projects[0]).stem if len(projects) == 1 else folder.resolve().name,
        manifest=None,
        packages={name: partial(read_file, folder / name) for name in _with_suffix(names, ".dtsx")},
        connections={name: partial(read_file, folder / name) for name in _with_suffix(names, ".conmgr")},
        parameters=partial(read_file, folder / parameters) if parameters else None,
    )


def _listed(manifest: Element, files: Mapping[str, Read], label: str, *, built: bool) -> ProjectFiles:
    def listed(kind: str) -> dict[str, Read]:
        return _pick((item.get(SSIS + "Name", "") for item in manifest.iterfind(f"*/{SSIS}{kind}")), files, label)

    name = manifest.findtext(f"{SSIS}Properties/{SSIS}Property[@{SSIS}Name='Name']", "").strip()
    return ProjectFiles(
        name=name or Path(label).stem,
        manifest=manifest,
        packages=listed("Package"),
        connections=listed("ConnectionManager"),
        parameters=files.get(PARAMETERS.casefold()),
        built=built,
    )


def _pick(names: Iterable[str], files: Mapping[str, Read], label: str) -> dict[str, Read]:
    """Find listed files, ignoring case as Windows does. A missing one is an error for whoever reads it."""

    def missing(name: str) -> bytes:
        raise SsisError(f"{label} lists {name}, but that file is missing.", 0xC0011002)

    return {name: files.get(name.casefold()) or partial(missing, name) for name in names}


def _listing(folder: Path) -> list[str]:
    try:
        # macOS writes a ._ twin of each file when it copies to a share or a zip.
        return sorted(file.name for file in folder.iterdir() if not file.name.startswith("._") and file.is_file())
    except OSError as error:
        raise SsisError(f"{folder}: {error.strerror}.", 0xC0011002) from error


def _with_suffix(names: Iterable[str], suffix: str) -> list[str]:
    return [name for name in names if name.lower().endswith(suffix)]
