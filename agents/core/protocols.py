"""Every edge of the loop."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from agents.core.actions import ApprovalDecision, RunAction
    from agents.core.events import Delta
    from agents.core.messages import (
        AssistantMessage,
        Compaction,
        Message,
        ToolCall,
        ToolResultMessage,
    )
    from agents.core.model import ModelInfo, ModelRequest
    from agents.core.outcome import Verdict
    from agents.core.report import RunReport
    from agents.core.run import Run
    from agents.core.state import Frame, RunState
    from agents.core.tools import Tool


class Provider(Protocol):
    """One model on one server."""

    @property
    def info(self) -> ModelInfo: ...

    def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | AssistantMessage, None]:
        """Yield deltas, then the message, or raise ProviderError. Closing it stops the model."""


class Driver(Protocol):
    """Where an agent's next step comes from."""

    async def next(self, run: Run, frame: Frame) -> AssistantMessage:
        """Return tool calls to go on, or text alone to end the turn."""


class Contract(Protocol):
    """Decides whether the work is done."""

    def judge(self, state: RunState, answer: str) -> Verdict: ...


@dataclass(frozen=True)
class Revise:
    """Send the work back to the agent that did it."""

    feedback: str


class Gate(Protocol):
    """Turns what an agent has staged into approved, checked writes."""

    async def settle(self, run: Run, frame: Frame) -> Revise | None: ...


class Approver(Protocol):
    async def decide(self, action: RunAction) -> ApprovalDecision: ...


class Conversation(Protocol):
    """What the lead remembers. Nothing is ever deleted from it."""

    def history(self) -> list[Message]:
        """The latest compaction's message, if any, then every message that it kept."""

    def append(self, entries: Sequence[Message | Compaction]) -> None:
        """Add, in order, those entries whose ids are not stored yet."""


class Checkpoints(Protocol):
    def save(self, state: RunState) -> None: ...


class Blobs(Protocol):
    """Tool results too long for the window."""

    def put(self, text: str) -> str:
        """Store the text, and return a short key."""

    def get(self, key: str) -> str | None: ...


class Toolbox(Protocol):
    """Tools that cost something to list, and are reached through discovery."""

    async def tools(self) -> Sequence[Tool[Any]]: ...


class Hook(Protocol):
    """Watches a run. It can veto a call, and never approve one. Override what you need."""

    async def before_tool(self, call: ToolCall, state: RunState) -> str | None:
        """Return a reason to veto the call."""
        return None

    async def after_tool(self, result: ToolResultMessage, state: RunState) -> None:
        return None

    async def after_run(self, report: RunReport) -> None:
        return None
