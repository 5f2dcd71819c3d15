"""Chat Completions, as the many servers that copy it really speak it."""

import json
import re
from collections.abc import AsyncGenerator, Iterator, Sequence

from agents.core.errors import ContextOverflow
from agents.core.events import Delta, Progress
from agents.core.messages import AssistantMessage, ImageBlock, Message, ThinkingBlock, ToolCall
from agents.core.model import ModelRequest, ToolSpec
from protoagent.providers import reasoning_details
from protoagent.providers.adapter import Adapter
from protoagent.providers.client import Client, Json
from protoagent.providers.facts import ModelFacts, dig
from protoagent.providers.failures import failure
from protoagent.providers.history import data_url, images_in
from protoagent.providers.reply import PartialBlock, Reply, provider_fields
from protoagent.providers.usage import read_usage, reasoning_tokens

_REASONING_KEYS = ("reasoning_content", "reasoning")
_CALL_KEYS = ("index", "id", "type", "function")
_UNSIGNED = {"extra_content": {"google": {"thought_signature": reasoning_details.SKIP_VALIDATION}}}


class ChatCompletions(Adapter):
    api = "openai-completions"
    optional = (
        *("max_tokens", "max_completion_tokens", "stream_options"),
        *("temperature", "seed", "stop", "response_format", "cache_control"),
    )

    def __init__(self, client: Client, facts: ModelFacts) -> None:
        super().__init__(client, facts)
        self._vendor = client.endpoint.vendor
        self.limits.enforces_schema &= self._vendor not in ("deepseek", "glm")
        self._required = {
            "reasoning_content": self._vendor in ("deepseek", "kimi"),
            "thought.signature": self._vendor == "gemini",
        }
        """Whether this server rejects an assistant's message without each of these."""

    def body(self, request: ModelRequest) -> Json:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += map(self._message_json, request.messages)
        if request.prefill:
            messages.append({"role": "assistant", "content": request.prefill})
        cap = "max_completion_tokens" if "max_tokens" in self.limits.rejected else "max_tokens"
        # Claude caches only when it is asked to. OpenRouter's other models do so by themselves.
        caches = self._vendor == "openrouter" and re.search("anthropic/|claude", self.info.name)
        return {
            "model": self.info.name,
            "messages": messages,
            "stream": True,
            "stream_options": {"include_usage": True},
            "tools": function_tools(request.tools),
            "response_format": self._response_format(request),
            cap: request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed,
            "stop": list(request.stop) or None,
            "cache_control": {"type": "ephemeral"} if caches else None,
            "return_progress": self.facts.engine == "llamacpp" or None,
            **self.reasoning.fields(request.effort),
        }

    def send(self, body: Json) -> AsyncGenerator[Json, None]:
        return self.client.events(f"{self.client.endpoint.url}/chat/completions", body)

    def give_way(self, said: str, body: Json, request: ModelRequest) -> bool:
        unmet = [name for name, met in self._required.items() if not met and re.search(name, said)]
        self._required |= dict.fromkeys(unmet, True)
        changed = unmet and self.body(request)["messages"] != body["messages"]
        return bool(changed) or super().give_way(said, body, request)

    def read(self, event: Json, reply: Reply) -> Iterator[Delta]:
        if progress := event.get("prompt_progress"):
            yield Progress(phase="reading", done=progress["processed"], total=progress["total"])
        choice = (event.get("choices") or [{}])[0]
        # Kimi puts the usage in the choice, and Groq under a field of its own.
        usage = event.get("usage") or choice.get("usage") or dig(event, "x_groq", "usage")
        if usage and isinstance(usage, dict):
            reply.usage, reply.reasoning_tokens = read_usage(usage), reasoning_tokens(usage)
        if choice.get("error") and reply.ending != "length":
            raise failure(self.client.endpoint, choice["error"])
        whole = "delta" not in choice and "message" in choice
        yield from _read_delta(choice.get("message" if whole else "delta") or {}, reply, whole)
        if (reason := choice.get("finish_reason")) or whole:
            yield from reply.end(reason)
        if event.get("done"):
            blank = not reply.parts and not reply.usage.output
            if reply.ending == "length" and blank and self.facts.engine == "lmstudio":
                raise ContextOverflow(f"The request fills the window of {self.info.spec}.")
            yield from reply.end()

    def _response_format(self, request: ModelRequest) -> Json | None:
        if request.schema and self.limits.enforces_schema:
            schema = {"name": "reply", "schema": request.schema}
            return {"type": "json_schema", "json_schema": schema}
        wants_object = request.schema and request.schema.get("type", "object") == "object"
        return {"type": "json_object"} if wants_object else None

    def _message_json(self, message: Message) -> Json:
        if message.role == "toolResult":
            return {"role": "tool", "tool_call_id": message.tool_call_id, "content": message.text}
        if not isinstance(message, AssistantMessage):
            images = [_image_json(image) for image in images_in(message)]
            parts = [{"type": "text", "text": message.text}, *images]
            return {"role": "user", "content": parts if images else message.text}
        turn = {"role": "assistant", "content": message.text, **self._reasoning_json(message)}
        if message.calls:
            turn["tool_calls"] = calls = [_call_json(call) for call in message.calls]
            if self._required["thought.signature"] and self._vendor == "openrouter":
                stand_in = [reasoning_details.stand_in(message.calls[0])]
                turn.setdefault(reasoning_details.FIELD, stand_in)
            elif self._required["thought.signature"]:
                calls[0] = _UNSIGNED | calls[0]
        return turn

    def _reasoning_json(self, message: AssistantMessage) -> Json:
        thoughts = [block for block in message.content if isinstance(block, ThinkingBlock)]
        fields: Json = {}
        for block in thoughts:
            details = provider_fields(block).get(reasoning_details.FIELD, [])
            if returnable := reasoning_details.returnable(details):
                fields.setdefault(reasoning_details.FIELD, []).extend(returnable)
            if (key := block.thinking_signature) in _REASONING_KEYS and not details:
                fields[key] = fields.get(key, "") + block.thinking
        if self._required["reasoning_content"]:
            fields["reasoning_content"] = "".join(block.thinking for block in thoughts)
        return fields


def function_tools(tools: Sequence[ToolSpec]) -> list[Json] | None:
    return [{"type": "function", "function": vars(tool)} for tool in tools] or None


def _image_json(image: ImageBlock) -> Json:
    return {"type": "image_url", "image_url": {"url": data_url(image)}}


def _call_json(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    return provider_fields(call) | {"id": call.id, "type": "function", "function": function}


def _read_delta(delta: Json, reply: Reply, whole: bool) -> Iterator[Delta]:
    pieces = delta.get(reasoning_details.FIELD) or []
    for piece in pieces:
        details = reply.part("thinking", "thinking").fields.setdefault(reasoning_details.FIELD, [])
        if whole:
            details.append(piece)
        else:
            reasoning_details.add_piece(details, piece)
    # Some servers send the same reasoning under several keys.
    if key := next((key for key in _REASONING_KEYS if delta.get(key)), None):
        reply.part("thinking", "thinking").signature = key
    yield from reply.think(delta[key] if key else reasoning_details.readable_text(pieces))
    content = delta.get("content")
    parts: list[Json] = content if isinstance(content, list) else [{"text": content}]
    for part in parts:
        # Mistral's reasoning is a part of the content.
        yield from reply.think("".join(each.get("text", "") for each in part.get("thinking", [])))
        yield from reply.write(part.get("text"))
    reply.refuse(delta.get("refusal"))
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


def _continued(piece: Json, reply: Reply) -> PartialBlock | None:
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
