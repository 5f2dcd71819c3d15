"""One tool call: prepare it, execute it, finalise its result. Grants are enforced here."""

from typing import Any

from pydantic import BaseModel, ValidationError

from agents.core.actions import Capability
from agents.core.errors import ToolError
from agents.core.events import AgentStarted, ToolFinished, ToolStarted
from agents.core.messages import AssistantMessage, ToolCall, ToolResultMessage, UserMessage
from agents.core.paging import preview
from agents.core.run import Run
from agents.core.state import Frame
from agents.core.surface import find_tool, may_use, offered_tools
from agents.core.tools import Delegation, EndTurn, Tool

UNKNOWN_OUTCOME = (
    "The run was killed while this was under way, so its outcome is unknown. It was not repeated."
)


async def dispatch(run: Run, call: ToolCall) -> None:
    run.emit(ToolStarted(call=call))
    try:
        tool, arguments = await _prepare(run, call)
        outcome = await tool.function(arguments, run)
        if isinstance(outcome, Delegation):
            _delegate(run, outcome)
            return
    except ToolError as error:
        await finalise(run, call, str(error), is_error=True)
        return
    if isinstance(outcome, EndTurn):
        await finalise(run, call, "Noted.")
        close_open_calls(run, "Not run: the turn had ended.")
        run.frame.messages.append(AssistantMessage.of(outcome.text))
    else:
        await finalise(run, call, outcome)


async def finalise(run: Run, call: ToolCall, text: str, *, is_error: bool = False) -> None:
    result = _record(run, call, preview(run, text), is_error)
    for hook in run.ports.hooks:
        await hook.after_tool(result, run.state)


def close_open_calls(run: Run, reason: str) -> None:
    """Answer every open call with an error: no provider accepts a call without a result."""
    for call in run.frame.open_calls:
        _record(run, call, reason, is_error=True)


def _record(run: Run, call: ToolCall, text: str, is_error: bool) -> ToolResultMessage:
    result = ToolResultMessage.answering(call, text, is_error=is_error)
    run.frame.messages.append(result)
    run.state.tool_calls += 1
    run.state.in_flight = None
    run.emit(ToolFinished(result=result))
    return result


async def _prepare(run: Run, call: ToolCall) -> tuple[Tool[Any], BaseModel]:
    if run.state.in_flight == call.id:
        run.notice(f"{call.name}: {UNKNOWN_OUTCOME}")
        raise ToolError(UNKNOWN_OUTCOME)
    tool = await find_tool(run, call.name)
    if tool is None or not may_use(run, tool):
        names = ", ".join(offered.name for offered in await offered_tools(run)) or "none"
        raise ToolError(f"You have no tool named {call.name!r}. Your tools: {names}.")
    arguments = _validate(tool, call)
    for hook in run.ports.hooks:
        if (veto := await hook.before_tool(call, run.state)) is not None:
            raise ToolError(f"Vetoed: {veto}")
    if tool.action:
        await _seek_approval(run, tool, call, arguments)
    return tool, arguments


def _validate(tool: Tool[Any], call: ToolCall) -> BaseModel:
    if call.malformed:
        raise ToolError(f"Not run: {call.malformed}")
    given = {name: value for name, value in call.arguments.items() if value is not None}
    try:
        arguments: BaseModel = tool.arguments.model_validate(given)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ToolError(f"Wrong arguments for {tool.name}. {'; '.join(faults)}.") from None
    return arguments


async def _seek_approval(run: Run, tool: Tool[Any], call: ToolCall, arguments: BaseModel) -> None:
    assert tool.action
    # An effect outside the run cannot see staged edits, so those are settled first.
    if run.gate and Capability.WRITE in run.grant:
        revise = await run.gate.settle(run, run.frame)
        if revise:
            raise ToolError(f"Not run, because your edits came back. {revise.feedback}")
    decision = await run.authorise(tool.action(arguments))
    if not decision.approved:
        raise ToolError(f"The user did not approve this, so it was not run. {decision.reason}")
    run.state.in_flight = call.id
    run.save()


def _delegate(run: Run, delegation: Delegation) -> None:
    if len(run.state.frames) > run.settings.delegation_depth:
        raise ToolError("Delegation is nested too deeply. Do this step yourself.")
    task = UserMessage.of(delegation.task, evidence=delegation.evidence)
    notes = dict(delegation.notes or {})
    run.state.frames.append(Frame(agent=delegation.agent, task=task, messages=[task], notes=notes))
    run.emit(AgentStarted(task=delegation.task))
