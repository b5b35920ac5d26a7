"""Has Linux tell of the names that appear in folders, whichever process makes them."""

from collections.abc import Iterator
from pathlib import Path

import psutil
from inotify_simple import INotify, flags

_LOCAL = frozenset({"btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"})
_WINDOWS_SHARES = frozenset({"cifs", "smb3"})


class MissedNames(Exception):
    """More names appeared than the system would hold."""


def can_watch(folder: Path) -> bool:
    """Nothing tells of what another machine makes. On a Windows share that does no harm, since it ignores case."""
    real = folder.resolve()
    kinds = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    kind = next((kinds[str(place)] for place in (real, *real.parents) if str(place) in kinds), "")
    return kind in _LOCAL | _WINDOWS_SHARES


class FolderWatch:
    def __init__(self) -> None:
        self._events = INotify()

    def add(self, folder: str) -> int:
        """Return the folder's number. It follows the folder itself, so one that takes its place gets another."""
        number: int = self._events.add_watch(folder, flags.CREATE | flags.MOVED_TO)
        return number

    def new_names(self) -> Iterator[tuple[int, str]]:
        """Yield each name that has appeared since the last call, with its folder's number."""
        for event in self._events.read(timeout=0):
            if event.mask & flags.Q_OVERFLOW:
                raise MissedNames
            if event.name:
                yield event.wd, event.name

    def close(self) -> None:
        self._events.close()
