"""The loop that every agent runs on. One step does one thing, and then the state is saved."""

import asyncio

from agents.core.compaction import remember
from agents.core.dispatch import close_open_calls, dispatch, finalise
from agents.core.errors import ProtoAgentError
from agents.core.events import AgentFinished, RunFinished, RunStarted
from agents.core.guards import GUARDS, final_reply
from agents.core.messages import ENDED, AssistantMessage, ToolResultMessage, UserMessage
from agents.core.outcome import Status, Stop, Verdict
from agents.core.relay import Relay, ask_in_frame
from agents.core.report import RunReport
from agents.core.run import Run
from agents.core.state import Frame
from context_loom.errors import LoomError

LAST_TURN = "You have no tools now. Say briefly what is done and what is not."
STEERED = "Meanwhile the user said:"
CUT_OFF = "Not run: your reply was cut off. Send less at a time."


async def execute(run: Run) -> RunReport:
    """Take a new or a saved run to its end.

    To cancel it, cancel its task: the run is closed and reported, and the cancellation goes on.
    """
    try:
        await _open(run)
        while (verdict := await _step(run)) is None:
            run.save()
            await asyncio.sleep(0)
    except Stop as stop:
        verdict = stop.verdict
    except (ProtoAgentError, LoomError, OSError) as error:
        verdict = Verdict(Status.FAILED, str(error))
    except asyncio.CancelledError:
        await _close(run, Verdict(Status.CANCELLED))
        raise
    await _close(run, verdict)
    return run.report


async def _open(run: Run) -> None:
    state, context, lead = run.state, run.state.context, run.agents[run.state.lead]
    run.save()
    run.emit(
        RunStarted(
            agent=lead.name,
            session_id=context.session_id,
            trace_id=context.trace_id,
            parent_id=context.parent_id,
            request=state.request,
            project=context.workspace,
            model=lead.model.info,
            profile=context.metadata.get("profile", ""),
            resumed=bool(state.frames),
        )
    )
    if not state.frames:
        evidence = await lead.prepare(run) if lead.prepare else ""
        task = UserMessage.of(state.request, evidence=evidence)
        history = run.ports.conversation.history() if run.ports.conversation else []
        for message in history:
            if isinstance(message, AssistantMessage) and message.token_scale:
                state.token_scale[f"{message.provider}/{message.model}"] = message.token_scale
        state.frames.append(Frame(agent=lead.name, task=task, messages=[*history, task]))
        run.save()


async def _step(run: Run) -> Verdict | None:
    frame = run.frame
    ended = final_reply(frame.turn)
    if not ended and (reason := run.state.exhausted()):
        return await _last_turn(run, reason)
    if frame.open_calls:
        await dispatch(run, frame.open_calls[0])
    elif run.steering:
        _steer(run, frame)
    elif problem := _guard(run, frame):
        return _give_up(run, problem)
    elif reply := final_reply(frame.turn):
        return await _end_turn(run, frame, reply.text.strip())
    else:
        await _think(run, frame)
    return None


async def _think(run: Run, frame: Frame) -> None:
    reply = await (run.agent.driver or Relay()).next(run, frame)
    run.state.steps += 1
    frame.messages.append(reply)
    if reply.stop_reason == "length":
        close_open_calls(run, CUT_OFF)


def _steer(run: Run, frame: Frame) -> None:
    text = run.steering.pop(0)
    frame.messages.append(UserMessage.of(text))
    frame.remarks.append(f"{STEERED} {text}")


def _guard(run: Run, frame: Frame) -> str | None:
    """Pass on the first guard's advice. Return its problem once its patience is used up."""
    turn = frame.turn
    if not turn or isinstance(turn[-1], UserMessage):
        return None
    for guard in (*GUARDS, *run.agent.guards):
        if objection := guard(run, turn):
            strikes = frame.strikes[guard.__name__] = frame.strikes.get(guard.__name__, 0) + 1
            if strikes > objection.patience:
                return f"The model {objection.problem}."
            run.notice(f"The model {objection.problem}, and was told so.")
            frame.tell(objection.advice)
            return None
    if isinstance(turn[-1], ToolResultMessage) and not turn[-1].is_error:
        # A step forward: stumbles that are spread over a long task do not add up to a stop.
        for guard in GUARDS:
            frame.strikes.pop(guard.__name__, None)
    return None


async def _end_turn(run: Run, frame: Frame, text: str) -> Verdict | None:
    if run.gate and (back := await run.gate.settle(run, frame)):
        frame.tell(back.feedback)
    elif len(run.state.frames) > 1:
        result = "\n\n".join([text, *frame.remarks])
        run.emit(AgentFinished(result=result))
        run.state.frames.pop()
        await finalise(run, run.frame.open_calls[0], result)
    else:
        verdict = run.contract.judge(run.state, text)
        if not verdict.nudge or run.state.nudges >= run.settings.nudges:
            return verdict
        run.state.nudges += 1
        run.notice(f"{verdict.reason} The model gets another try.")
        frame.tell(verdict.nudge)
    return None


def _give_up(run: Run, reason: str) -> Verdict:
    """The model cannot go on. Only work that was finished can still meet the contract."""
    verdict = run.contract.judge(run.state, "")
    unfinished = len(run.state.frames) > 1 or run.state.staged or run.frame.open_calls
    if verdict.status is Status.COMPLETED and not unfinished:
        run.notice(reason)
        return verdict
    return Verdict(Status.INCOMPLETE, reason)


async def _last_turn(run: Run, reason: str) -> Verdict:
    verdict = _give_up(run, reason)
    _unwind(run, f"Not finished. {reason}")
    run.frame.tell(f"{reason} {LAST_TURN}")
    reply = await ask_in_frame(run, run.frame, tools=())
    if not reply.calls:
        run.frame.messages.append(reply)
    return verdict


def _unwind(run: Run, reason: str) -> None:
    """Drop the workers and all that is staged, and leave the lead's history valid."""
    run.state.staged.clear()
    run.state.pending = None
    close_open_calls(run, reason)
    while len(run.state.frames) > 1:
        run.emit(AgentFinished(result=reason))
        remarks = run.state.frames.pop().remarks
        close_open_calls(run, "\n\n".join([reason, *remarks]))


async def _close(run: Run, verdict: Verdict) -> None:
    state, answer = run.state, ""
    if state.frames:
        _unwind(run, f"{ENDED} {verdict.status}. {verdict.reason}")
        if reply := final_reply(run.frame.turn):
            answer = reply.text.strip()
            if verdict.status is not Status.COMPLETED:
                run.frame.tell(f"The run ended {verdict.status}. {verdict.reason}")
        try:
            remember(run, run.frame)
        except ProtoAgentError as error:
            verdict = Verdict(Status.FAILED, str(error))
    run.tick()
    run.emit(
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
    for hook in run.ports.hooks:
        await hook.after_run(run.report)
