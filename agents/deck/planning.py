"""Runs that draft a plan or follow one, and how the user approves it."""

import asyncio
from dataclasses import replace

from agents.core.actions import DIFF, Artifact, RunAction
from agents.core.agent_context import AgentContext
from agents.core.approval import ApprovalContext, Gate, Landed, Settled
from agents.core.guards import final_reply
from agents.core.loop import Loop
from agents.core.messages import AssistantMessage
from agents.core.outcome import FileChange, Revise, Status, Stop
from agents.deck.plans import PlanState, plan_steps, read_plan
from agents.deck.profiles import Profile
from agents.deck.request import ContractState, Part, Reading, read_request
from agents.deck.templates import built_in
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet
from agents.workspace.text import plain
from context_loom import Loom

APPROVE_PLAN = "plan.approve"
PLAN_FILE = "plan.md"
"""The name under which a plan is reviewed. No such file is written."""


def with_plan(loop: Loop, loom: Loom) -> Loop:
    """The run, set to draft a plan or to follow one, if its state says so."""
    state = loop.run.state
    plan, lead = state.part(PlanState), loop.agents[state.lead]

    async def prepare(context: AgentContext) -> str:
        if plan.approved:
            reading = await asyncio.to_thread(read_plan, plan.approved, state.request, loom)
            state.part(ContractState).reading = reading
        elif plan.drafting:
            # The request's own parts must not be ticked off by a plan for them.
            owed = Part(text="Draft a plan", kind="answer", firm=True)
            state.part(ContractState).reading = Reading(parts=(owed,))
        evidence = await lead.prepare(context) if lead.prepare else ""
        return f"{evidence}\n\n{built_in('plan')['task']}".strip() if plan.drafting else evidence

    outlines = plan.drafting and state.profile == Profile.SMALL
    planner = replace(lead, prepare=prepare, driver=OutlinePlan(loom) if outlines else lead.driver)
    gate = PlanGate(loop.gate) if plan.reviewed and loop.gate else loop.gate
    return replace(loop, agents={**loop.agents, state.lead: planner}, gate=gate)


@frozen
class PlanGate:
    """Puts the lead's answer to the user, until they approve it or turn it down."""

    gate: Gate

    async def settle(self, context: ApprovalContext) -> Settled:
        settled, saved = await self.gate.settle(context), context.state.part(PlanState)
        reply = final_reply(context.frame.turn)
        if context.frame.parent_id or not reply or context.state.blocker or saved.approved:
            return settled
        while True:
            plan = saved.edited or reply.text.strip()
            decision = await context.authorise(_action(plan))
            if PLAN_FILE not in decision.edited:
                break
            saved.edited = plain(decision.edited[PLAN_FILE].decode("utf-8-sig", "replace")).strip()
            if not saved.edited:
                break
        if decision.approved and not decision.left_out:
            saved.approved = plan
            return Landed()
        said = [decision.reason, *(comment.text for comment in decision.comments)]
        if not (words := "\n".join(filter(str.strip, said))):
            raise Stop(Status.DENIED, "The plan was not approved.")
        theirs = f"The user rewrote the plan:\n{plan}\n\n" if saved.edited else ""
        saved.wishes, saved.edited = [*saved.wishes, words], ""
        feedback = f"{theirs}The user says of the plan: {words}\nGive the whole plan again."
        return Revise(cause="user", problem=words, feedback=feedback)


def _action(plan: str) -> RunAction:
    draft = ChangeSet.of([FileChange(path=PLAN_FILE, before=None, after=f"{plan}\n".encode())])
    count = len(plan_steps(plan))
    steps = f"its {count} steps" if count > 1 else "its step" if count else "your request"
    return RunAction(
        capability=APPROVE_PLAN,
        title="Carry out this plan",
        artifact=Artifact(media_type=DIFF, content=draft.diff),
        changes=draft.changes,
        caution=f"Approving writes no file. It starts the work, which is held to {steps}.",
    )


@frozen
class OutlinePlan:
    """A small model cannot plan, so the steps are the request's parts at their likeliest places."""

    loom: Loom

    async def next(self, context: AgentContext) -> AssistantMessage:
        request = "\n".join([context.state.request, *context.state.part(PlanState).wishes])
        return AssistantMessage.of(await asyncio.to_thread(self._outline, request))

    def _outline(self, request: str) -> str:
        parts = read_request(request, self.loom).parts
        orders = [part for part in parts if part.kind in ("change", "run")] or parts
        return "\n".join(f"{n}. {self._step(part)}" for n, part in enumerate(orders, 1))

    def _step(self, part: Part) -> str:
        text = " ".join(part.text.split()).rstrip(".,;")
        if part.kind != "change" or any(m.places and not m.plain for m in part.mentions):
            return text
        likely = (found for found, _ in self.loom.rank_symbols(part.text, 1))
        return text + "".join(f" in `{d.symbol.qualified}` in {d.path}" for d in likely)
