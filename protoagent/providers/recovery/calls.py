"""The one decoder for a call's name and arguments, whether they came as fields or as text."""

import json
import re
from typing import Any

from agents.core.messages import ToolCall, new_call_id
from agents.patterns import regex
from protoagent.providers.recovery.cursor import Cursor, RawToolCall, Unreadable
from protoagent.providers.recovery.dialects import UNKNOWN_TOOL, read_body
from protoagent.providers.recovery.values import read_value
from protoagent.providers.recovery.xml_calls import bare_parameters

CUT_OFF = "your reply was cut off inside this call. Send it again, in smaller pieces."

_NAME = regex(r"\s*(?:functions?[.:=])?([\w.-]{1,128})", re.ASCII)
_CALL_IN_NAME = regex(r"<arg_key>|[({]")
_FENCE = regex(r"```(?:json)?")
_LEFTOVERS = regex(r"(?:[\s}`]|</[\w:]+>|<\|\w+\|>)*+\Z")
_NOTHING = regex(r"(?:null|None)?\s*\Z")


def read_call(
    name: str, arguments: object, *, id: str | None = None, cut_off: bool = False
) -> ToolCall:
    """Decode a call. One that was cut off, or cannot be read, comes back marked `malformed`."""
    return to_call(RawToolCall(name, arguments), id=id, cut_off=cut_off)


def to_call(written: RawToolCall, *, id: str | None = None, cut_off: bool = False) -> ToolCall:
    found = _NAME.match(written.name.strip().removeprefix("<tool_call>"))
    call = ToolCall(id=id or new_call_id(), name=found[1] if found else UNKNOWN_TOOL)
    if cut_off:
        return call.model_copy(update={"malformed": CUT_OFF})
    try:
        return call.model_copy(update={"arguments": _arguments(written)})
    except Unreadable as error:
        fault = f"the call could not be read: {error}. Send it again."
        return call.model_copy(update={"malformed": fault})


def _arguments(written: RawToolCall) -> dict[str, Any]:
    if written.fault:
        raise Unreadable(written.fault)
    arguments = _decode(written.arguments)
    if not arguments and _CALL_IN_NAME.search(written.name):
        arguments = _arguments_of_call(Cursor(written.name))
    try:
        json.dumps(arguments, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise Unreadable("a string holds half of a surrogate pair") from None
    return arguments


def _decode(value: object) -> dict[str, Any]:
    match value:
        case None | []:
            return {}
        case dict():
            return value
        case [dict() | str() as only]:
            return _decode(only)
        case str():
            return _decode_text(value)
    raise Unreadable("the arguments must be one JSON object")


def _decode_text(text: str) -> dict[str, Any]:
    cursor = Cursor(text)
    cursor.take(_FENCE)
    if cursor.sees(_NOTHING):
        return {}
    if text.startswith("<", cursor.position):
        arguments = bare_parameters(cursor) or _arguments_of_call(cursor)
    else:
        arguments = _decode(read_value(cursor))
    # Some proxies send an empty object before the real one, or the real one twice.
    while cursor.text.startswith("{", cursor.skip_space()):
        repeated = read_value(cursor)
        if arguments and repeated not in (arguments, {}):
            raise Unreadable("it has two sets of arguments; make one call for each")
        arguments = arguments or repeated
    if not cursor.sees(_LEFTOVERS):
        raise Unreadable("there is more text after the arguments")
    return arguments


def _arguments_of_call(cursor: Cursor) -> dict[str, Any]:
    match read_body(cursor):
        case [written]:
            return _decode(written.arguments)
    raise Unreadable("the arguments must be one JSON object")
