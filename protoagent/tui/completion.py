"""What to suggest for the word before the cursor: a command, or a file, folder or symbol."""

import asyncio
import re
import time

from protoagent.services.mentions import Mentions, as_tag
from protoagent.tui.commands.table import Command, all_commands
from protoagent.tui.composer.suggestions import Suggestion
from protoagent.tui.controller import ChatController

FRESH_SECONDS = 3
_MENTION = re.compile(r"(?:^|\s)@(\S{0,200})\Z")


class Completion:
    def __init__(self, controller: ChatController) -> None:
        self._controller = controller
        self._mentions = Mentions(controller.session.project.loom)
        self._listing: asyncio.Task[None] | None = None
        self._indexing: asyncio.Task[None] | None = None
        self._used_at = 0.0

    async def suggest(self, draft: str) -> list[Suggestion]:
        if re.fullmatch(r"/[\w:-]*", draft):
            return _commands(all_commands(self._controller), draft.lower())
        if mention := _MENTION.search(draft[-202:]):
            await self._refresh(just_opened=not mention[1])
            targets = await asyncio.to_thread(self._mentions.matching, mention[1])
            return [Suggestion(as_tag(t) + " " * (not t.endswith("/")), t) for t in targets]
        return []

    async def _refresh(self, just_opened: bool) -> None:
        """Paths are waited for. Symbols join them once the index is ready."""
        stale = just_opened or time.monotonic() > self._used_at + FRESH_SECONDS
        self._used_at = time.monotonic()
        if not self._listing or (stale and self._listing.done()):
            self._listing = self._controller.jobs.spawn(
                asyncio.to_thread(self._mentions.list_paths)
            )
        if not self._indexing or (stale and self._indexing.done()):
            self._indexing = self._controller.jobs.spawn(self._add_symbols())
        await asyncio.shield(self._listing)

    async def _add_symbols(self) -> None:
        await asyncio.to_thread(self._mentions.list_symbols)
        self._used_at = time.monotonic()
        await self._controller.chat.composer.suggest()


def _commands(commands: list[Command], typed: str) -> list[Suggestion]:
    fitting = [(name, c) for c in commands for name in c.names if name.startswith(typed)]
    return [
        Suggestion(f"{name} ", c.usage.replace(c.name, name), c.purpose, not c.needs_argument)
        for name, c in fitting
        if name == c.name or typed != "/"
    ]
