"""The RunContract: what the run has to show before it may be called complete."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.core.agent_context import AgentContext
from agents.core.events import ContractSet
from agents.core.messages import UserMessage
from agents.core.outcome import Status, Verdict
from agents.core.state import RunState
from agents.deck.intent import from_model
from agents.deck.phrasing import from_wording

NUDGE = (
    "No file has changed, so the request is not met. Make the change through your tools, "
    "or call report_blocker."
)


@dataclass(frozen=True)
class RunContract:
    """Judges by the receipt alone. It never narrows what the agents may do."""

    checks: Sequence[str] = ()

    async def agree(self, context: AgentContext) -> None:
        """Settle what the request wants, unless the user has said, and show it."""
        state, reason = context.state, "as you set it"
        if state.expect is None:
            history = context.conversation.history() if context.conversation else []
            earlier = [m.text for m in history if isinstance(m, UserMessage) and m.source == "user"]
            state.expect, reason = from_wording(state.request, earlier), "from the wording"
        if state.expect == "open":
            state.expect = await from_model(context)
            reason = "nothing settles it" if state.expect == "open" else "as the model reads it"
        context.emit(ContractSet(expect=state.expect, reason=reason, checks=tuple(self.checks)))

    def judge(self, state: RunState, answer: str) -> Verdict:
        receipt = state.receipt
        if state.blocker is not None:
            return Verdict(Status.BLOCKED, state.blocker)
        if receipt.files:
            good = {check.command for check in receipt.checks if check.outcome != "failed"}
            if unmet := [command for command in self.checks if command not in good]:
                return Verdict(Status.INCOMPLETE, f"The change has not passed `{unmet[0]}`.")
            return Verdict(Status.COMPLETED)
        if state.expect == "change":
            return Verdict(Status.INCOMPLETE, "A change was asked for, and none was made.", NUDGE)
        return (
            Verdict(Status.COMPLETED) if answer else Verdict(Status.INCOMPLETE, "No answer came.")
        )
