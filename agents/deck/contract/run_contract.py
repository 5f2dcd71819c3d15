"""Agree the obligations before the work, and give the verdict on them after it."""

import asyncio
from collections.abc import Sequence

from agents.core.agent_context import AgentContext
from agents.core.events import ContractSet
from agents.core.messages import ToolResultMessage, UserMessage
from agents.core.outcome import Obligation, Status, Verdict
from agents.core.state import RunState
from agents.deck.attachments import Attachment
from agents.deck.contract.review import Reviewer, is_weak
from agents.deck.indexing import ready_loom
from agents.deck.obligations.citations import AnswerEvidence
from agents.deck.plans import PlanState
from agents.deck.request import ContractState, Reading, english, read_request
from agents.deck.request.questions import settle_kinds
from agents.deck.request.reading import may_want_a_change
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet
from context_loom import Loom

NO_ANSWER = "No answer came."
NO_CHANGE = (
    "No file has changed, so the request is not met. Make the change through your tools, "
    "or call report_blocker."
)


@frozen
class RunContract:
    """Judges by the receipt alone. It never narrows what the agents may do."""

    loom: Loom
    reviewer: Reviewer

    async def agree(self, context: AgentContext) -> None:
        """Read the request, once, and show what it obliges the run to do."""
        state, saved = context.state, context.state.part(ContractState)
        if not saved.reading.parts:  # An approved plan supplies its own.
            loom = await ready_loom(self.loom, context)
            saved.reading = await asyncio.to_thread(read_request, state.request, loom)
        reason = "from the wording"
        if state.expect in ("change", "answer"):
            saved.reading, reason = _as_set(saved.reading, state.expect), "as you set it"
            saved.kinds_asked = True
        elif not saved.reading.is_settled and (before := _followed_up(context)):
            saved.reading = _as_set(
                saved.reading, "change" if may_want_a_change(before) else "answer"
            )
            reason, saved.kinds_asked = "like the request before it", True
        elif not saved.reading.is_settled:
            reason = "presumed"
            # The runtime leads a weak model, and has to know at once which way to go.
            if is_weak(state) and await self._ask_kinds(context):
                reason = "as the model reads it"
        await self._announce(context, reason)

    async def reconsider(self, context: AgentContext) -> None:
        """The lead has ended its turn. Ask about a presumed order if no change has come of it."""
        saved = context.state.part(ContractState)
        due = not (saved.kinds_asked or saved.reading.is_settled or context.state.receipt.files)
        before = saved.reading.expect
        due = due and not (before == "open" and context.state.receipt.commands)
        if due and await self._ask_kinds(context) and saved.reading.expect != before:
            await self._announce(context, "as the model reads it")

    def judge(self, state: RunState, answer: str) -> Verdict:
        receipt, saved = state.receipt, state.part(ContractState)
        evidence = AnswerEvidence(answer, self.reviewer.workspace, _seen(state))
        receipt.obligations = [_closed(each, state, evidence) for each in receipt.obligations]
        if state.blocker is not None:
            return Verdict(Status.BLOCKED, state.blocker)
        unmet = [each for each in receipt.obligations if each.status == "unmet"]
        if not unmet:
            shown = answer or receipt.files or receipt.commands
            return Verdict(
                Status.COMPLETED if shown else Status.INCOMPLETE, "" if shown else NO_ANSWER
            )
        first = unmet[0]
        if first.kind == "change" and not receipt.files:
            return Verdict(
                Status.INCOMPLETE, "A change was asked for, and none was made.", NO_CHANGE
            )
        tried = saved.reworks or any(step.failure for step in saved.steps)
        fresh = [each for each in unmet if _deserves_a_try(each, state, tried=bool(tried))]
        reason = (
            f"Not done: “{first.text}”. {first.detail}" if first.part is not None else first.detail
        )
        return Verdict(Status.INCOMPLETE, reason, unmet_text(fresh) if fresh else "")

    async def _ask_kinds(self, context: AgentContext) -> bool:
        saved = context.state.part(ContractState)
        earlier = _earlier_requests(context)
        settled = await settle_kinds(context, saved.reading, earlier, weak=is_weak(context.state))
        saved.reading, saved.kinds_asked = settled or saved.reading, True
        return settled is not None

    async def _announce(self, context: AgentContext, reason: str) -> None:
        state = context.state
        state.expect = state.part(ContractState).reading.expect
        state.receipt.obligations = await self.reviewer.review(context, ChangeSet(), final=False)
        checks = tuple(check.command for check in self.reviewer.verifier.checks)
        obligations = tuple(state.receipt.obligations)
        context.emit(
            ContractSet(expect=state.expect, reason=reason, checks=checks, obligations=obligations)
        )


