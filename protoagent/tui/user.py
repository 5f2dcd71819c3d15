"""The user's side of a run: each thing that it asks becomes a dialog."""

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from textual.app import App

from agents.core.actions import DIFF, ApprovalDecision, Capability, RunAction
from agents.deck.planning import APPROVE_PLAN
from protoagent.services.consent import can_always_allow, offered_prefix
from protoagent.services.display import visible
from protoagent.tui.editor import edit
from protoagent.tui.screens.dialog import Dialog
from protoagent.tui.screens.prompts import Choice, InputDialog, Page
from protoagent.tui.screens.review import HunkMarks, Review
from protoagent.tui.transcript.entries import Answer
from protoagent.tui.view.canvas import literal, one_line
from protoagent.tui.view.entry import CodeItem

T = TypeVar("T")
HEADINGS: dict[str, str] = {
    Capability.RUN: "Run this command?",
    Capability.REMEMBER: "Remember this?",
    Capability.MCP: "Call this tool?",
}


class DialogHost(Protocol):
    def __call__(self, dialog: Dialog[T]) -> Awaitable[T]: ...


@dataclass
class ScreenUser:
    ask: DialogHost
    app: App[Any]
    request: str = ""
    """What the changes under review were asked for with."""
    _marks: HunkMarks | None = None

    async def decide(self, action: RunAction) -> ApprovalDecision:
        if action.capability == APPROVE_PLAN:
            return await self._decide_plan(action)
        if action.artifact.media_type == DIFF:
            review, self._marks = Review(action, self.request, self._marks), None
            decision = await self.ask(review)
            self._marks = review.marks if decision.edited else None
            return decision
        return await self._decision(action, await self.ask(permission_prompt(action)))

    async def _decide_plan(self, action: RunAction) -> ApprovalDecision:
        (draft,) = action.changes
        plan = draft.after or b""
        while (
            key := await self.ask(plan_page(self.request, plan.decode(errors="replace")))
        ) == "e":
            if (edited := edit(self.app, plan, draft.path)) not in (None, plan):
                return ApprovalDecision.edit(action, {draft.path: edited or b""})
        return await self._decision(action, key)

    async def _decision(self, action: RunAction, key: str) -> ApprovalDecision:
        if key == "r":
            reason = InputDialog("Deny, with a reason", literal("What should be done instead?"))
            return ApprovalDecision.deny(action, await self.ask(reason))
        if key == "n":
            return ApprovalDecision.deny(action)
        return ApprovalDecision.approve(action, remember=key in ("a", "s"), prefix=key == "s")

    async def answer(self, question: str) -> str:
        return await self.ask(InputDialog("A question for you", Answer(question)))

    async def confirm(self, question: str) -> bool:
        keys = {"y": "yes", "n": "no"}
        return await self.ask(Choice("Your choice", literal(question), keys=keys)) == "y"


def plan_page(request: str, plan: str) -> Page:
    keys = {"y": "carry it out", "e": "edit", "r": "ask for changes", "n": "drop it"}
    return Page("Plan", one_line(f"❯ {request}", "bold"), Answer(plan), keys=keys)


def permission_prompt(action: RunAction) -> Choice:
    keys = {"y": "allow", "n": "deny", "r": "deny with a reason"}
    if can_always_allow(action):
        keys["a"] = "always in this project"
    if prefix := offered_prefix(action):
        keys["s"] = f"always `{visible(prefix)} …`"
    is_command = action.capability == Capability.RUN
    content = [] if is_command else [literal(action.title, "bold")]
    if action.reason:
        content.append(literal(action.reason, "muted"))
    if action.caution:
        content.append(literal(action.caution, "warning"))
    effect = CodeItem(action.artifact.content, "bash" if is_command else "text")
    return Choice(HEADINGS.get(action.capability, "Allow this?"), *content, effect, keys=keys)
