"""Translates a package's Windows paths to this machine's, ignoring case as Windows does."""

import ntpath
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ssisdb.connections.spellings import Spellings
from ssisdb.errors import SettingNeeded, SsisError

_DRIVE_OR_SHARE = re.compile(r"[A-Za-z]:|\\|//")


def is_windows_path(text: str) -> bool:
    return bool(_DRIVE_OR_SHARE.match(text))


class PathMap:
    def __init__(self, prefixes: Mapping[str, str]) -> None:
        mappings = [(_folded(_parts(saved)), Path(local).absolute()) for saved, local in prefixes.items()]
        self._mappings = sorted(mappings, key=lambda mapping: -len(mapping[0]))
        self._spellings = Spellings()

    def local(self, path: str) -> Path:
        """Find the file that a package means. It need not exist; the part of its path that does gets its real case.

        A path that is not in Windows form stands for itself, unless a mapping covers it.
        """
        return self._find(*self._place(path))

    def require_mapped(self, path: str) -> None:
        self._place(path)

    def close(self) -> None:
        self._spellings.close()

    def _place(self, path: str) -> tuple[Path, Sequence[str]]:
        path = path.strip()
        if not path:
            raise SsisError("The path is empty.")
        if "\0" in path:
            raise SsisError(f"The path {path!r} holds a NUL character.")
        parts = _parts(path)
        folded = _folded(parts)
        for prefix, folder in self._mappings:
            if folded[: len(prefix)] == prefix:
                return folder, parts[len(prefix) :]
        if os.name == "nt":
            return Path(path).absolute(), ()
        if is_windows_path(path):
            prefix_text = _suggested_prefix(path)
            raise SettingNeeded(
                "path",
                prefix_text,
                f"{path} has no place on this machine. Map it with --map-path '{prefix_text}=/your/folder'.",
            )
        return (Path("/"), parts[1:]) if path.startswith("/") else (Path.cwd(), parts)

    def _find(self, root: Path, parts: Sequence[str]) -> Path:
        # A loop asks for several paths a file, and pathlib would cost more than the file's own move.
        folder = str(root)
        if os.path.lexists(os.path.join(folder, *parts)):
            return root.joinpath(*parts)
        found = list(parts)
        for index, part in enumerate(parts):
            if not os.path.lexists(os.path.join(folder, part)):
                try:
                    matches = self._spellings.of(part, folder)
                except OSError:
                    matches = []
                if not matches:
                    break
                if len(matches) > 1:
                    raise SsisError(
                        f"{part} could be {' or '.join(matches)} in {folder}, because Windows ignores case."
                    )
                found[index] = matches[0]
            folder = os.path.join(folder, found[index])
        return root.joinpath(*found)


def _parts(path: str) -> list[str]:
    """Split a path once `..` is resolved, so that it cannot climb out of a mapped folder."""
    path = ntpath.normpath(path.strip().removeprefix("\\\\?\\"))
    root = path[: len(path) - len(path.lstrip("\\"))]
    return ([root] if root else []) + [part for part in path.split("\\") if part]


def _folded(parts: Sequence[str]) -> list[str]:
    return [part.lower() for part in parts]


def _suggested_prefix(path: str) -> str:
    path = ntpath.normpath(path)
    folder, name = ntpath.split(path)
    return folder if "." in name or "*" in name else path
