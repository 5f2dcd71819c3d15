"""The one driver of every built-in role. The lead plans, and whoever may write walks the plan."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import Field

from agents.core.actions import Capability
from agents.core.agent import Driver
from agents.core.agent_context import AgentContext
from agents.core.messages import AssistantMessage, ToolResultMessage, UserMessage
from agents.core.outcome import Status, Stop
from agents.core.state import Frame, StatePart
from agents.deck.pipeline.answers import answer
from agents.deck.pipeline.asking import Asker
from agents.deck.pipeline.follow.revisions import revision_steps
from agents.deck.pipeline.plan.request import plan
from agents.deck.pipeline.staging import staging_calls
from agents.deck.pipeline.steps import Ambiguous, Step, Unclear
from agents.deck.pipeline.view import CodeView, stems
from agents.deck.pipeline.walk import Walk
from agents.deck.pipeline.work import Work
from agents.deck.places import Place
from agents.deck.request import ContractState, PlannedStep, Reading, Site, read_request
from agents.workspace.checks import Verifier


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


@dataclass(frozen=True)
class PipelineDriver:
    view: CodeView
    verifier: Verifier
    instructions: str
    conventions_for: Callable[[str], str]
    otherwise: Driver | None = None
    """Lets the model lead with tools wherever the target is not certain."""

    async def next(self, context: AgentContext) -> AssistantMessage:
        stage = context.frame.part(Stage)
        if stage.is_relayed and not self.otherwise:
            # The run has stepped down, so the pipeline starts afresh.
            stage.is_relayed = stage.has_begun = False
        if not stage.is_relayed:
            try:
                return await self._lead(self._work(context), stage)
            except Unclear as unclear:
                if not self.otherwise:
                    raise Stop(Status.INCOMPLETE, str(unclear)) from None
                if stage.has_begun:
                    context.notice(f"{unclear} The model goes on with its tools.")
                    context.state.part(ContractState).steps.clear()
                stage.is_relayed = True
        assert self.otherwise
        return await self.otherwise.next(context)

    def _work(self, context: AgentContext) -> Work:
        evidence = context.state.frames[0].task.evidence if self.otherwise else ""
        asker = Asker(context, self.instructions)
        return Work(
            context, self.view.draft(), self.verifier, asker, self.conventions_for, evidence
        )

    async def _lead(self, work: Work, stage: Stage) -> AssistantMessage:
        context, frame = work.context, work.context.frame
        writes, tools = Capability.WRITE in context.grant, {t.name for t in context.agent.tools}
        if frame.parent_id and not writes:
            return AssistantMessage.of(await answer(work, frame.task.text))
        if frame.parent_id:
            return await self._edit(work, stage) or AssistantMessage.of(_account(context))
        reading = await _reading(work)
        kinds = {part.kind for part in reading.parts}
        changes = context.state.expect != "answer" and (writes or "coder" in tools)
        changes = changes and ("change" in kinds or context.state.expect == "change")
        if self.otherwise and not (changes and kinds <= {"change", "context"}):
            raise Unclear
        if changes and (reply := await self._change(work, stage, reading, writes)):
            return reply
        runner = next((name for name in ("verifier", "shell") if name in tools), None)
        orders = [part.text + part.material for part in reading.parts if part.kind == "run"]
        if runner and stage.commands_run < len(orders):
            stage.commands_run += 1
            command = await _command(work, orders[stage.commands_run - 1])
            return AssistantMessage.calling(runner, command=command)
        said = [_account(context)] if changes else []
        said += [_results(frame)[-1].text] if stage.commands_run else []
        # Asked why something fails, the place that had to be mended is the answer.
        is_mended = any(step.kind == "repair" for step in context.state.part(Plan).done)
        if ("answer" in kinds and not is_mended) or not said:
            asked = [part.text for part in reading.parts if part.kind == "answer"]
            question = " ".join(asked) if said else _task(frame)
            said.append(await answer(work, question, _earlier_request(frame)))
        return AssistantMessage.of("\n\n".join(said))

    async def _change(
        self, work: Work, stage: Stage, reading: Reading, writes: bool
    ) -> AssistantMessage | None:
        """The lead's next call towards the change; None once it is made."""
        context, frame, state = work.context, work.context.frame, work.context.state
        if not stage.has_begun and not state.receipt.files:
            stage.heard = len(_added(frame))
            if question := await self._plan(work, reading):
                return question
            if not writes:
                stage.has_begun, steps = True, state.part(Plan).steps
                files = list(dict.fromkeys(str(Place(s.place.path, s.place.symbol)) for s in steps))
                return AssistantMessage.calling("coder", task=_task(frame), files=files)
        if writes:
            return await self._edit(work, stage)
        if len(_added(frame)) > stage.heard:
            stage.heard = len(_added(frame))
            context.notice("What you added came too late for this change. Send it again.")
        if state.blocker is None and not state.receipt.files:
            raise Unclear(f"No change was made. {''.join(r.text for r in _results(frame)[-1:])}")
        if self.otherwise and isinstance(frame.messages[-1], UserMessage):
            raise Unclear("The request is not met yet.")
        return None

    async def _plan(self, work: Work, reading: Reading) -> AssistantMessage | None:
        """Make the plan, or return the one question that the user has to settle first."""
        frame, shared = work.context.frame, work.context.state.part(Plan)
        chosen = _choice(frame, *shared.asked) if shared.asked else {}
        try:
            shared.steps = await plan(
                work,
                reading,
                chosen=chosen,
                earlier=_earlier_steps(frame),
                must_be_certain=bool(self.otherwise),
            )
        except Ambiguous as doubt:
            if shared.asked or self.otherwise or frame.parent_id:
                raise
            shared.asked = doubt.words, doubt.candidates
            listed = "\n".join(f"{n}. {place}" for n, place in enumerate(doubt.candidates, 1))
            question = f"Which do you mean by “{doubt.words}”?\n{listed}"
            return AssistantMessage.calling("ask_user", question=question)
        return None

    async def _edit(self, work: Work, stage: Stage) -> AssistantMessage | None:
        """The calls that stage the plan's change or its revision; None when there are none."""
        context, frame, shared = work.context, work.context.frame, work.context.state.part(Plan)
        if stage.has_begun and (again := _refused_calls(frame, stage)):
            return again
        added, stage.heard = " ".join(_added(frame)[stage.heard :]), len(_added(frame))
        is_first, back = not stage.has_begun, frame.sent_back
        from_user = bool(added) or bool(back and back.cause == "user")
        if is_first and not shared.steps:
            if self.otherwise:
                raise Unclear
            tags = (
                f'@"{entry}"'
                for entry in frame.files
                if work.view.workspace.exists(Place.parse(entry).path)
            )
            await self._plan(
                work,
                await asyncio.to_thread(
                    read_request, " ".join([_task(frame), *tags]), work.view.loom
                ),
            )
        if is_first or (back and back.cause == "stale"):
            steps = shared.steps if is_first else shared.done
            steps = [
                s.model_copy(update={"instruction": f"{s.instruction} {added}".strip()})
                for s in steps
            ]
        elif not (back or added):
            return None
        elif self.otherwise:
            raise Unclear("The change needs more work.")
        else:
            problem = added or (back.problem if back else "")
            steps = await revision_steps(work, shared.done, problem, from_user=from_user)
        stage.has_begun, stage.has_repeated, shared.steps = True, False, []
        await (walk := Walk(work, is_revision=not (is_first or from_user))).through(steps)
        calls = tuple(staging_calls(frame, self.view, work.view))
        if is_first and walk.failed and (self.otherwise or not calls):
            raise Unclear(_why(*walk.failed[0]))
        if not calls and (is_first or from_user):
            raise Unclear("The model found nothing to change. Ask again in other words.")
        if is_first:
            shared.done, shared.account = walk.done, walk.account
            if not frame.parent_id or frame.task.text == _task(context.state.frames[0]):
                _tell_contract(context, walk)
        return AssistantMessage(content=calls, stop_reason="toolUse") if calls else None


