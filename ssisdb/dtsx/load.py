"""Loads packages and projects; this is what the rest of ssisdb calls."""

from dataclasses import replace
from pathlib import Path

from ssisdb.dtsx.files import find_files, ispac_files
from ssisdb.dtsx.ispac import write_ispac
from ssisdb.dtsx.model import Package, Project
from ssisdb.dtsx.project import parse_package, read_project
from ssisdb.dtsx.xml import read_file

__all__ = ["build_ispac", "load_package", "load_project", "parse_ispac", "parse_package", "without_secrets"]

_STREAM = "The project stream"


def load_package(path: Path | str, password: str | None = None) -> Package:
    path = Path(path)
    return parse_package(read_file(path), path.name, password)


def load_project(path: Path | str, password: str | None = None) -> Project:
    """Load an .ispac, a .dtproj, a project's folder, or the project files that lie beside a .dtsx."""
    return read_project(find_files(Path(path), password), password)


def parse_ispac(data: bytes, password: str | None = None) -> Project:
    return read_project(ispac_files(data, _STREAM, password), password)


def build_ispac(path: Path | str, name: str | None = None, password: str | None = None) -> bytes:
    """Return the .ispac to deploy for any path that `load_project` takes; a .dtsx goes without its siblings.

    The catalog takes no password, so what one protects is decrypted here, as the Deployment Wizard does.
    """
    path = Path(path)
    files = find_files(path, password)
    if files.built and password is None and name in (None, files.name):
        return read_file(path)
    if path.suffix.lower() == ".dtsx" and not path.is_dir():
        # Under the whole project's name, one package would replace all the others.
        files = replace(files, name=path.stem, packages={path.name: lambda: read_file(path)})
    return write_ispac(replace(files, name=name or files.name), password)


def without_secrets(ispac: bytes) -> bytes:
    """Return an .ispac in which every sensitive value reads as sealed."""
    return write_ispac(ispac_files(ispac, _STREAM, None), None, keep_secrets=False)
