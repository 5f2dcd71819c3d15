"""Tokens and cost, as the providers that follow OpenAI's two protocols report them."""

from agents.core.messages import Usage
from protoagent.providers.client import Json
from protoagent.providers.facts import dig, positive


def read_usage(usage: Json) -> Usage:
    prompt = positive(usage.get("prompt_tokens"), usage.get("input_tokens")) or 0
    output = positive(usage.get("completion_tokens"), usage.get("output_tokens")) or 0
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    # DeepSeek, Kimi and Mistral each have a field of their own.
    elsewhere = map(usage.get, ("prompt_cache_hit_tokens", "cached_tokens", "num_cached_tokens"))
    read = positive(dig(details, "cached_tokens"), *elsewhere) or 0
    written = positive(dig(details, "cache_write_tokens")) or 0
    if read + written > prompt:
        # For Gemini, OpenRouter counts the same tokens as both written and read.
        written = max(written - read, 0)
    return Usage(
        input=max(prompt - read - written, 0),
        # Gemini counts its reasoning only in the total.
        output=max(output, (positive(usage.get("total_tokens")) or 0) - prompt),
        cache_read=read,
        cache_write=written,
        reported_cost=_cost(usage),
    )


def reasoning_tokens(usage: Json) -> int:
    details = usage.get("completion_tokens_details") or usage.get("output_tokens_details")
    counted = positive(usage.get("completion_tokens"), usage.get("output_tokens")) or 0
    return positive(dig(details, "reasoning_tokens")) or read_usage(usage).output - counted


def with_discarded(usage: Usage, discarded: Usage) -> Usage:
    """Adds what an earlier try at the same reply cost."""
    # The prompt's count calibrates the next request's estimate, so it stays that of one request.
    return usage + Usage(output=discarded.output, reported_cost=discarded.reported_cost)


def _cost(usage: Json) -> float | None:
    cost = usage.get("cost")
    if not isinstance(cost, int | float):
        return None
    # With the user's own key for the provider behind it, OpenRouter's cost is only its fee.
    upstream = usage.get("is_byok") and dig(usage, "cost_details", "upstream_inference_cost")
    return cost + (upstream if isinstance(upstream, int | float) else 0)
