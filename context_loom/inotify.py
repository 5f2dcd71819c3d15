"""Linux's notifications of changes in folders.

The kernel queues an event during the call that makes the change, so an empty queue proves that
nothing has changed. Libraries such as watchfiles deliver events later, from a thread, and cannot.
"""

import ctypes
import os
import struct
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# From <sys/inotify.h>.
_CONTENT = 0x2 | 0x4 | 0x8  # MODIFY, ATTRIB, CLOSE_WRITE
_ENTRIES = 0x40 | 0x80 | 0x100 | 0x200  # MOVED_FROM, MOVED_TO, CREATE, DELETE
_LOST = 0x400 | 0x800 | 0x2000 | 0x4000  # DELETE_SELF, MOVE_SELF, UNMOUNT, Q_OVERFLOW
_ONLY_REAL_FOLDERS = 0x1000000 | 0x2000000  # ONLYDIR, DONT_FOLLOW
_HEADER = struct.Struct("iIII")
# On any other, such as NFS or a container's shared folder, another machine can write unseen.
_LOCAL_FILE_SYSTEMS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay")


class FolderEvent(NamedTuple):
    """`name` is empty for the folder itself. `lost`: its watch, or the queue, is void."""

    watch: int
    name: str
    changes_entries: bool
    lost: bool


class Inotify:
    """Raises OSError where changes cannot be watched."""

    def __init__(self) -> None:
        # The allowance is the user's, and their editor needs some of it.
        self._room = int(Path("/proc/sys/fs/inotify/max_user_watches").read_bytes()) // 4
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._file = _checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self.close = weakref.finalize(self, os.close, self._file)

    def watch(self, folder: str) -> int:
        """The number under which the folder's events will come."""
        self._room -= 1
        if self._room < 0:
            raise OSError("too many folders to watch")
        wanted = _CONTENT | _ENTRIES | _LOST | _ONLY_REAL_FOLDERS
        return _checked(self._libc.inotify_add_watch(self._file, os.fsencode(folder), wanted))

    def events(self) -> Iterator[FolderEvent]:
        """All that has happened since the last call."""
        while True:
            try:
                data = os.read(self._file, 1 << 16)
            except BlockingIOError:
                return
            place = 0
            while place < len(data):
                watch, kind, _, length = _HEADER.unpack_from(data, place)
                place += _HEADER.size + length
                name = os.fsdecode(data[place - length : place].rstrip(b"\0"))
                yield FolderEvent(watch, name, bool(kind & _ENTRIES), bool(kind & _LOST))


def is_local(folder: str) -> bool:
    """Whether the folder, and every mount inside it, changes only through this kernel."""
    rows = (row.split() for row in Path("/proc/self/mounts").read_bytes().splitlines())
    kinds = {
        os.fsdecode(row[1].decode("unicode_escape").encode("latin-1")).rstrip("/") + "/": row[2]
        for row in rows
    }
    own = max((place for place in kinds if folder.startswith(place)), key=len, default=folder)
    places = (own, *(place for place in kinds if place.startswith(folder)))
    return all(kinds.get(place, b"").decode() in _LOCAL_FILE_SYSTEMS for place in places)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
