"""The agents as a run would have them, and where the window's tokens would go."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.core.asking import count, reply_reserve
from agents.core.events import PackBuilt
from agents.core.model import ModelRequest
from agents.core.run import Run
from agents.core.surface import lean_tools
from agents.deck.roles import Role


@dataclass(frozen=True)
class RoleInfo:
    name: str
    purpose: str
    tools: tuple[str, ...]
    model: str


def describe_roles(run: Run, roles: Sequence[Role]) -> list[RoleInfo]:
    agents = [(role.card, run.agents[role.card.name]) for role in roles]
    return [
        RoleInfo(card.name, card.purpose, tuple(t.name for t in agent.tools), agent.model.info.spec)
        for card, agent in agents
    ]


def window_use(run: Run, pack: PackBuilt | None) -> dict[str, int]:
    """The lead's window in tokens, by use. The figures add up to the window, unless it is full."""
    window = run.agent.model.info.window
    history = run.ports.conversation.history() if run.ports.conversation else []
    used = {
        "Prompt": count(run, ModelRequest(run.agent.prompt, ())),
        "Tools": count(run, ModelRequest("", (), [tool.spec for tool in lean_tools(run)])),
        "History": count(run, ModelRequest("", history)) if history else 0,
        "Next pack": pack.tokens if pack else 0,
        "Reply": reply_reserve(run),
    }
    return used | {"Free": max(window - sum(used.values()), 0)}
