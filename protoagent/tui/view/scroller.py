"""A scrolling list of entries that draws only those in sight, so that its length costs nothing."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from protoagent.tui.view.canvas import Canvas, Line
from protoagent.tui.view.entry import TranscriptItem
from protoagent.tui.view.palette import PALETTES

FRAME_SECONDS = 1 / 15
WHEEL_ROWS = 3

Place = tuple[int, int]
"""An entry's index, and a row within it."""


class Scroller(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", "start"),
        Binding("end", "end"),
    ]
    FOLLOWS: ClassVar[bool] = False
    """Whether the view keeps to the end while it is there."""

    def __init__(self, entries: Iterable[TranscriptItem] = ()) -> None:
        super().__init__()
        self.entries = list(entries)
        self.cursor: TranscriptItem | None = None
        self.following = self.FOLLOWS
        self._top: Place = (0, 0)
        self._drawn: LRUCache[tuple[TranscriptItem, Canvas], tuple[int, list[Line]]] = LRUCache(256)
        self._places: list[Place] = []
        self._rows: list[Strip] = []
        self._paint_due = False

    @property
    def in_sight(self) -> list[TranscriptItem]:
        return [self.entries[index] for index in dict(self._places)]

    def changed(self) -> None:
        """Paint soon. Any number of changes within one frame cost one paint."""
        if not self._paint_due:
            self._paint_due = True
            self.set_timer(FRAME_SECONDS, self.paint)

    def replace(self, entries: Iterable[TranscriptItem]) -> None:
        self.entries, self.cursor, self._top = list(entries), None, (0, 0)
        self.following = self.FOLLOWS
        self.paint()

    def point_at(self, entry: TranscriptItem) -> None:
        """Put the cursor on an entry, and scroll as little as brings it into sight."""
        self.cursor, index = entry, self.entries.index(entry)
        lowest = min(self._top_to_show(index), (index, 0))
        self._go_to(min(max(self._top, lowest), (index, 0)))

    def bring_to_top(self, entry: TranscriptItem) -> None:
        self._go_to((self.entries.index(entry), 0))

    def action_move(self, rows: int) -> None:
        index, row = self._top
        row += rows
        while row < 0 and index > 0:
            index -= 1
            row += len(self.rows_of(index))
        while index < len(self.entries) and row >= len(self.rows_of(index)):
            row -= len(self.rows_of(index))
            index += 1
        self._go_to((index, max(row, 0)))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def action_start(self) -> None:
        self._go_to((0, 0))

    def action_end(self) -> None:
        self._go_to(self._last_top())

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(WHEEL_ROWS)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.paint())

    def on_resize(self) -> None:
        self.paint()

    def place_at(self, mouse: events.MouseEvent) -> Place | None:
        y = mouse.get_content_offset_capture(self).y
        return self._places[y] if 0 <= y < len(self._places) else None

    def entry_at(self, click: events.Click) -> TranscriptItem | None:
        return self.entries[place[0]] if (place := self.place_at(click)) else None

    def paint(self) -> None:
        self._paint_due = False
        if not self.size:
            return
        last = self._last_top()
        self._top = last if self.following else min(self._top, last)
        self._places = self._places_from(self._top)
        before, self._rows = self._rows, self._framed(self._thumb(last))
        width, pairs = self.size.width, enumerate(zip_longest(before, self._rows))
        if changed := [Region(0, y, width, 1) for y, (old, new) in pairs if old is not new]:
            self.refresh(*changed)

    def render_line(self, y: int) -> Strip:
        return (
            self._rows[y] if y < len(self._rows) else Strip.blank(self.size.width, self.rich_style)
        )

    def line_at(self, place: Place) -> Line:
        return self.rows_of(place[0])[place[1]]

    def canvas_for(self, width: int) -> Canvas:
        # A column on the left holds the cursor; two on the right, a gap and the thumb.
        return Canvas(width, PALETTES[self.app.theme]).narrowed(3)

    def _go_to(self, place: Place) -> None:
        self._top = place
        self.following = self.FOLLOWS and place >= self._last_top()
        self.paint()

    def rows_of(self, index: int) -> list[Line]:
        entry, canvas = self.entries[index], self.canvas_for(self.size.width)
        drawn = self._drawn.get((entry, canvas))
        if drawn is None or drawn[0] != entry.version:
            rows = list(entry.draw(canvas))
            if rows and index and entry.spaced:
                rows.insert(0, [])
            self._drawn.discard((entry, canvas))
            drawn = self._drawn[entry, canvas] = (entry.version, rows)
        return drawn[1]

    def _last_top(self) -> Place:
        return self._top_to_show(len(self.entries) - 1)

    def _top_to_show(self, bottom: int) -> Place:
        """The top of the view when this entry is at its bottom."""
        missing = max(self.size.height, 1)
        for index in range(bottom, -1, -1):
            missing -= len(self.rows_of(index))
            if missing <= 0:
                return index, -missing
        return 0, 0

    def _places_from(self, top: Place) -> list[Place]:
        places: list[Place] = []
        for index in range(top[0], len(self.entries)):
            if len(places) >= self.size.height:
                break
            rows = range(top[1] if index == top[0] else 0, len(self.rows_of(index)))
            places += [(index, row) for row in rows[: self.size.height - len(places)]]
        return places

    def _thumb(self, last: Place) -> range:
        """The rows of the scroll mark. Unseen entries have no height yet, so it is a guess."""
        if last == (0, 0) or self.following:
            return range(0)
        here, end = (i + row / max(len(self.rows_of(i)), 1) for i, row in (self._top, last))
        length = max(self.size.height // 5, 1)
        start = round(here / end * (self.size.height - length))
        return range(start, start + length)

    def _framed(self, thumb: range) -> list[Strip]:
        canvas, style, rows = self.canvas_for(self.size.width), self.rich_style, []
        edges = Text(" "), Text("▌", "accent"), Text("▐", "faint")
        blank, cursor, mark = map(canvas.segments, edges)
        for y, place in enumerate(self._places):
            line = self.line_at(place)
            left = cursor if line and self.entries[place[0]].belongs_to(self.cursor) else blank
            right = mark if y in thumb else blank
            rows.append(_strip((*left, *line), (*right,), canvas.width + 2, style))
        return rows


@lru_cache(maxsize=512)
def _strip(line: tuple[Segment, ...], edge: tuple[Segment, ...], width: int, style: Style) -> Strip:
    """A strip keeps its own rendering, so a row that only moves is not rendered again."""
    return Strip(Segment.apply_style([*Segment.adjust_line_length([*line], width), *edge], style))
