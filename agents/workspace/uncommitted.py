"""Separate a conversation's uncommitted edits to one file from everybody else's."""

from collections.abc import Sequence

from agents.core.errors import ProtoAgentError
from agents.core.outcome import FileChange
from agents.workspace.alignment import differences, split_lines
from agents.workspace.changes import rebase


class OverlapError(ProtoAgentError):
    """The edits cannot be told from other uncommitted changes."""


def version_to_commit(
    edits: Sequence[FileChange], head: bytes | None, on_disk: bytes | None
) -> bytes | None:
    """`head` with those of the edits, oldest first, that it lacks."""
    if on_disk == head:
        return head
    # The edits before one that started from the committed version were committed or given up.
    edits = edits[max((n for n, edit in enumerate(edits) if edit.before == head), default=0) :]
    all_committed = False
    for count in reversed(range(len(edits) + 1)):
        try:
            if count and not survives(
                edits[0].before, _applied(edits[:count], edits[0].before), head
            ):
                continue
            result = _applied(edits[count:], head)
        except OverlapError:
            continue
        if result == head:
            # Edits that cancel out look committed too, so a shorter count may still yield some.
            all_committed = True
        elif survives(head, result, on_disk):
            return result
    if all_committed:
        return head
    raise OverlapError


def survives(before: bytes | None, after: bytes | None, later: bytes | None) -> bool:
    """Whether the change from `before` to `after` is still whole in a later version."""
    if after in (before, later):
        return True
    if after is None or later is None:
        return False
    lines = split_lines(after)
    others = differences(lines, split_lines(later))
    return not any(
        other.start < own.new_end and own.new_start < other.end
        if own.new_start < own.new_end
        else other.start <= own.new_start <= other.end
        for own in differences(split_lines(before or b""), lines)
        for other in others
    )


def _applied(edits: Sequence[FileChange], data: bytes | None) -> bytes | None:
    for edit in edits:
        if (merged := rebase(edit, data)) is None:
            raise OverlapError
        data = merged.after
    return data
