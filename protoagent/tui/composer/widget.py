"""The box that the user types in."""

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual import events, work
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import TextArea

from protoagent.services.display import visible
from protoagent.tui.agenda import Agenda
from protoagent.tui.composer.suggestions import Suggestion, Suggestions

Completer = Callable[[str], Awaitable[list[Suggestion]]]
"""Takes the draft up to the cursor."""

WHEN_IDLE = "Ask, or describe a change.  @ files   / commands   ! shell"
DURING_A_RUN = "Enter steers this run.  Tab queues a message for after it."


class Composer(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "screen.page(-1)"),
        Binding("pagedown", "screen.page(1)"),
    ]

    @dataclass
    class Sent(Message):
        text: str

    def __init__(self, suggestions: Suggestions, agenda: Agenda) -> None:
        super().__init__(
            compact=True,
            highlight_cursor_line=False,
            placeholder=WHEN_IDLE,
        )
        self.cursor_blink = False
        self.completer: Completer | None = None
        self.earlier: list[str] = []
        """What was sent before, oldest first."""
        self.typed_at = 0.0
        self.starters: Sequence[str] = ()
        self._suggestions, self._agenda = suggestions, agenda
        self._queues = False
        self._suggested_for: str | None = None
        self._dismissed_for: str | None = None
        self._steps_back = 0
        self._draft = ""

    def offer_queueing(self, offered: bool) -> None:
        self._queues, self.placeholder = offered, DURING_A_RUN if offered else WHEN_IDLE

    def put(self, text: str) -> None:
        """Replace the draft. Ctrl+Z brings the old one back."""
        self.move_cursor(self.replace(text, (0, 0), self.document.end).end_location)
        self.dismiss_suggestions()

    def dismiss_suggestions(self) -> bool:
        """Close the list until the draft changes, and say whether it was open."""
        was_open = bool(self._suggestions.offered)
        self._dismissed_for = self._before_cursor
        self._suggestions.offer([])
        return was_open

    async def suggest(self) -> None:
        before = self._before_cursor
        found = await self.completer(before) if self.completer else []
        if before == self._before_cursor != self._dismissed_for:
            self._suggested_for, self._dismissed_for = before, None
            self._suggestions.offer(found)

    @work(exclusive=True)
    async def on_text_area_selection_changed(self) -> None:
        await self.suggest()

    async def on_key(self, event: events.Key) -> None:
        # Bindings run later than typed letters do, so fast typing would overtake them.
        self.typed_at = time.monotonic()
        if await self._handle(event.key):
            event.prevent_default().stop()

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        if visible(line.plain) != line.plain:
            line.plain = "".join(c if visible(c) == c else "�" for c in line.plain)
        return line

    @property
    def _before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    async def _handle(self, key: str) -> bool:
        match key:
            case "enter":
                self._enter()
            case "ctrl+j" | "shift+enter" | "alt+enter":
                self.move_cursor(self.replace("\n", *self.selection).end_location)
            case "tab" if self.starters and self.text in ("", *self.starters):
                turn = self.starters.index(self.text) + 1 if self.text else 0
                self.put(self.starters[turn % len(self.starters)])
            case "tab":
                if self._before_cursor != self._suggested_for or not self._suggestions.offered:
                    self._dismissed_for = None
                    await self.suggest()
                if chosen := self._suggestions.chosen:
                    self._accept(chosen)
                elif self._queues and self.text.strip():
                    self._agenda.queue(self.text.strip())
                    self.put("")
            case "up" if self._agenda.queued and not self.text:
                self.put(self._agenda.take(-1))
            case "up" | "down" if self._suggestions.offered:
                self._suggestions.move(-1 if key == "up" else 1)
            case "up" if self.navigator.is_first_wrapped_line(self.cursor_location):
                self._recall(1)
            case "down" if self.navigator.is_last_wrapped_line(self.cursor_location):
                self._recall(-1)
            case _:
                return False
        return True

    def _enter(self) -> None:
        chosen = self._suggestions.chosen if self._before_cursor == self._suggested_for else None
        if chosen and chosen.text.strip() != self._word:
            self._accept(chosen)
            if not chosen.sends:
                return
        if text := self.text.strip():
            self._steps_back = 0
            self.put("")
            self.post_message(self.Sent(text))

    @property
    def _word(self) -> str:
        row, column = self.cursor_location
        return re.split(r"\s", self.document[row][:column])[-1]

    def _accept(self, suggestion: Suggestion) -> None:
        row, column = self.cursor_location
        done = self.replace(suggestion.text, (row, column - len(self._word)), (row, column))
        self.move_cursor(done.end_location)
        self._suggestions.offer([])

    def _recall(self, step: int) -> None:
        if 0 <= self._steps_back + step <= len(self.earlier):
            if not self._steps_back:
                self._draft = self.text
            self._steps_back += step
            self.put(self.earlier[-self._steps_back] if self._steps_back else self._draft)
