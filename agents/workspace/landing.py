"""Write several files so that, whenever it is cut short, it can be taken back."""

import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from agents.core.errors import ToolError
from agents.core.state import FileChange
from agents.workspace.disk import replaceable_bytes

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
                _write_beside(file, spare, change.after, change.mode)

    def switch(self) -> None:
        for change, file, spare in self._files:
            _switch(file, spare, change.after)
        sync_folders(file.parent for _, file, _ in self._files)

    def take_back(self) -> None:
        """Restore each file that was switched. One that has changed since is the user's."""
        for _, _, spare in self._files:
            if os.path.lexists(spare):
                spare.unlink()
        for change, file, spare in self._files:
            with suppress(ToolError):
                if replaceable_bytes(self._root, change.path) == change.after:
                    if change.before is not None:
                        _write_beside(file, spare, change.before, change.mode)
                    _switch(file, spare, change.before)
        sync_folders(file.parent for _, file, _ in self._files)


def _write_beside(file: Path, spare: Path, data: bytes, mode: int | None) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    facts = file.stat() if file.exists() else None
    write_durably(spare, data, stat.S_IMODE(facts.st_mode) if facts else mode)
    if facts:
        _succeed(facts, spare)


def _succeed(old: os.stat_result, spare: Path) -> None:
    """Give the new version the old one's owner, and a time that tells the two apart."""
    new = spare.stat()
    # Python trusts its cached bytecode while a file's size and whole second stay the same.
    if new.st_size == old.st_size and 0 <= int(old.st_mtime) - int(new.st_mtime) < 60:
        os.utime(spare, (new.st_atime, int(old.st_mtime) + 1))
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        with suppress(PermissionError):
            os.chown(spare, old.st_uid, old.st_gid)


def _switch(file: Path, spare: Path, data: bytes | None) -> None:
    if data is None:
        file.unlink()
    else:
        spare.replace(file)
