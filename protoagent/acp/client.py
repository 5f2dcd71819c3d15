"""The editor, as one conversation reaches it.

The connection has a thread and an event loop of its own. Files are read by plain functions deep in
a run, and these must be able to wait for the editor's answer.
"""

import asyncio
from collections.abc import Coroutine, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from acp import Client, RequestError, schema

T = TypeVar("T")
SECONDS_FOR_A_FILE = 10


@dataclass
class EditorClient:
    connection: Client
    loop: asyncio.AbstractEventLoop
    """The connection's."""
    files: schema.FileSystemCapabilities
    session_id: str = ""

    def update(self, update: Any) -> None:
        """Updates arrive in the order of the calls."""
        self._start(self.connection.session_update(self.session_id, update))

    def say(self, text: str) -> None:
        if text:
            self.update(schema.AgentMessageChunk(content=text_block(text)))

    async def choose(
        self, call: schema.ToolCallUpdate, options: Sequence[schema.PermissionOption]
    ) -> str | None:
        """The chosen option's id. None if the user has cancelled the turn instead."""
        asking = self.connection.request_permission(self.session_id, call, list(options))
        try:
            outcome = (await asyncio.wrap_future(self._start(asking))).outcome
        except (RequestError, ValueError):
            return ""
        except ConnectionError:
            return None
        return outcome.option_id if isinstance(outcome, schema.AllowedOutcome) else None

    def read(self, file: Path) -> str | None:
        """None if the editor has no such text. Raises TimeoutError."""
        with suppress(RequestError, ConnectionError, ValueError):
            reading = self.connection.read_text_file(self.session_id, str(file))
            return self._start(reading).result(SECONDS_FOR_A_FILE).content
        return None

    def write(self, file: Path, text: str) -> bool:
        if self.files.write_text_file:
            with suppress(RequestError, ConnectionError, ValueError, TimeoutError):
                writing = self.connection.write_text_file(self.session_id, str(file), text)
                self._start(writing).result(SECONDS_FOR_A_FILE)
                return True
        return False

    def _start(self, call: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(call, self.loop)


def text_block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=text.encode("utf-8", "replace").decode())
