"""Remember the stamps of a project's files and folders for as long as they are sure to hold."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from context_loom.stamps import UNSETTLED, stamp_of

if TYPE_CHECKING:
    from context_loom.inotify import Inotify


class Watcher:
    """Until `start`, and where the system cannot tell of changes, it remembers nothing.

    Paths are relative to the root. That of a folder ends in a slash, and the root's own is empty.
    """

    def __init__(self, root: Path) -> None:
        self._top = f"{root}/"
        self._inotify: Inotify | None = None
        self._possible = True
        self._root_id = (0, 0)
        self._folders: dict[int, str] = {}
        self._watched: set[str] = set()
        self._stamps: dict[str, int] = {}
        self._changed: set[str] | None = None

    def start(self) -> None:
        """Watch each folder from the time that a stamp in it is next asked for."""
        if self._possible and not self._inotify:
            from context_loom.inotify import Inotify, is_local

            with suppress(OSError):
                self._root_id = self._identity()
                self._inotify = Inotify() if is_local(self._top) else None
            self._possible, self._changed = bool(self._inotify), None

    def stop(self) -> None:
        """Forget all stamps, and give the watches back."""
        if self._inotify:
            self._inotify.close()
        self._inotify, self._folders, self._watched, self._stamps = None, {}, set(), {}

    def poll(self) -> set[str] | None:
        """The paths whose stamps may have changed since the last call; None if any may have."""
        if not self._inotify:
            return None
        changed, self._changed = self._changed, set()
        events, touched = list(self._inotify.events()), set()
        lost = self._identity() != self._root_id
        for event in events:
            folder = self._folders.get(event.watch, "")
            touched.add(folder + event.name)
            if event.changes_entries:
                touched.add(folder)
                self._stamps.pop(f"{folder}{event.name}/", None)
            # A watch follows its folder to a new name, so all paths below it would be wrong.
            lost |= event.lost or (
                event.changes_entries and f"{folder}{event.name}/" in self._watched
            )
        for path in touched:
            self._stamps.pop(path, None)
        if lost:
            self.stop()
            self.start()
        return None if lost or changed is None else changed | touched

    def stamp(self, path: str) -> int:
        """What `stamp_of` gives."""
        if known := self._stamps.get(path):
            return known
        # The watch comes first, so that no change falls between the two.
        watched = self._inotify and self._watch(path[: path.rfind("/") + 1])
        stamp = stamp_of(self._top + path)
        if watched and stamp != UNSETTLED:
            self._stamps[path] = stamp
        elif self._inotify and os.path.lexists(self._top + path):
            self._doubt(path)
        return stamp

    def confirm(self, path: str) -> bool:
        """Look at a file after all: a write through a hard link or a memory map sends no event."""
        if self._stamps.get(path) in (None, stamp_of(self._top + path)):
            return True
        del self._stamps[path]
        self._doubt(path)
        return False

    def _doubt(self, path: str) -> None:
        if self._changed is not None:
            self._changed.add(path)

    def _watch(self, folder: str) -> bool:
        if folder in self._watched:
            return True
        above = folder[: folder.rfind("/", 0, -1) + 1]
        if (folder and not self._watch(above)) or not self._inotify:
            return False
        try:
            self._folders[self._inotify.watch((self._top + folder)[:-1])] = folder
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return False  # The folder above will tell when that changes.
        except OSError:
            self.stop()
            self._possible = False
            return False
        self._watched.add(folder)
        return True

    def _identity(self) -> tuple[int, int]:
        """Nothing tells of it when a folder above the root is swapped for another."""
        try:
            stat = Path(self._top).stat()
        except OSError:
            return 0, 0
        return stat.st_dev, stat.st_ino
