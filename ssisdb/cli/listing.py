"""Prints the catalog's records for programs."""

import dataclasses
import json
from datetime import datetime
from typing import Any


def print_json(record: Any, **more: object) -> None:
    values = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    print(json.dumps(values | more, default=datetime.isoformat), flush=True)
