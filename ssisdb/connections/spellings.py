"""Finds the names in a folder that differ from a given one only in case."""

import os
import sys
import threading
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssisdb.connections.folder_watch import FolderWatch

_NAMES_WORTH_A_WATCH = 20_000  # To list so many takes about as long as to begin and end one.

_Index = defaultdict[str, set[str]]  # the names that a folder has had, by their lower case


class Spellings:
    """To list a folder for each new file would make a loop that fills it quadratic, so a busy folder is watched."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._names_listed: Counter[str] = Counter()
        self._watch: FolderWatch | None = None
        self._indexes: dict[int, _Index] = {}  # by the watch's number for the folder
        self._watchable: dict[int, bool] = {}  # by device

    def of(self, name: str, folder: str) -> list[str]:
        wanted = name.lower()
        if sys.platform == "linux" and self._names_listed[folder] > _NAMES_WORTH_A_WATCH:
            with self._lock, suppress(OSError):  # The system may have no watch left to give.
                if (index := self._index(folder)) is not None:
                    return sorted(each for each in index.get(wanted, ()) if os.path.lexists(os.path.join(folder, each)))
        names = os.listdir(folder)
        self._names_listed[folder] += len(names)
        return sorted(each for each in names if each.lower() == wanted)

    def close(self) -> None:
        if self._watch:
            self._watch.close()

    def _index(self, folder: str) -> _Index | None:
        from ssisdb.connections.folder_watch import FolderWatch, MissedNames, can_watch

        device = os.stat(folder).st_dev
        if device not in self._watchable:
            self._watchable[device] = can_watch(Path(folder))
        if not self._watchable[device]:
            return None
        self._watch = self._watch or FolderWatch()
        try:
            for number, name in self._watch.new_names():
                if number in self._indexes:
                    self._indexes[number][name.lower()].add(name)
        except MissedNames:
            self._indexes.clear()
        number = self._watch.add(folder)  # Before the listing, so that no name falls between the two.
        if number not in self._indexes:
            index: _Index = defaultdict(set)
            for name in os.listdir(folder):
                index[name.lower()].add(name)
            self._indexes[number] = index
        return self._indexes[number]
