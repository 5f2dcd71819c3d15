"""The entries that need no run: the greeting, the user's words, and notes."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Literal

from rich.text import Text

from protoagent import __version__
from protoagent.tui.transcript.widget import LONGEST_BODY, Fold
from protoagent.tui.view.canvas import Canvas, Line, grid, literal
from protoagent.tui.view.entry import StaticItem, TranscriptItem

Tone = Literal["muted", "good", "warning", "bad"]
MARKS: dict[Tone, str] = {"muted": "·", "good": "✓", "warning": "!", "bad": "✗"}
REQUEST_ROWS = 8
HINT = "Tab takes one of these. /help lists all commands and keys."


class Greeting(TranscriptItem):
    """It is painted before the session opens, and filled in afterwards."""

    def __init__(self) -> None:
        self.facts: dict[str, str] = {}
        self.starters: Sequence[str] = ()
        """Shown until the conversation has begun."""

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        title = Text.assemble(("◆ ProtoAgent", "heading"), (f" {__version__}", "muted"))
        yield from canvas.wrapped(Text.assemble("\n", title))
        rows = list(self.facts.items())
        if self.starters:
            labels = chain(["Try"], repeat(""))
            rows += [("", ""), *zip(labels, self.starters, strict=False)]
            rows += [("", ""), ("", HINT)]
        styled = ((label, literal(text, self._style(text))) for label, text in rows)
        yield from canvas.beside(Text("  "), canvas.narrowed(2).wrapped(grid(styled, "muted", "")))

    def _style(self, text: str) -> str:
        return "accent" if text in self.starters else "muted" * (text == HINT)


class Request(Fold):
    """What the user sent. A long one is folded."""

    def __init__(self, text: str, label: str = "") -> None:
        self._text, self._label = text, label and f"  {label}"

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        inner = canvas.narrowed(2)
        limit = LONGEST_BODY if self.is_open else REQUEST_ROWS
        lines = self._text[: (limit + 2) * inner.width].split("\n")[: limit + 2]
        text = Text.assemble(literal("\n".join(lines), "bold"), (self._label, "muted"))
        shown = self.at_most(limit, inner.wrapped(text, "raised"), inner)
        prompt = Text.assemble(("❯ ", "heading"), style="raised")
        return canvas.beside(prompt, shown, Text("  ", "raised"))


class Note(StaticItem):
    def __init__(self, text: str | Text, tone: Tone = "muted") -> None:
        content = literal(text, tone) if isinstance(text, str) else text
        super().__init__(content, Text(f"{MARKS[tone]} ", tone))
