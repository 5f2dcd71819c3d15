"""Keeping a frame within the window: first shed what is stale, then summarise what is old."""

import json
from collections.abc import Sequence

from agents.core.asking import ask, estimate_message, reply_reserve, token_scale
from agents.core.errors import ContextOverflow
from agents.core.messages import (
    AssistantMessage,
    Compaction,
    Message,
    TextBlock,
    ThinkingBlock,
    ToolCall,
    ToolResultMessage,
    UserMessage,
)
from agents.core.model import ModelRequest
from agents.core.run import Run
from agents.core.state import Frame
from context_loom.tokens import estimate_tokens

SUMMARY_PROMPT = (
    "Summarise this conversation for the assistant that will continue it. Keep the user's goals "
    "and rules, decisions, file and symbol names, what was changed, and what is still open. "
    "Be brief, and add nothing."
)
STUB_TOKENS = 50
GAP = "\n[… left out to fit the window …]\n"
AFTER_SHEDDING = 0.8
AFTER_SUMMARY = 0.4
"""Shares of the room. Compaction goes well below the limit, so that it is seldom needed."""


def prompt_limit(run: Run) -> int:
    return run.agent.model.info.window - reply_reserve(run)


async def make_room(run: Run, frame: Frame, room: int) -> None:
    """Shrink the frame's messages to `room` tokens. The task and call/result pairs survive."""
    before = _size(run, frame.messages)
    if before <= room:
        return
    remember(run, frame)
    newest = _boundaries(frame.messages)[-1]
    frame.messages = [
        _shed(message, stale=index < newest and message.id != frame.task.id)
        for index, message in enumerate(frame.messages)
    ]
    if _size(run, frame.messages) > room * AFTER_SHEDDING:
        await _summarise_old(run, frame, room, before)
    _clip_newest(run, frame, room)
    if (after := _size(run, frame.messages)) < before:
        run.notice(f"Compacted the history from about {before:,} to {after:,} tokens.")


async def compact_conversation(run: Run) -> Compaction | None:
    """Summarise all that the lead remembers, between runs. None if there is nothing to do."""
    conversation = run.ports.conversation
    if not conversation or len(history := conversation.history()) < 2:
        return None
    summary = await _summary(run, history, prompt_limit(run))
    entry = Compaction(summary=summary, first_kept_id=None, tokens_before=_size(run, history))
    conversation.append([entry])
    return entry


def remember(run: Run, frame: Frame, *more: Compaction) -> None:
    """Store the lead's messages while they are still whole. Workers keep no memory."""
    if run.ports.conversation and frame is run.state.frames[0]:
        run.ports.conversation.append([frame.task, *frame.turn, *more])


def clip(text: str, tokens: int, gap: str = GAP) -> str:
    """Keep the text's start and end, within about this many tokens."""
    keep, clipped = len(text), text
    while keep and (size := estimate_tokens(clipped)) > tokens:
        keep = max(0, min(keep * tokens // size, keep * 9 // 10))
        clipped = text[: keep - keep // 3] + gap + text[len(text) - keep // 3 :]
    return min(clipped, text, key=len)


def _size(run: Run, messages: Sequence[Message]) -> int:
    return round(sum(map(estimate_message, messages)) * token_scale(run))


def _boundaries(messages: Sequence[Message]) -> list[int]:
    """Where the messages can be cut without parting a call from its result."""
    return [i for i, message in enumerate(messages) if not isinstance(message, ToolResultMessage)]


def _shed(message: Message, stale: bool) -> Message:
    if isinstance(message, AssistantMessage):
        # Signed reasoning is bound to the history before it, so none outlives a compaction.
        content = tuple(
            _shed_arguments(block) if stale and isinstance(block, ToolCall) else block
            for block in message.content
            if not isinstance(block, ThinkingBlock)
        )
        return message.model_copy(update={"content": content})
    if not stale:
        return message
    if isinstance(message, UserMessage):
        return message.model_copy(update={"evidence": ""})
    return _clipped(message, STUB_TOKENS)


def _shed_arguments(call: ToolCall) -> ToolCall:
    arguments = {
        name: clip(value, 4 * STUB_TOKENS) if isinstance(value, str) else value
        for name, value in call.arguments.items()
    }
    return call.model_copy(update={"arguments": arguments})


def _clipped(result: ToolResultMessage, tokens: int) -> ToolResultMessage:
    return result.model_copy(update={"content": (TextBlock(text=clip(result.text, tokens)),)})


async def _summarise_old(run: Run, frame: Frame, room: int, before: int) -> None:
    messages = frame.messages
    cut, *earlier = reversed(_boundaries(messages))
    kept = _size(run, messages[cut:])
    for index in earlier:
        kept += _size(run, messages[index:cut])
        if kept > room * AFTER_SUMMARY:
            break
        cut = index
    task = [message for message in messages[:cut] if message.id == frame.task.id]
    old = [message for message in messages[:cut] if message not in task]
    if _size(run, old) < room // 8:
        return
    summary = await _summary(run, messages[:cut], room)
    entry = Compaction(summary=summary, first_kept_id=messages[cut].id, tokens_before=before)
    remember(run, frame, entry)
    frame.messages = [entry.message, *task, *messages[cut:]]


async def _summary(run: Run, messages: Sequence[Message], room: int) -> str:
    length = max(min(run.settings.summary_tokens, room // 8), STUB_TOKENS)
    transcript = "\n".join(map(_transcribe, messages))
    fitting = clip(transcript, int(min(room, prompt_limit(run)) * 0.8 / token_scale(run)))
    request = ModelRequest(SUMMARY_PROMPT, [UserMessage.of(fitting)], max_tokens=length)
    try:
        summary = (await ask(run, request, quiet=True)).text.strip()
    except ContextOverflow:
        summary = ""
    return clip(summary or transcript, length)


def _transcribe(message: Message) -> str:
    calls = message.calls if isinstance(message, AssistantMessage) else []
    said = [message.text, *(f"{call.name}({json.dumps(call.arguments)})" for call in calls)]
    return f"{message.role}: {clip(' '.join(said).strip(), 10 * STUB_TOKENS)}"


def _clip_newest(run: Run, frame: Frame, room: int) -> None:
    """As a last resort, cut into the latest results and the task's evidence, largest first."""
    by_size = sorted(enumerate(frame.messages), key=lambda pair: -estimate_message(pair[1]))
    for index, message in by_size:
        excess = int((_size(run, frame.messages) - room) / token_scale(run)) + 1
        if excess <= 0:
            return
        if isinstance(message, ToolResultMessage):
            tokens = max(estimate_tokens(message.text) - excess, STUB_TOKENS)
            frame.messages[index] = _clipped(message, tokens)
        elif isinstance(message, UserMessage):
            evidence = clip(message.evidence, estimate_tokens(message.evidence) - excess)
            frame.messages[index] = message.model_copy(update={"evidence": evidence})
        else:
            frame.messages[index] = _shed(message, stale=True)
