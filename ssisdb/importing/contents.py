"""What a catalog holds, by names that compare as the catalog's do."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ssisdb.catalog.connection import Connection
from ssisdb.catalog.named_queries import NamedQueries, Record

QUERIES = NamedQueries(Path(__file__).with_name("queries.sql"))

Key = tuple[str, ...]


@dataclass(frozen=True)
class Contents:
    folders: dict[Key, Record]
    projects: dict[Key, Record]
    environments: dict[Key, Record]
    variables: dict[Key, Record]
    references: dict[Key, Record]
    parameters: dict[Key, Record]  # those with a server value, and those that may need a secret


def read_contents(connection: Connection) -> Contents:
    def read(name: str, *columns: str) -> dict[Key, Record]:
        return {key(getattr(row, column) for column in columns): row for row in QUERIES(connection, name)}

    return Contents(
        folders=read("folders", "folder"),
        projects=read("projects", "folder", "project"),
        environments=read("environments", "folder", "environment"),
        variables=read("variables", "folder", "environment", "name"),
        references=read("references", "folder", "project", "environment_folder", "environment"),
        parameters=read("parameters", "folder", "project", "object_type", "object_name", "name"),
    )


def key(names: Iterable[object]) -> Key:
    return tuple("" if name is None else str(name).lower() for name in names)
