"""How a run ends, and the receipt that the runtime keeps of it."""

from enum import StrEnum
from typing import Literal

from pydantic import Field, computed_field

from agents.core.messages import Usage
from agents.core.records import Mutable, Record, Text
from agents.frozen import frozen


class Status(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    INCOMPLETE = "incomplete"
    BLOCKED = "blocked"
    DENIED = "denied"
    CANCELLED = "cancelled"


Expectation = Literal["change", "answer", "open"]


@frozen
class Verdict:
    status: Status
    reason: str = ""
    nudge: str = ""
    """What to tell the model, if another try could still meet the contract."""


class Stop(Exception):
    """Raised by a tool, a driver or the gate to end the run with this verdict."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.verdict = Verdict(status, reason)


class FileChange(Record):
    """One file's bytes before and after. None means that there is no such file."""

    path: str
    before: bytes | None
    after: bytes | None
    mode: int | None = None
    moved_from: str | None = None
    linked_config: bool = False
    """The project's .protoagent folder reaches this file through a link."""


class FileStat(Record):
    path: Text
    kind: Literal["modified", "created", "deleted", "moved"]
    added: int
    removed: int
    moved_from: Text | None = None


class OutcomeCounts(Record):
    passed: int
    failed: int
    skipped: int


class CheckResult(Record):
    command: Text
    outcome: Literal["passed", "failed", "failed_before", "not_tested"]
    """`failed_before`: it fails, but in no way that it did not fail before the change."""
    output: Text = ""
    seconds: float = 0
    rehearsed: bool = False
    reason: Text = ""
    tests: OutcomeCounts | None = None
    """None where the command is no known test runner."""
    required: bool = False
    """The run is not complete until this check has tested the change."""
    deferred: bool = False
    """The sandbox could not stand in, so the check is to run after approval."""

    @property
    def unmet(self) -> bool:
        return self.outcome == "failed" or (self.outcome == "not_tested" and self.required)


class Obligation(Record):
    """One thing that a run has to show."""

    kind: Literal["change", "answer", "run", "context", "step", "kept", "error", "check"]
    """The first four are parts of the request. `kept`: what must stay. `error`: a new one."""
    text: Text
    """For a part of the request, the user's own words."""
    status: Literal["open", "met", "unmet", "noted"] = "open"
    """`noted` is shown to the user, and has no bearing on the verdict."""
    detail: Text = ""
    """The evidence, or what is missing."""
    part: int | None = None
    path: Text = ""
    symbol: Text = ""

    @property
    def harms(self) -> bool:
        """The change breaks something, so only a person may approve it."""
        return self.status == "unmet" and self.kind in ("kept", "error")


class Revise(Record):
    """The gate sends the work back to the agent that did it."""

    cause: Literal["check", "user", "stale", "unmet"]
    problem: Text
    """The failure or the user's reason alone, for a driver that words its own question."""
    feedback: Text
    """All that a model with tools is told."""


class WorkerResult(Mutable):
    """What came of one agent's task. Only `summary` is the model's own word."""

    summary: Text = ""
    written: list[FileStat] = Field(default_factory=list)
    checks: list[CheckResult] = Field(default_factory=list)
    left_out: list[Text] = Field(default_factory=list)
    """The files in which the user rejected hunks."""
    steering: list[Text] = Field(default_factory=list)
    blocker: Text | None = None
    diff: Text = ""
    """What was written."""
    left_out_diff: Text = ""
    edited: list[Text] = Field(default_factory=list)
    """The files in which the user rewrote the change before approving it."""
    returns: list[Text] = Field(default_factory=list)
    """Why the work was sent back, each time."""

    @property
    def text(self) -> str:
        """As the delegating model reads it."""
        parts = [self.summary, *(f"Meanwhile the user said: {words}" for words in self.steering)]
        parts += (f"It was sent back on the way. {problem}" for problem in self.returns)
        parts += self.users_changes
        if self.written:
            stats = (f"{s.path} ({s.kind}, +{s.added} -{s.removed})" for s in self.written)
            parts.append(f"Receipt: approved and written: {', '.join(stats)}.\n{self.diff}".strip())
        return "\n\n".join([*parts, *map(_check_report, self.checks)])

    @property
    def users_changes(self) -> list[str]:
        """How the written change differs from what the agent made."""
        parts = []
        if self.left_out:
            parts.append(
                f"The user left out changes to {', '.join(self.left_out)}. Do not propose them "
                f"again unless asked.\n{self.left_out_diff}".strip()
            )
        if self.edited:
            parts.append(f"The user rewrote the change to {', '.join(self.edited)} by hand.")
        return parts


def _check_report(check: CheckResult) -> str:
    match check.outcome:
        case "passed":
            counts = f" ({check.tests.passed} tests)" if check.tests else ""
            return f"The check `{check.command}` passed{counts}."
        case "failed":
            return f"The check `{check.command}` fails:\n{check.output}"
        case "failed_before":
            return f"`{check.command}` still fails, but only as it did before the change."
    return f"`{check.command}` has not tested the change: {check.reason}."


class Spend(Mutable):
    requests: int = 0
    usage: Usage = Field(default_factory=Usage)
    seconds: float = 0
    cost: float | None = None


class Receipt(Mutable):
    """What really happened. Nothing in it comes from a model's prose."""

    files: list[FileStat] = Field(default_factory=list)
    checks: list[CheckResult] = Field(default_factory=list)
    commands: list[Text] = Field(default_factory=list)
    exit_codes: dict[Text, int | None] = Field(default_factory=dict)
    """How each command last ended. None: it was stopped."""
    sandboxed: list[Text] = Field(default_factory=list)
    """Those of `commands` that last ran in the sandbox, where they needed nothing else."""
    background: dict[Text, Literal["running", "stopped"]] = Field(default_factory=dict)
    """The background commands that the run started or stopped, as it left them."""
    obligations: list[Obligation] = Field(default_factory=list)
    interrupted: list[Text] = Field(default_factory=list)
    """Commands that were started and never seen to end."""
    changed_by_commands: list[Text] = Field(default_factory=list)
    beyond_undo: list[Text] = Field(default_factory=list)
    """Those of `changed_by_commands` that undo cannot put back."""
    partial: bool = False
    kept: list[Text] = Field(default_factory=list)
    """Files with edits that were neither written nor refused. They can be reviewed later."""
    agents: dict[str, Spend] = Field(default_factory=dict)
    seconds: float = 0
    """Working time, without the waits for a person."""

    def note_command(self, command: str, code: int | None, *, sandboxed: bool = False) -> None:
        self.commands.append(command)
        self.exit_codes[command] = code
        self.sandboxed = [other for other in self.sandboxed if other != command]
        self.sandboxed += [command] * sandboxed

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tested(self) -> bool:
        """There are checks, and each of them has come to a verdict on the change."""
        return bool(self.checks) and all(check.outcome != "not_tested" for check in self.checks)

    @property
    def changed(self) -> list[str]:
        return sorted({path for f in self.files for path in (f.path, f.moved_from) if path})

    @property
    def usage(self) -> Usage:
        return sum((spend.usage for spend in self.agents.values()), Usage())

    @property
    def cost(self) -> float | None:
        known = [spend.cost for spend in self.agents.values() if spend.cost is not None]
        return sum(known) if known else None
