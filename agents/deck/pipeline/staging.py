"""The ordinary tool calls that stage a draft, so that hooks and grants apply as for any model."""

from collections.abc import Iterator

from agents.core.errors import ToolError
from agents.core.messages import ToolCall
from agents.core.state import Frame
from agents.deck.pipeline.view import CodeView
from agents.tools.seen import mark_seen
from agents.workspace.alignment import differences

CONTEXT_LINES = 3


def staging_calls(frame: Frame, real: CodeView, draft: CodeView) -> Iterator[ToolCall]:
    changes = [
        c for path, c in draft.workspace.staged.items() if real.workspace.staged.get(path) != c
    ]
    moves = {
        c.path: c.moved_from
        for c in changes
        if c.moved_from and real.workspace.exists(c.moved_from)
    }
    reverted = [path for path in real.workspace.staged if path not in draft.workspace.staged]
    for path in [*(change.path for change in changes), *reverted]:
        if source := moves.get(path):
            yield ToolCall(name="move_file", arguments={"path": source, "to": path})
        if not draft.workspace.exists(path):
            if path not in moves.values():
                yield ToolCall(name="delete_file", arguments={"path": path})
        elif (after := draft.text(path)) != (before := real.text(source or path)):
            mark_seen(frame, path, before)
            yield _smallest_call(real, path, before, after)


def _smallest_call(real: CodeView, path: str, before: str, after: str) -> ToolCall:
    """`edit_file` on the changed lines, if those and a few around them occur once."""
    old, new = before.split("\n"), after.split("\n")
    blocks = differences(old, new)
    start = max(blocks[0].start - CONTEXT_LINES, 0)
    pair = {
        "old": "\n".join(old[start : blocks[-1].end + CONTEXT_LINES]),
        "new": "\n".join(new[start : blocks[-1].new_end + CONTEXT_LINES]),
    }
    try:
        trial = real.draft().workspace
        trial.edit(path, pair["old"], pair["new"])
        if before.strip() and trial.read(path) == after:
            return ToolCall(name="edit_file", arguments={"path": path, **pair})
    except ToolError:
        pass
    return ToolCall(name="write_file", arguments={"path": path, "content": after})
