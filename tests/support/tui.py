"""Drives the TUI by keys, and reads its screen, waiting for conditions and never for a time."""

import asyncio
import time
from contextlib import asynccontextmanager

from support import wire
from support.server import ModelServer, Raw
from textual import events

from agents.core.messages import AssistantMessage
from protoagent.services.options import Options
from protoagent.tui.app import ProtoAgentApp
from protoagent.tui.screens.dialog import Dialog

PATIENCE_SECONDS = 60
PRICING = """\
TAX = 0.2


def net(price):
    return price / (1 + TAX)


def fee(price):
    if price > 100:
        return 0
    return 5


def label(price):
    return f"{price:.2f} EUR"
"""

call = AssistantMessage.calling


def change(*edits, answer="Done."):
    """The replies with which Architect has Coder make these (path, old, new) edits."""
    calls = [call("edit_file", path=path, old=old, new=new) for path, old, new in edits]
    return [call("coder", task="Make the change.", files=[]), *calls, "Edited.", answer]


def held(first, gate, rest=""):
    """A reply that stops in the middle until the gate opens."""
    ending = [wire.chunk(content=rest), wire.chunk("stop"), wire.DONE]
    return Raw([wire.chunk(content=first), gate, *ending])


class Terminal:
    def __init__(self, pilot, server=None):
        self.pilot, self.app, self.server = pilot, pilot.app, server

    @property
    def draft(self):
        return self.app.chat.composer.text

    @property
    def text(self):
        rows = self.app.screen._compositor.render_strips()
        return "\n".join(row.text.rstrip() for row in rows).replace("\xa0", " ")

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"Still waiting, at:\n{self.text}"
            await asyncio.sleep(0.03)

    async def shows(self, *texts):
        await self.until(lambda: (screen := self.text) and all(text in screen for text in texts))

    async def lacks(self, text):
        await self.until(lambda: text not in self.text)

    async def press(self, *keys):
        for key in keys:
            await self.deliver(events.Key(key, " " if key == "space" else None))

    async def type(self, text):
        await self.press(*("space" if character == " " else character for character in text))

    async def paste(self, text):
        await self.deliver(events.Paste(text))

    async def send(self, text):
        await self.until(lambda: self.app.screen is self.app.chat)
        self.app.chat.composer.put(text)
        await self.press("enter")

    async def dialog(self, *texts):
        """Wait for a dialog that shows these texts and takes keys."""
        await self.shows(*texts)
        await self.until(lambda: isinstance(self.app.screen, Dialog) and self.app.screen.listening)

    async def idle(self):
        await self.until(lambda: self.app.screen is self.app.chat)
        await self.lacks("Esc cancels")

    async def deliver(self, event):
        event.set_sender(self.app)
        self.app.post_message(event)
        # The event goes down to the focused widget, and its binding runs on the way back up.
        for _ in range(3):
            await self.pilot._wait_for_screen()


@asynccontextmanager
async def opened(root, *script, size=(100, 40), routes=None, **options):
    """The TUI on a project, with a scripted server as its model."""
    with ModelServer(*script, routes=routes) as server:
        usual = {"model": "compatible/model", "base_url": server.url, "profile": "api"}
        app = ProtoAgentApp(Options(root, **usual | options))
        async with app.run_test(size=size, notifications=True) as pilot:
            terminal = Terminal(pilot, server)
            await terminal.until(lambda: app.chat.composer.completer or app.failure)
            yield terminal
