"""Chat Completions, as the many servers that copy it really speak it."""

import json
from collections.abc import AsyncGenerator, Iterator, Sequence

from agents.core.errors import ContextOverflow
from agents.core.events import Delta, Progress
from agents.core.messages import AssistantMessage, Message, ThinkingBlock, ToolCall
from agents.core.model import ModelRequest, ToolSpec
from protoagent.providers.adapter import Adapter, may_reason
from protoagent.providers.client import Client, Json
from protoagent.providers.facts import Facts
from protoagent.providers.failures import Refusal
from protoagent.providers.reply import PROVIDER_FIELDS, Part, Reply, usage_of

_REASONING_KEYS = ("reasoning_content", "reasoning")
_CUT_SHORT = ("length", "content_filter", "error", "abort", "insufficient_system_resource")
_CALL_KEYS = ("index", "id", "type", "function")
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


class ChatCompletions(Adapter):
    api = "openai-completions"
    optional = (
        *("max_tokens", "max_completion_tokens", "stream_options"),
        *("temperature", "seed", "stop", "response_format"),
    )

    def __init__(self, client: Client, facts: Facts) -> None:
        super().__init__(client, facts)
        provider = client.endpoint.provider
        self._demands = {
            "reasoning_content": provider in ("deepseek", "kimi"),
            "thought_signature": provider == "gemini",
        }
        """What this server refuses a call's turn without."""

    def body(self, request: ModelRequest) -> Json:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += map(self._message_json, request.messages)
        if request.prefill:
            messages.append({"role": "assistant", "content": request.prefill})
        cap = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        schema = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
        body = {
            "model": self.info.name,
            "messages": messages,
            "stream": True,
            "stream_options": {"include_usage": True},
            "tools": function_tools(request.tools),
            "response_format": schema if request.schema else None,
            cap: request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed,
            "stop": list(request.stop) or None,
        }
        if self.facts.engine == "llamacpp":
            body["return_progress"] = True
            if not may_reason(request):
                body["chat_template_kwargs"] = {"enable_thinking": False}
        return body

    def send(self, body: Json) -> AsyncGenerator[Json, None]:
        return self.client.events(f"{self.client.endpoint.url}/chat/completions", body)

    def give_way(self, refusal: Refusal, body: Json, request: ModelRequest) -> bool:
        unmet = [name for name, met in self._demands.items() if name in refusal.said and not met]
        self._demands |= dict.fromkeys(unmet, True)
        return bool(unmet) or super().give_way(refusal, body, request)

    def read(self, event: Json, reply: Reply) -> Iterator[Delta]:
        if progress := event.get("prompt_progress"):
            yield Progress(phase="reading", done=progress["processed"], total=progress["total"])
        if usage := event.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            cached = cached or usage.get("prompt_cache_hit_tokens")
            reply.usage = usage_of(
                usage.get("prompt_tokens"), usage.get("completion_tokens"), cached
            )
        for choice in (event.get("choices") or [])[:1]:
            whole = "delta" not in choice and "message" in choice
            yield from _read_delta(choice.get("message" if whole else "delta") or {}, reply, whole)
            reason = choice.get("finish_reason")
            if reason or whole:
                reply.ending = "length" if reason in _CUT_SHORT else "stop"
        if event.get("done"):
            if reply.ending == "length" and not reply.parts and self.facts.engine == "lmstudio":
                raise ContextOverflow(f"The request fills the window of {self.info.spec}.")
            reply.end()

    def _message_json(self, message: Message) -> Json:
        if message.role == "toolResult":
            return {"role": "tool", "tool_call_id": message.tool_call_id, "content": message.text}
        if not isinstance(message, AssistantMessage):
            return {"role": "user", "content": message.text}
        turn: Json = {"role": "assistant", "content": message.text}
        if message.calls:
            turn["tool_calls"] = calls = [_call_json(call) for call in message.calls]
            if self._demands["thought_signature"]:
                calls[0] = _UNSIGNED | calls[0]
            if self._demands["reasoning_content"]:
                turn["reasoning_content"] = ""
        for block in message.content:
            if isinstance(block, ThinkingBlock) and block.thinking_signature in _REASONING_KEYS:
                turn[str(block.thinking_signature)] = block.thinking
        return turn


def function_tools(tools: Sequence[ToolSpec]) -> list[Json] | None:
    return [{"type": "function", "function": vars(tool)} for tool in tools] or None


def _call_json(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    kept: Json = (call.model_extra or {}).get(PROVIDER_FIELDS, {})
    return kept | {"id": call.id, "type": "function", "function": function}


def _read_delta(delta: Json, reply: Reply, whole: bool) -> Iterator[Delta]:
    # Some servers send the same reasoning under both keys.
    if key := next((key for key in _REASONING_KEYS if delta.get(key)), None):
        reply.part("thinking", "thinking").signature = key
        yield from reply.think(delta[key])
    content = delta.get("content") or delta.get("refusal")
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    yield from reply.write(content)
    for position, piece in enumerate(delta.get("tool_calls") or []):
        _read_call(piece | {"index": position} if whole else piece, reply)


def _read_call(piece: Json, reply: Reply) -> None:
    function = piece.get("function") or {}
    name, arguments = function.get("name"), function.get("arguments")
    call = _continued(piece, reply)
    # Where ids and indexes repeat, only a name after finished arguments marks the next call.
    if call is None or (name and call.has_whole_arguments and (arguments or name != call.name)):
        call = reply.part((piece.get("index"), len(reply.parts)), "call")
    call.id = call.id or str(piece.get("id") or "")
    # Some servers send the name in pieces, and some send all of it with every piece.
    if name and name != call.name and not (call.name and any(call.pieces)):
        call.name += name
    if arguments is not None:
        call.pieces.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
    call.fields |= {k: v for k, v in piece.items() if k not in _CALL_KEYS and v is not None}


def _continued(piece: Json, reply: Reply) -> Part | None:
    """The call that this piece belongs to: by its index, unless it has an id of its own."""
    index, given = piece.get("index"), piece.get("id")
    calls = [
        part
        for key, part in reply.parts.items()
        if isinstance(key, tuple) and index in (None, key[0])
    ]
    named = (piece.get("function") or {}).get("name")
    if given and named:
        calls = [call for call in calls if call.id in (given, "")]
    return calls[-1] if calls else None
