"""An agent: a prompt, a tool set and a capability grant, on a model."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agents.core.guards import Guard
    from agents.core.protocols import Driver, Provider, Toolbox
    from agents.core.run import Run
    from agents.core.tools import Tool


@dataclass(frozen=True)
class Agent:
    name: str
    prompt: str
    model: Provider
    tools: Sequence[Tool[Any]] = ()
    """Most useful first: those past `lean_tools` are reached through discovery."""
    capabilities: Collection[str] = ()
    driver: Driver | None = None
    """None relays the model's own tool calls."""
    guards: Sequence[Guard] = ()
    """Added to the guards that every agent has."""
    toolboxes: Sequence[Toolbox] = ()
    lean_tools: int = 16
    prepare: Callable[[Run], Awaitable[str]] | None = None
    """Runs first when this agent leads, and returns the evidence for the request."""
