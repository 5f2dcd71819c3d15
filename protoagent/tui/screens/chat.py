"""The main screen: the transcript, the composer and the status rows."""

import asyncio
import time
from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Static

from protoagent.tui.agenda import Agenda
from protoagent.tui.clipboard import copy
from protoagent.tui.composer.suggestions import Suggestions
from protoagent.tui.composer.widget import Composer
from protoagent.tui.editor import edit
from protoagent.tui.screens.picker import Picked, Picker, Row
from protoagent.tui.status import ProgressRow, StatusBar
from protoagent.tui.transcript.basics import Greeting
from protoagent.tui.transcript.widget import Transcript

SECOND_PRESS_SECONDS = 2


class ChatScreen(Screen[None]):
    AUTO_FOCUS = "Composer"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "escape", priority=True),
        Binding("ctrl+c", "interrupt", priority=True),
        Binding("ctrl+d", "end_of_input", priority=True),
        Binding("shift+tab", "cycle_mode", priority=True),
        Binding("ctrl+t", "browse"),
        Binding("ctrl+o", "unfold_all"),
        Binding("ctrl+r", "search_history"),
        Binding("ctrl+g", "edit"),
    ]

    def __init__(self, project: str) -> None:
        super().__init__()
        self.greeting = Greeting()
        self.transcript = Transcript([self.greeting])
        self.agenda = Agenda()
        self.suggestions = Suggestions()
        self.composer = Composer(self.suggestions, self.agenda)
        self.progress_row = ProgressRow()
        self.status = StatusBar(project)
        self.inbox: asyncio.Queue[str] = asyncio.Queue()
        """What the user has sent. It waits here until the session is open."""
        self.cancel: Callable[[], bool] = lambda: False
        """Stops the work in progress, and says whether there was any."""
        self.cycle_mode: Callable[[], None] = lambda: None
        self._quit_until = 0.0

    def compose(self) -> ComposeResult:
        yield self.transcript
        yield self.progress_row
        yield self.agenda
        yield self.suggestions
        with Horizontal(id="prompt"):
            yield Static("❯", id="chevron")
            yield self.composer
        yield self.status

    def on_composer_sent(self, sent: Composer.Sent) -> None:
        self.inbox.put_nowait(sent.text)
        self.transcript.deselect()
        self.transcript.action_end()

    def on_key(self, key: events.Key) -> None:
        # Space unfolds an entry; any other character means that the user is writing again.
        if key.is_printable and key.character and key.key != "space":
            key.stop()
            self.set_focus(self.composer)
            self.composer.insert(key.character)

    def on_paste(self, paste: events.Paste) -> None:
        if not self.composer.has_focus:
            self.set_focus(self.composer)
            self.composer.insert(paste.text)

    def action_escape(self) -> None:
        if not self.composer.has_focus:
            self.composer.focus()
        elif not self.composer.dismiss_suggestions():
            self.cancel()

    async def action_interrupt(self) -> None:
        if selected := self.transcript.selected_text or self.composer.selected_text:
            self.transcript.deselect()
            self.composer.move_cursor(self.composer.cursor_location)
            self.notify(await copy(self.app, selected))
        elif self.cancel():
            return
        elif self.composer.text:
            self.composer.put("")
        elif time.monotonic() < self._quit_until:
            await self.app.action_quit()
        else:
            self._quit_until = time.monotonic() + SECOND_PRESS_SECONDS
            self.notify("Press Ctrl+C again to quit.", timeout=SECOND_PRESS_SECONDS)

    async def action_end_of_input(self) -> None:
        if self.composer.text:
            self.composer.action_delete_right()
        elif not self.cancel():
            await self.app.action_quit()

    def action_page(self, pages: int) -> None:
        self.transcript.action_page(pages)

    def action_cycle_mode(self) -> None:
        self.cycle_mode()

    def action_browse(self) -> None:
        self.set_focus(self.transcript if self.composer.has_focus else self.composer)

    def action_unfold_all(self) -> None:
        self.transcript.toggle_all()

    def action_search_history(self) -> None:
        def use(picked: Picked[str] | None) -> None:
            if picked:
                self.composer.focus().put(picked.value)

        rows = [Row(text, text) for text in reversed(self.composer.earlier)]
        self.app.push_screen(Picker("Earlier requests", rows, {"Enter": "use"}), use)

    def action_edit(self) -> None:
        saved = edit(self.app, self.composer.text.encode(errors="replace"), "request.md")
        if saved is not None:
            self.composer.put(saved.decode("utf-8-sig", errors="replace").rstrip("\r\n"))
