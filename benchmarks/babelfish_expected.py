"""Babelfish's T-SQL tests (babelfish_extensions, test/JDBC): reading their expected files, and comparing answers."""

import json
import math
import re
import uuid
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal, InvalidOperation
from pathlib import Path

UNMAPPED_ERROR = 33557097  # what Babelfish gives for an error that it has no SQL Server number for

_BLOCK = re.compile(
    r"~~START~~\n(?P<types>.*)\n(?P<rows>(?s:.*?))~~END~~\n"
    r"|~~START~~\n(?P<failed>.*)\n(?s:.*?)(?=~~ERROR)"
    r"|~~ROW COUNT: (?P<count>\d+)~~\n"
    r"|~~(?P<kind>ERROR|WARNING) \(Code: (?P<code>-?\d+)\)~~\n+~~(?:ERROR|WARNING) \(Message: (?P<text>(?s:.*?))\)~~\n"
)
_GO = re.compile(r"^[ \t]*go;?[ \t]*\n", re.IGNORECASE | re.MULTILINE)
_PHASES = ("prepare", "verify", "cleanup")


@dataclass
class Batch:
    file: str
    text: str
    results: list[list[list[str]]] = field(default_factory=list)
    errors: list[tuple[int, str]] = field(default_factory=list)


def suites(root: Path) -> dict[str, list[Path]]:
    """The expected files of the plain T-SQL tests, grouped where they prepare, verify and clean up one thing."""
    found: dict[str, list[Path]] = {}
    for source in sorted((root / "input").rglob("*.sql")):
        expected = root / "expected" / f"{source.stem}.out"
        if expected.exists():
            found.setdefault(re.sub(r"[-_](vu[-_])?(prepare|verify|cleanup)$", "", source.stem), []).append(expected)
    for files in found.values():
        files.sort(key=lambda file: next((at for at, phase in enumerate(_PHASES) if file.stem.endswith(phase)), -1))
    return found


def batches(file: Path) -> list[Batch]:
    """An expected file repeats each batch, and follows it with its answers."""
    content = file.read_text(errors="replace")
    found, position = [], 0
    while go := _GO.search(content, position):
        batch = Batch(file.stem, content[position : go.start()].strip("\n"))
        position = go.end()
        while True:
            start = position + len(re.match(r"\n*", content[position : position + 9])[0])
            block = _BLOCK.match(content, start)
            if block and block["types"] is not None and "~~ERROR" in block["rows"]:
                position = content.index("~~ERROR", start)
                continue
            if not block:
                break
            position = block.end()
            if block["types"] is not None:
                batch.results.append([line.split("#!#") for line in block["rows"].split("\n")[:-1]])
            elif block["kind"] == "ERROR":
                batch.errors.append((int(block["code"]), block["text"]))
        if batch.text.strip():
            found.append(batch)
    return found


def same_rows(expected: list[list[str]], actual: list[tuple], ordered: bool) -> bool:
    if len(expected) != len(actual):
        return False
    left = list(actual)
    for row in expected:
        candidates = left[:1] if ordered else left
        match = next((each for each in candidates if len(each) == len(row) and all(map(_same, row, each))), None)
        if match is None:
            return False
        left.remove(match)
    return True


def _same(text: str, value: object) -> bool:
    """Whether JDBC would print the value so. pytds keeps six decimals of a second."""
    if value is None or text == "<NULL>":
        return value is None and text == "<NULL>"
    try:
        match value:
            case bool():
                return text in (("1", "true") if value else ("0", "false"))
            case float():
                return math.isclose(float(text), value, rel_tol=2e-7)
            case int() | Decimal():
                return Decimal(text) == value
            case bytes():
                return text.upper() == value.hex().upper()
            case uuid.UUID():
                return text.lower() == str(value)
            case datetime():
                parsed = datetime.fromisoformat(re.sub(r" (?=[-+]\d\d:)", "", text))
                return parsed.utcoffset() == value.utcoffset() and abs((parsed - value).total_seconds()) < 2e-6
            case date() | time():
                return type(value).fromisoformat(text) == value
    except (ValueError, InvalidOperation):
        return False
    text, shown = text.replace("<newline>", "\n"), re.sub(r"\r\n?", "\n", str(value))
    return text == shown or _same_json(text, shown)


def _same_json(text: str, other: str) -> bool:
    """Babelfish spaces its JSON in PostgreSQL's way."""
    try:
        return text.startswith(("{", "[")) and json.loads(text) == json.loads(other)
    except ValueError:
        return False
