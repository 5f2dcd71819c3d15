"""The one driver of every built-in role. The lead plans, and whoever may write walks the plan."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace

from agents.core.actions import Capability
from agents.core.agent import Driver
from agents.core.agent_context import AgentContext
from agents.core.compaction import clip
from agents.core.messages import AssistantMessage, UserMessage
from agents.core.model import ModelRequest
from agents.core.outcome import Status, Stop
from agents.deck.pipeline.answers import answer
from agents.deck.pipeline.editing import Plan, Stage, edit, make_plan
from agents.deck.pipeline.steps import Unclear
from agents.deck.pipeline.view import CodeView, stems
from agents.deck.pipeline.work import REQUEST_TOKENS, Work
from agents.deck.pipeline.write.replies import code_in
from agents.deck.places import Place
from agents.deck.request import ContractState, Reading, read_request
from agents.frozen import frozen
from agents.workspace.checks import Verifier


@frozen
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
            view = replace(self.view, workspace=self.view.workspace.pinned_draft())
            prompts = self.instructions, self.conventions_for
            try:
                return await self._lead(
                    Work(context, view, self.verifier, *prompts, bool(self.otherwise)), stage
                )
            except Unclear as unclear:
                if not self.otherwise:
                    raise Stop(Status.INCOMPLETE, str(unclear)) from None
                if stage.has_begun:
                    context.notice(f"{unclear} The model goes on with its tools.")
                    context.state.part(ContractState).steps.clear()
                stage.is_relayed = True
        assert self.otherwise
        return await self.otherwise.next(context)

    async def _lead(self, work: Work, stage: Stage) -> AssistantMessage:
        context, frame = work.context, work.context.frame
        writes, tools = Capability.WRITE in context.grant, {t.name for t in context.agent.tools}
        if frame.parent_id and not writes:
            return AssistantMessage.of(await answer(work, frame.task.text))
        if frame.parent_id:
            return await edit(work, self.view, stage) or AssistantMessage.of(_account(context))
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
        said += [work.results[-1].text] if stage.commands_run else []
        # Asked why something fails, the place that had to be mended is the answer.
        is_mended = any(step.kind == "repair" for step in context.state.part(Plan).done)
        if ("answer" in kinds and not is_mended) or not said:
            asked = [part.text for part in reading.parts if part.kind == "answer"]
            question = " ".join(asked) if said else work.task
            said.append(await answer(work, question, None if said else reading))
        return AssistantMessage.of("\n\n".join(said))

    async def _change(
        self, work: Work, stage: Stage, reading: Reading, writes: bool
    ) -> AssistantMessage | None:
        """The lead's next call towards the change; None once it is made."""
        context, frame, state = work.context, work.context.frame, work.context.state
        if not stage.has_begun and not state.receipt.files:
            stage.heard = len(work.added)
            if question := await make_plan(work, reading):
                return question
            if not writes:
                stage.has_begun, steps = True, state.part(Plan).steps
                files = list(dict.fromkeys(str(Place(s.place.path, s.place.symbol)) for s in steps))
                return AssistantMessage.calling("coder", task=work.task, files=files)
        if writes:
            return await edit(work, self.view, stage)
        if len(work.added) > stage.heard:
            stage.heard = len(work.added)
            context.notice("What you added came too late for this change. Send it again.")
        if state.blocker is None and not state.receipt.files:
            raise Unclear(f"No change was made. {''.join(r.text for r in work.results[-1:])}")
        if self.otherwise and isinstance(frame.messages[-1], UserMessage):
            raise Unclear("The request is not met yet.")
        return None


async def _reading(work: Work) -> Reading:
    frame, reading = work.context.frame, work.context.state.part(ContractState).reading
    if not reading.parts or (work.added and not frame.part(Stage).has_begun):
        reading = await asyncio.to_thread(read_request, work.task, work.view.loom)
    if work.context.state.expect == "change" and all(p.kind != "change" for p in reading.parts):
        return Reading(parts=tuple(p.model_copy(update={"kind": "change"}) for p in reading.parts))
    return reading


async def _command(work: Work, order: str) -> str:
    if typed := re.search(r"`([^`\n]+)`|^\$ (.+)", order, re.MULTILINE):
        return typed[1] or typed[2]
    checks = [check.command for check in await work.verifier.checks_for()]
    if checks and stems(order) & {"test", "check"}:
        return checks[0]
    asked, fence = [UserMessage.of(clip(order, REQUEST_TOKENS))], "```sh\n"
    request = ModelRequest(work.system("command"), asked, max_tokens=REQUEST_TOKENS, temperature=0)
    reply = await work.ask(replace(request, prefill=fence), until=lambda t: t.count("```") > 1)
    command, is_fenced = code_in(reply.text, "", fence)
    if not (is_fenced and command.strip()):
        raise Unclear("The model gave no command. Write it out, in backticks.")
    return command.removeprefix("$ ").strip()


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
