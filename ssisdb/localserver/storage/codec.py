"""Catalog entries as JSON."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

from ssisdb.localserver import records, schema
from ssisdb.localserver.catalog import Entry
from ssisdb.localserver.values.types import Kind, SqlType

_CLASSES = {
    name: member
    for name, member in (vars(schema) | vars(records) | {"SqlType": SqlType}).items()
    if isinstance(member, type) and is_dataclass(member)
}


def encode(entry: Entry) -> str:
    return json.dumps(entry, default=_tagged, separators=(",", ":"))


def decode(text: str) -> Entry:
    entry: Entry = json.loads(text, object_hook=_untagged)
    return entry


def _tagged(value: Any) -> dict[str, Any]:
    if isinstance(value, bytes):
        return {"$": "bytes", "hex": value.hex()}
    if isinstance(value, Kind):
        return {"$": "Kind", "name": value.value}
    given = {field.name: getattr(value, field.name) for field in fields(value)}
    return {"$": type(value).__name__, **given}


def _untagged(members: dict[str, Any]) -> Any:
    tag = members.pop("$", None)
    if tag is None:
        return members
    if tag == "bytes":
        return bytes.fromhex(members["hex"])
    if tag == "Kind":
        return Kind(members["name"])
    return _CLASSES[tag](**{name: _frozen(value) for name, value in members.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
