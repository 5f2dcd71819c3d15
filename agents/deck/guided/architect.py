"""The guided Architect: it locates the change and hands it to Coder, or answers from the pack."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from agents.core.agent import Driver
from agents.core.agent_context import AgentContext
from agents.core.messages import AssistantMessage, ToolCall, ToolResultMessage, UserMessage
from agents.core.outcome import Status, Stop
from agents.core.state import Frame
from agents.deck.guided.answers import answer
from agents.deck.guided.locating.choice import settle
from agents.deck.guided.locating.locator import Locator, Step
from agents.deck.guided.locating.names import mentions
from agents.deck.guided.project import Project
from agents.deck.guided.refusals import Unclear
from agents.deck.guided.wording import Wording
from agents.deck.places import Place
from context_loom.words import split_words

_POINTING_BACK = r"same (?:for|thing|change|to|in)\b|likewise|\w*selbe|gleiche|mism|même|stess"
_REPEATING = frozenset(split_words("same thing again likewise well please next ok change"))


@dataclass(frozen=True)
class GuidedArchitect:
    project: Project
    otherwise: Driver | None = None
    """Leads instead wherever the target is not clear."""

    async def next(self, context: AgentContext) -> AssistantMessage:
        frame = context.frame
        if self.otherwise and frame.parts.get("relayed"):
            return await self.otherwise.next(context)
        if frame.parts.get("delegated") or context.state.receipt.files:
            return _conclude(context, frame)
        try:
            reply = await self._open(context, frame)
        except Unclear as unclear:
            if not self.otherwise:
                raise Stop(Status.INCOMPLETE, str(unclear)) from None
            frame.parts["relayed"] = True
            return await self.otherwise.next(context)
        frame.parts["delegated"] = said(frame) if reply.calls else ""
        return reply

    async def _open(self, context: AgentContext, frame: Frame) -> AssistantMessage:
        request = said(frame)
        can_edit = any(tool.name == "coder" for tool in context.agent.tools)
        if is_question(context, frame) or not can_edit:
            if self.otherwise:
                raise Unclear
            return await answer(context, self.project, request, _earlier_request(frame))
        task, steps = await asyncio.to_thread(self._plan, request, _last_delegation(frame))
        if self.otherwise and (context.state.expect != "change" or any(len(s) > 1 for s in steps)):
            raise Unclear
        places = [await settle(context, self.project, task, step) for step in steps]
        frame.parts["located"] = [task]
        return AssistantMessage.calling("coder", task=task, files=list(map(str, places)))

    def _plan(self, request: str, last: ToolCall | None) -> tuple[str, list[Step]]:
        if last is None:
            return request, Locator(self.project, Wording(request)).steps()
        recent = [Place.parse(str(entry)) for entry in last.arguments.get("files") or ()]
        steps = Locator(self.project, Wording(request), recent).steps()
        return self._follow_up(request, str(last.arguments.get("task", "")), recent), steps

    def _follow_up(self, request: str, earlier: str, recent: Sequence[Place]) -> str:
        """Spell out a request that only points back, such as `now the same for add_tax`."""
        wording = Wording(request)
        named = [mention.name.text for mention in mentions(self.project, wording)]
        rest = wording.words - set(split_words(" ".join(named)))
        if not named or not rest <= _REPEATING:
            leans = wording.hints(_POINTING_BACK)
            return f"Earlier request: {earlier}\nNow: {request}" if leans else request
        task = Wording(earlier).prose
        for old in (place.symbol for place in recent if place.symbol):
            name = re.escape(old.rpartition(".")[2])
            task = re.sub(rf"(?<![\w.])(?:\w+\.)?{name}\b", " and ".join(named), task)
        return task if named[0] in task else f"{task} (now for {' and '.join(named)})"


def is_question(context: AgentContext, frame: Frame) -> bool:
    expect = context.state.expect
    return expect == "answer" or (expect == "open" and said(frame).endswith(("?", "？")))


def said(frame: Frame) -> str:
    """The task, with what the user has added to it since."""
    added = [m.text for m in frame.turn if isinstance(m, UserMessage) and m.source == "user"]
    return "\n".join([frame.task.text, *added]).strip()


def _conclude(context: AgentContext, frame: Frame) -> AssistantMessage:
    """Coder's own account, which the runtime wrote. The receipt follows it in any case."""
    if frame.parts.get("delegated") not in (None, "", said(frame)):
        context.notice("What you added came too late for this change. Send it again.")
    results = [m for m in frame.turn if isinstance(m, ToolResultMessage)]
    result = ([m for m in results if not m.is_error] or results)[-1]
    if context.state.blocker is None and not context.state.receipt.files:
        raise Stop(Status.INCOMPLETE, f"No change was made. {result.text}")
    if context.state.receipt.partial:
        # The account was given before the user left some of it out.
        paths = ", ".join(file.path for file in context.state.receipt.files)
        return AssistantMessage.of(f"Made the changes that you kept, in {paths}.")
    return AssistantMessage.of(frame.worker_results[-1].summary)


def _last_delegation(frame: Frame) -> ToolCall | None:
    history = frame.messages[: -len(frame.turn) - 1]
    calls = [call for m in history if isinstance(m, AssistantMessage) for call in m.calls]
    return next((call for call in reversed(calls) if call.name == "coder"), None)


def _earlier_request(frame: Frame) -> str:
    history = frame.messages[: -len(frame.turn) - 1]
    asked = [m.text for m in history if isinstance(m, UserMessage) and m.source == "user"]
    return asked[-1] if asked else ""
