"""How Architect delegates: one tool for each card in the registry, and its driver."""

from collections.abc import Sequence
from typing import Any

from agents.core.actions import Capability
from agents.core.guards import Objection, final_reply
from agents.core.loop import STEERED
from agents.core.messages import AssistantMessage, Message, ToolResultMessage
from agents.core.relay import Relay
from agents.core.run import Run
from agents.core.state import Frame
from agents.core.tools import Arguments, Delegation, Tool
from agents.deck.evidence import Evidence
from agents.deck.gate import PROPOSED
from agents.deck.roles import EXPLORER, AgentCard


class Task(Arguments):
    task: str


class TaskOnFiles(Task):
    files: tuple[str, ...] = ()
    last: bool = False


def delegation_tool(card: AgentCard, evidence: Evidence) -> Tool[Any]:
    async def delegate(arguments: Task, run: Run) -> Delegation:
        files = list(arguments.files) if isinstance(arguments, TaskOnFiles) else []
        brief = ""
        if Capability.READ in card.capabilities:
            brief = await evidence.for_worker(run, card.name, arguments.task, files)
        return Delegation(card.name, arguments.task, brief, {"files": files})

    arguments = TaskOnFiles if Capability.WRITE in card.capabilities else Task
    return Tool(card.name, arguments, delegate, {Capability.DELEGATE}, description=card.purpose)


class Delegating:
    """Relays Architect's calls, but spares the request that would only repeat a clean receipt."""

    async def next(self, run: Run, frame: Frame) -> AssistantMessage:
        if account := _closing_account(run, frame):
            return AssistantMessage.of(account)
        return await Relay().next(run, frame)


def _closing_account(run: Run, frame: Frame) -> str:
    """The worker's own words, if its change was announced as the last and has landed whole."""
    calls = [call for m in frame.turn if isinstance(m, AssistantMessage) for call in m.calls]
    # After an earlier change, one worker's account would leave part of the work out.
    changes = [call for call in calls if call.name != EXPLORER.card.name]
    result, receipt = frame.messages[-1], run.state.receipt
    if len(changes) != 1 or changes[0].arguments.get("last") is not True:
        return ""
    if not isinstance(result, ToolResultMessage) or result.tool_call_id != changes[0].id:
        return ""
    doubts = result.is_error or receipt.partial or run.state.blocker or STEERED in result.text
    passed = all(check.outcome == "passed" for check in receipt.checks)
    return result.text.partition("\n\n")[0] if receipt.files and passed and not doubts else ""


def prose_for_edits(run: Run, turn: Sequence[Message]) -> Objection | None:
    """Coder's guard: it talked where it should have edited. Once told, it may end its turn."""
    edited = run.state.staged or PROPOSED in run.frame.notes
    told = prose_for_edits.__name__ in run.frame.strikes
    if final_reply(turn) is None or edited or told or run.state.blocker is not None:
        return None
    advice = "You have changed no file. Make the edits with your tools, or call report_blocker."
    return Objection("wrote prose where an edit was due", advice, patience=1)
