"""Prints the catalog's records, for programs or as a table."""

import dataclasses
import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ssisdb.cli.terminal import printable


def print_json(record: Any, **more: object) -> None:
    values = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    print(json.dumps(values | more, default=datetime.isoformat), flush=True)


def print_table(lines: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(printable("  ".join(map(str.ljust, line, widths))))
