"""An action as the editor shows it: native diffs, what the rehearsal found, and the choices."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from acp import schema

from agents.core.actions import Capability, RunAction
from agents.core.outcome import CheckResult, FileChange
from agents.deck.planning import APPROVE_PLAN
from agents.workspace.text import TextFile, is_binary
from context_loom.unsaved import known_unsaved
from protoagent.acp.client import text_block
from protoagent.services.consent import can_always_allow
from protoagent.services.display import check_line, fenced, visible
from protoagent.services.story.errors import error_excerpt

_KINDS: dict[str, schema.ToolKind] = {
    Capability.WRITE: "edit",
    Capability.RUN: "execute",
    Capability.WEB: "fetch",
    Capability.READ_OUTSIDE: "read",
    APPROVE_PLAN: "switch_mode",
}


def shown_action(action: RunAction, root: Path) -> dict[str, Any]:
    """The fields of its tool call."""
    content, files = action.artifact.content, []
    title, body = action.title, [text_content(fenced(visible(content)))]
    if action.capability == Capability.WRITE and action.changes:
        files = [schema.ToolCallLocation(path=str(root / each.path)) for each in action.changes]
        body = list(_diffs(action.changes, root))
    elif action.capability == APPROVE_PLAN:
        body = [text_content(visible(_text(action.changes[0].after)))]
    elif action.capability == Capability.RUN:
        title = content
    notes = [*map(_check_text, action.checks), action.caution, action.reason]
    if action.capability == Capability.WRITE and not action.checks:
        notes.append("Not tested.")
    if unsaved := [each.path for each in files if Path(each.path) in known_unsaved()]:
        notes.append(f"This also saves what the editor holds of {', '.join(unsaved)}.")
    # Some editors show only the title and the first item, so the title has what must be known.
    title = " · ".join(filter(None, [title, *map(check_line, action.checks), action.caution]))
    return {
        "title": visible(title),
        "kind": _KINDS.get(action.capability, "other"),
        "content": [*body, *(text_content(visible(note)) for note in notes if note)],
        "locations": files,
    }


def choices(action: RunAction) -> list[schema.PermissionOption]:
    """One of each kind at most: some editors bind a key to the kind, and hide the names."""
    writes = action.capability == Capability.WRITE
    offered = [option("yes", "Apply" if writes else "Allow", "allow_once")]
    if writes and not action.caution:
        offered.append(option("always", "Apply, and all further edits", "allow_always"))
    elif can_always_allow(action):
        offered.append(option("always", "Always allow this command", "allow_always"))
    return [*offered, option("no", "Reject", "reject_once")]


def option(id: str, name: str, kind: schema.PermissionOptionKind) -> schema.PermissionOption:
    return schema.PermissionOption(option_id=id, name=name, kind=kind)


def text_content(text: str) -> Any:
    return schema.ContentToolCallContent(content=text_block(text))


def _check_text(check: CheckResult) -> str:
    error = error_excerpt(check.output) if check.outcome == "failed" else ""
    return check_line(check) + (f"\n{fenced(error)}" if error else "")


def _diffs(changes: Iterable[FileChange], root: Path) -> Iterable[Any]:
    for change in changes:
        yield schema.FileEditToolCallContent(
            path=str(root / change.path),
            old_text=None if change.before is None else _text(change.before),
            new_text=_text(change.after),
        )
        # The protocol's diff cannot say these.
        if change.after is None:
            yield text_content(f"Deletes {visible(change.path)}.")
        elif change.moved_from:
            yield text_content(visible(f"Moves {change.moved_from} to {change.path}."))


def _text(data: bytes | None) -> str:
    if data and is_binary(data):
        return f"({len(data):,} bytes that are not text)\n"
    return TextFile("", data or b"").text
