"""One agent's work: a live line that unfolds to its calls and their results."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.text import Text

from agents.core.messages import ToolCall, ToolResultMessage
from protoagent.services.display import plural
from protoagent.tui.transcript.widget import Fold
from protoagent.tui.view.canvas import Canvas, Line, literal, one_line

RESULT_LINES = 12
LIVE_LINES = 5


@dataclass
class _Step:
    call: ToolCall
    result: ToolResultMessage | None = None

    @property
    def arguments(self) -> list[tuple[str, str]]:
        return [(name, str(value)) for name, value in self.call.arguments.items() if value]

    @property
    def failed(self) -> bool:
        return bool(self.result and self.result.failed)

    @property
    def title(self) -> Text:
        first = self.arguments[0][1] if self.arguments else ""
        return Text.assemble(one_line(self.call.name), " ", one_line(first, "muted"))


class AgentActivity(Fold):
    group = "work"

    def __init__(self, agent: str, task: str = "") -> None:
        self.agent = agent
        self.text = ""
        """What the agent is writing now."""
        self._task = task
        self._steps: list[_Step] = []
        self._result: str | None = None

    def called(self, call: ToolCall) -> None:
        self._steps.append(_Step(call))
        self.text = ""
        self.touch()

    def answered(self, result: ToolResultMessage) -> None:
        for step in self._steps:
            if step.call.id == result.tool_call_id:
                step.result = result
        self.touch()

    def finish(self, result: str = "") -> None:
        self._result, self.text = result, ""
        self.touch()

    def headline(self) -> Text:
        line = Text.assemble(one_line(self.agent.capitalize(), "agent"), "  ")
        if not self._steps:
            return line + one_line(self._task, "muted")
        if failed := sum(step.failed for step in self._steps):
            line.append(f"{failed} of {plural(len(self._steps), 'call')} failed · ", "warning")
        elif len(self._steps) > 1:
            line.append(f"{len(self._steps)} calls · ", "muted")
        return line + self._steps[-1].title

    def folded_body(self, canvas: Canvas) -> Iterable[Line]:
        lines = self.text.strip("\n").rsplit("\n", LIVE_LINES)[-LIVE_LINES:] if self.text else []
        return [canvas.row(literal(line[: canvas.width + 1], "muted")) for line in lines]

    def body(self, canvas: Canvas) -> Iterable[Line]:
        if self._task:
            yield from _excerpt(f"Task: {self._task}", canvas)
        for step in self._steps:
            done = step.result
            mark = ("… ", "muted") if not done else ("✗ ", "bad") if done.is_error else "· "
            yield canvas.row(Text.assemble(mark, step.title))
            # The title has the first argument already, unless it had to be cut.
            whole = step.title.cell_len <= canvas.width - 2
            details = [f"{name}: {value}" for name, value in step.arguments[whole:]]
            inner, bar = canvas.narrowed(2), Text("│ ", "faint")
            for text in (*details, done.text if done else ""):
                yield from canvas.beside(bar, _excerpt(text, inner), bar)
        yield from self.folded_body(canvas)
        if self._result:
            yield from _excerpt(f"Result: {self._result}", canvas)


def _excerpt(text: str, canvas: Canvas) -> list[Line]:
    lines = text.rstrip().split("\n")
    shown = [line[:1_000] for line in lines[:RESULT_LINES]]
    if len(lines) > RESULT_LINES:
        shown.append(f"… {plural(len(lines) - RESULT_LINES, 'more line')}")
    return canvas.wrapped(literal("\n".join(shown), "muted")) if text.strip() else []
