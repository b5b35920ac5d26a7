"""Answers a script's questions about paths, as Windows would."""

import ntpath
from pathlib import Path

from ssisdb.connections.paths import is_windows_path
from ssisdb.runtime.listing import list_folder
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
        separator = "/" if path.startswith("/") else "\\"
        within, pattern = ntpath.split(pattern)
        start = separator.join(filter(None, (path.rstrip("\\/"), within))) or path
        local = self._context.paths.local(start + separator)
        found = list_folder(local, pattern, recurse=recurse, files=files, folders=folders)
        return [separator.join([start.rstrip("\\/"), *names]) for names in found]
