"""The one stream that the TUI, the printer, `--json`, reports and replay all consume."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from agents.core.actions import ApprovalDecision, Ruling, RunAction
from agents.core.messages import AssistantMessage, ToolCall, ToolResultMessage
from agents.core.model import ModelInfo
from agents.core.outcome import (
    CheckResult,
    Expectation,
    FileChange,
    FileStat,
    Obligation,
    Receipt,
    Status,
)
from agents.core.records import Record, Text, now_ms


class _Event(Record):
    run_id: str = ""
    agent: str = ""
    frame_id: str = ""
    call_id: str | None = None
    """The innermost tool call under way. For a worker's own steps, the call that started it."""
    timestamp: int = Field(default_factory=now_ms)


class RunStarted(_Event):
    """Opens a run, and opens it again when it is resumed. `agent` is the lead."""

    type: Literal["run_started"] = "run_started"
    session_id: str
    trace_id: str
    parent_id: str | None = None
    request: Text
    project: Text
    model: ModelInfo
    profile: str = ""
    resumed: bool = False


class ContractSet(_Event):
    type: Literal["contract_set"] = "contract_set"
    expect: Expectation
    reason: str
    checks: tuple[Text, ...] = ()
    obligations: tuple[Obligation, ...] = ()


class ObligationsUpdated(_Event):
    """The whole list, each time that it changes."""

    type: Literal["obligations_updated"] = "obligations_updated"
    obligations: tuple[Obligation, ...]


class PackItem(Record):
    path: Text
    start: int
    end: int
    reason: Text


class PackBuilt(_Event):
    type: Literal["pack_built"] = "pack_built"
    items: tuple[PackItem, ...]
    tokens: int
    notes: tuple[Text, ...] = ()
    is_excerpt: bool = False
    """A driver has picked these lines for its next request, and sends them in place of the pack."""


class AgentStarted(_Event):
    """A worker took over. The lead has RunStarted and RunFinished instead."""

    type: Literal["agent_started"] = "agent_started"
    parent_frame_id: str = ""
    task: Text
    evidence_files: tuple[Text, ...] = ()
    """The files that are quoted with the task."""


class AgentFinished(_Event):
    type: Literal["agent_finished"] = "agent_finished"
    result: Text


class Progress(_Event):
    """What is being waited for."""

    type: Literal["progress"] = "progress"
    phase: Literal["downloading", "loading", "indexing", "reading", "writing", "checking"]
    detail: Text = ""
    done: int | None = None
    total: int | None = None


class ModelRequested(_Event):
    type: Literal["model_requested"] = "model_requested"
    model: str
    tokens: int
    window: int
    with_evidence: bool = True
    """Whether the request carries the pack. A driver may ask narrow questions without it."""


class TextDelta(_Event):
    type: Literal["text_delta"] = "text_delta"
    text: Text


class ThinkingDelta(_Event):
    type: Literal["thinking_delta"] = "thinking_delta"
    text: Text


class Retrying(_Event):
    """What has streamed of this reply is void. It starts again after the wait."""

    type: Literal["retrying"] = "retrying"
    reason: Text
    seconds: float = 0


class ModelReplied(_Event):
    type: Literal["model_replied"] = "model_replied"
    message: AssistantMessage
    seconds: float


class ToolStarted(_Event):
    type: Literal["tool_started"] = "tool_started"
    call: ToolCall


class CommandStarted(_Event):
    """One call can have two: in the sandbox, and then on the project if that did not do."""

    type: Literal["command_started"] = "command_started"
    command: Text
    place: Literal["sandbox", "project", "background"]


class BackgroundChanged(_Event):
    """A background command has started or ended. It belongs to no run, and may come between two."""

    type: Literal["background_changed"] = "background_changed"
    running: dict[int, Text]
    """Each command that is running now, by its job's number."""


class CommandOutput(_Event):
    type: Literal["command_output"] = "command_output"
    text: Text


class ToolFinished(_Event):
    type: Literal["tool_finished"] = "tool_finished"
    result: ToolResultMessage


class ActionProposed(_Event):
    type: Literal["action_proposed"] = "action_proposed"
    action: RunAction
    fingerprint: str
    ruling: Ruling


class ActionDecided(_Event):
    type: Literal["action_decided"] = "action_decided"
    decision: ApprovalDecision
    by: Literal["policy", "user", "nobody"]


class ChangesApplied(_Event):
    type: Literal["changes_applied"] = "changes_applied"
    files: tuple[FileStat, ...]
    diff: Text
    changes: tuple[FileChange, ...] = Field(default=(), exclude=True)
    """Each file's whole before and after. Listeners get them, and JSON does not."""


class CheckFinished(_Event):
    type: Literal["check_finished"] = "check_finished"
    check: CheckResult


class FailureFound(_Event):
    """A check fails before anything is changed, and the work starts from that."""

    type: Literal["failure_found"] = "failure_found"
    command: Text
    tests: tuple[Text, ...]
    message: Text


class Notice(_Event):
    """Something that the runtime did or saw, for the user: a nudge, a compaction, a warning."""

    type: Literal["notice"] = "notice"
    text: Text


class RunFinished(_Event):
    type: Literal["run_finished"] = "run_finished"
    status: Status
    answer: Text = ""
    changed: tuple[str, ...] = ()
    partial: bool = False
    reason: Text = ""
    session_id: str = ""
    receipt: Receipt = Field(default_factory=Receipt)


RunEvent = Annotated[
    RunStarted
    | ContractSet
    | ObligationsUpdated
    | PackBuilt
    | AgentStarted
    | AgentFinished
    | Progress
    | ModelRequested
    | TextDelta
    | ThinkingDelta
    | Retrying
    | ModelReplied
    | ToolStarted
    | CommandStarted
    | BackgroundChanged
    | CommandOutput
    | ToolFinished
    | ActionProposed
    | ActionDecided
    | ChangesApplied
    | CheckFinished
    | FailureFound
    | Notice
    | RunFinished,
    Field(discriminator="type"),
]
Listener = Callable[[RunEvent], None]

Delta = TextDelta | ThinkingDelta | Progress | Retrying | Notice
"""The events that a provider may stream before its message."""

FLEETING = (TextDelta, ThinkingDelta, Progress, CommandOutput)
"""Events that a later one repeats or outdates, so that no record needs them."""
