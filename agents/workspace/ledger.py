"""The journal's stored form: two JSON files, and each version of a file under its hash."""

import hashlib
import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from agents.core.errors import StorageError
from agents.core.outcome import FileChange
from agents.core.records import Record, Text
from agents.workspace.changes import ChangeSet
from agents.workspace.command_changes import Author
from agents.workspace.landing import PRIVATE, sync_folders, write_durably

VERSION = 2
MAX_BYTES = 500_000_000
MAX_AGE_MS = 90 * 24 * 3_600 * 1_000
# Every write reads and writes the whole history, so even the smallest entry has a cost.
_BYTES_PER_ENTRY = 100_000
_DROPPED_REMEMBERED = 1_000


class StoredChange(Record):
    """A FileChange, with the SHA-256 of its bytes in their place."""

    path: str
    before: str | None
    after: str | None
    mode: int | None = None
    moved_from: str | None = None


class JournalEntry(Record):
    """One write of a ChangeSet, or a note of what a run's commands changed."""

    id: str
    time: int
    run_id: str
    session_id: str
    title: Text
    changes: tuple[StoredChange, ...]
    folders: tuple[str, ...]
    """The folders that it made."""
    kind: Literal["write", "undo", "redo"] = "write"
    by_commands: tuple[Text, ...] = ()
    rolled_back: tuple[str, ...] = ()
    """The files of a write that a kill cut short."""
    overtaken: bool = False
    """An undo after which another conversation changed files. Only its own can still redo it."""
    author: Author = "run"
    """Unless it is the run, undo leaves these changes, and names them."""
    spared: bool = False
    """An undo has done so."""
    by_job: bool = False

    @property
    def is_own(self) -> bool:
        """It counts among the conversation's changes, as in its diff and its commit."""
        return self.author != "other" and not self.spared

    @property
    def paths(self) -> set[str]:
        return {change.path for change in self.changes}

    def continued_by(self, later: "JournalEntry") -> Self | None:
        """The two as one, if they are a job's and nothing came between them in any file."""
        if not self.by_job or self.spared or self.author != later.author:
            return None
        changes = {change.path: change for change in self.changes}
        for change in later.changes:
            if (first := changes.get(change.path)) and first.after != change.before:
                return None
            changes[change.path] = change.model_copy(update={"before": (first or change).before})
        update = {
            "changes": tuple(c for c in changes.values() if c.before != c.after),
            "folders": tuple(sorted({*self.folders, *later.folders})),
            "by_commands": tuple(sorted({*self.by_commands, *later.by_commands})),
        }
        return self.model_copy(update=update)

    def cut_short(self, stuck: Collection[str]) -> Self:
        """What is left of this write once all but the `stuck` files are rolled back."""
        changes = tuple(change for change in self.changes if change.path in stuck)
        paths = tuple(change.path for change in self.changes if change.path not in stuck)
        return self.model_copy(update={"changes": changes, "rolled_back": paths})


class Pending(Record):
    version: Literal[2] = 2
    entry: JournalEntry


class History(Record):
    version: Literal[2] = 2
    done: tuple[JournalEntry, ...] = ()
    undone: tuple[JournalEntry, ...] = ()
    """The writes that undid a run. Redo reverses them in their turn."""
    dropped: tuple[str, ...] = ()
    """The latest conversations whose entries were dropped."""

    def plus(self, entry: JournalEntry) -> Self:
        """With a new change, which ends redo in its conversation."""
        others = (other for other in self.undone if other.session_id != entry.session_id)
        undone = tuple(other.model_copy(update={"overtaken": True}) for other in others)
        return self.model_copy(update={"done": (*self.done, entry), "undone": undone})

    def plus_late(self, entry: JournalEntry, started: int) -> Self:
        """With what a job has changed since `started`. Its run keeps its place among the others."""
        done = list(self.done)
        run = [at for at, other in enumerate(done) if other.run_id == entry.run_id]
        for at in reversed(run):
            if joined := done[at].continued_by(entry):
                done[at] = joined
                return self.model_copy(update={"done": tuple(done)})
            if done[at].paths & entry.paths:
                break
        later = (at for at, other in enumerate(done) if other.time > started and not other.by_job)
        done.insert(run[-1] + 1 if run else next(later, len(done)), entry)
        return self.model_copy(update={"done": tuple(done)})


