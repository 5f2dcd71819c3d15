"""How Architect delegates: one tool for each card in the registry, and its driver."""

from collections.abc import Sequence
from typing import Any

from agents.core.actions import Capability
from agents.core.agent_context import AgentContext
from agents.core.context import ToolContext
from agents.core.guards import Objection, final_reply
from agents.core.messages import AssistantMessage, Message, ToolResultMessage
from agents.core.model import ModelInfo
from agents.core.relay import Relay
from agents.core.state import Frame
from agents.core.tools import Arguments, Delegation, Tool
from agents.deck.evidence import MODEL_LEADS, Brief, EvidenceFinder
from agents.deck.places import Place
from agents.deck.roles import EXPLORER, AgentCard

_EFFECTS = (Capability.WRITE, Capability.RUN)


class Task(Arguments):
    task: str


class TaskOnFiles(Task):
    files: tuple[str, ...] = ()
    last: bool = False


def delegation_tool(card: AgentCard, model: ModelInfo, evidence: EvidenceFinder) -> Tool[Any]:
    """`model` is the worker's."""

    async def delegate(arguments: Task, context: ToolContext) -> Delegation:
        files = list(arguments.files) if isinstance(arguments, TaskOnFiles) else []
        remembers = context.state.profile in MODEL_LEADS
        history = _to_go_on_from(context.frame, card, files) if remembers else []
        brief = Brief()
        if Capability.READ in card.capabilities:
            brief = await evidence.for_worker(context, model.window, arguments.task, files, history)
        # A writer may have to match what the request's images show, which words carry poorly.
        sees = Capability.WRITE in card.capabilities and model.images is not False and not history
        images = context.state.images if sees else ()
        task = arguments.task
        return Delegation(card.name, task, brief.text, files, brief.files, history, images)

    return Tool(
        card.name,
        TaskOnFiles if Capability.WRITE in card.capabilities else Task,
        delegate,
        {Capability.DELEGATE},
        description=card.purpose,
        independent=not model.local and card.capabilities.isdisjoint(_EFFECTS),
    )


def _to_go_on_from(lead: Frame, card: AgentCard, files: Sequence[str]) -> list[Message]:
    """The last writer's messages, if the task is about its work and that landed as it made it."""
    earlier = lead.last_writer
    if earlier is None or earlier.agent != card.name:
        return []
    result, named = earlier.result, {Place.parse(entry).path for entry in files}
    written = {stat.path for stat in result.written}
    intact = written and not (result.blocker or result.users_changes)
    return list(earlier.messages) if intact and (named & written or not named) else []


class Delegating:
    """Relays Architect's calls, but spares the request that would only repeat a clean receipt."""

    async def next(self, context: AgentContext) -> AssistantMessage:
        if account := _closing_account(context):
            return AssistantMessage.of(account)
        return await Relay().next(context)


def _closing_account(context: AgentContext) -> str:
    """The worker's own words, if its change was announced as the last and has landed whole."""
    frame = context.frame
    calls = [call for m in frame.turn if isinstance(m, AssistantMessage) for call in m.calls]
    # After an earlier change, one worker's account would leave part of the work out.
    changes = [call for call in calls if call.name != EXPLORER.card.name]
    result, receipt = frame.messages[-1], context.state.receipt
    if len(changes) != 1 or changes[0].arguments.get("last") is not True:
        return ""
    if not isinstance(result, ToolResultMessage) or result.tool_call_id != changes[0].id:
        return ""
    if result.is_error or not frame.worker_results:
        return ""
    worker = frame.worker_results[-1]
    owed = any(each.status in ("open", "unmet") for each in receipt.obligations)
    doubts = receipt.partial or worker.blocker or worker.steering or worker.edited or owed
    passed = all(check.outcome == "passed" for check in receipt.checks)
    return worker.summary if receipt.files and passed and not doubts else ""


def prose_for_edits(context: AgentContext, turn: Sequence[Message]) -> Objection | None:
    """Coder's guard: it talked where it should have edited. Once told, it may end its turn."""
    edited = context.state.staged or context.frame.proposed
    told = prose_for_edits.__name__ in context.frame.strikes
    if final_reply(turn) is None or edited or told or context.state.blocker is not None:
        return None
    advice = "You have changed no file. Make the edits with your tools, or call report_blocker."
    return Objection("wrote prose where an edit was due", advice, patience=1)
