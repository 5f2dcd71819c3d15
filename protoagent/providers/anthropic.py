"""Anthropic's Messages API, with prompt caching."""

import json
from collections.abc import AsyncGenerator, Iterator
from itertools import groupby

from agents.core.events import Delta
from agents.core.messages import Block, ImageBlock, Message, TextBlock, ThinkingBlock, ToolCall
from agents.core.model import ModelRequest
from protoagent.providers.adapter import Adapter
from protoagent.providers.client import Json
from protoagent.providers.facts import dig
from protoagent.providers.history import images_in
from protoagent.providers.reply import Reply

_CACHE = {"type": "ephemeral"}
_COUNTS = {
    "input_tokens": "input",
    "output_tokens": "output",
    "cache_read_input_tokens": "cache_read",
    "cache_creation_input_tokens": "cache_write",
}


class AnthropicMessages(Adapter):
    api = "anthropic-messages"
    optional = ("temperature", "thinking.display", "cache_control", "stop_sequences")
    usual_max_tokens = 8_192
    _caches_system = True

    def body(self, request: ModelRequest) -> Json:
        effort = self.reasoning.fields(request.effort)
        thinks = dig(effort, "thinking", "type") in ("adaptive", "enabled")
        marker = {"cache_control": _CACHE} if self._caches_system else {}
        system = [{"type": "text", "text": request.system, **marker}]
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        # Results are the user's turn, and must come before any text in it.
        turns = groupby(
            request.messages, lambda m: "assistant" if m.role == "assistant" else "user"
        )
        output = effort.get("output_config", {})
        if request.schema and self.limits.enforces_schema:
            output = output | {"format": {"type": "json_schema", "schema": request.schema}}
        return {
            "model": self.info.name,
            "system": system if request.system else None,
            "messages": [
                {"role": role, "content": [block for m in turn for block in _blocks(m)]}
                for role, turn in turns
            ],
            "stream": True,
            "tools": tools or None,
            "cache_control": _CACHE,
            "max_tokens": request.max_tokens,
            "temperature": None if thinks else request.temperature,
            "stop_sequences": [text for text in request.stop if text.strip()] or None,
            **effort,
            "output_config": output or None,
        }

    def send(self, body: Json) -> AsyncGenerator[Json, None]:
        return self.client.events(f"{self.client.endpoint.url}/messages", body)

    def give_way(self, said: str, body: Json, request: ModelRequest) -> bool:
        # Some gateways take a marker on a block but not on the request, and some take neither.
        if (
            "cache_control" in said
            and "cache_control" in self.limits.rejected
            and self._caches_system
        ):
            self._caches_system = False
            return True
        return super().give_way(said, body, request)

    def read(self, event: Json, reply: Reply) -> Iterator[Delta]:
        match event.get("type"):
            case "message_start":
                yield from _read_message(event["message"], reply)
            case "content_block_start":
                yield from _open_block(event["index"], event["content_block"], reply)
            case "content_block_delta":
                yield from _add_to_block(event["index"], event["delta"], reply)
            case "message_delta":
                _count(event.get("usage"), reply)
                yield from _end(event["delta"], reply)
            case "message_stop":
                yield from reply.end()
            case "message":
                yield from _read_message(event, reply)
                yield from reply.end()


def _blocks(message: Message) -> list[Json]:
    if message.role == "toolResult":
        result = {"tool_use_id": message.tool_call_id, "is_error": message.is_error}
        return [{"type": "tool_result", "content": message.text, **result}]
    blocks = message.content
    if message.role == "user":
        text = message.text if message.text.strip() else "(empty)"
        blocks = (*images_in(message), TextBlock(text=text))
    return [encoded for block in blocks if (encoded := _block(block))]


def _block(block: Block) -> Json | None:
    match block:
        case TextBlock() if block.text.strip():
            return {"type": "text", "text": block.text}
        case ImageBlock():
            source = {"type": "base64", "media_type": block.mime_type, "data": block.data}
            return {"type": "image", "source": source}
        case ToolCall():
            call = {"id": block.id, "name": block.name, "input": block.arguments}
            return {"type": "tool_use", **call}
        case ThinkingBlock(thinking_signature=signed) if signed:
            if block.redacted:
                return {"type": "redacted_thinking", "data": signed}
            return {"type": "thinking", "thinking": block.thinking, "signature": signed}
    return None


def _read_message(message: Json, reply: Reply) -> Iterator[Delta]:
    """A whole message, or the start of a streamed one, which may already hold blocks."""
    if any(part.pieces for part in reply.parts.values()):
        # A gateway that started over has joined two replies, and their pieces must not mix.
        reply.ending, reply.explanation = "fault", "a second message began"
        return
    for index, block in enumerate(message.get("content") or []):
        yield from _open_block(index, block, reply)
    _count(message.get("usage"), reply)
    yield from _end(message, reply)


def _open_block(index: int, block: Json, reply: Reply) -> Iterator[Delta]:
    match block["type"]:
        case "text":
            yield from reply.write(block.get("text"), index)
        case "thinking":
            reply.part(index, "thinking").signature = block.get("signature")
            yield from reply.think(block.get("thinking"), index)
        case "redacted_thinking":
            part = reply.part(index, "thinking")
            part.signature, part.redacted = block["data"], True
        case "tool_use":
            part = reply.part(index, "call")
            part.id, part.name = block.get("id") or "", block["name"]
            part.pieces = [json.dumps(block["input"])] if block.get("input") else []


def _add_to_block(index: int, delta: Json, reply: Reply) -> Iterator[Delta]:
    match delta["type"]:
        case "text_delta":
            yield from reply.write(delta["text"], index)
        case "thinking_delta":
            yield from reply.think(delta["thinking"], index)
        case "signature_delta":
            part = reply.part(index, "thinking")
            part.signature = (part.signature or "") + delta["signature"]
        case "input_json_delta" if index in reply.parts:
            reply.parts[index].pieces.append(delta["partial_json"])


def _count(usage: Json | None, reply: Reply) -> None:
    given = {ours: (usage or {}).get(theirs) for theirs, ours in _COUNTS.items()}
    # A later count replaces an earlier one. Some gateways fill the fields that they lack with 0.
    is_full = bool(given["input"])
    counts = {name: n for name, n in given.items() if n or (is_full and n is not None)}
    reply.usage = reply.usage.model_validate(reply.usage.model_dump(by_alias=False) | counts)


def _end(ending: Json, reply: Reply) -> Iterator[Delta]:
    if details := ending.get("stop_details"):
        category = f"({details['category']})" if details.get("category") else ""
        reply.explanation = f"{details.get('explanation') or ''} {category}".strip()
    if reason := ending.get("stop_reason"):
        yield from reply.end(reason)
