"""Calls whose arguments are a JSON object."""

from collections.abc import Callable
from typing import Any

from agents.patterns import regex
from protoagent.providers.recovery.cursor import Cursor, RawToolCall
from protoagent.providers.recovery.values import read_value

NAME_KEYS = ("name", "tool", "tool_name", "function")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_OTHER_KEYS = ("type", "id", "index")
CALL_KEYS = (*NAME_KEYS, *ARGUMENT_KEYS, *_OTHER_KEYS, "tool_calls")

_START = regex(r"\[?\s*\{")
_FENCE_START = regex(r"```(?:json)?")

Parser = Callable[[Cursor], list[RawToolCall] | None]


def json_call(cursor: Cursor) -> list[RawToolCall] | None:
    """`{"name": "read", "arguments": {...}}`, or an array of such objects."""
    if not cursor.sees(_START):
        return None
    start = cursor.position
    if calls := _calls(read_value(cursor)):
        return calls
    cursor.position = start
    return None


def named_json(header: str) -> Parser:
    """A parser for a header, whose one group is the tool's name, and then the arguments."""
    pattern = regex(header)

    def parse(cursor: Cursor) -> list[RawToolCall] | None:
        if not (found := cursor.take(pattern)):
            return None
        fenced = cursor.take(_FENCE_START)
        arguments = read_value(cursor)
        if fenced:
            cursor.take_text("```")
        return [RawToolCall(found[1], arguments)]

    return parse


def _calls(value: Any) -> list[RawToolCall] | None:
    match value:
        case [*items] | {"tool_calls": [*items]}:
            found = [_calls(item) for item in items]
            return [call for calls in found for call in calls or []] if all(found) else None
        case {"function": dict(function)}:
            return _calls(function)
        case dict():
            name = next((value[key] for key in NAME_KEYS if key in value), None)
            given = [value[key] for key in ARGUMENT_KEYS if key in value]
            # A tool's definition has a name and parameters too, and other data may have a name.
            is_call = "description" not in value if given else value.keys() <= set(CALL_KEYS)
            if isinstance(name, str) and is_call:
                return [RawToolCall(name, given[0] if given else None)]
    return None
