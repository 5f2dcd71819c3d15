"""The usual driver: the model sees the frame and its tools, and chooses the next step."""

from collections.abc import Sequence

from agents.core.agent_context import AgentContext
from agents.core.asking import ask, count
from agents.core.compaction import make_room, prompt_limit
from agents.core.errors import ContextOverflow
from agents.core.messages import AssistantMessage
from agents.core.model import ModelRequest, ToolSpec
from agents.core.tool_selection import offered_tools

OVERFLOW_RETRIES = 2


class Relay:
    async def next(self, context: AgentContext) -> AssistantMessage:
        if context.agent.instruct:
            context.agent.instruct(context)
        return await ask_in_frame(context, [tool.spec for tool in await offered_tools(context)])


async def ask_in_frame(context: AgentContext, tools: Sequence[ToolSpec]) -> AssistantMessage:
    """Send the frame's messages, compacting them first if need be, and again on an overflow."""
    limit, longest, retries = prompt_limit(context), None, OVERFLOW_RETRIES
    fixed = count(context, ModelRequest(context.agent.prompt, (), tools))
    effort = context.state.context.effort
    while True:
        await make_room(context, limit - fixed)
        request = ModelRequest(
            context.agent.prompt, context.frame.messages, tools, max_tokens=longest, effort=effort
        )
        try:
            return await ask(context, request)
        except ContextOverflow:
            if not retries:
                raise
            retries -= 1
            limit = fixed + (count(context, request) - fixed) * 6 // 10
            longest = (
                longest or context.settings.reply_reserve(context.agent.model.info.window)
            ) // 2
