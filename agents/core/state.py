"""Run state. It is plain data, saved after every step, so another process can continue it."""

from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

from pydantic import Field

from agents.core.actions import Capability, RunAction
from agents.core.messages import (
    AssistantMessage,
    ImageBlock,
    Message,
    ToolCall,
    ToolResultMessage,
    UserMessage,
)
from agents.core.model import Effort
from agents.core.outcome import Expectation, FileChange, Receipt, Revise, WorkerResult
from agents.core.records import Mutable, Record, Text, new_id

PROBLEM_LENGTH = 300
"""Characters of a failure that the delegating agent hears of once it is repaired."""


class Budget(Record):
    steps: int = 150
    tool_calls: int = 300
    tokens: int = 5_000_000
    seconds: float = 3_600
    dollars: float | None = None


class RunContext(Record):
    run_id: str = Field(default_factory=new_id)
    session_id: str = Field(default_factory=new_id)
    trace_id: str = Field(default_factory=new_id)
    parent_id: str | None = None
    workspace: Text = ""
    permissions: frozenset[str] = frozenset(capability.value for capability in Capability)
    """The ceiling on every agent's grant."""
    title: Text = ""
    """The request in one line and without secrets, for the undo journal."""
    recent_files: tuple[Text, ...] = ()
    """The files that the conversation's last run changed."""
    budget: Budget = Field(default_factory=Budget)
    effort: Effort | None = None
    """How hard the agents reason in their turns. None leaves it to each model."""


class StatePart(Mutable):
    """State that one driver, tool or service keeps with a run or a frame, and saves with it."""

    key: ClassVar[str]
    """Its name in the checkpoint."""


P = TypeVar("P", bound=StatePart)


class _WithParts(Mutable):
    parts: dict[str, Any] = Field(default_factory=dict)

    def part(self, model: type[P]) -> P:
        """The part of this type, with its defaults at first. Changes to it are saved."""
        stored = self.parts.get(model.key, {})
        part = stored if isinstance(stored, model) else model.model_validate(stored)
        self.parts[model.key] = part
        return part


class Frame(_WithParts):
    """One agent's work on one task. Frames form a tree, with the lead's at its root."""

    id: str = Field(default_factory=new_id)
    parent_id: str | None = None
    parent_call_id: str | None = None
    depth: int = 0
    agent: str
    task: UserMessage
    messages: list[Message]
    unlocked: list[str] = Field(default_factory=list)
    """Tools beyond the lean set that the agent has found a use for."""
    strikes: dict[str, int] = Field(default_factory=dict)
    """How often each guard has stepped in."""
    files: list[Text] = Field(default_factory=list)
    """The places that came with a worker's task."""
    evidence_files: list[Text] = Field(default_factory=list)
    """The files that the task's evidence quotes."""
    proposed: bool = False
    """The agent's edits have reached the gate."""
    sent_back: Revise | None = None
    """Why the gate returned the edits, until the driver has taken its next step."""
    result: WorkerResult = Field(default_factory=WorkerResult)
    worker_results: list[WorkerResult] = Field(default_factory=list)
    """What the workers of this frame have returned, in order."""
    last_writer: "Frame | None" = None
    """The latest of those workers that proposed edits. A repair goes on from its messages."""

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

    def steer(self, message: UserMessage) -> None:
        self.messages.append(message)
        self.result.steering.append(message.text)

    def send_back(self, revise: Revise) -> None:
        self.sent_back = revise
        problem, half = revise.problem, PROBLEM_LENGTH // 2
        whole = revise.cause == "user" or len(problem) <= PROBLEM_LENGTH
        self.result.returns.append(problem if whole else f"{problem[:half]} … {problem[-half:]}")
        self.tell(revise.feedback)


class RunState(_WithParts):
    context: RunContext = Field(default_factory=RunContext)
    request: Text
    images: tuple[ImageBlock, ...] = ()
    """The parts of the request that are not text."""
    lead: str
    profile: str = ""
    expect: Expectation | None = None
    frames: list[Frame] = Field(default_factory=list)
    """The lead's, then those of the workers at work."""
    staged: dict[str, FileChange] = Field(default_factory=dict)
    kept: list[tuple[FileChange, ...]] = Field(default_factory=list)
    """Sets of edits that were neither written nor refused, for the user to review later."""
    pending: RunAction | None = None
    """The action that awaits a decision."""
    in_flight: set[str] = Field(default_factory=set)
    """The calls whose approved effects have begun."""
    notes: dict[str, Any] = Field(default_factory=dict)
    """For the JSON data of a program that uses the library. The runtime never looks at it."""
    blocker: Text | None = None
    remarks: int = 0
    """How often the user has spoken since the request."""
    nudges: int = 0
    steps: int = 0
    tool_calls: int = 0
    token_scale: dict[str, float] = Field(default_factory=dict)
    """For each model, the tokens that its server reports per token estimated."""
    receipt: Receipt = Field(default_factory=Receipt)

    def worker_of(self, parent: Frame, call: ToolCall) -> Frame | None:
        """The frame that this open call has started, if any."""
        link = parent.id, call.id
        return next((f for f in self.frames if (f.parent_id, f.parent_call_id) == link), None)

    def keep(self, changes: Iterable[FileChange]) -> None:
        if real := tuple(change for change in changes if change.before != change.after):
            self.kept.append(real)

    def set_staged_aside(self) -> None:
        self.keep(self.staged.values())
        self.staged.clear()

    @property
    def out_of_money(self) -> bool:
        limit, cost = self.context.budget.dollars, self.receipt.cost
        return limit is not None and cost is not None and cost >= limit

    def exhausted(self) -> str | None:
        """Name the counted budget that has run out, if one has. Seconds have a timer."""
        budget = self.context.budget
        if self.out_of_money:
            return f"The spending limit of ${budget.dollars:g} was reached."
        for unit, spent, limit in (
            ("steps", self.steps, budget.steps),
            ("tool calls", self.tool_calls, budget.tool_calls),
            ("tokens", self.receipt.usage.total, budget.tokens),
        ):
            if spent >= limit:
                return budget_message(limit, unit)
        return None


def budget_message(limit: float, unit: str) -> str:
    return f"The budget of {limit:,.0f} {unit} ran out."
