"""Chat Completions with the embedded engine, which is made ready for each request."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.core.model import ModelRequest
from protoagent.providers.chat import ChatCompletions
from protoagent.providers.client import Json
from protoagent.providers.embedded.engine import Engine
from protoagent.providers.facts import ModelFacts
from protoagent.providers.failures import Unreachable

_OPENING = "opening_messages"
_DRAFT_ROOM = 16
_COUNTING_SECONDS = 60


class EmbeddedChat(ChatCompletions):
    def __init__(self, engine: Engine, facts: ModelFacts) -> None:
        super().__init__(engine.client, facts)
        self._engine = engine
        # The server answers one request at a time anyway, and must not be restarted under one.
        self._turn = asyncio.Lock()

    def body(self, request: ModelRequest) -> Json:
        return super().body(request) | {_OPENING: bool(request.system) + request.examples}

    async def send(self, body: Json) -> AsyncGenerator[Json, None]:
        engine, body = self._engine, dict(body)
        opening = body.pop(_OPENING)
        async with self._turn:
            try:
                await self._make_ready(body)
                for step in (engine.openings.load(body, opening), super().send(body)):
                    async with aclosing(step) as events:
                        async for event in events:
                            yield event
            except Unreachable:
                # It has died. This request may be the cause, so only the next one starts it again.
                await engine.aclose()
                raise

    async def _make_ready(self, body: Json) -> None:
        engine = self._engine
        if not engine.room:  # It died, or its last start failed or was cancelled.
            await engine.start_afresh()
        if engine.room < engine.window and (needed := await self._needed(body)) > engine.room:
            await engine.make_room(needed)
        self.client = engine.client

    async def _needed(self, body: Json) -> int:
        """The tokens of the prompt and of the longest reply."""
        if "max_tokens" not in body:
            return self._engine.window
        client, seconds = self._engine.client, _COUNTING_SECONDS
        root = client.endpoint.root
        rendered = await client.fetch(f"{root}/apply-template", body, seconds=seconds)
        text = {"content": rendered["prompt"], "add_special": True}
        counted = await client.fetch(f"{root}/tokenize", text, seconds=seconds)
        return len(counted["tokens"]) + int(body["max_tokens"]) + _DRAFT_ROOM
