"""What the gate has to remember from one step to the next, kept with the run's state."""

from collections.abc import Collection, Iterator
from pathlib import Path

from pydantic import Field

from agents.core.outcome import CheckResult, FileChange
from agents.core.state import StatePart
from agents.workspace.changes import ChangeSet
from agents.workspace.checks.judging import Baselines
from agents.workspace.diffs import hunk_lines, parse_diff
from agents.workspace.disk import read_bytes


class GateState(StatePart):
    key = "gate"

    repairs: int = 0
    baselines: Baselines = Field(default_factory=dict)
    rehearsed: str = ""
    """The digest of the change that `rehearsal` speaks of."""
    rehearsal: list[CheckResult] = Field(default_factory=list)
    weakening: str = ""
    """What that change does to tests without being asked."""
    files_seen: str = ""
    """The digest of the project that the latest results hold for."""
    denied: str = ""
    """The digest of the change that the user sent back."""
    refused: list[tuple[str, str]] = Field(default_factory=list)
    """The hunks that the user left out, as path and lines."""
    refused_at: int = 0
    """The run's count of remarks by then. A later remark may ask for those hunks again."""
    unfinished: bool = False
    """What is staged was kept from an earlier run."""
    writing: bool = False
    """What is staged is approved, and may have reached the disk."""
    written: dict[str, FileChange] = Field(default_factory=dict)
    on_disk: str = ""
    """The digest of the written files as they were last seen."""

    @property
    def net_change(self) -> ChangeSet:
        return ChangeSet.of(self.written.values())

    def add_written(self, changes: ChangeSet) -> None:
        for change in changes.changes:
            first = self.written.get(change.path, change)
            self.written[change.path] = first.model_copy(update={"after": change.after})
        self.writing, self.denied, self.rehearsed, self.weakening = False, "", "", ""
        self.on_disk, self.unfinished = self.net_change.digest, False

    def refresh_from_disk(self, root: Path) -> bool:
        """Forget the writes that have been taken back. Say whether any written file has changed."""
        now = ChangeSet.of(
            change.model_copy(update={"after": read_bytes(root, path)})
            for path, change in self.written.items()
        )
        self.written = {change.path: self.written[change.path] for change in now.changes}
        seen, self.on_disk = self.on_disk, now.digest
        return seen != now.digest

    def refuse(self, changes: ChangeSet, left_out: Collection[tuple[int, int]]) -> list[str]:
        """Remember these hunks, and return their files."""
        refused = [hunk for place, hunk in hunks(changes) if place in left_out]
        self.refused += refused
        return sorted({path for path, _ in refused})

    def without_refused(self, changes: ChangeSet) -> ChangeSet:
        if not self.refused:
            return changes
        again = [place for place, hunk in hunks(changes) if hunk in self.refused]
        return changes.without(again) if again else changes


def hunks(changes: ChangeSet) -> Iterator[tuple[tuple[int, int], tuple[str, str]]]:
    for file_index, file in enumerate(parse_diff(changes.diff)):
        bodies = ["\n".join(hunk_lines(hunk)) for hunk in file.hunks] or [file.kind]
        for hunk_index, body in enumerate(bodies):
            yield (file_index, hunk_index), (file.path, body)
