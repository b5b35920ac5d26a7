"""Finds the files of sql/ and puts them in the order in which they can be installed."""

import re
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from ssisdb.connections.batches import code_only

_PACKAGE = Path(__file__).parent.parent
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"
_OBJECT_NAME = re.compile(r"\b\w+\.\w+")


@dataclass(frozen=True, slots=True)
class SqlFile:
    name: str  # its path below sql/
    text: str


@dataclass(frozen=True, slots=True)
class Sources:
    migrations: tuple[SqlFile, ...]  # each runs once, in this order
    objects: tuple[SqlFile, ...]  # each after those that it names
    before: SqlFile
    keys: SqlFile


def _migrations(folder: Path) -> list[Path]:
    return sorted(folder.glob("migrations/*.sql")) + sorted(folder.glob("*/migrations/*.sql"))


@cache
def migration_names() -> frozenset[str]:
    return frozenset(path.relative_to(SQL_FOLDER).as_posix() for path in _migrations(SQL_FOLDER))


def read_sources(folder: Path = SQL_FOLDER) -> Sources:
    """Every file that is named schema.object.sql holds that view, function or procedure, and its grants."""

    def read(path: Path) -> SqlFile:
        return SqlFile(path.relative_to(folder).as_posix(), path.read_text(encoding="utf-8"))

    objects = {path.stem.lower(): read(path) for path in sorted(folder.rglob("*.*.sql"))}
    needs = {
        name: sorted(set(_OBJECT_NAME.findall(code_only(file.text).lower())) & objects.keys() - {name})
        for name, file in objects.items()
    }
    return Sources(
        migrations=tuple(map(read, _migrations(folder))),
        objects=tuple(objects[name] for name in TopologicalSorter(needs).static_order()),
        before=read(folder / "install/before.sql"),
        keys=read(folder / "install/keys.sql"),
    )
