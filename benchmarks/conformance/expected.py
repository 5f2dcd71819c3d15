"""What a recording itself says, read as plainly as possible and with none of ProtoAgent's code."""

import json
from dataclasses import dataclass, field
from typing import Any

from recordings import Json, Recording

STOPS = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "pause_turn"), "length"),
    **dict.fromkeys(("refusal", "content_filter", "sensitive"), "refused"),
    **dict.fromkeys(("error", "network_error", "insufficient_system_resource"), "error"),
    "model_context_window_exceeded": "error",
}


@dataclass
class Outcome:
    text: str = ""
    reasoning: str = ""
    calls: list[tuple[str, Any]] = field(default_factory=list)
    stop: str = "stop"
    usage: tuple[int, int, int] = (0, 0, 0)
    """Tokens of the prompt, of the output, and read from the cache."""
    error: str = ""


def expected(recording: Recording) -> Outcome:
    events = recording.events
    if recording.status == 200:
        cut = any(
            c.get("finish_reason") == "length" for e in events for c in e.get("choices") or []
        )
        errors = [e for e in events if e.get("error") or e.get("type") == "error"]
        if cut or not errors:
            outcome = {"chat": _chat, "responses": _responses, "messages": _messages}[
                recording.api
            ](events)
            return outcome if outcome.stop in ("stop", "length") else Outcome(stop=outcome.stop)
        events = errors
    error = events[0].get("error") or events[0]
    return Outcome(stop="error", error=(error.get("metadata") or {}).get("raw") or error["message"])


def _chat(events: list[Json]) -> Outcome:
    outcome, calls = Outcome(), {}
    for event in events:
        choice = (event.get("choices") or [{}])[0]
        delta = choice.get("delta") or choice.get("message") or {}
        content = delta.get("content") or ""
        for part in [{"text": content}] if isinstance(content, str) else content:
            outcome.text += part.get("text", "")
            outcome.reasoning += "".join(each["text"] for each in part.get("thinking", []))
        details = delta.get("reasoning_details") or []
        readable = "".join(each.get("text") or each.get("summary") or "" for each in details)
        outcome.reasoning += delta.get("reasoning_content") or delta.get("reasoning") or readable
        for position, piece in enumerate(delta.get("tool_calls") or []):
            index = piece.get("index", position) if "delta" in choice else position
            call = calls.setdefault(index, ["", ""])
            call[0] += piece["function"].get("name") or ""
            call[1] += piece["function"].get("arguments") or ""
        reason = "refusal" if delta.get("refusal") else choice.get("finish_reason")
        outcome.stop = STOPS.get(reason, outcome.stop)
        usage = (
            event.get("usage") or choice.get("usage") or (event.get("x_groq") or {}).get("usage")
        )
        if usage:
            prompt, details = usage["prompt_tokens"], usage.get("prompt_tokens_details") or {}
            cached = [v for k, v in (usage | details).items() if "cached_tok" in k or "hit" in k]
            output = max(usage["completion_tokens"], usage.get("total_tokens", 0) - prompt)
            outcome.usage = (prompt, output, max(filter(None, cached), default=0))
    outcome.calls = [(name, json.loads(arguments or "{}")) for name, arguments in calls.values()]
    return outcome


def _responses(events: list[Json]) -> Outcome:
    """From the finished response, which a stream repeats in its last event."""
    response, outcome = events[-1].get("response", events[-1]), Outcome()
    outcome.stop = STOPS.get((response.get("incomplete_details") or {}).get("reason"), "stop")
    for item in response["output"]:
        if item["type"] == "message":
            outcome.text += "".join(part.get("text", "") for part in item["content"])
            if any(part["type"] == "refusal" for part in item["content"]):
                outcome.stop = "refused"
        elif item["type"] == "reasoning":
            parts = item.get("summary") or item.get("content") or []
            outcome.reasoning += "".join(part["text"] for part in parts)
        elif item["type"] == "function_call":
            outcome.calls.append((item["name"], json.loads(item["arguments"] or "{}")))
    if usage := response.get("usage"):
        cached = (usage.get("input_tokens_details") or {}).get("cached_tokens", 0)
        outcome.usage = (usage["input_tokens"], usage["output_tokens"], cached)
    return outcome


def _messages(events: list[Json]) -> Outcome:
    message = events[0].get("message", events[0])
    blocks, usage = dict(enumerate(message.get("content", []))), dict(message["usage"])
    reason = message.get("stop_reason")
    for event in events[1:]:
        if event["type"] == "content_block_start":
            blocks[event["index"]] = dict(event["content_block"])
        elif event["type"] == "content_block_delta":
            block = blocks[event["index"]]
            for key in {"text", "thinking", "partial_json"} & event["delta"].keys():
                block[key] = block.get(key, "") + event["delta"][key]
        elif event["type"] == "message_delta":
            reason = event["delta"]["stop_reason"]
            usage |= {key: count for key, count in event["usage"].items() if count is not None}
    cached = usage.get("cache_read_input_tokens") or 0
    prompt = usage["input_tokens"] + cached + (usage.get("cache_creation_input_tokens") or 0)
    return Outcome(
        text="".join(block["text"] for block in blocks.values() if block["type"] == "text"),
        reasoning="".join(block.get("thinking", "") for block in blocks.values()),
        calls=[
            (b["name"], json.loads(b["partial_json"]) if b.get("partial_json") else b["input"])
            for b in blocks.values()
            if b["type"] == "tool_use"
        ],
        stop=STOPS.get(reason, "stop"),
        usage=(prompt, usage["output_tokens"], cached),
    )
