"""The ordinary tool calls that stage a draft, so that hooks and grants apply as for any model."""

from collections.abc import Iterator
from contextlib import suppress

from agents.core.errors import ToolError
from agents.core.messages import AssistantMessage, ToolCall
from agents.core.state import Frame
from agents.deck.pipeline.steps import Unclear
from agents.deck.pipeline.view import CodeView
from agents.deck.pipeline.work import Work
from agents.tools.seen import mark_seen
from agents.workspace.alignment import differences

CONTEXT_LINES = 3


def staging_calls(frame: Frame, real: CodeView, draft: CodeView) -> Iterator[ToolCall]:
    old, new = real.workspace.staged, draft.workspace.staged
    paths = [path for path in {**new, **old} if old.get(path) != new.get(path)]
    origins = {path: new[path].moved_from for path in paths if path in new}
    moves = {path: was for path, was in origins.items() if was and real.workspace.exists(was)}
    for path in paths:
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
    with suppress(ToolError):
        trial = real.draft().workspace
        trial.edit(path, pair["old"], pair["new"])
        if before.strip() and trial.read(path) == after:
            return ToolCall(name="edit_file", arguments={"path": path, **pair})
    return ToolCall(name="write_file", arguments={"path": path, "content": after})


def refused_calls(work: Work, *, has_repeated: bool) -> tuple[ToolCall, ...]:
    """A call that a tool only doubts is staged when it is made again."""
    replies = [m for m in work.context.frame.turn if isinstance(m, AssistantMessage)]
    errors = {result.tool_call_id: result.text for result in work.results if result.is_error}
    calls = [c for m in replies[-1:] for c in m.calls if c.id in errors and "path" in c.arguments]
    if calls and has_repeated:
        raise Unclear(errors[calls[0].id].split("\n", 1)[-1])
    return tuple(ToolCall(name=call.name, arguments=call.arguments) for call in calls)
