"""The small dialogs: choose with one key, type one line, or read."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from rich.console import RenderableType
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.widget import Widget
from textual.widgets import Input

from protoagent.services.display import visible
from protoagent.tui.screens.dialog import Dialog
from protoagent.tui.view.entry import StaticItem, TranscriptItem
from protoagent.tui.view.scroller import Scroller


def _entries(content: Iterable[RenderableType | TranscriptItem]) -> list[TranscriptItem]:
    return [each if isinstance(each, TranscriptItem) else StaticItem(each) for each in content]


class ScrollText(Scroller):
    """As tall as its text, up to the room that there is."""

    def __init__(self, *content: RenderableType | TranscriptItem) -> None:
        super().__init__(_entries(content))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        canvas, room = self.canvas_for(width), viewport.height - 8
        rows = sum(len(list(entry.draw(canvas))) + entry.spaced for entry in self.entries) - 1
        if rows > room and isinstance(self.parent, Widget):
            self.parent.border_subtitle = f"{rows} rows: ↑↓ to read them all"
        return min(rows, room)


class Choice(Dialog[str]):
    """Its result is the key that was pressed."""

    def __init__(
        self, heading: str, *content: RenderableType | TranscriptItem, keys: Mapping[str, str]
    ) -> None:
        super().__init__(heading, {**keys, "Esc": "cancel"})
        self._content = content

    def body(self) -> Iterable[Widget]:
        yield ScrollText(*self._content)

    def on_key(self, key: events.Key) -> None:
        if key.is_printable and not self.too_early(key) and key.key.lower() in self.keys:
            self.answer(key.key.lower())


class InputDialog(Dialog[str]):
    """Its result is the line that was typed."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "move(-1)"), Binding("down", "move(1)")]

    def __init__(
        self,
        heading: str,
        text: RenderableType | TranscriptItem,
        value: str = "",
        *,
        secret: bool = False,
    ) -> None:
        super().__init__(heading, {"Enter": "send", "Esc": "cancel"})
        self._passage = ScrollText(text)
        self._input = Input(visible(value), password=secret, compact=True)

    def body(self) -> Iterable[Widget]:
        return self._passage, self._input

    def action_move(self, rows: int) -> None:
        self._passage.action_move(rows)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.listening and event.value.strip():
            self.answer(event.value.strip())


class Page(Choice):
    """Something to read on the whole screen, and perhaps to answer with one of `keys`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "leave")]

    def __init__(
        self,
        heading: str,
        *content: RenderableType | TranscriptItem,
        keys: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(heading, *content, keys={})
        self.keys = {**(keys or {}), "↑↓": "scroll", "Esc": "close"}

    def body(self) -> Iterable[Widget]:
        yield Scroller(_entries(self._content))
