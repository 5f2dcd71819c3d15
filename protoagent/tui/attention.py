"""Calling a user who may be looking elsewhere: the terminal's title, its bell, a notification."""

from typing import Any

from textual.app import App

from protoagent.tui.view.canvas import one_line

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"


class Attention:
    def __init__(self, app: App[Any], project: str) -> None:
        self._app, self._project = app, project

    def show(self, state: str = "") -> None:
        self._app.title = " · ".join(filter(None, [state, self._project, "ProtoAgent"]))
        send(self._app, f"\x1b]0;{one_line(self._app.title).plain}\x1b\\")

    def call(self, state: str) -> None:
        self.show(state)
        self._app.bell()
        if not self._app.app_focus:
            send(self._app, f"\x1b]9;{one_line(self._app.title).plain}\x1b\\")


def send(app: App[Any], sequence: str) -> None:
    # Textual has no public way to send a sequence of one's own.
    if app._driver and not app.is_headless:
        app._driver.write(sequence)
