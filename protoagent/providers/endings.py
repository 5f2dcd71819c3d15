"""What each provider's reason for ending a reply means."""

from typing import Literal

Ending = Literal["stop", "length", "refused", "fault", "window_full"]

_REASONS: dict[Ending, tuple[str, ...]] = {
    "stop": (
        *("stop", "end_turn", "stop_sequence", "completed", "eos", "eos_token"),
        *("tool_calls", "tool_call", "tool_use", "function_call"),
    ),
    "length": ("length", "max_tokens", "max_output_tokens", "pause_turn", "incomplete"),
    "refused": (
        *("refusal", "content_filter", "sensitive"),
        *("safety", "recitation", "prohibited_content", "blocklist", "spii"),
    ),
    "fault": (
        *("error", "abort", "network_error", "insufficient_system_resource"),
        *("malformed_function_call", "function_call_filter"),
    ),
    "window_full": ("model_context_window_exceeded", "model_length"),
}


def ending_for(reason: str | None) -> Ending | None:
    # Gemini adds a detail, as in "content_filter: RECITATION".
    word = (reason or "").partition(":")[0].lower()
    return next((ending for ending, words in _REASONS.items() if word in words), None)
