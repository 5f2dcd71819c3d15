"""OpenAI's Responses API, through its SDK. Nothing is stored on the server."""

import json
import re
from collections.abc import AsyncGenerator, Hashable, Iterator
from contextlib import suppress

import httpx2
import openai

from agents.core.events import Delta, TextDelta
from agents.core.messages import Block, Message, TextBlock, ThinkingBlock, ToolCall
from agents.core.model import ModelRequest
from protoagent.providers.adapter import Adapter
from protoagent.providers.client import Client, Json, transport_options
from protoagent.providers.facts import ModelFacts
from protoagent.providers.failures import broken_off, failure, unintelligible, unreachable
from protoagent.providers.history import data_url, images_in
from protoagent.providers.reply import Reply
from protoagent.providers.usage import read_usage, reasoning_tokens

_FEWEST_OUTPUT_TOKENS = 16
_UNFINISHED = ("incomplete", "failed", "cancelled", "queued", "in_progress")
_RETURNED_FIELDS = ("type", "id", "summary", "content", "encrypted_content")


class OpenAIResponses(Adapter):
    api = "openai-responses"
    optional = ("temperature", "reasoning.summary", "reasoning", "include", "max_output_tokens")

    def __init__(self, client: Client, facts: ModelFacts) -> None:
        super().__init__(client, facts)
        endpoint = client.endpoint
        self._sdk = openai.AsyncOpenAI(
            base_url=endpoint.url,
            # Given no key, the SDK would send OPENAI_API_KEY to whichever server this is.
            api_key=endpoint.key or "none",
            max_retries=0,
            http_client=httpx2.AsyncClient(**transport_options(endpoint)),
        )

    async def aclose(self) -> None:
        await self._sdk.close()

    def body(self, request: ModelRequest) -> Json:
        tools = [{"type": "function", "strict": False, **vars(tool)} for tool in request.tools]
        schema = {"type": "json_schema", "name": "reply", "strict": False, "schema": request.schema}
        cap = request.max_tokens and max(request.max_tokens, _FEWEST_OUTPUT_TOKENS)
        effort, reasons = self.reasoning.fields(request.effort), self.reasoning.reasons is not False
        summary = {"summary": "auto"} if reasons and request.effort != "off" else {}
        return {
            "model": self.info.name,
            "instructions": request.system or None,
            "input": [item for message in request.messages for item in _items(message)],
            "tools": tools or None,
            "text": {"format": schema} if request.schema and self.limits.enforces_schema else None,
            "max_output_tokens": cap,
            "temperature": request.temperature,
            "stream": True,
            "store": False,
            **effort,
            "reasoning": effort.get("reasoning", {}) | summary or None,
            "include": ["reasoning.encrypted_content"] if reasons else None,
        }

    async def send(self, body: Json) -> AsyncGenerator[Json, None]:
        endpoint = self.client.endpoint
        try:
            # The typed route, `responses.create`, takes over half a second more to import.
            stream = await self._sdk.post(
                "/responses",
                body=body,
                cast_to=object,
                stream=True,
                stream_cls=openai.AsyncStream[Json],
            )
            async with stream:
                if re.search("json|html", stream.response.headers.get("content-type", "")):
                    whole = json.loads(await stream.response.aread())
                    if "output" not in whole and "status" not in whole:
                        raise (
                            failure(endpoint, whole)
                            if "error" in whole
                            else unintelligible(endpoint)
                        )
                    status = whole["status"] if whole.get("status") in _UNFINISHED else "completed"
                    yield {"type": f"response.{status}", "response": whole}
                    return
                async for event in stream:
                    yield event
        except openai.APIStatusError as error:
            response = error.response
            raise failure(endpoint, error.body, response.status_code, response.headers) from error
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            unconnected = httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError
            if isinstance(error.__cause__, unconnected):
                raise unreachable(endpoint, error) from error
            raise broken_off(endpoint) from error
        except openai.APIError as error:
            raise failure(endpoint, error.body) from error

    def read(self, event: Json, reply: Reply) -> Iterator[Delta]:
        index = event.get("output_index")
        match event["type"].removeprefix("response."):
            case "output_text.delta":
                yield from _write(event["delta"], index, reply)
            case "refusal.delta":
                reply.refuse(event["delta"])
            case "reasoning_summary_part.added" if event.get("summary_index"):
                yield from reply.think("\n\n", _key("thinking", index, reply))
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                yield from reply.think(event["delta"], _key("thinking", index, reply))
            case "output_item.added" | "output_item.done":
                _read_item(event["item"], index, reply)
            case "completed" | "incomplete" as status:
                response = event["response"]
                yield from _read_output(response.get("output") or [], reply)
                reason = (response.get("incomplete_details") or {}).get("reason")
                if reason:
                    yield from reply.end(reason)
                yield from reply.end(status)
                usage = response.get("usage") or {}
                reply.usage, reply.reasoning_tokens = read_usage(usage), reasoning_tokens(usage)
                # llama.cpp calls a reply completed even when the limit has cut it.
                at_limit = reply.limit and reply.usage.output >= reply.limit
                if at_limit and self.facts.engine == "llamacpp":
                    yield from reply.end("length")
            case "failed":
                raise failure(self.client.endpoint, event["response"].get("error"))


