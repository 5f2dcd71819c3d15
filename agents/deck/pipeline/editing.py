"""Make the plan, walk it, and stage the result or its revision."""

import asyncio

from pydantic import Field

from agents.core.messages import AssistantMessage
from agents.core.state import StatePart
from agents.deck.pipeline.follow.consequences import revisions
from agents.deck.pipeline.plan.request import plan
from agents.deck.pipeline.staging import refused_calls, staging_calls
from agents.deck.pipeline.steps import Ambiguous, Step, Unclear
from agents.deck.pipeline.view import CodeView
from agents.deck.pipeline.walk import Walk
from agents.deck.pipeline.work import Work
from agents.deck.places import Place
from agents.deck.request import ContractState, Reading, read_request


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
    shared = work.context.state.part(Plan)
    try:
        shared.steps = await plan(work, reading, _chosen(work, shared))
    except Ambiguous as doubt:
        if shared.asked or work.model_can_lead:
            raise
        shared.asked = doubt.words, doubt.candidates
        listed = "\n".join(f"{n}. {place}" for n, place in enumerate(doubt.candidates, 1))
        question = f"Which do you mean by “{doubt.words}”?\n{listed}"
        return AssistantMessage.calling("ask_user", question=question)
    return None


def _chosen(work: Work, shared: Plan) -> dict[str, Place]:
    """The answer is a number, words that fit one candidate, or another definition's name."""
    words, candidates = shared.asked or ("", [])
    said = "".join(r.text for r in work.results if r.tool_name == "ask_user").strip(" .@`")
    fits = [place for number, place in enumerate(candidates, 1) if said == str(number)]
    if said and not fits:
        fits = [place for place in candidates if said in str(place)] or work.view.definitions(said)
    return {words: fits[0]} if len(fits) == 1 else {}


async def edit(work: Work, real: CodeView, stage: Stage) -> AssistantMessage | None:
    """The calls that stage the plan's change or its revision; None when there are none."""
    state, frame, shared = work.context.state, work.context.frame, work.context.state.part(Plan)
    is_first, back = not stage.has_begun, frame.sent_back
    calls = () if is_first else refused_calls(work, has_repeated=stage.has_repeated)
    stage.has_repeated = bool(calls)
    if calls:
        return AssistantMessage(content=calls, stop_reason="toolUse")
    added, stage.heard = " ".join(work.added[stage.heard :]), len(work.added)
    from_user = bool(added) or bool(back and back.cause == "user")
    if is_first or (back and back.cause == "stale"):
        steps = (shared.steps or await _plan_task(work)) if is_first else shared.done
        steps = [step.but(instruction=f"{step.instruction} {added}".strip()) for step in steps]
    elif not (back or added):
        return None
    elif work.model_can_lead:
        raise Unclear("The change needs more work.")
    else:
        problem = added or (back.problem if back else "")
        steps = await revisions(work, shared.done, problem, from_user=from_user)
    stage.has_begun, shared.steps = True, []
    walk = await _walk(work, steps, is_revision=not (is_first or from_user))
    calls = tuple(staging_calls(frame, real, work.view))
    if is_first and walk.failed and (work.model_can_lead or not calls):
        raise Unclear(walk.failed[0].failure)
    if not calls and (is_first or from_user):
        raise Unclear("The model found nothing to change. Ask again in other words.")
    if is_first:
        shared.done, shared.account = walk.done, walk.account
        if not frame.parent_id or frame.task.text.startswith(state.frames[0].task.text.strip()):
            state.part(ContractState).steps += walk.failed
    return AssistantMessage(content=calls, stop_reason="toolUse") if calls else None


async def _plan_task(work: Work) -> list[Step]:
    """For a task that a model has delegated."""
    if work.model_can_lead:
        raise Unclear
    files = [f for f in work.context.frame.files if work.view.workspace.exists(Place.parse(f).path)]
    task = " ".join([work.task, *(f'@"{file}"' for file in files)])
    return await plan(work, await asyncio.to_thread(read_request, task, work.view.loom), {})


async def _walk(work: Work, steps: list[Step], *, is_revision: bool) -> Walk:
    """A save that the user makes meanwhile is merged. If it meets the change, that is made anew."""
    workspace = work.view.workspace
    staged = dict(workspace.staged)
    for _ in range(2):
        await (walk := Walk(work, is_revision)).through(steps)
        if not (saved := workspace.catch_up()):
            return walk
        workspace.restage(staged)
    raise Unclear(f"{', '.join(saved)} changed while the model was writing. Ask again.")
