"""The two calls that put the runtime inside another program."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from agents.core.agent import Agent
from agents.core.events import Listener, RunEvent
from agents.core.lifecycle import execute
from agents.core.loop import Loop
from agents.core.protocols import Contract, Ports, Provider
from agents.core.report import RunReport
from agents.core.run import LiveRun
from agents.core.settings import Settings
from agents.core.state import RunContext, RunState
from agents.deck.assembly import Deck
from agents.deck.roles import ARCHITECT
from agents.workspace.background import BackgroundCommands
from agents.workspace.checks import Check, Verifier
from agents.workspace.journal import Journal
from context_loom import Loom
from context_loom.secrets import keyless_environment


async def run_agent(
    request: str, agent: Agent, contract: Contract, ports: Ports | None = None
) -> RunReport:
    """Run one agent of your own until its contract gives a verdict."""
    state = RunState(request=request, lead=agent.name)
    return await execute(Loop(LiveRun(state, ports or Ports()), {agent.name: agent}, contract))


async def run_task(
    request: str,
    project: Path,
    model: Provider,
    ports: Ports | None = None,
    *,
    checks: Sequence[str] = (),
) -> RunReport:
    """Run the deck on a project. It leaves no index, history or undo record behind."""
    root = project.resolve()
    strict = [Check(command, strict=True) for command in checks]
    verifier = Verifier(
        root, keyless_environment(), Settings().command_seconds, strict, detects=True
    )
    ports = ports or Ports()
    verifier.background = BackgroundCommands(partial(_tell, ports.listeners))
    context = RunContext(workspace=str(root))
    state = RunState(context=context, request=request, lead=ARCHITECT.card.name)
    with tempfile.TemporaryDirectory() as journal, closing(Loom(root)) as loom:
        deck = Deck(loom, Journal(Path(journal), root), verifier, lambda role: model)
        try:
            return await execute(deck.assemble(state, ports))
        finally:
            await verifier.stop()


def _tell(listeners: Sequence[Listener], event: RunEvent) -> None:
    for listener in listeners:
        listener(event)
