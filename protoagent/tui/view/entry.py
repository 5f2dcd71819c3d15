"""The things that a scroller shows."""

from collections.abc import Iterable

from rich.console import RenderableType
from textual.strip import Strip

from protoagent.tui.view.canvas import Canvas


class Entry:
    """Something to show. Call `touch` after changing it."""

    spaced = True
    """Whether a blank row comes before it."""
    version = 0

    def draw(self, canvas: Canvas) -> Iterable[Strip]:
        raise NotImplementedError

    def touch(self) -> None:
        self.version += 1

    def belongs_to(self, other: "Entry | None") -> bool:
        return other is self


class Block(Entry):
    """An entry that never changes."""

    def __init__(self, content: RenderableType, *, spaced: bool = True) -> None:
        self.content, self.spaced = content, spaced

    def draw(self, canvas: Canvas) -> Iterable[Strip]:
        return canvas.wrapped(self.content)


class Code(Entry):
    """Text in which every character counts, such as a command to approve."""

    def __init__(self, text: str, language: str) -> None:
        self._lines, self._language = text.split("\n"), language

    def draw(self, canvas: Canvas) -> Iterable[Strip]:
        for line in canvas.coloured(self._lines, self._language):
            yield from canvas.folded(line)
