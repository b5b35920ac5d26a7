"""Has Linux tell of the names that appear in folders, whichever process makes them (inotify)."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

_LOCAL = frozenset({"btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"})
_WINDOWS_SHARES = frozenset({"cifs", "smb3"})
_MOVED_IN, _CREATED, _OVERFLOW = 0x80, 0x100, 0x4000
_EVENT = struct.Struct("iIII")  # the watch, what happened, a cookie, and the length of the name that follows
_READ_BYTES = 1 << 16


class MissedNames(Exception):
    """More names appeared than the system would hold."""


def can_watch(folder: Path) -> bool:
    """Nothing tells of what another machine makes. On a Windows share that does no harm, since it ignores case."""
    if sys.platform != "linux":
        return False
    real = folder.resolve()
    kinds = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    kind = next((kinds[str(place)] for place in (real, *real.parents) if str(place) in kinds), "")
    return kind in _LOCAL | _WINDOWS_SHARES


class FolderWatch:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        descriptor = _checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._events = os.fdopen(descriptor, "rb", buffering=0)

    def add(self, folder: Path) -> int:
        """Return the folder's number. It follows the folder itself, so one that takes its place gets another."""
        return _checked(self._libc.inotify_add_watch(self._events.fileno(), bytes(folder), _CREATED | _MOVED_IN))

    def new_names(self) -> Iterator[tuple[int, str]]:
        """Yield each name that has appeared since the last call, with its folder's number."""
        while data := self._events.read(_READ_BYTES):
            end = 0
            while end < len(data):
                number, happened, _, length = _EVENT.unpack_from(data, end)
                end += _EVENT.size + length
                if happened & _OVERFLOW:
                    raise MissedNames
                if length:
                    yield number, os.fsdecode(data[end - length : end].rstrip(b"\0"))

    def close(self) -> None:
        self._events.close()


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
