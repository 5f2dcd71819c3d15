"""A reasoning effort in each provider's own terms.

Models of one provider differ in what they accept, and no list says how. So each effort has
several spellings, the best first, and the next is tried when the server rejects one.
"""

from collections.abc import Callable

from agents.core.model import Effort
from agents.frozen import frozen
from protoagent.providers.client import Json
from protoagent.providers.endpoints import Endpoint
from protoagent.providers.facts import ModelFacts

_BUDGETS = {"low": 1_024, "medium": 4_096, "high": 16_384}
_ADAPTIVE = {"thinking": {"type": "adaptive", "display": "summarized"}}


@frozen
class EffortFields:
    off: Json | None
    """Turns reasoning off."""
    level: Callable[[Effort], list[Json]]
    minimal: Json | None = None
    """Less than "low", for a model that cannot stop."""
    default: Json | None = None
    """For a model that is known to reason, when no effort is asked for."""


def _plain(effort: Effort) -> list[Json]:
    return [{"reasoning_effort": effort}]


def _nested(effort: Effort) -> list[Json]:
    return [{"reasoning": {"effort": effort}}]


def _template(effort: Effort) -> list[Json]:
    on = {"chat_template_kwargs": {"enable_thinking": True, "thinking": True}}
    return [on | {"reasoning_effort": effort}, on]


def _switched(effort: Effort) -> list[Json]:
    # DeepSeek, GLM and Kimi have no "medium".
    on = {"thinking": {"type": "enabled"}}
    return [on | {"reasoning_effort": "low" if effort == "low" else "high"}, on]


def _budgeted(effort: Effort) -> list[Json]:
    return [{"thinking": {"type": "enabled", "budget_tokens": _BUDGETS[effort]}}]


def _adaptive(effort: Effort) -> list[Json]:
    return [_ADAPTIVE | {"output_config": {"effort": effort}}, _ADAPTIVE, *_budgeted(effort)]


_DISABLED = {"thinking": {"type": "disabled"}}
_PLAIN = EffortFields({"reasoning_effort": "none"}, _plain, {"reasoning_effort": "minimal"})
_NESTED = EffortFields(
    {"reasoning": {"effort": "none"}}, _nested, {"reasoning": {"effort": "minimal"}}
)
_TEMPLATE = EffortFields({"chat_template_kwargs": {"enable_thinking": False}}, _template)
_SWITCHED = EffortFields(_DISABLED, _switched)
_CHAT_VENDORS = {"openrouter": _NESTED, "deepseek": _SWITCHED, "glm": _SWITCHED, "kimi": _SWITCHED}


def effort_fields(endpoint: Endpoint, facts: ModelFacts) -> EffortFields:
    # gpt-oss cannot stop, and ignores an order to.
    levels_only = "gpt-oss" in facts.name.lower()
    if endpoint.api == "ollama":
        if levels_only:
            return EffortFields(None, lambda effort: [{"think": effort}], None, {"think": "medium"})
        on = {"think": True}
        return EffortFields({"think": False}, lambda effort: [{"think": effort}, on], None, on)
    if facts.engine in ("llamacpp", "vllm") and not levels_only:
        return _TEMPLATE
    if endpoint.api == "messages":
        if facts.needs_reasoning_budget:
            return EffortFields(_DISABLED, _budgeted)
        return EffortFields(_DISABLED, _adaptive, default=_ADAPTIVE)
    if endpoint.api == "responses":
        fields = _NESTED
    else:
        fields = _CHAT_VENDORS.get(endpoint.vendor or "", _PLAIN)
    return EffortFields(None, fields.level) if levels_only else fields
