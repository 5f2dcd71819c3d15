"""How a run ends, and the receipt that the runtime keeps of it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from pydantic import Field

from agents.core.messages import Usage
from agents.core.records import Mutable, Record, Text


class Status(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    INCOMPLETE = "incomplete"
    BLOCKED = "blocked"
    DENIED = "denied"
    CANCELLED = "cancelled"


Expectation = Literal["change", "answer", "open"]


@dataclass(frozen=True)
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


class FileStat(Record):
    path: Text
    kind: Literal["modified", "created", "deleted", "moved"]
    added: int
    removed: int
    moved_from: Text | None = None


class CheckResult(Record):
    command: Text
    outcome: Literal["passed", "failed", "failed_before"]
    """`failed_before`: it fails, but in no way that it did not fail before the change."""
    output: Text = ""
    seconds: float = 0
    rehearsed: bool = False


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
    interrupted: list[Text] = Field(default_factory=list)
    """Commands that were started and never seen to end."""
    changed_by_commands: list[Text] = Field(default_factory=list)
    partial: bool = False
    agents: dict[str, Spend] = Field(default_factory=dict)
    seconds: float = 0
    """Working time, without the waits for a person."""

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
