"""What a run needs from outside, as Protocols, and `Ports`, which holds them."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import field
from typing import Protocol

from agents.core.actions import ApprovalDecision, CapabilityPolicy, RunAction
from agents.core.events import Delta, Listener
from agents.core.messages import AssistantMessage, Compaction, Message, ToolCall, ToolResultMessage
from agents.core.model import ModelInfo, ModelRequest
from agents.core.outcome import Verdict
from agents.core.report import RunReport
from agents.core.state import RunState
from agents.frozen import frozen
from agents.masking import Masker


class Provider(Protocol):
    """One model on one server."""

    @property
    def info(self) -> ModelInfo: ...

    def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | AssistantMessage, None]:
        """Yield deltas, then the message, or raise ProviderError. Closing it stops the model."""


class Contract(Protocol):
    """Decides whether the work is done."""

    def judge(self, state: RunState, answer: str) -> Verdict: ...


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


class Hook(Protocol):
    """Watches a run. It can veto a call, and never approve one. Override what you need."""

    async def before_tool(self, call: ToolCall, state: RunState) -> str | None:
        """Return a reason to veto the call."""
        return None

    async def after_tool(self, result: ToolResultMessage, state: RunState) -> None:
        return None

    async def after_run(self, report: RunReport) -> None:
        return None


@frozen
class Ports:
    """How a run meets the outside. Without an approver, whatever would ask is not approved."""

    policy: CapabilityPolicy = field(default_factory=CapabilityPolicy)
    approver: Approver | None = None
    listeners: Sequence[Listener] = ()
    hooks: Sequence[Hook] = ()
    conversation: Conversation | None = None
    checkpoints: Checkpoints | None = None
    blobs: Blobs | None = None
    masker: Masker | None = None
    """By default a run has its own, which knows the secret variables and the project's secrets."""
