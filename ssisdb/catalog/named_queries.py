"""A file of queries, each under a `-- name: ...` line, whose rows come back with their columns' names."""

import re
from pathlib import Path
from types import SimpleNamespace

from ssisdb.catalog.connection import Columns, Connection, checked

Record = SimpleNamespace


class NamedQueries:
    def __init__(self, file: Path) -> None:
        _, *parts = re.split(r"^-- name: (\w+)\n", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
        self._texts = dict(zip(parts[::2], parts[1::2], strict=True))

    def __call__(self, connection: Connection, name: str, /, **values: object) -> list[Record]:
        names: tuple[str, ...] = ()
        records = []
        for item in checked(connection.stream(self._texts[name], **values)):
            if isinstance(item, tuple):
                records.append(Record(**dict(zip(names, item, strict=True))))
            elif isinstance(item, Columns):
                names = item.names
        return records