async def _reading(work: Work) -> Reading:
    frame, reading = work.context.frame, work.context.state.part(ContractState).reading
    if not reading.parts or (_added(frame) and not frame.part(Stage).has_begun):
        reading = await asyncio.to_thread(read_request, _task(frame), work.view.loom)
    if work.context.state.expect == "change" and all(p.kind != "change" for p in reading.parts):
        return Reading(parts=tuple(p.model_copy(update={"kind": "change"}) for p in reading.parts))
    return reading


async def _command(work: Work, order: str) -> str:
    if typed := re.search(r"`([^`\n]+)`|^\$ (.+)", order, re.MULTILINE):
        return typed[1] or typed[2]
    checks = [check.command for check in await work.verifier.checks_for()]
    if checks and stems(order) & {"test", "check"}:
        return checks[0]
    if command := await work.asker.command(order):
        return command
    raise Unclear("The model gave no command. Write it out, in backticks.")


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


def _account(context: AgentContext) -> str:
    receipt, frame = context.state.receipt, context.frame
    if receipt.partial:
        paths = ", ".join(file.path for file in receipt.files)
        return f"Made the changes that you kept, in {paths}."
    if not frame.parent_id and Capability.WRITE in context.grant:
        # These words come before the review, in which the user may leave some of it out.
        return "I proposed a change."
    summaries = [result.summary for result in frame.worker_results[-1:]]
    return " ".join(summaries or dict.fromkeys(context.state.part(Plan).account))


def _refused_calls(frame: Frame, stage: Stage) -> AssistantMessage | None:
    """A call that a tool only doubts is staged when it is made again."""
    last = next((m for m in reversed(frame.turn) if isinstance(m, AssistantMessage)), None)
    errors = {result.tool_call_id: result.text for result in _results(frame) if result.is_error}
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


def _choice(frame: Frame, words: str, candidates: list[Place]) -> dict[str, Place]:
    """The user may answer with a number, or with any words that fit one candidate best."""
    said = "".join(r.text for r in _results(frame) if r.tool_name == "ask_user").strip(" .@")
    if said.isdecimal() and 0 < int(said) <= len(candidates):
        return {words: candidates[int(said) - 1]}
    fits = [place for place in candidates if said and said in str(place)]
    return {words: fits[0]} if len(fits) == 1 else {}


def _results(frame: Frame) -> list[ToolResultMessage]:
    return [message for message in frame.turn if isinstance(message, ToolResultMessage)]


def _added(frame: Frame) -> list[str]:
    return [m.text for m in frame.turn if isinstance(m, UserMessage) and m.source == "user"]


def _task(frame: Frame) -> str:
    return "\n".join([frame.task.text, *_added(frame)]).strip()


def _earlier_request(frame: Frame) -> str:
    history = frame.messages[: -len(frame.turn) - 1]
    asked = [m.text for m in history if isinstance(m, UserMessage) and m.source == "user"]
    return asked[-1] if asked else ""


def _earlier_steps(frame: Frame) -> list[Step]:
    history = frame.messages[: -len(frame.turn) - 1]
    calls = [call for m in history if isinstance(m, AssistantMessage) for call in m.calls]
    return [
        Step(
            kind="rewrite",
            place=Place.parse(str(entry)),
            instruction=str(call.arguments.get("task", "")),
        )
        for call in [call for call in calls if call.name == "coder"][-1:]
        for entry in call.arguments.get("files") or ()
    ]
