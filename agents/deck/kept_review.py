"""Edits from an earlier run go through the gate, with no agent at work and no model asked."""

from dataclasses import replace

from agents.core.approval import ApprovalContext, Denied, Settled
from agents.core.messages import UserMessage
from agents.core.outcome import Stop, WorkerResult
from agents.core.protocols import Ports
from agents.core.state import Frame, RunState
from agents.deck.assembly import Deck
from agents.deck.gate import ChangeGate
from agents.deck.roles import CODER
from agents.workspace.files import Workspace


async def review_staged(deck: Deck, state: RunState, ports: Ports) -> tuple[Settled, WorkerResult]:
    loop, task = deck.assemble(state, ports), UserMessage.of(state.request)
    frame = Frame(agent=state.lead, task=task, messages=[task])
    writer = replace(loop.agents[state.lead], capabilities=CODER.card.capabilities)
    context = ApprovalContext(loop.run, frame, None, writer)
    workspace = Workspace(deck.loom.root, deck.loom.secrets, state.staged)
    try:
        return await ChangeGate(workspace, deck.journal, deck.verifier).offer(context), frame.result
    except Stop as stop:
        context.notice(stop.verdict.reason)
        return Denied(), frame.result
