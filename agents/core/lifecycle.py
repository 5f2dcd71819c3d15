"""A run from its first event to its last, however it ends."""

import asyncio

from agents.core.compaction import save_history
from agents.core.errors import ModelRefused, ProtoAgentError
from agents.core.events import RunFinished, RunStarted
from agents.core.guards import final_reply
from agents.core.loop import BudgetSpent, CannotGoOn, Loop
from agents.core.messages import AssistantMessage, TextBlock, UserMessage, remembered
from agents.core.outcome import Receipt, Status, Stop, Verdict
from agents.core.relay import ask_in_frame
from agents.core.report import RunReport
from agents.core.run import OutOfTime
from agents.core.state import Frame, budget_message
from agents.core.tools import ToolOutcome
from context_loom.errors import LoomError

LAST_TURN = "You have no tools now. Say briefly what is done and what is not."
REFUSED = "The provider refused an earlier request, so that turn is left out of this conversation."


async def execute(loop: Loop) -> RunReport:
    """Take a new or a saved run to its end.

    To cancel it, cancel its task: the run is closed and reported, and the cancellation goes on.
    """
    state = loop.run.state
    task = UserMessage(content=(TextBlock(text=state.request), *state.images))
    lead = state.frames[0] if state.frames else Frame(agent=state.lead, task=task, messages=[task])
    try:
        async with loop.run.time_limit():
            await _open(loop, lead)
            verdict = await _work(loop, lead)
    except OutOfTime:
        verdict = _give_up(loop, lead, budget_message(state.context.budget.seconds, "seconds"))
    except Stop as stop:
        verdict = stop.verdict
    except ModelRefused as refusal:
        _unwind(loop, lead, ToolOutcome("The provider refused to go on.", "interrupted"))
        lead.messages.append(UserMessage.of(REFUSED, source="runtime", refused_id=lead.task.id))
        verdict = Verdict(Status.FAILED, str(refusal))
    except (ProtoAgentError, LoomError, OSError) as error:
        verdict = Verdict(Status.FAILED, str(error))
    except asyncio.CancelledError:
        await _close(loop, lead, Verdict(Status.CANCELLED))
        raise
    await _close(loop, lead, verdict)
    return loop.run.report


async def _open(loop: Loop, lead: Frame) -> None:
    context, agent = loop.context(lead), loop.agents[lead.agent]
    state = context.state
    context.save()
    context.emit(
        RunStarted(
            session_id=state.context.session_id,
            trace_id=state.context.trace_id,
            parent_id=state.context.parent_id,
            request=state.request,
            project=state.context.workspace,
            model=agent.model.info,
            profile=state.profile,
            resumed=bool(state.frames),
        )
    )
    if state.frames:
        return
    evidence = await agent.prepare(context) if agent.prepare else ""
    history = context.conversation.history() if context.conversation else []
    for message in history:
        if isinstance(message, AssistantMessage) and message.token_scale:
            state.token_scale[f"{message.provider}/{message.model}"] = message.token_scale
    lead.task = lead.task.model_copy(update={"evidence": evidence})
    lead.messages = remembered([*history, lead.task])
    state.frames.append(lead)
    context.save()


async def _work(loop: Loop, lead: Frame) -> Verdict:
    try:
        return await loop.lead(lead)
    except BudgetSpent as spent:
        verdict = _give_up(loop, lead, str(spent))
        if not loop.run.state.out_of_money:
            await _ask_for_last_words(loop, lead, str(spent))
        return verdict
    except CannotGoOn as problem:
        return _give_up(loop, lead, str(problem))


def _give_up(loop: Loop, lead: Frame, reason: str) -> Verdict:
    """The model cannot go on. Only work that was finished can still meet the contract."""
    state = loop.run.state
    verdict = loop.contract.judge(state, "")
    if verdict.status is Status.COMPLETED and not (state.staged or lead.open_calls):
        loop.context(lead).notice(reason)
        return verdict
    return Verdict(Status.INCOMPLETE, reason)


async def _ask_for_last_words(loop: Loop, lead: Frame, reason: str) -> None:
    _unwind(loop, lead, ToolOutcome(f"Not finished. {reason}", "error"))
    lead.tell(f"{reason} {LAST_TURN}")
    reply = await ask_in_frame(loop.context(lead), tools=())
    if not reply.calls:
        lead.messages.append(reply)


def _unwind(loop: Loop, lead: Frame, outcome: ToolOutcome) -> None:
    """End the workers, set aside what is staged, and leave the lead's history valid."""
    loop.run.state.set_staged_aside()
    loop.run.state.pending = None
    loop.close_open_calls(lead, outcome)


def _closing_facts(lead: Frame, receipt: Receipt, verdict: Verdict) -> str:
    """What the lead's own messages would leave it wrong about, in the next turn."""
    facts = lead.result.users_changes
    misleading = final_reply(lead.turn) or receipt.files or receipt.kept
    if misleading and verdict.status is not Status.COMPLETED:
        written = ", ".join(receipt.changed) or "no file"
        facts.append(f"The run ended {verdict.status}. {verdict.reason} It wrote {written}.")
        if receipt.kept:
            facts.append(f"Edits to {', '.join(receipt.kept)} were made but not written.")
    return "\n".join(facts)


async def _close(loop: Loop, lead: Frame, verdict: Verdict) -> None:
    context, state, answer = loop.context(lead), loop.run.state, ""
    if state.frames:
        ending = f"{verdict.status}. {verdict.reason}"
        _unwind(loop, lead, ToolOutcome(f"The run ended here, {ending}", "interrupted"))
        state.receipt.kept = sorted({change.path for edits in state.kept for change in edits})
        if reply := final_reply(lead.turn):
            answer = reply.text.strip()
        if facts := _closing_facts(lead, state.receipt, verdict):
            lead.tell(facts)
        try:
            save_history(context)
        except ProtoAgentError as error:
            verdict = Verdict(Status.FAILED, str(error))
    loop.run.count_time()
    context.emit(
        RunFinished(
            status=verdict.status,
            answer=answer,
            changed=tuple(state.receipt.changed),
            partial=state.receipt.partial,
            reason=verdict.reason,
            session_id=state.context.session_id,
            receipt=state.receipt,
        )
    )
    for hook in loop.run.ports.hooks:
        await hook.after_run(loop.run.report)
