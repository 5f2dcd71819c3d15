"""What a command changed in the project, with the bytes that undo needs."""

import os
import stat
import tempfile
import threading
import time
import weakref
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from agents.core.errors import ToolError
from agents.core.outcome import FileChange
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet
from agents.workspace.disk import MAX_FILE_BYTES, replaceable_bytes
from context_loom.listing import Lister
from context_loom.secrets import SecretsRule
from context_loom.stamps import UNSETTLED, stamp_of
from context_loom.unsaved import reading_from

MOST_KEPT_BYTES = 1_000_000_000
MOST_CHANGED_BYTES = 100_000_000
_CLOCK_SLACK_NS = 20_000_000
Author = Literal["run", "unknown", "other"]
"""Who changed a file while a command ran: the command, perhaps the command, or likely the user."""


@frozen
class _KeptFile:
    stamp: int
    facts: tuple[int, int, int]
    """Its mode, size and time of change."""
    offset: int | None
    """Where its bytes are in the store. None: they were not kept."""


@frozen
class FilesBefore:
    time_ns: int
    files: dict[str, _KeptFile]


@frozen
class CommandChanges:
    undoable: ChangeSet
    beyond_undo: tuple[str, ...]
    folders: tuple[str, ...]
    """Those of the new files that held none of the project's files before."""
    authors: Mapping[str, Author] = field(default_factory=dict)
    """By path. One that is left out is the command's."""

    def only(self, paths: Collection[str]) -> "CommandChanges":
        undoable = ChangeSet.of(c for c in self.undoable.changes if c.path in paths)
        beyond_undo = tuple(path for path in self.beyond_undo if path in paths)
        return replace(self, undoable=undoable, beyond_undo=beyond_undo)

    def by_author(self) -> "dict[Author, CommandChanges]":
        paths: dict[Author, set[str]] = {}
        for path in sorted(self.paths):
            paths.setdefault(self.authors.get(path, "run"), set()).add(path)
        return {author: self.only(own) for author, own in paths.items()}

    @property
    def paths(self) -> set[str]:
        return {*self.beyond_undo, *(change.path for change in self.undoable.changes)}


class FileKeeper:
    """Keeps the project's files in a nameless temporary file. Each version is read only once."""

    def __init__(self, root: Path, secrets: SecretsRule) -> None:
        self._root, self._secrets = root, secrets
        self._store: IO[bytes] | None = None
        self._files: dict[str, _KeptFile] = {}
        self._lock = threading.Lock()

    def keep(self) -> FilesBefore:
        with self._lock:
            known, self._files = self._files, {}
            for path in self._paths():
                stamp, kept = stamp_of(f"{self._root}/{path}"), known.get(path)
                with suppress(OSError):
                    is_same = kept and kept.stamp == stamp != UNSETTLED
                    self._files[path] = kept if kept and is_same else self._keep(path, stamp)
            return FilesBefore(time.time_ns() - _CLOCK_SLACK_NS, self._files)

    def changes_since(self, before: FilesBefore) -> CommandChanges:
        with self._lock:
            changes: list[FileChange] = []
            beyond, room = [], MOST_CHANGED_BYTES
            for path in sorted({*before.files, *self._paths()}):
                kept = before.files.get(path)
                if kept and kept.stamp == stamp_of(f"{self._root}/{path}") != UNSETTLED:
                    continue
                change = self._change(path, kept) if room > 0 else None
                facts = _facts(self._root / path)
                if change and change.before != change.after:
                    changes.append(change)
                    room -= len(change.before or b"") + len(change.after or b"")
                elif (
                    not kept
                    or not facts
                    or facts[0] != kept.facts[0]
                    or (not change and facts != kept.facts)
                ):
                    beyond.append(path)
        unsure = self._not_surely_new(changes, before)
        undoable = ChangeSet.of(c for c in changes if c.path not in unsure)
        made = _folders(c.path for c in undoable.changes if c.before is None)
        made -= _folders(before.files) if made else set()
        return CommandChanges(undoable, (*beyond, *sorted(unsure)), tuple(sorted(made)))

    def _paths(self) -> list[str]:
        lister = Lister(self._root, self._secrets)
        return [*lister.files(), *lister.links]

    def _keep(self, path: str, stamp: int) -> _KeptFile:
        status = (self._root / path).lstat()
        facts, offset = (status.st_mode, status.st_size, status.st_mtime_ns), None
        is_plain = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES
        # With a full disk the command still runs, and its changes are said to be beyond undo.
        with suppress(OSError):
            if self._store is None:
                self._store = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._store.close)
            end = self._store.seek(0, os.SEEK_END)
            if is_plain and end < MOST_KEPT_BYTES:
                data = (self._root / path).read_bytes()
                offset = end if self._store.write(data) == len(data) == facts[1] else None
        return _KeptFile(stamp, facts, offset)

    def _change(self, path: str, kept: _KeptFile | None) -> FileChange | None:
        """None if undo could not put the file back."""
        try:
            with reading_from(None):
                after = replaceable_bytes(self._root, path)
        except ToolError:
            return None
        if kept is None:
            facts = _facts(self._root / path)
            return FileChange(path=path, before=None, after=after, mode=facts and facts[0] & 0o777)
        if kept.offset is None or self._store is None:
            return None
        self._store.seek(kept.offset)
        before = self._store.read(kept.facts[1])
        return FileChange(path=path, before=before, after=after, mode=kept.facts[0] & 0o777)

    def _not_surely_new(self, changes: list[FileChange], before: FilesBefore) -> set[str]:
        """Files that were there before as ignored or secret ones. Undo must not delete them."""
        deleted = {change.before for change in changes if change.after is None}
        rules_changed = any(c.path.endswith("ignore") and c.before is not None for c in changes)
        unsure = set()
        for change in changes:
            if change.before is None and change.after not in deleted:
                facts = _facts(self._root / change.path)
                if rules_changed or not facts or facts[2] < before.time_ns:
                    unsure.add(change.path)
        return unsure


def _folders(paths: Iterable[str]) -> set[str]:
    return {str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]}


def _facts(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.lstat()
    except OSError:
        return None
    return status.st_mode, status.st_size, status.st_mtime_ns
