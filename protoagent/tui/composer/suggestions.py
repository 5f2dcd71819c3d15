"""The list of completions above the composer."""

from dataclasses import dataclass

from rich.text import Text
from textual.widgets import Static

from protoagent.tui.view.canvas import one_line

ROWS = 7


@dataclass(frozen=True)
class Suggestion:
    text: str
    """What replaces the word before the cursor."""
    label: str
    detail: str = ""
    sends: bool = False
    """Whether Enter also sends it."""


class Suggestions(Static):
    def __init__(self) -> None:
        super().__init__()
        self.offered: list[Suggestion] = []
        self._index = 0

    @property
    def chosen(self) -> Suggestion | None:
        return self.offered[self._index] if self.offered else None

    def offer(self, suggestions: list[Suggestion]) -> None:
        if suggestions != self.offered:
            # Symbols can arrive while the user is choosing.
            kept = self.chosen if self._index else None
            self.offered = suggestions
            self._index = suggestions.index(kept) if kept in suggestions else 0
            self._show()

    def move(self, step: int) -> None:
        self._index = (self._index + step) % len(self.offered)
        self._show()

    def _show(self) -> None:
        self.display = bool(self.offered)
        first = max(self._index - ROWS + 1, 0)
        width = max((len(each.label) for each in self.offered if each.detail), default=0)
        rows = []
        for each in self.offered[first : first + ROWS]:
            here = each == self.chosen
            label = one_line(each.label, "heading" if here else "")
            label.pad_right(max(min(width, 40) - label.cell_len, 0) + 2)
            mark = Text("❯ " if here else "  ", "accent")
            rows.append(Text.assemble(mark, label, one_line(each.detail, "muted")))
        self.update(Text("\n").join(rows))
