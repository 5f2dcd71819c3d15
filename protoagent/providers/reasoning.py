"""Ask for an effort of reasoning, and keep the room for it apart from the answer's length."""

import re

from agents.core.asking import estimate_message, estimate_request
from agents.core.messages import AssistantMessage, ThinkingBlock
from agents.core.model import Effort, ModelInfo, ModelRequest
from protoagent.providers.client import Json
from protoagent.providers.efforts import effort_fields
from protoagent.providers.endpoints import Endpoint
from protoagent.providers.facts import ModelFacts

_SHORT_REPLY = 2_048
_ROOM = {"off": 4_096, "low": 4_096, None: 8_192, "medium": 8_192, "high": 32_768}
_MOST_ROOM = 65_536
_GROWTH = 4
_ABOUT_THESE_FIELDS = (
    r"(?i)think|reasoning|effort|output_config|chat_template_kwargs"
    # Some servers reject a field without naming it.
    r"|param|argument|参数|extra (input|field)|(unknown|unrecognized) (field|key)"
)
_NO_SUCH_FIELD = r"(?i)unsupported.parameter|does not support thinking"


def effort_for(request: ModelRequest) -> Effort | None:
    """Reasoning is wasted on a short or constrained reply, and cannot come before a prefill."""
    if request.prefill:
        return "off"
    narrow = request.schema or request.stop or (request.max_tokens or _SHORT_REPLY) < _SHORT_REPLY
    return request.effort or ("off" if narrow else None)


class ReasoningControl:
    """Learns, for the life of one connection, what the model accepts and how much it thinks."""

    def __init__(self, endpoint: Endpoint, facts: ModelFacts) -> None:
        self.reasons = facts.reasons
        self._fields = effort_fields(endpoint, facts)
        self._rejected: list[Json] = []
        self._ignores_off = facts.always_reasons
        self._room_needed = 0
        # An unknown server is sent no field that the user did not ask for, until it has reasoned.
        self._known_server = bool(endpoint.vendor or facts.engine or endpoint.api != "chat")

    def fields(self, effort: Effort | None) -> Json:
        """What to add to the request's body."""
        known = self._fields
        if self.reasons is False:
            return {}
        if effort is None:
            spellings = [known.default] if self.reasons else []
        elif effort != "off":
            spellings = [*known.level(effort)]
        elif self._known_server or self.reasons:
            spellings = [known.off, known.minimal, *known.level("low")[:1]]
        else:
            spellings = []
        return next((each for each in spellings if each and each not in self._rejected), {})

    def give_way(self, said: str, effort: Effort | None) -> bool:
        """True if the rejection may be of these fields, and the next request will differ."""
        sent = self.fields(effort)
        if not sent or not re.search(_ABOUT_THESE_FIELDS, said):
            return False
        self._rejected.append(sent)
        if re.search(_NO_SUCH_FIELD, said) and re.search(r"reasoning|thinking", said):
            self.reasons = False
        return True

    def may_think(self, effort: Effort | None) -> bool:
        if effort == "off" and self.fields(effort) == self._fields.off:
            return self._ignores_off
        return bool(self.reasons or self._room_needed or self.fields(effort))

    def limit(self, request: ModelRequest, info: ModelInfo) -> int | None:
        """The limit to send: the answer's length, and room to think where that may happen."""
        if not (limit := request.max_tokens):
            return None
        if self.may_think(request.effort):
            room = max(_ROOM[request.effort], self._room_needed)
            # Some servers reject a limit that the window cannot hold, and the count is an estimate.
            free = info.window - round(1.5 * estimate_request(request))
            limit = max(limit, min(limit + room, free))
        return min(limit, info.output_limit or limit)

    def observe(self, reply: AssistantMessage, hidden_tokens: int, effort: Effort | None) -> None:
        if has_reasoning(reply, hidden_tokens):
            self._ignores_off |= effort == "off"
            self._room_needed = self._room_needed or _ROOM["off"]
            self.reasons = True if self.reasons is None else self.reasons

    def grow(self, limit: int) -> None:
        """After a reply whose reasoning used up this limit."""
        self._room_needed = min(max(self._room_needed, limit * _GROWTH, _ROOM[None]), _MOST_ROOM)


def answer_length(reply: AssistantMessage) -> int:
    answer = tuple(block for block in reply.content if not isinstance(block, ThinkingBlock))
    return estimate_message(AssistantMessage(content=answer)) if answer else 0


def has_reasoning(reply: AssistantMessage, hidden_tokens: int) -> bool:
    thoughts = (block for block in reply.content if isinstance(block, ThinkingBlock))
    sealed_or_shown = (b.thinking.strip() if b.thinking else b.thinking_signature for b in thoughts)
    return hidden_tokens > 0 or any(sealed_or_shown)
