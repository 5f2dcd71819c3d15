"""Fit a call to its tool's schema, where the meaning is beyond doubt.

What does not fit is left as it is, for validation to refuse.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from agents.core.messages import ToolCall
from agents.core.model import ToolSpec
from protoagent.providers.recovery.cursor import Unreadable
from protoagent.providers.recovery.json_calls import ARGUMENT_KEYS
from protoagent.providers.recovery.values import read_whole, scalar

Schema = Mapping[str, Any]

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def find_tool(name: str, tools: Sequence[ToolSpec]) -> ToolSpec | None:
    """The tool of this name, or the only one that differs in case, separators or a prefix."""
    exact = [tool for tool in tools if tool.name == name]
    wanted = _plain(name.rpartition(".")[2])
    found = exact or [tool for tool in tools if _plain(tool.name) == wanted]
    return found[0] if len(found) == 1 else None


def fit(call: ToolCall, tools: Sequence[ToolSpec]) -> ToolCall:
    if not (tool := find_tool(call.name, tools)):
        return call
    arguments = _coerce(_unwrap(call.arguments, tool.parameters), tool.parameters)
    return call.model_copy(update={"name": tool.name, "arguments": arguments})


def _plain(name: str) -> str:
    return re.sub("[-_]", "", name).lower()


def _unwrap(arguments: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Undo `{"arguments": {...}}`, given in place of the arguments themselves."""
    keys = [key for key in arguments if key != "name"]
    if (
        len(keys) == 1
        and keys[0] in ARGUMENT_KEYS
        and keys[0] not in schema.get("properties", keys)
    ):
        inner = _coerce(arguments[keys[0]], {"type": "object"})
        return inner if isinstance(inner, dict) else arguments
    return arguments


def _coerce(value: Any, schema: object) -> Any:
    options = _options(schema)
    wanted = tuple(kind for name in options for kind in _TYPES.get(name, ()))
    if not wanted or value is None:
        return value
    if type(value) not in wanted:
        value = _convert(value, wanted)
    if isinstance(value, list) and "array" in options:
        return [_coerce(item, options["array"].get("items")) for item in value]
    if isinstance(value, dict) and "object" in options:
        properties = options["object"].get("properties", {})
        return {key: _coerce(value[key], properties.get(key)) for key in value}
    return value


def _convert(value: Any, wanted: tuple[type, ...]) -> Any:
    decoded = _decoded(value) if isinstance(value, str) else value
    if decoded is None or type(decoded) in wanted:
        return decoded
    if isinstance(decoded, float) and int in wanted and decoded.is_integer():
        return int(decoded)
    if type(value) is int and str in wanted:
        return str(value)
    return [value] if list in wanted else value


def _decoded(text: str) -> Any:
    text = text.strip()
    if not text.startswith(("{", "[", '"')):
        return scalar(text) if text else None
    try:
        value = read_whole(text)
    except Unreadable:
        return text
    return _decoded(value) if isinstance(value, str) else value


def _options(schema: object) -> dict[str, Schema]:
    """The schema for each type that is allowed. Empty if any value may be."""
    if not isinstance(schema, Mapping):
        return {}
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        each = [_options(alternative) for alternative in alternatives]
        merged = {name: option for options in each for name, option in options.items()}
        return merged if len(merged) == sum(map(len, each)) and all(each) else {}
    names = schema.get("type", "object" if "properties" in schema else [])
    return dict.fromkeys([names] if isinstance(names, str) else names, schema)