def unmet_text(unmet: Sequence[Obligation]) -> str:
    """For the model."""
    lines = (
        f"- “{each.text}”: {each.detail}" if each.part is not None else f"- {each.detail}"
        for each in unmet
    )
    return "The request is not met yet:\n" + "\n".join(lines)


def _earlier_requests(context: AgentContext) -> list[str]:
    history = context.conversation.history() if context.conversation else []
    said = (m.text for m in history if isinstance(m, UserMessage) and m.source == "user")
    return [text for text in said if text != context.state.request]


def _followed_up(context: AgentContext) -> str:
    """The earlier request that "the same for this one" stands for."""
    follows = english.FOLLOW_UP.search
    own = [text for text in _earlier_requests(context) if not follows(text)]
    return own[-1] if own and follows(context.state.request) else ""


def _as_set(reading: Reading, expect: str) -> Reading:
    if reading.expect == expect:
        return reading
    wanted = [i for i, part in enumerate(reading.parts) if part.kind != "context"]
    for index in wanted or range(len(reading.parts)):
        reading = reading.with_kind(index, "change" if expect == "change" else "answer")
    return reading


def _seen(state: RunState) -> str:
    shown = (m for frame in state.frames[:1] for m in frame.messages)
    # A worker's findings are a model's words too.
    output = (m for m in shown if isinstance(m, ToolResultMessage) and m.tool_name != "explorer")
    return "\n".join([state.request, *(message.text for message in output)])


def _closed(obligation: Obligation, state: RunState, evidence: AnswerEvidence) -> Obligation:
    """At a turn's end nothing is still open."""
    if obligation.kind == "answer":
        status, detail = _answered(obligation, state, evidence)
        return obligation.model_copy(update={"status": status, "detail": detail})
    if obligation.status != "open":
        return obligation
    if obligation.kind in ("kept", "check") and not state.receipt.files:
        return obligation.model_copy(update={"status": "noted", "detail": "Nothing has changed."})
    missing = {
        "run": "No command has run for it.",
        "check": f"The change has not passed `{obligation.text}`.",
    }
    detail = missing.get(obligation.kind, "Nothing has changed.")
    return obligation.model_copy(update={"status": "unmet", "detail": detail})


def _answered(question: Obligation, state: RunState, evidence: AnswerEvidence) -> tuple[str, str]:
    if not evidence.answer:
        is_met = state.receipt.files and state.expect == "answer"
        return ("met", "") if is_met else ("unmet", NO_ANSWER)
    # A plan speaks of files that are yet to be, and a review is held to the lines of its diff.
    of_other_files = state.part(PlanState).drafting or state.part(Attachment).line_counts
    # After a write, lines that were cited may have moved.
    if state.receipt.files or of_other_files or question.part is None:
        return "met", ""
    return evidence.judge(state.part(ContractState).reading.parts[question.part])


def _deserves_a_try(unmet: Obligation, state: RunState, *, tried: bool) -> bool:
    """Not what has been sent back already, nor a command whose result is in."""
    if unmet.kind == "run":
        return not any(f"`{command}`" in unmet.detail for command in state.receipt.commands)
    if unmet.kind == "answer":
        return bool(state.receipt.files) or unmet.detail != NO_ANSWER
    return unmet.kind != "check" and not tried
