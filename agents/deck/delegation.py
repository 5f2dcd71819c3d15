"""Architect's tools: one for each card in the registry."""

from collections.abc import Sequence
from typing import Any

from agents.core.actions import Capability
from agents.core.guards import Objection, final_reply
from agents.core.messages import Message
from agents.core.run import Run
from agents.core.tools import Arguments, Delegation, Tool
from agents.deck.evidence import Evidence
from agents.deck.gate import PROPOSED
from agents.deck.roles import AgentCard


class Task(Arguments):
    task: str


class TaskOnFiles(Task):
    files: tuple[str, ...] = ()


def delegation_tool(card: AgentCard, evidence: Evidence) -> Tool[Any]:
    async def delegate(arguments: Task, run: Run) -> Delegation:
        files = list(arguments.files) if isinstance(arguments, TaskOnFiles) else []
        brief = ""
        if Capability.READ in card.capabilities:
            brief = await evidence.for_worker(run, card.name, arguments.task, files)
        return Delegation(card.name, arguments.task, brief, {"files": files})

    arguments = TaskOnFiles if Capability.WRITE in card.capabilities else Task
    return Tool(card.name, arguments, delegate, {Capability.DELEGATE}, description=card.purpose)


def prose_for_edits(run: Run, turn: Sequence[Message]) -> Objection | None:
    """Coder's guard: it talked where it should have edited. Once told, it may end its turn."""
    edited = run.state.staged or PROPOSED in run.frame.notes
    told = prose_for_edits.__name__ in run.frame.strikes
    if final_reply(turn) is None or edited or told or run.state.blocker is not None:
        return None
    advice = "You have changed no file. Make the edits with your tools, or call report_blocker."
    return Objection("wrote prose where an edit was due", advice, patience=1)
