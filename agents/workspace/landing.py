"""Write several files so that, whenever it is cut short, it can be taken back."""

import os
import stat
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from agents.core.errors import ToolError
from agents.core.outcome import FileChange
from agents.workspace.changes import rebase
from agents.workspace.disk import replaceable_bytes
from context_loom.unsaved import reading_from

PRIVATE = 0o600


def write_durably(file: Path, data: bytes, mode: int | None) -> None:
    """Write a new file through to the disk. Without a mode, the user's umask decides."""
    file.unlink(missing_ok=True)
    first_mode = 0o666 if mode is None else PRIVATE
    with open(file, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)) as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    if mode is not None:
        file.chmod(mode)


def sync_folders(folders: Iterable[Path]) -> None:
    for folder in set(folders):
        # Some systems cannot open or flush a folder.
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def missing_folders(root: Path, changes: Iterable[FileChange]) -> list[str]:
    wanted = {p for c in changes if c.after is not None for p in Path(c.path).parents}
    return sorted(folder.as_posix() for folder in wanted if not (root / folder).exists())


def remove_empty(root: Path, folders: Iterable[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            (root / folder).rmdir()


class Landing:
    """`prepare` takes all the space that is needed, so that `switch` only renames and removes."""

    def __init__(self, root: Path, name: str, changes: Sequence[FileChange]) -> None:
        self._root = root
        self._files = [
            (change, root / change.path, (root / change.path).with_name(f".{name}-{number}.tmp"))
            for number, change in enumerate(changes)
        ]

    def prepare(self) -> None:
        for change, file, spare in self._files:
            if change.after is not None:
                moved = change.before is None and change.moved_from
                old = self._root / moved if moved else file
                _write_beside(old, spare, change.after, change.mode)

    def switch(self) -> None:
        for change, file, spare in self._files:
            _switch(file, spare, change.after)
        sync_folders(file.parent for _, file, _ in self._files)

    def take_back(self) -> list[str]:
        """Restore each file that was switched, and keep what the user has changed in it since.

        Returns the files where the two overlap. Those are left as they are.
        """
        # Files are switched in order, so none was from the first whose new version still waits.
        switched = list(takewhile(lambda row: not os.path.lexists(row[2]), self._files))
        stuck = [row[0].path for row in switched if not self._restore(*row)]
        for _, _, spare in reversed(self._files):
            if os.path.lexists(spare):
                spare.unlink()
        sync_folders(file.parent for _, file, _ in self._files)
        return stuck

    def _restore(self, change: FileChange, file: Path, spare: Path) -> bool:
        try:
            with reading_from(None):
                current = replaceable_bytes(self._root, change.path)
        except ToolError:
            return True
        if current == change.before or (change.after is None and current is not None):
            return True
        back = FileChange(path=change.path, before=change.after, after=change.before)
        if (merged := rebase(back, current)) is None:
            return False
        if merged.after != current:
            # Under its own name, a version left by a kill here would pass for one not switched.
            spare = spare.with_suffix(".old")
            if merged.after is not None:
                _write_beside(file, spare, merged.after, change.mode)
            _switch(file, spare, merged.after)
        return True


def _write_beside(old: Path, spare: Path, data: bytes, mode: int | None) -> None:
    """Write the next version of `old`, with its owner, attributes and mode if it exists."""
    spare.parent.mkdir(parents=True, exist_ok=True)
    if not old.is_file():
        write_durably(spare, data, mode)
        return
    write_durably(spare, data, PRIVATE)
    facts, new = old.stat(), spare.stat()
    # Python trusts its cached bytecode while a file's size and whole second stay the same.
    if new.st_size == facts.st_size and 0 <= int(facts.st_mtime) - int(new.st_mtime) < 60:
        os.utime(spare, (new.st_atime, int(facts.st_mtime) + 1))
    if (new.st_uid, new.st_gid) != (facts.st_uid, facts.st_gid):
        # One at a time, because a user may set the group where only root may set the owner.
        for owner, group in ((-1, facts.st_gid), (facts.st_uid, -1)):
            with suppress(PermissionError):
                os.chown(spare, owner, group)
    _copy_extended_attributes(old, spare)
    # Last, because a change of owner clears the set-user and set-group bits.
    spare.chmod(stat.S_IMODE(facts.st_mode))


def _copy_extended_attributes(old: Path, new: Path) -> None:
    """Access lists are among them. Python offers them on Linux only."""
    if sys.platform != "linux":
        return
    # A file system may have none, and some only root may set.
    with suppress(OSError):
        names = set(os.listxattr(old))
        for name in names.union(os.listxattr(new)):
            with suppress(OSError):
                if name in names:
                    os.setxattr(new, name, os.getxattr(old, name))
                else:
                    os.removexattr(new, name)


def _switch(file: Path, spare: Path, data: bytes | None) -> None:
    if data is None:
        file.unlink(missing_ok=True)
    else:
        spare.replace(file)
