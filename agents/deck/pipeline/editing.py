"""Make the plan, walk it, and stage the result or its revision."""

import asyncio

from pydantic import Field

from agents.core.agent_context import AgentContext
from agents.core.messages import AssistantMessage
from agents.core.state import Frame, StatePart
from agents.deck.pipeline.follow.revisions import revision_steps
from agents.deck.pipeline.plan.request import plan
from agents.deck.pipeline.staging import staging_calls
from agents.deck.pipeline.steps import Ambiguous, Step, Unclear
from agents.deck.pipeline.transcript import (
    added_words,
    earlier_steps,
    task_with_steering,
    tool_results,
    users_choice,
)
from agents.deck.pipeline.view import CodeView
from agents.deck.pipeline.walk import Walk
from agents.deck.pipeline.work import Work
from agents.deck.places import Place
from agents.deck.request import ContractState, PlannedStep, Reading, Site, read_request


class Plan(StatePart):
    """Kept with the run, so that the lead can hand it to Coder."""

    key = "pipeline_plan"

    steps: list[Step] = Field(default_factory=list)
    done: list[Step] = Field(default_factory=list)
    account: list[str] = Field(default_factory=list)
    asked: tuple[str, list[Place]] | None = None
    """The one question to the user, with its candidates."""


class Stage(StatePart):
    """How far one frame has come."""

    key = "pipeline_stage"

    has_begun: bool = False
    has_repeated: bool = False
    is_relayed: bool = False
    heard: int = 0
    """How many of the user's added messages have been acted on."""
    commands_run: int = 0


async def make_plan(work: Work, reading: Reading) -> AssistantMessage | None:
    """Make the plan, or return the one question that the user has to settle first."""
    frame, shared = work.context.frame, work.context.state.part(Plan)
    chosen = users_choice(frame, *shared.asked) if shared.asked else {}
    try:
        shared.steps = await plan(work, reading, chosen=chosen, earlier=earlier_steps(frame))
    except Ambiguous as doubt:
        if shared.asked or work.model_can_lead or frame.parent_id:
            raise
        shared.asked = doubt.words, doubt.candidates
        listed = "\n".join(f"{n}. {place}" for n, place in enumerate(doubt.candidates, 1))
        question = f"Which do you mean by “{doubt.words}”?\n{listed}"
        return AssistantMessage.calling("ask_user", question=question)
    return None


async def edit(work: Work, real: CodeView, stage: Stage) -> AssistantMessage | None:
    """The calls that stage the plan's change or its revision; None when there are none."""
    context, frame, shared = work.context, work.context.frame, work.context.state.part(Plan)
    if stage.has_begun and (again := _refused_calls(frame, stage)):
        return again
    added, stage.heard = " ".join(added_words(frame)[stage.heard :]), len(added_words(frame))
    is_first, back = not stage.has_begun, frame.sent_back
    from_user = bool(added) or bool(back and back.cause == "user")
    if is_first and not shared.steps:
        if work.model_can_lead:
            raise Unclear
        tags = (
            f'@"{entry}"'
            for entry in frame.files
            if work.view.workspace.exists(Place.parse(entry).path)
        )
        await make_plan(
            work,
            await asyncio.to_thread(
                read_request, " ".join([task_with_steering(frame), *tags]), work.view.loom
            ),
        )
    if is_first or (back and back.cause == "stale"):
        steps = shared.steps if is_first else shared.done
        steps = [
            s.model_copy(update={"instruction": f"{s.instruction} {added}".strip()}) for s in steps
        ]
    elif not (back or added):
        return None
    elif work.model_can_lead:
        raise Unclear("The change needs more work.")
    else:
        problem = added or (back.problem if back else "")
        steps = await revision_steps(work, shared.done, problem, from_user=from_user)
    stage.has_begun, stage.has_repeated, shared.steps = True, False, []
    walk = await _walk(work, steps, is_revision=not (is_first or from_user))
    calls = tuple(staging_calls(frame, real, work.view))
    if is_first and walk.failed and (work.model_can_lead or not calls):
        raise Unclear(_why(*walk.failed[0]))
    if not calls and (is_first or from_user):
        raise Unclear("The model found nothing to change. Ask again in other words.")
    if is_first:
        shared.done, shared.account = walk.done, walk.account
        if not frame.parent_id or frame.task.text == task_with_steering(context.state.frames[0]):
            _tell_contract(context, walk)
    return AssistantMessage(content=calls, stop_reason="toolUse") if calls else None


async def _walk(work: Work, steps: list[Step], *, is_revision: bool) -> Walk:
    """A save that the user makes meanwhile is merged. If it meets the change, that is made anew."""
    workspace = work.view.workspace
    staged = dict(workspace.staged)
    for _ in range(2):
        await (walk := Walk(work, is_revision=is_revision)).through(steps)
        if not (saved := workspace.catch_up()):
            return walk
        workspace.restage(staged)
    raise Unclear(f"{', '.join(saved)} changed while the model was writing. Ask again.")


def _tell_contract(context: AgentContext, walk: Walk) -> None:
    failed = [
        PlannedStep(
            part=s.part, text=str(s.place), site=Site(path=s.place.path), failure=_why(s, e)
        )
        for s, e in walk.failed
    ]
    context.state.part(ContractState).steps += failed


def _why(step: Step, error: Exception) -> str:
    if isinstance(error, Unclear) or step.kind in ("repair", "test"):
        return str(error)
    return f"The model's last reply for {step.place} was not usable. {error}"


def _refused_calls(frame: Frame, stage: Stage) -> AssistantMessage | None:
    """A call that a tool only doubts is staged when it is made again."""
    last = next((m for m in reversed(frame.turn) if isinstance(m, AssistantMessage)), None)
    errors = {result.tool_call_id: result.text for result in tool_results(frame) if result.is_error}
    calls = [
        call
        for call in (last.calls if last else ())
        if call.id in errors and "path" in call.arguments
    ]
    if calls and stage.has_repeated:
        raise Unclear(errors[calls[0].id].split("\n", 1)[-1])
    stage.has_repeated = bool(calls)
    again = tuple(type(call)(name=call.name, arguments=call.arguments) for call in calls)
    return AssistantMessage(content=again, stop_reason="toolUse") if again else None
