"""The entries for what the model says, and the closing card."""

from collections.abc import Iterable

from rich.text import Text

from agents.core.events import ContractSet, RunFinished
from agents.core.outcome import Status
from protoagent.services.display import contract_line, is_untested, plural, receipt_lines
from protoagent.services.story.closing import closing_lines
from protoagent.tui.transcript.basics import Tone
from protoagent.tui.transcript.widget import Fold
from protoagent.tui.view.canvas import Canvas, Line, literal
from protoagent.tui.view.entry import TranscriptItem
from protoagent.tui.view.markdown import draw_markdown

VERDICTS: dict[Status, tuple[str, Tone]] = {
    Status.COMPLETED: ("✓", "good"),
    Status.FAILED: ("✗", "bad"),
    Status.DENIED: ("✗", "bad"),
    Status.INCOMPLETE: ("!", "warning"),
    Status.BLOCKED: ("!", "warning"),
    Status.CANCELLED: ("■", "warning"),
}


class Answer(TranscriptItem):
    def __init__(self, text: str = "") -> None:
        self.text = text

    @property
    def is_empty(self) -> bool:
        return not self.text.strip()

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        return canvas.beside(Text("● ", "accent"), draw_markdown(self.text, canvas.narrowed(2)))


class Reasoning(Fold):
    group = "work"
    text = ""

    @property
    def is_empty(self) -> bool:
        return not self.text.strip()

    def heading(self, canvas: Canvas) -> Iterable[Line]:
        return [canvas.row(Text(f"Thought · {plural(len(self.text.split()), 'word')}", "muted"))]

    def body(self, canvas: Canvas) -> Iterable[Line]:
        return draw_markdown(self.text, canvas)

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        return () if self.is_empty else super().draw(canvas)


class ClosingCard(Fold):
    """The verdict and the receipt. Only a completed run gets a tick, and a short card."""

    def __init__(self, finished: RunFinished, contract: ContractSet | None) -> None:
        self._finished, self._contract = finished, contract

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        finished = self._finished
        mark, tone = VERDICTS[finished.status]
        tone = "warning" if is_untested(finished) else tone
        verdict, *facts, spend = (receipt_lines if self.is_open else closing_lines)(finished)
        if self.is_open and self._contract:
            facts.append(contract_line(self._contract))
        headline = Text(f"{mark} {verdict}")
        headline.stylize(tone, 0, len(receipt_lines(finished)[0]) + 2)
        headline.stylize("bold", 0, len(finished.status) + 2)
        text = Text("\n").join([headline, *map(literal, facts), Text(spend, "muted")])
        text.highlight_regex(r"(?m)(?P<good>\+\d+) (?P<bad>-\d+)\)$")
        text.highlight_regex(r"(?m)^(?:(?P<good>Check passed)|(?P<bad>Check FAILED))")
        text.highlight_regex(r"(?m)^(?P<warning>Checks?:? not tested)")
        bar = Text("┃ ", tone)
        return canvas.beside(bar, canvas.narrowed(2).wrapped(text), bar)
