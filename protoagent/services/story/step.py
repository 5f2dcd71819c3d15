"""One thing that a run did."""

from dataclasses import dataclass, field
from typing import Literal

from agents.workspace.command_output import KeptOutput

State = Literal["running", "done", "good", "warning", "bad"]
MARKS: dict[State, str] = {"running": "…", "done": "·", "good": "✓", "warning": "!", "bad": "✗"}
CHECK_STATES: dict[str, State] = {"passed": "good", "failed": "bad"}
KEPT_CHARACTERS = 100_000


@dataclass(eq=False)
class StoryStep:
    """It reads as `verb subject · result`. Its texts are not yet safe to print."""

    verb: str
    subject: str = ""
    result: str = ""
    state: State = "done"
    role: str = ""
    """The worker that did it. Empty for the lead and the runtime."""
    problem: str = ""
    """What went wrong, to be shown below the line."""
    details: list[str] = field(default_factory=list)
    """For those who ask for more: the call as it was made, and its whole result."""
    output: KeptOutput | None = None
    diff: str = ""
    is_check: bool = False
    wraps: bool = False
    """The line is a message, and must not be cut to fit."""

    @property
    def line(self) -> str:
        return " · ".join(filter(None, [f"{self.verb} {self.subject}".strip(), self.result]))

    def add_output(self, text: str) -> None:
        self.output = self.output or KeptOutput(KEPT_CHARACTERS)
        self.output.add(text)
