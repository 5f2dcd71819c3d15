"""What a server has been found not to accept, and a request that keeps within that."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from agents.core.messages import Message, ThinkingBlock
from agents.core.model import ModelRequest
from protoagent.providers.client import Json
from protoagent.providers.endpoints import Endpoint
from protoagent.providers.facts import ModelFacts
from protoagent.providers.history import images_in
from protoagent.providers.reasoning import ReasoningControl
from protoagent.providers.tool_schemas import ToolFilter

_ABOUT_OLD_REASONING = r"(?i)signature|different conversation|encrypted.content|type 'reasoning'"
_ABOUT_THE_SCHEMA = r"(?i)schema|format\b|structured output|output_config(?!\.effort)"
_ABOUT_THE_LIMIT = r"(?i)max.?(output.|completion.)?tokens"
_NUMBER = r"(?<![\w.-])\d{3,7}(?![\w-])"


class ServerLimits:
    """Learns from each rejection, for the life of one connection."""

    def __init__(self, endpoint: Endpoint, facts: ModelFacts, optional: Sequence[str]) -> None:
        self.info = facts.info(endpoint)
        self.reasoning = ReasoningControl(endpoint, facts)
        self.tools = ToolFilter()
        self.enforces_schema = facts.schemas
        self.rejected: set[str] = set()
        self._optional = optional
        self._stale_reasoning: set[str] = set()

    def fit_request(self, request: ModelRequest, *, show_schema: bool) -> ModelRequest:
        system = request.system
        if request.schema and (show_schema or not self.enforces_schema):
            system += f"\n\nReply with JSON that fits this schema: {json.dumps(request.schema)}"
        return replace(
            request,
            system=system.lstrip("\n"),
            messages=[self._without_stale_reasoning(message) for message in request.messages],
            tools=self.tools.offered(request.tools),
            max_tokens=self.reasoning.limit(request, self.info),
        )

    def give_way(self, said: str, body: Json, request: ModelRequest) -> bool:
        """True if the complaint was understood, and the next request will differ."""
        return (
            self.tools.give_way(said, request.tools)
            or self._drop_stale_reasoning(said, request)
            or self._drop_schema(said, request)
            or self._drop_images(said, request)
            or self._drop_fields(said, body, request)
            or self.reasoning.give_way(said, request.effort)
        )

    def lower_output_limit(self, said: str, asked: int) -> bool:
        if not re.search(_ABOUT_THE_LIMIT, said) or "budget_tokens" in said:
            return False
        if stated := [n for n in map(int, re.findall(_NUMBER, said)) if 1_000 <= n < asked]:
            self.info = self.info.model_copy(update={"output_limit": max(stated)})
        return bool(stated)

    def correct_window(self, stated: int | None) -> None:
        if stated and (stated < self.info.window or self.info.window_assumed):
            self.info = self.info.model_copy(update={"window": stated, "window_assumed": False})

    def _drop_stale_reasoning(self, said: str, request: ModelRequest) -> bool:
        # A signature is bound to all that came before it, which compaction or a new tool changes.
        blocks = (block for message in request.messages for block in message.content)
        thoughts = {block.model_dump_json() for block in blocks if isinstance(block, ThinkingBlock)}
        if not thoughts or not re.search(_ABOUT_OLD_REASONING, said):
            return False
        self._stale_reasoning |= thoughts
        return True

    def _without_stale_reasoning(self, message: Message) -> Message:
        if not self._stale_reasoning:
            return message
        kept = (b for b in message.content if b.model_dump_json() not in self._stale_reasoning)
        return message.model_copy(update={"content": tuple(kept)})

    def _drop_schema(self, said: str, request: ModelRequest) -> bool:
        if not (request.schema and self.enforces_schema and re.search(_ABOUT_THE_SCHEMA, said)):
            return False
        self.enforces_schema = False
        return True

    def _drop_images(self, said: str, request: ModelRequest) -> bool:
        if "image" not in said.lower() or not any(map(images_in, request.messages)):
            return False
        self.info = self.info.model_copy(update={"images": False})
        return True

    def _drop_fields(self, said: str, body: Json, request: ModelRequest) -> bool:
        named = set()
        for path in self._optional:
            outer, _, inner = path.partition(".")
            sent = outer in body and (not inner or inner in body[outer])
            if sent and re.search(rf"\b{inner or outer}\b", said):
                named.add(path)
        named = {path for path in named if "." in path} or named
        named -= self.reasoning.fields(request.effort).keys()
        self.rejected |= named
        return bool(named)

    def fit_body(self, body: Json) -> Json:
        for path in self.rejected:
            outer, _, inner = path.partition(".")
            fields = (body.get(outer) or {}) if inner else {}
            kept = {name: value for name, value in fields.items() if name != inner}
            body = body | {outer: kept or None}
        return {name: value for name, value in body.items() if value is not None}
