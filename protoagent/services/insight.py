"""The agents as a run would have them, and where the window's tokens would go."""

from agents.core.asking import ASSUMED_TOKEN_SCALE, estimate_request
from agents.core.messages import remembered
from agents.core.model import ModelRequest
from agents.core.settings import Settings
from agents.core.tool_selection import lean_tools
from agents.frozen import frozen
from protoagent.services.task_runner import TaskRunner


@frozen
class RoleInfo:
    name: str
    purpose: str
    tools: tuple[str, ...]
    model: str


async def describe_roles(tasks: TaskRunner) -> list[RoleInfo]:
    agents = zip((role.card for role in tasks.roles), await tasks.agents(), strict=True)
    return [
        RoleInfo(card.name, card.purpose, tuple(t.name for t in agent.tools), agent.model.info.spec)
        for card, agent in agents
    ]


async def window_use(tasks: TaskRunner) -> dict[str, int]:
    """The lead's window in tokens, by use. The figures add up to the window, unless it is full."""
    lead, pack = (await tasks.agents())[0], tasks.executor.last_pack
    window, history = lead.model.info.window, remembered(tasks.conversation.history())
    tools = [tool.spec for tool in lean_tools(lead, frozenset(lead.capabilities))]
    used = {
        "Prompt": _count(ModelRequest(lead.prompt, ())),
        "Tools": _count(ModelRequest("", (), tools)),
        "History": _count(ModelRequest("", history)) if history else 0,
        "Next pack": pack.tokens if pack else 0,
        "Reply": Settings().reply_reserve(window),
    }
    return used | {"Free": max(window - sum(used.values()), 0)}


def _count(request: ModelRequest) -> int:
    return round(estimate_request(request) * ASSUMED_TOKEN_SCALE)
