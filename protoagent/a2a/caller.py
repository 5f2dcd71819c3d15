"""The calling agent in the user's place. Each question is the task's input-required state."""

import asyncio

from agents.core.actions import ApprovalDecision, Capability, RunAction
from protoagent.services.display import check_line
from protoagent.services.pausing import PausableJob

SECONDS_FOR_A_REPLY = 3_600
_YES, _NO = ("yes", "y", "approve", "approved"), ("no", "n", "deny", "reject", "")


class CallingAgent:
    def __init__(self, job: PausableJob) -> None:
        self._job = job
        self.question = ""
        self.action: RunAction | None = None

    async def decide(self, action: RunAction) -> ApprovalDecision:
        if action.caution:
            # Only a person may approve it, and nothing shows that the caller is one.
            return ApprovalDecision.deny(action)
        writes = action.capability == Capability.WRITE
        shown = "The artifact `change` holds the diff." if writes else action.artifact.content
        lines = [action.title, shown, action.reason, *map(check_line, action.checks)]
        lines.append("Reply yes, no, or with what should be different.")
        reply = await self._ask("\n".join(filter(None, lines)), action)
        if _word(reply) in _YES:
            return ApprovalDecision.approve(action)
        return ApprovalDecision.deny(action, "" if _word(reply) in _NO else reply)

    async def answer(self, question: str) -> str:
        return await self._ask(question, None)

    async def confirm(self, question: str) -> bool:
        return _word(await self._ask(f"{question} Reply yes or no.", None)) in _YES

    async def _ask(self, question: str, action: RunAction | None) -> str:
        self.question, self.action = question, action
        try:
            async with asyncio.timeout(SECONDS_FOR_A_REPLY):
                return await self._job.wait_for_reply()
        except TimeoutError:
            raise asyncio.CancelledError from None


def _word(reply: str) -> str:
    return reply.strip().rstrip(".!").lower()
