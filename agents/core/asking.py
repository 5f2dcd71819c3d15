"""The one way to a model: every request is masked, counted, streamed and put on the receipt."""

import itertools
import json
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace

from agents.core.agent_context import AgentContext
from agents.core.errors import ContextOverflow, ProviderError
from agents.core.events import (
    ModelReplied,
    ModelRequested,
    PackBuilt,
    PackItem,
    Progress,
    Retrying,
    TextDelta,
)
from agents.core.masking import mask_request, read_reply
from agents.core.messages import (
    AssistantMessage,
    Block,
    Message,
    TextBlock,
    ThinkingBlock,
    ToolCall,
    Usage,
    UserMessage,
)
from agents.core.model import ModelRequest
from agents.core.outcome import Spend
from context_loom.tokens import estimate_tokens

MESSAGE_OVERHEAD = 6
IMAGE_TOKENS = 1_500
SHORTEST_REPLY = 32
LONGEST_REPLY = 64_000
"""For a model that is known to allow it. Some vendors reserve credit for the whole limit."""
ASSUMED_TOKEN_SCALE = 1.1
"""Real tokens for each estimated one, until the server has reported a count."""
COUNT_MARGIN = 1.1
"""Some servers refuse a request whose prompt and reply limit together pass the window."""
REPETITION_SPAN = 1_500
"""Characters. A reply whose tail of this length is one piece over and over has run away."""


async def ask(
    context: AgentContext,
    request: ModelRequest,
    *,
    quiet: bool = False,
    until: Callable[[str], bool] | None = None,
    excerpts: Sequence[PackItem] = (),
) -> AssistantMessage:
    """Ask the agent's model.

    `quiet` keeps the reply's text off the screen, and puts masked secrets back in it.
    `until` sees the text after each line break, and stops the model by returning True.
    `excerpts` are the lines that the request quotes in place of the pack, for the user to see.
    """
    info = context.agent.model.info
    with_evidence = bool(excerpts) or _carries_pack(context, request)
    request = await mask_request(context.masker, request)
    tokens = count(context, request)
    room = info.window - round(tokens * COUNT_MARGIN)
    if room < SHORTEST_REPLY:
        holds = "is assumed to hold" if info.window_assumed else "holds"
        raise ContextOverflow(
            f"The request needs about {tokens:,} tokens, and the window of {info.spec} {holds} "
            f"{info.window:,}. Shorten the request, or choose a larger window with --window."
        )
    # Past its share, a reply gets only what would be free even if the count were half the truth.
    room = min(room, max(info.window - 2 * tokens, context.settings.reply_reserve(info.window)))
    longest = min(info.output_limit or context.settings.reply_tokens, LONGEST_REPLY)
    request = replace(
        request,
        messages=[_with_evidence(message) for message in request.messages],
        max_tokens=min(request.max_tokens or longest, room),
    )
    if excerpts:
        context.emit(PackBuilt(items=tuple(excerpts), tokens=tokens, is_excerpt=True))
    context.emit(
        ModelRequested(
            model=info.spec, tokens=tokens, window=info.window, with_evidence=with_evidence
        )
    )
    started = time.monotonic()
    reply = await _stream(context, request, quiet, until)
    if reply.usage.prompt:
        # Some servers leave cached tokens out of their count, so a low figure is not believed.
        scale = min(max(reply.usage.prompt / estimate_request(request), 0.9), 3.0)
        context.state.token_scale[info.spec] = scale
        reply = reply.model_copy(update={"token_scale": scale})
    else:
        usage = Usage(input=tokens, output=estimate_message(reply))
        reply = reply.model_copy(update={"usage": usage})
    _account(context, reply, time.monotonic() - started)
    return read_reply(context.masker, reply, restore=quiet)


def count(context: AgentContext, request: ModelRequest) -> int:
    """The request's tokens, scaled by what this model's server has reported before."""
    return round(estimate_request(request) * token_scale(context))


def token_scale(context: AgentContext) -> float:
    return context.state.token_scale.get(context.agent.model.info.spec, ASSUMED_TOKEN_SCALE)


def estimate_request(request: ModelRequest) -> int:
    tools = "".join(t.name + t.description + json.dumps(t.parameters) for t in request.tools)
    fixed = estimate_tokens(request.system + tools + request.prefill) + MESSAGE_OVERHEAD
    return fixed + sum(map(estimate_message, request.messages))


def estimate_message(message: Message) -> int:
    evidence = message.evidence if isinstance(message, UserMessage) else ""
    return MESSAGE_OVERHEAD + estimate_tokens(evidence) + sum(map(_estimate, message.content))


def _estimate(block: Block) -> int:
    match block:
        case TextBlock():
            return estimate_tokens(block.text)
        case ThinkingBlock():
            return estimate_tokens(block.thinking)
        case ToolCall():
            return MESSAGE_OVERHEAD + estimate_tokens(block.name + json.dumps(block.arguments))
    return IMAGE_TOKENS


def _carries_pack(context: AgentContext, request: ModelRequest) -> bool:
    tasks = [frame.task for frame in context.state.frames[:1]]
    sent = (m for m in request.messages if isinstance(m, UserMessage) and m.evidence)
    return any(m.id == task.id or m.evidence == task.evidence for m in sent for task in tasks)


def _with_evidence(message: Message) -> Message:
    if not isinstance(message, UserMessage) or not message.evidence:
        return message
    content = (TextBlock(text=f"{message.evidence}\n\n"), *message.content)
    return message.model_copy(update={"content": content, "evidence": ""})


async def _stream(
    context: AgentContext, request: ModelRequest, quiet: bool, until: Callable[[str], bool] | None
) -> AssistantMessage:
    model, text, pieces = context.agent.model, "", itertools.count(1)
    origin = {"provider": model.info.provider, "model": model.info.name}
    async with aclosing(model.stream(request)) as stream:
        async for item in stream:
            if isinstance(item, AssistantMessage):
                return item
            hidden = quiet and isinstance(item, TextDelta)
            context.emit(Progress(phase="writing", done=next(pieces)) if hidden else item)
            if isinstance(item, Retrying):
                text = ""
            elif isinstance(item, TextDelta):
                text += item.text
                if until and "\n" in item.text and until(text):
                    return AssistantMessage.of(text, **origin)
                if _runs_away(text):
                    return AssistantMessage.of(text, stop_reason="length", **origin)
    raise ProviderError(f"{model.info.spec} ended its reply without finishing it. Try again.")


def _runs_away(text: str) -> bool:
    tail = text[-REPETITION_SPAN:]
    period = tail.find(tail[:100], 1)
    return len(tail) == REPETITION_SPAN and 0 < period <= 300 and tail[period:] == tail[:-period]


def _account(context: AgentContext, reply: AssistantMessage, seconds: float) -> None:
    spend = context.state.receipt.agents.setdefault(context.agent.name, Spend())
    spend.requests += 1
    spend.usage += reply.usage
    spend.seconds += seconds
    info, limited = context.agent.model.info, context.state.context.budget.dollars is not None
    if (reported := reply.usage.reported_cost) is not None:
        spend.cost = (spend.cost or 0) + reported
    elif price := info.price:
        spend.cost = (spend.cost or 0) + price.of(reply.usage)
    elif limited and spend.requests == 1 and not info.local:
        context.notice(
            f"The price of {info.spec} is unknown, so the spending limit does not count it. "
            "Give its provider a `price` in the configuration."
        )
    context.emit(ModelReplied(message=reply, seconds=seconds))
