"""Lists a folder as Windows does."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ssisdb.errors import SsisError


def wildcard_pattern(spec: str) -> re.Pattern[str]:
    """Match names as `dir` does."""

    def translate(text: str) -> str:
        return "".join({"*": ".*", "?": "."}.get(part, re.escape(part)) for part in re.sub(r"\*+", "*", text))

    stem, dot, extension = spec.rpartition(".")
    if dot and extension == "*":
        pattern = rf"{translate(stem)}(\..*)?"  # `*.*` matches a name without a dot.
    elif dot and "*" in stem and len(extension) == 3 and "*" not in extension:
        pattern = rf"{translate(spec)}[^.]*"  # Short names make `*.xls` match .xlsx.
    else:
        pattern = translate(spec)
    return re.compile(pattern, re.IGNORECASE | re.DOTALL)


def list_folder(
    start: Path, spec: str, *, recurse: bool, files: bool = True, folders: bool = False
) -> list[tuple[str, ...]]:
    """Each match as its names below `start`, in NTFS's order: by name, and a folder's own before its subfolders'."""
    matches = wildcard_pattern(spec).fullmatch

    def walk(folder: Path, above: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name.upper())
        except OSError as error:
            raise SsisError(f"The folder {folder} cannot be listed: {error.strerror}.") from error
        for entry in entries:
            if ((files and entry.is_file()) or (folders and entry.is_dir())) and matches(entry.name):
                yield (*above, entry.name)
        for entry in entries if recurse else ():
            if entry.is_dir() and not (entry.is_symlink() and folder.resolve().is_relative_to(Path(entry).resolve())):
                yield from walk(Path(entry), (*above, entry.name))

    return list(walk(start, ()))
