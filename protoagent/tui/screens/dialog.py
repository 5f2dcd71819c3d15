"""What all dialogs share: a frame, a row of keys, Esc, and a guard against keys typed too early."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from protoagent.tui.view.canvas import one_line

T = TypeVar("T")


@dataclass(frozen=True)
class _Hints:
    """Keys and their meanings, in rows that never part the two."""

    keys: Mapping[str, str]
    live: bool

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        strong, weak = ("heading", "muted") if self.live else ("faint", "faint")
        row = Text()
        for key, meaning in self.keys.items():
            hint = Text.assemble((key, strong), (f" {meaning}", weak))
            if row and row.cell_len + hint.cell_len + 2 > options.max_width:
                yield row
                row = Text()
            row = Text.assemble(row, "  " * bool(row), hint)
        yield row


class Dialog(ModalScreen[T | None]):
    """Its result is None after Esc."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "leave", priority=True)]

    def __init__(self, heading: str, keys: Mapping[str, str]) -> None:
        super().__init__()
        self.heading, self.keys = heading, keys
        self.hints = Static(classes="hints")
        self.quiet_seconds = 0.0
        """How long the keyboard must have been still, once this is shown, before a key counts."""
        self._listens_from = float("inf")
        self._answered = False

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(classes="frame") as frame:
            frame.border_title = one_line(self.heading)
            yield from self.body()
            yield self.hints

    def on_mount(self) -> None:
        if self.quiet_seconds:
            self.call_after_refresh(self._wait_for_quiet)
        else:
            self._listens_from = 0
        self.show_keys()

    @property
    def listening(self) -> bool:
        return time.monotonic() >= self._listens_from

    def too_early(self, key: events.Key) -> bool:
        """Swallow a key that may have been meant for the composer, and wait afresh."""
        if key.time >= self._listens_from:
            return False
        key.prevent_default().stop()
        self._wait_for_quiet()
        return True

    def show_keys(self) -> None:
        self.hints.update(_Hints(self.keys, self.listening))

    def answer(self, result: T | None) -> None:
        if not self._answered:
            self._answered = True
            self.dismiss(result)

    def action_leave(self) -> None:
        self.answer(None)

    def _wait_for_quiet(self) -> None:
        self._listens_from = time.monotonic() + self.quiet_seconds
        self.set_timer(self.quiet_seconds + 0.01, self.show_keys)
