"""Keeping a frame within the window: first shed what is stale, then summarise what is old."""

import json
from collections.abc import Sequence

from agents.core.agent_context import AgentContext, AgentSetup
from agents.core.asking import ask, estimate_message, token_scale
from agents.core.errors import ContextOverflow
from agents.core.masking import for_history, mask_request
from agents.core.messages import (
    AssistantMessage,
    Compaction,
    Message,
    TextBlock,
    ThinkingBlock,
    ToolCall,
    ToolResultMessage,
    UserMessage,
    remembered,
)
from agents.core.model import ModelRequest
from agents.core.protocols import Conversation, Ports
from agents.core.run import LiveRun
from agents.core.state import Frame, RunState
from agents.masking import Masker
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


def prompt_limit(context: AgentContext) -> int:
    window = context.agent.model.info.window
    return window - context.settings.reply_reserve(window)


async def make_room(context: AgentContext, room: int) -> None:
    """Shrink the frame's messages to `room` tokens. The task and call/result pairs survive."""
    frame = context.frame
    before = _size(context, frame.messages)
    if before <= room:
        return
    save_history(context)
    newest = _boundaries(frame.messages)[-1]
    frame.messages = [
        _shed(message, stale=index < newest and message.id != frame.task.id)
        for index, message in enumerate(frame.messages)
    ]
    if _size(context, frame.messages) > room * AFTER_SHEDDING:
        await _summarise_old(context, room, before)
    _clip_newest(context, room)
    if (after := _size(context, frame.messages)) < before:
        context.notice(f"Compacted the history from about {before:,} to {after:,} tokens.")


async def compact_conversation(
    agent: AgentSetup, conversation: Conversation, masker: Masker | None = None
) -> Compaction | None:
    """Summarise all that the lead remembers, between runs. None if there is nothing to do."""
    if len(history := remembered(conversation.history())) < 2:
        return None
    frame = Frame(agent=agent.name, task=UserMessage.of(SUMMARY_PROMPT), messages=history)
    run = LiveRun(RunState(request=SUMMARY_PROMPT, lead=agent.name), Ports(masker=masker))
    context = AgentContext(run, frame, None, agent)
    summary = await _summary(context, history, prompt_limit(context))
    entry = Compaction(summary=summary, first_kept_id=None, tokens_before=_size(context, history))
    conversation.append([entry])
    return entry


def save_history(context: AgentContext, *more: Compaction) -> None:
    """Store the lead's messages while they are still whole."""
    if context.conversation:
        turn = (for_history(context.masker, m) for m in (context.frame.task, *context.frame.turn))
        context.conversation.append([*turn, *more])


def clip(text: str, tokens: int, gap: str = GAP) -> str:
    """Keep the text's start and end, within about this many tokens."""
    keep, clipped = len(text), text
    while keep and (size := estimate_tokens(clipped)) > tokens:
        keep = max(0, min(keep * tokens // size, keep * 9 // 10))
        clipped = text[: keep - keep // 3] + gap + text[len(text) - keep // 3 :]
    return min(clipped, text, key=len)


def _size(context: AgentContext, messages: Sequence[Message]) -> int:
    return round(sum(map(estimate_message, messages)) * token_scale(context))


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


async def _summarise_old(context: AgentContext, room: int, before: int) -> None:
    frame, messages = context.frame, context.frame.messages
    cut, *earlier = reversed(_boundaries(messages))
    kept = _size(context, messages[cut:])
    for index in earlier:
        kept += _size(context, messages[index:cut])
        if kept > room * AFTER_SUMMARY:
            break
        cut = index
    task = [message for message in messages[:cut] if message.id == frame.task.id]
    old = [message for message in messages[:cut] if message not in task]
    if _size(context, old) < room // 8:
        return
    summary = await _summary(context, messages[:cut], room)
    entry = Compaction(summary=summary, first_kept_id=messages[cut].id, tokens_before=before)
    save_history(context, entry)
    frame.messages = [entry.message, *task, *messages[cut:]]


async def _summary(context: AgentContext, messages: Sequence[Message], room: int) -> str:
    length = max(min(context.settings.summary_tokens, room // 8), STUB_TOKENS)
    masked = await mask_request(context.masker, ModelRequest("", messages))
    transcript = "\n".join(map(_transcribe, masked.messages))
    fitting = clip(transcript, int(min(room, prompt_limit(context)) * 0.8 / token_scale(context)))
    request = ModelRequest(SUMMARY_PROMPT, [UserMessage.of(fitting)], max_tokens=length)
    try:
        summary = (await ask(context, request, quiet=True)).text.strip()
    except ContextOverflow:
        summary = ""
    return clip(context.masker.hide_restored(summary) or transcript, length)


def _transcribe(message: Message) -> str:
    calls = message.calls if isinstance(message, AssistantMessage) else []
    said = [message.text, *(f"{call.name}({json.dumps(call.arguments)})" for call in calls)]
    return f"{message.role}: {clip(' '.join(said).strip(), 10 * STUB_TOKENS)}"


def _clip_newest(context: AgentContext, room: int) -> None:
    """As a last resort, cut into the latest results and the task's evidence, largest first."""
    frame = context.frame
    by_size = sorted(enumerate(frame.messages), key=lambda pair: -estimate_message(pair[1]))
    for index, message in by_size:
        excess = int((_size(context, frame.messages) - room) / token_scale(context)) + 1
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
