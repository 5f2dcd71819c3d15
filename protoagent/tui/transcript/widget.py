"""The transcript, and the keys and clicks that unfold its entries."""

from collections.abc import Iterable
from itertools import islice
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType

from protoagent.tui.view.canvas import Canvas, Line
from protoagent.tui.view.entry import TranscriptItem
from protoagent.tui.view.selection import SelectableScroller

LONGEST_BODY = 600
"""Rows that an unfolded entry shows."""


class Fold(TranscriptItem):
    """A heading that unfolds to a body."""

    is_open = False

    @property
    def mark(self) -> Text:
        return Text("· ", "muted")

    def heading(self, canvas: Canvas) -> Iterable[Line]:
        raise NotImplementedError

    def body(self, canvas: Canvas) -> Iterable[Line]:
        raise NotImplementedError

    def folded_body(self, canvas: Canvas) -> Iterable[Line]:
        return ()

    def unfold(self, is_open: bool) -> None:
        self.is_open = is_open
        self.touch()

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        inner = canvas.narrowed(2)
        body: Iterable[Line]
        if self.is_open:
            body = self.at_most(LONGEST_BODY, self.body(inner), inner)
        else:
            body = self.folded_body(inner)
        return canvas.beside(self.mark, [*self.heading(inner), *body])

    def at_most(self, limit: int, rows: Iterable[Line], canvas: Canvas) -> list[Line]:
        first = list(islice(rows, limit + 2))
        more = Text("… too long to show here" if self.is_open else "… Ctrl+O shows more", "muted")
        return first if len(first) <= limit + 1 else [*first[:limit], canvas.row(more)]


class Transcript(SelectableScroller):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)"),
        Binding("down", "step(1)"),
        Binding("enter,space", "unfold"),
    ]
    FOLLOWS = True
    FOCUS_ON_CLICK = False
    _all_open = False

    def add(self, entry: TranscriptItem) -> None:
        if self._all_open and isinstance(entry, Fold):
            entry.unfold(True)
        shown = (earlier for earlier in reversed(self.entries) if not earlier.is_empty)
        if entry.group and next(shown, entry).group == entry.group:
            entry.spaced = False
        self.entries.append(entry)
        self.changed()

    def toggle_all(self) -> None:
        self._all_open = not self._all_open
        for fold in self._folds:
            fold.unfold(self._all_open)
        self.paint()

    def action_step(self, step: int) -> None:
        if folds := self._folds:
            here = folds.index(self.cursor) if isinstance(self.cursor, Fold) else len(folds)
            self.point_at(folds[min(max(here + step, 0), len(folds) - 1)])

    def action_unfold(self) -> None:
        if isinstance(self.cursor, Fold):
            self._toggle(self.cursor)

    def on_click(self, click: events.Click) -> None:
        if isinstance(entry := self.entry_at(click), Fold) and not self.selected_text:
            self._toggle(entry)

    def on_focus(self) -> None:
        self.action_step(-1)

    def on_blur(self) -> None:
        self.cursor = None
        self.paint()

    @property
    def _folds(self) -> list[Fold]:
        return [entry for entry in self.entries if isinstance(entry, Fold) and not entry.is_empty]

    def _toggle(self, fold: Fold) -> None:
        fold.unfold(not fold.is_open)
        # Scroll by zero rows, so that the view stops following the end.
        self.action_move(0)
