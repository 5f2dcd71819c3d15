"""What the four protocols share: one exchange, from a request to a finished message."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import replace
from typing import ClassVar

from agents.core.errors import ModelRefused
from agents.core.events import Delta, Notice, Retrying
from agents.core.messages import AssistantMessage, Usage
from agents.core.model import ModelInfo, ModelRequest
from protoagent.providers.client import Client, Json
from protoagent.providers.facts import ModelFacts
from protoagent.providers.failures import (
    REFUSAL_ADVICE,
    RequestRejected,
    Transient,
    WindowExceeded,
    broken_off,
    failure,
)
from protoagent.providers.history import portable
from protoagent.providers.limits import ServerLimits
from protoagent.providers.reasoning import (
    answer_length,
    effort_for,
    has_reasoning,
)
from protoagent.providers.reply import Reply
from protoagent.providers.usage import with_discarded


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
        self.limits = ServerLimits(client.endpoint, facts, self.optional)
        self.reasoning = self.limits.reasoning

    @property
    def info(self) -> ModelInfo:
        return self.limits.info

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
        return self.limits.give_way(said, body, request)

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
            sent = self.limits.fit_request(request, show_schema=self.hides_schema)
            # A model of which nothing is known gets them too. A rejection then settles it.
            sees = self.info.images is not False
            history = portable(sent.messages, self._wrote, images=sees)
            sent = replace(sent, messages=history)
            reply = Reply(sent.prefill, sent.max_tokens)
            body = self.limits.fit_body(self.body(sent))
            try:
                async with aclosing(self._exchange(body, reply)) as deltas:
                    async for delta in deltas:
                        yield delta
                message = self._message(reply, sent)
            except RequestRejected as rejection:
                if not self._learn(rejection, body, sent):
                    raise
                if reply.parts:
                    yield Retrying(reason=str(rejection))
                if sees and self.info.images is False:
                    yield Notice(text=f"The images are left out. {rejection}")
                continue
            except WindowExceeded as overflow:
                self.limits.correct_window(overflow.window)
                if reply.parts:
                    yield Retrying(reason=str(overflow))
                raise
            for name in self.limits.tools.confirm(sent.tools):
                yield Notice(text=f"{self.info.spec} rejects the tool {name}, so it is withdrawn.")
            if not (again := self._second_try(message, reply, request, sent)):
                yield message.model_copy(update={"usage": with_discarded(reply.usage, discarded)})
                return
            request, discarded = again, with_discarded(reply.usage, discarded)
            yield Retrying(reason="The model's reasoning left no room for its answer.")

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

    def _learn(self, rejection: RequestRejected, body: Json, request: ModelRequest) -> bool:
        status, said = rejection.status, rejection.said
        # OpenRouter answers 402 when the account cannot pay for the whole output limit, and 404
        # when none of the model's providers takes one of the fields.
        invalid = status in (400, 422) or (status == 404 and "No endpoints found" in said)
        if (invalid or status == 402) and self.limits.lower_output_limit(
            said, request.max_tokens or 0
        ):
            return True
        return invalid and self.give_way(said, body, request)

    def _wrote(self, message: AssistantMessage) -> bool:
        origin = (message.api, message.provider, message.model)
        return origin == (self.api, self.info.provider, self.info.name)
