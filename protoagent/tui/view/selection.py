"""Selecting text with the mouse."""

from collections.abc import Iterator
from textwrap import dedent

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.strip import Strip

from protoagent.tui.view.canvas import Line
from protoagent.tui.view.scroller import Place, Scroller

Point = tuple[Place, int]
"""A row, and a column in it."""


class SelectableScroller(Scroller):
    """Textual's own selection would have every row rendered afresh whenever the text scrolls."""

    _anchor: Point | None = None
    _span: tuple[Point, Point] | None = None

    @property
    def selected_text(self) -> str:
        rows = (
            Strip(Scroller.line_at(self, place)).crop(*self._columns(place))
            for place in self._selected()
        )
        first, _, rest = "\n".join(row.text.rstrip() for row in rows).partition("\n")
        indent = " " * self._span[0][1] if self._span and rest else ""
        return dedent(f"{indent}{first}\n{rest}").rstrip()

    def deselect(self) -> None:
        self._span = None
        self.changed()

    def on_mouse_down(self, mouse: events.MouseDown) -> None:
        self._anchor = self._point(mouse)
        self.deselect()

    def on_mouse_move(self, mouse: events.MouseMove) -> None:
        if mouse.button and self._anchor and (point := self._point(mouse)):
            self._span = min(self._anchor, point), max(self._anchor, point)
            self.changed()

    def line_at(self, place: Place) -> Line:
        line = super().line_at(place)
        if not (self._span and self._span[0][0] <= place <= self._span[1][0]):
            return line
        row, (start, end) = Strip(line), self._columns(place)
        chosen = Segment.apply_style(row.crop(start, end), post_style=Style(reverse=True))
        return [*row.crop(0, start), *chosen, *row.crop(end)]

    def _point(self, mouse: events.MouseEvent) -> Point | None:
        place = self.place_at(mouse)
        return place and (place, max(mouse.get_content_offset_capture(self).x - 1, 0))

    def _selected(self) -> Iterator[Place]:
        if self._span:
            (first, _), (last, _) = self._span
            for index in range(first[0], min(last[0] + 1, len(self.entries))):
                places = ((index, row) for row in range(len(self.rows_of(index))))
                yield from (place for place in places if first <= place <= last)

    def _columns(self, place: Place) -> tuple[int, int]:
        assert self._span
        (first, start), (last, end) = self._span
        return start if place == first else 0, end + 1 if place == last else self.size.width
