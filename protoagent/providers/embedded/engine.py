"""One model's server, which is started again with more room when a request needs it.

llama.cpp fills the memory for its whole window when it starts. For a small model that can be as
much as the weights and most of the time to load, though its usual request is a few hundred tokens.
"""

from contextlib import AsyncExitStack, aclosing, suppress
from pathlib import Path

from agents.core.events import Listener
from protoagent.providers.client import Client
from protoagent.providers.embedded.builds import faster_program, identity
from protoagent.providers.embedded.errors import EngineError
from protoagent.providers.embedded.openings import SavedOpenings
from protoagent.providers.embedded.server import EngineServer, serve, window_for

FIRST_ROOM = 1_024
_GROWTH = 4
# A larger model is slow to load twice, and its first request is usually long.
_SMALL_MODEL_BYTES = 4 * 10**9


class Engine:
    client: Client
    """Of the server that is running now."""

    def __init__(self, path: Path, window: int | None) -> None:
        self.window = window_for(path, window)
        self.room = 0
        """The tokens that the running server can hold."""
        self.openings = SavedOpenings()
        self._path = path
        self._program: Path | None = None
        self._running = AsyncExitStack()

    async def start(self, emit: Listener) -> None:
        self._program = await faster_program(self._path, emit)
        await self.start_afresh()

    async def start_afresh(self) -> None:
        is_small = self._path.stat().st_size < _SMALL_MODEL_BYTES and "-of-" not in self._path.name
        await self.make_room(FIRST_ROOM if is_small else self.window)

    async def make_room(self, tokens: int) -> None:
        """Start again, with room for at least this many tokens or else the whole window."""
        room = FIRST_ROOM
        while room < tokens:
            room *= _GROWTH
        room = min(room, self.window)
        await self.aclose()
        server = await self._serve(room)
        self.client = await self._running.enter_async_context(aclosing(Client(server.endpoint)))
        self.openings.serve_with(self.client, identity(self._path, self._program))
        self.room = room

    async def aclose(self) -> None:
        self.room = 0
        await self._running.aclose()

    async def _serve(self, room: int) -> EngineServer:
        slots = self.openings.folder
        if self._program:
            # An upgrade of its libraries may have broken it since the trial.
            with suppress(EngineError):
                server = serve(self._path, room, program=self._program, slots=slots)
                return await self._running.enter_async_context(server)
            self._program = None
        return await self._running.enter_async_context(serve(self._path, room, slots=slots))
