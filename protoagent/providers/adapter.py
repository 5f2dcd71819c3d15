"""What the four protocols share: one exchange, from a request to a finished message."""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import replace
from typing import ClassVar

from agents.core.events import Delta
from agents.core.messages import AssistantMessage, StopReason
from agents.core.model import ModelRequest
from protoagent.providers.client import Client, Json
from protoagent.providers.facts import Facts
from protoagent.providers.failures import Refusal, WindowExceeded, broken_off, failure
from protoagent.providers.history import portable
from protoagent.providers.reply import Reply

_ROOM_TO_REASON = 2_048


class Adapter(ABC):
    """A Provider. A protocol says how to write the body, send it, and read one event."""

    api: ClassVar[str]
    optional: ClassVar[tuple[str, ...]] = ()
    """Fields of the body that are left out once the server has objected to them."""

    def __init__(self, client: Client, facts: Facts) -> None:
        self.client = client
        self.facts = facts
        self.info = facts.info(client.endpoint)
        self.refused: set[str] = set()

    async def aclose(self) -> None:
        await self.client.aclose()

    @abstractmethod
    def body(self, request: ModelRequest) -> Json: ...

    @abstractmethod
    def send(self, body: Json) -> AsyncGenerator[Json, None]: ...

    @abstractmethod
    def read(self, event: Json, reply: Reply) -> Iterator[Delta]: ...

    def give_way(self, refusal: Refusal, body: Json, request: ModelRequest) -> bool:
        """Take note of what the server objects to. True if the next body will differ."""
        sent = (name for name in self.optional if name in body)
        named = {name for name in sent if re.search(rf"\b{name}\b", refusal.said)}
        self.refused |= named
        return bool(named)

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | AssistantMessage, None]:
        request = replace(
            request,
            messages=portable(request.messages, self._wrote),
            schema=None if request.tools else request.schema,
            prefill=request.prefill if self.facts.continues and not request.schema else "",
        )
        while True:
            fields = self.body(request).items()
            body = {k: v for k, v in fields if v is not None and k not in self.refused}
            try:
                async with aclosing(self._exchange(body, request)) as exchange:
                    async for item in exchange:
                        yield item
                return
            except Refusal as refusal:
                if refusal.status not in (400, 422) or not self.give_way(refusal, body, request):
                    raise
            except WindowExceeded as overflow:
                if overflow.window and overflow.window < self.info.window:
                    self.info = self.info.model_copy(update={"window": overflow.window})
                raise

    async def _exchange(
        self, body: Json, request: ModelRequest
    ) -> AsyncGenerator[Delta | AssistantMessage, None]:
        reply = Reply(request.prefill)
        with self.client.translating():
            async with aclosing(self.send(body)) as events:
                async for event in events:
                    if event.get("error") or "error" in (event.get("type"), event.get("object")):
                        raise failure(self.client.endpoint, event)
                    for delta in self.read(event, reply):
                        yield delta
            if reply.ending is None:
                raise broken_off(self.client.endpoint)
            for delta in reply.release():
                yield delta
            message = self._message(reply, reply.ending, request)
        yield message

    def _message(self, reply: Reply, ending: StopReason, request: ModelRequest) -> AssistantMessage:
        earlier = (m for m in request.messages if isinstance(m, AssistantMessage))
        content = reply.blocks({call.id for message in earlier for call in message.calls})
        # Servers say "stop" after calls, and "tool_calls" after none.
        calling = ending == "stop" and any(block.type == "toolCall" for block in content)
        return AssistantMessage(
            content=content,
            api=self.api,
            provider=self.info.provider,
            model=self.info.name,
            usage=reply.usage,
            stop_reason="toolUse" if calling else ending,
        )

    def _wrote(self, message: AssistantMessage) -> bool:
        origin = (message.api, message.provider, message.model)
        return origin == (self.api, self.info.provider, self.info.name)


def may_reason(request: ModelRequest) -> bool:
    """Reasoning would use up the few tokens of a narrow question, or trip its stop text."""
    narrow = request.schema or request.prefill or request.stop
    return not narrow and (request.max_tokens or _ROOM_TO_REASON) >= _ROOM_TO_REASON
