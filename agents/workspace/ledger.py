"""The journal's stored form: two JSON files, and each version of a file under its hash."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeVar

from agents.core.errors import StorageError
from agents.core.records import Record, Text
from agents.core.state import FileChange
from agents.workspace.landing import PRIVATE, sync_folders, write_durably

VERSION = 1


class StoredChange(Record):
    """A FileChange, with the SHA-256 of its bytes in their place."""

    path: str
    before: str | None
    after: str | None
    mode: int | None = None
    moved_from: str | None = None


class Entry(Record):
    """One write of a ChangeSet."""

    id: str
    run_id: str
    session_id: str
    title: Text
    changes: tuple[StoredChange, ...]
    folders: tuple[str, ...]
    """The folders that it made."""


class Pending(Record):
    version: Literal[1] = 1
    entry: Entry


class History(Record):
    version: Literal[1] = 1
    done: tuple[Entry, ...] = ()
    undone: tuple[Entry, ...] = ()
    """The writes that undid a run. Redo reverses them in their turn."""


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

    def pending(self) -> Entry | None:
        pending = self._read(self._pending, Pending)
        return pending.entry if pending else None

    def begin(self, entry: Entry, outcome: History) -> None:
        """Note a write that is about to start, and get ready the history that follows it."""
        sync_folders([self._blobs])
        self._write(self._pending, Pending(entry=entry).model_dump_json().encode())
        write_durably(self._next, outcome.model_dump_json().encode(), PRIVATE)
        sync_folders([self.folder])

    def commit(self) -> None:
        """From this rename on, the pending write counts as done."""
        self._next.replace(self._history)
        sync_folders([self.folder])

    def end(self, history: History) -> None:
        """Drop the note, and the bytes that no entry needs."""
        self._pending.unlink(missing_ok=True)
        self._next.unlink(missing_ok=True)
        changes = [change for entry in history.done + history.undone for change in entry.changes]
        needed = {name for change in changes for name in (change.before, change.after)}
        for blob in self._blobs.glob("*"):
            if blob.name not in needed:
                blob.unlink()

    def store(self, changes: Iterable[FileChange]) -> tuple[StoredChange, ...]:
        self._blobs.mkdir(mode=0o700, exist_ok=True)
        return tuple(
            StoredChange.model_validate(
                dict(change)
                | {"before": self._put(change.before), "after": self._put(change.after)}
            )
            for change in changes
        )

    def load(self, entry: Entry) -> list[FileChange]:
        return [
            FileChange.model_validate(
                dict(change)
                | {"before": self._get(change.before), "after": self._get(change.after)}
            )
            for change in entry.changes
        ]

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
            return kind.model_validate(fields)
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError):
            raise self._damaged(file) from None

    def _damaged(self, file: Path) -> StorageError:
        return StorageError(f"{file} is damaged. Delete {self.folder} to start undo afresh.")
