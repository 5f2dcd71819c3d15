"""Anthropic's Messages API, with prompt caching."""

import json
from collections.abc import AsyncGenerator, Iterator
from itertools import groupby

from agents.core.events import Delta, Notice
from agents.core.messages import Block, Message, TextBlock, ThinkingBlock, ToolCall
from agents.core.model import ModelRequest
from protoagent.providers.adapter import Adapter, may_reason
from protoagent.providers.client import Client, Json
from protoagent.providers.facts import Facts
from protoagent.providers.failures import Refusal
from protoagent.providers.reply import Reply

_CACHE = {"type": "ephemeral"}
_USUAL_MAX_TOKENS = 8_192
_FINISHED = ("end_turn", "stop_sequence", "tool_use")
_CUT_SHORT = ("max_tokens", "model_context_window_exceeded", "pause_turn", "refusal")
_COUNTS = {
    "input_tokens": "input",
    "output_tokens": "output",
    "cache_read_input_tokens": "cache_read",
    "cache_creation_input_tokens": "cache_write",
}


class Messages(Adapter):
    api = "anthropic-messages"
    optional = ("temperature", "thinking", "output_config", "cache_control", "stop_sequences")

    def __init__(self, client: Client, facts: Facts) -> None:
        super().__init__(client, facts)
        self._void_signatures: set[str | None] = {None, ""}

    def body(self, request: ModelRequest) -> Json:
        thinks = self.facts.reasons and may_reason(request)
        system = [{"type": "text", "text": request.system, "cache_control": _CACHE}]
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        # Results are the user's turn, and must come before any text in it.
        turns = groupby(
            request.messages, lambda m: "assistant" if m.role == "assistant" else "user"
        )
        schema = {"format": {"type": "json_schema", "schema": request.schema}}
        return {
            "model": self.info.name,
            "system": system if request.system else None,
            "messages": [
                {"role": role, "content": [block for m in turn for block in self._blocks(m)]}
                for role, turn in turns
            ],
            "stream": True,
            "tools": tools or None,
            "cache_control": _CACHE,
            "max_tokens": request.max_tokens or _USUAL_MAX_TOKENS,
            "thinking": {"type": "adaptive"} if thinks else None,
            "temperature": None if thinks else request.temperature,
            "stop_sequences": [text for text in request.stop if text.strip()] or None,
            "output_config": schema if request.schema else None,
        }

    def send(self, body: Json) -> AsyncGenerator[Json, None]:
        return self.client.events(f"{self.client.endpoint.url}/messages", body)

    def give_way(self, refusal: Refusal, body: Json, request: ModelRequest) -> bool:
        # A signature is bound to all that came before it, which compaction or a new tool changes.
        blocks = (block for message in request.messages for block in message.content)
        signatures = {b.thinking_signature for b in blocks if isinstance(b, ThinkingBlock)}
        void = "signature" in refusal.said or "different conversation" in refusal.said
        if void and not signatures <= self._void_signatures:
            self._void_signatures |= signatures
            return True
        return super().give_way(refusal, body, request)

    def read(self, event: Json, reply: Reply) -> Iterator[Delta]:
        match event.get("type"):
            case "message_start":
                _count(event["message"].get("usage"), reply)
            case "content_block_start":
                yield from _open_block(event["index"], event["content_block"], reply)
            case "content_block_delta":
                yield from _add_to_block(event["index"], event["delta"], reply)
            case "message_delta":
                _count(event.get("usage"), reply)
                yield from _end(event["delta"].get("stop_reason"), reply)
            case "message_stop":
                reply.end()
            case "message":
                for index, block in enumerate(event["content"]):
                    yield from _open_block(index, block, reply)
                _count(event.get("usage"), reply)
                yield from _end(event.get("stop_reason"), reply)
                reply.end()

    def _blocks(self, message: Message) -> list[Json]:
        if message.role == "toolResult":
            result = {"tool_use_id": message.tool_call_id, "is_error": message.is_error}
            return [{"type": "tool_result", "content": message.text, **result}]
        if message.role == "user":
            return [{"type": "text", "text": message.text if message.text.strip() else "(empty)"}]
        return [encoded for block in message.content if (encoded := self._block(block))]

    def _block(self, block: Block) -> Json | None:
        match block:
            case TextBlock() if block.text.strip():
                return {"type": "text", "text": block.text}
            case ToolCall():
                call = {"id": block.id, "name": block.name, "input": block.arguments}
                return {"type": "tool_use", **call}
            case ThinkingBlock(thinking_signature=signed) if signed not in self._void_signatures:
                if block.redacted:
                    return {"type": "redacted_thinking", "data": signed}
                return {"type": "thinking", "thinking": block.thinking, "signature": signed}
        return None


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
    counts = {
        ours: usage[theirs] for theirs, ours in _COUNTS.items() if usage and usage.get(theirs)
    }
    reply.usage = reply.usage.model_validate(reply.usage.model_dump(by_alias=False) | counts)


def _end(reason: str | None, reply: Reply) -> Iterator[Delta]:
    if reason in (*_FINISHED, *_CUT_SHORT):
        reply.ending = "stop" if reason in _FINISHED else "length"
    elif reason:
        reply.end()
    if reason == "refusal":
        yield Notice(text="The model declined to go on with this request.")
