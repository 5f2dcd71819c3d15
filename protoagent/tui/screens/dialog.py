"""What all dialogs share: a frame, a row of keys, Esc, and a guard against keys typed too early."""

import time
from collections.abc import Iterable, Mapping
from typing import ClassVar, TypeVar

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


def key_hints(keys: Mapping[str, str], *, live: bool = True) -> Text:
    # No-break spaces keep a key and its meaning on one row.
    return Text("  ").join(
        Text.assemble(
            (key, "heading" if live else "faint"),
            (f" {meaning}".replace(" ", "\xa0"), "muted" if live else "faint"),
        )
        for key, meaning in keys.items()
    )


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
        self.hints.update(key_hints(self.keys, live=self.listening))

    def answer(self, result: T | None) -> None:
        if not self._answered:
            self._answered = True
            self.dismiss(result)

    def action_leave(self) -> None:
        self.answer(None)

    def _wait_for_quiet(self) -> None:
        self._listens_from = time.monotonic() + self.quiet_seconds
        self.set_timer(self.quiet_seconds + 0.01, self.show_keys)
