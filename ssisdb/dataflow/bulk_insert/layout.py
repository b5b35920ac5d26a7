"""The fields of a Bulk Insert Task's data file: from the task's own terminators, or from a bcp format file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ssisdb.connections.text_files import read_text
from ssisdb.dtsx.xml import attributes, parse_xml
from ssisdb.errors import SsisError, Unsupported

_ESCAPES = {"r": "\r", "n": "\n", "t": "\t", "0": "\0"}
_BRACED = {"CR": "\r", "LF": "\n", "t": "\t"}
_DISPLAY_NAME = re.compile(r"^(?:Comma|Semicolon|Colon|Vertical Bar|Tab) (?=\{)", re.IGNORECASE)
_FIELD_LINE = re.compile(r'\s*\d+\s+(\w+)\s+(\d+)\s+(\d+)\s+"((?:[^"\\]|\\.)*)"\s+(\d+)\b.*')
_XML_TYPES = {"CharTerm": "SQLCHAR", "CharFixed": "SQLCHAR", "NCharTerm": "SQLNCHAR", "NCharFixed": "SQLNCHAR"}

_Described = tuple[str, int, str, int]  # type, length in bytes, terminator as written, column from 1 or else 0


@dataclass(frozen=True, slots=True)
class FileField:
    terminator: str  # The last field's ends the row.
    column: int | None  # its position in the table
    width: int = 0  # if it has no terminator


@dataclass(frozen=True, slots=True)
class Layout:
    fields: Sequence[FileField]
    wide: bool = False  # a format file says that it is UTF-16


def terminated(field_terminator: str, row_terminator: str, columns: int) -> Layout:
    """A field for each column. The terminators are as the task saves them."""
    ends = [_saved_terminator(field_terminator)] * (columns - 1) + [_saved_terminator(row_terminator)]
    return Layout([FileField(end, at) for at, end in enumerate(ends)])


def from_format_file(path: Path, columns: int) -> Layout:
    text = read_text(path).strip()
    described = _xml_fields(text, path) if text.startswith("<") else _listed_fields(text, path)
    types = {type for type, _, _, _ in described}
    if types not in ({"SQLCHAR"}, {"SQLNCHAR"}):
        raise Unsupported(f"A format file with fields of type {', '.join(sorted(types))}")
    wide, fields = "SQLNCHAR" in types, []
    for _, length, written, column in described:
        if column > columns:
            raise SsisError(f"{path} names column {column}, but the table has {columns}.")
        end = re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), written)
        fields.append(FileField(end[:: 1 + wide], column - 1 if column else None, length // (1 + wide)))
    if not fields[-1].terminator:
        raise Unsupported("A format file whose last field has no terminator")
    return Layout(fields, wide)


def _listed_fields(text: str, path: Path) -> list[_Described]:
    lines, described = text.splitlines(), []
    for number, line in enumerate(lines[2:], 3):
        if found := _FIELD_LINE.fullmatch(line):
            type, prefix, length, terminator, column = found.groups()
            described.append(
                (type.upper() + " with a length prefix" * bool(int(prefix)), int(length), terminator, int(column))
            )
        elif line.strip():
            raise SsisError(f"{path}, line {number}: this does not describe a field.")
    if not described or lines[1].strip() != str(len(described)):
        raise SsisError(f"{path} describes {len(described)} fields, which is not the number in its second line.")
    return described


def _xml_fields(text: str, path: Path) -> list[_Described]:
    root = parse_xml(text, str(path))
    columns = {column.get("SOURCE"): number for number, column in enumerate(root.iter("{*}COLUMN"), 1)}
    fields = [attributes(field) for field in root.iter("{*}FIELD")]
    if not fields or not all(field.get("LENGTH", "0").isdecimal() for field in fields):
        raise SsisError(f"{path} is not a format file.")
    return [
        (
            _XML_TYPES.get(field.get("type", ""), field.get("type", "")),
            int(field.get("LENGTH", "0")),
            field.get("TERMINATOR", ""),
            columns.get(field.get("ID"), 0),
        )
        for field in fields
    ]


def _saved_terminator(saved: str) -> str:
    r"""Read `Comma {,}`, `{CR}{LF}`, `Tab`, `\t` or the characters themselves."""
    if saved.lower() == "tab":
        return "\t"
    return re.sub(
        r"\{(CR|LF|.)\}|\\([rnt0])",
        lambda found: _BRACED.get(found[1], found[1]) if found[1] else _ESCAPES[found[2]],
        _DISPLAY_NAME.sub("", saved),
    )
