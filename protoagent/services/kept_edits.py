"""Edits that were neither written nor refused, stored with their conversation until reviewed."""

import glob
from collections.abc import Sequence
from pathlib import Path

from agents.core.approval import Settled
from agents.core.events import Listener, Notice
from agents.core.messages import UserMessage
from agents.core.outcome import FileChange, Revise, WorkerResult
from agents.core.records import Record, Text
from agents.core.state import RunState
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet
from protoagent.settings.home import using, write_private
from protoagent.settings.projects import project_state
from protoagent.storage.formats import read_document, write_document

VERSION = 1


class KeptEdits(Record):
    run_id: str
    title: Text
    changes: tuple[FileChange, ...]


class _Stored(Record):
    kept: tuple[KeptEdits, ...] = ()


@frozen
class KeptStore:
    root: Path
    session_id: str

    def all(self) -> list[KeptEdits]:
        """Oldest first."""
        stored = read_document(self._path, VERSION, _Stored)
        return list(stored.kept) if stored else []

    def add(self, state: RunState) -> None:
        ids = state.context
        new = [KeptEdits(run_id=ids.run_id, title=ids.title, changes=each) for each in state.kept]
        if new:
            self._save([*(kept for kept in self.all() if kept not in new), *new])

    def remove(self, edits: KeptEdits) -> None:
        self._save([kept for kept in self.all() if kept != edits])

    def clear(self) -> None:
        for path in self._path.parent.glob(f"{glob.escape(self.session_id)}[.-]*"):
            path.unlink(missing_ok=True)

    def fitted(self, edits: KeptEdits, emit: Listener) -> dict[str, FileChange]:
        """The edits as they apply to the files now. Those that conflict become a patch to read."""
        made = ChangeSet(edits.changes)
        if changes := made.rebased(self.root):
            return {change.path: change for change in changes.changes}
        news = "are in the files already."
        if changes is None:
            patch = self._path.with_name(f"{self.session_id}-{made.digest[:8]}.patch")
            write_private(patch, made.patch)
            news = f"conflict with later changes. They are saved as {patch}."
        emit(Notice(text=f"The kept edits to {', '.join(c.path for c in made.changes)} {news}"))
        self.remove(edits)
        return {}

    def reminder(self, paths: Sequence[str]) -> Notice:
        how = f"/kept reviews them, in `protoagent --session {self.session_id}`."
        return Notice(text=f"Unwritten edits to {', '.join(paths)} are kept. {how}")

    @property
    def _path(self) -> Path:
        return project_state(self.root, "kept") / f"{self.session_id}.json"

    def _save(self, kept: Sequence[KeptEdits]) -> None:
        if kept:
            write_document(self._path, VERSION, _Stored(kept=tuple(kept)))
        else:
            with using(self._path):
                self._path.unlink(missing_ok=True)


def review_message(edits: KeptEdits, settled: Settled, result: WorkerResult) -> UserMessage:
    """What the model must know of a review that it had no part in."""
    paths = ", ".join(change.path for change in edits.changes)
    outcome = result.text.strip() if result.written else "They discarded them."
    if isinstance(settled, Revise) and settled.cause == "user":
        outcome = f"They are staged again, for the next request.\n{settled.feedback}"
    return UserMessage.of(
        f"The user reviewed the kept edits to {paths}. {outcome}", source="runtime"
    )
