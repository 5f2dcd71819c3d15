"""Small policies that keep a model going, or stop it honestly. Each looks at the turn so far."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from agents.core.agent_context import AgentContext
from agents.core.messages import (
    AssistantMessage,
    Message,
    ThinkingBlock,
    ToolResultMessage,
    UserMessage,
)
from agents.frozen import frozen


@frozen
class Objection:
    problem: str
    """For the user, to follow "The model"."""
    advice: str
    """For the model."""
    patience: int
    """How often to give the advice before giving up."""


Guard = Callable[[AgentContext, Sequence[Message]], Objection | None]


def final_reply(turn: Sequence[Message]) -> AssistantMessage | None:
    """The reply that ends the turn, if the latest message is one."""
    last = turn[-1] if turn else None
    return last if isinstance(last, AssistantMessage) and not last.calls else None


def empty_reply(context: AgentContext, turn: Sequence[Message]) -> Objection | None:
    reply = final_reply(turn)
    if reply is None or reply.text.strip():
        return None
    if (
        context.state.staged
        and reply.stop_reason == "stop"
        and empty_reply.__name__ in context.frame.strikes
    ):
        return None  # Some models have nothing to add to their edits.
    if any(isinstance(block, ThinkingBlock) for block in reply.content):
        advice = "You only reasoned. Think less, then call a tool or answer."
        return Objection("spent its whole reply on reasoning", advice, context.settings.nudges)
    advice = "Your reply was empty. Call a tool or answer."
    return Objection("gave an empty reply", advice, context.settings.nudges)


def cut_off_reply(context: AgentContext, turn: Sequence[Message]) -> Objection | None:
    reply = final_reply(turn)
    if reply is None or reply.stop_reason != "length":
        return None
    advice = "Your reply was cut off. Give it again, much shorter, and do not repeat yourself."
    return Objection("did not finish its reply", advice, context.settings.nudges)


def repeated_call(context: AgentContext, turn: Sequence[Message]) -> Objection | None:
    exchanges = _exchanges(turn)
    if not exchanges or exchanges[-4 * context.settings.repeats :].count(exchanges[-1]) < (
        context.settings.repeats
    ):
        return None
    advice = "That call keeps giving the same result. Use what you have, or try something else."
    return Objection("keeps making the same call", advice, context.settings.repeats)


def failing_tool(context: AgentContext, turn: Sequence[Message]) -> Objection | None:
    results = [message for message in turn if isinstance(message, ToolResultMessage)]
    failures = list(takewhile(lambda result: result.is_error, reversed(results)))
    if len(failures) < context.settings.repeats or turn[-1] is not results[-1]:
        return None
    advice = "Your calls keep failing. Read the errors and change course, or report a blocker."
    return Objection(f"keeps failing at {failures[0].tool_name}", advice, context.settings.repeats)


def repeated_text(context: AgentContext, turn: Sequence[Message]) -> Objection | None:
    texts = [message.text.strip() for message in turn if isinstance(message, AssistantMessage)]
    latest = texts[-2 * context.settings.repeats :]
    if len(latest) < 2 * context.settings.repeats or not latest[0] or len(set(latest)) > 1:
        return None
    advice = "You keep saying the same thing. Take a different step, or give your answer."
    return Objection("keeps saying the same thing", advice, context.settings.repeats)


def _exchanges(turn: Sequence[Message]) -> list[object]:
    """Each call with its result, if the turn stands at a result."""
    if not turn or not isinstance(turn[-1], ToolResultMessage):
        return []
    calls = [call for m in turn if isinstance(m, AssistantMessage) for call in m.calls]
    results = [message for message in turn if isinstance(message, ToolResultMessage)]
    return [(c.name, c.arguments, r.text) for c, r in zip(calls, results, strict=True)]


GUARDS: tuple[Guard, ...] = (empty_reply, cut_off_reply, repeated_call, failing_tool, repeated_text)


def apply_guards(context: AgentContext, guards: Sequence[Guard]) -> str | None:
    """Pass on the first guard's advice. Return its problem once its patience is used up."""
    frame, turn = context.frame, context.frame.turn
    if not turn or isinstance(turn[-1], UserMessage):
        return None
    for guard in guards:
        if objection := guard(context, turn):
            strikes = frame.strikes[guard.__name__] = frame.strikes.get(guard.__name__, 0) + 1
            if strikes > objection.patience:
                return f"The model {objection.problem}."
            context.notice(f"The model {objection.problem}, and was told so.")
            frame.tell(objection.advice)
            return None
    if isinstance(turn[-1], ToolResultMessage) and not turn[-1].is_error:
        # A successful call resets the counts, so that scattered mistakes never add up to a stop.
        for guard in GUARDS:
            frame.strikes.pop(guard.__name__, None)
    return None
