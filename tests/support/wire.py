"""An AssistantMessage as each protocol streams it. Usage is sent only if the message has any."""

import json

from agents.core.messages import TextBlock, ThinkingBlock

DONE = "data: [DONE]\n\n"


def usual_routes(window):
    """What a server says of its one model, `model`: the window, tool support and no size."""
    show = {"capabilities": ["completion", "tools"], "model_info": {"llama.context_length": window}}
    return {
        "/v1/models": {"data": [{"id": "model", "max_model_len": window}]},
        "/api/tags": {"models": [{"name": "model"}]},
        "/api/show": show,
        "/api/ps": {"models": []},
    }


def _pieces(text, size=16):
    return [text[start : start + size] for start in range(0, len(text), size)]


def _content(block):
    if isinstance(block, TextBlock):
        return block.text
    return block.thinking if isinstance(block, ThinkingBlock) else json.dumps(block.arguments)


def _ending(message, stop, calls, length):
    return length if message.stop_reason == "length" else calls if message.calls else stop


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def chat(message):
    events = [chunk(role="assistant")]
    for block in message.content:
        pieces = _pieces(_content(block))
        if block.type == "toolCall":
            index = message.calls.index(block)
            opening = {"index": index, "id": block.id, "function": {"name": block.name}}
            rest = [{"index": index, "function": {"arguments": piece}} for piece in pieces]
            events += [chunk(tool_calls=[call]) for call in (opening, *rest)]
        else:
            key = "content" if block.type == "text" else "reasoning_content"
            events += [chunk(**{key: piece}) for piece in pieces]
    events.append(chunk(_ending(message, "stop", "tool_calls", "length")))
    if (usage := message.usage).total:
        counts = {"prompt_tokens": usage.prompt, "completion_tokens": usage.output}
        details = {"prompt_tokens_details": {"cached_tokens": usage.cache_read}}
        events.append({"choices": [], "usage": counts | details})
    return [*events, DONE]


def ollama(message):
    parts = []
    for block in message.content:
        if block.type == "toolCall":
            function = {"name": block.name, "arguments": block.arguments}
            parts.append({"tool_calls": [{"id": block.id, "function": function}]})
        else:
            key = "content" if block.type == "text" else "thinking"
            parts += [{key: piece} for piece in _pieces(_content(block))]
    last = {"done": True, "done_reason": _ending(message, "stop", "stop", "length")}
    counts = {"prompt_eval_count": message.usage.prompt, "eval_count": message.usage.output}
    return [*({"message": part, "done": False} for part in parts), last | counts]


def anthropic(message):
    usage = {
        "input_tokens": message.usage.input,
        "cache_read_input_tokens": message.usage.cache_read,
        "cache_creation_input_tokens": message.usage.cache_write,
    }
    events = [{"type": "message_start", "message": {"usage": usage}}, {"type": "ping"}]
    for index, block in enumerate(message.content):
        opening, deltas = _anthropic_block(block)
        events.append({"type": "content_block_start", "index": index, "content_block": opening})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    delta = {"stop_reason": _ending(message, "end_turn", "tool_use", "max_tokens")}
    output = {"output_tokens": message.usage.output}
    return [
        *events,
        {"type": "message_delta", "delta": delta, "usage": output},
        {"type": "message_stop"},
    ]


def _anthropic_block(block):
    pieces = _pieces(_content(block))
    if block.type == "text":
        return {"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in pieces]
    if block.type == "toolCall":
        opening = {"type": "tool_use", "id": block.id, "name": block.name, "input": {}}
        return opening, [{"type": "input_json_delta", "partial_json": p} for p in pieces]
    if block.redacted:
        return {"type": "redacted_thinking", "data": block.thinking_signature}, []
    signed = {"type": "signature_delta", "signature": block.thinking_signature or "signed"}
    deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces]
    return {"type": "thinking", "thinking": ""}, [*deltas, signed]


def responses(message):
    events = []
    for index, block in enumerate(message.content):
        kind, item = _responses_item(block)
        place = {"output_index": index}
        events.append({"type": "response.output_item.added", "item": item} | place)
        for piece in _pieces(_content(block)):
            events.append({"type": f"response.{kind}.delta", "delta": piece} | place)
        if block.type == "toolCall":
            item = item | {"arguments": _content(block)}
        events.append({"type": "response.output_item.done", "item": item} | place)
    usage = {
        "input_tokens": message.usage.prompt,
        "input_tokens_details": {"cached_tokens": message.usage.cache_read},
        "output_tokens": message.usage.output,
    }
    status = _ending(message, "completed", "completed", "incomplete")
    response = {"status": status, "usage": usage}
    if status == "incomplete":
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    return [*events, {"type": f"response.{status}", "response": response}]


def _responses_item(block):
    if block.type == "text":
        return "output_text", {"type": "message", "role": "assistant", "content": []}
    if block.type == "toolCall":
        call = {"type": "function_call", "call_id": block.id, "name": block.name, "arguments": ""}
        return "function_call_arguments", call
    summary = [{"type": "summary_text", "text": block.thinking}]
    item = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "sealed"}
    return "reasoning_summary_text", item


ENCODERS = {
    "/v1/chat/completions": chat,
    "/api/chat": ollama,
    "/v1/messages": anthropic,
    "/v1/responses": responses,
}
