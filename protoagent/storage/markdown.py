"""A conversation as Markdown, for people to read."""

import json
import re
from collections.abc import Iterator

from agents.core.messages import (
    AssistantMessage,
    Compaction,
    ImageBlock,
    TextBlock,
    ToolCall,
    ToolResultMessage,
    UserMessage,
)
from protoagent.storage.entries import ConversationEntry, ModelChange


def as_markdown(title: str, entries: list[ConversationEntry]) -> str:
    parts = [f"# {title}", *(part for entry in entries for part in _parts(entry))]
    return "\n\n".join(parts) + "\n"


def _parts(entry: ConversationEntry) -> Iterator[str]:
    match body := entry.body:
        case ModelChange():
            yield f"Model: {body.spec}"
        case Compaction():
            yield from ("## Summary of the earlier turns", _prose(body.summary))
        case ToolResultMessage():
            yield f"{'Error from' if body.is_error else 'Result of'} {body.tool_name}:"
            yield _fenced(body.text)
        case UserMessage():
            yield "## User" if entry.request else "## Runtime"
            yield from _blocks(body)
        case AssistantMessage():
            yield "## Assistant"
            yield from _blocks(body)


def _blocks(message: UserMessage | AssistantMessage) -> Iterator[str]:
    for block in message.content:
        if isinstance(block, TextBlock):
            yield _prose(block.text)
        elif isinstance(block, ToolCall):
            yield f"Call to {block.name}:"
            yield _fenced(json.dumps(block.arguments, indent=2, ensure_ascii=False), "json")
        elif isinstance(block, ImageBlock):
            yield f"(An image, {block.mime_type}.)"


def _prose(text: str) -> str:
    """A fence that was left open would swallow the turns after it."""
    left_open = len(re.findall(r"^ {0,3}```", text, re.MULTILINE)) % 2
    return _fenced(text) if left_open else text.strip()


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
