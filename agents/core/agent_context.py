"""What a driver or a guard gets: one agent at work in one frame."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from agents.core.context import FrameContext
from agents.core.protocols import Conversation, Provider
from agents.core.tools import Tool, Toolbox
from agents.frozen import frozen


@frozen
class AgentSetup:
    """What an agent works with. `Agent` adds how it is driven."""

    name: str
    prompt: str
    model: Provider
    tools: Sequence[Tool[Any]] = ()
    """Most useful first: those past `lean_tools` are reached through discovery."""
    capabilities: Collection[str] = ()
    toolboxes: Sequence[Toolbox] = ()
    lean_tools: int = 16
    instruct: Callable[[FrameContext], None] | None = None
    """Runs before each request with tools, to tell the frame the rules that apply by then."""


@frozen
class AgentContext(FrameContext):
    agent: AgentSetup

    @property
    def grant(self) -> frozenset[str]:
        return self.state.context.permissions.intersection(self.agent.capabilities)

    @property
    def conversation(self) -> Conversation | None:
        """The lead's memory. Workers keep none."""
        return self._run.ports.conversation if self.frame.parent_id is None else None
