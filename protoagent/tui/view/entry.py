"""The things that a scroller shows."""

from collections.abc import Iterable

from rich.console import RenderableType
from rich.text import Text

from protoagent.tui.view.canvas import Canvas, Line


class TranscriptItem:
    """Something to show. Call `touch` after changing it."""

    spaced = True
    """Whether a blank row comes before it."""
    group = ""
    """In a transcript, neighbours of one group have no blank row between them."""
    version = 0

    @property
    def is_empty(self) -> bool:
        return False

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        raise NotImplementedError

    def touch(self) -> None:
        self.version += 1

    def belongs_to(self, other: "TranscriptItem | None") -> bool:
        return other is self


class StaticItem(TranscriptItem):
    """An entry that never changes. Its content wraps beside the `margin`."""

    def __init__(
        self, content: RenderableType, margin: Text | None = None, *, spaced: bool = True
    ) -> None:
        self._content, self._margin, self.spaced = content, margin or Text(), spaced

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        inner = canvas.narrowed(self._margin.cell_len)
        return canvas.beside(self._margin, inner.wrapped(self._content))


class CodeItem(TranscriptItem):
    """Text in which every character counts, such as a command to approve."""

    def __init__(self, text: str, language: str) -> None:
        self._lines, self._language = text.split("\n"), language

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        for line in canvas.coloured(self._lines, self._language):
            yield from canvas.folded(line)
