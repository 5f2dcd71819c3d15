"""The only writer of project files: each ChangeSet lands whole or not at all, and can be undone."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from agents.core.errors import ProtoAgentError, StorageError, ToolError
from agents.core.records import new_id, now_ms
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet, combined, reversed_on_disk
from agents.workspace.command_changes import Author, CommandChanges
from agents.workspace.landing import Landing, missing_folders, remove_empty
from agents.workspace.ledger import History, JournalEntry, Ledger

UNDO_ALL = "To take those back too, use `/undo all` or `protoagent undo --all`."
_LOCK_SECONDS = 30
_LONGEST_WRITE_MS = 5_000


class StaleError(ProtoAgentError):
    """Files changed after their diff was shown. Nothing was written."""

    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"{', '.join(paths)} changed after the preview, so nothing was written.")
        self.paths = paths


class UndoError(ProtoAgentError):
    """There is nothing to undo or redo, or it would overwrite later work. Nothing was written."""


@frozen
class Reversal:
    """What an undo or a redo did to one run."""

    run_id: str
    title: str
    changes: ChangeSet
    by_commands: tuple[str, ...]
    """Files that the run's commands changed, and whose bytes were not kept. They stay so."""
    rolled_back: tuple[str, ...]
    """The files of a write that was cut short."""
    spared: tuple[str, ...] = ()
    """Files that changed while a command ran, perhaps by the user's hand. They stay so."""


