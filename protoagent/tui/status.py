"""The two status rows: the current activity, and the project and model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.widget import Widget

from protoagent.services.display import plural
from protoagent.tui.view.canvas import one_line

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
METER_CELLS = 5
NEARLY_FULL = 0.8


def meter(share: float, cells: int, style: str = "accent") -> Text:
    filled = min(round(share * cells), cells)
    return Text.assemble(("━" * filled, style), ("─" * (cells - filled), "faint"))


def _spread(left: Text, right: Text, width: int) -> Text:
    row = Text.assemble(left)
    row.truncate(max(width - right.cell_len - 2, 1), overflow="ellipsis", pad=True)
    return Text.assemble(row, "  ", right)


class ProgressRow(Widget):
    """What is being waited for, for how long, and how fast the model writes."""

    def __init__(self) -> None:
        super().__init__()
        self.doing = ""
        self.share: float | None = None
        self.speed: float | None = None
        self._since: float | None = None

    def on_mount(self) -> None:
        self._ticker = self.set_interval(0.125, self.refresh, pause=True)

    @property
    def seconds(self) -> float:
        return 0 if self._since is None else time.monotonic() - self._since

    def start(self, doing: str) -> None:
        """Work that is already being shown, such as a model loading, stays in view."""
        if self._since is None:
            self._since, self.speed = time.monotonic(), None
            self.show(doing)
            self._ticker.resume()

    def show(self, doing: str, share: float | None = None) -> None:
        self.doing, self.share = doing, share

    def stop(self) -> None:
        self._since = None
        self._ticker.pause()
        self.refresh()

    def render(self) -> Text:
        if self._since is None:
            return Text()
        seconds = self.seconds
        left = Text.assemble((SPINNER[int(seconds * 8) % len(SPINNER)], "accent"), " ")
        left += one_line(self.doing)
        minutes, rest = divmod(int(seconds), 60)
        facts = [f"{self.speed:.{int(self.speed < 10)}f} tok/s"] if self.speed else []
        facts += [f"{minutes}:{rest:02}", "Esc cancels"]
        right = Text(" · ".join(facts), "muted")
        if self.share is not None:
            right = Text.assemble(meter(self.share, 10), f" {self.share:.0%}  ", right)
        return _spread(left, right, self.size.width)


@dataclass
class StatusFacts:
    project: str
    branch: str = ""
    model: str = ""
    local: bool | None = None
    profile: str = ""
    mode: str = ""
    tokens: int = 0
    window: int = 0
    cost: float | None = None
    jobs: Sequence[str] = ()
    """The commands that are running in the background."""


class StatusBar(Widget):
    def __init__(self, project: str) -> None:
        super().__init__()
        self.facts = StatusFacts(project)

    def render(self) -> Text:
        facts = self.facts
        place = Text.assemble(one_line(facts.project, "bold"), " ", one_line(facts.branch, "muted"))
        model, rest = one_line(facts.model), self._settings()
        # The model and the project share the width that the other fields leave.
        room = self.size.width - rest.cell_len - 2
        model.truncate(max(room - place.cell_len, room * 3 // 5, 1), overflow="ellipsis")
        return _spread(place, Text.assemble(model, rest), self.size.width)

    def _settings(self) -> Text:
        facts, roomy = self.facts, self.size.width >= 110
        where = {True: (" local", "good"), False: (" remote", "warning"), None: ("", "")}
        parts = [Text(*where[facts.local])]
        if facts.jobs:
            named = roomy and len(facts.jobs) == 1
            jobs = one_line(f"job: {facts.jobs[0]}" if named else plural(len(facts.jobs), "job"))
            jobs.truncate(24, overflow="ellipsis")
            parts.append(Text.assemble(jobs, style="accent"))
        if facts.profile and roomy:
            parts.append(Text(f"{facts.profile} profile", "muted"))
        if facts.mode:
            style = "muted" if facts.mode == "ask" else "warning"
            parts.append(Text(f"approvals: {facts.mode}", style))
        if facts.window:
            share = facts.tokens / facts.window
            bar = meter(share, METER_CELLS, "warning" if share > NEARLY_FULL else "accent")
            figure = f" {share:.0%}" + f" of {facts.window:,}" * roomy
            parts.append(Text.assemble(bar, (figure, "muted")))
        if facts.cost is not None:
            parts.append(Text(f"${facts.cost:.{2 if facts.cost >= 0.1 else 3}f}", "muted"))
        return Text.assemble((" · ", "faint")).join(parts)
