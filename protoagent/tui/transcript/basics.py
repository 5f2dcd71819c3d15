"""The entries that need no run: the greeting, the user's words, and notes."""

from collections.abc import Iterable
from typing import Literal

from rich.console import RenderableType
from rich.text import Text
from textual.strip import Strip

from protoagent import __version__
from protoagent.tui.transcript.widget import Fold, at_most
from protoagent.tui.view.canvas import Canvas, grid, literal
from protoagent.tui.view.entry import Entry

Tone = Literal["muted", "good", "warning", "bad"]
MARKS: dict[Tone, str] = {"muted": "·", "good": "✓", "warning": "!", "bad": "✗"}
REQUEST_ROWS = 8
TIPS = (
    ("@", "point at a file, folder or symbol"),
    ("/model", "choose a local or a hosted model"),
    ("/undo", "take back the last change"),
    ("/help", "all commands and keys"),
)


class Greeting(Entry):
    def draw(self, canvas: Canvas) -> Iterable[Strip]:
        title = Text.assemble(("◆ ProtoAgent", "heading"), (f" {__version__}", "muted"))
        yield from canvas.wrapped(Text.assemble("\n", title))
        yield from canvas.beside(
            Text("  "), canvas.narrowed(2).wrapped(grid(TIPS, "accent", "muted"))
        )


class Request(Fold):
    """What the user sent. A long one is folded."""

    def __init__(self, text: str, label: str = "") -> None:
        self._text, self._label = text, label

    def draw(self, canvas: Canvas) -> Iterable[Strip]:
        inner = canvas.narrowed(2)
        text = Text.assemble(literal(self._text, "bold"), (f"  {self._label}".rstrip(), "muted"))
        rows = inner.wrapped(text, "raised")
        shown = rows if self.is_open else at_most(REQUEST_ROWS, rows, inner)
        prompt = Text.assemble(("❯ ", "heading"), style="raised")
        return canvas.beside(prompt, shown, Text("  ", "raised"))


class Note(Entry):
    def __init__(self, content: RenderableType, tone: Tone = "muted") -> None:
        self._content = literal(content, tone) if isinstance(content, str) else content
        self._mark = Text(f"{MARKS[tone]} ", tone)

    def draw(self, canvas: Canvas) -> Iterable[Strip]:
        return canvas.beside(self._mark, canvas.narrowed(2).wrapped(self._content))
