"""What the pipeline reads from a frame's messages."""

from agents.core.messages import AssistantMessage, ToolResultMessage, UserMessage
from agents.core.state import Frame
from agents.deck.pipeline.steps import Step
from agents.deck.places import Place


def users_choice(frame: Frame, words: str, candidates: list[Place]) -> dict[str, Place]:
    """The user may answer with a number, or with any words that fit one candidate best."""
    said = "".join(r.text for r in tool_results(frame) if r.tool_name == "ask_user").strip(" .@")
    if said.isdecimal() and 0 < int(said) <= len(candidates):
        return {words: candidates[int(said) - 1]}
    fits = [place for place in candidates if said and said in str(place)]
    return {words: fits[0]} if len(fits) == 1 else {}


def tool_results(frame: Frame) -> list[ToolResultMessage]:
    return [message for message in frame.turn if isinstance(message, ToolResultMessage)]


def added_words(frame: Frame) -> list[str]:
    return [m.text for m in frame.turn if isinstance(m, UserMessage) and m.source == "user"]


def task_with_steering(frame: Frame) -> str:
    return "\n".join([frame.task.text, *added_words(frame)]).strip()


def earlier_request(frame: Frame) -> str:
    history = frame.messages[: -len(frame.turn) - 1]
    asked = [m.text for m in history if isinstance(m, UserMessage) and m.source == "user"]
    return asked[-1] if asked else ""


def earlier_steps(frame: Frame) -> list[Step]:
    history = frame.messages[: -len(frame.turn) - 1]
    calls = [call for m in history if isinstance(m, AssistantMessage) for call in m.calls]
    return [
        Step(
            kind="rewrite",
            place=Place.parse(str(entry)),
            instruction=str(call.arguments.get("task", "")),
        )
        for call in [call for call in calls if call.name == "coder"][-1:]
        for entry in call.arguments.get("files") or ()
    ]
