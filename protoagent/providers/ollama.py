"""Ollama's own chat API, which unlike its `/v1` can set the window and refuse to truncate."""

import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

from agents.core.events import Delta, Notice, Progress
from agents.core.messages import AssistantMessage, Message, ThinkingBlock, Usage
from agents.core.model import ModelRequest
from protoagent.providers.adapter import Adapter
from protoagent.providers.chat import function_tools
from protoagent.providers.client import Json
from protoagent.providers.history import images_in
from protoagent.providers.ollama_models import spill_warning
from protoagent.providers.reply import Reply

# The default of five minutes would unload the model while a diff is being reviewed.
_KEEP_ALIVE = "30m"


class OllamaChat(Adapter):
    api = "ollama"
    optional = ("think",)
    hides_schema = True
    _has_replied = False

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | AssistantMessage, None]:
        if not self._has_replied and not self.facts.forwarded:
            yield Progress(phase="loading", detail=self.info.name)
        async with aclosing(super().stream(request)) as stream:
            async for item in stream:
                if isinstance(item, AssistantMessage) and not self._has_replied:
                    self._has_replied = True
                    if warning := await spill_warning(self.client, self.info.name):
                        yield Notice(text=warning)
                yield item

    def body(self, request: ModelRequest) -> Json:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += map(_message_json, request.messages)
        if request.prefill:
            messages.append({"role": "assistant", "content": request.prefill})
        options = {
            # Ollama reloads the model whenever num_ctx changes, so every role sends the same value.
            "num_ctx": self.facts.window,
            "num_predict": request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed,
            "stop": list(request.stop) or None,
        }
        return {
            "model": self.info.name,
            "messages": messages,
            "stream": True,
            "tools": function_tools(request.tools),
            "format": request.schema if self.limits.enforces_schema else None,
            "think": False if self.reasoning.reasons is False else None,
            **self.reasoning.fields(request.effort),
            "options": {name: value for name, value in options.items() if value is not None},
            # Without these, an overflow silently drops the oldest messages, and the task with them.
            "truncate": False,
            "shift": False,
            "keep_alive": _KEEP_ALIVE,
        }

    def send(self, body: Json) -> AsyncGenerator[Json, None]:
        return self.client.lines(f"{self.client.endpoint.url}/api/chat", body)

    def read(self, event: Json, reply: Reply) -> Iterator[Delta]:
        message = event.get("message") or {}
        yield from reply.think(message.get("thinking"))
        yield from reply.write(message.get("content"))
        for call in message.get("tool_calls") or []:
            part, arguments = (
                reply.part(len(reply.parts), "call"),
                call["function"].get("arguments"),
            )
            part.id, part.name = call.get("id") or "", call["function"]["name"]
            part.pieces = [arguments if isinstance(arguments, str) else json.dumps(arguments or {})]
        if event.get("done"):
            reply.ending = "length" if event.get("done_reason") == "length" else "stop"
            prompt, output = event.get("prompt_eval_count"), event.get("eval_count")
            reply.usage = Usage(input=prompt or 0, output=output or 0)


def _message_json(message: Message) -> Json:
    if message.role == "toolResult":
        names = {"tool_name": message.tool_name, "tool_call_id": message.tool_call_id}
        return {"role": "tool", "content": message.text, **names}
    turn: Json = {"role": message.role, "content": message.text}
    if images := images_in(message):
        turn["images"] = [image.data for image in images]
    if thinking := "".join(b.thinking for b in message.content if isinstance(b, ThinkingBlock)):
        turn["thinking"] = thinking
    if isinstance(message, AssistantMessage) and message.calls:
        turn["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    return turn
