"""Where a run meets its masker: requests going out, and placeholders coming back."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from agents.core.messages import (
    AssistantMessage,
    Block,
    Message,
    TextBlock,
    ThinkingBlock,
    ToolCall,
    UserMessage,
)
from agents.core.model import ModelRequest
from agents.masking import Masker

Change = Callable[[str], str]


async def mask_request(masker: Masker, request: ModelRequest) -> ModelRequest:
    def masked() -> ModelRequest:
        texts: list[str] = []
        _changed_request(request, _collector(texts))
        masker.learn(texts)
        return _changed_request(request, masker.mask)

    return await asyncio.to_thread(masked)


def read_reply(masker: Masker, reply: AssistantMessage, *, restore: bool) -> AssistantMessage:
    """`restore` is for text that code will put in a file. Calls are restored when they run."""
    texts: list[str] = []
    _changed_message(reply, _collector(texts))
    masker.note_reply("\n".join(texts))
    return with_text(reply, masker.restore) if restore else reply


def for_history(masker: Masker, message: Message) -> Message:
    """A later run, whose masker starts afresh, must find all that is secret in it."""
    if isinstance(message, AssistantMessage):
        return message
    if isinstance(message, UserMessage) and message.source == "user":
        return message.model_copy(update={"evidence": masker.mask_shapeless(message.evidence)})
    return _changed_message(message, masker.mask_shapeless)


def with_text(message: AssistantMessage, change: Change) -> AssistantMessage:
    content = (_changed_block(b, change) if b.type == "text" else b for b in message.content)
    return message.model_copy(update={"content": tuple(content)})


def _collector(texts: list[str]) -> Change:
    def collect(text: str) -> str:
        texts.append(text)
        return text

    return collect


def _changed_request(request: ModelRequest, change: Change) -> ModelRequest:
    tools = [
        replace(t, description=change(t.description), parameters=map_texts(t.parameters, change))
        for t in request.tools
    ]
    return replace(
        request,
        system=change(request.system),
        messages=[_changed_message(message, change) for message in request.messages],
        tools=tools or request.tools,
        schema=map_texts(request.schema, change),
        stop=tuple(map(change, request.stop)),
        prefill=change(request.prefill),
    )


def _changed_message(message: Message, change: Change) -> Message:
    update: dict[str, Any] = {"content": tuple(_changed_block(b, change) for b in message.content)}
    if isinstance(message, UserMessage):
        update["evidence"] = change(message.evidence)
    return message.model_copy(update=update)


def _changed_block(block: Block, change: Change) -> Block:
    match block:
        case TextBlock():
            return block.model_copy(update={"text": change(block.text)})
        case ToolCall():
            return block.model_copy(update={"arguments": map_texts(block.arguments, change)})
        # Signed reasoning was written from masked text, and a provider refuses it once changed.
        case ThinkingBlock() if not block.thinking_signature:
            return block.model_copy(update={"thinking": change(block.thinking)})
    return block


def map_texts(value: Any, change: Change) -> Any:
    if isinstance(value, dict):
        return {key: map_texts(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [map_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
