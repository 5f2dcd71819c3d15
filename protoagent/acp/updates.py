"""A run's events as the protocol's updates. The narrator's steps become tool calls."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from acp import schema

from agents.core import events
from agents.core.actions import Capability, Ruling
from agents.core.messages import ToolCall
from agents.core.outcome import Obligation
from agents.core.records import new_id
from agents.workspace.command_output import as_shown
from protoagent.acp.actions import shown_action, text_content
from protoagent.acp.client import EditorClient, text_block
from protoagent.services.display import fenced, obligation_words, visible
from protoagent.services.story import calls
from protoagent.services.story.closing import closing_lines
from protoagent.services.story.narrator import Narrator
from protoagent.services.story.step import StoryStep

SHOWN_CHARACTERS = 8_000
MILLISECONDS_BETWEEN_OUTPUTS = 250
_KINDS: dict[calls.Verb, schema.ToolKind] = {
    calls.READ: "read",
    calls.LIST: "search",
    calls.SEARCH: "search",
    calls.LOOK_UP: "search",
}


class UpdateSender:
    def __init__(self, client: EditorClient, root: Path) -> None:
        self._client, self._root = client, root
        self._narrator = Narrator(self)
        self._event: events.RunEvent = events.Notice(text="")
        self._ids: WeakKeyDictionary[StoryStep, str] = WeakKeyDictionary()
        self.open_action: str | None = None
        """The tool call of the action that is being decided or carried out."""
        self._writes = False
        self._reply = ""
        self._thinker: str | None = None
        self._output_at = 0
        self._waiting: tuple[str, str] | None = None

    def paragraph(self, text: str) -> None:
        self._client.say(f"\n\n{text}\n\n")

    def on_event(self, event: events.RunEvent) -> None:
        self._event = event
        self._end_wait(event)
        self._follow_action(event)
        self._narrator.on_event(event)
        self._follow_words(event)
        match event:
            case events.ContractSet() | events.ObligationsUpdated():
                self._plan(event.obligations)
            case events.ModelRequested() if not self._narrator.is_worker(event):
                self._client.update(schema.UsageUpdate(used=event.tokens, size=event.window))
            case events.RunFinished():
                self._plan(event.receipt.obligations)
                self._close(event)

    def end_turn(self) -> None:
        self._event = events.Notice(text="")
        self._end_wait(self._event)
        self._end_action("failed")
        self._narrator.end_all()

    def show(self, step: StoryStep) -> None:
        event = self._event
        if step not in self._ids and isinstance(event, events.ChangesApplied):
            self._end_action("completed", step.line)
        elif step not in self._ids and isinstance(event, events.ActionDecided):
            self._end_action("failed", step.line)
        elif step not in self._ids and step.wraps and not (step.is_check or step.output):
            self.paragraph(visible(step.line))
        elif step in self._ids:
            self._client.update(schema.ToolCallProgress(**self._fields(step)))
        else:
            self._ids[step] = new_id()
            self._client.update(schema.ToolCallStart(**self._fields(step), **self._origin(step)))

    def show_output(self, step: StoryStep, text: str) -> None:
        """Each update carries the whole output again, so they are spaced out."""
        if self._event.timestamp - self._output_at >= MILLISECONDS_BETWEEN_OUTPUTS:
            self._output_at = self._event.timestamp
            self.show(step)

    def _fields(self, step: StoryStep) -> dict[str, Any]:
        status = {"running": "in_progress", "warning": "failed", "bad": "failed"}
        output = as_shown(step.output.text[-SHOWN_CHARACTERS:]) if step.output else ""
        text = output or "\n".join(step.details)[:SHOWN_CHARACTERS] or step.problem
        title = " ".join(step.line.split())[:200] + (f" ({step.role})" if step.role else "")
        return {
            "tool_call_id": self._ids[step],
            "title": visible(title),
            "status": status.get(step.state, "completed"),
            "content": [text_content(fenced(visible(text)))] if text else [],
        }

    def _origin(self, step: StoryStep) -> dict[str, Any]:
        match event := self._event:
            case events.ToolStarted():
                kind = _KINDS.get(calls.describe_call(event.call)[0], "other")
                return {"kind": kind, "locations": self._locations(event.call)}
            case events.ModelRequested():
                return {"kind": "search"}
        return {"kind": "execute"}

    def _locations(self, call: ToolCall) -> list[schema.ToolCallLocation]:
        given = calls.given_arguments(call)
        path, line = given.get("path"), given.get("start")
        if not isinstance(path, str) or not path:
            return []
        line = line if isinstance(line, int) and 0 < line < 2**31 else None
        return [schema.ToolCallLocation(path=visible(str(self._root / path)), line=line)]

    def _follow_action(self, event: events.RunEvent) -> None:
        match event:
            case events.ActionProposed():
                # An approved change that went stale was never written.
                self._end_action("failed")
                self._writes = event.action.capability == Capability.WRITE
                if self._writes or event.ruling is not Ruling.ALLOW:
                    self.open_action, shown = new_id(), shown_action(event.action, self._root)
                    self._client.update(
                        schema.ToolCallStart(
                            tool_call_id=self.open_action, status="pending", **shown
                        )
                    )
            case events.ActionDecided() if event.decision.approved and not self._writes:
                self._end_action("completed")

    def _end_action(self, status: schema.ToolCallStatus, title: str | None = None) -> None:
        if id := self.open_action:
            self.open_action, title = None, title and visible(title)
            self._client.update(
                schema.ToolCallProgress(tool_call_id=id, status=status, title=title)
            )

    def _follow_words(self, event: events.RunEvent) -> None:
        """Workers think side by side, and only one is followed at a time."""
        leads = not self._narrator.is_worker(event)
        match event:
            case events.TextDelta() if leads:
                self._reply += event.text
                self._client.say(event.text)
            case events.ThinkingDelta() if self._thinker in (None, event.frame_id):
                self._thinker = event.frame_id
                self._client.update(schema.AgentThoughtChunk(content=text_block(event.text)))
            case events.ModelReplied() | events.Retrying() if self._thinker == event.frame_id:
                self._thinker = None
            case events.ModelRequested() | events.RunStarted() if leads:
                self._client.say("\n\n" * bool(self._reply))
                self._reply, self._thinker = "", None
            case events.Progress(phase="downloading" | "loading" | "indexing"):
                self._show_wait(event)

    def _show_wait(self, event: events.Progress) -> None:
        share = f" {100 * (event.done or 0) // event.total}%" if event.total else ""
        title = visible(f"{event.phase.capitalize()} {event.detail}".strip() + share)
        id, shown = self._waiting or (new_id(), "")
        kind = schema.ToolCallProgress if self._waiting else schema.ToolCallStart
        if title != shown:
            self._client.update(kind(tool_call_id=id, title=title, status="in_progress"))
        self._waiting = id, title

    def _end_wait(self, event: events.RunEvent) -> None:
        if self._waiting and not isinstance(event, events.Progress):
            id, self._waiting = self._waiting[0], None
            self._client.update(schema.ToolCallProgress(tool_call_id=id, status="completed"))

    def _plan(self, obligations: Sequence[Obligation]) -> None:
        entries = [
            schema.PlanEntry(
                content=visible("Not done: " * (each.status == "unmet") + obligation_words(each)),
                priority="medium" if each.kind == "step" else "high",
                status="completed" if each.status == "met" else "pending",
            )
            for each in obligations
            if each.status == "unmet" or (each.kind != "context" and each.status != "noted")
        ]
        if entries:
            self._client.update(schema.AgentPlanUpdate(entries=entries))

    def _close(self, finished: events.RunFinished) -> None:
        verdict, *facts = closing_lines(finished)
        if finished.answer not in ("", self._reply.strip(), verdict):
            self.paragraph(finished.answer)
        self._reply = ""
        self.paragraph("  \n".join([f"**{verdict}**", *facts]))
