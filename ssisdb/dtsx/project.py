"""Reads a project from its files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from ssisdb.dtsx.connections import read_connection
from ssisdb.dtsx.files import MANIFEST, PARAMETERS, ProjectFiles
from ssisdb.dtsx.model import Connection, Package, Parameter, Project
from ssisdb.dtsx.package import read_package
from ssisdb.dtsx.properties import Properties
from ssisdb.dtsx.protection import open_document
from ssisdb.dtsx.saved import SSIS
from ssisdb.dtsx.values import read_project_parameter
from ssisdb.dtsx.xml import Element, Malformed, text_of
from ssisdb.errors import SsisError


def parse_package(data: bytes, file_name: str, password: str | None = None) -> Package:
    with _naming(file_name):
        return read_package(open_document(data, file_name, password), file_name)


def read_project(files: ProjectFiles, password: str | None) -> Project:
    values: dict[str, str] = {}
    entry_points = set(files.packages)
    if files.manifest is not None:
        for item in files.manifest.iterfind(f"{SSIS}Properties/{SSIS}Property"):
            if item.get(SSIS + "Sensitive") is None:
                values[item.get(SSIS + "Name", "")] = text_of(item)
        for item in files.manifest.iterfind(f"{SSIS}Packages/{SSIS}Package[@{SSIS}EntryPoint='0']"):
            entry_points.discard(item.get(SSIS + "Name", ""))
    return Project(
        name=files.name,
        packages=_Packages(files, password),
        parameters=_parameters(files.parameters(), password) if files.parameters else (),
        connections=tuple(_connection(read(), name, password) for name, read in files.connections.items()),
        properties=Properties(values),
        entry_points=frozenset(entry_points),
    )


class _Packages(Mapping[str, Package]):
    """Parses a package when it is first asked for. Names ignore case, as files do on Windows."""

    def __init__(self, files: ProjectFiles, password: str | None) -> None:
        self._files = files
        self._password = password
        self._names = {name.casefold(): name for name in files.packages}
        self._parsed: dict[str, Package] = {}

    def __getitem__(self, name: str) -> Package:
        if name not in self._files.packages:
            name = self._names[name.casefold()]
        if name not in self._parsed:
            self._parsed[name] = self._as_built(parse_package(self._files.packages[name](), name, self._password))
        return self._parsed[name]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.casefold() in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._files.packages)

    def __len__(self) -> int:
        return len(self._files.packages)

    @cached_property
    def _metadata(self) -> dict[str | None, Element]:
        manifest = self._files.manifest
        found = () if manifest is None else manifest.iterfind(f"*/{SSIS}PackageInfo/{SSIS}PackageMetaData")
        return {metadata.get(SSIS + "Name"): metadata for metadata in found}

    def _as_built(self, package: Package) -> Package:
        """A build configuration changes a parameter's value in the manifest, not in the package."""
        if not self._files.built or not package.parameters or package.file_name not in self._metadata:
            return package
        with _naming(MANIFEST):
            built = {
                parameter.name: parameter
                for parameter in map(read_project_parameter, self._metadata[package.file_name].iter(SSIS + "Parameter"))
                if parameter.value is not None
            }
        parameters = tuple(
            replace(saved, value=other.value, sealed=False)
            if (other := built.get(saved.name)) and other.type is saved.type
            else saved
            for saved in package.parameters
        )
        return replace(package, parameters=parameters)


def _parameters(data: bytes, password: str | None) -> tuple[Parameter, ...]:
    with _naming(PARAMETERS):
        root = open_document(data, PARAMETERS, password)
        return tuple(map(read_project_parameter, root.iterchildren(SSIS + "Parameter")))


def _connection(data: bytes, name: str, password: str | None) -> Connection:
    with _naming(name):
        return read_connection(open_document(data, name, password))


@contextmanager
def _naming(file_name: str) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        raise SsisError(f"{file_name}, {error}", error.code) from None