class Journal:
    """The history of one project, kept in `folder`. Processes take turns at it."""

    def __init__(self, folder: Path, root: Path) -> None:
        self._ledger = Ledger(folder)
        self._root = root.resolve()

    def recover(self) -> None:
        """Take back a write that was cut short, if there is one."""
        if self._ledger.folder.exists() and self._ledger.pending():
            with self._locked():
                pass

    def apply(self, change_set: ChangeSet, run_id: str, session_id: str, title: str) -> None:
        """Write the changes, or raise and leave the project as it was."""
        if change_set:
            with self._locked() as history:
                entry = self._entry(change_set, run_id, session_id, title)
                self._land(change_set, entry, self._ledger.pruned(history.plus(entry)))

    def note_command_changes(
        self, changed: CommandChanges, run_id: str, session_id: str, title: str
    ) -> None:
        """Record what a command has written already."""
        with self._locked() as history:
            for author, share in changed.by_author().items():
                history = history.plus(self._note(share, author, run_id, session_id, title))
            self._ledger.save(self._ledger.pruned(history) if changed.paths else history)

    def note_job_changes(
        self, changed: CommandChanges, run_id: str, session_id: str, title: str, started: int
    ) -> None:
        """Add to the record of the run that started the job, at the time `started`."""
        with self._locked() as history:
            for author, share in changed.by_author().items():
                entry = self._note(share, author, run_id, session_id, title)
                history = history.plus_late(entry.model_copy(update={"by_job": True}), started)
            self._ledger.save(history)
            self._ledger.end(history)

    def not_recorded(self, changed: CommandChanges, since: int) -> CommandChanges:
        """What has changed since that time, without the edits, commands and undos known here."""
        with self._locked() as history:
            changes = {change.path: change for change in changed.undoable.changes}
            beyond_undo = set(changed.beyond_undo)
            for entry in sorted(history.done + history.undone, key=lambda entry: entry.time):
                if entry.by_job or entry.time < since - _LONGEST_WRITE_MS:
                    continue
                beyond_undo -= set(entry.by_commands)
                for known in self._ledger.load(entry).changes:
                    # An entry is dated before its write, so one a little older may be among them.
                    change = changes.get(known.path)
                    if change and (entry.time >= since or change.before == known.before):
                        changes[known.path] = change.model_copy(update={"before": known.after})
        undoable = ChangeSet.of(changes.values())
        return replace(changed, undoable=undoable, beyond_undo=tuple(sorted(beyond_undo)))

    def undo(self, session_id: str | None = None, *, everything: bool = False) -> Reversal:
        """Take back the conversation's latest run that changed files, or else the project's.

        `everything`: also what may be the user's own, even if an earlier undo has spared it.
        """
        with self._locked() as history:
            done = [entry for entry in history.done if session_id in (None, entry.session_id)]
            done = [entry for entry in done if everything or not entry.spared]
            if not done:
                raise UndoError(_nothing_to_undo(history, session_id))
            run = [entry for entry in done if entry.run_id == done[-1].run_id]
            return self._undo(history, run, run[0].session_id, everything)

    def writes_since(
        self, time: int, session_id: str, run_ids: Collection[str]
    ) -> list[JournalEntry]:
        """Those in force of a conversation, and of the runs that it took over as a fork."""
        done = (e for e in self._ledger.history().done if e.time >= time and not e.spared)
        return [e for e in done if e.session_id == session_id or e.run_id in run_ids]

    def undo_together(self, entry_ids: Collection[str], session_id: str) -> Reversal:
        """Take back several runs, all or none. One redo in the conversation restores them."""
        with self._locked() as history:
            if not (entries := [entry for entry in history.done if entry.id in entry_ids]):
                raise UndoError(_nothing_to_undo(history, session_id))
            return self._undo(history, entries, session_id)

    def _undo(
        self, history: History, run: list[JournalEntry], session_id: str, everything: bool = False
    ) -> Reversal:
        entries = [entry for entry in run if everything or entry.author == "run"]
        spared = {entry.id: entry.paths for entry in run if entry not in entries}
        reversal, entry = self._reverse(run, "undo", spared.keys())
        reversal = replace(reversal, spared=tuple(sorted(set().union(*spared.values()))))
        entry = entry.model_copy(update={"session_id": session_id})
        rest = tuple(
            other.model_copy(update={"spared": True}) if other.id in spared else other
            for other in history.done
            if other not in entries
        )
        # A write that was rolled back had never landed, so there is nothing of it to redo.
        redoable = (entry,) if entry.changes or not (reversal.rolled_back or spared) else ()
        update = {"done": rest, "undone": history.undone + redoable}
        self._land(reversal.changes, entry, history.model_copy(update=update), entries)
        return reversal

    def redo(self, session_id: str | None = None) -> Reversal:
        """Take back the conversation's latest undo, or else the project's."""
        with self._locked() as history:
            undone = [
                entry
                for entry in history.undone
                if (entry.session_id == session_id if session_id else not entry.overtaken)
            ]
            if not undone:
                raise UndoError(f"There is nothing to redo in this {_scope(session_id)}.")
            reversal, entry = self._reverse(undone[-1:], "redo")
            rest = tuple(other for other in history.undone if other is not undone[-1])
            update = {"done": (*history.done, entry), "undone": rest}
            self._land(reversal.changes, entry, history.model_copy(update=update), undone[-1:])
        return reversal

    def writes_of(self, session_id: str) -> list[ChangeSet]:
        """What a conversation wrote and has not undone, oldest first."""
        with self._locked() as history:
            entries = [e for e in history.done if e.session_id == session_id and e.is_own]
            return [self._ledger.load(entry) for entry in entries]

    def changed_by(self, session_id: str) -> ChangeSet:
        """The net change of a conversation's runs, without what others changed between them."""
        return combined(self.writes_of(session_id))

    def landed(self, change_set: ChangeSet, run_id: str) -> ChangeSet:
        """Those of the changes that a run had written when it was killed, and nobody took back."""
        with self._locked() as history:
            entries = [e for e in history.done if e.run_id == run_id and not e.by_job]
            written = self._ledger.load(entries[-1]).changes if entries else ()
        versions = {(change.path, change.before, change.after) for change in written}
        changed = set(change_set.stale(self._root))
        return ChangeSet.of(
            change
            for change in change_set.changes
            if change.path in changed and (change.path, change.before, change.after) in versions
        )

    def entries(self, session_id: str) -> list[JournalEntry]:
        """A conversation's writes, undos and redos that are still in force, oldest first."""
        history = self._ledger.history()
        own = (entry for entry in history.done + history.undone if entry.session_id == session_id)
        return sorted((entry for entry in own if entry.is_own), key=lambda entry: entry.time)

    @contextmanager
    def _locked(self) -> Iterator[History]:
        from filelock import FileLock, Timeout

        try:
            self._ledger.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._ledger.folder / "lock", timeout=_LOCK_SECONDS, mode=0o600):
                if self._ledger.pending():
                    self._settle(killed=True)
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

    def _entry(self, changes: ChangeSet, run_id: str, session_id: str, title: str) -> JournalEntry:
        return JournalEntry(
            id=new_id(),
            time=now_ms(),
            run_id=run_id,
            session_id=session_id,
            title=title,
            changes=self._ledger.store(changes),
            folders=tuple(missing_folders(self._root, changes.changes)),
        )

    def _note(
        self, changed: CommandChanges, author: Author, run_id: str, session_id: str, title: str
    ) -> JournalEntry:
        facts = {"by_commands": changed.beyond_undo, "folders": changed.folders, "author": author}
        return self._entry(changed.undoable, run_id, session_id, title).model_copy(update=facts)

    def _land(
        self,
        change_set: ChangeSet,
        entry: JournalEntry,
        outcome: History,
        reverses: Sequence[JournalEntry] = (),
    ) -> None:
        if not change_set:
            self._ledger.save(outcome)
            return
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
                self._settle(killed=False)

    def _check(self, change_set: ChangeSet) -> None:
        if stale := change_set.stale(self._root):
            raise StaleError(stale)

    def _settle(self, *, killed: bool) -> None:
        """Take back the pending write, unless it reached the history."""
        history, entry = self._ledger.history(), self._ledger.pending()
        if entry and all(entry.id != other.id for other in history.done + history.undone):
            stuck = Landing(self._root, entry.id, self._ledger.load(entry).changes).take_back()
            remove_empty(self._root, entry.folders)
            if killed and entry.kind != "undo":
                # The next undo must stop at this run, whichever process rolled its write back.
                update = {"done": (*history.done, entry.cut_short(stuck))}
                history = history.model_copy(update=update)
                self._ledger.save(history)
        self._ledger.end(history)

    def _reverse(
        self, run: Sequence[JournalEntry], verb: str, spared: Collection[str] = ()
    ) -> tuple[Reversal, JournalEntry]:
        """Plan the write that takes these entries back from the files as they are now."""
        first, writes = run[0], (entry for entry in reversed(run) if entry.id not in spared)
        try:
            changes = reversed_on_disk(self._root, map(self._ledger.load, writes))
        except ToolError as error:
            also = f" Some files changed while its commands ran. {UNDO_ALL}" * bool(spared)
            raise UndoError(
                f"Cannot {verb} run {first.run_id}, and no file was touched. {error}{also}"
            ) from None
        by_commands = tuple(sorted({path for entry in run for path in entry.by_commands}))
        entry = self._entry(changes, first.run_id, first.session_id, first.title)
        return (
            Reversal(first.run_id, first.title, changes, by_commands, run[-1].rolled_back),
            entry.model_copy(update={"kind": verb, "by_commands": by_commands}),
        )


def _scope(session_id: str | None) -> str:
    return "conversation" if session_id else "project"


def _nothing_to_undo(history: History, session_id: str | None) -> str:
    if any(session_id in (None, dropped) for dropped in history.dropped):
        return (
            f"Undo cannot go further back in this {_scope(session_id)}: its older history was "
            "dropped for its age or size. The changes of those runs are still in the files."
        )
    return f"There is nothing to undo in this {_scope(session_id)}."
