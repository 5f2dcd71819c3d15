"""What the four protocols share: one exchange, from a request to a finished message."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import replace
from typing import ClassVar

from agents.core.errors import ModelRefused
from agents.core.events import Delta, Notice, Retrying
from agents.core.messages import AssistantMessage, Message, ThinkingBlock, Usage
from agents.core.model import ModelRequest
from protoagent.providers.client import Client, Json
from protoagent.providers.facts import ModelFacts
from protoagent.providers.failures import (
    REFUSAL_ADVICE,
    Refusal,
    Transient,
    WindowExceeded,
    broken_off,
    failure,
)
from protoagent.providers.history import images_in, portable
from protoagent.providers.reasoning import (
    ReasoningControl,
    answer_length,
    effort_for,
    has_reasoning,
)
from protoagent.providers.reply import Reply
from protoagent.providers.tool_schemas import ToolFilter
from protoagent.providers.usage import with_discarded

_ABOUT_OLD_REASONING = r"(?i)signature|different conversation|encrypted.content|type 'reasoning'"
_ABOUT_THE_SCHEMA = r"(?i)schema|format\b|structured output|output_config(?!\.effort)"
_ABOUT_THE_LIMIT = r"(?i)max.?(output.|completion.)?tokens"
_NUMBER = r"(?<![\w.-])\d{3,7}(?![\w-])"


class Adapter(ABC):
    """A Provider. A protocol says how to write the body, send it, and read one event."""

    api: ClassVar[str]
    optional: ClassVar[tuple[str, ...]] = ()
    """Fields of the body, or `field.inner`, that are left out once the server has rejected them."""
    usual_max_tokens: ClassVar[int | None] = None
    """For a protocol that needs a limit."""
    hides_schema: ClassVar[bool] = False
    """The server holds the reply to a schema, but never shows it to the model."""

    def __init__(self, client: Client, facts: ModelFacts) -> None:
        self.client = client
        self.facts = facts
        self.info = facts.info(client.endpoint)
        self.reasoning = ReasoningControl(client.endpoint, facts)
        self.enforces_schema = facts.schemas
        self.rejected: set[str] = set()
        self._tools = ToolFilter()
        self._stale_reasoning: set[str] = set()
        """Ids of the messages whose signed reasoning the server no longer accepts."""

    async def aclose(self) -> None:
        await self.client.aclose()

    @abstractmethod
    def body(self, request: ModelRequest) -> Json: ...

    @abstractmethod
    def send(self, body: Json) -> AsyncGenerator[Json, None]: ...

    @abstractmethod
    def read(self, event: Json, reply: Reply) -> Iterator[Delta]: ...

    def give_way(self, said: str, body: Json, request: ModelRequest) -> bool:
        """Take note of what the server rejects. True if the next body will differ."""
        return (
            self._tools.give_way(said, request.tools)
            or self._drop_stale_reasoning(said, request)
            or self._drop_schema(said, request)
            or self._drop_images(said, request)
            or self._drop_fields(said, body, request)
            or self.reasoning.give_way(said, request.effort)
        )

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | AssistantMessage, None]:
        request = replace(
            request,
            schema=None if request.tools else request.schema,
            prefill=request.prefill if self.facts.continues and not request.schema else "",
            max_tokens=request.max_tokens or self.usual_max_tokens,
            effort=effort_for(request),
        )
        discarded = Usage()
        while True:
            sent, reply = self._as_sent(request), Reply(request.prefill)
            body = self._without_rejected(self.body(sent))
            try:
                async with aclosing(self._exchange(body, reply)) as deltas:
                    async for delta in deltas:
                        yield delta
                message = self._message(reply, sent)
            except Refusal as rejection:
                had_images = self.info.images
                if not self._learn(rejection, body, sent):
                    raise
                if reply.parts:
                    yield Retrying(reason=str(rejection))
                if had_images and not self.info.images:
                    yield Notice(text=f"The images are left out. {rejection}")
                continue
            except WindowExceeded as overflow:
                self._correct_window(overflow.window)
                if reply.parts:
                    yield Retrying(reason=str(overflow))
                raise
            for name in self._tools.confirm(sent.tools):
                yield Notice(text=f"{self.info.spec} rejects the tool {name}, so it is withdrawn.")
            if not (again := self._second_try(message, reply, request, sent)):
                yield message.model_copy(update={"usage": with_discarded(reply.usage, discarded)})
                return
            request, discarded = again, with_discarded(reply.usage, discarded)
            yield Retrying(reason="The model's reasoning left no room for its answer.")

    def _as_sent(self, request: ModelRequest) -> ModelRequest:
        """The request after all that this server is known to need."""
        messages = [self._without_stale_reasoning(message) for message in request.messages]
        system = request.system
        if request.schema and (self.hides_schema or not self.enforces_schema):
            system += f"\n\nReply with JSON that fits this schema: {json.dumps(request.schema)}"
        return replace(
            request,
            system=system.lstrip("\n"),
            messages=portable(messages, self._wrote, images=bool(self.info.images)),
            tools=self._tools.offered(request.tools),
            max_tokens=self.reasoning.limit(request, self.info),
        )

    async def _exchange(self, body: Json, reply: Reply) -> AsyncGenerator[Delta, None]:
        with self.client.translating():
            async with aclosing(self.send(body)) as events:
                async for event in events:
                    failed = event.get("error") or "error" in map(event.get, ("type", "object"))
                    # OpenRouter may follow `length` with an error that says no more than that.
                    if failed and reply.ending != "length":
                        raise failure(self.client.endpoint, event)
                    for delta in self.read(event, reply):
                        yield delta
        if reply.ending is None:
            raise broken_off(self.client.endpoint)
        for delta in reply.release():
            yield delta

    def _message(self, reply: Reply, request: ModelRequest) -> AssistantMessage:
        spec, why = self.info.spec, " ".join(reply.explanation.split()).rstrip(".")
        if reply.ending == "refused":
            raise ModelRefused(f"{spec} refused the request: {why}. {REFUSAL_ADVICE}")
        if reply.ending == "fault":
            raise Transient(f"{spec} failed in the middle of its reply ({why}).")
        if reply.ending == "window_full":
            raise WindowExceeded(f"The conversation fills the window of {spec}.", None)
        earlier = (m for m in request.messages if isinstance(m, AssistantMessage))
        with self.client.translating():
            content = reply.blocks({call.id for message in earlier for call in message.calls})
        # Servers say "stop" after calls, and "tool_calls" after none.
        calling = any(block.type == "toolCall" for block in content)
        return AssistantMessage(
            content=content,
            api=self.api,
            provider=self.info.provider,
            model=self.info.name,
            usage=reply.usage,
            stop_reason="length" if reply.ending == "length" else "toolUse" if calling else "stop",
        )

    def _second_try(
        self, message: AssistantMessage, reply: Reply, request: ModelRequest, sent: ModelRequest
    ) -> ModelRequest | None:
        """The request to send next, if reasoning took the answer's place."""
        cut, hidden = message.stop_reason == "length", reply.reasoning_tokens
        if "think>" in message.text:
            from protoagent.providers.recovery.replies import recover

            message = recover(message, sent)
        if cut and not message.text and not message.calls:
            hidden = hidden or reply.usage.output // 2  # Some servers hide reasoning uncounted.
        self.reasoning.observe(message, hidden, request.effort)
        if not cut:
            # Some servers also look for the stop text in the reasoning.
            blank = not message.text.strip() and not message.calls
            tripped = request.stop and blank and has_reasoning(message, hidden)
            return replace(request, stop=()) if tripped else None
        if not (request.max_tokens and sent.max_tokens and has_reasoning(message, hidden)):
            return None
        if answer_length(message) > request.max_tokens * 0.75:
            return None
        self.reasoning.grow(sent.max_tokens)
        if (self.reasoning.limit(request, self.info) or 0) > sent.max_tokens:
            return request
        can_stop = request.effort != "off" and not self.reasoning.may_think("off")
        return replace(request, effort="off") if can_stop else None

    def _learn(self, rejection: Refusal, body: Json, request: ModelRequest) -> bool:
        said, limit = rejection.said, request.max_tokens or 0
        # OpenRouter answers 402 when the account cannot pay for the whole limit.
        if rejection.status in (400, 402, 422) and re.search(_ABOUT_THE_LIMIT, said):
            stated = [n for n in map(int, re.findall(_NUMBER, said)) if 1_000 <= n < limit]
            if stated and "budget_tokens" not in said:
                self.info = self.info.model_copy(update={"output_limit": max(stated)})
                return True
        # It answers 404 when none of the model's providers takes one of the fields.
        unroutable = rejection.status == 404 and "No endpoints found" in said
        return (rejection.status in (400, 422) or unroutable) and self.give_way(said, body, request)

    def _correct_window(self, stated: int | None) -> None:
        if stated and (stated < self.info.window or self.info.window_assumed):
            self.info = self.info.model_copy(update={"window": stated, "window_assumed": False})

    def _drop_stale_reasoning(self, said: str, request: ModelRequest) -> bool:
        # A signature is bound to all that came before it, which compaction or a new tool changes.
        blocks = (block for message in request.messages for block in message.content)
        thoughts = {block.model_dump_json() for block in blocks if isinstance(block, ThinkingBlock)}
        if not thoughts or not re.search(_ABOUT_OLD_REASONING, said):
            return False
        self._stale_reasoning |= thoughts
        return True

    def _without_stale_reasoning(self, message: Message) -> Message:
        if not self._stale_reasoning:
            return message
        kept = (b for b in message.content if b.model_dump_json() not in self._stale_reasoning)
        return message.model_copy(update={"content": tuple(kept)})

    def _drop_schema(self, said: str, request: ModelRequest) -> bool:
        if not (request.schema and self.enforces_schema and re.search(_ABOUT_THE_SCHEMA, said)):
            return False
        self.enforces_schema = False
        return True

    def _drop_images(self, said: str, request: ModelRequest) -> bool:
        if "image" not in said.lower() or not any(map(images_in, request.messages)):
            return False
        self.info = self.info.model_copy(update={"images": False})
        return True

    def _drop_fields(self, said: str, body: Json, request: ModelRequest) -> bool:
        named = set()
        for path in self.optional:
            outer, _, inner = path.partition(".")
            sent = outer in body and (not inner or inner in body[outer])
            if sent and re.search(rf"\b{inner or outer}\b", said):
                named.add(path)
        named = {path for path in named if "." in path} or named
        named -= self.reasoning.fields(request.effort).keys()
        self.rejected |= named
        return bool(named)

    def _without_rejected(self, body: Json) -> Json:
        for path in self.rejected:
            outer, _, inner = path.partition(".")
            fields = (body.get(outer) or {}) if inner else {}
            kept = {name: value for name, value in fields.items() if name != inner}
            body = body | {outer: kept or None}
        return {name: value for name, value in body.items() if value is not None}

    def _wrote(self, message: AssistantMessage) -> bool:
        origin = (message.api, message.provider, message.model)
        return origin == (self.api, self.info.provider, self.info.name)
