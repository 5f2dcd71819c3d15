"""The loop that every agent runs on. One step does one thing, and then the state is saved.

A worker's frame runs inside the call that delegated to it, on this same loop.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from agents.core.actions import Capability
from agents.core.agent import Agent
from agents.core.agent_context import AgentContext
from agents.core.approval import ApprovalContext, Denied, Gate, Landed
from agents.core.context import ToolContext
from agents.core.dispatch import (
    approve_call,
    execute_call,
    next_calls,
    prepare_call,
    record_result,
    try_call,
)
from agents.core.errors import ToolError
from agents.core.events import AgentFinished, AgentStarted, ToolStarted
from agents.core.guards import GUARDS, apply_guards, final_reply
from agents.core.masking import with_text
from agents.core.messages import AssistantMessage, TextBlock, ToolCall, UserMessage
from agents.core.outcome import Revise, Status, Stop, Verdict
from agents.core.paging import preview
from agents.core.protocols import Contract
from agents.core.relay import Relay
from agents.core.run import LiveRun
from agents.core.secret_use import for_a_person_only, restore_call
from agents.core.state import Frame
from agents.core.tools import Delegation, EndTurn, ToolOutcome

CUT_OFF = "Not run: your reply was cut off. Send less at a time."


class CannotGoOn(Exception):
    """An agent has used up the patience of a guard. The message says how."""


class BudgetSpent(CannotGoOn):
    """A budget ran out between two steps."""


@dataclass
class Loop:
    """The only object that sees the whole run."""

    run: LiveRun
    agents: Mapping[str, Agent]
    contract: Contract
    gate: Gate | None = None
    _side_by_side: set[str] = field(default_factory=set, init=False)
    """The frames with several calls under way. Steering waits for them, and skips their workers."""
    _settling: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)

    def context(self, frame: Frame, call: ToolCall | None = None) -> AgentContext:
        call_id = call.id if call else frame.parent_call_id
        return AgentContext(self.run, frame, call_id, self.agents[frame.agent])

    async def lead(self, frame: Frame) -> Verdict:
        """Work until the contract is met, or no further try is due."""
        state = self.run.state
        while True:
            verdict = self.contract.judge(state, await self._work(frame))
            if not verdict.nudge or state.nudges >= self.run.settings.nudges:
                return verdict
            state.nudges += 1
            self.context(frame).notice(f"{verdict.reason} The model gets another try.")
            frame.tell(verdict.nudge)
            self.run.save()

    def close_open_calls(self, frame: Frame, outcome: ToolOutcome) -> None:
        """Answer every open call, and end its worker. Providers refuse a call without a result."""
        for call in frame.open_calls:
            text = outcome.text
            if worker := self.run.state.worker_of(frame, call):
                self.close_open_calls(worker, outcome)
                worker.result.summary = text
                text = self._end_worker(frame, worker)
            record_result(self.context(frame, call), call, replace(outcome, text=text))

    async def _work(self, frame: Frame) -> str:
        """Take steps until the agent's turn has ended and its edits are settled."""
        while (answer := await self._step(frame)) is None:
            self.run.save()
            await asyncio.sleep(0)
        return answer

    async def _step(self, frame: Frame) -> str | None:
        reply, agent = final_reply(frame.turn), self.agents[frame.agent]
        calls = frame.open_calls
        resumes_worker = calls and self.run.state.worker_of(frame, calls[0])
        if not reply and not resumes_worker and (reason := self.run.state.exhausted()):
            raise BudgetSpent(reason)
        if calls:
            await self._answer_next(frame)
        elif self.run.steering and frame.parent_id not in self._side_by_side:
            self.run.state.remarks += 1
            frame.steer(self.run.steering.pop(0))
        elif problem := apply_guards(self.context(frame), (*GUARDS, *agent.guards)):
            raise CannotGoOn(problem)
        elif reply := final_reply(frame.turn):
            revise = await self._settle(frame)
            if revise is None:
                return reply.text.strip()
            frame.send_back(revise)
        else:
            await self._think(frame, agent)
        return None

    async def _answer_next(self, frame: Frame) -> None:
        """Run the next call, or several side by side. Results are recorded in the calls' order."""
        first, *others = calls = next_calls(self.context(frame))
        if not others:
            return await self._answer(frame, first, await self._call(frame, first))
        self._side_by_side.add(frame.id)
        tasks = [asyncio.create_task(self._call(frame, call)) for call in calls]
        try:
            for call, task in zip(calls, tasks, strict=True):
                if call in frame.open_calls:
                    await self._answer(frame, call, await task)
                    self.run.save()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._side_by_side.remove(frame.id)

    async def _think(self, frame: Frame, agent: Agent) -> None:
        reply = await (agent.driver or Relay()).next(self.context(frame))
        self.run.state.steps += 1
        frame.messages.append(with_text(reply, self.run.masker.hide_restored))
        frame.sent_back = None
        if reply.stop_reason == "length":
            self.close_open_calls(frame, ToolOutcome(CUT_OFF, "error"))

    async def _settle(self, frame: Frame) -> Revise | None:
        """The one place where staged edits go to the gate."""
        agent = self.agents[frame.agent]
        context = ApprovalContext(self.run, frame, frame.parent_call_id, agent)
        async with self._settling:
            settled = await self.gate.settle(context) if self.gate else Landed()
        match settled:
            case Denied():
                raise Stop(Status.DENIED, "The change was not approved.")
            case Revise() as revise:
                return revise
        return None

    async def _call(self, frame: Frame, call: ToolCall) -> ToolOutcome | EndTurn | Revise:
        if self.run.state.worker_of(frame, call) is None:
            try:
                outcome = await self._use_tool(frame, call)
            except ToolError as error:
                return ToolOutcome(str(error), "error")
            if not isinstance(outcome, Delegation):
                return outcome
            self._start_worker(frame, call, outcome)
        worker = self.run.state.worker_of(frame, call)
        assert worker
        worker.result.summary = await self._work(worker)
        worker.result.blocker = self.run.state.blocker
        return ToolOutcome(worker.result.text)

    async def _use_tool(
        self, frame: Frame, call: ToolCall
    ) -> ToolOutcome | EndTurn | Revise | Delegation:
        context = self.context(frame, call)
        context.emit(ToolStarted(call=call))
        restored = await restore_call(context, call)
        prepared = await prepare_call(context, restored, self.run.ports.hooks)
        if restored is not call:
            prepared = replace(prepared, tool=for_a_person_only(prepared.tool))
        approval = ApprovalContext(self.run, frame, call.id, context.agent)
        tool_context = ToolContext(self.run, frame, call.id, context.agent.model.info)
        if isinstance(tried := await try_call(approval, tool_context, prepared), ToolOutcome):
            return tried
        # An effect outside the run cannot see staged edits, so those are settled first.
        has_staged = Capability.WRITE in context.grant and self.run.state.staged
        if has_staged and prepared.has_effect and (revise := await self._settle(frame)):
            return revise
        await approve_call(approval, prepared, tried)
        outcome = await execute_call(tool_context, prepared)
        if isinstance(outcome, Delegation) and frame.depth >= self.run.settings.delegation_depth:
            raise ToolError("Delegation is nested too deeply. Do this step yourself.")
        return outcome

    async def _answer(
        self, frame: Frame, call: ToolCall, outcome: ToolOutcome | EndTurn | Revise
    ) -> None:
        if isinstance(outcome, Revise):
            self.close_open_calls(frame, ToolOutcome("Not run: your edits came back.", "error"))
            frame.send_back(outcome)
            return
        if worker := self.run.state.worker_of(frame, call):
            self._end_worker(frame, worker)
        context = self.context(frame, call)
        shown = ToolOutcome("Noted.") if isinstance(outcome, EndTurn) else outcome
        result = record_result(context, call, replace(shown, text=preview(context, shown.text)))
        for hook in self.run.ports.hooks:
            await hook.after_tool(result, self.run.state)
        if isinstance(outcome, EndTurn):
            self.close_open_calls(frame, ToolOutcome("Not run: the turn had ended.", "error"))
            frame.messages.append(AssistantMessage.of(outcome.text))

    def _start_worker(self, parent: Frame, call: ToolCall, delegation: Delegation) -> None:
        content = (TextBlock(text=delegation.task), *delegation.images)
        task = UserMessage(content=content, evidence=delegation.evidence)
        worker = Frame(
            agent=delegation.agent,
            parent_id=parent.id,
            parent_call_id=call.id,
            depth=parent.depth + 1,
            task=task,
            messages=[*delegation.history, task],
            files=list(delegation.files),
            evidence_files=list(delegation.evidence_files),
        )
        self.run.state.frames.append(worker)
        files = tuple(delegation.evidence_files)
        started = AgentStarted(task=task.text, parent_frame_id=parent.id, evidence_files=files)
        self.context(worker).emit(started)
        self.run.save()

    def _end_worker(self, parent: Frame, worker: Frame) -> str:
        self.context(worker).emit(AgentFinished(result=worker.result.text))
        self.run.state.frames.remove(worker)
        parent.worker_results.append(worker.result)
        parent.last_writer = worker if worker.proposed else parent.last_writer
        return worker.result.text
