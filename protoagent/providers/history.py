"""A conversation as any server accepts it, whoever wrote it and however it was interrupted."""

import hashlib
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from agents.core.messages import (
    AssistantMessage,
    Block,
    ImageBlock,
    Message,
    TextBlock,
    ThinkingBlock,
    ToolCall,
    ToolResultMessage,
    UserMessage,
)
from agents.patterns import regex

_PORTABLE_ID = regex(r"[A-Za-z0-9]{9}")
# OpenAI's limit. pi joins two ids into one that is longer.
_OWN_ID = regex(r".{1,64}")
_NO_RESULT = "The call was interrupted, and has no result."
_NO_IMAGE = "[An image was here.]"

M = TypeVar("M", bound=UserMessage | AssistantMessage | ToolResultMessage)
Turn = tuple[Message | None, list[ToolResultMessage]]


def portable(
    messages: Sequence[Message], own: Callable[[AssistantMessage], bool], *, images: bool = False
) -> list[Message]:
    """Every call is followed by its result, under an id of its own, and turns alternate.

    Signatures and ids mean something only to the model that made them, which `own` tells.
    The same messages always give the same result, so that a server's prompt cache holds.
    """
    history: list[Message] = []
    ids: set[str] = set()
    if not images:
        messages = [_without_images(message) for message in messages]
    for message, results in _turns(messages):
        if isinstance(message, AssistantMessage):
            reply = _without_images(message if own(message) else _foreign(message))
            reply, answers = _paired(reply, results, ids, keep_ids=own(message))
            if reply.text.strip() or reply.calls:
                _append(history, reply)
            history += answers
            # Not every protocol takes an image in a result, and all take one from the user.
            for answer in filter(images_in, answers):
                label = TextBlock(text=f"From {answer.tool_name}:")
                _append(history, UserMessage(content=(label, *images_in(answer))))
        elif isinstance(message, UserMessage):
            _append(history, message)
        for orphan in results:
            _append(history, UserMessage.of(f"Result of {orphan.tool_name}:\n{orphan.text}"))
    return history


def images_in(message: Message) -> list[ImageBlock]:
    return [block for block in message.content if isinstance(block, ImageBlock)]


def data_url(image: ImageBlock) -> str:
    return f"data:{image.mime_type};base64,{image.data}"


def _turns(messages: Sequence[Message]) -> list[Turn]:
    """Each message with the results that follow it, also those that a user's words came before."""
    turns: list[Turn] = [(None, [])]
    results = turns[0][1]
    for message in messages:
        if isinstance(message, ToolResultMessage):
            results.append(message)
            continue
        turns.append((message, []))
        if isinstance(message, AssistantMessage):
            results = turns[-1][1]
    return turns


def _paired(
    message: AssistantMessage, results: list[ToolResultMessage], ids: set[str], *, keep_ids: bool
) -> tuple[AssistantMessage, list[ToolResultMessage]]:
    """Takes the results that it uses out of `results`, and adds the ids that it uses to `ids`."""
    content: list[Block] = []
    answers: list[ToolResultMessage] = []
    for block in message.content:
        if isinstance(block, ToolCall):
            answer = next((each for each in results if each.tool_call_id == block.id), None)
            if answer:
                results.remove(answer)
            if block.id in ids or not (_OWN_ID if keep_ids else _PORTABLE_ID).fullmatch(block.id):
                digest = hashlib.sha256(f"{message.id} {len(answers)}".encode()).hexdigest()
                block = block.model_copy(update={"id": digest[:9]})
            ids.add(block.id)
            answer = answer or ToolResultMessage.answering(block, _NO_RESULT, is_error=True)
            answers.append(answer.model_copy(update={"tool_call_id": block.id}))
        content.append(block)
    return message.model_copy(update={"content": tuple(content)}), answers


def _foreign(message: AssistantMessage) -> AssistantMessage:
    content: list[Block] = []
    for block in message.content:
        if isinstance(block, ToolCall):
            content.append(ToolCall(id=block.id, name=block.name, arguments=block.arguments))
        elif isinstance(block, TextBlock) and block.phase:
            content.append(TextBlock(text=f"{block.text}\n\n"))
        elif not isinstance(block, ThinkingBlock):
            content.append(block)
        elif block.thinking.strip() and not block.redacted:
            content.append(TextBlock(text=f"{block.thinking.strip()}\n\n"))
    return message.model_copy(update={"content": tuple(content)})


def _without_images(message: M) -> M:
    content = (
        TextBlock(text=_NO_IMAGE) if isinstance(b, ImageBlock) else b for b in message.content
    )
    return cast(M, message.model_copy(update={"content": tuple(content)}))


def _append(history: list[Message], message: Message) -> None:
    if history and history[-1].role == message.role:
        content = (*history.pop().content, TextBlock(text="\n\n"), *message.content)
        message = message.model_copy(update={"content": content})
    history.append(message)
