"""Calls that look like XML. They are not: values are raw text, with no escapes."""

import re

from agents.frozen import frozen
from agents.patterns import regex
from protoagent.providers.recovery.cursor import Cursor, RawToolCall, Unreadable
from protoagent.providers.recovery.values import read_value

_DSML = r"(?:[｜|]+DSML[｜|]+)?"
_UNCLOSED = "an argument has no closing tag"


@frozen
class _Tags:
    parameter: re.Pattern[str]
    boundary: re.Pattern[str]
    after_value: re.Pattern[str]
    on_own_lines: bool


def _tags(*, call: str, end: str, parameter: str, close: str, on_own_lines: bool = False) -> _Tags:
    return _Tags(
        regex(parameter),
        regex(f"(?P<call>{call})|(?P<end>{end})|(?P<close>{close})|{parameter}"),
        regex(rf"\s*(?:{parameter}|{end}|</[\w:]*tool_call>|\Z)"),
        on_own_lines,
    )


_QWEN = _tags(
    call=r"<function[=> ]",
    end=r"</function>",
    parameter=r"<parameter=[\"']?([\w.-]{1,99})[\"']?>",
    close=r"</parameter>",
    on_own_lines=True,
)
_GLM = _tags(
    call=r"<tool_call>",
    end=r"</tool_call>",
    parameter=r"<arg_key>\s*([\w.-]{1,99})\s*</arg_key>\s*<arg_value>",
    close=r"</arg_value>",
)
_INVOKE = _tags(
    call=rf"<{_DSML}invoke\s",
    end=rf"</{_DSML}invoke>",
    parameter=rf"<{_DSML}parameter\s+name=[\"']([\w.-]{{1,99}})[\"'][^<>]*>",
    close=rf"</{_DSML}parameter>",
)
_FUNCTION = regex(r"<function=[\"']?([\w.-]+)[\"']?>")
_FUNCTION_END = regex(r"</function>|(?=</[\w:]*tool_call>|\Z)")
_GLM_NAME = regex(r"([\w.-]+)\s*(?=<arg_key>|</tool_call>)")
_GLM_END = regex(r"</tool_call>|\Z")
_INVOKE_START = regex(rf"<{_DSML}invoke\s+name=[\"']([\w.-]+)[\"']\s*(/?)>")
_INVOKE_END = regex(rf"</{_DSML}invoke>|\Z")
_CHILD = regex(r"<(?!tool_call>)([\w.-]+)>(.*?)</\1>(?=\s*(?:</invoke>|<[\w.-]+>|\Z))", re.DOTALL)
_OBJECT = regex(r"\{")


def function_tag(cursor: Cursor) -> list[RawToolCall] | None:
    """`<function=read>`, then `<parameter=path>` elements (Qwen) or a JSON object (Llama)."""
    if not (start := cursor.take(_FUNCTION)):
        return None
    arguments = read_value(cursor) if cursor.sees(_OBJECT) else _parameters(cursor, _QWEN)
    if not cursor.take(_FUNCTION_END):
        raise Unreadable("expected </function> after the arguments")
    return [RawToolCall(start[1], arguments)]


def key_value_tags(cursor: Cursor) -> list[RawToolCall] | None:
    """`read<arg_key>path</arg_key><arg_value>a.py</arg_value>` (GLM)."""
    if not (name := cursor.take(_GLM_NAME)):
        return None
    arguments = _parameters(cursor, _GLM)
    if not cursor.sees(_GLM_END):
        raise Unreadable(_UNCLOSED)
    return [RawToolCall(name[1], arguments)]


def invoke_tag(cursor: Cursor) -> list[RawToolCall] | None:
    """`<invoke name="read">`, then `<parameter name="path">` or `<path>` elements."""
    if not (start := cursor.take(_INVOKE_START)):
        return None
    if start[2]:
        return [RawToolCall(start[1])]
    arguments = _parameters(cursor, _INVOKE) or _children(cursor)
    if not cursor.take(_INVOKE_END):
        raise Unreadable(_UNCLOSED)
    return [RawToolCall(start[1], arguments)]


def bare_parameters(cursor: Cursor) -> dict[str, str]:
    """Parameter elements of any dialect, with no call around them."""
    tags = next((tags for tags in (_QWEN, _GLM, _INVOKE) if cursor.sees(tags.parameter)), None)
    return _parameters(cursor, tags) if tags else _children(cursor)


def _children(cursor: Cursor) -> dict[str, str]:
    return {child[1]: child[2] for child in iter(lambda: cursor.take(_CHILD), None)}


def _parameters(cursor: Cursor, tags: _Tags) -> dict[str, str]:
    parameters = {}
    while start := cursor.take(tags.parameter):
        value = _value(cursor, tags)
        # The two line breaks belong to the dialect. All other white space is data.
        if tags.on_own_lines and (newline := re.match(r"\r?\n", value)):
            value = value.removeprefix(newline[0]).removesuffix(newline[0])
        parameters[start[1]] = value
    return parameters


def _value(cursor: Cursor, tags: _Tags) -> str:
    """Read to the closing tag or, where the model left that out, to the next element."""
    text, start, depth = cursor.text, cursor.position, 0
    for tag in tags.boundary.finditer(text, start):
        before, after = text[tag.start() - 1], text[tag.end() : tag.end() + 1]
        if before == after and before in "\"'`":
            continue
        # The value may be a file that itself holds calls.
        if tag["call"]:
            depth += 1
        elif depth:
            depth -= bool(tag["end"])
        elif not tag["close"] or tags.after_value.match(text, tag.end()):
            cursor.position = tag.end() if tag["close"] else tag.start()
            return text[start : tag.start()]
    raise Unreadable(_UNCLOSED)
