"""A set of file changes that is shown, approved and written as one."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from agents.core.errors import ToolError
from agents.core.outcome import FileChange, FileStat
from agents.frozen import frozen
from agents.workspace.alignment import merge
from agents.workspace.diffs import FileDiff
from agents.workspace.disk import mode_of, replaceable_bytes
from agents.workspace.paths import CONFIG_FOLDER, has_part
from agents.workspace.text import is_binary


@frozen
class ChangeSet:
    """One change for each path. A move is a deletion, and a creation that names it."""

    changes: tuple[FileChange, ...] = ()

    @classmethod
    def of(cls, changes: Iterable[FileChange]) -> "ChangeSet":
        """Those that change something, in the order of their paths."""
        real = (change for change in changes if change.before != change.after)
        return cls(tuple(sorted(real, key=lambda change: change.path)))

    def __bool__(self) -> bool:
        return bool(self.changes)

    @cached_property
    def patch(self) -> bytes:
        """The diff's exact bytes, as `git apply` takes them."""
        return b"".join(file.patch() for file in self._files)

    @property
    def diff(self) -> str:
        r"""The patch as text. A byte that is not UTF-8 is shown as an escape, such as `\xfc`."""
        return self.patch.decode("utf-8", "backslashreplace")

    @cached_property
    def digest(self) -> str:
        rows = "\n".join(change.model_dump_json() for change in self.changes)
        return hashlib.sha256(rows.encode()).hexdigest()

    @property
    def stats(self) -> tuple[FileStat, ...]:
        return tuple(file.stat for file in self._files)

    @property
    def touches_config(self) -> bool:
        return any(c.linked_config or has_part(c.path, CONFIG_FOLDER) for c in self.changes)

    def without(self, left_out: Iterable[tuple[int, int]]) -> "ChangeSet":
        """What remains when these (file, hunk) pairs are rejected."""
        rejected: dict[int, set[int]] = {}
        for number, hunk in left_out:
            rejected.setdefault(number, set()).add(hunk)
        kept = (file.without(rejected.get(n, set())) for n, file in enumerate(self._files))
        return ChangeSet.of(change for changes in kept for change in changes)

    def stale(self, root: Path) -> list[str]:
        """The paths that are no longer as they were when the change was staged."""
        return [c.path for c in self.changes if not _holds(root, c.path, c.before)]

    def inverse(self) -> "ChangeSet":
        moved_to = {change.moved_from: change.path for change in self.changes}
        return ChangeSet.of(
            change.model_copy(
                update={
                    "before": change.after,
                    "after": change.before,
                    "moved_from": moved_to.get(change.path) if change.after is None else None,
                }
            )
            for change in self.changes
        )

    def rebased(self, root: Path) -> "ChangeSet | None":
        """The same edits on the files as they are now; None if any of them conflicts."""
        try:
            changes = [rebase(c, replaceable_bytes(root, c.path)) for c in self.changes]
        except ToolError:
            return None
        return ChangeSet.of(filter(None, changes)) if all(changes) else None

    @cached_property
    def _files(self) -> list[FileDiff]:
        deleted = {change.path: change for change in self.changes if change.after is None}
        sources = {
            change.path: deleted.pop(change.moved_from)
            for change in self.changes
            if change.before is None and change.moved_from in deleted
        }
        return [
            FileDiff(change, sources.get(change.path))
            for change in self.changes
            if change.after is not None or change.path in deleted
        ]


def rebase(change: FileChange, current: bytes | None) -> FileChange | None:
    """The change as it applies to other bytes than its own `before`; None on a conflict."""
    before, after = change.before, change.after
    if current not in (before, after):
        if before is None or after is None or current is None or is_binary(current):
            return None
        if (after := merge(before, after, current)) is None:
            return None
    return change.model_copy(update={"before": current, "after": after})


def combined(writes: Sequence[ChangeSet]) -> ChangeSet:
    """The net change of these writes, oldest first, without what others changed between them."""
    net: dict[str, FileChange] = {}
    for write in reversed(writes):
        for change, back in zip(write.changes, write.inverse().changes, strict=True):
            later = net.get(change.path, change)
            before = (rebase(back, later.before) or back).after
            update = {"before": before, "moved_from": later.moved_from or change.moved_from}
            net[change.path] = later.model_copy(update=update)
    return ChangeSet.of(net.values())


def reversed_on_disk(root: Path, writes: Iterable[ChangeSet]) -> ChangeSet:
    """What takes these writes, newest first, back from the files as they are now."""
    net: dict[str, FileChange] = {}
    for step in (change for write in writes for change in write.inverse().changes):
        planned = net.get(step.path)
        before = planned.before if planned else replaceable_bytes(root, step.path)
        merged = rebase(step, planned.after if planned else before)
        if merged is None:
            raise ToolError(
                f"{step.path} has been changed since, and that work would be lost. "
                "Take that change out, or edit the file by hand."
            )
        mode = mode_of(root, step.path) or step.mode
        origin = step.moved_from or (planned.moved_from if planned else None)
        update = {"before": before, "mode": mode, "moved_from": origin}
        net[step.path] = merged.model_copy(update=update)
    return ChangeSet.of(net.values())


def _holds(root: Path, path: str, data: bytes | None) -> bool:
    try:
        return replaceable_bytes(root, path) == data
    except ToolError:
        return False
