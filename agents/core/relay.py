"""The usual driver: the model sees the frame and its tools, and chooses the next step."""

from collections.abc import Sequence

from agents.core.asking import ask, count, reply_reserve
from agents.core.compaction import make_room, prompt_limit
from agents.core.errors import ContextOverflow
from agents.core.messages import AssistantMessage
from agents.core.model import ModelRequest, ToolSpec
from agents.core.run import Run
from agents.core.state import Frame
from agents.core.surface import offered_tools

OVERFLOW_RETRIES = 2


class Relay:
    async def next(self, run: Run, frame: Frame) -> AssistantMessage:
        return await ask_in_frame(run, frame, [tool.spec for tool in await offered_tools(run)])


async def ask_in_frame(run: Run, frame: Frame, tools: Sequence[ToolSpec]) -> AssistantMessage:
    """Send the frame's messages, compacting them first if need be, and again on an overflow."""
    limit, longest, retries = prompt_limit(run), None, OVERFLOW_RETRIES
    fixed = count(run, ModelRequest(run.agent.prompt, (), tools))
    while True:
        await make_room(run, frame, limit - fixed)
        request = ModelRequest(run.agent.prompt, frame.messages, tools, max_tokens=longest)
        try:
            return await ask(run, request)
        except ContextOverflow:
            if not retries:
                raise
            retries -= 1
            limit = fixed + (count(run, request) - fixed) * 6 // 10
            longest = (longest or reply_reserve(run)) // 2
