"""Run state. It is plain data, saved after every step, so another process can continue it."""

from typing import Any

from pydantic import Field

from agents.core.actions import Capability, RunAction
from agents.core.messages import AssistantMessage, Message, ToolCall, ToolResultMessage, UserMessage
from agents.core.outcome import Expectation, Receipt
from agents.core.records import Mutable, Record, Text, new_id


class Budget(Record):
    steps: int = 150
    tool_calls: int = 300
    tokens: int = 5_000_000
    seconds: float = 3_600


class RunContext(Record):
    run_id: str = Field(default_factory=new_id)
    session_id: str = Field(default_factory=new_id)
    trace_id: str = Field(default_factory=new_id)
    parent_id: str | None = None
    workspace: Text = ""
    permissions: frozenset[str] = frozenset(capability.value for capability in Capability)
    """The ceiling on every agent's grant."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    budget: Budget = Field(default_factory=Budget)


class FileChange(Record):
    """One file's bytes before and after. None means that there is no such file."""

    path: str
    before: bytes | None
    after: bytes | None
    mode: int | None = None
    moved_from: str | None = None
    linked_config: bool = False
    """The project's .protoagent folder reaches this file through a link."""


class Frame(Mutable):
    """One agent's work on one task."""

    agent: str
    task: UserMessage
    messages: list[Message]
    unlocked: list[str] = Field(default_factory=list)
    """Tools beyond the lean set that the agent has found a use for."""
    strikes: dict[str, int] = Field(default_factory=dict)
    """How often each guard has stepped in."""
    remarks: list[Text] = Field(default_factory=list)
    """What the runtime adds to the agent's result: receipts, and the user's steering."""
    notes: dict[str, Any] = Field(default_factory=dict)
    """A driver's own JSON state."""

    @property
    def turn(self) -> list[Message]:
        """The messages since the task was given."""
        ids = [message.id for message in self.messages]
        return self.messages[ids.index(self.task.id) + 1 :]

    @property
    def open_calls(self) -> list[ToolCall]:
        """The latest reply's calls that have no result yet. Results come in the calls' order."""
        for answered, message in enumerate(reversed(self.messages)):
            if not isinstance(message, ToolResultMessage):
                return message.calls[answered:] if isinstance(message, AssistantMessage) else []
        return []

    def tell(self, text: str) -> None:
        self.messages.append(UserMessage.of(text, source="runtime"))


class RunState(Mutable):
    context: RunContext = Field(default_factory=RunContext)
    request: Text
    lead: str
    expect: Expectation | None = None
    frames: list[Frame] = Field(default_factory=list)
    staged: dict[str, FileChange] = Field(default_factory=dict)
    pending: RunAction | None = None
    """The action that awaits a decision."""
    in_flight: str | None = None
    """The call whose approved effect has begun."""
    notes: dict[str, Any] = Field(default_factory=dict)
    """The JSON state of the gate and the tools."""
    blocker: Text | None = None
    nudges: int = 0
    steps: int = 0
    tool_calls: int = 0
    token_scale: dict[str, float] = Field(default_factory=dict)
    """For each model, the tokens that its server reports per token estimated."""
    receipt: Receipt = Field(default_factory=Receipt)

    def exhausted(self) -> str | None:
        """Name the budget that has run out, if one has."""
        budget = self.context.budget
        for unit, spent, limit in (
            ("steps", self.steps, budget.steps),
            ("tool calls", self.tool_calls, budget.tool_calls),
            ("tokens", self.receipt.usage.total, budget.tokens),
            ("seconds", self.receipt.seconds, budget.seconds),
        ):
            if spent >= limit:
                return f"The budget of {limit:,.0f} {unit} ran out."
        return None
