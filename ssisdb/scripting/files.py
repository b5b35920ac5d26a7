"""Answers a script's questions about paths, as Windows would."""

import ntpath
import os
from collections.abc import Iterator
from pathlib import Path

from ssisdb.connections.paths import is_windows_path
from ssisdb.errors import SsisError
from ssisdb.runtime.enumerators import wildcard_pattern
from ssisdb.runtime.task import TaskContext


class Files:
    def __init__(self, context: TaskContext) -> None:
        self._context = context

    def ask_local_path(self, path: str) -> str:
        return str(self._context.paths.local(path))

    def ask_windows_path(self, path: str) -> str:
        """Undo the mapping of a path that .NET gives back."""
        mappings = [(Path(local).absolute(), saved) for saved, local in self._context.settings.paths.items()]
        for local, saved in sorted(mappings, key=lambda mapping: -len(mapping[0].parts)):
            if Path(path).is_relative_to(local):
                return ntpath.join(
                    saved + "\\" if saved.endswith(":") else saved, *Path(path).parts[len(local.parts) :]
                )
        return path

    def ask_parent(self, path: str) -> str | None:
        parent = ntpath.dirname(path)
        if parent == path or ntpath.splitdrive(path)[1] in ("", "\\"):
            return None
        drive, rest = ntpath.splitdrive(parent)
        return drive if drive.startswith("\\\\") and rest == "\\" else parent

    def ask_root(self, path: str) -> str:
        drive, rest = ntpath.splitdrive(path)
        return drive + (rest[0] if rest.startswith(("\\", "/")) and not drive.startswith("\\\\") else "")

    def ask_full_path(self, path: str) -> str:
        return ntpath.normpath(path) if is_windows_path(path) else self.ask_local_path(path)

    def ask_list(self, path: str, pattern: str, recurse: bool, files: bool, folders: bool) -> list[str]:
        """List as NTFS does: in the order of the names, and ignoring case."""
        separator = "/" if path.startswith("/") else "\\"
        within, pattern = ntpath.split(pattern)
        matches = wildcard_pattern(pattern).fullmatch

        def walk(local: Path, shown: str) -> Iterator[str]:
            entries = sorted(os.scandir(local), key=lambda entry: entry.name.upper())
            for entry in entries:
                if (folders if entry.is_dir() else files) and matches(entry.name):
                    yield shown + separator + entry.name
            for entry in entries:
                if recurse and entry.is_dir(follow_symlinks=False):
                    yield from walk(Path(entry), shown + separator + entry.name)

        start = separator.join(filter(None, (path.rstrip("\\/"), within))) or path
        try:
            return list(walk(self._context.paths.local(start + separator), start.rstrip("\\/")))
        except OSError as error:
            raise SsisError(f"The folder {path} cannot be listed: {error.strerror}.") from error
