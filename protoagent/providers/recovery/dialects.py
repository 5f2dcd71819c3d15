"""The dialects: what starts a call, what wraps one, and the parsers for what is inside."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from agents.patterns import regex
from protoagent.providers.recovery.cursor import Cursor, RawToolCall, Unreadable
from protoagent.providers.recovery.json_calls import CALL_KEYS, Parser, json_call, named_json
from protoagent.providers.recovery.python_calls import python_call
from protoagent.providers.recovery.xml_calls import function_tag, invoke_tag, key_value_tags

_BARS = ("｜", "｜｜", "|", "||")
_WRAPPERS = {
    "<tool_call>": "</tool_call>",
    "<tool_calls>": "</tool_calls>",
    "<tools>": "</tools>",
    "<function_call>": "</function_call>",
    "<function_calls>": "</function_calls>",
    "<minimax:tool_call>": "</minimax:tool_call>",
    "<|python_tag|>": "<|eom_id|>",
    "[TOOL_CALLS]": "[/TOOL_CALLS]",
    "<|tool_call>": "<tool_call|>",
    "<start_function_call>": "<end_function_call>",
    "<|tool_call_start|>": "<|tool_call_end|>",
    "<|tool_calls_section_begin|>": "<|tool_calls_section_end|>",
    "<|tool_call_begin|>": "<|tool_call_end|>",
    **{
        f"<{bar}tool▁{what}▁begin{bar}>": f"<{bar}tool▁{what}▁end{bar}>"
        for bar in _BARS
        for what in ("calls", "call")
    },
    **{
        f"<{bar}DSML{bar}{what}>": f"</{bar}DSML{bar}{what}>"
        for bar in _BARS
        for what in ("tool_calls", "function_calls")
    },
}
_NAME = r"([\w.-]++)"
_SEPARATOR = r"<[｜|]+tool▁sep[｜|]+>"
_CHANNEL = r"(?:<\|channel\|>)?(?:commentary|analysis)"
_PARSERS: tuple[Parser, ...] = (
    json_call,
    function_tag,
    invoke_tag,
    key_value_tags,
    # Harmony, with its header in either order and with or without its special tokens.
    named_json(
        rf"(?:{_CHANNEL}\s*)?to=functions\.([\w.-]+?)\s*(?:{_CHANNEL}\s*)?"
        r"(?:(?:<\|constrain\|>)?(?:json|code)\s*)?(?:<\|message\|>|(?=\{))"
    ),
    named_json(rf"call:{_NAME}(?=\s*\{{)"),
    named_json(rf"{_NAME}(?:\[CALL_ID\]\w+)?\[ARGS\]"),
    named_json(rf"(?:function{_SEPARATOR})(?=\w){_NAME}"),
    named_json(rf"{_NAME}{_SEPARATOR}"),
    named_json(rf"{_NAME}(?::\d+)?<\|tool_call_argument_begin\|>"),
    named_json(rf"{_NAME}(?=\s*\{{)"),
    python_call,
)

_TAGGED_STARTS = (
    *_WRAPPERS,
    *("<function=", "<invokename=", "```tool_code", "```tool_call", "to=functions."),
    *(f"<{bar}DSML{bar}invoke" for bar in _BARS),
    *("<|channel|>commentaryto=", "<|channel|>analysisto=", "commentaryto=functions."),
)
_JSON_STARTS = tuple(
    f"{bracket}{{{quote}{key}{quote}"
    for bracket in ("", "[")
    for quote in "\"'"
    for key in CALL_KEYS
)
_FENCES = ("```", "```json", "```xml")
LOOKAHEAD = 96
"""Characters within which the start of a call must show, white space included."""

_ENDS_OF_TURN = ("<|call|>", "<|eot_id|>", "<|im_end|>")
_OPEN = regex("|".join(map(re.escape, _WRAPPERS)))
_CLOSE = regex("|".join(map(re.escape, [*_WRAPPERS.values(), *_ENDS_OF_TURN])))
_FENCE = regex(r"```(\w*)")
_SEPARATORS = regex(r"[,;]")
_LIKELY_NAME = regex(
    r"""(?:name["']?\s*[:=]\s*["']|<function=|call:|functions\.|^\[?\s*)([\w.-]+)"""
)
UNKNOWN_TOOL = "unknown"


class Openers:
    """Tells where a call to one of these tools may start. White space does not count."""

    def __init__(self, names: Collection[str]) -> None:
        self._tagged = (*_TAGGED_STARTS, *(f"call:{name}{{" for name in names))
        starts = (*self._tagged, *_JSON_STARTS, *(f"[{name}(" for name in names))
        self._starts = (*starts, *(fence + start for fence in _FENCES for start in starts))
        # Servers strip the token that comes before these, so they count when they come first.
        self._first = tuple(name + mark for name in names for mark in ("(", "[ARGS]"))
        self._joined_starts = "".join(f"\0{start}" for start in self._starts)
        self._joined_first = "".join(f"\0{start}" for start in self._first)

    def match(self, text: str, position: int, *, first: bool = False) -> bool:
        ahead = squeeze(text[position : position + LOOKAHEAD])
        return ahead.startswith(self._starts) or (first and ahead.startswith(self._first))

    def may_match(self, tail: str, *, first: bool) -> bool:
        """Whether more text could turn this into a start."""
        begun = f"\0{squeeze(tail)}"
        return begun in self._joined_starts or (first and begun in self._joined_first)

    def is_tagged(self, text: str, position: int) -> bool:
        return squeeze(text[position : position + LOOKAHEAD]).startswith(self._tagged)


@dataclass
class CallGroup:
    """Calls in a row, with the markup around them."""

    start: int
    end: int = 0
    calls: list[RawToolCall] = field(default_factory=list)
    bodies: list[str] = field(default_factory=list)
    """The text that the calls were read from, without their wrappers."""
    tagged: bool = False
    """Marked up as a call, which JSON and Python are not."""
    fenced: bool = False


def squeeze(text: str) -> str:
    return "".join(text.split())


def read_body(cursor: Cursor) -> list[RawToolCall] | None:
    """The calls at the cursor, in whichever dialect they are."""
    cursor.take(_OPEN)
    return next(filter(None, (parse(cursor) for parse in _PARSERS)), None)


def read_call_group(text: str, start: int, openers: Openers) -> CallGroup:
    """Read from a place where `openers` match. It has no calls if that was a false alarm."""
    cursor, group = Cursor(text, start), CallGroup(start, end=start)
    while True:
        fence = cursor.take(_FENCE)
        native_fence = bool(fence and fence[1].startswith("tool_"))
        group.fenced |= bool(fence) and not native_fence
        group.tagged |= native_fence or openers.is_tagged(text, cursor.skip_space())
        if not _read_calls(cursor, group, enclosed=bool(fence)):
            return group
        if fence:
            if not (cursor.take_text("```") or cursor.at_end()):
                return CallGroup(start)  # A fence that also holds other text is a sample.
            group.end = cursor.position
        cursor.take(_SEPARATORS)
        if not openers.match(text, cursor.skip_space()):
            return group


def _read_calls(cursor: Cursor, group: CallGroup, *, enclosed: bool) -> bool:
    """Add the calls of one wrapper or fence to the group, and tell whether there were any."""
    count = len(group.calls)
    while True:
        wrapped = False
        while cursor.take(_OPEN):
            wrapped = enclosed = True
        if not _read_one(cursor, group, wrapped=wrapped):
            break
        group.end = cursor.position
        while cursor.take(_CLOSE):
            group.end, enclosed = cursor.position, False
        cursor.take(_SEPARATORS)
        if not (enclosed or cursor.sees(_OPEN)):
            break
    return len(group.calls) > count


def _read_one(cursor: Cursor, group: CallGroup, *, wrapped: bool) -> bool:
    start = cursor.skip_space()
    try:
        fenced = wrapped and cursor.take(_FENCE)
        calls = read_body(cursor)
        if fenced:
            cursor.take_text("```")
        if not calls and wrapped:
            raise Unreadable("expected a tool's name and its arguments")
    except Unreadable as error:
        # Where a broken call ends is unknown. All that follows goes with it, so that nothing in
        # its arguments can be taken for another call.
        name = _LIKELY_NAME.search(cursor.text[start : start + LOOKAHEAD])
        calls = [RawToolCall(name[1] if name else UNKNOWN_TOOL, fault=str(error))]
        cursor.position = len(cursor.text)
    if calls:
        group.calls += calls
        group.bodies.append(cursor.text[start : cursor.position])
    return bool(calls)