_Stored = TypeVar("_Stored", Pending, History)


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._history = folder / "history.json"
        self._pending = folder / "pending.json"
        self._next = folder / "next.json"
        self._blobs = folder / "blobs"

    def history(self) -> History:
        return self._read(self._history, History) or History()

    def pending(self) -> JournalEntry | None:
        pending = self._read(self._pending, Pending)
        return pending.entry if pending else None

    def begin(self, entry: JournalEntry, outcome: History) -> None:
        """Note a write that is about to start, and get ready the history that follows it."""
        sync_folders([self._blobs])
        self._write(self._pending, Pending(entry=entry).model_dump_json().encode())
        write_durably(self._next, outcome.model_dump_json().encode(), PRIVATE)
        sync_folders([self.folder])

    def commit(self) -> None:
        """From this rename on, the pending write counts as done."""
        self._next.replace(self._history)
        sync_folders([self.folder])

    def save(self, history: History) -> None:
        """Replace the history in one step, where no project file changes with it."""
        self._write(self._history, history.model_dump_json().encode())
        sync_folders([self.folder])

    def pruned(self, history: History) -> History:
        """Without the conversations past the limits. The one that wrote last is kept whole."""
        entries = sorted(history.done + history.undone, key=lambda entry: -entry.time)
        conversations: dict[str, list[JournalEntry]] = {history.done[-1].session_id: []}
        for entry in entries:
            conversations.setdefault(entry.session_id, []).append(entry)
        sizes = {blob.name: blob.stat().st_size for blob in self._blobs.glob("*")}
        size, dropped = 0, []
        for number, (session_id, own) in enumerate(conversations.items()):
            size += len(own) * _BYTES_PER_ENTRY + sum(sizes.pop(n, 0) for n in _blob_names(own))
            if number and (size > MAX_BYTES or history.done[-1].time - own[0].time > MAX_AGE_MS):
                dropped.append(session_id)
        return History(
            done=tuple(entry for entry in history.done if entry.session_id not in dropped),
            undone=tuple(entry for entry in history.undone if entry.session_id not in dropped),
            dropped=(*history.dropped, *reversed(dropped))[-_DROPPED_REMEMBERED:],
        )

    def end(self, history: History) -> None:
        """Drop the note, and the bytes that no entry needs."""
        self._pending.unlink(missing_ok=True)
        self._next.unlink(missing_ok=True)
        needed = _blob_names(history.done + history.undone)
        for blob in self._blobs.glob("*"):
            if blob.name not in needed:
                blob.unlink()

    def store(self, change_set: ChangeSet) -> tuple[StoredChange, ...]:
        self._blobs.mkdir(mode=0o700, exist_ok=True)
        return tuple(
            StoredChange.model_validate(
                dict(change)
                | {"before": self._put(change.before), "after": self._put(change.after)}
            )
            for change in change_set.changes
        )

    def load(self, entry: JournalEntry) -> ChangeSet:
        return ChangeSet.of(
            FileChange.model_validate(
                dict(change)
                | {"before": self._get(change.before), "after": self._get(change.after)}
            )
            for change in entry.changes
        )

    def _put(self, data: bytes | None) -> str | None:
        if data is None:
            return None
        name = hashlib.sha256(data).hexdigest()
        if not (self._blobs / name).exists():
            self._write(self._blobs / name, data)
        return name

    def _get(self, name: str | None) -> bytes | None:
        if name is None:
            return None
        file = self._blobs / name
        data = file.read_bytes() if file.exists() else b""
        if hashlib.sha256(data).hexdigest() != name:
            raise self._damaged(file)
        return data

    def _write(self, file: Path, data: bytes) -> None:
        spare = file.with_suffix(".tmp")
        write_durably(spare, data, PRIVATE)
        spare.replace(file)

    def _read(self, file: Path, kind: type[_Stored]) -> _Stored | None:
        try:
            fields = json.loads(file.read_bytes())
            if fields["version"] > VERSION:
                raise StorageError(f"{file} was written by a newer ProtoAgent. Upgrade to use it.")
            if fields["version"] == 1:
                fields = self._from_version_1(fields, int(file.stat().st_mtime * 1_000))
            return kind.model_validate(fields)
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError):
            raise self._damaged(file) from None

    def _from_version_1(self, fields: dict[str, Any], time: int) -> dict[str, Any]:
        """Its entries had no time and no kind. Only `next.json` shows that a write is an undo."""
        upgraded: dict[str, Any] = {"version": VERSION}
        for name, kind in (("done", "write"), ("undone", "undo")):
            upgraded[name] = [e | {"time": time, "kind": kind} for e in fields.get(name, ())]
        if entry := fields.get("entry"):
            undone: tuple[JournalEntry, ...] = ()
            with suppress(StorageError):
                undone = (self._read(self._next, History) or History()).undone
            kind = "undo" if any(other.id == entry["id"] for other in undone) else "write"
            upgraded["entry"] = entry | {"time": time, "kind": kind}
        return upgraded

    def _damaged(self, file: Path) -> StorageError:
        return StorageError(f"{file} is damaged. Delete {self.folder} to start undo afresh.")


def _blob_names(entries: Iterable[JournalEntry]) -> set[str]:
    changes = (change for entry in entries for change in entry.changes)
    return {name for change in changes for name in (change.before, change.after) if name}
