"""The application. It paints first; the session and all that it imports come after."""

import asyncio
import io
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, ClassVar

from textual.app import App
from textual.binding import Binding, BindingType

from protoagent.services.display import visible
from protoagent.services.options import Options
from protoagent.tui.attention import RESTORE_TITLE, SAVE_TITLE, send
from protoagent.tui.screens.chat import ChatScreen
from protoagent.tui.view.palette import DARK, LIGHT, PALETTES


class ProtoAgentApp(App[None]):
    TITLE = "ProtoAgent"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+q", "quit", priority=True)]

    def __init__(self, options: Options) -> None:
        # With its own colours Textual would answer NO_COLOR in shades of grey.
        super().__init__(ansi_color=True if os.environ.get("NO_COLOR") else None)
        self.options = options
        self.failure: Exception | None = None
        """Why the session could not be opened."""
        self.last_words: list[str] = []
        """Printed once the screen has closed."""
        self._serving: asyncio.Task[None] | None = None
        for palette in PALETTES.values():
            self.register_theme(palette.theme)
        on_white = os.environ.get("COLORFGBG", "").endswith((";7", ";15"))
        self.use_palette(LIGHT.name if on_white else DARK.name)

    def get_default_screen(self) -> ChatScreen:
        self.chat = ChatScreen(self.options.cwd.name)
        return self.chat

    def use_palette(self, name: str) -> None:
        self.console.push_theme(PALETTES[name].styles)
        self.theme = name

    def on_ready(self) -> None:
        send(self, SAVE_TITLE)
        self._serving = asyncio.create_task(self._serve())

    async def action_quit(self) -> None:
        await self._stop_serving()
        self.exit()

    async def on_unmount(self) -> None:
        await self._stop_serving()

    async def _serve(self) -> None:
        try:
            serving = await asyncio.to_thread(import_module, "protoagent.tui.serving")
            await serving.serve(self)
        except Exception as error:
            self.failure = error
        self.exit()

    async def _stop_serving(self) -> None:
        serving, self._serving = self._serving, None
        if serving:
            send(self, RESTORE_TITLE)
            serving.cancel()
            with suppress(asyncio.CancelledError):
                await serving


class _Terminal(io.FileIO):
    """It drops output once the terminal is closed. Textual would wait for ever to write it."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def run_tui(options: Options) -> int:
    app, terminal = ProtoAgentApp(options), _Terminal(sys.stderr.fileno(), "w", closefd=False)
    screen = io.TextIOWrapper(io.BufferedWriter(terminal), sys.stderr.encoding, "backslashreplace")
    sys.__stderr__ = screen  # type: ignore[misc]
    asyncio.run(_run(app))
    screen.writelines(f"{visible(line)}\n" for line in app.last_words)
    screen.flush()
    if app.failure:
        raise app.failure
    return app.return_code or 0


async def _run(app: ProtoAgentApp) -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(ending, app.call_later, app.action_quit)
    await app.run_async()