def _key(kind: str, index: int | None, reply: Reply) -> Hashable:
    """Each item is a block of its own. An event with no index continues the latest of its kind."""
    earlier = [key for key, part in reply.parts.items() if part.kind == kind]
    return earlier[-1] if index is None and earlier else (kind, index)


def _write(text: str, index: int | None, reply: Reply) -> Iterator[Delta]:
    key = _key("text", index, reply)
    written = [other for other, part in reply.parts.items() if part.kind == "text" and part.pieces]
    if text and written and key not in written:
        yield TextDelta(text="\n\n")
    yield from reply.write(text, key)


def _read_output(items: list[Json], reply: Reply) -> Iterator[Delta]:
    """What the finished response holds that was not streamed."""
    streamed = {part.kind for part in reply.parts.values() if any(part.pieces)}
    for index, item in enumerate(items):
        if item["type"] == "function_call" or not streamed:
            _read_item(item, index, reply)
        content = item.get("content") or []
        if item["type"] == "message" and "text" not in streamed:
            yield from _write("".join(part.get("text", "") for part in content), index, reply)
            if reply.ending is None:
                reply.refuse("".join(part.get("refusal", "") for part in content))
        elif item["type"] == "reasoning" and not streamed:
            texts = (part["text"] for part in item.get("summary") or content)
            yield from reply.think("\n\n".join(texts), _key("thinking", index, reply))


def _read_item(item: Json, index: int | None, reply: Reply) -> None:
    if item["type"] == "function_call":
        part = reply.part(item["call_id"], "call")
        part.id, part.name, part.pieces = item["call_id"], item["name"], [item.get("arguments", "")]
    elif item["type"] == "message":
        key = _key("text", index, reply)
        if item.get("phase"):
            reply.part(key, "text").phase = item["phase"]
        whole = "".join(part.get("text", "") for part in item.get("content") or [])
        if whole and index is not None and key in reply.parts and reply.parts[key].pieces:
            reply.parts[key].pieces = [whole]  # The finished item counts, should a delta be lost.
    elif item["type"] == "reasoning" and (item.get("encrypted_content") or item.get("content")):
        kept: Json = {"summary": []} | {key: item[key] for key in _RETURNED_FIELDS if item.get(key)}
        reply.part(_key("thinking", index, reply), "thinking").signature = json.dumps(kept)


def _items(message: Message) -> list[Json]:
    if message.role == "toolResult":
        result = {"call_id": message.tool_call_id, "output": message.text}
        return [{"type": "function_call_output", **result}]
    if message.role == "user":
        images = [{"type": "input_image", "image_url": data_url(i)} for i in images_in(message)]
        parts = [{"type": "input_text", "text": message.text}, *images]
        return [{"role": "user", "content": parts if images else message.text}]
    return [item for block in message.content if (item := _item(block))]


def _item(block: Block) -> Json | None:
    match block:
        case TextBlock() if block.text.strip():
            content = [{"type": "output_text", "text": block.text}]
            phase = {"phase": block.phase} if block.phase else {}
            return {"type": "message", "role": "assistant", "content": content, **phase}
        case ToolCall():
            arguments = json.dumps(block.arguments, ensure_ascii=False)
            call = {"call_id": block.id, "name": block.name, "arguments": arguments}
            return {"type": "function_call", **call}
        case ThinkingBlock(thinking_signature=str(signature)):
            # An imported conversation may have a signature of any form.
            with suppress(ValueError, TypeError):
                return dict(json.loads(signature))
    return None
