"""Chat Completions with the embedded engine, which is made ready for each request."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.core.model import ModelRequest
from protoagent.providers.chat import ChatCompletions
from protoagent.providers.client import Json
from protoagent.providers.embedded.engine import Engine
from protoagent.providers.facts import ModelFacts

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
            if engine.room < engine.window and (needed := await self._needed(body)) > engine.room:
                await engine.make_room(needed)
                self.client = engine.client
            for step in (engine.openings.load(body, opening), super().send(body)):
                async with aclosing(step) as events:
                    async for event in events:
                        yield event

    async def _needed(self, body: Json) -> int:
        """The tokens of the prompt and of the longest reply."""
        # With no room at all, the last start failed or was cancelled, and nothing can count.
        if not self._engine.room or "max_tokens" not in body:
            return self._engine.window
        root, seconds = self.client.endpoint.root, _COUNTING_SECONDS
        rendered = await self.client.fetch(f"{root}/apply-template", body, seconds=seconds)
        text = {"content": rendered["prompt"], "add_special": True}
        counted = await self.client.fetch(f"{root}/tokenize", text, seconds=seconds)
        return len(counted["tokens"]) + int(body["max_tokens"]) + _DRAFT_ROOM
