"""Translates a package's Windows paths to this machine's, ignoring case as Windows does."""

import ntpath
import os
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from ssisdb.errors import SettingNeeded, SsisError

_DRIVE_OR_SHARE = re.compile(r"[A-Za-z]:|\\|//")
_MANY_NAMES = 1000
_LISTING_LASTS = 20  # times as long as it took to make


def is_windows_path(text: str) -> bool:
    return bool(_DRIVE_OR_SHARE.match(text))


class PathMap:
    def __init__(self, prefixes: Mapping[str, str]) -> None:
        mappings = [(_folded(_parts(saved)), Path(local).absolute()) for saved, local in prefixes.items()]
        self._mappings = sorted(mappings, key=lambda mapping: -len(mapping[0]))

    def local(self, path: str, *, writing: bool = False) -> Path:
        """Find the file that a package means. It need not exist; the part of its path that does gets its real case.

        A path that is not in Windows form stands for itself, unless a mapping covers it.
        """
        return _find(*self._place(path), writing)

    def require_mapped(self, path: str) -> None:
        self._place(path)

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


class _Listing:
    """A folder's names by their lower case.

    To list it for each new file would make a loop that fills it quadratic. So writers share a recent listing of a large
    folder, and add their own names to it. They may miss a file that something outside has only just made.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        self._good_until = 0.0

    def spellings(self, name: str, writing: bool) -> list[str]:
        now, wanted = time.monotonic(), name.lower()
        if not writing or now >= self._good_until:
            listed = os.listdir(self._folder)
            if not writing or len(listed) < _MANY_NAMES:
                self._good_until = 0.0
                return sorted(each for each in listed if each.lower() == wanted)
            names = defaultdict(set)
            for each in listed:
                names[each.lower()].add(each)
            self._names, self._good_until = names, now + (time.monotonic() - now) * _LISTING_LASTS
        self._names[wanted].add(name)
        return [each for each in sorted(self._names[wanted]) if os.path.lexists(self._folder / each)]


_listing_of = lru_cache(maxsize=8)(_Listing)


def forget_listings() -> None:
    """Call this after work that may have made files without asking for their paths."""
    _listing_of.cache_clear()


def _find(folder: Path, parts: Sequence[str], writing: bool) -> Path:
    exact = folder.joinpath(*parts)
    if os.path.lexists(exact):
        return exact
    for index, part in enumerate(parts):
        if os.path.lexists(folder / part):
            folder /= part
            continue
        try:
            matches = _listing_of(folder).spellings(part, writing)
        except OSError:
            matches = []
        if not matches:
            return folder.joinpath(*parts[index:])
        if len(matches) > 1:
            raise SsisError(f"{part} could be {' or '.join(matches)} in {folder}, because Windows ignores case.")
        folder /= matches[0]
    return folder
