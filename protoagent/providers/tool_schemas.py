"""Tools' schemas in the subset of JSON Schema that every provider takes.

The arguments are still checked against the whole schema, by the tool's own server.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agents.core.model import ToolSpec
from protoagent.providers.client import Json
from protoagent.providers.facts import dig

_BRANCHES = ("allOf", "anyOf", "oneOf")
_NOT_AT_THE_TOP = (*_BRANCHES, "$ref", "not", "enum", "const", "if", "then", "else")
_SCHEMA_MAPS = ("properties", "patternProperties", "$defs", "definitions")
_SCHEMA_VALUES = (*_BRANCHES, "items", "prefixItems", "additionalProperties", "not")
_DEEPEST = 32
_ABOUT_A_SCHEMA = (
    r"(?is)input_schema|function[._]parameters|function_declarations|schema conversion"
    r"|tools[.\[]\d|(tool|function).{0,80}schema|schema.{0,80}(tool|function)"
)
_POSITION = r"function_declarations\[(\d+)|tools[.\[](\d+)(?!\]\.function_declarations)"


def plain_tool(tool: ToolSpec) -> ToolSpec:
    """The tool with one object at the top of its schema. A choice there is put in words."""
    top, choices = _merged(tool.parameters, tool.parameters)
    notes = [f"Give the arguments of one of these forms: {choice}." for choice in choices]
    description = " ".join([tool.description, *notes]).strip() if notes else tool.description
    schema = top | {"type": "object", "properties": top.get("properties") or {}}
    return replace(tool, description=description, parameters=_plain(schema))


class ToolFilter:
    """Withdraws a tool whose schema the provider rejects, so that the others still work."""

    def __init__(self) -> None:
        self._withdrawn: set[str] = set()
        self._accepted: set[str] = set()
        self._on_trial: list[str] = []
        self._to_report: list[str] = []

    def offered(self, tools: Sequence[ToolSpec]) -> list[ToolSpec]:
        left_out = {*self._withdrawn, *self._on_trial}
        return [plain_tool(tool) for tool in tools if tool.name not in left_out]

    def give_way(self, said: str, sent: Sequence[ToolSpec]) -> bool:
        if not sent or not re.search(_ABOUT_A_SCHEMA, said):
            return False
        names = [tool.name for tool in sent]
        named = [name for name in names if re.search(rf"['\"`]{re.escape(name)}['\"`]", said)]
        if position := re.search(_POSITION, said):
            named = names[int(position[position.lastindex or 0]) :][:1]
        if named:
            self._withdrawn.add(named[0])
            self._to_report.append(named[0])
            return True
        # Kimi does not say which tool it means. Leave out the newest, one more each time.
        suspects = [name for name in names if name not in self._accepted]
        self._on_trial = [*self._on_trial, suspects[-1]] if suspects else []
        return bool(suspects)

    def confirm(self, sent: Sequence[ToolSpec]) -> list[str]:
        """After a request that was accepted: the tools that have newly been withdrawn."""
        self._accepted |= {tool.name for tool in sent}
        self._withdrawn.update(self._on_trial[-1:])
        news = [*self._to_report, *self._on_trial[-1:]]
        self._on_trial, self._to_report = [], []
        return news


def _merged(schema: Any, root: Mapping[str, Any], depth: int = 0) -> tuple[Json, list[str]]:
    """The schema with its branches' properties as its own, and each choice among branches."""
    if not isinstance(schema, Mapping) or depth > 4:
        return {}, []
    top = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP}
    choices: list[str] = []
    groups = [(kind, schema[kind]) for kind in _BRANCHES if isinstance(schema.get(kind), list)]
    if "$ref" in schema:
        groups.append(("allOf", [_target(str(schema["$ref"]), root)]))
    for kind, branches in groups:
        merged = [_merged(branch, root, depth + 1) for branch in branches]
        needs = [list(branch.get("required") or []) for branch, _ in merged]
        always = [
            n for need in needs for n in need if kind == "allOf" or all(n in x for x in needs)
        ]
        if required := list(dict.fromkeys([*(top.get("required") or []), *always])):
            top["required"] = required
        top["properties"] = _properties([top, *(branch for branch, _ in merged)])
        choices += [choice for _, inner in merged for choice in inner]
        if kind != "allOf" and len(merged) > 1:
            choices.append(" or ".join(_form(branch) for branch, _ in merged))
    return top, choices


def _properties(schemas: list[Json]) -> Json:
    variants: dict[str, list[Any]] = {}
    for schema in schemas:
        for name, variant in (schema.get("properties") or {}).items():
            if variant not in variants.setdefault(name, []):
                variants[name].append(variant)
    return {name: v[0] if len(v) == 1 else {"anyOf": v} for name, v in variants.items()}


def _form(branch: Json) -> str:
    properties = branch.get("properties") or {}

    def argument(name: str) -> str:
        fixed = dig(properties, name, "const")
        return name if fixed is None else f"{name}={fixed!r}"

    return f"({', '.join(map(argument, branch.get('required') or properties))})"


def _target(reference: str, root: Any) -> Any:
    for key in reference.split("/")[1:]:
        root = root.get(key) if isinstance(root, Mapping) else None
    return root if reference.startswith("#/") else None


def _plain(schema: Any, depth: int = 0) -> Any:
    if isinstance(schema, list):
        return [_plain(each, depth + 1) for each in schema] if depth < _DEEPEST else []
    if not isinstance(schema, Mapping):
        return schema
    if depth > _DEEPEST:
        return {}
    plain = dict(schema)
    if isinstance(items := plain.get("items"), list):
        plain["items"] = {"anyOf": items} if items else {}
    if "type" in plain and isinstance(branches := plain.get("anyOf"), list):
        shared = {"type": plain.pop("type")}
        plain["anyOf"] = [shared | each if isinstance(each, dict) else each for each in branches]
    for key, value in plain.items():
        if key in _SCHEMA_VALUES:
            plain[key] = _plain(value, depth + 1)
        elif key in _SCHEMA_MAPS and isinstance(value, Mapping):
            plain[key] = {name: _plain(each, depth + 1) for name, each in value.items()}
    return plain
