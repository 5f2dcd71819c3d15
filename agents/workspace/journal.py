"""The only writer of project files: each ChangeSet lands whole or not at all, and can be undone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from agents.core.errors import ProtoAgentError, StorageError, ToolError
from agents.core.records import new_id
from agents.core.state import FileChange
from agents.workspace.changes import ChangeSet, rebase
from agents.workspace.disk import mode_of, replaceable_bytes
from agents.workspace.landing import Landing, missing_folders, remove_empty
from agents.workspace.ledger import Entry, History, Ledger

RUNS_KEPT = 100
_LOCK_SECONDS = 30


class StaleError(ProtoAgentError):
    """Files changed after their diff was shown. Nothing was written."""

    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"{', '.join(paths)} changed after the preview, so nothing was written.")
        self.paths = paths


class UndoError(ProtoAgentError):
    """There is nothing to undo or redo, or it would overwrite later work. Nothing was written."""


@dataclass(frozen=True)
class Reversal:
    """What an undo or a redo wrote. `title` is the run's."""

    title: str
    changes: ChangeSet


class Journal:
    """The history of one project, kept in `folder`. Processes take turns at it."""

    def __init__(self, folder: Path, root: Path) -> None:
        self._ledger = Ledger(folder)
        self._root = root.resolve()

    def recover(self) -> None:
        """Take back a write that was cut short, if there is one."""
        if self._ledger.folder.exists() and self._ledger.pending():
            with self._turn():
                pass

    def apply(self, change_set: ChangeSet, run_id: str, session_id: str, title: str) -> None:
        """Write the changes, or raise and leave the project as it was."""
        if not change_set:
            return
        with self._turn() as history:
            entry = self._entry(change_set, run_id, session_id, title)
            done = (*history.done, entry)
            kept = list(dict.fromkeys(entry.run_id for entry in reversed(done)))[:RUNS_KEPT]
            self._land(change_set, entry, History(done=tuple(e for e in done if e.run_id in kept)))

    def undo(self) -> Reversal:
        """Take back all that the latest run wrote."""
        with self._turn() as history:
            if not history.done:
                raise UndoError("There is nothing to undo in this project.")
            run = [entry for entry in history.done if entry.run_id == history.done[-1].run_id]
            rest = tuple(entry for entry in history.done if entry not in run)
            change_set, entry = self._reverse(run, "undo")
            self._land(change_set, entry, History(done=rest, undone=(*history.undone, entry)), run)
        return Reversal(entry.title, change_set)

    def redo(self) -> Reversal:
        """Take back the latest undo."""
        with self._turn() as history:
            if not history.undone:
                raise UndoError("There is nothing to redo in this project.")
            rest, last = history.undone[:-1], history.undone[-1:]
            change_set, entry = self._reverse(last, "redo")
            self._land(change_set, entry, History(done=(*history.done, entry), undone=rest), last)
        return Reversal(entry.title, change_set)

    def changed_by(self, session_id: str) -> ChangeSet:
        """The net change of a conversation's runs, without what others changed between them."""
        with self._turn() as history:
            entries = [entry for entry in history.done if entry.session_id == session_id]
            writes = [self._ledger.load(entry) for entry in entries]
        net: dict[str, FileChange] = {}
        for changes in reversed(writes):
            for change in changes:
                later = net.get(change.path, change)
                step = _inverse(change, changes)
                before = (rebase(step, later.before) or step).after
                update = {"before": before, "moved_from": later.moved_from or change.moved_from}
                net[change.path] = later.model_copy(update=update)
        return ChangeSet.of(net.values())

    def titles(self, session_id: str) -> list[str]:
        """The titles of a conversation's runs that changed something, oldest first."""
        with self._turn() as history:
            return list(dict.fromkeys(e.title for e in history.done if e.session_id == session_id))

    @contextmanager
    def _turn(self) -> Iterator[History]:
        from filelock import FileLock, Timeout

        try:
            self._ledger.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._ledger.folder / "lock", timeout=_LOCK_SECONDS, mode=0o600):
                if self._ledger.pending():
                    self._settle()
                yield self._ledger.history()
        except Timeout:
            raise StorageError(
                "Another ProtoAgent is writing to this project. Try again."
            ) from None
        except OSError as error:
            raise StorageError(
                f"Cannot write {error.filename or 'the change'}: {error.strerror}. "
                "The change was not made. Check the free space and the permissions."
            ) from error

    def _entry(self, change_set: ChangeSet, run_id: str, session_id: str, title: str) -> Entry:
        return Entry(
            id=new_id(),
            run_id=run_id,
            session_id=session_id,
            title=title,
            changes=self._ledger.store(change_set.changes),
            folders=tuple(missing_folders(self._root, change_set.changes)),
        )

    def _land(
        self, change_set: ChangeSet, entry: Entry, outcome: History, reverses: Sequence[Entry] = ()
    ) -> None:
        landing = Landing(self._root, entry.id, change_set.changes)
        try:
            self._check(change_set)
            self._ledger.begin(entry, outcome)
            landing.prepare()
            # Preparing takes a while on a slow disk, and an editor may have saved meanwhile.
            self._check(change_set)
            landing.switch()
            remove_empty(self._root, (folder for made in reverses for folder in made.folders))
            self._ledger.commit()
        finally:
            # What cannot be settled now is still pending at the next start.
            with suppress(OSError):
                self._settle()

    def _check(self, change_set: ChangeSet) -> None:
        if stale := change_set.stale(self._root):
            raise StaleError(stale)

    def _settle(self) -> None:
        history, entry = self._ledger.history(), self._ledger.pending()
        if entry and entry not in history.done + history.undone:
            Landing(self._root, entry.id, self._ledger.load(entry)).take_back()
            remove_empty(self._root, entry.folders)
        self._ledger.end(history)

    def _reverse(self, entries: Sequence[Entry], verb: str) -> tuple[ChangeSet, Entry]:
        """Plan the write that takes these back from the files as they are now."""
        net: dict[str, FileChange] = {}
        try:
            for changes in map(self._ledger.load, reversed(entries)):
                for change in changes:
                    net[change.path] = self._extended(net, _inverse(change, changes))
        except ToolError as error:
            raise UndoError(f"Cannot {verb}, and no file was touched. {error}") from None
        change_set, first = ChangeSet.of(net.values()), entries[0]
        return change_set, self._entry(change_set, first.run_id, first.session_id, first.title)

    def _extended(self, net: dict[str, FileChange], step: FileChange) -> FileChange:
        """One more step on top of what is already planned for its file."""
        planned = net.get(step.path)
        before = planned.before if planned else replaceable_bytes(self._root, step.path)
        merged = rebase(step, planned.after if planned else before)
        if merged is None:
            raise ToolError(
                f"{step.path} has been changed since, and that work would be lost. "
                "Take that change out, or edit the file by hand."
            )
        mode = mode_of(self._root, step.path) or step.mode
        return merged.model_copy(update={"before": before, "mode": mode})


def _inverse(change: FileChange, siblings: Sequence[FileChange]) -> FileChange:
    moved_to = (other.path for other in siblings if other.moved_from == change.path)
    origin = next(moved_to, None) if change.after is None else None
    return change.model_copy(
        update={"before": change.after, "after": change.before, "moved_from": origin}
    )
