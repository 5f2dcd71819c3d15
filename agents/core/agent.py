"""An agent: a prompt, a tool set and a capability grant, on a model. And what drives it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from agents.core.agent_context import AgentContext, AgentSetup
from agents.core.guards import Guard
from agents.core.messages import AssistantMessage
from agents.frozen import frozen


class Driver(Protocol):
    """Where an agent's next step comes from."""

    async def next(self, context: AgentContext) -> AssistantMessage:
        """Return tool calls to go on, or text alone to end the turn."""


Prepare = Callable[[AgentContext], Awaitable[str]]


@frozen
class Agent(AgentSetup):
    driver: Driver | None = None
    """None relays the model's own tool calls."""
    guards: Sequence[Guard] = ()
    """Added to the guards that every agent has."""
    prepare: Prepare | None = None
    """Runs first when this agent leads, and returns the evidence for the request."""
