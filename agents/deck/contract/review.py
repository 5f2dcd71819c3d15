"""Draw up the list of obligations from all the evidence that the run holds."""

import asyncio
import re

from agents.core.agent_context import AgentContext
from agents.core.outcome import Obligation, Receipt
from agents.core.state import RunState
from agents.deck.obligations import judge_change
from agents.deck.obligations.commands import command_behind, judge_commands
from agents.deck.obligations.doubts import Doubts
from agents.deck.obligations.edits import holds
from agents.deck.profiles import Profile
from agents.deck.request import ContractState, Reading, english
from agents.deck.request.questions import answer
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet
from agents.workspace.checks import Verifier
from agents.workspace.files import Workspace

MOST_QUESTIONS = 6
"""In one run. Further doubts are left to their presumptions."""
MOST_ERRORS = 20


def is_weak(state: RunState) -> bool:
    return state.profile in (Profile.SMALL, Profile.MEDIUM)


@frozen
class Reviewer:
    workspace: Workspace
    verifier: Verifier

    async def review(
        self, context: AgentContext, change: ChangeSet, *, final: bool
    ) -> list[Obligation]:
        """`change` is all that is written or staged. Until it is `final`, more may come."""
        state, saved = context.state, context.state.part(ContractState)
        reading = _as_orders(saved.reading) if change and not saved.kinds_asked else saved.reading
        while True:
            doubts = Doubts(saved.answers)
            listed = await asyncio.to_thread(
                judge_change, reading, change, self.workspace, saved.steps, doubts
            )
            pressing = (final and not state.receipt.partial) or any(each.harms for each in listed)
            if not (pressing and doubts.raised and len(saved.answers) < MOST_QUESTIONS):
                break
            question = doubts.raised[0]
            saved.answers[question.key] = await answer(context, question, weak=is_weak(state))
        commands = judge_commands(reading, state.receipt)
        listed = [commands.get(index, each) for index, each in enumerate(listed)]
        listed = [_with_other_evidence(each, reading, state) for each in listed]
        if not final:
            listed = [e if e.harms or e.status != "unmet" else _as(e, "open", "") for e in listed]
        known = {each.path for each in listed if each.kind == "error"}
        errors = [each for each in await self._errors(saved, change) if each.path not in known]
        return [*listed, *errors, *self._checks(state.receipt, reading)]

    async def _errors(self, saved: ContractState, change: ChangeSet) -> list[Obligation]:
        if not change:
            return []
        if saved.diagnosed != change.digest:
            found = await self.verifier.new_errors(change)
            saved.diagnosed = change.digest
            saved.errors = [
                Obligation(
                    kind="error",
                    text="The change brings no new error",
                    status="unmet",
                    detail=f"{error.path}:{error.line}: {error.message}",
                    path=error.path,
                )
                for error in found[:MOST_ERRORS]
            ]
        return saved.errors

    def _checks(self, receipt: Receipt, reading: Reading) -> list[Obligation]:
        if not receipt.files and reading.expect != "change":
            return []
        listed = {c.command: Obligation(kind="check", text=c.command) for c in self.verifier.checks}
        for result in receipt.checks if receipt.files else ():
            check = Obligation(kind="check", text=result.command)
            if result.unmet:
                why = f": {result.reason}" if result.reason else ""
                check = _as(check, "unmet", f"The change has not passed `{result.command}`{why}.")
            else:
                check = _as(check, "met" if result.outcome == "passed" else "noted", result.reason)
            listed[result.command] = check
        return list(listed.values())


def _as_orders(reading: Reading) -> Reading:
    """A change has come of what was presumed a question, so it was an order politely put."""
    if reading.expect == "answer":
        for index, part in enumerate(reading.parts):
            if part.kind == "answer" and not part.firm:
                reading = reading.with_kind(index, "change", firm=False)
    return reading


def _with_other_evidence(obligation: Obligation, reading: Reading, state: RunState) -> Obligation:
    """A command may have made the change, or the user may have called the part off."""
    if obligation.part is None or obligation.status not in ("open", "unmet"):
        return obligation
    saved, part = state.part(ContractState), reading.parts[obligation.part]
    if obligation.kind == "change" and (command := command_behind(part, state.receipt)):
        return _as(obligation, "met", f"`{command}` changed it.")
    if (
        obligation.kind == "run"
        and not part.firm
        and state.receipt.files
        and reading.expect == "open"
    ):
        return _as(obligation, "met", "A change was made instead.")
    if obligation.status == "open":
        return obligation
    if state.receipt.partial and obligation.part in saved.met_when_proposed:
        return _as(obligation, "noted", "You left this out.")
    names = [mention.text for mention in part.mentions]
    for words in saved.amendments:
        spoken = any(holds(words, name) for name in names)
        withdrawn = english.WITHDRAWING.search(words)
        if (withdrawn and (spoken or not re.search(r"\w[._]\w", words))) or (
            spoken and obligation.harms
        ):
            return _as(obligation, "noted", f"You have since said: {words}")
    return obligation


def _as(obligation: Obligation, status: str, detail: str) -> Obligation:
    return obligation.model_copy(update={"status": status, "detail": detail})
