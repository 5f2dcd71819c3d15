"""A step of the story as an entry: one line, its error or diff, and details that unfold."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from textwrap import dedent

from rich.text import Text

from protoagent.services.display import plural
from protoagent.services.story.step import MARKS, StoryStep
from protoagent.tui.transcript.widget import LONGEST_BODY, Fold
from protoagent.tui.view.canvas import Canvas, Line, literal, one_line
from protoagent.tui.view.diff import DiffLayout
from protoagent.tui.view.entry import TranscriptItem

DETAIL_LINES = 12
DIFF_ROWS = 14
LIVE_LINES = 5
LONGEST_LINE = 2_000
ROLE_COLUMN = 110
"""On a wide screen the label stays near its line."""
_STYLES = {"running": "accent", "done": "muted"}


class StepItem(Fold):
    group = "work"

    def __init__(self, step: StoryStep, output_rows: int = 0) -> None:
        """`output_rows` of a command's last lines stay in view once it has ended."""
        self.step, self._output_rows = step, output_rows

    @property
    def mark(self) -> Text:
        state = self.step.state
        return Text(f"{MARKS[state]} ", _STYLES.get(state, state))

    def heading(self, canvas: Canvas) -> Iterable[Line]:
        step = self.step
        tone = step.state if step.state in ("bad", "warning") else ""
        quiet = tone or "muted"
        if step.wraps:
            return canvas.wrapped(literal(step.line, tone or "muted" * (step.state == "done")))
        result = one_line(f"· {step.result}", quiet) if step.result else Text()
        if step.diff:
            result.highlight_regex(r"(?P<good>\+\d+) (?P<bad>-\d+)$")
        role, width = one_line(step.role, "muted"), min(canvas.width, ROLE_COLUMN)
        width -= role.cell_len + 2 if role else 0
        line = Text.assemble(one_line(step.verb, quiet), " ", one_line(step.subject, tone))
        line.truncate(max(width - result.cell_len - 1, width // 2), overflow="ellipsis")
        line = Text.assemble(line, " ", result)
        line.truncate(width, overflow="ellipsis", pad=True)
        return [canvas.row(Text.assemble(line, "  " * bool(role), role))]

    def folded_body(self, canvas: Canvas) -> Iterable[Line]:
        step = self.step
        if step.diff:
            return self._short_diff(canvas)
        tail = self._output_rows or LIVE_LINES * (step.state == "running")
        lines = self._output_lines if tail else []
        if step.problem and not 0 < len(lines) <= tail:
            return _quoted(dedent(step.problem).split("\n"), canvas, step.state, wrap=True)
        earlier = [f"… {plural(len(lines) - tail, 'earlier line')}"] * (len(lines) > tail)
        return _quoted([*earlier, *lines[-tail:]], canvas)

    def body(self, canvas: Canvas) -> Iterable[Line]:
        if self.step.diff:
            entries = self._diff.entries[len(self._diff.files) == 1 :]
            yield from (row for entry in entries for row in entry.draw(canvas))
        for text in self.step.details:
            lines = text.rstrip().split("\n")
            more = [f"… {plural(len(lines) - DETAIL_LINES, 'more line')}"]
            shown = lines[:DETAIL_LINES] + more * (len(lines) > DETAIL_LINES)
            yield from _quoted(shown, canvas, wrap=True)
        lines = self._output_lines
        if len(lines) > LONGEST_BODY // 2:
            lines = [*self.step.problem.splitlines(), "…", *lines[-LONGEST_BODY // 2 :]]
        yield from _quoted(lines, canvas, wrap=True)

    def _short_diff(self, canvas: Canvas) -> list[Line]:
        """Whole hunks where they fit, since half of one would mislead."""
        rows: list[Line] = []
        for number, hunk in enumerate(self._diff.brief(canvas)):
            if rows and len(rows) + len(hunk) > DIFF_ROWS:
                more = plural(len(self._diff.parts) - number, "more hunk")
                return [*rows, canvas.row(Text(f"… {more}: Ctrl+O shows all", "muted"))]
            rows += self.at_most(DIFF_ROWS, hunk, canvas)
        return rows

    @cached_property
    def _diff(self) -> DiffLayout:
        return DiffLayout(self.step.diff)

    @property
    def _output_lines(self) -> list[str]:
        text = self.step.output.text.rstrip() if self.step.output else ""
        return text.split("\n") if text else []


class WorkerText(TranscriptItem):
    """The last lines of what a worker is writing. It is emptied when the reply ends."""

    group = "work"
    text = ""

    @property
    def is_empty(self) -> bool:
        return not self.text.strip()

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        lines = [] if self.is_empty else self.text.strip("\n").rsplit("\n", LIVE_LINES)
        return canvas.beside(Text("  "), _quoted(lines[-LIVE_LINES:], canvas.narrowed(2)))


def _quoted(
    lines: Iterable[str], canvas: Canvas, bar_style: str = "faint", *, wrap: bool = False
) -> Iterator[Line]:
    inner, bar = canvas.narrowed(2), Text("│ ", bar_style)
    for line in lines:
        text = literal(line[:LONGEST_LINE], "muted" * (bar_style != "bad"))
        yield from canvas.beside(bar, inner.folded(text) if wrap else [inner.row(text)], bar)
