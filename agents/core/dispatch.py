"""One tool call: prepare it, execute it, record its result. Grants are enforced here."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from agents.core.actions import Capability
from agents.core.agent_context import AgentContext
from agents.core.approval import ApprovalContext
from agents.core.arguments import UnknownArgumentsError, only_known, own_arguments
from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.core.events import CommandStarted, ToolFinished
from agents.core.messages import ToolCall, ToolResultMessage
from agents.core.protocols import Hook
from agents.core.tool_selection import find_tool, may_use, offered_tools
from agents.core.tools import Delegation, EndTurn, NeedsApproval, Tool, ToolOutcome
from agents.frozen import frozen

UNKNOWN_OUTCOME = (
    "The run was killed while this was under way, so its outcome is unknown. It was not repeated."
)


@frozen
class PreparedCall:
    call: ToolCall
    tool: Tool[Any]
    arguments: BaseModel

    @property
    def has_effect(self) -> bool:
        """Whether it needs approval for more than reading a place."""
        return self.tool.action is not None and not self.tool.action(self.arguments).place


def next_calls(context: AgentContext) -> list[ToolCall]:
    """The first open call, and those after it that can run beside it."""
    calls, batch = context.frame.open_calls, dict[str, ToolCall]()
    independent = {tool.name for tool in context.agent.tools if _is_independent(context, tool)}
    for call in calls[: context.settings.side_by_side]:
        if context.agent.model.info.local or call.name not in independent or call.id in batch:
            break
        batch[call.id] = call
    return list(batch.values()) or calls[:1]


def _is_independent(context: AgentContext, tool: Tool[Any]) -> bool:
    # A writer's action sends its staged edits to the gate first.
    settles = tool.action is not None and Capability.WRITE in context.grant
    return tool.independent or (set(tool.capabilities) == {Capability.READ} and not settles)


async def prepare_call(
    context: AgentContext, call: ToolCall, hooks: Sequence[Hook]
) -> PreparedCall:
    """Find the tool and read its arguments. Raises ToolError if the call may not run."""
    if call.id in context.state.in_flight:
        context.notice(f"{call.name}: {UNKNOWN_OUTCOME}")
        raise ToolError(UNKNOWN_OUTCOME)
    tool = await find_tool(context, call.name)
    if tool is None or not may_use(context, tool):
        names = ", ".join(offered.name for offered in await offered_tools(context)) or "none"
        raise ToolError(f"You have no tool named {call.name!r}. Your tools: {names}.")
    call = call.model_copy(update={"arguments": _own_arguments(tool, call)})
    arguments = _validate(tool, call)
    for hook in hooks:
        if (veto := await hook.before_tool(call, context.state)) is not None:
            raise ToolError(f"Vetoed: {veto}")
    return PreparedCall(call, (tool.variant and tool.variant(arguments)) or tool, arguments)


async def try_call(
    approval: ApprovalContext, context: ToolContext, prepared: PreparedCall
) -> ToolOutcome | NeedsApproval:
    tool = prepared.tool
    action = tool.action(prepared.arguments) if tool.trial and tool.action else None
    # A call that carries a secret is shown to a person before anything is done with it.
    if tool.trial is None or (action and action.caution):
        return NeedsApproval()
    return await tool.trial(prepared.arguments, context, approval.ruling_on(action))


async def approve_call(
    context: ApprovalContext, prepared: PreparedCall, need: NeedsApproval
) -> None:
    """Get consent for the call's effect, if it has one. Raises ToolError without it."""
    if prepared.tool.action is None:
        return
    action = prepared.tool.action(prepared.arguments)
    reason = {"reason": need.reason or action.reason}
    decision = await context.authorise(action.model_copy(update=reason))
    if not decision.approved:
        refusal = f"The user did not approve this, so it was not run. {decision.reason}"
        raise ToolError("\n".join(filter(None, [refusal, need.seen])))
    if action.capability == Capability.RUN:
        # Told before the call counts as begun, so that a kill here leaves it safe to repeat.
        command, aside = action.artifact.content, action.background
        context.emit(CommandStarted(command=command, place="background" if aside else "project"))
    if prepared.has_effect:
        context.state.in_flight.add(prepared.call.id)
        context.save()


async def execute_call(
    context: ToolContext, prepared: PreparedCall
) -> ToolOutcome | Delegation | EndTurn:
    outcome = await prepared.tool.function(prepared.arguments, context)
    return ToolOutcome(outcome) if isinstance(outcome, str) else outcome


def record_result(context: AgentContext, call: ToolCall, outcome: ToolOutcome) -> ToolResultMessage:
    result = ToolResultMessage.answering(
        call,
        outcome.text,
        is_error=outcome.status != "ok",
        interrupted=outcome.status == "interrupted",
        exit_code=outcome.exit_code,
    )
    context.frame.messages.append(result)
    context.state.tool_calls += 1
    context.state.in_flight.discard(call.id)
    context.emit(ToolFinished(result=result))
    return result


def _own_arguments(tool: Tool[Any], call: ToolCall) -> dict[str, Any]:
    if call.malformed:
        raise ToolError(f"Not run: {call.malformed}")
    given = {name: value for name, value in call.arguments.items() if value is not None}
    schema = tool.spec.parameters
    listed = schema.get("properties", {})
    try:
        if schema.get("additionalProperties") is False and tool.schema is not None:
            return given if "patternProperties" in schema else only_known(given, listed)
        return own_arguments(tool.arguments, given)
    except UnknownArgumentsError as unknown:
        own = f"Its arguments: {', '.join(listed) or 'none'}."
        raise ToolError(f"Not run: {tool.name} does not take {unknown}. {own}") from None


def _validate(tool: Tool[Any], call: ToolCall) -> BaseModel:
    try:
        arguments: BaseModel = tool.arguments.model_validate(call.arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ToolError(f"Wrong arguments for {tool.name}. {'; '.join(faults)}.") from None
    return arguments
