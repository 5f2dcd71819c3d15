"""A searchable list."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Generic, TypeVar

from rich.text import Text
from textual import events, work
from textual.widget import Widget
from textual.widgets import Input, Static

from agents.core.errors import ProtoAgentError
from protoagent.tui.screens.dialog import Dialog
from protoagent.tui.view.canvas import Canvas, Line, literal, one_line
from protoagent.tui.view.entry import StaticItem, TranscriptItem
from protoagent.tui.view.scroller import Scroller

T = TypeVar("T")
MOVES = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}


@dataclass(eq=False)
class Row(TranscriptItem, Generic[T]):
    value: T
    label: str
    detail: Text = field(default_factory=Text)
    note: str = ""
    """Shown below the list while the row is chosen. A search looks in it too."""
    section: str = ""
    """The heading that it is listed under."""
    spaced = False
    chosen = False

    def matches(self, words: Sequence[str]) -> bool:
        text = f"{self.label} {self.detail.plain} {self.note}".casefold()
        return all(word in text for word in words)

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        label = Text.assemble(one_line(self.label, "heading" if self.chosen else ""))
        room = max(canvas.width - self.detail.cell_len - 2, 6)
        label.truncate(room, overflow="ellipsis", pad=True)
        yield canvas.row(Text.assemble(label, "  ", self.detail, style="raised" * self.chosen))


@dataclass(frozen=True)
class Picked(Generic[T]):
    value: T
    key: str


class Picker(Dialog[Picked[T]]):
    """`find` gives the rows. `typed` may make one more out of the search text itself."""

    AUTO_FOCUS = "Input"

    def __init__(
        self,
        heading: str,
        find: Sequence[Row[T]] | Callable[[], Awaitable[Sequence[Row[T]]]],
        keys: Mapping[str, str] | None = None,
        typed: Callable[[str], Row[T] | None] = lambda _: None,
        hint: str = "Type to search",
    ) -> None:
        super().__init__(heading, {**(keys or {"Enter": "choose"}), "Esc": "close"})
        self._find, self._typed = find, typed
        self._rows: Sequence[Row[T]] = ()
        self._shown: list[Row[T]] = []
        self._index = 0
        self._if_empty = "Looking…"
        self._query: str | None = None
        self._search = Input(placeholder=hint, compact=True)
        self._list = Scroller()
        self._list.can_focus = False
        if not callable(find):
            self._list.styles.height = min(
                len(find) + 1 + 2 * len({r.section for r in find} - {""}), 16
            )
        self._note = Static(id="note")

    def body(self) -> Iterable[Widget]:
        return self._search, self._list, self._note

    def on_mount(self) -> None:
        self._load()

    def on_input_changed(self) -> None:
        self._filter()

    def on_key(self, key: events.Key) -> None:
        self._filter()
        if key.key in MOVES:
            self._choose(self._index + MOVES[key.key])
        elif key.key.title() in self.keys:
            if self._shown:
                self.answer(Picked(self._shown[self._index].value, key.key))
        else:
            return
        key.prevent_default().stop()

    def on_click(self, click: events.Click) -> None:
        row = self._list.entry_at(click) if click.widget is self._list else None
        if isinstance(row, Row):
            self.answer(Picked(row.value, "enter"))

    @work
    async def _load(self) -> None:
        self._filter()
        try:
            self._rows = await self._find() if callable(self._find) else self._find
            self._if_empty = "Nothing matches." if self._rows else "Nothing here yet."
        except ProtoAgentError as error:
            self._if_empty = str(error)
        self._query = None
        self._filter()

    def _filter(self) -> None:
        query = self._search.value.strip()
        if query == self._query:
            return
        self._query, words = query, query.casefold().split()
        self._mark(False)
        self._shown = [row for row in self._rows if row.matches(words)]
        self._shown.sort(key=lambda row: row.label != query)
        if (own := self._typed(query)) and all(row.label != own.label for row in self._shown):
            self._shown.append(own)
        self._index = 0
        self._list.replace(
            _with_headings(self._shown) or [StaticItem(literal(self._if_empty, "muted"))]
        )
        self._choose(0)

    def _choose(self, index: int) -> None:
        if self._shown:
            self._mark(False)
            self._index = min(max(index, 0), len(self._shown) - 1)
            self._mark(True)
            if not self._index:
                self._list.action_start()
            self._list.point_at(self._shown[self._index])
        self._note.update(literal(self._shown[self._index].note if self._shown else ""))

    def _mark(self, chosen: bool) -> None:
        for row in self._shown[self._index : self._index + 1]:
            row.chosen = chosen
            row.touch()


def _with_headings(rows: Sequence[Row[T]]) -> list[TranscriptItem]:
    entries: list[TranscriptItem] = []
    for section, members in groupby(rows, key=lambda row: row.section):
        entries += [StaticItem(literal(section, "agent"))] * bool(section)
        entries += members
    return entries
